"""Reads a site's WordPress options, and applies them to URLs, times and decimal numbers."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import to_builtins

from shopsync.core.errors import UnavailableError
from shopsync.wordpress import php
from shopsync.wordpress.language_addresses import LanguageAddresses
from shopsync.wordpress.offloading import Offloading
from shopsync.wordpress.records import Term
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.units import UNIT_OPTIONS, Units

OPTIONS = (
    "siteurl",
    "home",
    "permalink_structure",
    "timezone_string",
    "gmt_offset",
    "upload_path",
    "upload_url_path",
    "woocommerce_permalinks",
    "woocommerce_manage_stock",
    "woocommerce_hide_out_of_stock_items",
    "woocommerce_price_decimal_sep",
    *UNIT_OPTIONS,
)
_NOT_DECIMAL = re.compile(r"\.(?![^.]+$)|[^0-9.-]")


def sqlite_schema() -> str:
    """Returns the SQL that creates WordPress's and WooCommerce's tables in SQLite."""
    return (files(__package__) / "schema.sql").read_text()


class GlobalAttribute(NamedTuple):
    """The settings of an attribute that WooCommerce defines for the whole shop. Its options are terms."""

    id: int
    label: str
    order_by: str
    type: str = "select"
    has_archives: bool = False


class Site:
    """A site's settings, and the addresses, times and decimals that follow from them."""

    def __init__(
        self,
        options: dict[str, str],
        attributes: dict[str, GlobalAttribute],
        offloading: Offloading | None = None,
        language_addresses: LanguageAddresses | None = None,
    ) -> None:
        if "siteurl" not in options:
            raise UnavailableError("the shop's options table has no siteurl: it is not a complete WordPress site")
        self.attributes = attributes
        self.offloading = offloading or Offloading()
        self._language_addresses = language_addresses or LanguageAddresses()
        self.manages_stock = options.get("woocommerce_manage_stock", "yes") == "yes"
        self.units = Units.from_options(options)
        self.hides_sold_out = options.get("woocommerce_hide_out_of_stock_items") == "yes"
        self._decimal_separator = options.get("woocommerce_price_decimal_sep") or "."
        self.home = (options.get("home") or options["siteurl"]).rstrip("/")
        self.uploads_url = _uploads_url(options)
        self.permalink_structure = options.get("permalink_structure", "")
        self.product_base = _product_base(options.get("woocommerce_permalinks", ""))
        self.zone = _zone(options)

    def decimal(self, stored: str | None) -> str:
        """Cleans a stored price or measure. With a comma as decimal separator, "1.234,50" becomes "1234.50"."""
        return _decimal(stored, self._decimal_separator) if stored else ""

    def local_and_gmt(self, moment: datetime | None) -> tuple[str | None, str | None]:
        """Formats a moment, given in UTC, as two ISO texts with no offset: in the shop's time, and in UTC."""
        if moment is None:
            return None, None
        gmt = moment.replace(tzinfo=None)
        # `to_builtins` gives the same text as `isoformat`, several times as fast.
        return to_builtins(gmt + (moment.astimezone(self.zone).utcoffset() or timedelta())), to_builtins(gmt)

    def created(self, post: PostRow) -> tuple[str | None, str | None]:
        """Returns a post's date in the shop's time and in UTC. As in WooCommerce, both come from `post_date_gmt`."""
        try:
            return self.local_and_gmt(datetime.fromisoformat(post.date_gmt + "Z"))
        except (ValueError, OverflowError):  # WordPress's zero date
            return None, None

    def published(self, post: PostRow) -> tuple[str | None, str | None]:
        """Returns a post's date in the shop's time and in UTC, as WordPress's API does.

        The shop's time is `post_date`. UTC is `post_date_gmt`, or is worked out from `post_date` if that column is
        unset.
        """
        try:
            local = datetime.fromisoformat(post.date)
            gmt = self.created(post)[1] or self.local_and_gmt(local.replace(tzinfo=self.zone).astimezone(UTC))[1]
        except (ValueError, OverflowError):  # WordPress's zero date
            return self.created(post)
        return local.isoformat(), gmt

    def attachment_url(self, attachment: PostRow) -> str:
        if offloaded := self.offloading.address(attachment):
            return offloaded
        file = attachment.meta.get("_wp_attached_file")
        if not file:
            return attachment.guid
        return f"{self.uploads_url}/{file.rpartition('wp-content/uploads/')[2]}"

    def product_url(self, product: PostRow, categories: list[Term]) -> str:
        if not product.slug:  # made by SQL
            return f"{self.home}/?post_type=product&p={product.id}"
        base = self.product_base
        return self._url(_fill_placeholders(base, product, categories) if "%" in base else base, product.slug)

    def plain_product_url(self, slug: str) -> str | None:
        """Returns a product's URL from its slug alone, or None if permalinks have a placeholder such as a category."""
        return None if "%" in self.product_base else self._url(self.product_base, slug)

    def _url(self, base: str, slug: str) -> str:
        if not self.permalink_structure:
            return f"{self.home}/?product={slug}"
        return self.url_of(f"{base}/{slug}")

    def url_of(self, path: str) -> str:
        """Returns the address of a path on a site with pretty permalinks."""
        return f"{self._root}{path}{'/' if self.permalink_structure.endswith('/') else ''}"

    def with_language(self, product_url: str, language: str) -> str:
        root = self._root if self.permalink_structure else None
        return self._language_addresses.with_language(product_url, language, root)

    @property
    def _root(self) -> str:
        has_script = self.permalink_structure.lstrip("/").startswith("index.php")
        return f"{self.home}/index.php/" if has_script else f"{self.home}/"


@lru_cache(maxsize=8192)
def _decimal(stored: str, separator: str) -> str:
    return _NOT_DECIMAL.sub("", stored.replace(separator, "."))


def _zone(options: dict[str, str]) -> tzinfo:
    try:
        if name := options.get("timezone_string"):
            return ZoneInfo(name)
        return timezone(timedelta(hours=float(options.get("gmt_offset") or 0)))
    except (ZoneInfoNotFoundError, ValueError):
        raise UnavailableError("the shop's time zone is unknown: choose a city under Settings, General") from None


def _uploads_url(options: dict[str, str]) -> str:
    path = options.get("upload_path", "").strip()
    folder = path if path and not path.startswith("/") else "wp-content/uploads"
    return (options.get("upload_url_path") or f"{options['siteurl'].rstrip('/')}/{folder}").rstrip("/")


def _product_base(stored: str) -> str:
    return str(php.stored_array(stored).get("product_base") or "product").strip("/")


def _fill_placeholders(base: str, product: PostRow, categories: list[Term]) -> str:
    """Replaces placeholders such as `%product_cat%` or `%year%` in the base of a product's address."""
    deepest = max(categories, key=lambda term: len(term.ancestors), default=None)
    path = "/".join(term.slug for term in (*deepest.ancestors, deepest)) if deepest else "uncategorized"
    units = ("year", "monthnum", "day", "hour", "minute", "second")
    values = dict(zip(units, re.split("[- :]", product.date), strict=False))
    for name, value in {**values, "post_id": str(product.id), "category": path, "product_cat": path}.items():
        base = base.replace(f"%{name}%", value)
    return base
