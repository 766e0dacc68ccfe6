"""Long jobs: their state, place, lease and schedule."""
