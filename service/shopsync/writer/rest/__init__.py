"""The writer for a shop whose database is out of reach.

What the REST API says of the shop is put into a shadow, a SQLite file with WordPress's tables. Changes are worked out
there as a dry run, by the same code as for a database, and the differences go to the shop in batches.
"""
