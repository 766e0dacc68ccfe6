"""Works out a price from a base amount, and the thresholds for buyers' offers. It uses `Decimal`, and does no I/O."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from shopsync.core.errors import ShopsyncError
from shopsync.settings.pricing import LARGEST_AMOUNT, ChannelRules, Markup, Offers, PriceRules, Rounding

_ZERO, _ONE, _HUNDRED = Decimal(0), Decimal(1), Decimal(100)
# A division leaves noise in the last digits, which must not tip a price over a step.
_FINEST = Decimal("1e-12")
_OUT_OF_RANGE = "its price is out of range"
_NO_ROOM = "the rules allow no sale price below its regular price"
_MODES = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_UP}


class NoPriceError(ShopsyncError):
    """A product can't be given a price. The message never quotes an amount, since costs are private."""

    code = "no_price"


class Thresholds(NamedTuple):
    """The amounts at which a marketplace accepts or rejects a buyer's offer without asking the seller."""

    accept: Decimal
    reject: Decimal


class QuoteInputs(Struct, frozen=True, gc=False):
    """The figures that one product's price is worked out from."""

    base: Decimal
    markup: Markup
    # The exchange rate from the base's currency to the price's.
    rate: Decimal = _ONE
    # The cost and the advertised minimum are in the price's currency, and 0 if there is none.
    cost: Decimal = _ZERO
    advertised: Decimal = _ZERO
    # The factor that puts the base on the price's tax basis, such as 1.23 to add 23%.
    tax: Decimal = _ONE
    # A sale price must be lower than this, its regular price.
    below: Decimal | None = None


class Quote(Struct, frozen=True, gc=False):
    """A price, with its value after each stage of the pipeline."""

    base: Decimal
    currency: Decimal
    # This is None if no tax is added or taken off.
    tax: Decimal | None
    markup: Decimal
    rounding: Decimal
    floor: Decimal
    advertised: Decimal
    price: Decimal
    offers: Thresholds | None


