"""Makes variable products of rows that a group ID, or a list in another row, ties together."""
