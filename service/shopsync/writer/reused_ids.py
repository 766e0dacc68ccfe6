"""Retires a mirrored post when its source has reused the post's ID for another record, which then gets a new post.

A record is one post at the source, and a source key is the meta row that holds the record's ID. Clues are values that
identify a record apart from its ID, such as its creation date, title and SKU.
"""

import re

from shopsync.wordpress.clues import clues_of, clues_of_variation, is_another_record
from shopsync.writer.attributes import chosen_options
from shopsync.writer.changes import KEEPS_SLUG, OWN_PREFIX, WITHDRAWN, PostChange, former_key
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import proof_of

_VARIATION_META_KEY = re.compile(rf"{OWN_PREFIX}(.+\.)?variation")


def is_of_another_record(post: SitePost, change: PostChange) -> bool:
    """Whether the post with the change's source key was made from another record that once had the same ID."""
    if not change.clues or post.is_new:
        return False
    proof = proof_of(post)
    return is_another_record(proof if "," in proof else _own_clues(post), change.clues)


def _own_clues(post: SitePost) -> str:
    """Works out the clues to a post's identity from its own values, for a post that has none stored yet."""
    columns, sku = post.stored_columns, post.stored_meta.get("_sku")
    if not post.is_merchandise:
        return clues_of(None, columns["post_title"], columns["post_name"], None, columns.get("post_content", ""))
    # An adopted post has kept the date and the slug that it had.
    is_adopted = post.head.meta.get(KEEPS_SLUG)
    created = None if is_adopted else post.created_gmt
    if post.parent:
        return clues_of_variation(created, chosen_options(post).values(), sku)
    return clues_of(created, columns["post_title"], None if is_adopted else columns["post_name"], sku)


def _drop_source_key(post: SitePost, meta_key: str) -> None:
    post.meta[former_key(meta_key)], post.meta[meta_key] = post.meta[meta_key], None


def retire(post: SitePost, meta_key: str) -> None:
    """Takes a post off the site permanently and removes its source key. Its reviews and orders still refer to it."""
    _drop_source_key(post, meta_key)
    for variation in post.variations:  # The source may issue the variations' IDs again too.
        for key in [key for key in variation.meta if _VARIATION_META_KEY.fullmatch(key or "")]:
            _drop_source_key(variation, key)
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
        # The variations count as removed too, since the gate's limit is a share of products and variations.
        for variation in post.variations:
            variation.is_removed = post.is_removed and variation.status == "publish"
