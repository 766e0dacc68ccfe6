"""Converts one row's fields to a change to its post, given what the post has now."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.attributes import RowAttributes
from shopsync.features.imports.apply.defaults import choose_defaults
from shopsync.features.imports.apply.ledger import OTHER_GTINS, Ledger
from shopsync.features.imports.apply.stock import StockCalculator
from shopsync.features.imports.apply.term_names import AmbiguousCellError, TermMatcher
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.barcodes import gtin_number
from shopsync.features.imports.map.index import GTIN_KEY
from shopsync.features.imports.map.layout import PROMOTION, AttributeCell, Fields, Offer
from shopsync.features.imports.map.rows import Row
from shopsync.settings.fields import SHIPPING_CLASS
from shopsync.settings.imports import Conventions
from shopsync.wordpress.price_tag import SALE_DATE_KEYS, PriceTag
from shopsync.wordpress.quantities import Quantity
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange
from shopsync.writer.conventions import is_enriched
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.terms import SiteTerm
from shopsync.writer.values import META, apply_values

_MOST_GTINS = 50

_KEPT_BY_A_PIM = ("name", "images")
_NOT_FOR_VARIATIONS = frozenset(("name", "slug", "type", "short_description", "featured", "catalog_visibility"))
_NOT_FOR_VARIATIONS |= {"sold_individually", "reviews_allowed", "purchase_note", "tax_status"}
_PRICED_BY_ITS_PARTS = ("variable", "grouped")
_SALE_KEYS = frozenset(("_sale_price", *SALE_DATE_KEYS))
_AMOUNTS = frozenset(("regular_price", "sale_price", "weight", "length", "width", "height"))
_PRICES_AND_AMOUNTS = _AMOUNTS | {PROMOTION, "sale_from", "sale_to"}


@dataclass(slots=True)
class PlannedRow:
    """A row with the post that it applies to, the change that it makes, and any warnings about it."""

    row: Row
    post: SitePost
    fields: Fields
    ledger: Ledger
    change: PostChange
    warnings: list[str] = field(default_factory=list)
    # Whether a field was left as it is, since its cell could mean several things.
    is_ambiguous: bool = False
    # The row's fields for default options that the product does not offer.
    unchosen: tuple[str, ...] = ()
    # The same product in other languages.
    translations: dict[str, SitePost] = field(default_factory=dict)
    # The row's fields whose terms are given by their codes.
    coded: list[str] = field(default_factory=list)
    offer: Offer | None = None
    tag_before: PriceTag | None = None
    terms_before: dict[str, frozenset[SiteTerm]] | None = None
    # The product's ledgers of the imports that may want the same fields, by their names.
    rivals: dict[str, Ledger] = field(default_factory=dict)
    # The import whose offer or margin rules give the price, and the stock that the suppliers' offers come to.
    priced_by: str = ""
    summed_stock: Quantity | None = None


class RowConverter:
    """Converts the rows of one batch to changes for the writer."""

    def __init__(
        self, batch: Batch, conventions: Conventions, sales: WebSales, ledger_key: str, terms: TermMatcher
    ) -> None:
        self._batch = batch
        self._conventions = conventions
        self._stocks = StockCalculator(batch, sales, ledger_key)
        self._terms = terms
        self.attributes = RowAttributes(batch, terms)

    def convert(self, planned: PlannedRow) -> None:
        """Fills in a planned row's `change` from its fields."""
        post, change = planned.post, planned.change
        values: dict[str, Any] = change.values  # type: ignore[assignment]
        options, defaults = [], {}
        for name, value in self._allowed(planned).items():
            prefix, _, key = name.partition(":")
            if not key:
                values[name] = value
            elif prefix == "meta":
                change.meta[key] = None if value == "" else value
            elif prefix == "attribute":
                option = AttributeCell(*value)
                options.append(option if option.label else option._replace(label=key))
            elif prefix == "default_attribute":
                defaults[key] = value
            elif post.type == PRODUCT or name == SHIPPING_CLASS:
                with _unless_ambiguous(planned):
                    change.terms[key] = self._terms.paths(post, key, value, planned.row.language)
        if options:
            with _unless_ambiguous(planned):
                give = self.attributes.choose if post.parent else self.attributes.give_options
                give(post, options, planned.row, change)
        if defaults:
            warnings = choose_defaults(self._batch, post, defaults, change)
            planned.warnings += warnings.values()
            planned.unchosen = tuple(warnings)
        self._settle_identity(planned, values)
        if not _PRICES_AND_AMOUNTS.isdisjoint(values):
            self._settle_prices(planned, values)
        if "stock_quantity" in values:
            figure, twins = values.pop("stock_quantity"), planned.translations.values()
            if (stock := self._stocks.to_write(post, figure, planned.ledger, twins)) is not None:
                values["stock_quantity"] = stock
                values.setdefault("manage_stock", True)
        if planned.summed_stock is not None:
            values["stock_quantity"], values["manage_stock"] = planned.summed_stock, True
        if (ids := values.pop("images", None)) is not None:
            values |= {"image_id": ids[0] if ids else None} | ({} if post.parent else {"gallery_ids": ids[1:]})
        if "status" in values:
            _settle_status(post, values)

    def apply_prices(self, planned: PlannedRow, prices: Fields) -> None:
        """Gives a row's post the prices that could be worked out only once the row was applied."""
        self._settle_prices(planned, prices)
        apply_values(self._batch, planned.post, PostChange(values=prices))  # type: ignore[arg-type]

    def _allowed(self, planned: PlannedRow) -> Fields:
        """Returns the row's fields that may be written.

        It leaves out the name and images if a product information manager (PIM) has flagged the product. For a
        variation, it leaves out the fields that only products have, such as the slug.
        """
        post, fields = planned.post, planned.fields
        if is_enriched(post, self._conventions):
            fields = {name: value for name, value in fields.items() if name not in _KEPT_BY_A_PIM}
        if post.type != PRODUCT:
            return {name: value for name, value in fields.items() if name not in _NOT_FOR_VARIATIONS}
        return fields

    def _settle_identity(self, planned: PlannedRow, values: dict[str, Any]) -> None:
        """Decides which SKU and barcodes to write."""
        post, row, key = planned.post, planned.row, self._conventions.gtin_key
        if post.is_new and row.sku:
            values.setdefault("sku", row.sku)
        if row.line:
            planned.ledger.sku = row.sku if row.sku not in (values.get("sku"), post.meta.get("_sku")) else ""
        if row.other_gtins:
            known = (post.meta.get(OTHER_GTINS) or "").split()
            planned.change.meta[OTHER_GTINS] = " ".join(sorted({*known, *row.other_gtins})[:_MOST_GTINS])
        stored = post.meta.get(key) or post.meta.get(GTIN_KEY) or ""
        # A product that was matched by SKU gets the barcode, or an import that knows only that would create it anew.
        gtin = values.pop("gtin", row.gtin if row.gtin and not stored else None)
        if gtin is not None and gtin_number(gtin) != gtin_number(stored):
            values["global_unique_id"] = gtin
            if key != GTIN_KEY:
                planned.change.meta[key] = gtin or None

    def _settle_prices(self, planned: PlannedRow, values: dict[str, Any]) -> None:
        """Decides which prices and sale dates to write, and warns of any price that the product can't take."""
        post, ledger = planned.post, planned.ledger
        if PROMOTION in values:
            planned.offer = offer = Offer(*values.pop(PROMOTION))
            if offer.price or offer.badge or ledger.sale or not _SALE_KEYS.isdisjoint(post.meta):
                values |= {"sale_price": offer.price, "sale_from": offer.starts, "sale_to": offer.ends}
        price, sale = values.get("regular_price"), values.get("sale_price")
        if (price or sale) and post.type == PRODUCT and values.get("type", post.product_type) in _PRICED_BY_ITS_PARTS:
            planned.warnings.append("its price is not taken: the product has its price from its variations or members")
            price = sale = values["regular_price"] = values["sale_price"] = ""
        for name in _AMOUNTS.intersection(values):
            if (amount := values[name]) and _is_same(amount, stored := post.meta.get(META[name][0])):
                values[name] = stored
        decimal = self._batch.site.decimal
        regular = sale and decimal(price or post.meta.get("_regular_price"))
        if regular and not PriceTag(regular, decimal(sale)).is_reduction:
            planned.warnings.append(f"its sale price of {sale} is not below its price, and is not taken")
            values["sale_price"] = ""
            if planned.offer:
                planned.offer, values["sale_from"], values["sale_to"] = Offer(), None, None
        elif sale and "sale_to" not in values and self._has_old_dates(post, values["sale_price"]):
            values |= {"sale_from": values.get("sale_from"), "sale_to": None}
        self._drop_unchanged_dates(post, values)
        owned = planned.fields if not post.is_new else planned.row.owned
        if sale is not None:
            ledger.sale = _sale_price_in(owned)

    def _drop_unchanged_dates(self, post: SitePost, values: dict[str, Any]) -> None:
        """Leaves out sale dates that the post has already, so that one stored as text is not rewritten as a number."""
        if values.get("sale_from") or values.get("sale_to"):
            with suppress(UnreadableError):  # then the row's dates replace them
                tag = PriceTag.read(post.meta, self._batch.site)
                for name, stored in (("sale_from", tag.starts), ("sale_to", tag.ends)):
                    if stored and values.get(name) == stored:
                        del values[name]

    def _has_old_dates(self, post: SitePost, sale_price: str) -> bool:
        """Whether the post has the expired dates of an earlier sale, which would disable the new sale price."""
        tag = PriceTag.read(post.meta, self._batch.site)
        return sale_price != post.meta.get("_sale_price") and tag.has_ended(self._batch.seconds)


