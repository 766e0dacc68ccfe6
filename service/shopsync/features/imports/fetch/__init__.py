"""Chooses or fetches an import's file, or calls its ERP, and keeps a copy in shopsync's database."""
