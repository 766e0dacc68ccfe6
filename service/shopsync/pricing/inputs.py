"""Reads from the shop only those parts of products that prices and listings are made from."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple, Protocol

from more_itertools import chunked
from msgspec import Struct
from pyroaring import BitMap64
from sqlalchemy import make_url

from shopsync.catalogue.scope import Label, term_labels
from shopsync.core.tasks import read_ahead
from shopsync.settings import Shop
from shopsync.store.dialect import exact, id_list, one_of, reporting_outage, shop_engine
from shopsync.wordpress import php
from shopsync.wordpress.languages import LANGUAGE
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.sql import slots
from shopsync.writer.sql import SiteSql

_PAGE_SIZE = 2000
# The event loop gets control after this many products, since a read ahead needs it several times for each statement.
_PRODUCTS_PER_YIELD = 100
_GROUPS = {"categories": "product_cat", "tags": "product_tag", "brands": "product_brand"}
_HIDING = frozenset(("exclude-from-search", "exclude-from-catalog"))
_DIGITS = "woocommerce_price_num_decimals"
_IS_NOT_TRASHED = "post_status NOT IN ('trash', 'auto-draft')"
_IS_PUBLIC = "post_status = 'publish' AND post_password = ''"


class Traits(NamedTuple):
    """What a product's terms say about it: its type, the rules that name it, its visibility and its language."""

    type: str = "simple"
    # The product's labels (categories, brands and so on) that some rule names.
    labels: frozenset[Label] = frozenset()
    is_unlisted: bool = False
    has_language: bool = False


class PricingInput(Struct, gc=False):
    """A product or variation, with just the meta and traits that pricing needs. A variation has its parent's traits."""

    id: int
    product_id: int
    is_public: bool
    meta: dict[str, str | None]
    variations: list["PricingInput"]
    traits: Traits = Traits()
    # The post's date, name and slug, if the reader was asked for them.
    naming: tuple[str, ...] = ()


class ShopOptions(NamedTuple):
    """The shop's settings that prices depend on."""

    site: Site
    currency: str
    digits: int
    # Whether tax comes on top of the stored prices.
    has_net_prices: bool


class ShopTables(Protocol):
    """The WordPress tables that pricing reads: the shop's own, or a copy of what its API says."""

    def reading(self) -> AbstractAsyncContextManager[SiteSql]: ...

    async def refresh_options(self) -> None: ...

    async def refresh(self, ids: Collection[int] | None) -> None:
        """Brings a copy up to date: its terms, and these posts, or all posts if `ids` is None."""

    async def ids_with_sku(self, sku: str) -> list[int]: ...

    async def ids_with_gtin(self, spellings: list[str], key: str) -> list[int]: ...

    async def aclose(self) -> None: ...


class DatabaseTables:
    """The tables in the shop's own database. They are always current, so there is nothing to refresh."""

    def __init__(self, shop: Shop) -> None:
        assert shop.database_url
        url = make_url(shop.database_url.get_secret_value())
        self._engine = shop_engine(url, shop.connections, shop.table_prefix)
        self._prefix = shop.table_prefix

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[SiteSql]:
        with reporting_outage(f"the shop's database (table_prefix {self._prefix})"):
            async with self._engine.connect() as connection:
                yield SiteSql(connection, self._prefix, is_dry=True)

    async def refresh_options(self) -> None:
        pass

    async def refresh(self, ids: Collection[int] | None) -> None:
        pass

    async def ids_with_sku(self, sku: str) -> list[int]:
        return await self._ids_with("_sku", [sku])

    async def ids_with_gtin(self, spellings: list[str], key: str) -> list[int]:
        return await self._ids_with(key, spellings)

    async def _ids_with(self, key: str, values: list[str]) -> list[int]:
        async with self.reading() as sql:
            rows = await sql.rows_among(
                "SELECT post_id FROM {postmeta} WHERE meta_key = ? AND meta_value IN", values, key
            )
        return [row[0] for row in rows]

    async def aclose(self) -> None:
        await self._engine.dispose()


