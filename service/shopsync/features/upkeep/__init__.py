"""Starts and ends sales in the shop, and finishes the recounts and cache purges that a killed run left undone."""
