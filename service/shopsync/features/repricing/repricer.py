"""The repricing job, which sets the shop's prices from their source prices or costs.

A *source price* is an amount in a product's meta, such as a supplier's price. The *gate* judges bulk changes, and holds
risky ones for a person's approval. A *whole pass* covers all products.
"""

import time
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.repricing.price_updates import PriceUpdate, PriceUpdater
from shopsync.pricing.inputs import PricingInput, PricingInputReader, ShopOptions, ShopTables, read_options
from shopsync.pricing.pipeline import NoPriceError
from shopsync.pricing.rates import ExchangeRates
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.gate.limits import Harm, Size, site_limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import Counts, Progress
from shopsync.runs.spool import Spool
from shopsync.settings import PRODUCTS, Settings
from shopsync.settings.guards import Guard
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.pricing import REPRICE
from shopsync.store.dialect import among
from shopsync.store.findings import Finding, Kind, replace_findings
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import due_work
from shopsync.writer.changes import Fate, WriteResult
from shopsync.writer.conventions import PRICED_BY_OFFER, ledger_key
from shopsync.writer.gating import Doubt, Gating
from shopsync.writer.shop import WritableShop
from shopsync.writer.undone_prices import report_undone_prices

# A run that starts from this checkpoint also writes the prices that were undone.
RESYNC = "resync"
OPTIONS_SECONDS = 30
_PAGE_SIZE = 2000
_SAVED_AT_ONCE = 10_000
_LISTED_IDS = 20


class _LastPass(Struct):
    """The saved state of the last pass over all products."""

    # The rules and rates that the last pass began with. When they change, all products are repriced.
    basis: str = ""
    # The number of products that have a source price.
    size: int = 0
    # The time of the last resync or change of rules. Prices that were undone before then are written again.
    keeps_undone_from: float = 0


