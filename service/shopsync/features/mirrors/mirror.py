"""Runs one mirror's two jobs: the push, which writes the shop's changes, and the daily reconciliation, which repairs.

The *gate* judges bulk changes, and holds risky ones for a person's approval. A *review* shows the gate what a new
mapping would overwrite. A *revisit* is a note that a record must be written again. The writer's *follow-ups* are what a
write leaves for later, such as cache purges.
"""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, NamedTuple
from weakref import WeakSet

from more_itertools import chunked

from shopsync.catalogue.push import Backlog, Push, RecordChange
from shopsync.core.errors import UsageError
from shopsync.features.mirrors.background_look import BackgroundLook
from shopsync.features.mirrors.copiers import Copiers
from shopsync.features.mirrors.early_removals import EarlyRemovals
from shopsync.features.mirrors.eraser import Eraser
from shopsync.features.mirrors.inspection import Inspection
from shopsync.features.mirrors.notes import post_notes
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.reconciliation import Reconciliation
from shopsync.features.mirrors.refusals import describe_refusals
from shopsync.features.mirrors.report import Report
from shopsync.features.mirrors.settings_watch import SettingsWatch
from shopsync.features.mirrors.settling import Settling
from shopsync.features.mirrors.site_note import SiteNote
from shopsync.features.mirrors.stock.sharing import SharingRecord
from shopsync.features.mirrors.survey import Survey
from shopsync.features.mirrors.taxonomy_watch import TaxonomyWatch
from shopsync.features.mirrors.tidying import Tidying
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.runs.run import Run
from shopsync.writer.ownership import Ownership
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.upkeep import Upkeep

# Raise this when posts need new keys of ours. Every record is then written once more, with no review.
_FORMAT = 3
# While images or a purge are under way, this is how long a new change may wait.
_BACKGROUND_WAIT_SECONDS = 0.1


class _StepSizes(NamedTuple):
    """How many records one step of a push writes at most, for each reason to write one."""

    changes: int
    revisits: int
    prices: int


# A removal waits for the step that is under way, and through REST each record takes a save in PHP.
_BY_DATABASE, _THROUGH_REST = _StepSizes(10_000, 1000, 5000), _StepSizes(100, 100, 100)


