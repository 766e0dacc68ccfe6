"""Reads orders as far as they affect stock, and books on the shop what its mirrors and marketplaces have sold."""
