"""The client for a site's REST API, and the routes and helpers that reading and writing code share."""
