"""Fetches an import's rows from an ERP's API, whose calls are metered."""
