"""Reads the values that a variation itself stores, which WooCommerce's listing does not tell.

The listing renders a description, shortcodes included, and fills in the product's measures and shipping class where the
variation has none. Only a request for that one variation, as a product, gives its own values. That request is made only
when one of those values is about to change or be compared.
"""

from collections.abc import Iterable, Mapping

from more_itertools import chunked

from shopsync.core.tasks import all_of
from shopsync.wordpress import php
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.products import PRODUCTS
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.shadow import Shadow

_INHERITED = ("weight", "dimensions", "shipping_class")
_FIELDS = ("id", "description", "weight", "dimensions", "shipping_class_id")
_AS_STORED = ("_variation_description", "_weight", "_length", "_width", "_height", "product_shipping_class")
_READ_AT_ONCE = 4


def needing_own_values(batch: Batch, bodies: Mapping[SitePost, Json]) -> set[int]:
    """Returns the IDs of the existing variations whose own values must be read before these requests can be trusted."""
    found = [post for post, names in batch.compared.items() if post.parent and not names.isdisjoint(_AS_STORED)]
    for post, body in bodies.items():
        changes_inherited = any(name in body for name in _INHERITED)
        if post.parent and (changes_inherited or "description" in body):
            found.append(post)
        elif changes_inherited:  # A variation that is to keep the old value may need it as its own.
            found += (variation for variation in post.variations if variation.is_named)
    return {variation.id for variation in found if not variation.is_new}


async def read_own_values(shadow: Shadow, variation_ids: Iterable[int]) -> None:
    """Fetches each variation's own description, measures and shipping class into our local copy of the shop."""
    for ids in chunked(variation_ids, _READ_AT_ONCE):
        answers = await all_of(*(shadow.api.get(f"{PRODUCTS}/{id_}", context="edit", _fields=_FIELDS) for id_ in ids))
        async with shadow.transaction() as sql:
            for variation_id, (reply, *_) in zip(ids, answers, strict=True):
                meta = {"_variation_description": reply.get("description"), "_weight": reply.get("weight")}
                meta |= {f"_{name}": value for name, value in (reply.get("dimensions") or {}).items()}
                await sql.execute_among("DELETE FROM {postmeta} WHERE post_id = ? AND meta_key IN", meta, variation_id)
                rows = [(variation_id, key, php.to_stored(value)) for key, value in meta.items() if value]
                await sql.insert("postmeta", ("post_id", "meta_key", "meta_value"), rows)
                if not reply.get("shipping_class_id"):
                    await sql.execute(
                        "DELETE FROM {term_relationships} WHERE object_id = ? AND term_taxonomy_id IN"
                        " (SELECT term_taxonomy_id FROM {term_taxonomy} WHERE taxonomy = 'product_shipping_class')",
                        variation_id,
                    )
