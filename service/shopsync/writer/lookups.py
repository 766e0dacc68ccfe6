"""WooCommerce's lookup tables, which it sorts, filters and finds SKUs by."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from shopsync.errors import UnreadableError
from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.prices import amount
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.posts import Post
from shopsync.writer.schema import ATTRIBUTE_LOOKUP_COLUMNS, LOOKUP_COLUMNS, TALLY_COLUMNS
from shopsync.writer.sql import Row

_DECIMALS = ("min_price", "max_price", "cogs_total_value")


async def save_lookups(batch: Batch, changed: list[Post]) -> set[Post]:
    """Gives the posts whose rows were wrong, as they may be though nothing else about them differs."""
    posts = [
        post for post in dict.fromkeys([*changed, *(p for p in batch.all_posts if p.is_named)]) if post.is_merchandise
    ]
    if not posts:
        return set()
    return await _save_products(batch, posts) | await _save_attributes(batch, {post.head for post in posts})


@lru_cache(maxsize=8192)
def _number(stored: str | None) -> float:
    try:
        return float(round(amount(stored or "0"), 4))
    except (UnreadableError, ArithmeticError):
        return 0


def _values(post: Post, has_cost: bool) -> Row:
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
        float(int(_number(meta("_stock")))) if meta("_manage_stock") == "yes" else None,
        meta("_stock_status") or "",
        meta("_tax_status") or "",
        meta("_tax_class") or "",
    )
    return (*values, _number(cost) if (cost := meta("_cogs_total_value")) else None) if has_cost else values


def _tallies(post: Post) -> Row:
    meta = post.meta.get
    ratings = sum(map(php.intval, php.stored_array(meta("_wc_rating_count")).values()))
    return ratings, _number(meta("_wc_average_rating")), php.intval(meta("total_sales"))


async def _save_products(batch: Batch, posts: list[Post]) -> set[Post]:
    has_cost = batch.schema.has_cost_column
    columns = (*LOOKUP_COLUMNS, "cogs_total_value") if has_cost else LOOKUP_COLUMNS
    # Adding a float spares making a Decimal of each.
    selected = ", ".join(f"`{name}` + 0e0" if name in _DECIMALS else f"`{name}`" for name in columns)
    these = f"FROM {{wc_product_meta_lookup}} WHERE product_id IN {id_list(post.id for post in posts)}"
    stored = {row[0]: row[1:] for row in await batch.sql.rows(f"SELECT product_id, {selected} {these}")}
    inserts, wrong = [], set()
    edits: dict[int, dict[str, Any]] = {}
    for post in posts:
        values, before = _values(post, has_cost), stored.get(post.id)
        if values == before:
            continue
        wrong.add(post)
        if before:
            edits[post.id] = {name: new for name, new, old in zip(columns, values, before, strict=True) if new != old}
        else:
            inserts.append((post.id, *values, *_tallies(post)))
    await batch.sql.insert("wc_product_meta_lookup", ("product_id", *columns, *TALLY_COLUMNS), inserts)
    await batch.sql.update("wc_product_meta_lookup", "product_id", edits)
    return wrong


def _attribute_rows(batch: Batch, product: Post) -> Iterator[Row]:
    if product.status == "trash" or batch.terms.flag("exclude-from-catalog") in product.terms_in("product_visibility"):
        return
    is_variable = "variable" in product.product_type
    for declared in declared_on(product):
        terms = product.terms_in(declared.name) if declared.is_global else ()
        varies = declared.varies and is_variable
        for post in (product.variations if varies else [product]) if terms else ():
            chosen = post.meta.get(VARIATION_KEY_PREFIX + declared.key) if varies else None
            in_stock = int(post.meta.get("_stock_status") != "outofstock")
            for term in terms if post.status != "trash" else ():
                if not chosen or chosen == term.slug:
                    yield post.id, product.id, declared.name, term.id, int(varies), in_stock


async def _save_attributes(batch: Batch, products: set[Post]) -> set[Post]:
    table = "wc_product_attributes_lookup"
    stored = defaultdict(set)
    these = f"FROM {{{table}}} WHERE product_or_parent_id IN {id_list(product.id for product in products)}"
    for row in await batch.sql.rows(f"SELECT {', '.join(ATTRIBUTE_LOOKUP_COLUMNS)} {these}"):
        stored[row[1]].add(row)
    added, removed, wrong = set[Row](), set[Row](), set()
    for product in products:
        try:
            rows = set(_attribute_rows(batch, product))
        except UnreadableError:  # attributes that were damaged before us need not hold a price back
            continue
        if rows != stored[product.id]:
            wrong.add(product)
            added |= rows - stored[product.id]
            removed |= stored[product.id] - rows
    await batch.sql.delete_pairs(table, "product_id", "term_id", [(row[0], row[3]) for row in removed])
    await batch.sql.insert(table, ATTRIBUTE_LOOKUP_COLUMNS, sorted(added))
    return wrong
