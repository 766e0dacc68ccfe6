"""The latest form of each record, in the order of its changes."""