class MirrorDestination:
    """Another WordPress site that is kept as a copy of the shop. Its `push` passes it the changes, by `deliver`."""

    knows_its_records = True

    def __init__(self, parts: MirrorParts, scan_source: Callable[[], Coroutine[Any, Any, None]]) -> None:
        settings, store, name = parts.settings, parts.store, parts.name
        self._parts = parts
        self._target, self._revisits = parts.target, parts.revisits
        self.name, self.writer, self.images = name, parts.writer, parts.images
        self.collections = [one.name for one in parts.collections]
        self.upkeep = Upkeep(store, self.writer)
        self._sizes = _BY_DATABASE if parts.mirror.database_url else _THROUGH_REST
        self.page_size = self._sizes.changes
        self.push = Push(settings, store, name, parts.mirror, self, pages_per_step=1)
        self._early_removals = None if parts.mirror.database_url else EarlyRemovals(store, self.push)
        self._taxonomy_watch = TaxonomyWatch(store, name, self._target)
        self._ownership = Ownership(settings, name, self._target)
        self._copiers = Copiers(parts, self.push, self.upkeep)
        gates = [copier.gates for copier in self._copiers.by_collection.values()]
        self._settling = Settling(gates, self.push, scan_source)
        self._reconciliation = Reconciliation(parts, self._copiers.by_collection, self._copiers.can_write)
        self._inspection = Inspection(parts)
        self._survey = Survey(parts)
        self._site_note = SiteNote(parts)
        self._eraser = Eraser(parts)
        self._tidying = Tidying(parts, self._copiers, self.push, self._survey, self._eraser)
        self.gates = [*(gate for some in gates for gate in some.all), self._tidying.orphans.gate]
        self._report = Report(parts, self._copiers, self._survey, self.upkeep)
        has_products = any(one.holds_products for one in parts.collections)
        self._watch = SettingsWatch(store, name, parts.mirror, self._target) if has_products else None
        self._prices, self._shared_stock = parts.prices, parts.shared_stock
        self._background_look = BackgroundLook(self._look_at_settings)
        self._begun: WeakSet[Lease] = WeakSet()

    async def aclose(self) -> None:
        await self._settling.aclose()
        await self._background_look.aclose()
        await self._inspection.aclose()
        await self._survey.aclose()
        await self.images.aclose()
        await self.upkeep.aclose()
        await self._target.aclose()

    def signature(self, collection: str) -> str:
        return f"{self._copiers.reviews[collection].signature} {_FORMAT}"

    async def is_ready(self, collection: str) -> bool:
        return await self._copiers.is_ready(collection)

    async def has_work(self) -> bool:
        self._inspection.start_if_due()
        self._background_look.start_if_due()
        return bool(
            await self.push.has_work()
            or await self._revisits.due(1)
            or (self._prices and await self._prices.queue.has_due())
            or (self._shared_stock and await self._shared_stock.checks.has_due())
            or await self.images.has_work()
            or await self.upkeep.has_work()
            or await self._settling.has_unjudged_changes()
        )

    async def _look_at_settings(self, *, is_thorough: bool = False) -> None:
        """Has products written again if either site's settings, or anything else that prices are made from, changed."""
        self._background_look.postpone()
        await self._taxonomy_watch.look(self.push.forget)
        if self._watch:
            await self._watch.look(self.push.forget)
        if self._prices:
            await self._prices.look(is_thorough=is_thorough)

    async def backlog(self) -> Backlog:
        """Returns how many changes and new prices wait to be written, and for how long the oldest has waited."""
        backlogs = [await one.backlog() for one in (self.push, self._prices) if one]
        return Backlog(sum(one.waiting for one in backlogs), max(one.lag_seconds for one in backlogs))

    async def deliver(
        self, collection: str, changes: Sequence[RecordChange], stamp: str, lease: Lease, *, is_resend: bool
    ) -> None:
        edited = [] if is_resend else [change.id for change in changes if not change.is_removal]
        await self._copiers.copy(collection, [change.id for change in changes], lease, may_be_narrow=edited)
        if not lease.is_dry and (fault := self._copiers.fault(collection)):
            raise UnsafeSiteError(fault)  # It has come up since the step began, and the changes must not be passed.
        await self._eraser.erase_among(collection, [change.id for change in changes if change.is_removal], lease)

    async def _begin(self, lease: Lease, *, is_push: bool) -> None:
        """Prepares a run, once: checks the site's tables, owner and settings, and reviews any new mapping."""
        if lease in self._begun:
            return
        await self._target.check()
        await self._ownership.claim(is_dry=lease.is_dry)
        await self.writer.sink.prepare(lease, with_products=True, afresh=not is_push)
        if not lease.is_dry:
            await self._site_note.write(again=not lease.trigger.is_partial)
            await self._look_at_settings(is_thorough=not lease.trigger.is_partial)
        if is_push and not lease.is_dry:
            await self._settle_sharing(lease)
        is_by_hand = lease.trigger.is_attended
        if is_by_hand and not lease.is_dry:
            await self.hasten()
        if not lease.is_dry:
            await self._copiers.review(lease, is_by_hand=is_by_hand and is_push)
        if is_push and not lease.trigger.is_partial:
            await self._survey.start(lease)
        self._begun.add(lease)

    async def _settle_sharing(self, lease: Lease) -> None:
        """Starts or ends the sharing of the shop's stock, as the settings say."""
        if not self._shared_stock:
            await SharingRecord(self._parts.store, self.name, self._parts.mirror, self._target).end()
        elif await self._copiers.site_supports(self._shared_stock.collection):
            await self._shared_stock.sales.start(lease)

    async def hasten(self) -> None:
        """Queues everything that has failed, or waits at the gate, to be tried again now."""
        self._parts.registry.forget()
        await self._revisits.hasten()
        await self.images.hasten()
        await self.upkeep.hasten()

    async def push_step(self, lease: Lease) -> bool:
        """Does one step of the push. Returns whether more remains."""
        await self._begin(lease, is_push=True)
        await self._withdraw_forgotten(lease)
        await self._withdraw_early(lease)
        has_more_checks = await self._check_stocks(lease)
        more = await self.push.step(lease) or await self._write_queued_prices(lease) or has_more_checks
        if not more and not lease.trigger.is_partial:
            await self._tidying.carry_out(lease)
        more = await self._do_remaining_work(lease, more)
        if not more and not lease.trigger.is_partial:
            more = await self._inspection.look(is_thorough=True)
        if not more and (not lease.trigger.is_partial or self._report.is_outdated()):
            await self._report.make(lease)
        elif not more:
            lease.progress.notes += self._report.refusals_in(lease)
        return more

    async def _check_stocks(self, lease: Lease) -> bool:
        """Writes the stock of some products that wait for a check, as after a booking. Returns whether more remain."""
        if not (self._shared_stock and (due := await self._shared_stock.checks.due(limit=self._sizes.revisits))):
            return False
        collection, ids = self._shared_stock.collection, sorted({one.item for one in due})
        if await self.is_ready(collection) and (ids := await self._shared_stock.catalogued(ids)):
            await self._copiers.copy(collection, ids, lease, may_be_narrow=ids)
        await self._shared_stock.checks.finish(due)
        return len(due) == self._sizes.revisits

    async def _write_queued_prices(self, lease: Lease) -> bool:
        """Writes some of the products that wait for new prices. Returns whether more of them remain."""
        if not (self._prices and (due := await self._prices.queue.due(limit=self._sizes.prices))):
            return False
        collection, more = self._prices.collection, len(due) == self._sizes.prices
        if await self.is_ready(collection):
            await self._reprice(collection, sorted({one.item for one in due}), lease)
            if not more:  # A group shows its members' prices, so it comes after them all.
                await self._copiers.copy(collection, await self._copiers.by_collection[collection].group_ids(), lease)
        await self._prices.queue.finish(due)
        return more

    async def _reprice(self, collection: str, ids: list[int], lease: Lease) -> None:
        lease.progress.advance(collection, len(ids))
        await self._copiers.copy(collection, ids, lease, may_be_narrow=ids)

    async def _withdraw_forgotten(self, lease: Lease) -> None:
        """When a push starts from the beginning, unpublishes the mirror's posts whose records are not public.

        This matters when shopsync's database is new: it has no removals to push for what the shop hid or deleted
        earlier.
        """
        for collection in self.collections:
            is_at_start = await self.push.is_behind(collection, 1) and await self._copiers.is_ready(collection)
            # What has just been approved is among the revisits, and must not be held again.
            if is_at_start and not await self._revisits.due(1) and await self._copiers.can_write(collection, lease):
                await self._reconciliation.withdraw_strays(collection, lease)

    async def _withdraw_early(self, lease: Lease) -> None:
        """Through REST, writes the removals that would otherwise wait for more than this step."""
        if not self._early_removals or (await self.push.backlog()).waiting <= self.page_size:
            return
        for collection in self.collections:
            if await self.is_ready(collection) and (removals := await self._early_removals.waiting(collection)):
                await self._copiers.copy(collection, list(removals), lease)
                self._early_removals.note_written(collection, removals)

    async def dry_run_push(self, lease: Lease, *, force: bool) -> bool:
        """Does a dry run of the push, in a single step."""
        await self._target.check()
        await self._ownership.claim(is_dry=True, by_force=force)
        await self.writer.sink.prepare(lease, with_products=True, afresh=force)
        if self._watch and (await self._watch.has_changed() or await self._revisits.refusals()):
            force = True
        outdated = await self._prices.outdated() if self._prices else None
        await self.push.dry_run(lease, force=force)
        if self._prices and outdated and not (force or lease.only):
            collection = self._prices.collection
            for ids in chunked(outdated - await self.push.pending_ids(collection), self._sizes.prices):
                await self._reprice(collection, ids, lease)
        await self._tidying.carry_out(lease)
        await self._settling.settle(lease)
        await self._report.make(lease)
        return False

    async def take_over(self) -> None:
        """Claims the site for this shop, even from another shop."""
        await self._target.check()
        await self._ownership.claim(by_force=True)

    async def reconcile_step(self, lease: Lease) -> bool:
        """Does one step of the reconciliation. Returns whether more remains."""
        await self._begin(lease, is_push=False)
        more = await self._reconciliation.step(lease)
        if not (more or lease.is_dry):
            await self._inspection.look(is_thorough=True)
        if not more:
            await self._report.make(lease)
        return more

    async def _do_remaining_work(self, lease: Lease, is_busy: bool) -> bool:
        """Does what follows from writing records: revisits, the gate's judgement, images and the writer's follow-ups.

        Returns whether more remains.
        """
        due = await self._revisits.due(self._sizes.revisits)
        for collection, ids in due.items():
            await self._copiers.copy(collection, sorted(ids), lease)
        if not is_busy and sum(map(len, due.values())) < self._sizes.revisits:
            is_busy = await self._settling.settle(lease)
        is_busy |= await self.images.step(lease) or bool(due)
        if self.images.may_be_unused and not is_busy:
            await self.images.withdraw_unused(lease)
        is_busy |= await self.upkeep.step(lease, is_busy=is_busy)
        pending = [*self.images.pending, *self.upkeep.pending, *self._settling.awaited_scan(lease)]
        if pending and not is_busy:
            await asyncio.wait(pending, timeout=_BACKGROUND_WAIT_SECONDS)
        return is_busy or bool(pending) or self._settling.is_put_off(lease)

    async def refusals(self) -> list[str]:
        """Returns a message for each reason why products on the mirror lack the shop's prices or measures."""
        return describe_refusals(await self._revisits.refusals())

    async def describe(self, collection: str, record_id: int, change_number: int) -> str:
        """Says in words what the mirror has of a record, and what the record still waits for."""
        if collection not in self.collections:
            return "does not follow this collection"
        await self._target.refresh()
        parts = await post_notes(self._target, self._copiers.by_collection[collection].collection, record_id)
        if await self.push.is_behind(collection, change_number):
            parts.append("the last change is yet to be written")
        return "; ".join([*parts, *await self._revisits.describe(collection, record_id)])

    async def warnings(self) -> list[str]:
        sources = (self._revisits, self.images, self.writer.sink)
        return [f"{self.name}: {line}" for source in sources for line in await source.warnings()]

    async def approve(self, run: Run) -> None:
        """Approves the changes that a run held, so that the next push writes them."""
        is_approved = False
        for collection, copier in self._copiers.by_collection.items():
            if await copier.gates.changes.is_held_by(run) and not await self._copiers.reviews[collection].is_done():
                raise UsageError(f"run {run.id} was held under another mapping than the settings now have")
            doubts_rates = await copier.gates.changes.items(Harm.RATE, *WAITING)
            if not run.state.is_active and await copier.gates.approve(run.id):
                is_approved = True
                if self._prices and doubts_rates:
                    await self._prices.sources.approve_rates()
        is_approved |= not run.state.is_active and await self._tidying.orphans.gate.approve(run.id)
        if not is_approved:
            raise run.nothing_held_error()
