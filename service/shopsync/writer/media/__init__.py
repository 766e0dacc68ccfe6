"""Fetches, checks and resizes images, and puts them into a site's media library."""
