"""Writes what differs between a batch's posts and the database.

The order of statements avoids deadlocks, since WooCommerce does not notice when a deadlock rolls back its write. New
meta rows go in first, by ascending post ID and before any stock is locked, since on MySQL an INSERT can't refuse to
wait. Then every meta row to be changed, and every stock row relied on, is locked without waiting and compared with what
was read.
"""

import asyncio
from collections.abc import Iterable
from itertools import zip_longest
from operator import attrgetter, itemgetter
from typing import Any

from shopsync.store.dialect import id_list
from shopsync.store.site_dialect import concatenated
from shopsync.wordpress.loader import META_ROW
from shopsync.wordpress.sql import Row
from shopsync.writer.batch import Batch
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.schema import POST_COLUMNS
from shopsync.writer.sql import ConflictError
from shopsync.writer.ties import changes_only_our_keys, digest_of, proof_of, tie
from shopsync.writer.tree import join_new_parents

_LONGEST_GUID = 255
_as_row = itemgetter(*POST_COLUMNS)


async def create_posts(batch: Batch, author_id: int) -> None:
    """Inserts the rows of the batch's new posts, which gives them their IDs. Variations come after their products."""
    await _create(batch, [post for post in batch.new_posts if not post.parent], author_id)
    await _create(batch, [post for post in batch.new_posts if post.parent], author_id)
    await join_new_parents(batch)


async def _create(batch: Batch, posts: list[SitePost], author_id: int) -> None:
    now, now_gmt = batch.local_and_gmt(batch.now)
    defaults = {"post_author": author_id, "post_date": now, "post_date_gmt": now_gmt, "ping_status": "closed"}
    defaults |= {"post_modified": now, "post_modified_gmt": now_gmt, "to_ping": "", "pinged": ""}
    defaults |= {"post_content_filtered": ""}
    for post in posts:
        if post.parent or post.new_parent:
            post.columns["post_parent"] = post.parent.id if post.parent else 0
        if not 0 < len(post.columns["guid"]) <= _LONGEST_GUID:
            post.columns["guid"] = _guid(batch, post)
    rows = [_as_row(defaults | post.columns) for post in posts]
    for post, post_id in zip(posts, await batch.sql.create("posts", "ID", POST_COLUMNS, rows, "guid"), strict=True):
        post.id, post.created_gmt = post_id, post.columns.get("post_date_gmt", now_gmt)
        if proof := proof_of(post):
            tie(post, proof, digest_of(post))
    if unfinished := [post.id for post in posts if post.columns["guid"].endswith("p=")]:
        guid = concatenated(batch.sql.connection, "guid", "ID")
        await batch.sql.execute(f"UPDATE {{posts}} SET guid = {guid} WHERE ID IN {id_list(unfinished)}")


def _guid(batch: Batch, post: SitePost) -> str:
    """Returns a new post's guid: its address at creation. One that ends in `p=` gets the post's ID added later."""
    if post.type == PRODUCT and post.status == "publish":
        url = batch.site.plain_product_url(post.columns["post_name"])
        if url and len(url) <= _LONGEST_GUID:
            return url
    return f"{batch.site.home}/?post_type={post.type}&p="


async def save_posts(
    batch: Batch, changed: list[SitePost], lull: asyncio.Event, relied_on: Iterable[SitePost] = ()
) -> None:
    """Writes the changed posts' meta, columns and term links.

    Raises `ConflictError` if someone else has changed a meta row that is to be written, or the stock of a post in
    `changed` or `relied_on`. `lull` is set during the longest statement, when the caller is free to do other work.
    """
    heads = {post.head for post in (*changed, *relied_on)}
    await _save_meta(batch, sorted(changed, key=attrgetter("id")), heads, lull)
    await _save_columns(batch, changed)
    await _save_links(batch, changed)


