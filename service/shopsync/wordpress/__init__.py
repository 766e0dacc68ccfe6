"""Reads WordPress's and WooCommerce's data, and interprets it as they do."""
