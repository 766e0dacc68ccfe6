"""The rules for choosing among the offers that several suppliers make for one product.

An offer is a supplier's price or cost, with its stock, and is kept in that supplier's ledger on the product.
"""

import math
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
from shopsync.settings.imports import Import
from shopsync.settings.suppliers import Priority
from shopsync.wordpress.quantities import Quantity

STATUS = "stock_status"
STOCK_FIELDS = ("stock_quantity", STATUS, "manage_stock")
SALE_DATES = ("sale_from", "sale_to")
_BEST_FIRST = ("instock", "onbackorder", "outofstock")
# No supplier is this many times cheaper than all the others. Such an offer has a slipped decimal point or another unit.
_IMPLAUSIBLE_FACTOR = 10


# Given a supplier's name and its offer, this returns the price that its margin rules make, or 0 if they make none.
SellingPrice = Callable[[str, Fields], Decimal]


# Offers are compared by these amounts: the cost, the source price and the price. Each is 0 if the offer lacks it, and
# is the sale price of a sale with no dates. They are never written, so floats will do, and are much quicker to read.
_Amounts = tuple[float, float, float]


class Winner(NamedTuple):
    """The supplier of the best offer for a product, or "" if no offer has a price or a cost."""

    name: str
    # Its offer is under a tenth of every other, and has no priority over them.
    is_too_cheap: bool = False


class _Supplier(NamedTuple):
    """What one supplier's settings mean for its offers."""

    priority: Priority
    # Its rows can give these of an offer's fields.
    mapped: frozenset[str]
    # The product gets a price from an offer that has any of these fields: as it is, by margin rules or by repricing.
    price_bases: frozenset[str]
    # Its costs and source prices are in this currency. None means the shop's.
    currency: str | None


