"""Keeps a site's images through WordPress's media API."""
