"""Finds a product's base amount, markup, cost and advertised minimum, and has `Pipeline` work out its price."""

from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from shopsync.catalogue.scope import Label, wanted_labels
from shopsync.core.errors import UnavailableError
from shopsync.pricing.inputs import PricingInput
from shopsync.pricing.money import Money, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Pipeline, Quote, QuoteInputs
from shopsync.settings.pricing import Markup, PriceRules, Pricing, ProductSelection, TermNames
from shopsync.settings.sections import Rules


def _labels(group: str, names: TermNames) -> set[Label]:
    return wanted_labels(Rules.model_validate({group: names})) if names else set()


def _own_or_inherited(item: PricingInput, product: PricingInput, key: str) -> str | None:
    """Reads a cost or advertised minimum. A variation with none of its own inherits its product's."""
    return item.meta.get(key) or product.meta.get(key)


class Selector:
    """Tells which products the `include` and `exclude` settings let in."""

    def __init__(self, selection: ProductSelection) -> None:
        self._include = wanted_labels(selection.include) if selection.include else set()
        self._exclude = wanted_labels(selection.exclude) if selection.exclude else set()
        self.labels = self._include | self._exclude

    def admits(self, item: PricingInput) -> bool:
        if not self.labels:
            return True
        labels = item.traits.labels | {("ids", item.id), ("ids", item.product_id)}
        return labels.isdisjoint(self._exclude) and not (self._include and labels.isdisjoint(self._include))


class Taxes(NamedTuple):
    """The factors that put a base, a cost and an advertised minimum on the price's tax basis, as 1.23 adds 23%."""

    base: Decimal = Decimal(1)
    cost: Decimal = Decimal(1)
    advertised: Decimal = Decimal(1)


class Marked(NamedTuple):
    """Whether a base and a cost have a currency mark, and so are in the shop's currency."""

    base: bool = False
    cost: bool = False


_UNMARKED = Marked()


