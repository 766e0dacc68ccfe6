"""The only code that writes posts and terms to a WordPress site, by SQL or through REST, in batches."""
