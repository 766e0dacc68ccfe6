"""Gives products their images from a local folder for each SKU."""
