"""Keeps the stock of a product's translations equal between an import's runs."""