async def _save_meta(batch: Batch, posts: list[SitePost], heads: set[SitePost], lull: asyncio.Event) -> None:
    """Inserts the new meta rows.

    Then locks the rows to update, checks that nobody has changed them, and writes them.
    """
    inserts: list[Row] = []
    edits: dict[Row, str | None] = {}
    for post in posts:
        if post.is_new:
            inserts += [
                (post.id, *entry) for entry in post.meta.items() if entry[1] is not None or entry[0] == "_stock"
            ]
            inserts += [(post.id, key, value) for key, values in post.lists.items() for value in values]
            if post.new_rows:  # The first row of each key is in `meta`.
                inserts += [(post.id, key, value) for key, values in post.new_rows.items() for value in values[1:]]
        else:
            _collect_meta_changes(post, inserts, edits)
    lull.set()
    try:
        await batch.sql.insert("postmeta", ("post_id", "meta_key", "meta_value"), inserts)
    finally:
        lull.clear()

    families = [*heads, *(variation for head in heads for variation in head.variations)]
    relied_on = {row for post in families for row in post.meta_rows if row[2] == "_stock"}.union(edits)
    if relied_on and not batch.sql.is_dry:
        these = f"FROM {{postmeta}} WHERE meta_id IN {id_list(row[1] for row in relied_on)}"
        if set(await batch.sql.locked_rows(f"SELECT {META_ROW} {these}")) != relied_on:
            raise ConflictError
    # Unmanaged stock is a row with no value.
    kept = {row[1]: value for row, value in edits.items() if value is not None or row[2] == "_stock"}
    await batch.sql.overwrite("postmeta", "meta_id", "meta_value", list(kept.items()))
    if dropped := [row[1] for row in edits if row[1] not in kept]:
        await batch.sql.execute(f"DELETE FROM {{postmeta}} WHERE meta_id IN {id_list(dropped)}")


def _collect_meta_changes(post: SitePost, inserts: list[Row], edits: dict[Row, str | None]) -> None:
    """Adds an existing post's new meta rows to `inserts`, and its changed rows to `edits`, where None clears a row."""
    rows = {row[2]: row for row in post.meta_rows}  # It has the only row of any key that is not repeated.
    lists = post.new_rows.copy()
    for key in post.changed_keys():
        if key in lists:
            continue
        if key in post.repeated_keys:
            edits.update(dict.fromkeys(post.rows_of(key), post.meta[key]))
        elif row := rows.get(key):
            edits[row] = post.meta[key]
        else:
            inserts.append((post.id, key, post.meta[key]))
    for key in post.changed_lists():
        lists[key] = post.lists.get(key, [])
    for key, values in lists.items():
        stored = post.rows_of(key) if key in post.repeated_keys else [rows.get(key)]
        # WordPress reads a key's rows in the order of their IDs, so they are reused in that order.
        for row, value in zip_longest(stored, values):
            if row and (value is None or row[3] != value):
                edits[row] = value
            elif not row and value is not None:
                inserts.append((post.id, key, value))


async def _save_columns(batch: Batch, changed: list[SitePost]) -> None:
    """Writes the changed columns, and each post's modified time unless only shopsync's own meta has changed."""
    edits: dict[int, dict[str, Any]] = {
        post.id: {column: value for column, value in post.columns.items() if post.changes_column(column)}
        for post in changed
        if not post.is_new and post.columns != post.stored_columns
    }
    await batch.sql.update("posts", "ID", edits)
    edited = [post for post in changed if not changes_only_our_keys(post)]
    if modified := {one.id for post in edited for one in (post, post.head) if not one.is_new}:
        statement = f"UPDATE {{posts}} SET post_modified = ?, post_modified_gmt = ? WHERE ID IN {id_list(modified)}"
        await batch.sql.execute(statement, *batch.local_and_gmt(batch.now))


async def _save_links(batch: Batch, changed: list[SitePost]) -> None:
    added, removed = list[Row](), list[Row]()
    for post in changed:
        for term, is_linked in post.changed_links():
            (added if is_linked else removed).append((post.id, term.link))
    await batch.sql.delete_pairs("term_relationships", "object_id", "term_taxonomy_id", removed)
    await batch.sql.insert("term_relationships", ("object_id", "term_taxonomy_id"), added)
