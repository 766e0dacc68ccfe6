"""For property tests that meet the same examples on every run."""

from hypothesis import HealthCheck, settings


def seeded(examples):
    # The checks on speed would fail on a busy machine, and fixtures are shared between examples on purpose.
    return settings(
        derandomize=True, database=None, deadline=None, max_examples=examples, suppress_health_check=list(HealthCheck)
    )
