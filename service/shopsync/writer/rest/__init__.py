"""Writes to a site through WooCommerce's REST API, for when its database can't be reached.

The API's replies are copied into the shadow, a SQLite file with WordPress's tables. Changes are worked out there as a
dry run, by the same code as for a real database, and the differences are sent to the site in batches.
"""
