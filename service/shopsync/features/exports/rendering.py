"""Turns the records of one block into an export's items: applies the scope and the prices, and calls the format."""

from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from isal.isal_zlib import crc32
from msgspec.structs import replace

from shopsync.catalogue.scope import ScopeFilter, price_labels
from shopsync.catalogue.term_memory import FormerNames
from shopsync.core.errors import UsageError
from shopsync.features.exports.blocks import Summary
from shopsync.features.exports.format import Format, Item
from shopsync.features.exports.loading import Record
from shopsync.features.exports.prices import ExportPricer
from shopsync.features.exports.storefront import Storefront
from shopsync.framework.parts import Parts
from shopsync.pricing.private_inputs import PrivateInputReader, PrivateInputs
from shopsync.settings.exports import ALL_LANGUAGES
from shopsync.wordpress.records import Product

_NO_PRICES = ("", "", "")
_HIDDEN = "it is hidden from the shop's catalogue and search"
_HELD = "it would come back at a price that the gate holds"


class Rendered(NamedTuple):
    """The items of one block, in order: their summaries, and their bytes."""

    summaries: list[Summary]
    data: list[bytes]

    def without_held(self, held: Container[int]) -> "Rendered":
        """Returns the items with these left out, as the gate does not let them back into the file yet."""
        items = Rendered([], [])
        for summary, data in zip(self.summaries, self.data, strict=True):
            is_held = summary.id in held
            items.summaries.append(Summary(summary.id, 0, 0, _NO_PRICES, _HELD, is_held=True) if is_held else summary)
            items.data.append(b"" if is_held else data)
        return items


def _is_hidden(product: Product, *, is_shopping_feed: bool) -> bool:
    """Whether a public product must stay out of the file: what the shop lists nowhere is not advertised."""
    return is_shopping_feed and product.catalog_visibility == "hidden"


def shown_items(found: Sequence[Record], *, is_shopping_feed: bool) -> dict[int, str]:
    """Returns the name of each product and variation that the shop shows, by its ID. No other may be in a file."""
    names = {}
    for product, _, _ in found:
        if not _is_hidden(product, is_shopping_feed=is_shopping_feed):
            names[product.id] = product.name
            names |= {one.id: f"{product.name} - {one.name}" for one in product.variations}
    return names


class Renderer:
    """Makes one export's items, under one state of the storefront's settings and the exchange rates."""

    def __init__(
        self, parts: Parts, name: str, format_: Format, storefront: Storefront, rates: Mapping[str, Decimal]
    ) -> None:
        self._settings, self._name, self._format = parts.settings, name, format_
        self._export = export = parts.settings.exports[name]
        self._store, self._storefront, self._rates = parts.store, storefront, rates
        self._scope = ScopeFilter(export, export.collection)
        self._language = export.language or (storefront.language if export.is_shopping_feed else ALL_LANGUAGES)
        tables = parts.tables if parts.settings.shop and (export.price or export.currency) else None
        uses_cost = bool(export.price and export.price.uses_cost)
        self._private_inputs = PrivateInputReader(parts.settings.pricing, tables, uses_cost=uses_cost)
        labels = price_labels(parts.settings.pricing, export.price) if export.price or export.currency else ()
        self._former_names = FormerNames(parts.store, labels)
        self._pricers: dict[tuple[str | None, bool | None, bool | None], ExportPricer] = {}

    async def render(self, found: Sequence[Record]) -> Rendered:
        if self._scope.signature:
            await self._scope.follow_renames(self._store)
            found = [one for one in found if self._scope.admits(one.json)]
        if self._language != ALL_LANGUAGES:
            found = [one for one in found if self._has_our_language(one.product)]
        private = await self._private_inputs.of([one.product for one in found])
        await self._former_names.refresh()
        changes_prices, is_shopping_feed = self._export.changes_prices, self._export.is_shopping_feed
        shows_prices, rendered = self._format.shows_prices, Rendered([], [])
        for product, change, _ in found:
            faults = self._reprice(product, private) if changes_prices else None
            if _is_hidden(product, is_shopping_feed=is_shopping_feed):
                items = [Item(product.id, reason=_HIDDEN)]
            else:
                items = self._format.items(product, change)
            variations = {one.id: one for one in product.variations}
            for item in items:
                priced = variations.get(item.id, product)
                # A variable product's price is only the lowest of its variations'.
                has_prices = shows_prices and not (variations and priced is product)
                prices = (priced.regular_price, priced.sale_price, priced.price) if has_prices else _NO_PRICES
                reason = faults.get(item.id, item.reason) if faults else item.reason
                data = item.data
                rendered.summaries.append(Summary(item.id, len(data), crc32(data), prices, reason, item.width))
                rendered.data.append(data)
        return rendered

    def with_old_forms(self, found: Sequence[Record], new: Rendered, held: Rendered) -> Rendered:
        """Returns a block's new items, with the held ones as they were. One that has sold out since says so."""
        merchandise = {one.id: one for product, _, _ in found for one in (product, *product.variations)}
        items = {summary.id: (summary, data) for summary, data in zip(*new, strict=True)}
        for summary, data in zip(*held, strict=True):
            if merchandise[summary.id].stock_status == "outofstock":
                data = self._format.sold_out(data)
            items[summary.id] = replace(summary, size=len(data), checksum=crc32(data), is_held=True), data
        in_order = [items[id_] for id_ in merchandise if id_ in items]
        return Rendered([summary for summary, _ in in_order], [data for _, data in in_order])

    def _has_our_language(self, product: Product) -> bool:
        """Whether a product is in the export's language, or has none."""
        if product.language and not self._language:
            raise UsageError(
                "the products have languages, and the shop's default one is unknown, as on a follower."
                f' A feed is for one language: set language = "{product.language}", or another'
            )
        return product.language in (self._language, "")

    def _reprice(self, product: Product, private: PrivateInputs) -> dict[int, str]:
        basis = product.currency, product.taxes_enabled, product.prices_include_tax
        if not (pricer := self._pricers.get(basis)):
            units = self._storefront.units_of(product)
            pricer = ExportPricer(self._settings, self._name, units, self._storefront, self._rates, self._former_names)
            self._pricers[basis] = pricer
        return pricer.reprice(product, private)
