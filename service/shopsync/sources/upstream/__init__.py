"""Reads records from another shopsync's feed."""
