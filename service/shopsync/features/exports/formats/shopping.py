"""What Google's and Meta's feeds share: RSS 2.0 with Google's namespace, and an item for each thing that is sold."""

import re
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import ClassVar
from urllib.parse import unquote

from msgspec import Struct

from shopsync.core.gtins import has_right_check_digit
from shopsync.features.exports.format import Format, Item, ShopName
from shopsync.features.exports.formats.texts import plain_description, plain_line, web_address, xml_text
from shopsync.features.exports.formats.traits import Traits
from shopsync.pricing.money import digits_of
from shopsync.settings import Settings
from shopsync.wordpress.records import Image, Product, Term, Variation

Merchandise = Product | Variation

_LONGEST_ADDRESS, _LONGEST_CATEGORY = 2000, 750
_UNSOLD_TYPES = {
    "grouped": "a grouped product has no price of its own; its members are items",
    "external": "an external product is not sold in the shop",
}
_AVAILABILITY, _AVAILABILITY_DATE = re.compile(rb"<g:availability>.*\n"), re.compile(rb"<g:availability_date>.*\n")
_OPTION_IN_LINK, _ENCODED_TWICE = re.compile(r"=[^&]*%25[^&]*"), re.compile(r"%25(?=[89a-f][0-9a-f])")
_GTIN = re.compile(r"[0-9]{8}|[0-9]{12,14}")
_ISBN_10 = re.compile(r"[0-9]{9}[0-9Xx]")
# As thirteen digits, a shop's own codes and those of coupons begin with these.
_RESTRICTED_PREFIXES = ("2", "02", "04", "05", "98", "99")


class Offer(Struct, gc=False):
    """One thing that is sold: a product, or one of its variations with what it has of its product."""

    product: Product
    item: Merchandise
    title: str
    description: str
    images: list[str]
    traits: dict[str, str]
    # A variation's options that are no trait, by the attribute's name.
    other_options: Mapping[str, str] = {}


