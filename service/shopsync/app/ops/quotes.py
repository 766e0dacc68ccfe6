"""Explains how a product's prices are worked out, stage by stage, for `shopsync price`."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict

from shopsync.app.runtime.service import Service
from shopsync.catalogue.scope import Label
from shopsync.core.errors import NotFoundError, UnreadableError, UsageError
from shopsync.pricing.inputs import PricingInput, PricingInputReader, ShopTables, read_options
from shopsync.pricing.pipeline import NoPriceError, Quote

_SHOWN = Decimal("1e-6")


class PriceBreakdown(Struct):
    """How one price of a product or variation was worked out, or why it has none."""

    id: int
    # "repricing", "repricing, sale price" or a marketplace's name.
    purpose: str
    currency: str
    # The value after each stage.
    stages: dict[str, Decimal]
    # Why there is no price.
    skipped: str | None = None


async def price_breakdowns(service: Service, sku: str) -> list[PriceBreakdown]:
    """Work out each price that repricing and the marketplaces would give to the products with this SKU."""
    prices, found = service.prices, list[PriceBreakdown]()
    if not (tables := prices.tables):
        raise UsageError("this needs [repricing] or a marketplace in the settings")
    ids, shop_currency = await tables.ids_with_sku(sku), (await read_options(tables)).currency
    if prices.repricer:
        updater = await prices.repricer.updater()
        for goods, product in await _read(tables, ids, updater.keys, updater.labels):
            found += _work_out(goods, "repricing", shop_currency, partial(updater.explain, goods, product))
    for name, marketplace in prices.marketplaces.items():
        appraiser, currency = await marketplace.appraiser(), service.settings.marketplaces[name].currency
        for goods, product in await _read(tables, ids, appraiser.keys, appraiser.labels):
            found += _work_out(goods, name, currency or shop_currency, partial(appraiser.explain, goods, product))
    if not found:
        raise NotFoundError(f"no product has the SKU {sku!r}")
    return found


async def _read(
    tables: ShopTables, ids: list[int], keys: list[str], labels: set[Label]
) -> list[tuple[PricingInput, PricingInput]]:
    """Load the pricing inputs of these IDs, each paired with its product's.

    A variable product's ID stands for its variations too.
    """
    return [
        (goods, product)
        async for page in PricingInputReader(tables, keys, labels).pages(ids)
        for product in page
        for goods in (product, *product.variations)
        if goods.id in ids or product.id in ids
    ]


def _work_out(
    goods: PricingInput, purpose: str, currency: str, quotes: Callable[[], Iterable[Quote]]
) -> list[PriceBreakdown]:
    """Return a breakdown of the regular price and of any sale price, or one that says why there is no price."""
    try:
        purposes = (purpose, f"{purpose}, sale price")
        return [
            PriceBreakdown(goods.id, one, currency, _stages(quote))
            for one, quote in zip(purposes, quotes(), strict=False)
        ]
    except (NoPriceError, UnreadableError) as error:
        return [PriceBreakdown(goods.id, purpose, currency, {}, str(error))]


def _stages(quote: Quote) -> dict[str, Decimal]:
    """Return a quote's value after each stage, rounded to six decimals if it has more."""
    stages = asdict(quote)
    if offers := stages.pop("offers"):
        stages |= {"auto_accept": offers.accept, "auto_reject": offers.reject}
    return {
        name: value if value.quantize(_SHOWN) == value else value.quantize(_SHOWN) for name, value in stages.items()
    }
