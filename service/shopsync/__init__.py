"""Keeps a WooCommerce shop in step with everything around it."""
