"""WooCommerce's rules for prices and scheduled sales."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import NamedTuple

from shopsync.errors import UnreadableError
from shopsync.wordpress.page import Page
from shopsync.wordpress.records import Variation
from shopsync.wordpress.rows import PostRow

PRICE_KEYS = ("_price", "_regular_price", "_sale_price", "_sale_price_dates_from", "_sale_price_dates_to")


class Prices(NamedTuple):
    current: str
    regular: str = ""
    sale: str = ""
    on_sale: bool = False
    sale_from: datetime | None = None
    sale_to: datetime | None = None


def product_prices(post: PostRow, page: Page) -> Prices:
    """A product is charged at its stored `_price`, whatever the clock says; a variation follows the clock."""
    decimal = page.site.decimal
    regular = decimal(post.meta.get("_regular_price"))
    follows_clock = post.type == "product_variation"
    current = regular if follows_clock else decimal(post.meta.get("_price"))
    starts = sale_date(post.meta, "_sale_price_dates_from", page.site.zone)
    if starts and not page.has_passed(starts.timestamp()):
        return Prices(current, regular)  # a sale is secret until it begins
    ends = sale_date(post.meta, "_sale_price_dates_to", page.site.zone)
    sale = decimal(post.meta.get("_sale_price"))
    # The sale's last second belongs to it.
    on_sale = bool(sale and regular and amount(sale) < amount(regular)) and not (
        ends and page.has_passed(ends.timestamp() + 1)
    )
    return Prices(sale if on_sale and follows_clock else current, regular, sale, on_sale, starts, ends)


def lowest(offered: list[Variation]) -> Prices:
    """A variable product's, as the storefront has it: its stored `_price` lags behind SQL writes and the clock."""
    priced = [variation for variation in offered if variation.price]
    price = min((variation.price for variation in priced), key=amount, default="")
    return Prices(price, on_sale=any(variation.on_sale for variation in priced))


def amount(price: str) -> Decimal:
    try:
        return Decimal(price)
    except InvalidOperation:
        raise UnreadableError("a price is not a number") from None


def sale_date(meta: Mapping[str, str | None], key: str, zone: tzinfo) -> datetime | None:
    stored = meta.get(key)
    if not stored or stored in ("0", "0000-00-00 00:00:00"):
        return None
    try:
        if stored.lstrip("-").replace(".", "", 1).isdecimal():
            moment = datetime.fromtimestamp(int(float(stored)), UTC)
        else:  # other importers leave dates as text
            moment = datetime.fromisoformat(stored)
            moment = moment.replace(tzinfo=moment.tzinfo or zone)
        return moment.astimezone(zone).astimezone(UTC)  # fails now if either is out of range
    except (ValueError, OverflowError, OSError):
        raise UnreadableError(f"{key} is neither Unix seconds nor an ISO date") from None


@lru_cache(maxsize=1024)
def seconds_of(date_gmt: str) -> int:
    return int(datetime.fromisoformat(f"{date_gmt}Z").timestamp())
