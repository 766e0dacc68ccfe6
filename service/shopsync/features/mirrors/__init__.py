"""Keeps another WordPress site, the mirror, as a copy of the shop's public posts."""
