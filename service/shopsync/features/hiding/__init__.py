"""Lets a person acknowledge a warning that many records were hidden."""