class Pricer:
    """Prices products by one set of rules and one table of exchange rates. A currency of None means the shop's."""

    def __init__(
        self,
        pricing: Pricing,
        rules: PriceRules,
        money: Money,
        base_currency: str | None,
        currency: str | None,
        *,
        digits: int | None = None,
    ) -> None:
        """`digits` is how many decimals prices have, if not as many as their currency."""
        self._cost_key, self._advertised_key = pricing.cost_key, pricing.advertised_key
        self._markup = rules.markup
        self._markups = [
            (_labels("categories", rule.categories), _labels("brands", rule.brands), rule) for rule in rules.markups
        ]
        self._by_brand = {
            label: amount for name, amount in pricing.advertised_by_brand.items() for label in _labels("brands", [name])
        }
        self.labels: set[Label] = set(self._by_brand).union(*(one | other for one, other, _ in self._markups))
        self._uses_cost = rules.floor.over_cost_percent is not None
        self._marks = pricing.currency_marks if base_currency or self._uses_cost else {}
        self.keys = [pricing.advertised_key, *([pricing.cost_key] if self._uses_cost else []), *self._marks.values()]

        self._base_rate = self._shop_rate = self._cost_rate = Decimal(0)
        # Why nothing can be priced, if a rate is missing. It is not raised here, since quantities must still be sent.
        self.no_price_reason = ""
        try:
            self._base_rate, self._shop_rate = money.rate(base_currency, currency), money.rate(None, currency)
            self._cost_rate = money.rate(pricing.source_currency, currency) if self._uses_cost else Decimal(0)
        except UnavailableError as error:
            self.no_price_reason = str(error)
        self.digits = money.digits(currency) if digits is None else digits
        self._pipeline = Pipeline(rules, self.digits)
        self._other_inputs = lru_cache(maxsize=4096)(self._other_inputs_for)
        self._quote = lru_cache(maxsize=4096)(self._work_out)
        # All that a price depends on, besides the settings and the product.
        self.basis = f"{money.shop_currency} {self.digits} {self._base_rate} {self._shop_rate} {self._cost_rate}"

    def quote(self, item: PricingInput, product: PricingInput, base: str | None, what: str, key: str | None) -> Quote:
        """Prices a product or variation from the meta value `base`. `what` names that value in errors, as "cost".

        `key` is the meta key of `base` if that is a cost or source price, and None if it is a price of the shop's.
        """
        cost = _own_or_inherited(item, product, self._cost_key) if self._uses_cost else None
        advertised = _own_or_inherited(item, product, self._advertised_key)
        marked = _UNMARKED
        if self._marks:
            marked = Marked(self._is_marked(item, product, key), self._is_marked(item, product, self._cost_key))
        return self._quote(base, what, cost, advertised, item.traits.labels, marked)

    def _is_marked(self, item: PricingInput, product: PricingInput, key: str | None) -> bool:
        """Whether an amount has a currency mark. A variation that inherits the amount inherits its currency."""
        if key not in self._marks:
            return False
        holder = item if item.meta.get(key) else product
        return bool(holder.meta.get(self._marks[key]))

    def quote_amount(
        self,
        base: str | None,
        what: str,
        cost: str | None,
        advertised: str | None,
        labels: frozenset[Label],
        marked: Marked,
        *,
        taxes: Taxes,
        below: Decimal | None,
    ) -> Quote:
        """Prices stored amounts for a site that may have another tax basis. A price of 0 is taken to be meant.

        With `below`, the result is a sale price, and is lower than that.
        """
        amount = self._base_amount(base, what, may_be_free=what == "price")
        cost = cost if self._uses_cost else None
        markup, rate, own_cost, minimum = self._other_inputs(cost, advertised, labels, marked)
        inputs = QuoteInputs(amount, markup, rate, own_cost * taxes.cost, minimum * taxes.advertised, taxes.base, below)
        return self._pipeline.quote(inputs) if amount else self._pipeline.quote_free(inputs)

    def _work_out(
        self,
        base: str | None,
        what: str,
        cost: str | None,
        advertised: str | None,
        labels: frozenset[Label],
        marked: Marked,
    ) -> Quote:
        amount = self._base_amount(base, what, may_be_free=False)
        return self._pipeline.quote(QuoteInputs(amount, *self._other_inputs(cost, advertised, labels, marked)))

    def _base_amount(self, base: str | None, what: str, *, may_be_free: bool) -> Decimal:
        if self.no_price_reason:
            raise NoPriceError(self.no_price_reason)
        if not (base or "").strip():
            raise NoPriceError(f"it has no {what}")
        if not ((amount := stored_amount(base, what)) or may_be_free):
            raise NoPriceError(f"its {what} is zero")
        return amount

    def _other_inputs_for(
        self, cost: str | None, advertised: str | None, labels: frozenset[Label], marked: Marked
    ) -> tuple[Markup, Decimal, Decimal, Decimal]:
        """Returns the markup, rate, cost and advertised minimum. Most products share these, so they are cached."""
        matching = (
            rule
            for categories, brands, rule in self._markups
            if all(not wanted or wanted & labels for wanted in (categories, brands))
        )
        converted_cost = self._converted_cost(cost, is_marked=marked.cost)
        if self._uses_cost and not converted_cost:
            raise NoPriceError("it has no cost, which its floor needs")
        rate = self._shop_rate if marked.base else self._base_rate
        return next(matching, self._markup), rate, converted_cost, self._minimum(advertised, labels)

    def floor_cost(self, item: PricingInput, product: PricingInput) -> Decimal:
        """Returns the cost that the floor is made from, in the price's currency. It is 0 if the floor needs none."""
        stored = _own_or_inherited(item, product, self._cost_key) if self._uses_cost else None
        return self._converted_cost(stored, is_marked=self._is_marked(item, product, self._cost_key))

    def _converted_cost(self, stored: str | None, *, is_marked: bool) -> Decimal:
        return stored_amount(stored, "cost") * (self._shop_rate if is_marked else self._cost_rate)

    def advertised_minimum(self, item: PricingInput, product: PricingInput) -> Decimal:
        return self._minimum(_own_or_inherited(item, product, self._advertised_key), item.traits.labels)

    def _minimum(self, stored: str | None, labels: Iterable[Label]) -> Decimal:
        """Returns the advertised minimum in the price's currency: `stored`, or else the highest set for its brands."""
        of_brands = (self._by_brand[label] for label in labels if label in self._by_brand)
        return (stored_amount(stored, "advertised minimum") or max(of_brands, default=Decimal(0))) * self._shop_rate
