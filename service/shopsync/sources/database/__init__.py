"""Reads records from the shop's database."""
