"""Plumbing that knows nothing of shops: errors, logs, background tasks and text for messages."""
