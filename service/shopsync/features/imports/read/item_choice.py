"""Chooses which list in an XML or JSON file holds its items, where the import does not say."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.read.items import Node

# This many items of a list are searched for columns.
SAMPLED_ITEMS = 200
MOST_CANDIDATES = 200

Path = tuple[str, ...]


class Candidate(NamedTuple):
    """A list that may hold a file's items."""

    # What `item` would be set to.
    item: str
    # The names that lead to it from the file's root.
    path: Path
    # How many of the needed columns its members have.
    found_columns: int
    # How much it looks like a list of products. The greatest wins.
    likeness: tuple[int, ...]


def count_found(read: Callable[[Node], dict[int, str]], nodes: Sequence[Node]) -> int:
    """Counts the columns that `read` finds in any of the first nodes."""
    found = set[int]()
    for node in nodes[:SAMPLED_ITEMS]:
        with suppress(BadRowError):
            found.update(read(node))
    return len(found)


def choose_item(candidates: Sequence[Candidate], needed: Sequence[str]) -> str | None:
    """Returns the list with the most needed columns, if it has over half of them. If none are needed, the likeliest.

    A list with fewer is something else, such as the categories of a feed that has no products today. Raises
    BadFileError if two lists have as many, unless one lies within the other, as variants do in their product.
    """
    if not candidates:
        return None
    if not needed:
        return max(candidates, key=lambda one: one.likeness).item
    most = max(one.found_columns for one in candidates)
    if 2 * most <= len(needed):
        return None
    first, *others = sorted((one for one in candidates if one.found_columns == most), key=lambda one: len(one.path))
    rivals = [one.item for one in others if one.path[: len(first.path)] != first.path and one.item != first.item]
    if rivals:
        raise BadFileError(f"has the columns in {quoted(first.item)} and {quoted(rivals[0])}: name one in `item`")
    return first.item