class Pipeline:
    """Applies one set of price rules: conversion, tax, markup, rounding, floor, advertised minimum and limits."""

    def __init__(self, rules: PriceRules, digits: int) -> None:
        self._unit = unit = Decimal(1).scaleb(-digits)
        self._floor = rules.floor
        self._mode = _MODES[rules.rounding.direction]
        self._step, self._ending = _grid(rules.rounding, unit)
        limits = rules if isinstance(rules, ChannelRules) else ChannelRules()
        self._offers = limits.offers
        self._lowest = self._at_least(limits.min_price or unit)
        self._highest = limits.max_price and limits.max_price.quantize(unit, ROUND_FLOOR)
        self._minimums = lru_cache(maxsize=4096)(self._minimums_for)

    def quote(self, inputs: QuoteInputs) -> Quote:
        """Works out one price, or raises NoPriceError.

        A base of 10.00 at a rate of 4.30 is 43.00. A markup of 20% makes it 51.60, and rounding up to an ending of .99
        makes it 51.99. If the cost is 50.00 and the floor is 10% over cost, the price is raised to 55.00, and not
        rounded again.
        """
        base, markup = inputs.base, inputs.markup
        if base <= 0:
            raise NoPriceError("its base is zero")
        converted = base * inputs.rate
        taxed = None if inputs.tax == _ONE else converted * inputs.tax
        marked_up = (taxed or converted) * (_HUNDRED + markup.percent) / (_HUNDRED - markup.margin) + markup.fixed
        if marked_up <= 0:
            raise NoPriceError("its markup leaves nothing")
        if marked_up >= LARGEST_AMOUNT:
            raise NoPriceError(_OUT_OF_RANGE)
        floor, advertised, least = self._minimums(inputs.cost, inputs.advertised)
        rounded = floored = allowed = price = self._rounded(marked_up)
        if rounded < least:
            floored, allowed, price = max(rounded, floor), max(rounded, floor, advertised), least
        if self._highest is not None and price > self._highest:
            if least > self._highest:
                raise NoPriceError("its floor or advertised minimum is above max_price")
            price = self._highest
        if inputs.below is not None and price >= inputs.below:
            price = self._next_below(inputs.below, least)
        offers = self._thresholds(self._offers, price, least) if self._offers else None
        return Quote(base, converted, taxed, marked_up, rounded, floored, allowed, price, offers)

    def quote_free(self, inputs: QuoteInputs) -> Quote:
        """Works out the price of something that is given away. It stays free, unless a minimum applies to it."""
        floor, advertised, least = self._minimums(inputs.cost, inputs.advertised)
        price = least if floor or advertised or least > self._unit else _ZERO
        if inputs.below is not None and price >= inputs.below:
            raise NoPriceError(_NO_ROOM)
        return Quote(_ZERO, _ZERO, None, _ZERO, _ZERO, floor, max(floor, advertised), price, None)

    def _next_below(self, regular: Decimal, least: Decimal) -> Decimal:
        """Returns the highest rounded price that is lower than `regular`: with an ending of .99, 9.99 for 10.99."""
        steps = ((regular - self._unit - self._ending) / self._step).to_integral_value(ROUND_FLOOR)
        on_grid = (steps * self._step + self._ending).quantize(self._unit, ROUND_FLOOR)
        if on_grid <= 0 or least >= regular:
            raise NoPriceError(_NO_ROOM)
        return max(on_grid, least)

    def _minimums_for(self, cost: Decimal, advertised: Decimal) -> tuple[Decimal, Decimal, Decimal]:
        """Returns the floor, the advertised minimum, and the lowest allowed price, which also respects `min_price`."""
        if max(floor := self._floor_for(cost), advertised) >= LARGEST_AMOUNT:
            raise NoPriceError(_OUT_OF_RANGE)
        floor, advertised = floor and self._at_least(floor), advertised and self._at_least(advertised)
        return floor, advertised, max(floor, advertised, self._lowest)

    def _rounded(self, amount: Decimal) -> Decimal:
        """Rounds an amount to a whole number of steps plus the ending, and never to zero.

        With a step of 5 and an ending of 4.99, 51.60 goes up to 54.99, or down to 49.99.
        """
        steps = ((amount.quantize(_FINEST) - self._ending) / self._step).to_integral_value(self._mode)
        on_grid = steps * self._step + self._ending if steps > 0 else self._ending or self._step
        return on_grid.quantize(self._unit, self._mode) or self._unit

    def _floor_for(self, cost: Decimal) -> Decimal:
        amount, percent = self._floor.amount or _ZERO, self._floor.over_cost_percent
        return amount if percent is None else max(amount, cost * (_HUNDRED + percent) / _HUNDRED)

    def _at_least(self, amount: Decimal) -> Decimal:
        """Rounds an amount up to the currency's smallest unit: 10.001 becomes 10.01."""
        return amount.quantize(_FINEST).quantize(self._unit, ROUND_CEILING)

    def _thresholds(self, offers: Offers, price: Decimal, least: Decimal) -> Thresholds | None:
        """Returns the thresholds for buyers' offers, or None if no offer below the price could be accepted.

        For a price of 100, with 70% to reject and 90% to accept, they are 70 and 90. Neither is below `least`, the
        lowest allowed price: if that is 75, they are 75 and 90.
        """
        reject = max(self._at_least(price * offers.reject_percent / _HUNDRED), least)
        accept = max(self._at_least(price * offers.accept_percent / _HUNDRED), reject + self._unit)
        return Thresholds(accept, reject) if accept < price else None


def _grid(rounding: Rounding, unit: Decimal) -> tuple[Decimal, Decimal]:
    """Returns the step and the ending that prices are rounded to. An ending alone, such as .99, has a step of 1."""
    return rounding.step or (Decimal(1) if rounding.ending else unit), rounding.ending or _ZERO
