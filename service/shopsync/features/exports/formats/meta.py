"""The feed for a catalogue of Meta's, for Facebook and Instagram, by its list of supported fields."""

from functools import lru_cache
from types import MappingProxyType
from urllib.parse import urlsplit

from shopsync.features.exports.formats import measures
from shopsync.features.exports.formats.shopping import Offer, ShoppingFeed
from shopsync.features.exports.formats.texts import plain_line, xml_text


class MetaFeed(ShoppingFeed):
    """Meta's feed: RSS 2.0 with Google's names, but other limits and words."""

    longest = MappingProxyType(
        {"id": 100, "title": 200, "description": 9999, "brand": 100, "mpn": 100}
        | {"color": 200, "size": 200, "material": 200, "pattern": 100}
    )
    most_images, most_categories = 21, 1
    # Meta takes only JPEG and PNG.
    refused_images = (*ShoppingFeed.refused_images, ".webp", ".gif", ".bmp", ".tif", ".tiff")
    availability = MappingProxyType(
        {"instock": "in stock", "outofstock": "out of stock", "onbackorder": "available for order"}
    )

    def own_fields(self, offer: Offer, gtin: str) -> tuple[str, str]:
        fields = "" if offer.item.virtual else _weight_field(offer.item.weight, offer.product.weight_unit)
        if not offer.traits.get("brand"):  # Meta needs one, and takes the shop's name for its own goods
            shop = plain_line(self.shop.title) or urlsplit(offer.product.permalink).hostname or ""
            fields += f"<g:brand>{xml_text(shop, self.longest['brand'])}</g:brand>\n"
        for name, option in offer.other_options.items():
            fields += (
                f"<additional_variant_attribute><label>{xml_text(name, 100)}</label>"
                f"<value>{xml_text(option, 100)}</value></additional_variant_attribute>\n"
            )
        return fields, ""


@lru_cache(maxsize=8192)
def _weight_field(amount: str, unit: str | None) -> str:
    weight = measures.weight(amount, unit)
    return weight and f"<g:shipping_weight>{weight}</g:shipping_weight>\n"
