"""Lets a person say that they have seen that many records were hidden."""
