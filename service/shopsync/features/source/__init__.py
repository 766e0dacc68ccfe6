"""Reads the source (the shop, or another shopsync) into the catalogue, by scans and after webhooks."""
