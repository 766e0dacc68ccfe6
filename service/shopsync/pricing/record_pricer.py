"""Works out a site's prices from those in the catalogue's records, by the site's `price` rules. It does no I/O.

The *site* is a mirror or an export. An *item* is a product or a variation. A *tax factor* is a gross price divided by
its net price.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from shopsync.catalogue.scope import Label, term_labels
from shopsync.catalogue.term_memory import FormerNames
from shopsync.pricing.money import Money, digits_of, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Quote
from shopsync.pricing.pricer import Marked, Pricer, Taxes
from shopsync.pricing.private_inputs import PrivateInputs
from shopsync.pricing.usual_rates import is_upside_down
from shopsync.settings.pricing import ChannelRules, Pricing
from shopsync.settings.values import short_digest
from shopsync.wordpress.prices import shop_prices
from shopsync.wordpress.records import Product, Variation
from shopsync.wordpress.tax_rates import TaxFactors
from shopsync.wordpress.units import PriceBasis, Units

Item = Product | Variation
_ONE = Decimal(1)


class Conditions(NamedTuple):
    """All that a site's prices depend on, besides the settings and the products."""

    shop: Units
    site: Units
    # How many decimals the site shows.
    digits: int
    # The exchange rates in force, and words that tell their age if they are too old.
    rates: Mapping[str, Decimal]
    staleness: str
    # Each site's tax factors. They are None where they are not needed, or the site has taxes off.
    shop_taxes: TaxFactors | None = None
    site_taxes: TaxFactors | None = None
    # Why the tax factors are not known.
    fault: str = ""
    # Whether a person has typed the rates, and nobody has yet approved prices that were made from them.
    are_rates_unproven: bool = False


class Prices(NamedTuple):
    """An item's prices on the site. Each is a decimal, or empty for none."""

    regular: str = ""
    sale: str = ""
    # This is what a shopper is charged.
    current: str = ""
    # Why the item can't be given a price.
    fault: str = ""


class _Inputs(NamedTuple):
    """What one item's prices are made from. Many items have the same, and are priced only once."""

    regular: str
    sale: str
    current: str
    own_cost: str | None
    # A variation that lacks one of these two has its product's.
    cost: str | None
    advertised: str | None
    labels: frozenset[Label]
    is_cost_marked: bool
    # This is the shop's slug, or None if the item is not taxed.
    tax_class: str | None


