"""Turns the API's replies into rows of the shadow, shopsync's local copy of the shop in WordPress's tables."""

import asyncio
import zlib
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.wordpress.languages import LANGUAGE, POST_GROUPS, TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD, term_image, term_values
from shopsync.wordpress.rows import TERM_IMAGE_KEY
from shopsync.writer.applying import apply_to
from shopsync.writer.batch import Batch
from shopsync.writer.changes import CODE
from shopsync.writer.lookups import LookupRows
from shopsync.writer.posts import PRODUCT, VARIATION
from shopsync.writer.rest.replies import as_change, term_ids
from shopsync.writer.rest.terms import ListedTerms
from shopsync.writer.rules import apply_rules
from shopsync.writer.saving import save_posts
from shopsync.writer.schema import ATTRIBUTE_COLUMNS, Schema
from shopsync.writer.source_keys import SourceKeyIndex
from shopsync.writer.sql import SiteSql
from shopsync.writer.term import ORDER

SCHEMA = Schema(has_woocommerce=True, products_fault=None, has_cost_column=False, never_waits=True)
# In this field our plugin gives and takes what a mirror's post or term has stored: see `mirror/rows.py`.
ROW = "shopsync_row"
# Terms that the API does not number get IDs from here up, by their names, so that a journal can name them.
_MADE_UP = 2**40
_POST_COLUMNS = (
    *("ID", "post_type", "post_status", "post_title", "post_name", "post_parent", "menu_order"),
    *("post_password", "post_date_gmt"),
)


def made_up_id(taxonomy: str, slug: str) -> int:
    return _MADE_UP + zlib.crc32(f"{taxonomy} {slug}".encode())


async def put_terms(sql: SiteSql, listed: ListedTerms) -> None:
    """Replaces the shadow's attributes and terms."""
    await sql.execute("DELETE FROM {woocommerce_attribute_taxonomies}")
    rows = [_attribute_row(one) for one in listed.attributes]
    columns = ("attribute_id", *ATTRIBUTE_COLUMNS)
    await sql.insert("woocommerce_attribute_taxonomies", columns, rows)
    stored = await sql.rows("SELECT DISTINCT taxonomy FROM {term_taxonomy}")
    for taxonomy in {*listed.by_taxonomy, *(name for (name,) in stored if name.startswith("pa_"))}:
        await replace_terms(sql, taxonomy, [])  # A restored shop may have given an ID to a term of another taxonomy.
    for taxonomy, terms in listed.by_taxonomy.items():
        await replace_terms(sql, taxonomy, terms)
    await sql.execute("DELETE FROM {termmeta}")
    ours = {term["id"]: term.get(PLUGIN_FIELD) or {} for terms in listed.by_taxonomy.values() for term in terms}
    meta = [(term_id, CODE, one["code"]) for term_id, one in ours.items() if one.get("code")]
    meta += [(term["id"], *row) for terms in listed.by_taxonomy.values() for term in terms for row in _meta_of(term)]
    await sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), meta)
    await _link_translations(sql, ours, TERM_LANGUAGE, TERM_GROUPS)


def _attribute_row(one: Json) -> tuple[Any, ...]:
    name, has_archives = one["slug"].removeprefix("pa_"), int(one.get("has_archives", False))
    return one["id"], name, one["name"], one.get("type", "select"), one["order_by"], has_archives


def _meta_of(term: Json) -> Iterable[tuple[str, str]]:
    """Returns a term's place in the order and, on a mirror, its image and our own meta."""
    position = term_values(term)["menu_order"]
    meta = ({} if position is None else {ORDER: str(position)}) | term.get(ROW, {}).get("meta", {})
    if image := term_image(term):
        meta[TERM_IMAGE_KEY] = str(image.id)
    return [(key, value) for key, value in meta.items() if key != CODE]


async def put_posts(sql: SiteSql, replies: list[Json], outdated: set[int]) -> None:
    """Stores these products and all their variations, and deletes the `outdated` posts that have no reply."""
    by_id = {reply["id"]: reply for reply in replies}
    await forget_posts(sql, {*by_id, *outdated})
    await sql.insert("posts", _POST_COLUMNS, [_bare_post(reply) for reply in replies])
    await link_translations_of_posts(sql, replies)
    with closing(await Batch.begin(sql, SCHEMA, SourceKeyIndex())) as batch:
        await batch.posts.load(by_id)
        # Products go first, since a variation's options are found among its product's.
        for is_part in (False, True):
            await _fill(batch, [one for one in replies if (one["type"] == "variation") == is_part], by_id)
        await apply_rules(batch)
        await save_posts(batch, batch.all_posts, asyncio.Event())
        await (lookups := LookupRows(batch)).compare(batch.all_posts)
        await lookups.save()
    # Saving the posts has set their modified time to now, so the shop's is put back.
    times = [(post_id, reply.get("date_modified_gmt") or "") for post_id, reply in by_id.items()]
    await sql.overwrite("posts", "ID", "post_modified_gmt", times)


