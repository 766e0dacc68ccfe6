"""A marked post whose source has given the ID to another record. It is retired, and that record gets a new post."""

import re

from shopsync.wordpress.clues import clues_of, clues_of_variation, is_another_record
from shopsync.writer.attributes import chosen_by
from shopsync.writer.changes import KEEPS_SLUG, OWN_PREFIX, WITHDRAWN, Change, former_key
from shopsync.writer.posts import Post
from shopsync.writer.ties import proof_of

_VARIATION_MARK = re.compile(rf"{OWN_PREFIX}(.+\.)?variation")


def is_of_another_record(post: Post, change: Change) -> bool:
    """For the post that bears the change's mark."""
    if not change.clues or post.is_new:
        return False
    proof = proof_of(post)
    return is_another_record(proof if "," in proof else _own_clues(post), change.clues)


def _own_clues(post: Post) -> str:
    """For a post that has no clues stored yet: what it has of its record's values."""
    columns, sku = post.stored_columns, post.stored_meta.get("_sku")
    if not post.is_merchandise:
        return clues_of(None, columns["post_title"], columns["post_name"], None, columns.get("post_content", ""))
    # An adopted post has kept the date and the slug that it had.
    is_adopted = post.head.meta.get(KEEPS_SLUG)
    created = None if is_adopted else post.created_gmt
    if post.parent:
        return clues_of_variation(created, chosen_by(post).values(), sku)
    return clues_of(created, columns["post_title"], None if is_adopted else columns["post_name"], sku)


def _unmark(post: Post, mark_key: str) -> None:
    post.meta[former_key(mark_key)], post.meta[mark_key] = post.meta[mark_key], None


def retire(post: Post, mark_key: str) -> None:
    """Withdraws it for good. It keeps its reviews, and its place in orders."""
    _unmark(post, mark_key)
    for variation in post.variations:  # whose IDs are free to be issued again too
        for key in [key for key in variation.meta if _VARIATION_MARK.fullmatch(key or "")]:
            _unmark(variation, key)
    post.is_named = True
    if post.status == "trash":
        return
    post.is_removed = post.status == "publish"
    if post.parent:
        post.columns["post_status"] = "trash"
        post.parent.is_repriced = post.parent.is_restocked = True
    else:
        post.columns["post_status"] = "draft"
        post.meta[WITHDRAWN] = "1"
        for variation in post.variations:  # since they are among the posts that the cap is a share of
            variation.is_removed = post.is_removed and variation.status == "publish"
