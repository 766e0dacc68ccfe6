"""The job that drops the offers of former suppliers: those that have been removed from the settings, or renamed.

A sweep is a run that drops all of a supplier's offers. A former supplier has no import left to run it, so one of the
remaining suppliers lends its own. If none remains, a supplier that has never had a file stands in.
"""

import time
from contextlib import closing
from functools import partial

import msgspec

from shopsync.features.imports.doubts import import_limits
from shopsync.features.imports.file_import import ImportRequest
from shopsync.features.imports.importer import Importer
from shopsync.features.imports.share.made_rows import add_former_rows
from shopsync.features.imports.share.staleness import DAY, OfferAge, Staleness, ages_of_suppliers, forget_suppliers
from shopsync.framework.parts import Parts
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.settings.imports import Import
from shopsync.settings.suppliers import FORMER_OFFERS, USUAL_OFFER_DAYS


class FormerSuppliers:
    """Finds the suppliers that the store knows and the settings lack, and sweeps them through a gate of its own."""

    def __init__(self, parts: Parts) -> None:
        settings = parts.settings
        self._store, self._current = parts.store, settings.suppliers
        # A supplier that has had a file since is no former one: another process has newer settings than this.
        self._settings_read_at = time.time()
        # An import that is left out of the settings for a fault may soon be mended, so its offers only go stale.
        self._faulty = parts.saved_import_faults
        self._target = parts.shop.target
        if not self._current:
            settings = _with_stand_in(settings)
        lender = max(settings.suppliers, key=lambda name: "missing" in settings.imports[name].archive)
        self._importer = Importer(parts, lender, settings)
        self.gate = parts.shop.writer.gate_for(FORMER_OFFERS, "former suppliers", import_limits(settings, lender))
        self.job = Job.of(
            settings.sync,
            FORMER_OFFERS,
            self._step,
            None,
            title="Dropping the offers of former suppliers",
            takes_requests=True,
            keeps_runs_with_results=True,
        )

    def _former(self, ages: dict[str, OfferAge]) -> dict[str, OfferAge]:
        stale_before = time.time() - USUAL_OFFER_DAYS * DAY
        return {
            name: age
            for name, age in ages.items()
            if name not in self._current
            and age.fresh_at < (stale_before if name in self._faulty else self._settings_read_at)
        }

    async def unswept(self) -> list[str]:
        """Returns the names of the former suppliers that have had a file, and no sweep since."""
        former = self._former(await ages_of_suppliers(self._store))
        return sorted(name for name, age in former.items() if age.has_file and not age.swept_at)

    async def is_due(self) -> bool:
        """Whether there is a sweep to run.

        A supplier that is yet to have its first file may be a former one under a new name, so it is given a day to take
        the products over. A later file may do the same, and so end a hold. With no supplier left, new settings may.
        """
        ages = await ages_of_suppliers(self._store)
        if not (former := self._former(ages).values()):
            return False
        now = time.time()
        current = [ages.get(name, OfferAge(now)) for name in self._current]
        if any(not age.has_file and now < age.fresh_at + DAY for age in current):
            return False
        if any(age.may_be_swept for age in former):
            return True
        changed_at = max((age.fresh_at for age in current), default=self._settings_read_at)
        return changed_at > min(age.swept_at for age in former) and bool(await self.gate.hold())

    async def _step(self, lease: Lease) -> bool:
        request = msgspec.convert(lease.checkpoint or {}, ImportRequest)
        names = sorted(self._former(await ages_of_suppliers(self._store)))
        states = [Staleness(self._store, name) for name in names]
        for state in states:
            await state.note_sweep(lease, is_complete=False)
        title, add_rows = f"offers of {', '.join(names)}", partial(add_former_rows, self._target, names)
        with closing(await self._importer.new_product_import(self.gate, names)) as sweep:
            is_complete = await sweep.write_without_file(lease, request, title, add_rows)
        for state in states:
            await state.note_sweep(lease, is_complete=is_complete)
        if not lease.progress.total:  # No product has an offer of theirs.
            await forget_suppliers(lease, names)
        return False


def _with_stand_in(settings: Settings) -> Settings:
    """Returns the settings with a supplier of nothing added, which would own prices and stock like any other."""
    fields = {"regular_price": "price", "stock_quantity": "stock"}
    stand_in = Import.model_validate({"supplier": True, "creates": False, "match": {"sku": "sku"}, "fields": fields})
    return settings.model_copy(update={"imports": settings.imports | {FORMER_OFFERS: stand_in}})
