"""Reads the web shop's orders, as far as they affect its stock."""
