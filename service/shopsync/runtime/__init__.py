"""Puts the parts together, and keeps their work going."""
