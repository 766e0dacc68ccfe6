"""Keeps the catalogue equal to its source: the shop's database, the shop's REST API, or another shopsync's feed."""
