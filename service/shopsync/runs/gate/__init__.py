"""The gate: judges every bulk change on its way to a site, a channel or the feed, and holds the suspect part.

A run proposes its changes to a `Screening`. Harmless ones may be written at once. Suspect ones wait until the run has
proposed them all, and are then judged together with those of the last 24 hours: they pass, or are held for a person.
"""