class ShoppingFeed(Format):
    """A feed for a channel that advertises products. A subclass gives the channel's limits and its own fields."""

    extension, media_type = "xml", "application/xml; charset=utf-8"
    # The most characters of each text.
    longest: ClassVar[Mapping[str, int]]
    most_images: ClassVar[int]
    # The endings of the images that the channel does not take.
    refused_images: ClassVar[tuple[str, ...]] = (".svg", ".avif", ".heic", ".heif", ".ico", ".pdf")
    most_categories: ClassVar[int]
    # The channel's word for each of WooCommerce's stock statuses.
    availability: ClassVar[Mapping[str, str]]

    def __init__(self, settings: Settings, name: str, shop: ShopName) -> None:
        super().__init__(settings, name, shop)
        self._name = name
        self._traits = Traits(self.export.attributes)
        self._defaults = {"condition": "new"} | {key: plain_line(text) for key, text in self.export.defaults.items()}
        self._prefix, self._goes_by_sku = self.export.item_id_prefix, self.export.item_id == "sku"
        self._trait_field = lru_cache(maxsize=8192)(self._field)

    def head(self, width: int) -> bytes:
        title, home = xml_text(plain_line(self.shop.title) or self._name, 150), web_address(self.shop.home)
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">\n'
            f"<channel>\n<title>{title}</title>\n<link>{xml_text(home, _LONGEST_ADDRESS)}</link>\n"
            f"<description>{title}</description>\n"
        ).encode()

    def tail(self) -> bytes:
        return b"</channel>\n</rss>\n"

    def sold_out(self, data: bytes) -> bytes:
        field = f"<g:availability>{self.availability['outofstock']}</g:availability>\n"
        return _AVAILABILITY.sub(field.encode(), _AVAILABILITY_DATE.sub(b"", data))

    def own_fields(self, offer: Offer, gtin: str) -> tuple[str, str]:
        """Returns the XML of the fields that only this channel has, and any remark about them."""
        raise NotImplementedError

    def items(self, product: Product, change: int) -> list[Item]:
        if reason := _UNSOLD_TYPES.get(product.type):
            return [Item(product.id, reason=reason)]
        title, images = plain_line(product.name), _image_addresses(product.images, self.refused_images)
        description = plain_description(product.description) or plain_description(product.short_description)
        traits = self._defaults | self._traits.of_product(product)
        if "variable" not in product.type:
            return [self._item(Offer(product, product, title, description, images, traits))]
        items = []
        for variation in product.variations:
            own_traits, other_options, options = self._traits.of_variation(variation, product)
            own_images = _image_addresses([variation.image], self.refused_images) if variation.image else []
            own_text = variation.description and plain_description(variation.description)
            offer = Offer(
                product,
                variation,
                _with_options(title, options, self.longest["title"]),
                f"{own_text} {description}".strip() if own_text else description,
                list(dict.fromkeys(own_images + images)),
                traits | own_traits,
                other_options,
            )
            items.append(self._item(offer))
        return items or [Item(product.id, reason="it has no enabled variations")]

    def _item(self, offer: Offer) -> Item:
        item, product, longest = offer.item, offer.product, self.longest
        id_, link = self._id(item), web_address(item.permalink if item is product else _variation_link(item.permalink))
        prices = _price_fields(item.regular_price, item.price, item.on_sale, product.currency or "")
        if reason := self._refusal(offer, id_, link, prices):
            return Item(item.id, reason=reason)
        gtin, remark = _gtin(item.global_unique_id)
        own_fields, own_remark = self.own_fields(offer, gtin)
        availability = self.availability.get(item.stock_status) or self.availability["instock"]
        fields = [
            f"<item>\n<g:id>{xml_text(id_, longest['id'])}</g:id>\n"
            f"<g:title>{xml_text(offer.title, longest['title'])}</g:title>\n"
            f"<g:description>{xml_text(offer.description or offer.title, longest['description'])}</g:description>\n"
            f"<g:link>{link.replace('&', '&amp;')}</g:link>\n<g:image_link>{offer.images[0]}</g:image_link>\n"
            f"<g:availability>{availability}</g:availability>\n{prices}"
        ]
        if item.date_on_sale_to_gmt and "sale_price" in prices:
            fields.append(_sale_dates(item))
        if item is not product:
            group = self._id(product)
            if not 0 < len(group) <= longest["id"]:
                group = f"{self._prefix}{product.id}"
            fields.append(f"<g:item_group_id>{xml_text(group, longest['id'])}</g:item_group_id>\n")
        if gtin:
            fields.append(f"<g:gtin>{gtin}</g:gtin>\n")
        for image in offer.images[1 : self.most_images]:
            fields.append(f"<g:additional_image_link>{image}</g:additional_image_link>\n")  # noqa: PERF401
        for trait, value in offer.traits.items():
            fields.append(self._trait_field(trait, value))
        fields += map(_category_field, product.categories[: self.most_categories])
        fields += own_fields, "</item>\n"
        if not offer.description:
            remark = remark or "it has no description, so its title stands in"
        return Item(item.id, "".join(fields).encode(), remark or own_remark)

    def _id(self, item: Merchandise) -> str:
        """Returns what the channel knows an item by, or "" if that is to be its SKU and it has none."""
        if not self._goes_by_sku:
            return f"{self._prefix}{item.id}"
        sku = plain_line(item.sku.replace("<", "&lt;"))
        return sku and self._prefix + sku

    def _refusal(self, offer: Offer, id_: str, link: str, prices: str) -> str:
        """Returns why the channel would refuse an item, or ""."""
        if not prices:
            return "its price is zero" if offer.item.price else "it has no price"
        if isinstance(offer.item, Variation) and not _can_be_chosen(offer.item, offer.product):
            return "its product's page does not offer one of its options"
        if not offer.images:
            has_image = offer.product.images or getattr(offer.item, "image", None)
            return "it has no image in a format that the channel takes" if has_image else "it has no image"
        if not offer.title:
            return "it has no title"
        if not id_:
            return "it has no SKU of its own"
        if len(id_) > self.longest["id"]:
            return f"its ID is longer than {self.longest['id']} characters"
        if not 0 < len(link) <= _LONGEST_ADDRESS:
            return "its link is too long, or no web address"
        return ""

    def _field(self, name: str, text: str) -> str:
        return f"<g:{name}>{xml_text(text, self.longest.get(name, _LONGEST_CATEGORY))}</g:{name}>\n" if text else ""


