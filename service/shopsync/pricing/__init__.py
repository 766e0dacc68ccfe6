"""The price pipeline and exchange rates, which repricing, marketplaces and imports share."""
