"""Long jobs: their state, place, lease and schedule, and the removals they hold back."""
