"""Builds the service from the settings, and runs the worker's loops."""
