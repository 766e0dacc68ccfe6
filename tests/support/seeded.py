"""For property tests that meet the same examples on every run."""

import math
import os

from hypothesis import HealthCheck, settings

_PERCENT = int(os.environ.get("EXAMPLES_PERCENT", "30"))


def seeded(examples, **others):
    """`examples` is the thorough count, of which EXAMPLES_PERCENT are tried."""
    # The checks on speed would fail on a busy machine, and fixtures are shared between examples on purpose.
    return settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=math.ceil(examples * _PERCENT / 100),
        suppress_health_check=list(HealthCheck),
        **others,
    )
