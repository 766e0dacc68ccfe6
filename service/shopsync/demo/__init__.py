"""A sample shop and a tour of it."""
