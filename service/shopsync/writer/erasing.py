"""Deletes posts for good from a site's tables, with all the rows that WordPress would delete with them."""

from collections.abc import Collection
from typing import NamedTuple

from shopsync.store.dialect import id_list
from shopsync.store.site_dialect import describe_tables
from shopsync.writer.sql import SiteSql


class ErasedPost(NamedTuple):
    """A post to delete for good. An attachment has no collection and no ID in the shop."""

    post_id: int
    collection: str = ""
    shop_id: int = 0


async def delete_unpublished(sql: SiteSql, ids: Collection[int]) -> set[int]:
    """Deletes those of the posts that are not published, and returns their IDs. Their children lose their parent."""
    unpublished = f"SELECT ID FROM {{posts}} WHERE ID IN {id_list(ids)} AND post_status <> 'publish'"
    if not (posts := {post_id for (post_id,) in await sql.locked_rows(unpublished)}):
        return posts
    revisions = await sql.ids(
        f"SELECT ID FROM {{posts}} WHERE post_parent IN {id_list(posts)} AND post_type = 'revision'"
    )
    these = id_list([*posts, *revisions])
    # The writer needs the tables of comments for nothing else, so a site may have closed them to it.
    if len(await describe_tables(sql.connection, [f"{sql.prefix}comments", f"{sql.prefix}commentmeta"])) == 2:
        comments = await sql.ids(f"SELECT comment_ID FROM {{comments}} WHERE comment_post_ID IN {these}")
        await sql.execute_among("DELETE FROM {commentmeta} WHERE comment_id IN", list(comments))
        await sql.execute_among("DELETE FROM {comments} WHERE comment_ID IN", list(comments))
    await sql.execute(f"DELETE FROM {{term_relationships}} WHERE object_id IN {these}")
    await sql.execute(f"DELETE FROM {{postmeta}} WHERE post_id IN {these}")
    await sql.execute(f"DELETE FROM {{posts}} WHERE ID IN {these}")
    await sql.execute(f"UPDATE {{posts}} SET post_parent = 0 WHERE post_parent IN {these}")
    return posts
