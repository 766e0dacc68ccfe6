"""The doctor's checks of the source: a shop's database, its REST API, or another shopsync."""
