"""`shopsync doctor`, which checks the servers and folders named in the settings.

No check changes a site, or depends on another check. Each module here that has a `checks` function checks one of
shopsync's own parts. Features supply their own checks.
"""
