"""Reads the source into the catalogue, by scans and after hints."""
