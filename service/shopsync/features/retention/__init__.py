"""Keeps the store from growing without end."""
