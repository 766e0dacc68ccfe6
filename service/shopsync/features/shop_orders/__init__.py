"""Noticing the shop's own orders without a webhook."""