class OfferRules:
    """Knows which fields make up an offer, and chooses among the offers for a product."""

    def __init__(self, settings: Settings) -> None:
        pricing = settings.pricing
        self.cost, self.source = f"meta:{pricing.cost_key}", f"meta:{pricing.source_key}"
        self.source_sale = f"meta:{pricing.source_sale_key}"
        self.price_fields = ("regular_price", "sale_price", *SALE_DATES, self.cost, self.source, self.source_sale)
        self.fields = (*self.price_fields, *STOCK_FIELDS)
        self._suppliers = {name: self._supplier(settings, settings.imports[name]) for name in settings.suppliers}

    def _supplier(self, settings: Settings, one: Import) -> _Supplier:
        languages = (name for own in one.languages.values() for name in own.fields)
        mapped = {*one.fields, *languages} if one.match else set(self.fields)
        bases = {"regular_price"}
        if one.price:
            renamed = {"regular_price": self.source, "sale_price": self.source_sale}
            mapped = {renamed.get(name, name) for name in mapped}
            bases.add(f"meta:{one.price_base_key(settings.pricing)}")
        elif settings.repricing:
            bases.add(self.cost if settings.repricing.base == "cost" else self.source)
        currency = one.amounts_currency(settings.pricing)
        return _Supplier(one.priority, frozenset(mapped.intersection(self.fields)), frozenset(bases), currency)

    def check(self, fields: Fields) -> None:
        """Raises BadRowError if a row's cost or source price is no number."""
        for name in (self.cost, self.source, self.source_sale):
            if name in fields:
                as_offered(name, fields[name])

    def is_supplier(self, name: str) -> bool:
        return name in self._suppliers

    def mapped_by(self, supplier: str) -> frozenset[str]:
        """Returns those of an offer's fields that a supplier's rows can give, once its margin rules rename them."""
        return self._suppliers[supplier].mapped

    def live(self, ledgers: Mapping[str, Ledger]) -> LedgersByImport:
        """Returns those of a product's ledgers that have an offer of one of today's suppliers."""
        return {name: one for name, one in ledgers.items() if one.offer is not None and name in self._suppliers}

    def priced(self, offers: LedgersByImport) -> LedgersByImport:
        """Returns the offers that would give the product a price if they won."""
        suppliers = self._suppliers
        return {name: one for name, one in offers.items() if suppliers[name].price_bases.intersection(one.offer or ())}

    def giving_stock(self, offers: LedgersByImport) -> LedgersByImport:
        """Returns the offers that the stock comes from.

        One that lacks its price is left out once all those with a price are sold out, or its units would go on selling
        at a price that nobody offers. A supplier that maps no price or cost at all, such as a warehouse, always counts.
        """
        if len(offers) < 2:
            return offers
        priced = self.priced(offers)
        if len(priced) in (0, len(offers)) or any(map(_availability, priced.values())):
            return offers
        lacking = {name for name in offers.keys() - priced.keys() if self.mapped_by(name).difference(STOCK_FIELDS)}
        return {name: one for name, one in offers.items() if name not in lacking}

    def counted(self, offers: LedgersByImport) -> dict[str, Quantity]:
        """Returns the figures that are summed, by supplier: of those that have units, the highest priority's."""
        figures = {name: one.stock for name, one in offers.items() if one.stock and one.stock > 0}
        if len(figures) < 2:
            return figures
        top = max(self._suppliers[name].priority.stock for name in figures)
        return {name: units for name, units in figures.items() if self._suppliers[name].priority.stock == top}

    def winner(self, offers: LedgersByImport, selling_price: SellingPrice) -> Winner:
        """Chooses the best offer: in stock, then of the highest priority, then the cheapest, then the first by name.

        An offer that gives no price wins only if none does, as where staff set prices and suppliers give costs.
        """
        offers = self.priced(offers) or {name: one for name, one in offers.items() if any(self._amounts(one))}
        if len(offers) < 2:
            return Winner(next(iter(offers), ""))
        ranks = {name: (_availability(one), self._suppliers[name].priority.price) for name, one in offers.items()}
        top = max(ranks.values())
        best = {name: one for name, one in offers.items() if ranks[name] == top}
        of_all = self._comparable(offers, selling_price)
        of_best = of_all if len(best) == len(offers) else self._comparable(best, selling_price)
        _, winner = min((amount or math.inf, name) for name, amount in of_best.items())

        amount = of_all.pop(winner)
        if not 0 < amount * _IMPLAUSIBLE_FACTOR < min(of_all.values()):
            return Winner(winner)
        has_priority = all(self._suppliers[name].priority.price < top[1] for name in of_all)
        return Winner(winner, is_too_cheap=not has_priority)

    def _comparable(self, offers: LedgersByImport, selling_price: SellingPrice) -> dict[str, float]:
        """Returns an amount for each offer: the first that they all have of cost, source price and price.

        With none in common, or in different currencies, it is what the product would sell for, or 0 if only repricing
        can tell.
        """
        amounts = list(map(self._amounts, offers.values()))
        has_one_currency = len({self._suppliers[name].currency for name in offers}) == 1
        for of_one_kind in zip(*amounts, strict=True):
            if has_one_currency and all(of_one_kind):
                return dict(zip(offers, of_one_kind, strict=True))
        return {
            name: float(selling_price(name, one.offer or {})) or price
            for (name, one), (_, _, price) in zip(offers.items(), amounts, strict=True)
        }

    def _amounts(self, ledger: Ledger) -> _Amounts:
        offer = ledger.offer or {}
        cost, source = float(offer.get(self.cost, 0)), float(offer.get(self.source, 0))
        price = float(offer.get("regular_price", 0))
        if self.source_sale in offer:
            source = _reduced(source, offer[self.source_sale])
        if "sale_price" in offer and offer.keys().isdisjoint(SALE_DATES):
            price = _reduced(price, offer["sale_price"])
        return cost, source, price


def best_status(offers: LedgersByImport) -> str:
    """Returns the best stock status among the offers that have one in place of a figure, or ""."""
    statuses = [(one.offer or {}).get(STATUS) for one in offers.values()]
    return next((status for status in _BEST_FIRST if status in statuses), "")


def _reduced(regular: float, sale: str) -> float:
    return min(regular, float(sale) or regular)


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