async def read_options(tables: ShopTables) -> ShopOptions:
    await tables.refresh_options()
    async with tables.reading() as sql:
        options = await sql.options((*OPTIONS, _DIGITS))
    digits = abs(php.intval(options.get(_DIGITS, "2")))
    site = Site(options, {})
    return ShopOptions(site, site.units.currency or "USD", digits, site.units.adds_tax)


class _Term(NamedTuple):
    """A term that bears on a product's traits, with the labels that it and its ancestors give."""

    taxonomy: str
    slug: str
    labels: frozenset[Label]


class PricingInputReader:
    """Reads products and their variations for one pass, with only the given meta keys and labels."""

    def __init__(
        self, tables: ShopTables, keys: Iterable[str], labels: Iterable[Label], *, with_naming: bool = False
    ) -> None:
        self._tables = tables
        self._with_naming = with_naming
        self._keys = sorted(set(keys))
        self._labels = {label for label in labels if label[0] != "ids"}
        # The terms that bear on a trait, by term_taxonomy_id.
        self._terms: dict[int, _Term] = {}
        self._traits = lru_cache(maxsize=4096)(self._traits_of)

    @property
    def warnings(self) -> list[str]:
        """A warning for each term that a rule names and the shop lacks. Read it after `pages`."""
        known = {label for term in self._terms.values() for label in term.labels}
        return sorted(f"a rule names {key} in {group}, which the shop lacks" for group, key in self._labels - known)

    async def pages(self, ids: Collection[int] | None = None) -> AsyncIterator[list[PricingInput]]:
        """Yields products in pages: all, or those with one of these IDs or such a variation. None is in the trash."""
        await self._tables.refresh(ids)
        async with self._tables.reading() as sql:
            await self._load_terms(sql)
            waiting = chunked(await _product_ids(sql, ids), _PAGE_SIZE)
        # The database works on the next pages while Python works on this one.
        async with aclosing(read_ahead(self._page, waiting, 2)) as pages:
            async for page in pages:
                for products in chunked(page, _PRODUCTS_PER_YIELD):
                    yield products
                    await asyncio.sleep(0)

    async def _load_terms(self, sql: SiteSql) -> None:
        taxonomies = {group: _GROUPS.get(group) or group.removeprefix("terms.") for group, _ in self._labels}
        rows = await sql.rows_among(
            "SELECT term_id, term_taxonomy_id, taxonomy, parent, slug, name"
            " FROM {terms} JOIN {term_taxonomy} USING (term_id) WHERE taxonomy IN",
            {*taxonomies.values(), "product_type", "product_visibility", LANGUAGE},
        )
        parents = {row[0]: row[3] for row in rows}
        named = {
            term_id: self._labels.intersection(
                label
                for group in taxonomies
                if taxonomies[group] == taxonomy
                for label in term_labels(group, term_id, slug, name)
            )
            for term_id, _, taxonomy, _, slug, name in rows
        }
        for term_id, link, taxonomy, _, slug, _ in rows:
            lineage = [term_id]
            while (parent := parents[lineage[-1]]) in parents and parent not in lineage:
                lineage.append(parent)
            labels = frozenset(label for one in lineage for label in named[one])
            if labels or slug in _HIDING or taxonomy == LANGUAGE or (taxonomy == "product_type" and slug != "simple"):
                self._terms[link] = _Term(taxonomy, slug, labels)

    def _traits_of(self, links: tuple[int, ...]) -> Traits:
        terms = [self._terms[link] for link in links]
        return Traits(
            min((term.slug for term in terms if term.taxonomy == "product_type"), default="simple"),
            frozenset(label for term in terms for label in term.labels),
            _HIDING.issubset(term.slug for term in terms if term.taxonomy == "product_visibility"),
            any(term.taxonomy == LANGUAGE for term in terms),
        )

    async def _page(self, ids: list[int]) -> list[PricingInput]:
        async with self._tables.reading() as sql:
            rows = await sql.rows(
                f"SELECT ID, {_IS_PUBLIC} FROM {{posts}} WHERE ID {one_of(ids)} AND {_IS_NOT_TRASHED}"
            )
            products = {id_: PricingInput(id_, id_, bool(is_public), {}, []) for id_, is_public in rows}
            await self._give_traits(sql, products)
            posts = products | await _variations(sql, products)
            wanted = f"post_id {one_of(posts)} AND {exact(sql.connection, 'meta_key')} IN {slots(self._keys)}"
            query = f"SELECT post_id, meta_key, meta_value, meta_id FROM {{postmeta}} WHERE {wanted}"
            rows = await sql.rows(query, *self._keys)
            if self._with_naming:
                await _give_naming(sql, posts)
        # Of rows with one key, WordPress uses the first.
        for post_id, key, value, _ in sorted(rows, key=itemgetter(3), reverse=True):
            posts[post_id].meta[key] = value
        return list(products.values())

    async def _give_traits(self, sql: SiteSql, products: dict[int, PricingInput]) -> None:
        links: dict[int, tuple[int, ...]] = {}
        # The `+ 0` keeps the query planner on the index of post IDs.
        theirs = f"object_id {one_of(products)} AND term_taxonomy_id + 0 IN {id_list(self._terms)}"
        for post_id, link in await sql.rows(
            f"SELECT object_id, term_taxonomy_id FROM {{term_relationships}} WHERE {theirs}"
        ):
            links[post_id] = (*links.get(post_id, ()), link)
        for post_id, own in links.items():
            products[post_id].traits = self._traits(own)