def _can_be_chosen(variation: Variation, product: Product) -> bool:
    """Whether its product still has each term that a variation stands for."""
    for chosen in variation.attributes:
        slugs = [term.slug for one in product.attributes if one.id == chosen.id for term in one.terms]
        if not (slugs and chosen.option_slug) or chosen.option_slug in slugs:
            continue
        if unquote(chosen.option_slug) not in map(unquote, slugs):
            return False
    return True


def _variation_link(permalink: str) -> str:
    """Returns a link that chooses a variation's options on its page.

    WooCommerce's own link encodes a slug that is not ASCII twice, and the page then leaves that option unchosen.
    """
    if "%25" not in permalink:
        return permalink
    return _OPTION_IN_LINK.sub(lambda option: _ENCODED_TWICE.sub("%", option[0]), permalink)


def _with_options(title: str, options: Sequence[str], longest: int) -> str:
    """Returns a variation's title. A long product name is cut, and not the options that tell its variations apart."""
    if not (title and options):
        return title
    ending = f" - {', '.join(options)}"
    return title[: max(longest - len(ending), longest // 2)].rstrip() + ending


def _image_addresses(images: Sequence[Image], refused: tuple[str, ...]) -> list[str]:
    """Returns the addresses of the images, as XML, except those with a `refused` ending."""
    found = []
    for image in images:
        address = web_address(image.src)
        if 0 < len(address) <= _LONGEST_ADDRESS and not address.partition("?")[0].lower().endswith(refused):
            found.append(address.replace("&", "&amp;"))
    return list(dict.fromkeys(found)) if len(found) > 1 else found


@lru_cache(maxsize=16384)
def _price_fields(regular: str, current: str, is_on_sale: bool, currency: str) -> str:
    """Returns the XML of what a shopper pays, and of the price that is struck out. It is empty if nothing is paid."""
    smallest_coin = Decimal(1).scaleb(-digits_of(currency))
    usual, paid = (Decimal(price or 0).quantize(smallest_coin, ROUND_HALF_UP) for price in (regular, current))
    if paid <= 0:
        return ""
    if is_on_sale and paid < usual:
        return f"<g:price>{usual:f} {currency}</g:price>\n<g:sale_price>{paid:f} {currency}</g:sale_price>\n"
    return f"<g:price>{paid:f} {currency}</g:price>\n"


def _sale_dates(item: Merchandise) -> str:
    """Returns the XML of a sale's dates. The channels need both, so one with no start begins with its product."""
    end = item.date_on_sale_to_gmt or ""
    start = item.date_on_sale_from_gmt or min(item.date_created_gmt or "2000-01-01T00:00:00", end)
    return f"<g:sale_price_effective_date>{start}+00:00/{end}+00:00</g:sale_price_effective_date>\n"


def _category_field(category: Term) -> str:
    if category.slug == "uncategorized":
        return ""
    return _product_type(*[one.name for one in category.ancestors], category.name)


@lru_cache(maxsize=8192)
def _product_type(*path: str) -> str:
    return f"<g:product_type>{xml_text(' > '.join(map(plain_line, path)), _LONGEST_CATEGORY)}</g:product_type>\n"


def _gtin(stored: str) -> tuple[str, str]:
    """Returns the GTIN to send, or "" and why the stored one would have the item refused. An ISBN-10 is converted."""
    if not (code := stored.replace("-", "")):
        return "", ""
    if len(code) == 10 and _is_isbn(code):
        code = next(filter(has_right_check_digit, (f"978{code[:9]}{digit}" for digit in range(10))))
    if not _GTIN.fullmatch(code):
        return "", "its GTIN is not sent, since it does not have 8, 12, 13 or 14 digits"
    is_restricted = code[0] in "02" if len(code) == 8 else code.zfill(13)[-13:].startswith(_RESTRICTED_PREFIXES)
    if is_restricted or not int(code):
        return "", "its GTIN is not sent, since it is in a range for a shop's own codes or for coupons"
    if not has_right_check_digit(code):
        return "", "its GTIN is not sent, since its check digit is wrong"
    return code, ""


def _is_isbn(code: str) -> bool:
    if not _ISBN_10.fullmatch(code):
        return False
    values = [10 if one in "Xx" else int(one) for one in code]
    return sum(value * (10 - place) for place, value in enumerate(values)) % 11 == 0
