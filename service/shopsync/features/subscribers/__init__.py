"""Tells remote sites which records have changed, so that they need not poll the feed."""
