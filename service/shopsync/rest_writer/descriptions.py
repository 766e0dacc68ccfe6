"""Variations' descriptions as the shop stores them.

WooCommerce lists a variation with its description rendered, so with its shortcodes run. Only a request for that one
variation, as a product, gives the text itself. It is made only for a description that is about to be replaced.
"""

from collections.abc import Iterable, Mapping

from shopsync.rest_writer.shadow import Shadow
from shopsync.sources.rest.api import Json
from shopsync.sources.rest.products import PRODUCTS
from shopsync.wordpress import php
from shopsync.writer.posts import Post

_KEY = "_variation_description"


def getting_a_description(bodies: Mapping[Post, Json]) -> set[int]:
    """The existing variations to which these requests would give one."""
    return {post.id for post, body in bodies.items() if post.parent and not post.is_new and "description" in body}


async def read_descriptions(shadow: Shadow, variation_ids: Iterable[int]) -> None:
    rows = []
    for variation_id in variation_ids:
        reply = await shadow.api.get(f"{PRODUCTS}/{variation_id}", context="edit", _fields="description")
        rows.append((variation_id, _KEY, php.to_stored(reply.body.get("description") or "")))
    async with shadow.transaction() as sql:
        await sql.execute_among(
            "DELETE FROM {postmeta} WHERE meta_key = ? AND post_id IN", [row[0] for row in rows], _KEY
        )
        await sql.insert("postmeta", ("post_id", "meta_key", "meta_value"), rows)
