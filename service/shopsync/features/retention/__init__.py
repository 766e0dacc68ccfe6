"""Deletes old data from shopsync's database, so that it does not grow without end."""
