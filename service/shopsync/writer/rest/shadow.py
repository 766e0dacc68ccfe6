"""Keeps the shadow: a copy of the shop as its API last showed it, in a SQLite file with WordPress's tables.

The shadow is only ever filled from the shop's answers.
"""

import asyncio
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import SecretStr

from shopsync.settings.sections import RestSite
from shopsync.settings.sites import WritableSite
from shopsync.settings.values import short_digest
from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.wordpress.languages import LANGUAGE, POST_GROUPS, TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.rest.api import Json, NoRouteError
from shopsync.wordpress.rest.products import ATTRIBUTES, EVERY_STATUS, PRODUCTS
from shopsync.wordpress.rest.replies import PLUGIN_FIELD, term_values
from shopsync.wordpress.site import sqlite_schema
from shopsync.writer.applying import apply_to
from shopsync.writer.batch import Batch
from shopsync.writer.changes import CODE
from shopsync.writer.lookups import LookupRows
from shopsync.writer.posts import PRODUCT, VARIATION
from shopsync.writer.rest import listing
from shopsync.writer.rest.infinite_numbers import TolerantApi
from shopsync.writer.rest.options import Namesakes
from shopsync.writer.rest.replies import as_change, term_ids
from shopsync.writer.rules import apply_rules
from shopsync.writer.saving import save_posts
from shopsync.writer.schema import Schema
from shopsync.writer.source_keys import SourceKeyIndex
from shopsync.writer.sql import SiteSql
from shopsync.writer.target import Target
from shopsync.writer.term import ORDER
from shopsync.writer.terms import FLAGS

_SCHEMA = Schema(has_woocommerce=True, products_fault=None, has_cost_column=False, never_waits=True)
_CHECK_SECONDS = 60
_SETTINGS = {
    "products": (
        "woocommerce_manage_stock",
        "woocommerce_hide_out_of_stock_items",
        "woocommerce_notify_no_stock_amount",
        "woocommerce_weight_unit",
        "woocommerce_dimension_unit",
    ),
    "general": ("woocommerce_price_num_decimals", "woocommerce_currency", "woocommerce_calc_taxes"),
    "tax": ("woocommerce_prices_include_tax",),
}
_FIXED_TERMS = {"product_visibility": FLAGS, "product_type": ("simple", "variable", "grouped", "external")}
# Terms that the API does not number get IDs from here up, by their names, so that a journal can name them.
_MADE_UP = 2**40
_POST_COLUMNS = (
    *("ID", "post_type", "post_status", "post_title", "post_name", "post_parent", "menu_order"),
    *("post_password", "post_date_gmt"),
)


def _made_up_id(taxonomy: str, slug: str) -> int:
    return _MADE_UP + zlib.crc32(f"{taxonomy} {slug}".encode())


