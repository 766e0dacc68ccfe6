"""The gate, which checks every bulk change to a site, a marketplace or the feed, and holds back likely accidents.

A run proposes its changes to a `Screening`. Harmless changes may be written at once. Suspect changes, such as removals,
wait until the run has proposed everything. They are then counted together with the suspect changes of the last 24
hours, and either pass or are held until a person approves them.
"""
