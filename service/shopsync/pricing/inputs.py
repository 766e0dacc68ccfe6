"""Reads from the shop only those parts of products that prices and listings are made from.

A *label* is a pair such as ("categories", "boots"), by which a rule in the settings names a term.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Protocol

from more_itertools import chunked
from msgspec import Struct
from pyroaring import BitMap64

from shopsync.catalogue.scope import Label, taxonomy_of, term_labels
from shopsync.catalogue.term_memory import FormerNames
from shopsync.core.tasks import read_ahead
from shopsync.settings import Shop
from shopsync.store.dialect import exact
from shopsync.store.shop_pool import ShopPool
from shopsync.store.store import Store
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.languages import LANGUAGE
from shopsync.wordpress.loader import MetaKeys, PostLoader
from shopsync.wordpress.products import HIDING_FLAGS
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.sql import SiteReader
from shopsync.wordpress.tax_rates import TaxFactors, read_tax_factors
from shopsync.wordpress.units import PRICE_DIGITS, price_digits

_PAGE_SIZE = 2000
# The event loop gets control after this many products, since a read ahead needs it several times for each statement.
_PRODUCTS_PER_YIELD = 100
_TRASHED = ("trash", "auto-draft")
# A variation's title may lack its options, which its excerpt always has.
_PRODUCT_NAMING, _VARIATION_NAMING = ("title", "slug", "date_gmt"), ("title", "slug", "date_gmt", "excerpt")


class Traits(NamedTuple):
    """What a product's terms say about it: its type, its labels, its visibility, and whether it has a language."""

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
    """The WordPress tables that pricing reads: the shop's own, or a copy filled from its REST API."""

    is_copy: bool

    def reading(self) -> AbstractAsyncContextManager[SiteReader]: ...

    async def refresh_options(self) -> None: ...

    async def refresh(self, ids: Collection[int] | None, taxonomies: Collection[str]) -> None:
        """If the tables are a copy, updates these taxonomies and posts, or all changed posts if `ids` is None."""

    async def confirm(self, ids: Collection[int]) -> bool:
        """Reads those of the products that `refresh` took to be unchanged, and returns whether there were any.

        A copy may lack a change that left the modified time as it was, so call this before acting on a product.
        """

    async def tax_factors(self) -> TaxFactors: ...

    async def ids_with_sku(self, sku: str) -> list[int]: ...

    async def ids_with_gtin(self, spellings: list[str], key: str) -> list[int]: ...

    async def aclose(self) -> None: ...


class DatabaseTables:
    """The tables in the shop's own database. They are always current, so there is nothing to refresh."""

    is_copy = False

    def __init__(self, shop: Shop) -> None:
        self._pool = ShopPool.of(shop)
        self._prefix = shop.table_prefix

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[SiteReader]:
        async with self._pool.reading() as connection:
            yield SiteReader(connection, self._prefix)

    async def refresh_options(self) -> None:
        pass

    async def refresh(self, ids: Collection[int] | None, taxonomies: Collection[str]) -> None:
        pass

    async def confirm(self, ids: Collection[int]) -> bool:
        return False

    async def tax_factors(self) -> TaxFactors:
        async with self.reading() as sql:
            return await read_tax_factors(sql, "the shop")

    async def ids_with_sku(self, sku: str) -> list[int]:
        return await self._ids_with("_sku", [sku])

    async def ids_with_gtin(self, spellings: list[str], key: str) -> list[int]:
        return await self._ids_with(key, spellings)

    async def _ids_with(self, key: str, values: list[str]) -> list[int]:
        query = "SELECT post_id FROM {postmeta} WHERE meta_key = ? AND meta_value IN"
        async with self.reading() as sql:
            return [row[0] for row in await sql.rows_among(query, values, key)]

    async def aclose(self) -> None:
        await self._pool.aclose()


async def read_options(tables: ShopTables) -> ShopOptions:
    await tables.refresh_options()
    async with tables.reading() as sql:
        return shop_options(await sql.options((*OPTIONS, PRICE_DIGITS)))


def shop_options(options: dict[str, str]) -> ShopOptions:
    site = Site(options, {})
    return ShopOptions(site, site.units.currency or "USD", price_digits(options), site.units.adds_tax)


class _Term(NamedTuple):
    """A term that affects a product's `Traits`, with the labels that name it or one of its ancestors."""

    taxonomy: str
    slug: str
    labels: frozenset[Label]


