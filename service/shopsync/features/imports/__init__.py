"""Imports read rows from files or an ERP, and write them into the shop as products or terms."""