class Repricer:
    """Runs the repricing job: works out new prices, has the gate judge them, and writes those that pass."""

    def __init__(
        self, settings: Settings, store: Store, tables: ShopTables, rates: ExchangeRates, shop: WritableShop
    ) -> None:
        assert settings.repricing
        self._settings = settings
        self._own = own = settings.repricing
        self._store = store
        self._tables = tables
        self._rates = rates
        self._writer, self._upkeep = shop.writer, shop.upkeep
        prices = {"regular_price", "sale_price", EVERY_FIELD}
        # The names of the imports that write prices, by the meta key of their ledger.
        self._owners = {
            ledger_key(name): name
            for name, one in settings.imports.items()
            if not one.supplier and (one.price or prices & {claim.partition(" (")[0] for claim in one.claims})
        }
        if settings.suppliers:
            self._owners[PRICED_BY_OFFER] = "that has the best offer"
        self._saved = WorkQueue(store, "saved-products")
        self._last_pass = SavedState(store, REPRICE, _LastPass())
        self._options: ShopOptions | None = None
        self._options_until = 0.0
        self._rules = settings.digest_of("pricing", "repricing", "rates")
        guard, sync = own.guard, settings.sync
        as_for_sites = Guard(price_factor=float(guard.factor), price_percent=guard.percent, price_count=guard.count)
        self.gate = self._writer.gate_for(REPRICE, REPRICE, site_limits(as_for_sites, sync.removal_cap_percent))
        self.job = Job.of(
            sync,
            REPRICE,
            self.step,
            own.schedule,
            title="Repricing the shop",
            has_work=self._has_work,
            takes_requests=True,
        )

    async def note_saved(self, ids: Collection[int]) -> None:
        """Queues products that were saved in the shop, so that the next run reprices them."""
        async with self._store.write() as connection:
            await self._saved.clear(among(due_work.c.item, ids), connection=connection)  # one row for each is enough
            await self._saved.add(connection, (Work(item=id_) for id_ in ids))

    async def updater(self, *, afresh: bool = True) -> PriceUpdater:
        """Makes a `PriceUpdater` with the rates in force. Unless `afresh`, the shop's options may be 30 seconds old."""
        if afresh or not self._options or time.monotonic() > self._options_until:
            self._options, self._options_until = await read_options(self._tables), time.monotonic() + OPTIONS_SECONDS
        money = await self._rates.money(self._options)
        return PriceUpdater(self._settings.pricing, self._own, money, self._options.site, self._owners)

    def _basis(self, updater: PriceUpdater) -> str:
        """Returns a text that changes whenever the rules, the rates or the shop's currency do."""
        return f"{self._rules} {updater.pricer.basis}"

    async def _has_work(self) -> bool:
        """Returns whether the rules or rates have changed since the last pass, or any product is queued."""
        # If the shop or a rate is unavailable, the next scheduled pass reports that.
        with suppress(UnavailableError):
            if self._basis(await self.updater(afresh=False)) != (await self._last_pass.load()).basis:
                return True
            return await self._saved.has_due()
        return False

    async def step(self, lease: Lease) -> bool:
        """Reprices all products, or only the queued ones. Returns True if a whole pass must follow.

        A pass uses the same exchange rates throughout. After a crash it starts again, with the rates that are current
        then.
        """
        updater, last = await self.updater(), await self._last_pass.load()
        if lease.checkpoint == RESYNC or (last.basis and not last.basis.startswith(self._rules)):
            last = replace(last, keeps_undone_from=time.time())
        updater.keeps_undone_from = last.keeps_undone_from
        is_whole = not lease.trigger.is_partial or bool(lease.checkpoint) or self._basis(updater) != last.basis
        saved = await self._saved.due(limit=1 if is_whole else _SAVED_AT_ONCE, newest_first=True)
        if is_whole and not lease.is_dry:
            await lease.save(lease.checkpoint or "whole")
            async with lease.fenced() as connection:
                await self._last_pass.put(connection, replace(last, basis=self._basis(updater)))
        # Prices that the run has written before it starts again are not found again, so their count is kept.
        lease.progress.counts = {PRODUCTS: Counts(changed=0 if lease.is_dry else lease.progress.of(PRODUCTS).changed)}
        lease.progress.skips.clear()

        ids = lease.only or (None if is_whole else {one.item for one in saved})
        screening, busy = Screening(self.gate, lease, is_whole=ids is None), BitMap64()
        with Spool(PriceUpdate) as updates, Spool(PriceUpdate) as first_prices, Spool(PriceUpdate) as waiting:
            reader = PricingInputReader(self._tables, updater.keys, updater.labels, store=self._store)
            async for found in self._survey(lease, updater, reader, ids, screening):
                updates.add([update for update in found if not update.is_first])
                first_prices.add([update for update in found if update.is_first])
            size = lease.progress.of(PRODUCTS).checked if ids is None else last.size
            lease.progress.done, lease.progress.total = 0, len(updates) + len(first_prices)
            await self._writer.sink.prepare(lease, with_products=False, taxonomies=())
            gating = Gating[PriceUpdate](screening, attrgetter("post_id"))
            async for page in self._write(lease, updater, updates, gating, busy):
                waiting.add(page)
            if await screening.needs_whole_pass():
                await lease.save("whole")
                return True
            is_held, held = bool(await screening.judge({Harm.PRICE: Size(size)})), BitMap64()
            async for page in self._write(lease, updater, waiting, gating, busy):
                # With nothing held, these have changed since they were judged.
                (held if is_held else busy).update(update.post_id for update in page)
            # A first price has no old price to be compared with, so it is held if the other new prices are.
            if is_held:
                screening.hold_too(Harm.DOUBTED, "")
                gating = Gating(screening, gating.item_of, Doubt(Harm.DOUBTED))
            async for page in self._write(lease, updater, first_prices, gating, busy):
                (held if is_held else busy).update(update.post_id for update in page)
        lease.progress.of(PRODUCTS).held = await screening.close()
        await self._report(lease, updater, reader, held, is_whole=ids is None)
        if lease.is_dry:
            return False
        async with lease.fenced() as connection:
            if ids is None:
                await self._last_pass.put(connection, replace(last, basis=self._basis(updater), size=size))
            if is_whole and saved:  # The pass has covered all that were queued when it began.
                await self._saved.clear(due_work.c.id <= saved[0].id, connection=connection)
            else:
                await self._saved.finish(saved, connection)
            await self._saved.add(connection, (Work(item=id_) for id_ in busy | updater.overtaken))
        await self._upkeep.finish(lease)
        lease.progress.notes += [finding.message for finding in self._upkeep.trouble]
        return False

    async def _survey(
        self,
        lease: Lease,
        updater: PriceUpdater,
        reader: PricingInputReader,
        ids: Collection[int] | None,
        screening: Screening,
    ) -> AsyncIterator[list[PriceUpdate]]:
        """Reads the products, and yields the price updates that they need, a page at a time."""
        counts, unchanged = lease.progress.of(PRODUCTS), set(ids or ())
        async for page in reader.pages(ids, needs_change=partial(_needs_update, updater)):
            parts = [(item, product) for product in page for item in updater.parts(product)]
            counts.checked += len(parts)
            yield (found := list(_updates_for(updater, parts, lease.progress)))
            if ids:
                unchanged.update(item.id for item, _ in parts)
                unchanged.difference_update(update.post_id for update in found)
        await screening.forget(unchanged)

    async def _report(
        self, lease: Lease, updater: PriceUpdater, reader: PricingInputReader, held: BitMap64, *, is_whole: bool
    ) -> None:
        """Adds the pass's warnings to the run's notes. After a whole pass, it also saves them for `/status`."""
        progress, counts = lease.progress, lease.progress.of(PRODUCTS)
        warnings = reader.warnings
        for ids, what in (
            (updater.ended_sales - held, "set by staff are removed, being no lower than the new regular price"),
            (updater.low_sales, "set by staff are below the advertised minimum"),
            (updater.expired_sales, "from source sale prices are not charged, since the sale's dates are past"),
        ):
            if listed := ", ".join(map(str, islice(ids, _LISTED_IDS))):
                warnings.append(f"{len(ids)} sale prices {what}: {listed}")
        if is_whole and not counts.checked:
            warnings.append(f"no product has a source price in {updater.keys[0]}")
        progress.notes += warnings
        if updater.kept_undone:
            progress.notes.append(f"{len(updater.kept_undone)} prices stay as an undo left them")
        if progress.skips:
            first = progress.skips[0]
            warnings.append(f"{counts.skipped} left as they are, such as {first.id}: {first.reason}")
        if is_whole and not lease.is_dry:
            found = [Finding(Kind.REPRICE, f"{REPRICE}: {one}") for one in warnings]
            await replace_findings(self._store, REPRICE, REPRICE, found)
            await report_undone_prices(self._store, are_any=bool(updater.kept_undone))

    async def _write(
        self,
        lease: Lease,
        updater: PriceUpdater,
        updates: Spool[PriceUpdate],
        gating: Gating[PriceUpdate],
        busy: BitMap64,
    ) -> AsyncIterator[list[PriceUpdate]]:
        """Writes price updates, and yields those that wait at the gate. Posts to try again are added to `busy`."""
        progress, counts = lease.progress, lease.progress.of(PRODUCTS)
        for page in updates.pages(_PAGE_SIZE):
            results = await self._write_page(lease, updater, page, gating)
            written = [(update, result) for update, result in results if result.fate is not Fate.WAITING]
            for update, result in written:
                counts.changed += result.overwrites
                if result.reason:
                    progress.skip(PRODUCTS, update.post_id, result.reason)
                if result.fate is Fate.BUSY:
                    busy.add(update.post_id)
            progress.done += len(written)
            await lease.save(lease.checkpoint)
            if written and not lease.is_dry:
                await self._upkeep.step(lease, is_busy=True)
                log.info("record.repriced", ids=[update.post_id for update, _ in written])
            yield [update for update, result in results if result.fate is Fate.WAITING]

    async def _write_page(
        self, lease: Lease, updater: PriceUpdater, page: list[PriceUpdate], gating: Gating[PriceUpdate]
    ) -> list[tuple[PriceUpdate, WriteResult]]:
        """Writes one page of updates, and returns each with its result."""
        results = list(zip(page, await self._writer.carry_out(updater, page, lease, gating=gating), strict=True))
        # A variation with a sound price need not wait for another of the same product.
        if siblings := [update for update, result in results if result.fate is Fate.WAITING and not result.harms]:
            results = [(update, one) for update, one in results if one.fate is not Fate.WAITING or one.harms]
            results += zip(siblings, await self._writer.carry_out(updater, siblings, lease, gating=gating), strict=True)
        return results


def _needs_update(updater: PriceUpdater, product: PricingInput) -> bool:
    return any(_updates_for(updater, [(item, product) for item in updater.parts(product)], Progress()))


def _updates_for(
    updater: PriceUpdater, parts: list[tuple[PricingInput, PricingInput]], progress: Progress
) -> Iterator[PriceUpdate]:
    """Yields an update for each product or variation that needs one. Any that can't be priced counts as skipped."""
    for item, product in parts:
        try:
            if update := updater.update(item, product):
                yield update
        except NoPriceError as error:
            progress.skip(PRODUCTS, item.id, str(error))
