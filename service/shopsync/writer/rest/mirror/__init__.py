"""Adds to the REST sink and its shadow what a mirror needs: other post types, whole records, and a site that sells."""
