"""Deletes posts for good through WordPress's API, which deletes their meta, revisions and comments with them."""

from collections.abc import Collection

from shopsync.runs.lease import Lease
from shopsync.writer.rest.shadow import Shadow


async def erase_posts(shadow: Shadow, ids: Collection[int], lease: Lease) -> set[int]:
    """Deletes those of the posts that are not published, and returns their IDs."""
    await shadow.read_posts(ids)  # Staff may have published one again.
    async with shadow.reading() as sql:
        query = "SELECT ID, post_type FROM {posts} WHERE post_status <> 'publish' AND ID IN"
        types = dict(await sql.rows_among(query, ids))
    for post_id, post_type in types.items():
        await lease.renew()
        shadow.note_sent([post_id])
        await shadow.api.delete_post(shadow.route_of_type(post_type), post_id)
        await shadow.put([], [post_id], shadow.now())
    return set(types)
