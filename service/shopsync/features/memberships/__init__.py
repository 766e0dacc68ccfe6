"""Ends a directory's memberships on time, on a shop that nobody is visiting."""
