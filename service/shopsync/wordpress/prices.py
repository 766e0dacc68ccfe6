"""Works out the prices that a record shows."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from shopsync.wordpress.page import PostPage
from shopsync.wordpress.price_tag import PriceTag, amount
from shopsync.wordpress.records import Product, Variation
from shopsync.wordpress.rows import PostRow


class RecordPrices(NamedTuple):
    """The prices that a record shows for a product or a variation. `current` is the one that a shopper pays."""

    current: str
    regular: str = ""
    sale: str = ""
    on_sale: bool = False
    sale_from: datetime | None = None
    sale_to: datetime | None = None


class PriceAndStock(Struct, gc=False):
    """The fields of a product's or a variation's record that are made from its price and stock rows."""

    price: str
    regular_price: str
    sale_price: str
    date_on_sale_from: str | None
    date_on_sale_from_gmt: str | None
    date_on_sale_to: str | None
    date_on_sale_to_gmt: str | None
    on_sale: bool
    purchasable: bool
    manage_stock: bool | Literal["parent"]
    stock_quantity: int | float | None
    stock_status: str
    backorders: str
    backorders_allowed: bool
    backordered: bool


def product_prices(post: PostRow, page: PostPage) -> RecordPrices:
    """Returns a product's or variation's prices, and has its record read again when its sale next starts or ends.

    A product's current price is its stored `_price`. A variation's is worked out from the sale dates and the time.
    """
    tag, now = PriceTag.read(post.meta, page.site), page.now
    current = tag.price_at(now) if post.type == "product_variation" else page.site.decimal(post.meta.get("_price"))
    if tag.starts is None and tag.ends is None:
        return RecordPrices(current, tag.regular, tag.sale, tag.is_on_sale(now))
    page.expire_at_next(tag.boundaries)
    if not tag.has_begun(now):
        return RecordPrices(current, tag.regular)  # a sale is secret until it begins
    starts, ends = (
        None if moment is None else datetime.fromtimestamp(moment, UTC) for moment in (tag.starts, tag.ends)
    )
    return RecordPrices(current, tag.regular, tag.sale, tag.is_on_sale(now), starts, ends)


def lowest_prices(offered: Sequence[Variation | PriceAndStock]) -> RecordPrices:
    """Returns a variable product's prices: the lowest price of the offered variations, and whether any is on sale.

    The storefront does the same. The product's own `_price` is not used, since it can be out of date after an SQL write
    or when a sale has just started or ended.
    """
    priced = [variation for variation in offered if variation.price]
    price = min((variation.price for variation in priced), key=amount, default="")
    return RecordPrices(price, on_sale=any(variation.on_sale for variation in priced))


@lru_cache(maxsize=1024)
def seconds_of(date_gmt: str) -> int:
    """Converts an ISO date and time in UTC, with no offset, into Unix seconds."""
    return int(datetime.fromisoformat(f"{date_gmt}Z").timestamp())


def shop_prices(item: Product | Variation) -> tuple[str, str]:
    """Returns the regular price and the sale price that a product or variation has in the shop."""
    if not item.regular_price:  # Other importers leave products with nothing but `_price`.
        return item.price, ""
    # WooCommerce's API leaves a sale price of 0 out.
    is_free_by_sale = (item.on_sale or item.date_on_sale_to_gmt) and not float(item.price or 1)
    return item.regular_price, item.sale_price or ("0" if is_free_by_sale else "")
