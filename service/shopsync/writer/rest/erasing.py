"""Deletes posts for good through WordPress's API."""

from collections.abc import Collection

from shopsync.wordpress.rest.api import NoRouteError, RefusedError
from shopsync.writer.erasing import delete_unpublished
from shopsync.writer.rest.shadow import Shadow


async def erase_posts(shadow: Shadow, ids: Collection[int]) -> set[int]:
    """Deletes those of the posts that the shadow has as not published, on the site and then in the shadow."""
    async with shadow.reading() as sql:
        query = "SELECT ID, post_type FROM {posts} WHERE post_status <> 'publish' AND ID IN"
        types = dict(await sql.rows_among(query, ids))
    for post_type in set(types.values()):
        described = (await shadow.api.get(f"wp/v2/types/{post_type}")).body
        route = f"{described['rest_namespace']}/{described['rest_base']}"
        for post_id in (id_ for id_ in types if types[id_] == post_type):
            try:
                await shadow.api.write("DELETE", f"{route}/{post_id}", force="true")
            except RefusedError as error:
                is_gone_already = error.status == 404 and not isinstance(error, NoRouteError)
                if not is_gone_already:
                    raise
    async with shadow.transaction() as sql:
        erased = await delete_unpublished(sql, types)
        await shadow.source_key_index.forget(sql)
    return erased