async def _give_naming(sql: SiteSql, posts: dict[int, PricingInput]) -> None:
    """Fills in each post's `naming`: its date, name and slug."""
    # A variation's title may lack its options, which its excerpt always has.
    options = "CASE post_type WHEN 'product_variation' THEN post_excerpt ELSE '' END"
    columns = f"ID, CAST(post_date_gmt AS CHAR), post_title, {options}, post_name"
    for post_id, created, title, summary, slug in await sql.rows(
        f"SELECT {columns} FROM {{posts}} WHERE ID {one_of(posts)}"
    ):
        # A variation's slug is made from its title, so tells no more.
        posts[post_id].naming = (created, f"{title} {summary}", "") if summary else (created, title, slug)


async def _product_ids(sql: SiteSql, ids: Collection[int] | None) -> BitMap64:
    """The IDs of all products, or of those among `ids`, where a variation stands for its product."""
    if ids is None:
        return await sql.ids("SELECT ID FROM {posts} WHERE post_type = 'product'")
    heads = "SELECT CASE post_type WHEN 'product_variation' THEN post_parent ELSE ID END FROM {posts} WHERE ID IN"
    products = f"SELECT ID FROM {{posts}} WHERE {exact(sql.connection, 'post_type')} = 'product' AND ID IN"
    found = {row[0] for row in await sql.rows_among(heads, ids)}
    return BitMap64(row[0] for row in await sql.rows_among(products, found))


async def _variations(sql: SiteSql, products: dict[int, PricingInput]) -> dict[int, PricingInput]:
    """Loads the variable products' variations, adds them to their products, and returns them by ID."""
    if not (parents := [product.id for product in products.values() if "variable" in product.traits.type]):
        return {}
    theirs = f"post_parent IN {id_list(parents)} AND {exact(sql.connection, 'post_type')} = 'product_variation'"
    rows = await sql.rows(f"SELECT ID, post_parent, {_IS_PUBLIC} FROM {{posts}} WHERE {theirs} AND {_IS_NOT_TRASHED}")
    found = {}
    for post_id, parent, is_public in sorted(rows):
        product = products[parent]
        found[post_id] = PricingInput(post_id, parent, bool(is_public) and product.is_public, {}, [], product.traits)
        product.variations.append(found[post_id])
    return found
