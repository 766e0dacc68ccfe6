"""Checks and readies the shop before an import reads a file."""

from collections.abc import Collection

from shopsync.features.imports.map.kinds import Notation
from shopsync.formulas.numbers import NumberParser
from shopsync.runs.lease import Lease
from shopsync.settings.imports import Import
from shopsync.wordpress.site import Site
from shopsync.wordpress.units import Units, price_digits
from shopsync.writer.shop import WritableShop
from shopsync.writer.sink import EVERY_TAXONOMY


async def prepare_shop(shop: WritableShop, settings: Import, lease: Lease, *, afresh: bool = False) -> None:
    """Checks and prepares the shop for one file.

    With `afresh`, a shop that is reached through REST has all its products listed, and not only those that changed.
    """
    await shop.check(settings.language_names, settings.taxonomies)
    gives_categories = "taxonomy:product_cat" in settings.all_fields if settings.match else not settings.terms
    await shop.writer.sink.prepare(
        lease,
        with_products=not settings.terms,
        taxonomies=_taxonomies_of(settings),
        with_default_category=gives_categories,
        afresh=afresh,
    )


async def notation_of(shop: WritableShop, settings: Import) -> Notation:
    """Returns the rules for reading one file's numbers, dates and units."""
    return notation_for(settings, await shop.options())


def notation_for(settings: Import, options: dict[str, str]) -> Notation:
    """Does the same as `notation_of`, with the shop's options already read."""
    digits = min(price_digits(options), 8)
    zone = settings.time_zone or Site(options, {}).zone
    units = Units.from_options(options)
    numbers = NumberParser(settings.decimal_mark, units.currency or "")
    return Notation(numbers, zone, settings.date_format, digits, str(units.weight_unit), str(units.dimension_unit))


def _taxonomies_of(settings: Import) -> Collection[str]:
    """Returns the taxonomies in which the import looks up the names or codes in its cells."""
    if not settings.match:
        return EVERY_TAXONOMY
    return settings.taxonomies | {"pa_*" for name in settings.all_fields if name.startswith("attribute:")}