class Shadow(Target):
    """The shadow: a temporary SQLite copy of the site, on which changes are worked out before they are sent by REST."""

    advice_on_languages = "through REST, that takes Polylang and our plugin"

    def __init__(self, what: str, site: RestSite) -> None:
        self._folder = TemporaryDirectory(prefix="shopsync-")
        self._file = Path(self._folder.name, "shadow.db")
        super().__init__(what, WritableSite.model_construct(database_url=SecretStr(f"sqlite:///{self._file}")))
        self.address = short_digest(str(site.url))
        self.api = TolerantApi(site, what)
        self._url = site.url
        self._checking = asyncio.Lock()
        self._plugin: Json = {}
        self._known_terms: set[int] = set()
        self.namesakes = Namesakes({}, has_plugin=False)
        # Every product up to this ID has been seen.
        self.listed_up_to = 0
        # This says whether Cost of Goods Sold is switched on, which only a product's reply tells.
        self.keeps_costs = True

    async def aclose(self) -> None:
        await super().aclose()
        await self.api.aclose()
        self._folder.cleanup()

    @property
    def has_plugin(self) -> bool:
        return bool(self._plugin)

    async def check(self) -> Schema:
        """Creates the shadow's tables if they are missing, and reads the shop's settings at most once a minute."""
        async with self._checking:
            if not self._file.exists():
                with closing(sqlite3.connect(self._file)) as database:
                    database.executescript(f"BEGIN; {sqlite_schema()} COMMIT;")
            if not self.schema or time.monotonic() > self._checked_at + _CHECK_SECONDS:
                await self._read_options()
                self.schema, self._checked_at = _SCHEMA, time.monotonic()
        return _SCHEMA

    async def _read_options(self) -> None:
        """Copies the shop's settings into the shadow, and adds the terms that no route lists, such as product types."""
        options = {"siteurl": self._url}
        for group, names in _SETTINGS.items():
            for name in names:
                setting = await self.api.get(f"wc/v3/settings/{group}/{name}", _fields="value")
                options[name] = setting.body.get("value")
        try:
            self._plugin = (await self.api.get("wc-shopsync/v1/site")).body
        except NoRouteError:
            self._plugin = {}
        site = self._plugin or (await self.api.get("", _fields="timezone_string,gmt_offset")).body
        options |= {name: site.get(name) for name in ("timezone_string", "gmt_offset", "default_product_cat", "WPLANG")}
        options["polylang"] = php.to_stored({name: site.get(name) or "" for name in ("default_lang", "taxonomies")})
        fixed = _FIXED_TERMS | {LANGUAGE: site.get("languages", ())}
        fixed[TERM_LANGUAGE] = [f"pll_{language}" for language in fixed[LANGUAGE]]
        async with self.transaction() as sql:
            rows = [(name, str(value)) for name, value in options.items() if value is not None]
            await sql.execute_among("DELETE FROM {options} WHERE option_name IN", [name for name, _ in rows])
            await sql.insert("options", ("option_name", "option_value"), rows)
            for taxonomy, slugs in fixed.items():
                terms = [{"id": _made_up_id(taxonomy, slug), "name": slug, "slug": slug} for slug in slugs]
                await _replace_terms(sql, taxonomy, terms)

    async def read_terms(self) -> None:
        """Replaces the shadow's attributes and terms with those that the shop has now."""
        attributes = await self.api.unpaged(ATTRIBUTES)
        routes = listing.TERM_ROUTES | {one["slug"]: f"{ATTRIBUTES}/{one['id']}/terms" for one in attributes}
        fields = ("id", "name", "slug", "parent", "menu_order", PLUGIN_FIELD)
        listed = {taxonomy: await listing.everything(self.api, route, fields) for taxonomy, route in routes.items()}
        options = {one["slug"]: listed[one["slug"]] for one in attributes}
        ours = {term["id"]: term.get(PLUGIN_FIELD) or {} for terms in listed.values() for term in terms}
        async with self.transaction() as sql:
            await sql.execute("DELETE FROM {woocommerce_attribute_taxonomies}")
            rows = [(one["id"], one["slug"].removeprefix("pa_"), one["name"], one["order_by"]) for one in attributes]
            columns = ("attribute_id", "attribute_name", "attribute_label", "attribute_orderby")
            await sql.insert("woocommerce_attribute_taxonomies", columns, rows)
            for taxonomy, terms in listed.items():
                await _replace_terms(sql, taxonomy, terms)
            await sql.execute("DELETE FROM {termmeta}")
            meta = [(term_id, CODE, one["code"]) for term_id, one in ours.items() if one.get("code")]
            positions = {term["id"]: term_values(term)["menu_order"] for terms in options.values() for term in terms}
            meta += [(term_id, ORDER, str(position)) for term_id, position in positions.items() if position is not None]
            await sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), meta)
            await _link_translations(sql, ours, TERM_LANGUAGE, TERM_GROUPS)
        self._known_terms = set(ours)
        self.namesakes = Namesakes(options, has_plugin=self.has_plugin)

    async def find_default_category(self) -> None:
        """Finds the shop's default category and notes it in the shadow. Call it once the products have been read.

        Does nothing if our plugin is installed, which has reported it already. If WooCommerce's Store API does not
        reveal the category, "uncategorized" is assumed.
        """
        if self.has_plugin:
            return
        async with self.reading() as sql:
            samples = await sql.rows(
                "SELECT term_id, MIN(ID) FROM {term_taxonomy} JOIN {term_relationships} USING (term_taxonomy_id)"
                " JOIN {posts} ON ID = object_id WHERE taxonomy = 'product_cat' AND post_status = 'publish'"
                " GROUP BY term_id"
            )
        found = await listing.default_category(self.api, dict(samples))
        async with self.transaction() as sql:
            await sql.execute(
                "REPLACE INTO {options} (option_name, option_value) VALUES ('default_product_cat', COALESCE(?, ("
                "SELECT term_id FROM {terms} JOIN {term_taxonomy} USING (term_id)"
                " WHERE taxonomy = 'product_cat' AND slug = 'uncategorized'), 0))",
                found,
            )

    async def tax_classes(self) -> dict[str, str]:
        return await listing.tax_classes(self.api)

    async def read_all_products(self) -> set[int]:
        """Replaces the shadow's products and variations with all that the shop has, and returns their IDs."""
        async with self.reading() as sql:
            known = {row[0] for row in await sql.rows("SELECT ID FROM {posts}")}
        seen: set[int] = set()
        async for page in listing.pages(self.api, PRODUCTS, listing.FIELDS, **EVERY_STATUS):
            seen |= await self._put(await listing.with_variations(self.api, page), ())
        await self._put([], known - seen)
        self.listed_up_to = max(seen, default=self.listed_up_to)
        return seen

    async def read_products(self, ids: Collection[int]) -> set[int]:
        """Reads these products or variations again, each with its whole product. Returns the IDs now up to date."""
        return await self._put(await listing.families(self.api, ids), ids) | set(ids) if ids else set()

    async def catch_up(self) -> set[int]:
        """Reads the products and variations created since the last listing. Returns the IDs that it has read."""
        new = await listing.ids_after(self.api, self.listed_up_to)
        fresh = await self.read_products(new)
        self.listed_up_to = max(new, default=self.listed_up_to)
        return fresh

    async def _put(self, replies: list[Json], outdated: Iterable[int]) -> set[int]:
        """Stores the replies in the shadow, deletes `outdated` posts that have no reply, and returns the stored IDs."""
        by_id = {reply["id"]: reply for reply in replies}
        if replies:
            self.keeps_costs = any("cost_of_goods_sold" in reply for reply in replies)
        for reply in replies:
            if reply["type"] != "variation":
                await self.namesakes.identify_options(self.api, reply)
        if not self._known_terms >= _terms_of_all(replies):
            await self.read_terms()
        async with self.transaction() as sql:
            await _forget_posts(sql, {*by_id, *outdated})
            await sql.insert("posts", _POST_COLUMNS, [_bare_post(reply) for reply in replies])
            ours = {id_: reply.get(PLUGIN_FIELD) or {} for id_, reply in by_id.items() if reply["type"] != "variation"}
            await _link_translations(sql, ours, LANGUAGE, POST_GROUPS)
            with closing(await Batch.begin(sql, _SCHEMA, self.source_key_index)) as batch:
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
            self.source_key_index = SourceKeyIndex()  # The replies may have other source keys than were indexed.
        return set(by_id)


