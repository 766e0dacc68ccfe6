"""WordPress's and WooCommerce's tables and rules."""
