"""The rules for choosing among the offers that several suppliers make for one product.

An offer is a supplier's price or cost, with its stock, and is kept in that supplier's ledger on the product.
"""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import Fields
from shopsync.features.imports.share.ownership import LedgersByImport
from shopsync.pricing.money import stored_amount
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings import Settings
from shopsync.wordpress.quantities import Quantity

STATUS = "stock_status"
STOCK_FIELDS = ("stock_quantity", STATUS, "manage_stock")
SALE_DATES = ("sale_from", "sale_to")
_BEST_FIRST = ("instock", "onbackorder", "outofstock")


# Given a supplier's name and its offer, this returns the price that its margin rules make, or 0 if they make none.
SellingPrice = Callable[[str, Fields], Decimal]


class _Amounts(NamedTuple):
    """What offers are compared by. Each is 0 if the offer lacks it, and is the sale price of a sale with no dates."""

    cost: Decimal
    source_price: Decimal
    price: Decimal


class OfferRules:
    """Knows which fields make up an offer, and chooses among the offers for a product."""

    def __init__(self, settings: Settings) -> None:
        pricing = settings.pricing
        self.cost, self.source = f"meta:{pricing.cost_key}", f"meta:{pricing.source_key}"
        self.source_sale = f"meta:{pricing.source_sale_key}"
        self.price_fields = ("regular_price", "sale_price", *SALE_DATES, self.cost, self.source, self.source_sale)
        self.fields = (*self.price_fields, *STOCK_FIELDS)
        self._priorities = {name: one.priority for name, one in settings.imports.items() if one.supplier}

    def check(self, fields: Fields) -> None:
        """Raises BadRowError if a row's cost or source price is no number."""
        for name in (self.cost, self.source, self.source_sale):
            if name in fields:
                as_offered(name, fields[name])

    def live(self, ledgers: Mapping[str, Ledger]) -> LedgersByImport:
        """Returns those of a product's ledgers that have an offer of one of today's suppliers."""
        return {name: one for name, one in ledgers.items() if one.offer is not None and name in self._priorities}

    def counted(self, offers: LedgersByImport) -> dict[str, Quantity]:
        """Returns the figures that are summed, by supplier: of those that have units, the highest priority's."""
        figures = {name: one.stock for name, one in offers.items() if one.stock and one.stock > 0}
        if len(figures) < 2:
            return figures
        top = max(self._priorities[name].stock for name in figures)
        return {name: units for name, units in figures.items() if self._priorities[name].stock == top}

    def winner(self, offers: LedgersByImport, selling_price: SellingPrice) -> str:
        """Returns the supplier of the best offer: in stock, then of the highest priority, then the cheapest.

        Offers are compared by the first that they all have of cost, source price and price. With none in common, they
        are compared by what the product would sell for. A tie goes by the suppliers' names.
        It returns "" if no offer has a price.
        """
        amounts = {name: found for name, one in offers.items() if one.offer and any(found := self._amounts(one.offer))}
        if len(amounts) > 1:
            ranks = {name: (_availability(offers[name]), self._priorities[name].price) for name in amounts}
            top = max(ranks.values())
            amounts = {name: found for name, found in amounts.items() if ranks[name] == top}
        if len(amounts) < 2:
            return next(iter(amounts), "")
        for of_one_kind in zip(*amounts.values(), strict=True):
            if all(of_one_kind):
                return min(zip(of_one_kind, amounts, strict=True))[1]
        prices = {name: selling_price(name, offers[name].offer or {}) or amounts[name].price for name in amounts}
        return min(prices, key=lambda name: (not prices[name], prices[name], name))

    def _amounts(self, offer: Fields) -> _Amounts:
        has_dates = not offer.keys().isdisjoint(SALE_DATES)
        return _Amounts(
            _amount(offer.get(self.cost), None),
            _amount(offer.get(self.source), offer.get(self.source_sale)),
            _amount(offer.get("regular_price"), None if has_dates else offer.get("sale_price")),
        )


def best_status(offers: LedgersByImport) -> str:
    """Returns the best stock status among the offers that have one in place of a figure, or ""."""
    statuses = [(one.offer or {}).get(STATUS) for one in offers.values()]
    return next((status for status in _BEST_FIRST if status in statuses), "")


def _amount(regular: str | None, sale: str | None) -> Decimal:
    amount = Decimal(regular or 0)
    return min(amount, Decimal(sale) or amount) if sale else amount


def _availability(ledger: Ledger) -> int:
    """Ranks an offer: 2 if it is in stock, 1 if it is on backorder or says nothing of its stock, and 0 if sold out."""
    if ledger.stock is not None:
        return 2 if ledger.stock > 0 else 0
    return {"instock": 2, "outofstock": 0}.get((ledger.offer or {}).get(STATUS, ""), 1)


def as_offered(field: str, value: Any) -> Any:
    """Returns a price field's value as an offer keeps it. A cost or source price may have been mapped as text."""
    if not field.startswith("meta:"):
        return value
    try:
        return f"{amount:f}" if (amount := stored_amount(value, field)) else ""
    except NoPriceError as error:
        raise BadRowError(f"{error}: map it with number = true") from None
