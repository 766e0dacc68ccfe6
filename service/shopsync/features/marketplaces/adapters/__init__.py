"""One module for each `kind` of marketplace."""