class RecordPricer:
    """Prices products for one site, under one set of conditions."""

    def __init__(
        self,
        pricing: Pricing,
        rules: ChannelRules,
        conditions: Conditions,
        former_names: FormerNames | None,
        tax_class_for: Callable[[str], str] = str,
    ) -> None:
        """`tax_class_for` gives the site's slug for one of the shop's tax classes. By default that is the same.

        The caller refreshes `former_names` after it has read the records to price.
        """
        self._former_names = former_names
        self._pricing, self._conditions, self._tax_class_for = pricing, conditions, tax_class_for
        self._is_by_cost = rules.base == "cost"
        self._cost_mark = pricing.currency_marks.get(pricing.cost_key, "")
        self.basis = PriceBasis.of(conditions.site)
        self.currency = currency = conditions.site.currency or "USD"  # as in WooCommerce
        money = Money(str(conditions.shop.currency), 0, conditions.rates)
        cost_currency = pricing.source_currency or money.shop_currency
        base_currency = cost_currency if self._is_by_cost else None
        self._digits = digits = min(conditions.digits, digits_of(currency))
        self._pricer = Pricer(pricing, rules, money, base_currency, currency, digits=digits)
        foreign = {money.shop_currency, *([cost_currency] if rules.uses_cost else [])} - {currency}
        # The currencies that the table of exchange rates must have.
        self.currencies = sorted({*foreign, currency}) if foreign else []
        # Why nothing can be priced, and why no new price may be made.
        self.fault = conditions.fault or self._pricer.no_price_reason
        self.staleness = (
            f"the table of exchange rates {conditions.staleness}" if foreign and conditions.staleness else ""
        )
        self.has_doubtful_rate = not self.fault and any(
            is_upside_down(one, currency, money.rate(one, currency), is_typed=conditions.are_rates_unproven)
            for one in foreign
        )
        taxes = conditions.shop.adds_tax, self.basis, conditions.shop_taxes, conditions.site_taxes
        # This changes whenever any price may.
        self.signature = short_digest(
            f"{self._pricer.basis} {taxes} {self.fault} {bool(self.staleness)} {pricing.model_dump_json()}"
        )
        self.labels = self._pricer.labels
        self._money = money
        self._labels_naming = lru_cache(maxsize=4096)(lambda *term: self.labels.intersection(term_labels(*term)))
        self._prices = lru_cache(maxsize=4096)(self._work_out)

    @property
    def summary(self) -> str:
        """What the rules start from, as in "100 PLN net in the shop is 28.00 EUR gross there"."""
        amount = 100 * self._money.rate(None, self.currency) * self._taxes("").advertised
        shop, site = ("net" if one.adds_tax else "gross" for one in (self._conditions.shop, self._conditions.site))
        return f"100 {self._money.shop_currency} {shop} in the shop is {amount:.2f} {self.currency} {site} there"

    @property
    def lacks_standard_rate(self) -> bool:
        """Whether tax is to be added or taken off by the rates of a site that has none for the standard class."""
        tables = self._conditions.shop_taxes, self._conditions.site_taxes
        return any(factors is not None and "" not in factors for factors in tables)

    def prices(self, product: Product, private: PrivateInputs) -> dict[str, Prices]:
        """Returns the prices of a product, or else of its variations, by their IDs as text. A group has none."""
        return {str(item.id): self._prices(inputs) for item, inputs in self._inputs(product, private)}

    def fee(self, product: Product, amount: str) -> str:
        """Returns a product's fee in the site's currency and tax basis. The rules are for prices, and don't apply."""
        taxes = self._taxes(product.tax_class if product.tax_status == "taxable" else None)
        exact = stored_amount(amount, "fee") * self._money.rate(None, self.currency) * taxes.advertised
        return f"{exact.quantize(_ONE.scaleb(-self._digits), ROUND_HALF_UP):f}"

    def explain(self, product: Product, private: PrivateInputs) -> Iterator[tuple[int, list[Quote] | str]]:
        """Yields each item's ID, with the quotes of its regular price and any sale price, or why it has no price."""
        for item, inputs in self._inputs(product, private):
            if fault := self.fault or self.staleness or self._prices(inputs).fault:
                yield item.id, fault
            elif not inputs.regular:
                yield item.id, "it has no price in the shop"
            else:
                yield item.id, list(filter(None, self._quotes(inputs)))

    def _inputs(self, product: Product, private: PrivateInputs) -> Iterator[tuple[Item, _Inputs]]:
        has_parts = "variable" in product.type or product.type == "grouped"
        items: list[Item] = [*product.variations] if has_parts else [product]
        labels = self._labels_of(product) if self.labels else frozenset()
        cost_key, advertised_key = self._pricing.cost_key, self._pricing.advertised_key
        for item in items:
            own_cost = private.get((item.id, cost_key))
            cost = own_cost or private.get((product.id, cost_key))
            is_marked = bool(private.get((item.id if own_cost else product.id, self._cost_mark)))
            advertised = private.get((item.id, advertised_key)) or private.get((product.id, advertised_key))
            tax_class = product.tax_class if item.tax_class == "parent" else item.tax_class
            taxed_as = tax_class if product.tax_status == "taxable" else None
            yield item, _Inputs(*shop_prices(item), item.price, own_cost, cost, advertised, labels, is_marked, taxed_as)

    def _labels_of(self, product: Product) -> frozenset[Label]:
        """Returns the labels by which the rules name the product's categories and brands, or those above them."""
        labels: frozenset[Label] = frozenset()
        for group, terms in (("categories", product.categories), ("brands", product.brands)):
            for term in terms:
                for one in (term, *term.ancestors):
                    labels |= self._labels_naming(group, one.id, one.slug, one.name)
                    if self._former_names:
                        labels |= self._former_names.of(group, one.id)
        return labels

    def _work_out(self, inputs: _Inputs) -> Prices:
        if not inputs.regular:  # What the shop does not sell, the site does not sell either.
            return Prices()
        try:
            regular, sale = self._quotes(inputs)
            if not inputs.current:
                current = None
            elif self._is_by_cost or _is_same(inputs.current, inputs.regular):
                current = regular
            elif inputs.sale and _is_same(inputs.current, inputs.sale):
                current = sale or regular
            else:  # A plugin has set the price that is charged.
                current = self._quote(inputs.current, inputs)
        except NoPriceError as error:
            return Prices(fault=str(error))
        return Prices(*(f"{quote.price:f}" if quote else "" for quote in (regular, sale, current)))

    def _quotes(self, inputs: _Inputs) -> tuple[Quote, Quote | None]:
        """Returns the quotes of the regular price and of the sale price, if the rules leave room for a sale."""
        if self._is_by_cost:
            return self._quote(inputs.own_cost, inputs), None
        regular, sale = self._quote(inputs.regular, inputs), None
        if inputs.sale and stored_amount(inputs.sale, "sale price") < regular.base:
            with suppress(NoPriceError):
                sale = self._quote(inputs.sale, inputs, below=regular.price)
        return regular, sale

    def _quote(self, base: str | None, inputs: _Inputs, below: Decimal | None = None) -> Quote:
        what = "cost" if self._is_by_cost else "price"
        others, taxes = (inputs.cost, inputs.advertised, inputs.labels), self._taxes(inputs.tax_class)
        marked = Marked(base=self._is_by_cost and inputs.is_cost_marked, cost=inputs.is_cost_marked)
        return self._pricer.quote_amount(base, what, *others, marked, taxes=taxes, below=below)

    def _taxes(self, tax_class: str | None) -> Taxes:
        """Returns the factors that put the shop's amounts on the site's tax basis.

        Tax is taken off at the shop's rate and added at the site's. If either has taxes off, the other's rate serves.
        A cost is net, so it gains the tax that the site's prices include.
        """
        if tax_class is None:
            return Taxes()
        conditions = self._conditions
        shop, site = conditions.shop, conditions.site
        at_shop = _factor(conditions.shop_taxes, tax_class)
        on_site = _factor(conditions.site_taxes, self._tax_class_for(tax_class))
        of_cost = (on_site or _ONE) if site.prices_include_tax else _ONE
        of_price = _ONE
        if shop.adds_tax and not site.adds_tax:
            of_price = on_site or at_shop or _ONE
        elif site.adds_tax and not shop.adds_tax:
            of_price = _ONE / (at_shop or on_site or _ONE)
        return Taxes(of_cost if self._is_by_cost else of_price, of_cost, of_price)


def _factor(factors: TaxFactors | None, tax_class: str) -> Decimal | None:
    """Returns a class's tax factor, or None if the site's rates do not count. A class with no rate is not taxed."""
    return None if factors is None else factors.get(tax_class, _ONE)


def _is_same(one: str, other: str) -> bool:
    return stored_amount(one, "price") == stored_amount(other, "price")
