"""Connects the saved imports to the service: adds them to the settings, and reports those that can't be used."""

from collections.abc import Iterable, Mapping
from contextlib import aclosing
from typing import Any, Self

from shopsync.core.advice import Link
from shopsync.core.errors import NotFoundError, describe
from shopsync.core.logs import log_failure
from shopsync.features.imports.feature import ImportFeature
from shopsync.features.imports.share.staleness import has_only_former_suppliers
from shopsync.framework.feature import NamedFeature
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.settings import Settings
from shopsync.settings.saved import with_import
from shopsync.store.findings import Kind
from shopsync.store.saved_imports import SavedImport


class UnusableImportFeature(NamedFeature):
    """A saved import that is left out of the settings, as when the settings file has taken its name."""

    caption = "Import"

    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.subject = f"saved-import:{name}"

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts, name) for name in parts.saved_import_faults]

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        from shopsync.features.imports.saved.setups import Setups

        await Setups(parts.store, parts.settings.admin_token).prune()

    async def inspect(self, sheet: StatusSheet) -> None:
        fault = self.parts.saved_import_faults[self.name]
        sheet.problem(Kind.SETTINGS, f"the import {self.name}, saved on the dashboard, does not run: {fault}")
        sheet.card.facts.append("it does not run until it is mended")
        sheet.card.links.append(Link("Edit or delete", f"/admin/imports#{self.name}"))


async def checked_settings(parts: Parts, settings: Settings, name: str, table: dict[str, Any]) -> Settings:
    """Return the settings with this import added. Raise whatever a start with it in the settings file would."""
    settings = with_import(settings, name, table)
    async with aclosing(parts.with_settings(settings)) as trial:
        ImportFeature(trial, name)  # formulas, for one, are checked only as it is built
    return settings


async def with_saved_imports(parts: Parts, settings: Settings, saved: Mapping[str, SavedImport]) -> Parts:
    """Return new parts for the settings file's `settings` and the saved imports. One with a fault is left out."""
    faults = {}
    for name, one in saved.items():
        if one.fault:
            faults[name] = one.fault
            continue
        try:
            settings = await checked_settings(parts, settings, name, one.table)
        except Exception as error:  # nobody could mend it on the dashboard if it stopped the service
            log_failure("saved_import.unusable", error, name=name)
            faults[name] = describe(error)
    new = parts.with_settings(settings)
    new.saved_imports, new.saved_import_faults = saved, faults
    new.has_only_former_suppliers = await has_only_former_suppliers(settings, parts.store)
    return new


def saved_import(parts: Parts, name: str) -> SavedImport:
    if name not in parts.saved_imports:
        raise NotFoundError(f"no import named {name!r} is saved on the dashboard; someone may have deleted it")
    return parts.saved_imports[name]


def settings_without(parts: Parts, name: str) -> Settings:
    """Return the settings in force, less any saved import with this name."""
    if name not in parts.saved_imports or name in parts.saved_import_faults:
        return parts.settings
    others = {other: one for other, one in parts.settings.imports.items() if other != name}
    return parts.settings.model_copy(update={"imports": others})
