"""Takes back what a run wrote to a site."""
