"""How a run gets through one collection, for each kind of source."""
