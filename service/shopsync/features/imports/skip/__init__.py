"""Skips the rows that would change nothing, because neither they nor their products have changed."""
