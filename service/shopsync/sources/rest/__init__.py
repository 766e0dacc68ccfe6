"""Reads records through WooCommerce's and WordPress's REST APIs."""
