"""Matches a row's tax class to the shop's. WooCommerce would silently tax an unknown class as standard."""

from collections.abc import Mapping
from urllib.parse import unquote

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import Fields
from shopsync.settings.imports import Import
from shopsync.writer.batch import Batch
from shopsync.writer.target import Target

TAX_CLASS = "tax_class"
_STANDARD, _PARENT = "standard", "parent"


async def load_tax_classes(target: Target, settings: Import) -> dict[str, str]:
    """Returns the names of the shop's tax classes by slug, or none if the import's rows can't give a tax class."""
    return await target.tax_classes() if not settings.match or TAX_CLASS in settings.all_fields else {}


class TaxClasses:
    """The shop's tax classes, which a row may give by name or by slug."""

    def __init__(self, names_by_slug: Mapping[str, str]) -> None:
        self._slugs = [_STANDARD, *sorted(names_by_slug.keys() - {_STANDARD})]
        self._by_name = {"standard rate": _STANDARD} | {unquote(slug).casefold(): slug for slug in names_by_slug}
        self._by_name |= {name.casefold(): slug for slug, name in names_by_slug.items()}

    def settled(self, batch: Batch, fields: Fields, *, of_variation: bool) -> Fields:
        """Returns the fields with their tax class as the shop stores it. Raises BadRowError if the shop lacks it."""
        if not (given := fields.get(TAX_CLASS)):
            return fields
        known = [*self._slugs, _PARENT] if of_variation else self._slugs
        # A name comes before the slug that is made of it, which may be another class's.
        slug = given if given in known else self._by_name.get(given.casefold()) or batch.slugify(given)
        if slug not in known:
            listed = ", ".join(quoted(unquote(one)) for one in known)
            raise BadRowError(f"its tax class, {quoted(given)}, is not one of the shop's: {listed}")
        return fields | {TAX_CLASS: "" if slug == _STANDARD else slug}
