"""Drafts an import from a file that has no mapping yet, for `shopsync inspect` and the dashboard."""
