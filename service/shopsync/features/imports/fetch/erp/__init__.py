"""Fetches an import's rows from an ERP's API, which may allow only so many calls a day."""
