"""Keeps WooCommerce's lookup tables in step with the posts. They serve sorting, filtering and the search for SKUs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache
from itertools import compress
from operator import ne
from typing import NamedTuple

from shopsync.core.errors import UnreadableError
from shopsync.store.dialect import id_list, one_of
from shopsync.store.site_dialect import by_primary_key
from shopsync.wordpress import php
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.saved_values import COST_KEY
from shopsync.wordpress.sql import Row
from shopsync.writer.aspects import CONTENT, IDENTITY, PRICE, STOCK
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.footprint import WHOLE_POST, Aspect, Footprint
from shopsync.writer.posts import SitePost
from shopsync.writer.schema import ATTRIBUTE_LOOKUP_COLUMNS, TALLY_COLUMNS, Schema
from shopsync.writer.sql import ConflictError

_PRODUCTS, _ATTRIBUTES = "wc_product_meta_lookup", "wc_product_attributes_lookup"
_TAXONOMY_WIDTH = 32
_DECIMALS = ("min_price", "max_price", "cogs_total_value")
# A number of this form needs no rounding.
_EXACT_NUMBER = re.compile(r"\d{1,15}(\.\d{1,4})?", re.ASCII)


class LookupRows:
    """The rows that a batch must add, edit or delete in the lookup tables.

    `compare` works the rows out, before any lookup or stock row is locked. `lock` and `save` then write them. Of a
    narrow post, only the columns of its aspects are compared.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._inserts: list[Row] = []
        # Each edit is a product's ID and its new values. Edits are grouped by the columns that they change.
        self._edits: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
        self._added, self._removed = set[Row](), set[Row]()
        # These are the posts whose lookup rows are wrong, which can be so even if nothing else about them differs.
        self.wrong: set[SitePost] = set()

    async def compare(self, changed: list[SitePost]) -> None:
        """Works out which lookup rows are wrong, for the `changed` posts and any other post that a change names."""
        named = [post for post in self._batch.all_posts if post.is_named]
        posts = [post for post in dict.fromkeys([*changed, *named]) if post.is_merchandise]
        if narrow := [post for post in posts if post.is_narrow]:
            stored = await self._stored(narrow)
            await self._batch.posts.widen(post for post in narrow if post.id not in stored)  # to make a whole row
            self._compare_products([post for post in narrow if post.is_narrow], stored)
        if wide := [post for post in posts if not post.is_narrow]:
            self._compare_products(wide, await self._stored(wide))
            await self._compare_attributes({post.head for post in wide})

    async def lock(self) -> None:
        """Locks the rows to edit. Raises `ConflictError` if one has been deleted, as `save` would bring it back."""
        sql, ids = self._batch.sql, [row[0] for rows in self._edits.values() for row in rows]
        if ids and not sql.is_dry:
            these = f"FROM {{{_PRODUCTS}}}{by_primary_key(sql.connection)} WHERE product_id IN {id_list(ids)}"
            ((found,),) = await sql.locked_rows(f"SELECT COUNT(*) {these}")
            if found < len(ids):
                raise ConflictError

    async def save(self) -> None:
        sql, removed = self._batch.sql, [(row[0], row[3]) for row in self._removed]
        whole_row = ("product_id", *lookup_columns(WHOLE_POST, self._batch.schema), *TALLY_COLUMNS)
        await sql.insert(_PRODUCTS, whole_row, self._inserts)
        # The longest statement goes first, since the sink has other work to do meanwhile.
        for columns, rows in sorted(self._edits.items(), key=lambda edits: -len(edits[1])):
            await sql.overwrite_columns(_PRODUCTS, "product_id", columns, rows)
        await sql.delete_pairs(_ATTRIBUTES, "product_id", "term_id", removed)
        await sql.insert(_ATTRIBUTES, ATTRIBUTE_LOOKUP_COLUMNS, sorted(self._added))

    async def _stored(self, posts: list[SitePost]) -> dict[int, Row]:
        """Reads the rows of posts that are all narrow or all wide, by product ID."""
        columns = lookup_columns(posts[0].footprint, self._batch.schema)
        # Adding a float spares making a Decimal of each.
        selected = ["product_id", *(f"`{name}` + 0e0" if name in _DECIMALS else f"`{name}`" for name in columns)]
        these = f"FROM {{{_PRODUCTS}}} WHERE product_id {one_of([post.id for post in posts])}"
        return {row[0]: row[1:] for row in await self._batch.sql.rows(f"SELECT {', '.join(selected)} {these}")}

    def _compare_products(self, posts: list[SitePost], stored: dict[int, Row]) -> None:
        schema = self._batch.schema
        columns = lookup_columns(posts[0].footprint, schema) if posts else ()
        for post in posts:
            values, before = lookup_values(post, schema), stored.get(post.id)
            if values == before:
                continue
            self.wrong.add(post)
            if before is None:
                self._inserts.append((post.id, *values, *_tallies(post)))
            else:
                differs = tuple(map(ne, values, before))
                self._edits[tuple(compress(columns, differs))].append((post.id, *compress(values, differs)))

    async def _compare_attributes(self, products: set[SitePost]) -> None:
        stored = defaultdict(set)
        these = f"FROM {{{_ATTRIBUTES}}} WHERE product_or_parent_id {one_of([one.id for one in products])}"
        for row in await self._batch.sql.rows(f"SELECT {', '.join(ATTRIBUTE_LOOKUP_COLUMNS)} {these}"):
            stored[row[1]].add(row)
        for product in products:
            if product.id not in stored and not product.meta.get("_product_attributes"):
                continue
            try:
                rows = set(_attribute_rows(self._batch, product))
            except UnreadableError:  # Attributes that were damaged before this write must not block a price change.
                continue
            if rows != stored[product.id]:
                self.wrong.add(product)
                self._added |= rows - stored[product.id]
                self._removed |= stored[product.id] - rows


