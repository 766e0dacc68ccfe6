"""Sets the shop's own prices from their source prices or costs."""
