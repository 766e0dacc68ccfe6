"""Replaces the stored prices in a record by an export's: those that the storefront shows, or those of its rules."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

from shopsync.catalogue.term_memory import FormerNames
from shopsync.core.errors import ShopsyncError
from shopsync.features.exports.storefront import Storefront
from shopsync.pricing.money import digits_of, stored_amount
from shopsync.pricing.pipeline import NoPriceError
from shopsync.pricing.private_inputs import PrivateInputs
from shopsync.pricing.record_pricer import Conditions, RecordPricer
from shopsync.settings import Settings
from shopsync.settings.exports import Tax
from shopsync.settings.pricing import ChannelRules
from shopsync.wordpress.prices import shop_prices
from shopsync.wordpress.records import Product
from shopsync.wordpress.tax_rates import TaxFactors, TaxRate
from shopsync.wordpress.units import Units

# WooCommerce works out each tax to this precision before it rounds it.
_TAX_PRECISION = Decimal("0.000001")


class UnknownPricesError(ShopsyncError):
    """No price can be worked out, as when the tax rates or an exchange rate are unknown."""


class TaxChange(NamedTuple):
    """The rates to take off a stored price, those to add, and whether the result includes tax."""

    taken_off: list[TaxRate]
    added: list[TaxRate]
    includes_tax: bool


class ExportPricer:
    """Prices one export's products, for records that state one currency and tax basis."""

    def __init__(
        self,
        settings: Settings,
        name: str,
        units: Units,
        storefront: Storefront,
        rates: Mapping[str, Decimal],
        former_names: FormerNames | None = None,
    ) -> None:
        export = settings.exports[name]
        if not units.currency:
            raise UnknownPricesError("the source does not tell its currency: let its user read WooCommerce's settings")
        self.currency = export.currency or units.currency
        self._is_stored_with_tax = bool(units.prices_include_tax)
        self._taken_off, self._added, self._includes_tax = tax_change(export.tax_basis, units, storefront)
        self._rounds_each_rate = bool(storefront.tax and storefront.tax.rounds_each_rate)
        digits = digits_of(self.currency)
        if self.currency == units.currency and storefront.digits is not None:
            digits = storefront.digits
        self._smallest_coin = Decimal(1).scaleb(-digits)
        self._shown = lru_cache(maxsize=16384)(self._work_out)
        self.by_rules: RecordPricer | None = None
        if export.price or self.currency != units.currency:
            site = units._replace(currency=self.currency, prices_include_tax=self._includes_tax)
            at_shop = storefront.tax.at_shop if storefront.tax else []
            taxes = _factors(at_shop), _factors(self._added or at_shop)
            conditions = Conditions(units, site, digits, rates, "", *taxes)
            self.by_rules = RecordPricer(settings.pricing, export.price or ChannelRules(), conditions, former_names)
            if self.by_rules.fault:
                raise UnknownPricesError(self.by_rules.fault)

    def reprice(self, product: Product, private: PrivateInputs) -> dict[int, str]:
        """Changes a record's prices in place. Returns the reason for each item that could not be given a price."""
        faults = {}
        by_id = self.by_rules.prices(product, private) if self.by_rules else None
        for item in product.variations or (product,):
            try:
                if by_id is None:
                    tax_class = product.tax_class if item.tax_class == "parent" else item.tax_class
                    taxed_as = tax_class if product.tax_status == "taxable" else None
                    prices = self._shown(*shop_prices(item), item.price, taxed_as)
                elif (found := by_id.get(str(item.id))) and found.fault:
                    raise NoPriceError(found.fault)
                else:
                    prices = found[:3] if found else ("", "", "")
            except NoPriceError as error:
                faults[item.id], prices = str(error), ("", "", "")
            item.regular_price, item.sale_price, item.price = prices
        if product.variations:
            product.price = min(filter(None, (one.price for one in product.variations)), key=Decimal, default="")
        product.currency, product.prices_include_tax = self.currency, self._includes_tax
        return faults

    def _work_out(self, regular: str, sale: str, current: str, tax_class: str | None) -> tuple[str, str, str]:
        return self._as_shown(regular, tax_class), self._as_shown(sale, tax_class), self._as_shown(current, tax_class)

    def _as_shown(self, stored: str, tax_class: str | None) -> str:
        """Taxes and rounds a stored price as WooCommerce's `wc_get_price_to_display` and `wc_price` do."""
        if not stored:
            return ""
        price = stored_amount(stored, "price")
        taken_off, added = (
            [one for one in rates if one.tax_class == tax_class] for rates in (self._taken_off, self._added)
        )
        if taken_off != added:
            net = price / (1 + sum(_taxes(Decimal(1), taken_off)))
            if self._includes_tax:
                price += self._sum(_taxes(net, added)) - self._sum(_taxes(net, taken_off))
            else:
                price = net
        return f"{price.quantize(self._smallest_coin, ROUND_HALF_UP):f}"

    def _sum(self, taxes: list[Decimal]) -> Decimal:
        taxes = [one.quantize(_TAX_PRECISION, ROUND_HALF_UP) for one in taxes]
        if self._rounds_each_rate:
            rounding = ROUND_HALF_DOWN if self._is_stored_with_tax else ROUND_HALF_UP
            taxes = [one.quantize(self._smallest_coin, rounding) for one in taxes]
        return sum(taxes, Decimal(0))


def tax_change(wanted: Tax, units: Units, storefront: Storefront) -> TaxChange:
    """Returns how to bring stored prices onto the wanted basis, or raises UnknownPricesError."""
    is_stored_with_tax, tax = bool(units.prices_include_tax), storefront.tax
    if not units.taxes_enabled or wanted == "as_stored":
        return TaxChange([], [], is_stored_with_tax)
    if wanted != "as_shown" and is_stored_with_tax == (wanted == "included"):
        return TaxChange([], [], is_stored_with_tax)
    if not tax:
        raise UnknownPricesError(
            "the shop's tax settings are unknown, as on a follower or while the shop does not answer."
            ' If its storefront shows prices as they are stored, set tax = "as_stored"'
        )
    includes_tax = tax.shows_tax if wanted == "as_shown" else wanted == "included"
    if tax.fault and includes_tax != is_stored_with_tax:
        raise UnknownPricesError(tax.fault)
    added = tax.for_visitors if wanted == "as_shown" else tax.at_shop
    return TaxChange(tax.at_shop if is_stored_with_tax else [], added if includes_tax else [], includes_tax)


def _taxes(net: Decimal, rates: Sequence[TaxRate]) -> list[Decimal]:
    """Returns the tax at each rate. Compound rates come last, and are charged on the taxes before them too."""
    taxes: list[Decimal] = []
    for rate in rates:
        taxes.append((net + sum(taxes) if rate.is_compound else net) * rate.share)
    return taxes


def _factors(rates: Sequence[TaxRate]) -> TaxFactors:
    classes = {one.tax_class for one in rates}
    return {
        name: 1 + sum(_taxes(Decimal(1), [one for one in rates if one.tax_class == name]), Decimal(0))
        for name in classes
    }
