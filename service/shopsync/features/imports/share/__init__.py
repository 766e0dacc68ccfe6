"""Shares products between imports: who owns which field, and what the offers of several suppliers add up to."""
