"""Finds the ancestors of a post or a term."""

from collections.abc import Callable


def ancestor_ids(post_id: int, parent_id: int, parent_of: Callable[[int], int | None]) -> list[int]:
    """Returns the IDs of a post's ancestors, from the root down to its parent. It serves for a term too.

    `parent_of` gives None for a post that it does not know, and that post is then treated as the root. WordPress's
    tables allow a post to be its own ancestor, so the search also stops where an ID would repeat.
    """
    chain = {post_id: None}
    above: int | None = parent_id
    while above and above not in chain:
        chain[above] = None
        above = parent_of(above)
    return list(chain)[:0:-1]
