"""Reads a mirror's posts as our plugin shows them, and stores them in the shadow, shopsync's local copy of the site.

The plugin adds a field, the row, to a post, product or term. It has the columns, meta and terms exactly as they are
stored, including what the APIs hide or render.
"""

from contextlib import closing

from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.batch import Batch
from shopsync.writer.lookups import LookupRows
from shopsync.writer.rest.shadow import FIXED_TERMS
from shopsync.writer.rest.shadow_rows import ROW, forget_posts, link_translations_of_posts, made_up_id
from shopsync.writer.schema import Schema
from shopsync.writer.source_keys import SourceKeyIndex
from shopsync.writer.sql import SiteSql

PRODUCT_FIELDS = ("id", "parent_id", "type", "variations", "cost_of_goods_sold", PLUGIN_FIELD, ROW)
POST_FIELDS = ("id", "type", PLUGIN_FIELD, ROW)
_COLUMNS = (
    *("post_type", "post_status", "post_title", "post_name", "post_content", "post_excerpt", "post_parent"),
    *("menu_order", "comment_status", "post_date", "post_date_gmt"),
)


def linked_terms(replies: list[Json]) -> set[tuple[str, int]]:
    """Returns the taxonomy and ID of each term that these posts have."""
    return {(taxonomy, term_id) for reply in replies for taxonomy, term_id, _ in reply[ROW]["terms"]}


def _modified(row: Json) -> str:
    """Returns a post's modified time in the form in which the APIs list it."""
    return str(row["columns"]["post_modified_gmt"]).replace(" ", "T")


def _without_a_lone_group(reply: Json) -> Json:
    """Polylang lists a post as its own translation, but stores no group for one post. Nor does a mirror's writer."""
    ours = reply.get(PLUGIN_FIELD) or {}
    return reply if len(ours.get("translations") or ()) > 1 else reply | {PLUGIN_FIELD: ours | {"translations": {}}}


async def put_rows(sql: SiteSql, schema: Schema, replies: list[Json], outdated: set[int]) -> None:
    """Stores these posts, and deletes the `outdated` posts that have no reply."""
    rows = {reply["id"]: reply[ROW] for reply in replies}
    await forget_posts(sql, {*rows, *outdated})
    posts = [(post_id, _modified(row), *map(row["columns"].get, _COLUMNS)) for post_id, row in rows.items()]
    await sql.insert("posts", ("ID", "post_modified_gmt", *_COLUMNS), posts)
    meta = [(post_id, key, value) for post_id, row in rows.items() for key, value in row["meta"]]
    await sql.insert("postmeta", ("post_id", "meta_key", "meta_value"), meta)
    links = {
        (post_id, made_up_id(taxonomy, slug) if taxonomy in FIXED_TERMS else term_id)
        for post_id, row in rows.items()
        for taxonomy, term_id, slug in row["terms"]
        if schema.takes(taxonomy)
    }
    await sql.insert("term_relationships", ("object_id", "term_taxonomy_id"), sorted(links))
    await link_translations_of_posts(sql, list(map(_without_a_lone_group, replies)))
    if not schema.products_fault:
        with closing(await Batch.begin(sql, schema, SourceKeyIndex())) as batch:
            await batch.posts.load(rows)
            await batch.terms.load_flags()
            await (lookups := LookupRows(batch)).compare(batch.all_posts)
            await lookups.save()