async def link_translations_of_posts(sql: SiteSql, replies: list[Json]) -> None:
    ours = {reply["id"]: reply.get(PLUGIN_FIELD) or {} for reply in replies if reply["type"] != "variation"}
    await _link_translations(sql, ours, LANGUAGE, POST_GROUPS)


def _bare_post(reply: Json) -> tuple[Any, ...]:
    """Returns the values of `_POST_COLUMNS` for a reply. `_fill` adds the rest of the post."""
    kind, parent = (VARIATION, reply["parent_id"]) if reply["type"] == "variation" else (PRODUCT, 0)
    return (
        reply["id"],
        kind,
        reply["status"],
        reply.get("name", ""),
        reply.get("slug", ""),
        parent,
        reply.get("menu_order", 0),
        "set" if reply.get("post_password") else "",
        (reply.get("date_created_gmt") or "").replace("T", " "),
    )


async def _fill(batch: Batch, replies: list[Json], by_id: dict[int, Json]) -> None:
    """Fills in, in memory, the values and terms of the posts that were inserted from `_bare_post`."""
    posts = [(batch.posts.by_id[reply["id"]], reply) for reply in replies]
    changes = [(post, as_change(batch, one, by_id[post.parent.id] if post.parent else None)) for post, one in posts]
    await apply_to(batch, changes)
    known = await batch.terms.load({id_ for reply in replies for ids in term_ids(reply).values() for id_ in ids})
    for post, reply in posts:
        for taxonomy, ids in term_ids(reply).items():
            post.put_terms(taxonomy, [known[id_] for id_ in ids if id_ in known])


async def forget_posts(sql: SiteSql, ids: set[int]) -> None:
    """Deletes these posts, with their variations."""
    variations = f"SELECT ID FROM {{posts}} WHERE post_type = '{VARIATION}' AND post_parent IN {id_list(ids)}"
    ids |= {row[0] for row in await sql.rows(variations)}
    these = id_list(ids)
    for table, column in (
        ("posts", "ID"),
        ("postmeta", "post_id"),
        ("wc_product_meta_lookup", "product_id"),
        ("wc_product_attributes_lookup", "product_or_parent_id"),
    ):
        await sql.execute(f"DELETE FROM {{{table}}} WHERE {column} IN {these}")
    of_terms = f"SELECT term_taxonomy_id FROM {{term_taxonomy}} WHERE taxonomy IN ('{TERM_LANGUAGE}', '{TERM_GROUPS}')"
    await sql.execute(
        f"DELETE FROM {{term_relationships}} WHERE object_id IN {these} AND term_taxonomy_id NOT IN ({of_terms})"
    )


async def replace_terms(sql: SiteSql, taxonomy: str, terms: list[Json]) -> None:
    await sql.execute(
        "DELETE FROM {terms} WHERE term_id IN (SELECT term_id FROM {term_taxonomy} WHERE taxonomy = ?)", taxonomy
    )
    await sql.execute("DELETE FROM {term_taxonomy} WHERE taxonomy = ?", taxonomy)
    await sql.insert("terms", ("term_id", "name", "slug"), [(one["id"], one["name"], one["slug"]) for one in terms])
    rows = [(one["id"], one["id"], taxonomy, one.get("parent", 0), one.get("description", "")) for one in terms]
    await sql.insert("term_taxonomy", ("term_taxonomy_id", "term_id", "taxonomy", "parent", "description"), rows)


async def _link_translations(sql: SiteSql, described: dict[int, Json], languages: str, groups: str) -> None:
    """Stores the languages and translation groups of posts or of terms, from what our plugin says of each.

    `languages` and `groups` are the taxonomies to store them in.
    """
    theirs = "term_taxonomy_id IN (SELECT term_taxonomy_id FROM {term_taxonomy} WHERE taxonomy IN (?, ?))"
    await sql.execute(
        f"DELETE FROM {{term_relationships}} WHERE object_id IN {id_list(described)} AND {theirs}", languages, groups
    )
    link = "REPLACE INTO {term_relationships} (object_id, term_taxonomy_id) VALUES (?, ?)"
    describe = "REPLACE INTO {term_taxonomy} (term_taxonomy_id, term_id, taxonomy, description) VALUES (?, ?, ?, ?)"
    for own_id, one in described.items():
        if language := one.get("language"):
            slug = language if languages == LANGUAGE else f"pll_{language}"
            await sql.execute(link, own_id, made_up_id(languages, slug))
        if members := one.get("translations"):
            group = 2 * _MADE_UP + 2 * min(members.values()) + (groups == TERM_GROUPS)
            await sql.execute(describe, group, group, groups, php.to_stored(members))
            for member in members.values():
                await sql.execute(link, member, group)
