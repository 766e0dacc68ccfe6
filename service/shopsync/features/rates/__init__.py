"""Keeps the exchange rates up to date."""
