"""What every feature is built on: the `Feature` class, the parts that features share, and the status."""
