"""Reads files as rows of cells, whatever their format."""
