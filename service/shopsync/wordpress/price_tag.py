"""Works out a product's price at a given moment from its price tag: its regular price, sale price and sale dates."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from decimal import Decimal, InvalidOperation
from functools import lru_cache

from msgspec import Struct

from shopsync.core.errors import UnreadableError
from shopsync.wordpress.site import Site

SALE_DATE_KEYS = ("_sale_price_dates_from", "_sale_price_dates_to")
TAG_KEYS = ("_regular_price", "_sale_price", *SALE_DATE_KEYS)
PRICE_KEYS = ("_price", *TAG_KEYS)
# WooCommerce may be this late to start or end a sale. Its last resort is a daily job, which waits for a visitor.
_CRON_DELAY_SECONDS = 2 * 86400
_DATE_WITH_OWN_OFFSET = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[-+]\d\d:\d\d)")


class PriceTag(Struct, array_like=True, frozen=True, gc=False):
    """A product's regular price and its sale. Prices are decimals, or empty for none; times are Unix seconds.

    A variation's price is always worked out from its tag. Any other product sells at its stored `_price`, which
    WooCommerce updates when the tag is edited, and when the sale starts or ends. Imports store tags as arrays, so the
    fields must keep their order.
    """

    regular: str
    sale: str = ""
    starts: int | None = None
    # This is the sale's last second: the sale price still holds during it.
    ends: int | None = None

    @classmethod
    def read(cls, meta: Mapping[str, str | None], site: Site) -> "PriceTag":
        """Reads the tag from a post's meta. An unreadable date raises UnreadableError only if there is a sale price."""
        regular, sale = site.decimal(meta.get("_regular_price")), site.decimal(meta.get("_sale_price"))
        if not (meta.get("_sale_price_dates_from") or meta.get("_sale_price_dates_to")):
            return cls(regular, sale)
        try:
            return cls(regular, sale, *(_sale_date(key, meta.get(key), site.zone) for key in SALE_DATE_KEYS))
        except UnreadableError:
            if sale:
                raise
            return cls(regular)  # with no sale price, no price depends on the dates

    @property
    def is_reduction(self) -> bool:
        """Whether the tag has a sale price below its regular price, whatever the dates."""
        return bool(self.sale and self.regular) and amount(self.sale) < amount(self.regular)

    @property
    def boundaries(self) -> list[int]:
        """The moments at which the price may change: the sale's first second, and the first second after it.

        A sale with `starts` 100 and `ends` 199 gives [100, 200]. A date that the sale lacks is left out.
        """
        after_the_end = None if self.ends is None else self.ends + 1
        return [moment for moment in (self.starts, after_the_end) if moment is not None]

    def has_begun(self, now: float) -> bool:
        return self.starts is None or self.starts <= now

    def has_ended(self, now: float) -> bool:
        return self.ends is not None and self.ends + 1 <= now

    def is_within_dates(self, now: float) -> bool:
        return self.has_begun(now) and not self.has_ended(now)

    def is_on_sale(self, now: float) -> bool:
        return self.is_reduction and self.is_within_dates(now)

    def price_at(self, now: float) -> str:
        return self.sale if self.sale and self.is_on_sale(now) else self.regular

    def has_price(self, price: str) -> bool:
        """Whether `price` equals the regular price, or equals the sale price and that is below the regular price."""
        return _is_same(price, self.regular) or (self.is_reduction and _is_same(price, self.sale))

    def override(self, stored_price: str, now: float) -> str | None:
        """Returns `stored_price`, a product's `_price`, if it differs from the price that the tag gives. Else None.

        The two differ when a plugin or SQL has set `_price`. The result is "" if the product has no `_price`, and so
        can't be bought. For two days after a sale starts or ends, both the regular and the sale price give None, since
        WooCommerce may not have updated `_price` yet.

        Say the regular price is 20, and a sale at 15 ended an hour ago. A stored 20 or 15 gives None, and a stored 18
        gives "18". Three days later, a stored 15 gives "15".
        """
        if _is_same(stored_price, self.price_at(now)):
            return None
        is_just_past_boundary = any(0 <= now - boundary < _CRON_DELAY_SECONDS for boundary in self.boundaries)
        return None if is_just_past_boundary and self.has_price(stored_price) else stored_price


@lru_cache(maxsize=8192)
def amount(price: str) -> Decimal:
    """Converts a price into a Decimal, or raises UnreadableError."""
    try:
        return Decimal(price)
    except InvalidOperation:
        raise UnreadableError("a price is not a number") from None


def _is_same(one: str, other: str) -> bool:
    return one == other or (bool(one and other) and amount(one) == amount(other))


def _sale_date(key: str, stored: str | None, zone: tzinfo) -> int | None:
    """Converts a stored sale date into Unix seconds, or None if it is unset. `key` names it in an error."""
    if not stored or stored in ("0", "0000-00-00 00:00:00"):
        return None
    try:
        if stored.lstrip("-").replace(".", "", 1).isdecimal():
            moment = datetime.fromtimestamp(int(float(stored)), UTC)
        else:
            moment = _written_date(stored, zone)
        return int(moment.astimezone(zone).astimezone(UTC).timestamp())  # fails now if either is out of range
    except (ValueError, OverflowError, OSError):
        raise UnreadableError(f"{key} is neither Unix seconds nor an ISO date") from None


def _written_date(text: str, zone: tzinfo) -> datetime:
    """Reads a date that another importer has stored as text. With no time of day, it means the start of that day."""
    moment = datetime.fromisoformat(text)
    if _DATE_WITH_OWN_OFFSET.fullmatch(text):
        return moment
    # With an offset in any other form, WooCommerce converts the time to UTC and then treats it as the shop's time.
    return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=zone)
