"""The web shop's orders, as far as they bear on its stock."""
