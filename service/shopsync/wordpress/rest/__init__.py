"""The client for a site's REST API, and what reading and writing through it both need to know of its routes."""
