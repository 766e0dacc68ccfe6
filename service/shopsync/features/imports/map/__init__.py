"""Converts a row's cells to the values of a product's fields."""
