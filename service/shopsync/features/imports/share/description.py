"""Describes a product's offers, for `shopsync record` and the dashboard, and its margins, for `shopsync price`."""

from collections.abc import Iterator

from shopsync.features.imports.apply.ledger import OFFERS, CombinedOffers, Ledger
from shopsync.features.imports.map.rows import STALE
from shopsync.features.imports.share.margins import Margins
from shopsync.features.imports.share.offers import OfferRules
from shopsync.features.imports.share.ownership import Ownership
from shopsync.features.imports.share.reports import OfferReport
from shopsync.framework.parts import Parts
from shopsync.pricing.breakdowns import PriceBreakdown, break_down
from shopsync.pricing.inputs import PricingInput, PricingInputReader, ShopTables, read_options
from shopsync.pricing.money import Money
from shopsync.pricing.pipeline import Quote
from shopsync.settings import Settings
from shopsync.wordpress.quantities import plain_quantity
from shopsync.writer.changes import TIE
from shopsync.writer.conventions import from_meta, ledger_key
from shopsync.writer.ties import names_another_post

_PRICE, _STOCK = "regular_price", "stock_quantity"


class _MarginExplainer:
    """Explains the prices that one import's margin rules make: of its products, or of those whose best offer is its."""

    def __init__(self, settings: Settings, name: str, money: Money) -> None:
        self._name, self._is_supplier = name, settings.imports[name].supplier
        self._margins = margins = Margins(settings, name, money)
        self.keys, self.labels = [*margins.keys, ledger_key(name), OFFERS], margins.labels

    def explain(self, item: PricingInput, product: PricingInput) -> list[Quote]:
        is_winner = from_meta(item.meta.get(OFFERS), CombinedOffers).winner == self._name
        is_ours = is_winner if self._is_supplier else item.meta.get(ledger_key(self._name))
        return self._margins.quotes(item, product) if is_ours and not item.variations else []


async def break_down_margins(parts: Parts, name: str, ids: list[int]) -> list[PriceBreakdown]:
    """Explains the prices that an import's own rules give to these products or variations, if it has any."""
    if not parts.settings.imports[name].price:
        return []
    money = await parts.rates.money(await read_options(parts.tables))
    explainer = _MarginExplainer(parts.settings, name, money)
    return await break_down(parts.tables, ids, explainer, f"import:{name}", store=parts.store)


async def offers_for(settings: Settings, tables: ShopTables, product_id: int) -> list[OfferReport]:
    """Reads from the shop the offers for a product and for its variations, with those that have fallen out."""
    rules = OfferRules(settings)
    views = {name: Ownership(settings, name, (_PRICE, _STOCK)) for name in settings.suppliers}
    reader = PricingInputReader(tables, [*map(ledger_key, settings.imports), OFFERS, TIE, "_sku"], ())
    return [
        report
        async for page in reader.pages([product_id])
        for product in page
        for item in (product, *product.variations)
        if not names_another_post(item.meta.get(TIE), item.id)
        for report in _reports(rules, views, item)
    ]


def _reports(rules: OfferRules, views: dict[str, Ownership], item: PricingInput) -> Iterator[OfferReport]:
    keys = {name: ledger_key(name) for name in views}
    ledgers = {name: from_meta(item.meta[key], Ledger) for name, key in keys.items() if item.meta.get(key)}
    combined = from_meta(item.meta.get(OFFERS), CombinedOffers)
    counted = rules.counted(rules.giving_stock(rules.live(ledgers)))
    for name, ledger in ledgers.items():
        offer = ledger.offer or {}
        if not (ledger.left or offer or (ledger.offer is not None and ledger.stock is not None)):
            continue  # It is a variable product's own row, or from before the import became a supplier.
        # A plain import that listed the product first keeps its price or stock, whatever the offers are.
        rivals = views[name].ledgers_in(item.meta)
        owned = {field for field in (_PRICE, _STOCK) if views[name].rival_owning(field, "", ledger, rivals)}
        yield OfferReport(
            id=item.id,
            sku=item.meta.get("_sku") or "",
            supplier=name,
            state="stale" if ledger.left == STALE else "dropped" if ledger.left else "current",
            cost=offer.get(rules.cost),
            price=offer.get(rules.source) or offer.get("regular_price"),
            sale_price=offer.get(rules.source_sale) or offer.get("sale_price"),
            stock_quantity=None if ledger.stock is None else plain_quantity(ledger.stock),
            stock_status=offer.get("stock_status"),
            gives_price=name == combined.winner and _PRICE not in owned,
            gives_stock=name in counted and combined.stock is not None and _STOCK not in owned,
        )
