"""Starts and ends sales in the shop, and finishes what a killed run left."""