def _number(stored: str | None) -> float:
    """Rounds a stored number to the lookup columns' four decimals. Anything that is not a number gives 0."""
    if stored and _EXACT_NUMBER.fullmatch(stored):
        return float(stored)
    return float(round(Decimal(read_quantity(stored) or 0), 4))


def _price_values(post: SitePost) -> Row:
    prices, sale = post.lists.get("_price") or [""], post.meta.get("_sale_price")
    lowest = _number(prices[0])
    highest = _number(prices[-1]) if len(prices) > 1 else lowest
    return lowest, highest, 1 if sale and prices[0] == sale and lowest else 0


def _stock_values(post: SitePost) -> Row:
    meta = post.meta.get
    return float(plain_quantity(meta("_stock"))) if meta("_manage_stock") == "yes" else None, meta(
        "_stock_status"
    ) or ""


def _identity_values(post: SitePost) -> Row:
    return post.meta.get("_sku") or "", post.meta.get("_global_unique_id") or ""


def _content_values(post: SitePost) -> Row:
    meta = post.meta.get
    flags = int(meta("_virtual") == "yes"), int(meta("_downloadable") == "yes")
    return *flags, meta("_tax_status") or "", meta("_tax_class") or ""


def _cost_values(post: SitePost) -> Row:
    return (_number(cost) if (cost := post.meta.get(COST_KEY)) else None,)


class _Columns(NamedTuple):
    """Some columns of `wc_product_meta_lookup`, the aspect that they follow, and how their values are worked out."""

    aspect: Aspect
    names: tuple[str, ...]
    values: Callable[[SitePost], Row]


_COLUMNS = (
    _Columns(PRICE, ("min_price", "max_price", "onsale"), _price_values),
    _Columns(STOCK, ("stock_quantity", "stock_status"), _stock_values),
    _Columns(IDENTITY, ("sku", "global_unique_id"), _identity_values),
    _Columns(CONTENT, ("virtual", "downloadable", "tax_status", "tax_class"), _content_values),
)
_COST = _Columns(CONTENT, ("cogs_total_value",), _cost_values)


@cache
def _columns_of(aspects: frozenset[Aspect] | None, has_cost_column: bool) -> list[_Columns]:
    every = (*_COLUMNS, _COST) if has_cost_column else _COLUMNS
    return [columns for columns in every if aspects is None or columns.aspect in aspects]


def lookup_columns(footprint: Footprint, schema: Schema) -> tuple[str, ...]:
    """Returns the columns of `wc_product_meta_lookup` that are kept right for a post with this footprint."""
    return tuple(name for columns in _columns_of(footprint.aspects, schema.has_cost_column) for name in columns.names)


def lookup_values(post: SitePost, schema: Schema) -> Row:
    """Returns what the `lookup_columns` of the post's footprint should hold."""
    values: Row = ()
    for columns in _columns_of(post.footprint.aspects, schema.has_cost_column):
        values += columns.values(post)
    return values


def _tallies(post: SitePost) -> Row:
    """Returns the post's values for `TALLY_COLUMNS`."""
    meta = post.meta.get
    ratings = sum(map(php.intval, php.stored_array(meta("_wc_rating_count")).values()))
    return ratings, _number(meta("_wc_average_rating")), php.intval(meta("total_sales"))


def _attribute_rows(batch: Batch, product: SitePost) -> Iterator[Row]:
    """Yields the rows that a product and its variations should have in `wc_product_attributes_lookup`."""
    if product.status == "trash" or batch.terms.flag("exclude-from-catalog") in product.terms_in("product_visibility"):
        return
    is_variable = "variable" in product.product_type
    for declared in declared_on(product):
        terms = product.terms_in(declared.name) if declared.is_global else ()
        varies = declared.varies and is_variable
        # WooCommerce has the percent-encoded key here, and lets the database cut it short.
        taxonomy = batch.slugify(declared.name)[:_TAXONOMY_WIDTH]
        if not terms:
            continue
        for post in product.variations if varies else [product]:
            if post.status == "trash":
                continue
            chosen = post.meta.get(VARIATION_KEY_PREFIX + declared.key) if varies else None
            in_stock = int(post.meta.get("_stock_status") != "outofstock")
            for term in terms:
                if not chosen or chosen == term.slug:
                    yield post.id, product.id, taxonomy, term.id, int(varies), in_stock
