"""Reads products from WooCommerce's wc/v3 API, and builds the same records as reading the database would.

A reply is the API's JSON object for one product or variation. The light fields are the few that are cheap to list, such
as price and stock.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import msgspec
from more_itertools import map_reduce

from shopsync.catalogue.readings import Reading
from shopsync.core.errors import UnreadableError
from shopsync.settings import Collection
from shopsync.sources.references import ContentLibrary
from shopsync.sources.rest.attributes import AttributeUse, OptionLookups
from shopsync.sources.rest.reader import DraftRecord, RestReader
from shopsync.sources.source import checksum, unreadable_reading
from shopsync.wordpress.fields import CustomFields, read_fields, select_fields
from shopsync.wordpress.price_tag import PriceTag
from shopsync.wordpress.prices import lowest_prices, seconds_of
from shopsync.wordpress.quantities import plain_quantity
from shopsync.wordpress.records import Attribute, Product, Variation
from shopsync.wordpress.rest.api import Answer, Json, NoRouteError, RefusedError, ShopApi
from shopsync.wordpress.rest.by_id import all_by_ids
from shopsync.wordpress.rest.paging import ListedPage, page_query
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS, VARIATIONS, modified_after, variations_of
from shopsync.wordpress.rest.replies import PLUGIN_FIELD, chosen_slugs, custom_names, language_values
from shopsync.wordpress.units import Units

_NESTED_TERM_ROUTES = {"categories": f"{PRODUCTS}/categories", "brands": f"{PRODUCTS}/brands"}
_TAGS = f"{PRODUCTS}/tags"
# `_complete_terms` adds these keys to a reply: an error to raise when its record is built, and the result of
# `custom_names`.
_FAULT, _CUSTOM_NAMES = "fault", "custom_names"
_SALE_DATES = ("date_on_sale_from", "date_on_sale_from_gmt", "date_on_sale_to", "date_on_sale_to_gmt")
_LIGHT_FIELDS = (
    "id",
    "status",
    "date_modified_gmt",
    "sku",
    "price",
    "regular_price",
    "sale_price",
    "on_sale",
    "manage_stock",
    "stock_quantity",
    "stock_status",
)
_LIGHT_PRODUCT_FIELDS = (
    *_LIGHT_FIELDS,
    "post_password",
    "type",
    "variations",
    "categories",
    "tags",
    "brands",
    "attributes",
    PLUGIN_FIELD,
)
_OUR_OWN_FIELDS = (
    *Units._fields,
    "terms",
    "fields",
    "field_types",
    "repeated_fields",
    "references",
    "language",
    "locale",
    "translations",
)
_VARIATION = (*Variation.__struct_fields__, "date_modified_gmt")
_PRODUCT = (
    *(name for name in Product.__struct_fields__ if name not in _OUR_OWN_FIELDS),
    PLUGIN_FIELD,
    "date_modified_gmt",
    "post_password",
)
# Releases of WooCommerce before 10 may not send these fields, which then get these values.
_NEWER_FIELDS = {"global_unique_id": "", "brands": [], "gallery_image_ids": [], "has_options": False}
# The shop's PHP looked at its clock this long, at most, before its server dated the answer.
_ANSWERING_SECONDS = 60


class ProductReader(RestReader):
    """Reads products, with their variations, through the shop's REST API. It is a `RestReader`."""

    password_field = "post_password"
    no_such_id = "woocommerce_rest_product_invalid_id"

    def __init__(self, api: ShopApi, collection: Collection, library: ContentLibrary) -> None:
        super().__init__(api, collection, library)
        self._options = OptionLookups(api)

    async def listing(self) -> tuple[str, Json]:
        return PRODUCTS, EVERY_STATUS

    async def fields(self, *, light: bool) -> Sequence[str]:
        if light:
            return _LIGHT_PRODUCT_FIELDS
        return (*_PRODUCT, "meta_data") if self.collection.fields else _PRODUCT

    def modified_after(self, moment: float) -> Json:
        return modified_after(moment)

    def is_of_this_kind(self, reply: Json) -> bool:
        return reply.get("type") != "variation"

    async def modified_variations(self, offset: int, since: float) -> ListedPage[int]:
        """Fetches a page of the variations that were modified since a moment, each with its product's ID.

        Variations are listed separately because a plugin may save one without updating its product's modified time.
        """

        async def ask(query: Json) -> Answer:
            return await self.api.list(VARIATIONS, _fields="id,parent_id", **(page_query(0) | EVERY_STATUS | query))

        try:
            replies, total = await self.around_crashes(ask, self.modified_after(since), offset)
        except NoRouteError:
            return ListedPage([], 0)
        return ListedPage([(reply["id"], reply["parent_id"]) for reply in replies], total)

    async def light_checksums(self, replies: list[Json]) -> list[int]:
        variations = await variations_of(self.api, replies, _LIGHT_FIELDS)
        units = await self.lookups.units()
        await self._complete_terms(replies)
        return [_light_checksum(reply, variations, units) for reply in replies]

    async def _complete_terms(self, replies: list[Json]) -> None:
        """Expands each reply's terms and attributes, in place, to their full form, so that checksums cover them."""
        for name, route in _NESTED_TERM_ROUTES.items():
            await self.lookups.load_terms(route, (term["id"] for reply in replies for term in reply.get(name, ())))
        with suppress(RefusedError):  # a tag has no ancestors, so the product has named it well enough
            await self.lookups.load_terms(_TAGS, (term["id"] for reply in replies for term in reply.get("tags", ())))
        uses: list[AttributeUse] = []
        for reply in replies:
            try:
                for name, route in (_NESTED_TERM_ROUTES | {"tags": _TAGS}).items():
                    reply[name] = [self.lookups.completed(route, term) for term in reply.get(name, ())]
                _name_custom_attributes(reply)
                reply["attributes"] = attributes = _public_attributes(reply)
                term_ids = (reply.get(PLUGIN_FIELD) or {}).get("options") or {}
                uses += (
                    AttributeUse(reply["id"], "variable" in reply["type"], one, term_ids.get(one.slug))
                    for one in attributes
                )
            except (KeyError, TypeError, msgspec.ValidationError) as error:
                reply[_FAULT] = error
        await self._options.complete(uses)

    async def public_readings(self, replies: list[Json], served_at: float) -> list[Reading]:
        variations = await variations_of(self.api, replies, _VARIATION)
        hides_sold_out = bool(variations) and await self.lookups.hides_sold_out()
        await self._complete_terms(replies)
        terms = {}
        if self.collection.taxonomies:
            route, _ = await self.lookups.route_of("types", "product")
            fields = ("id", *await self.term_fields())
            terms = await self.terms_of(await all_by_ids(self.api, route, {reply["id"] for reply in replies}, fields))
        images = await self.lookups.images(self.field_images(replies))
        units, drafts, readings = await self.lookups.units(), [], []
        for reply in replies:
            try:
                clock = _SaleClock(served_at)
                product = self._product(reply | units._asdict(), variations, hides_sold_out, clock)
                product.terms = terms.get(product.id, {})
                custom, product.field_types = self.typed_fields(reply, images.get)
                product.fields, product.repeated_fields = custom.values, custom.repeated
                drafts.append(DraftRecord(product, _light_checksum(reply, variations, units), clock.expires_at))
            except msgspec.ValidationError as error:
                odd_value = UnreadableError(f"the shop sent an odd value: {error}")
                readings.append(unreadable_reading(reply["id"], odd_value))
            except Exception as error:
                readings.append(unreadable_reading(reply["id"], error))
        return readings + await self.finish(drafts)

    def _product(self, reply: Json, listed: dict[int, Json], hides_sold_out: bool, clock: "_SaleClock") -> Product:
        """Converts a reply into a product's record. `listed` has the replies for the batch's variations, by ID."""
        if _FAULT in reply:
            raise reply[_FAULT]
        values = _normalised(reply, clock)
        values["average_rating"] = str(values["average_rating"] or 0)
        is_variable = "variable" in reply["type"]
        values["variations"] = variations = [_variation(found, reply, clock) for found in _enabled(reply, listed)]
        if is_variable:
            offered = [found for found in variations if not (hides_sold_out and found.stock_status == "outofstock")]
            prices = lowest_prices(offered)
            values |= {"price": prices.current, "on_sale": prices.on_sale, "purchasable": bool(prices.current)}
        values["terms"], values["fields"], values["field_types"] = {}, {}, {}
        values |= language_values(reply)
        return msgspec.convert(values, Product, from_attributes=True)

    def custom_fields(self, reply: Json) -> CustomFields:
        # WooCommerce lists the rows in order, and has unserialised them already.
        rows = [(row["key"], row["value"]) for row in reply["meta_data"]]
        by_key = map_reduce(rows, itemgetter(0), itemgetter(1))
        return read_fields(dict(reversed(rows)), by_key, select_fields(self.collection.fields), {}, is_decoded=True)


