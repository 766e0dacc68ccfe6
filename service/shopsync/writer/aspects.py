"""Sorts a product's values into five aspects, by which plans and rules declare what they read and write.

A batch whose plan touches only price and stock is narrow. It loads just those aspects of its posts, and so audits
nothing else about them. A product is widened, which loads the rest, as soon as a rule needs more of it.
"""

from collections.abc import Collection, Iterable

from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.languages import LANGUAGE
from shopsync.wordpress.loader import MetaKeys
from shopsync.wordpress.price_tag import PRICE_KEYS
from shopsync.wordpress.saved_values import COST_KEY
from shopsync.writer.batch import Batch
from shopsync.writer.changes import (
    BADGE,
    FORMER_PRICES,
    KEEPS_SLUG,
    MOVED_UP,
    SALES_LEDGER,
    STOCK_UNDONE,
    TIE,
    UNSOLD_STOCK,
    WITHDRAWN,
)
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.footprint import Aspect, Footprint
from shopsync.writer.mirrored_stock import UNSELLABLE
from shopsync.writer.values import META, STOCK_KEYS

TRASH_KEYS = ("_wp_desired_post_slug", "_wp_trash_meta_status", "_wp_trash_meta_time")

PRICE = Aspect(
    "price",
    ("price", "regular_price", "sale_price", "sale_from", "sale_to"),
    (*PRICE_KEYS, "_children", FORMER_PRICES),
)
STOCK = Aspect(
    "stock",
    ("manage_stock", "stock_quantity", "stock_status", "backorders"),
    (*STOCK_KEYS, "_low_stock_amount", "total_sales", UNSOLD_STOCK, SALES_LEDGER, STOCK_UNDONE, UNSELLABLE),
)
# These three list no fields. A change of any other field, such as a status or a type, may bear on every aspect.
IDENTITY = Aspect("identity", meta_keys=("_sku", "_global_unique_id", "_wp_old_slug", MOVED_UP, *TRASH_KEYS))
ATTRIBUTES = Aspect("attributes", meta_keys=("_product_attributes", "_default_attributes"))
CONTENT = Aspect(
    "content",
    meta_keys=(
        *("_virtual", "_downloadable", "_tax_status", "_tax_class", "_thumbnail_id", "_variation_description"),
        *("_wc_rating_count", "_wc_average_rating", COST_KEY),
    ),
)
EVERY_ASPECT = frozenset((PRICE, STOCK, IDENTITY, ATTRIBUTES, CONTENT))
PRICE_AND_STOCK = frozenset((PRICE, STOCK))

# Even a narrow post has what tells which post it is, what the gate counts, and what says that a rule applies to it.
_BASIC_FIELDS = ("title", "slug", "date_gmt")
_BASIC_KEYS = (TIE, KEEPS_SLUG, WITHDRAWN, "_sku", "_price", "_stock_status", BADGE, AWAITS_PRICE)
_BASIC_TAXONOMIES = ("product_type", "product_visibility", LANGUAGE)


def declare(
    batch: Batch,
    aspects: Iterable[Aspect] = (),
    *,
    fields: Collection[str] = (),
    meta_keys: Collection[str] = (),
    taxonomies: Collection[str] = (),
) -> None:
    """Says what a plan reads and writes, so that the batch loads no more than that. Call it before loading any post.

    `fields` are names in a change's `values`. One that is neither a price's nor the stock's stands for every aspect.
    `meta_keys` and `taxonomies` are any further ones that the plan uses.
    """
    touched = set(aspects)
    for aspect in PRICE_AND_STOCK:
        if any(name in fields for name in aspect.fields) or any(key in meta_keys for key in aspect.meta_keys):
            touched.add(aspect)
    if touched and batch.site.hides_sold_out:  # A variable product's prices are then those of what is in stock.
        touched |= PRICE_AND_STOCK
    if set(fields).difference(PRICE.fields, STOCK.fields) or any(k.startswith(VARIATION_KEY_PREFIX) for k in meta_keys):
        touched |= EVERY_ASPECT
    keys = {*_BASIC_KEYS, *meta_keys, *(META[name][0] for name in fields if name in META)}
    wide = Footprint(
        fields=tuple(one for one in Footprint.fields if one != "content" or "description" in fields),
        keys=MetaKeys(_with_keys_of(EVERY_ASPECT, keys), [VARIATION_KEY_PREFIX]),
    )
    narrow = Footprint(
        frozenset(touched), _BASIC_FIELDS, MetaKeys(_with_keys_of(touched, keys)), (*_BASIC_TAXONOMIES, *taxonomies)
    )
    batch.posts.limit(narrow if touched <= PRICE_AND_STOCK and batch.schema.allows_narrow else wide, wide)


def _with_keys_of(aspects: Iterable[Aspect], keys: set[str]) -> list[str]:
    return sorted(keys.union(*(aspect.meta_keys for aspect in aspects)))


async def widen_what_goes_further(batch: Batch) -> None:
    """Widens each narrow post in which the plan has changed another aspect, as by giving it a GTIN or hiding it."""
    footprint = batch.posts.footprint
    if footprint.aspects is None or not footprint.keys:
        return
    further = [post.head for post in batch.new_posts]
    further += [post for post in batch.posts.by_id.values() if post.terms != post.stored_terms]
    further += [post for post in batch.posts.by_id.values() if post.columns != post.stored_columns]
    for key in set(footprint.keys.names).intersection(_with_keys_of(EVERY_ASPECT - PRICE_AND_STOCK, set())):
        further += [post for post in batch.posts.by_id.values() if post.meta.get(key) != post.stored_meta.get(key)]
    await batch.posts.widen(further)
