"""The catalogue: shopsync's own copy of each record, kept in the order in which the records last changed."""