class _SaleClock:
    """Works out when a product must be read again because one of its sales starts or ends."""

    def __init__(self, served_at: float) -> None:
        self.served_at = served_at
        self.expires_at: float | None = None

    def expire_at_next(self, moments: list[int]) -> None:
        """Moves `expires_at` earlier if one of `moments`, a sale's start or end by the shop's clock, comes first.

        A moment 300 seconds after the shop's response makes the record expire 301 seconds from now. A moment less than
        a minute before the response makes it expire in a minute, since the shop may have calculated its prices earlier.
        """
        for moment in moments:
            seconds_left = moment - self.served_at
            if seconds_left > -_ANSWERING_SECONDS:
                # The due time is by our clock, which need not agree with the shop's.
                due = time.time() + (seconds_left + 1 if seconds_left > 0 else _ANSWERING_SECONDS)
                self.expires_at = min(due, self.expires_at or due)


def _name_custom_attributes(reply: Json) -> None:
    """Corrects the names of a product's non-global attributes in the reply, in place. See `custom_names`."""
    names = reply[_CUSTOM_NAMES] = custom_names(reply)
    for one in (*reply["attributes"], *reply.get("default_attributes", ())):
        if not one["id"]:
            one["name"] = names.get(one["name"], one["name"])


def _public_attributes(reply: Json) -> list[Attribute]:
    """Returns the attributes that shoppers see: the visible ones, and those that tell variations apart."""
    return [
        msgspec.convert(one | {"options": [option for option in map(str, one["options"]) if option]}, Attribute)
        for one in reply["attributes"]
        if one["visible"] or (one["variation"] and "variable" in reply["type"])
    ]


