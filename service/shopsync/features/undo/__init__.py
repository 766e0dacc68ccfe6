"""Undoes what a run wrote to a site."""