class PricingInputReader:
    """Reads products and their variations, with only the given meta keys and labels."""

    def __init__(
        self,
        tables: ShopTables,
        keys: Iterable[str],
        labels: Iterable[Label],
        *,
        store: Store | None = None,
        with_naming: bool = False,
    ) -> None:
        """With a `store`, a term keeps each label that it has ever had, so that a rule outlasts a rename."""
        self._tables = tables
        self._with_naming = with_naming
        self._keys = MetaKeys(sorted(set(keys)))
        self._labels = {label for label in labels if label[0] != "ids"}
        self._former_names = FormerNames(store, self._labels) if store else None
        # The taxonomy of each group of labels.
        self._taxonomies = {group: taxonomy_of(group) for group, _ in self._labels}
        # The terms that bear on a trait, by term_taxonomy_id.
        self._terms: dict[int, _Term] = {}
        self._traits = lru_cache(maxsize=4096)(self._traits_of)

    @property
    def warnings(self) -> list[str]:
        """A warning for each term that a rule names and the shop lacks. Read it after `pages`."""
        known = {label for term in self._terms.values() for label in term.labels}
        return sorted(f"a rule names {key} in {group}, which the shop lacks" for group, key in self._labels - known)

    async def pages(
        self,
        ids: Collection[int] | None = None,
        *,
        needs_change: Callable[[PricingInput], bool] | None = None,
        refreshes: bool = True,
    ) -> AsyncIterator[list[PricingInput]]:
        """Yields pages of products: all, or those with these product or variation IDs. Trashed ones are left out.

        If the tables are a copy, it is refreshed first, and each product that `needs_change` is confirmed.
        """
        if refreshes:
            await self._tables.refresh(ids, set(self._taxonomies.values()))
        async with self._tables.reading() as sql:
            wanted = {*self._taxonomies.values(), "product_type", "product_visibility", LANGUAGE}
            terms = await PostLoader(sql).terms_among("tt.taxonomy", wanted)
            waiting = chunked(await _product_ids(sql, ids), _PAGE_SIZE)
        await self._label_terms(terms)
        # The database works on the next pages while Python works on this one.
        async with aclosing(read_ahead(self._page, waiting, 2)) as pages:
            async for page in pages:
                current = await self._confirmed(page, needs_change) if needs_change and self._tables.is_copy else page
                for products in chunked(current, _PRODUCTS_PER_YIELD):
                    yield products
                    await asyncio.sleep(0)

    async def _confirmed(
        self, page: list[PricingInput], needs_change: Callable[[PricingInput], bool]
    ) -> list[PricingInput]:
        """Returns the page, with the products that need a change as the shop has them now."""
        if await self._tables.confirm([product.id for product in page if needs_change(product)]):
            return await self._page([product.id for product in page])
        return page

    async def _label_terms(self, terms: Sequence[TermRow]) -> None:
        taxonomies = self._taxonomies
        parents = {term.id: term.parent for term in terms}
        named = {
            term.id: self._labels.intersection(
                label
                for group in taxonomies
                if taxonomies[group] == term.taxonomy
                for label in term_labels(group, term.id, term.slug, term.name)
            )
            for term in terms
        }
        if former := self._former_names:
            await former.refresh((id_, label) for id_, labels in named.items() for label in labels)
            for term in terms:
                named[term.id].update(*(former.of(group, term.id) for group in taxonomies))
        for term in terms:
            lineage = [term.id, *ancestor_ids(term.id, term.parent, parents.get)]
            labels = frozenset(label for one in lineage for label in named.get(one, ()))
            is_special_type = term.taxonomy == "product_type" and term.slug != "simple"
            if labels or is_special_type or term.slug in HIDING_FLAGS or term.taxonomy == LANGUAGE:
                self._terms[term.term_taxonomy_id] = _Term(term.taxonomy, term.slug, labels)

    def _traits_of(self, links: tuple[int, ...]) -> Traits:
        terms = [self._terms[link] for link in links]
        return Traits(
            min((term.slug for term in terms if term.taxonomy == "product_type"), default="simple"),
            frozenset(label for term in terms for label in term.labels),
            HIDING_FLAGS.issubset(term.slug for term in terms if term.taxonomy == "product_visibility"),
            any(term.taxonomy == LANGUAGE for term in terms),
        )

    async def _page(self, ids: list[int]) -> list[PricingInput]:
        async with self._tables.reading() as sql:
            loader = PostLoader(sql)
            rows = _untrashed(await loader.posts(ids, _PRODUCT_NAMING if self._with_naming else ()))
            await loader.add_links(rows, self._terms)
            products = {id_: PricingInput(id_, id_, row.is_public, row.meta, []) for id_, row in rows.items()}
            linked = [row for row in rows.values() if row.term_taxonomy_ids]
            for row in linked:
                products[row.id].traits = self._traits(tuple(row.term_taxonomy_ids))
            variable = [row.id for row in linked if "variable" in products[row.id].traits.type]
            variations = _untrashed(await loader.variations(variable, _VARIATION_NAMING if self._with_naming else ()))
            await loader.add_meta(rows | variations, self._keys)
        for row in sorted(variations.values(), key=attrgetter("id")):
            product = products[row.parent]
            is_public = product.is_public and row.is_public
            product.variations.append(PricingInput(row.id, product.id, is_public, row.meta, [], product.traits))
        if self._with_naming:
            for product in products.values():
                product.naming = _naming(rows[product.id])
                for variation in product.variations:
                    variation.naming = _naming(variations[variation.id])
        return list(products.values())


def _naming(row: PostRow) -> tuple[str, ...]:
    # Only a variation has an excerpt here. Its slug is made from its title, so tells no more.
    return (row.date_gmt, f"{row.title} {row.excerpt}", "") if row.excerpt else (row.date_gmt, row.title, row.slug)


def _untrashed(rows: list[PostRow]) -> dict[int, PostRow]:
    return {row.id: row for row in rows if row.status not in _TRASHED}


async def _product_ids(sql: SiteReader, ids: Collection[int] | None) -> BitMap64:
    """Returns the IDs of all products, or of the products in `ids` and the parents of the variations in `ids`."""
    if ids is None:
        return await sql.ids("SELECT ID FROM {posts} WHERE post_type = 'product'")
    heads = "SELECT CASE post_type WHEN 'product_variation' THEN post_parent ELSE ID END FROM {posts} WHERE ID IN"
    products = f"SELECT ID FROM {{posts}} WHERE {exact(sql.connection, 'post_type')} = 'product' AND ID IN"
    found = {row[0] for row in await sql.rows_among(heads, ids)}
    return BitMap64(row[0] for row in await sql.rows_among(products, found))