def _normalised(reply: Json, clock: _SaleClock) -> Json:
    """Converts a product's or variation's values to their form in a record, and passes its sale dates to `clock`.

    Prices, SKU and weight become text, since plugins turn some into numbers. A sale that has not begun is hidden.
    """
    values: dict[str, Any] = _NEWER_FIELDS | reply
    for name in ("price", "regular_price", "sale_price", "sku", "weight"):
        values[name] = "" if values[name] is None else str(values[name])
    if values["stock_quantity"] is not None:
        values["stock_quantity"] = plain_quantity(values["stock_quantity"])
    dates = values["date_on_sale_from_gmt"], values["date_on_sale_to_gmt"]
    tag = PriceTag(values["regular_price"], values["sale_price"], *(seconds_of(one) if one else None for one in dates))
    clock.expire_at_next(tag.boundaries)
    if not tag.has_begun(clock.served_at):
        return values | {"sale_price": "", **dict.fromkeys(_SALE_DATES)}
    return values


def _variation(reply: Json, product: Json, clock: _SaleClock) -> Variation:
    """Converts a reply into a variation, dropping any SKU or stock quantity that is inherited from its product."""
    values = _normalised(reply, clock)
    if values["sku"] == product["sku"]:
        values["sku"] = ""
    slugs, names = chosen_slugs(reply), product[_CUSTOM_NAMES]
    values["attributes"] = [
        one
        | ({"option_slug": slugs.get(one["slug"], "")} if one["id"] else {"name": names.get(one["name"], one["name"])})
        for one in reply["attributes"]
    ]
    if values["manage_stock"] == "parent":
        values["stock_quantity"] = None
    return msgspec.convert(values | {"backorders": values["backorders"] or "no"}, Variation)


def _enabled(product: Json, listed: dict[int, Json]) -> list[Json]:
    """Returns the replies for a product's enabled variations, in the product's order."""
    found = (listed.get(variation_id) for variation_id in product.get("variations", ()))
    return [variation for variation in found if variation and variation["status"] == "publish"]


def _light_checksum(product: Json, listed: dict[int, Json], units: Units) -> int:
    """Returns the checksum of the light fields of a product and its enabled variations, and of the shop's units."""
    variations = [[variation.get(name) for name in _LIGHT_FIELDS] for variation in _enabled(product, listed)]
    return checksum([[product.get(name) for name in _LIGHT_PRODUCT_FIELDS], variations, units])
