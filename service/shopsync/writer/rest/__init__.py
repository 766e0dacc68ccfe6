"""The sink for a site whose database is out of reach.

What the REST API says of the site is put into a shadow, a SQLite file with WordPress's tables. Changes are worked out
there as a dry run, by the same planner as for a database, and the differences go to the site in batches.
"""
