"""Explains how a product's prices are worked out, stage by stage, for `shopsync price`."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Protocol

from msgspec import Struct
from msgspec.structs import asdict

from shopsync.catalogue.scope import Label
from shopsync.core.errors import UnreadableError
from shopsync.pricing.inputs import PricingInput, PricingInputReader, ShopTables, read_options
from shopsync.pricing.pipeline import NoPriceError, Quote
from shopsync.store.store import Store

_SHOWN_DECIMALS = 6


class PriceBreakdown(Struct):
    """How one price of a product or variation was worked out, or why it has none."""

    id: int
    # "repricing", "repricing, sale price" or the name of a mirror or marketplace.
    purpose: str
    currency: str
    # The value after each stage.
    stages: dict[str, Decimal]
    # Why there is no price.
    skipped: str | None = None


class Explainer(Protocol):
    """An object that can show how it prices products. `keys` and `labels` are the meta keys and terms that it needs."""

    keys: list[str]
    labels: set[Label]

    def explain(self, item: PricingInput, product: PricingInput, /) -> Iterable[Quote]:
        """Return the quote for the item's regular price, and then that for any sale price."""


async def break_down(
    tables: ShopTables,
    ids: list[int],
    explainer: Explainer,
    purpose: str,
    currency: str | None = None,
    *,
    store: Store,
) -> list[PriceBreakdown]:
    """Return a breakdown of each price that these products or variations would get.

    A variable product's ID includes its variations. With no `currency`, the prices are in the shop's currency.
    """
    currency = currency or (await read_options(tables)).currency
    return [
        breakdown
        async for page in PricingInputReader(tables, explainer.keys, explainer.labels, store=store).pages(ids)
        for product in page
        for item in (product, *product.variations)
        if item.id in ids or product.id in ids
        for breakdown in _work_out(explainer, item, product, purpose, currency)
    ]


def _work_out(
    explainer: Explainer, item: PricingInput, product: PricingInput, purpose: str, currency: str
) -> list[PriceBreakdown]:
    """Return a breakdown of the regular price and of any sale price, or one that says why there is no price."""
    try:
        return breakdowns_of(item.id, purpose, currency, explainer.explain(item, product))
    except (NoPriceError, UnreadableError) as error:
        return breakdowns_of(item.id, purpose, currency, str(error))


def breakdowns_of(item_id: int, purpose: str, currency: str, outcome: Iterable[Quote] | str) -> list[PriceBreakdown]:
    """Return the breakdowns of the quotes of a regular and any sale price, or of the reason why there are none."""
    if isinstance(outcome, str):
        return [PriceBreakdown(item_id, purpose, currency, {}, outcome)]
    quotes = zip((purpose, f"{purpose}, sale price"), outcome, strict=False)
    return [PriceBreakdown(item_id, one, currency, _stages(quote)) for one, quote in quotes]


def _stages(quote: Quote) -> dict[str, Decimal]:
    """Return a quote's value after each stage, rounded to six decimals if it has more."""
    stages = asdict(quote)
    if quote.tax is None:
        del stages["tax"]
    if offers := stages.pop("offers"):
        stages |= {"auto_accept": offers.accept, "auto_reject": offers.reject}
    return {name: _shortened(value) for name, value in stages.items()}


def _shortened(value: Decimal) -> Decimal:
    """Round a value that has over six decimals, as after a division: to two if the next four are zeros, or to six.

    A value with one decimal gets two, as money has.
    """
    decimals = -int(value.as_tuple().exponent)
    if decimals != 1 and decimals <= _SHOWN_DECIMALS:
        return value
    cents, rounded = round(value, 2), round(value, _SHOWN_DECIMALS)
    return cents if cents == rounded else rounded
