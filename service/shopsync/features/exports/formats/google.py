"""The feed for Google Merchant Center, by its product data specification."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from types import MappingProxyType

from shopsync.features.exports.format import ShopName
from shopsync.features.exports.formats import measures
from shopsync.features.exports.formats.shopping import Offer, ShoppingFeed
from shopsync.features.exports.formats.texts import xml_text
from shopsync.settings import Settings

_USUAL_BACKORDER_DAYS = 14
_SIDES = ("length", "width", "height")
_LONGEST_PRODUCT, _LONGEST_PARCEL = 3000, {"cm": 400, "in": 150}


class GoogleFeed(ShoppingFeed):
    """Google's feed: RSS 2.0 with the fields of its namespace."""

    longest = MappingProxyType(
        {"id": 50, "title": 150, "description": 5000, "brand": 70, "mpn": 70}
        | {"color": 100, "size": 100, "material": 200, "pattern": 100}
    )
    most_images, most_categories = 11, 5
    availability = MappingProxyType({"instock": "in_stock", "outofstock": "out_of_stock", "onbackorder": "backorder"})

    def __init__(self, settings: Settings, name: str, shop: ShopName) -> None:
        super().__init__(settings, name, shop)
        days = self.export.backorder_days or _USUAL_BACKORDER_DAYS
        # The export is made anew each day for the sake of this date.
        day = datetime.now(UTC).date() + timedelta(days)
        self._backorder_date = f"<g:availability_date>{day}T12:00Z</g:availability_date>\n"
        self._backorder_remark = ""
        if not self.export.backorder_days:
            self._backorder_remark = f"it is on backorder, and is said to come in {days} days: set backorder_days"

    def own_fields(self, offer: Offer, gtin: str) -> tuple[str, str]:
        item, size, remark = offer.item, offer.item.dimensions, ""
        fields = ""
        if not item.virtual:
            fields += _weight_fields(item.weight, offer.product.weight_unit)
            fields += _size_fields(size.length, size.width, size.height, offer.product.dimension_unit)
        if not (gtin or ("brand" in offer.traits and "mpn" in offer.traits)):
            fields += "<g:identifier_exists>no</g:identifier_exists>\n"
        if item.stock_status == "onbackorder":
            fields, remark = fields + self._backorder_date, self._backorder_remark
        for name, option in offer.other_options.items():
            fields += (
                f"<g:product_detail><g:attribute_name>{xml_text(name, 140)}</g:attribute_name>"
                f"<g:attribute_value>{xml_text(option, 1000)}</g:attribute_value></g:product_detail>\n"
            )
        return fields, remark


@lru_cache(maxsize=8192)
def _weight_fields(amount: str, unit: str | None) -> str:
    """WooCommerce has one weight, which it both shows and ships by."""
    if not (weight := measures.weight(amount, unit)):
        return ""
    return f"<g:product_weight>{weight}</g:product_weight>\n<g:shipping_weight>{weight}</g:shipping_weight>\n"


@lru_cache(maxsize=8192)
def _size_fields(length: str, width: str, height: str, unit: str | None) -> str:
    """Gives each side that is within Google's limits, and the parcel's size only if all three are."""
    sides = dict(zip(_SIDES, (measures.length(one, unit) for one in (length, width, height)), strict=True))
    fields = [
        f"<g:product_{side}>{number:f} {its_unit}</g:product_{side}>\n"
        for side, (number, its_unit) in sides.items()
        if 1 <= number <= _LONGEST_PRODUCT
    ]
    if all(1 <= number <= _LONGEST_PARCEL[its_unit] for number, its_unit in sides.values()):
        fields += [one.replace("g:product_", "g:shipping_") for one in fields]
    return "".join(fields)
