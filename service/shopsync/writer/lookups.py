"""Keeps WooCommerce's lookup tables in step with the posts. They serve sorting, filtering and the search for SKUs."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from shopsync.core.errors import UnreadableError
from shopsync.store.dialect import one_of
from shopsync.wordpress import php
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.saved_values import COST_KEY
from shopsync.wordpress.sql import Row
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.schema import ATTRIBUTE_LOOKUP_COLUMNS, LOOKUP_COLUMNS, TALLY_COLUMNS

_PRODUCTS, _ATTRIBUTES = "wc_product_meta_lookup", "wc_product_attributes_lookup"
_TAXONOMY_WIDTH = 32
_DECIMALS = ("min_price", "max_price", "cogs_total_value")


class LookupRows:
    """The rows that a batch must add, edit or delete in the lookup tables.

    `compare` works the rows out, before any lookup or stock row is locked. `save` then writes them.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._columns = (*LOOKUP_COLUMNS, "cogs_total_value") if batch.schema.has_cost_column else LOOKUP_COLUMNS
        self._inserts: list[Row] = []
        self._edits: dict[int, dict[str, Any]] = {}
        self._added, self._removed = set[Row](), set[Row]()
        # These are the posts whose lookup rows are wrong, which can be so even if nothing else about them differs.
        self.wrong: set[SitePost] = set()

    async def compare(self, changed: list[SitePost]) -> None:
        """Works out which lookup rows are wrong, for the `changed` posts and any other post that a change names."""
        named = [post for post in self._batch.all_posts if post.is_named]
        if posts := [post for post in dict.fromkeys([*changed, *named]) if post.is_merchandise]:
            await self._compare_products(posts)
            await self._compare_attributes({post.head for post in posts})

    async def save(self) -> None:
        sql, removed = self._batch.sql, [(row[0], row[3]) for row in self._removed]
        await sql.insert(_PRODUCTS, ("product_id", *self._columns, *TALLY_COLUMNS), self._inserts)
        await sql.update(_PRODUCTS, "product_id", self._edits)
        await sql.delete_pairs(_ATTRIBUTES, "product_id", "term_id", removed)
        await sql.insert(_ATTRIBUTES, ATTRIBUTE_LOOKUP_COLUMNS, sorted(self._added))

    async def _compare_products(self, posts: list[SitePost]) -> None:
        columns, has_cost = self._columns, self._batch.schema.has_cost_column
        # Adding a float spares making a Decimal of each.
        selected = ", ".join(f"`{name}` + 0e0" if name in _DECIMALS else f"`{name}`" for name in columns)
        these = f"FROM {{{_PRODUCTS}}} WHERE product_id {one_of([post.id for post in posts])}"
        stored = {row[0]: row[1:] for row in await self._batch.sql.rows(f"SELECT product_id, {selected} {these}")}
        for post in posts:
            values, before = _values(post, has_cost), stored.get(post.id)
            if values == before:
                continue
            self.wrong.add(post)
            if before:
                self._edits[post.id] = {columns[at]: new for at, new in enumerate(values) if new != before[at]}
            else:
                self._inserts.append((post.id, *values, *_tallies(post)))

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


@lru_cache(maxsize=8192)
def _number(stored: str | None) -> float:
    """Rounds a stored number to the lookup columns' four decimals. Anything that is not a number gives 0."""
    return float(round(Decimal(read_quantity(stored) or 0), 4))


def _values(post: SitePost, has_cost: bool) -> Row:
    """Returns what the post's row in `wc_product_meta_lookup` should hold, in the order of `LOOKUP_COLUMNS`."""
    meta = post.meta.get
    prices = post.lists.get("_price") or [""]
    sale = meta("_sale_price")
    values = (
        meta("_sku") or "",
        meta("_global_unique_id") or "",
        int(meta("_virtual") == "yes"),
        int(meta("_downloadable") == "yes"),
        _number(prices[0]),
        _number(prices[-1]),
        int(bool(sale and _number(sale) and prices[0] == sale)),
        float(plain_quantity(meta("_stock"))) if meta("_manage_stock") == "yes" else None,
        meta("_stock_status") or "",
        meta("_tax_status") or "",
        meta("_tax_class") or "",
    )
    return (*values, _number(cost) if (cost := meta(COST_KEY)) else None) if has_cost else values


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
