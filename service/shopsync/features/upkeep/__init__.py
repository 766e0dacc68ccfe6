"""Starts and ends sales in the shop, and finishes the follow-ups that a killed run left undone."""
