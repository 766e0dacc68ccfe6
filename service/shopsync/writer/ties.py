"""Ties shopsync's meta keys to the post that they were written on, so that copies of the post can be recognised.

Duplicating a post copies its meta. So a post that has our keys also has its own ID in a meta row, the tie. A post whose
tie names another post is a copy that staff have made.

After the ID, the tie has a proof of identity. For a mirrored post, the proof is its clues: values that identify the
source's post, such as its date and SKU. For any other post that we create, the proof is a random token by which undo
recognises the post.

A mirrored product's tie may end with a digest of what the mirror last wrote to it. A write that sets the tie without
giving a digest removes it, so that the mirror no longer relies on it.
"""

import secrets
from collections.abc import Iterable

from pyroaring import BitMap64

from shopsync.settings.pricing import CURRENCY_MARK
from shopsync.store.site_dialect import concatenated
from shopsync.writer.changes import OWN_PREFIX, TIE
from shopsync.writer.posts import SitePost
from shopsync.writer.sql import SiteSql

# A tie has this ID if its post had none yet. A post that is created through REST keeps it until its next write.
_NO_ID = "0"
_BEFORE_DIGEST = " #"


def _tied_id(post: SitePost) -> str:
    return (post.meta.get(TIE) or _NO_ID).partition(" ")[0]


def proof_of(post: SitePost) -> str:
    """Returns what follows the ID in a post's tie: its record's clues, a random token, or "-" for neither."""
    return proof_in(post.meta.get(TIE))


def proof_in(stored_tie: str | None) -> str:
    return without_digest(stored_tie or "").partition(" ")[2]


def digest_of(post: SitePost) -> str:
    """Returns the digest at the end of a post's tie, or "" if it has none."""
    return (post.meta.get(TIE) or "").partition(_BEFORE_DIGEST)[2]


def without_digest(stored_tie: str) -> str:
    return stored_tie.partition(_BEFORE_DIGEST)[0]


def tie(post: SitePost, proof: str, digest: str = "") -> None:
    """Sets a post's tie to its own ID, this proof and this digest."""
    post.meta[TIE] = f"{post.id} {proof or '-'}{digest and _BEFORE_DIGEST}{digest}"


def drop_digest(post: SitePost) -> None:
    if stored_tie := post.meta.get(TIE):
        post.meta[TIE] = without_digest(stored_tie)


def is_only_bound(post: SitePost) -> bool:
    """Whether a post's tie changes only by getting the post's ID, which it lacked."""
    stored_id, _, rest = (post.stored_meta.get(TIE) or "").partition(" ")
    return stored_id == _NO_ID and post.meta.get(TIE) == f"{post.id} {rest}"


def is_copy(post: SitePost) -> bool:
    """Whether the post is a duplicate of one of ours, as its tie names another post."""
    return names_another_post(post.meta.get(TIE), post.id)


def names_another_post(stored_tie: str | None, post_id: int) -> bool:
    return (stored_tie or _NO_ID).partition(" ")[0] not in (_NO_ID, str(post_id))


async def copies_on(sql: SiteSql) -> BitMap64:
    """Returns the IDs of all of a site's posts that are copies."""
    own_tie = concatenated(sql.connection, "post_id", "?")
    query = f"SELECT post_id FROM {{postmeta}} WHERE meta_key = ? AND meta_value NOT LIKE {own_tie}"
    return await sql.ids(f"{query} AND meta_value NOT LIKE ?", TIE, " %", f"{_NO_ID} %")


def tie_loose_posts(posts: Iterable[SitePost]) -> None:
    """Adds a tie to each post that lacks one and is gaining shopsync meta. Call it after changing a batch in memory."""
    token = secrets.token_hex(6)
    for post in posts:
        if _tied_id(post) == _NO_ID and not post.changes(TIE) and _is_given_our_key(post):
            tie(post, token if post.is_new else proof_of(post))


def _is_given_our_key(post: SitePost) -> bool:
    if post.meta == post.stored_meta:
        return False
    return any(key.startswith(OWN_PREFIX) and post.meta[key] for key in post.changed_keys())


def changes_only_our_keys(post: SitePost) -> bool:
    """Whether only shopsync's own meta changes, so that the post looks the same to the site's visitors and staff."""
    return _changes_only_meta(post) and all(key.startswith(OWN_PREFIX) for key in post.changed_keys())


def changes_only_its_tie(post: SitePost) -> bool:
    return post.changes(TIE) and _changes_only_meta(post) and post.changed_keys() == [TIE]


def _changes_only_meta(post: SitePost) -> bool:
    if post.new_rows:
        return False
    return post.columns == post.stored_columns and post.lists == post.stored_lists and post.terms == post.stored_terms


def forget_original(post: SitePost) -> None:
    """Takes our keys off a copy, since they describe its original, and ties the copy to itself.

    Currency marks stay, as the amounts do.
    """
    assert not post.is_narrow
    post.meta |= {key: None for key in post.meta if key.startswith(OWN_PREFIX) and not key.startswith(CURRENCY_MARK)}
    tie(post, "")
