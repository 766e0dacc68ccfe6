"""The dashboard: the HTML pages and forms under /admin."""
