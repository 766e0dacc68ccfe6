"""The doctor, which checks all that the settings name. No check changes a site, or needs another to have passed.

The modules here check shopsync's own parts, each in a `checks` function. Features bring their own checks.
"""
