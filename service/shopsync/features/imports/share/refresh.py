"""The job that makes an import's prices follow its margin rules, its priority and the exchange rates between files.

A refresh is a run of that job. It starts from the amounts that files have left on the products, and reads no file. So
it brings back no offer that has fallen out or was undone, and leaves a held file as it is. A supplier's refresh also
mends what the undo of an earlier run has left out of step: see `undone`.
"""

import time
from contextlib import closing
from functools import partial

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shopsync.features.imports.doubts import import_limits
from shopsync.features.imports.file_import import ImportRequest
from shopsync.features.imports.importer import Importer
from shopsync.features.imports.share.made_rows import add_refresh_rows
from shopsync.features.imports.share.staleness import RETRY_SECONDS
from shopsync.features.imports.share.undone import undone_offers
from shopsync.framework.parts import Parts
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings.suppliers import REFRESH_PREFIX
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState


class _LastRefresh(Struct):
    # The prices were last worked out by the rules and rates that this text stands for.
    basis: str = ""
    # If that refresh failed or met a locked product, it is repeated at this time.
    retry_at: float = 0
    # The undos up to this run have been allowed for.
    undo_id: int = 0


class PriceRefresh:
    """Tells when one import's prices are out of date, and refreshes them through a gate of its own."""

    def __init__(self, parts: Parts, importer: Importer) -> None:
        settings, name = parts.settings, importer.name
        one, job = settings.imports[name], REFRESH_PREFIX + name
        self._importer = importer
        self._undone_offers = partial(undone_offers, parts.store, settings)
        self._is_supplier = one.supplier
        # A floor may be over a cost that this import does not give, and that is in the source currency.
        converts = one.price and (not one.in_shop_currency or one.price.floor.over_cost_percent is not None)
        self._rates = parts.rates if converts and settings.pricing.source_currency else None
        own_rules = one.model_dump_json(include={"price", "priority"})
        shared_rules = settings.digest_of("pricing", "rates")
        self._rules = short_digest(f"{own_rules} {shared_rules} {bool(settings.repricing)}")
        self._last = SavedState(parts.store, job, _LastRefresh())
        self.gate = parts.shop.writer.gate_for(job, f"the prices of {name}", import_limits(settings, name))
        self.job = Job.of(
            settings.sync,
            job,
            self._step,
            None,
            title=f"Updating the prices of {name}",
            takes_requests=True,
            keeps_runs_with_results=True,
        )

    async def _basis(self) -> str:
        return f"{self._rules} {await self._rates.signature() if self._rates else ''}"

    async def is_due(self) -> bool:
        """Whether there is a refresh to run. A new import needs none, since its first file uses today's rules."""
        last, basis = await self._last.load(), await self._basis()
        if last.basis == basis and last.retry_at:
            return not 0 < last.retry_at - time.time() <= RETRY_SECONDS
        if last.basis == basis:
            return self._is_supplier and await self._has_undone_offers(last)
        if last.basis and await self._importer.last_file():
            return True
        await self._last.move(last, replace(last, basis=basis, retry_at=0))
        return self._is_supplier and await self._has_undone_offers(await self._last.load())

    async def _has_undone_offers(self, last: _LastRefresh) -> bool:
        undone = await self._undone_offers(last.undo_id)
        if not undone.post_ids and undone.last_undo_id != last.undo_id:
            await self._last.move(last, replace(last, undo_id=undone.last_undo_id))
        return bool(undone.post_ids)

    async def _step(self, lease: Lease) -> bool:
        request, basis = msgspec.convert(lease.checkpoint or {}, ImportRequest), await self._basis()
        last = await self._last.load()
        undone = await self._undone_offers(last.undo_id)
        is_up_to_date = last.basis == basis and not (last.retry_at or request.approves)
        is_for_undo = self._is_supplier and is_up_to_date and bool(undone.post_ids)
        title = "offers left by an undo" if is_for_undo else "new rules or rates"
        add_rows = partial(add_refresh_rows, undone.post_ids if is_for_undo else None)
        if not request.approves:  # An approval writes only what was held, so it does not stand for a refresh.
            await self._note(lease, _LastRefresh(basis, time.time() + RETRY_SECONDS, last.undo_id))
        with closing(await self._importer.new_product_import(self.gate)) as refresh:
            is_complete = await refresh.write_without_file(lease, request, title, add_rows)
        if is_complete and not request.approves:
            await self._note(lease, _LastRefresh(basis, undo_id=undone.last_undo_id))
        return False

    async def _note(self, lease: Lease, refresh: _LastRefresh) -> None:
        async with lease.fenced() as connection:
            await self._last.put(connection, refresh)
