"""A destination that writes records into another WordPress site."""
