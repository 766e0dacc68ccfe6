import pytest

# For a test of `hub` or `client` whose subject has nothing to do with the kind of store, with Redis or with workers.
embedded_only = pytest.mark.parametrize("hub", ["embedded"], indirect=True)
# For a long test, or a case of one, that repeats another under other conditions. Only `tests/run --all` runs it.
thorough = pytest.mark.thorough


def is_repeat(test, ids):
    """Whether a test is marked `thorough`, or is the embedded case of one that also runs deployed.

    `ids` are those of all the tests. Most other tests run embedded, so that mode is tried well enough without it.
    """
    name, _, case = test.nodeid.partition("[")
    has_deployed_twin = "embedded" in case and f"{name}[{case.replace('embedded', 'deployed')}" in ids
    return has_deployed_twin or bool(test.get_closest_marker("thorough"))
