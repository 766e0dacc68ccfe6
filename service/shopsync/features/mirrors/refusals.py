"""Decides whether a product's prices and measures would mean the same on a mirror as on the shop.

If they would not, the mirror *refuses* them. *Measures* are weights and dimensions, and *numbers* are prices and
measures together.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError

from shopsync.core.wording import noun
from shopsync.settings.sites import Assumptions
from shopsync.store.site_dialect import is_denied, is_missing_table
from shopsync.wordpress.units import PriceBasis, Units, is_convertible
from shopsync.writer.sql import SiteSql

# Every site has these tax classes without a row for them: the standard class, and "parent", by which a variation uses
# its product's.
_BUILT_IN_CLASSES = frozenset(("", "parent"))


class SiteSettings(NamedTuple):
    """The WooCommerce settings of a mirror that give its numbers their meaning: currency, units and taxes."""

    units: Units
    # The slugs of the tax classes. It is empty if taxes are off, and None if they can't be read.
    tax_classes: tuple[str, ...] | None

    @classmethod
    async def read(cls, sql: SiteSql, units: Units) -> "SiteSettings":
        if not units.taxes_enabled:
            return cls(units, ())
        try:
            rows = await sql.rows("SELECT slug FROM {wc_tax_rate_classes}")
        except DBAPIError as error:
            if is_denied(error) or is_missing_table(error):
                return cls(units, None)
            raise
        return cls(units, tuple(sorted(slug for (slug,) in rows)))


class NumberRefusal(NamedTuple):
    """Why a mirror refuses a product's prices or measures, and whether its prices are left unwritten or removed."""

    cause: str
    # Whether the record's prices would be wrong on the mirror, and so are not written.
    refuses_prices: bool = False
    # Whether the prices that the mirror already has are wrong too, and so are removed.
    removes_prices: bool = False


def with_assumptions(units: Units, assumed: Assumptions) -> Units:
    """Fills in the units that the source does not state, from the mirror's `assume` settings.

    A shop that calculates no taxes does not state whether its prices include them.
    """
    if not units.taxes_enabled and assumed.prices_include_tax is not None:
        units = units._replace(taxes_enabled=True, prices_include_tax=assumed.prices_include_tax)
    return units._replace(
        currency=units.currency or assumed.currency,
        weight_unit=units.weight_unit or assumed.weight_unit,
        dimension_unit=units.dimension_unit or assumed.dimension_unit,
    )


def knows_prices(units: Units) -> bool:
    """Returns whether the currency and the tax setting are both known. Without them a price can't be interpreted."""
    return bool(units.currency) and units.taxes_enabled is not None


def refusal_of(
    shop: Units,
    site: SiteSettings,
    tax_classes: Collection[str],
    table: str,
    priced_in: PriceBasis | None = None,
    *,
    copies_prices: bool = True,
) -> NumberRefusal | None:
    """Returns why a product's numbers can't be written to the mirror as they are, or None if they can.

    `tax_classes` has the classes that the product is taxed by, and is empty if it is exempt. `table` is the name of the
    mirror's section of the settings, for use in messages.

    `priced_in` is the currency and tax basis of the prices that the mirror already has. Say that those prices are in
    EUR. If the shop switches to USD, perhaps by accident, they are still right and stay. If the mirror switches to USD,
    they are wrong and are removed. Unless the mirror `copies_prices`, it may have any currency and tax basis.
    """
    cause = _currency_fault(shop, site.units) or _tax_basis_fault(shop, site.units, tax_classes, table)
    if cause and copies_prices:
        cause += f", or have the prices converted by setting {table}.price"
        if priced_in == PriceBasis.of(site.units):
            cause += ". Until then the mirror keeps its old ones"
            return NumberRefusal(f"prices are refused: {cause}", refuses_prices=True)
        return NumberRefusal(f"prices are refused: {cause}", refuses_prices=True, removes_prices=True)
    if cause := _tax_class_fault(site, tax_classes, table):
        return NumberRefusal(f"prices are refused: {cause}", refuses_prices=True, removes_prices=True)
    if unknown := [name for name in Assumptions.model_fields if getattr(shop, name) in (None, "")]:
        return NumberRefusal(
            f"numbers are left as they are, since the source does not tell its {', '.join(unknown)}: upgrade the"
            f" upstream hub, read the shop as a shop manager, or state them in {table}.assume"
        )
    pairs = (shop.weight_unit, site.units.weight_unit), (shop.dimension_unit, site.units.dimension_unit)
    for unit, wanted in pairs:
        if not is_convertible(str(unit), str(wanted)):
            cause = f"{unit} can't be converted to {wanted}. Choose a standard unit"
            return NumberRefusal(f"measures are left out: {cause}")
    return None


def _currency_fault(shop: Units, site: Units) -> str | None:
    if shop.currency and site.currency and shop.currency != site.currency:
        return f"the shop's currency is {shop.currency}, and the mirror's is {site.currency}. Give both the same"
    return None


def _tax_basis_fault(shop: Units, site: Units, tax_classes: Collection[str], table: str) -> str | None:
    """Returns a message if one site adds tax on top of its prices and the other does not.

    A price that includes tax and a price on a site with taxes off are both what the customer pays, so those agree.
    """
    if tax_classes and shop.taxes_enabled is not None and shop.adds_tax != site.adds_tax:
        advice = "Give both the same tax settings"
        if not shop.taxes_enabled:
            advice += f", or if the shop's prices are net, set {table}.assume.prices_include_tax = false"
        return f"the shop {_tax_basis(shop)}, and the mirror {_tax_basis(site)}. {advice}"
    return None


def _tax_class_fault(site: SiteSettings, tax_classes: Collection[str], table: str) -> str | None:
    lacking = set(tax_classes) - _BUILT_IN_CLASSES - set(site.tax_classes or ())
    if not (lacking and site.units.taxes_enabled):
        return None
    if site.tax_classes is None:
        return "the mirror's tax classes can't be read. Grant SELECT on its table wc_tax_rate_classes"
    return (
        f"the mirror lacks the tax class {min(lacking)}, and would charge the standard rate."
        f" Add it there, or name another in {table}.tax_classes"
    )


def _tax_basis(units: Units) -> str:
    if not units.taxes_enabled:
        return "has taxes off"
    return "has prices that include tax" if units.prices_include_tax else "adds tax to its prices"


def describe_refusals(counts: Mapping[str, int]) -> list[str]:
    """Returns one message for each cause of refusal, from the number of products by cause."""
    return [f"for {count} {noun(count, 'products')}, {cause}" for cause, count in sorted(counts.items())]
