"""Checks that a mirror can take the shop's prices and measures."""

from contextlib import aclosing

from shopsync.app.ops.doctor.check import ResultSheet
from shopsync.app.ops.doctor.store import ready_store
from shopsync.app.runtime.origin import open_source
from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.refusals import describe_refusals, refusal_of, with_assumptions
from shopsync.features.mirrors.revisits import Revisits
from shopsync.features.mirrors.settings_watch import SettingsWatch, read_site_settings
from shopsync.settings import Settings
from shopsync.writer.posts import PRODUCT
from shopsync.writer.target import Target

_FIX = "do as it says, and run `shopsync push`"


async def check_numbers(sheet: ResultSheet, settings: Settings, name: str, target: Target) -> None:
    """Add a step that compares the mirror's currency, tax basis and units with the shop's."""
    mirror = settings.mirrors[name]
    collections = [one for one in settings.collections_in(mirror) if settings.post_type_on(mirror, one) == PRODUCT]
    with sheet.step("numbers"):
        try:
            async with aclosing(open_source(settings)) as source:
                units = await source.units(collections[0])
        except UnavailableError:  # the source's own checks report that
            return
        if units is None:
            return
        site = await read_site_settings(target)
        if refusal := refusal_of(with_assumptions(units, mirror.assume), site, [""], f"mirrors.{name}"):
            sheet.fail(refusal.cause, _FIX)
        elif standing := await _standing_refusals(settings, name, collections, target):
            for line in standing:
                sheet.fail(line, _FIX)
        else:
            sheet.ok("it has the shop's currency and tax basis, and measures can be converted to its units")


async def _standing_refusals(settings: Settings, name: str, collections: list[str], target: Target) -> list[str]:
    """Describe why the mirror has refused single products' numbers, as for a tax class.

    The list is empty if the store is not ready, or if the settings have changed since those refusals.
    """
    async with ready_store(settings) as store:
        if not store or await SettingsWatch(store, name, settings.mirrors[name], target).has_changed():
            return []
        return describe_refusals(await Revisits(store, name, collections).refusals())