def _terms_of_all(replies: list[Json]) -> set[int]:
    return {id_ for reply in replies for ids in term_ids(reply).values() for id_ in ids}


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
        reply.get("date_created_gmt") or "",
    )


async def _fill(batch: Batch, replies: list[Json], by_id: dict[int, Json]) -> None:
    """Fills in, in memory, the values and terms of the posts that were inserted from `_bare_post`."""
    posts = [(batch.posts.by_id[reply["id"]], reply) for reply in replies]
    changes = [(post, as_change(batch, one, by_id[post.parent.id] if post.parent else None)) for post, one in posts]
    await apply_to(batch, changes)
    known = await batch.terms.load(_terms_of_all(replies))
    for post, reply in posts:
        for taxonomy, ids in term_ids(reply).items():
            post.put_terms(taxonomy, [known[id_] for id_ in ids if id_ in known])


async def _forget_posts(sql: SiteSql, ids: set[int]) -> None:
    ids |= {row[0] for row in await sql.rows(f"SELECT ID FROM {{posts}} WHERE post_parent IN {id_list(ids)}")}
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


async def _replace_terms(sql: SiteSql, taxonomy: str, terms: list[Json]) -> None:
    await sql.execute(
        "DELETE FROM {terms} WHERE term_id IN (SELECT term_id FROM {term_taxonomy} WHERE taxonomy = ?)", taxonomy
    )
    await sql.execute("DELETE FROM {term_taxonomy} WHERE taxonomy = ?", taxonomy)
    await sql.insert("terms", ("term_id", "name", "slug"), [(one["id"], one["name"], one["slug"]) for one in terms])
    rows = [(one["id"], one["id"], taxonomy, one.get("parent", 0)) for one in terms]
    await sql.insert("term_taxonomy", ("term_taxonomy_id", "term_id", "taxonomy", "parent"), rows)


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
            await sql.execute(link, own_id, _made_up_id(languages, slug))
        if members := one.get("translations"):
            group = 2 * _MADE_UP + 2 * min(members.values()) + (groups == TERM_GROUPS)
            await sql.execute(describe, group, group, groups, php.to_stored(members))
            for member in members.values():
                await sql.execute(link, member, group)