def keep_price_override(batch: Batch, post: SitePost) -> None:
    """Keeps a stored `_price` that differs from what the regular and sale prices give, as WooCommerce does.

    It is kept only if the row changed neither those prices, the sale dates nor the product's type. Call this once the
    row is applied.
    """
    decimal, key = batch.site.decimal, "_regular_price"
    if not post.is_repriced or decimal(post.meta.get(key)) != decimal(post.stored_meta.get(key)):
        return
    if not post.stored_price or post.parent or post.product_type != post.stored_product_type:
        return
    with suppress(UnreadableError):  # then the rules work the price out anew, or refuse the product
        if (tag := PriceTag.read(post.meta, batch.site)) == PriceTag.read(post.stored_meta, batch.site):
            post.price_override = tag.override(decimal(post.stored_price), batch.seconds)


@contextmanager
def _unless_ambiguous(planned: PlannedRow) -> Iterator[None]:
    """Turns an AmbiguousCellError into a warning if the post exists, so that it still gets the row's price and stock.

    For a new post the error propagates, and the post is not created.
    """
    try:
        yield
    except AmbiguousCellError as error:
        if planned.post.is_new:
            raise
        planned.is_ambiguous = True
        planned.warnings.append(str(error))


def _sale_price_in(fields: Fields) -> str:
    return Offer(*fields[PROMOTION]).price if PROMOTION in fields else str(fields.get("sale_price", ""))


def _settle_status(post: SitePost, values: dict[str, Any]) -> None:
    """Adjusts the row's status: a variation is public or private, and "draft" leaves a pending or future post alone."""
    if values["status"] != "publish":
        post.put(AWAITS_PRICE, None)
    if post.parent:
        values["status"] = "publish" if values["status"] == "publish" else "private"
    elif values["status"] == "draft" and post.status in ("pending", "future"):
        del values["status"]  # WooCommerce's export calls these drafts too


def _is_same(amount: str, stored: str | None) -> bool:
    try:
        return bool(stored) and float(amount) == float(stored or 0)
    except ValueError:
        return False
