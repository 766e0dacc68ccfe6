"""The doctor, which checks all that the settings name. No check changes a site, or needs another to have passed.

Each module with a `checks` function yields the checks for one part of the settings.
"""
