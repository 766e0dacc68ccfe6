"""Writes a collection's changes to a mirror through the gate, which holds risky bulk changes for approval.

A *review* is a trial of a new mapping that writes nothing. A price is *refused* if it would mean something else on the
mirror, as in another currency.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.digests import storing_digests
from shopsync.features.mirrors.gates import MirrorGates
from shopsync.features.mirrors.narrow import NarrowPlan
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.side_effects import SideEffects
from shopsync.features.mirrors.staff_fields import StaffFields
from shopsync.features.mirrors.unsellable import Unsellable
from shopsync.features.mirrors.work import PortionWork, WriteMode
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.store.dialect import among
from shopsync.store.tables import records
from shopsync.writer.batch import Batch
from shopsync.writer.changes import Fate, PostChange, Values, WriteResult
from shopsync.writer.gating import Doubt, Gating
from shopsync.writer.planner import Guard, Plan
from shopsync.writer.posts import SitePost

_NEED_NOTHING_MORE = (Fate.CHANGED, Fate.UNCHANGED)


class OvertakenError(Exception):
    """A record has changed since the daily reconciliation loaded it, so the loaded version must not be written."""


class GatedWriter:
    """Writes changes to the mirror, except those that the gate holds.

    While a product's change is held, its stock is still updated and its refused prices are still removed, so that it is
    not oversold or sold at a wrong price.
    """

    def __init__(self, parts: MirrorParts, collection: MirroredCollection) -> None:
        self._writer = parts.writer
        self._collection = collection
        self.gates = MirrorGates(parts, collection)
        self.side_effects = SideEffects(parts, collection)
        self.staff = StaffFields(collection)
        self.unsellable = Unsellable(parts.registry, collection.source_meta_key)

    async def write(self, work: PortionWork, lease: Lease, write_mode: WriteMode) -> None:
        """Writes a portion's changes, and adds the results to `work.results`."""

        async def is_still_current(connection: AsyncConnection) -> None:
            query = select(records.c.id, records.c.change_number).where(records.c.collection == self._collection.name)
            for record_id, number in await connection.execute(query.where(among(records.c.id, work.changes))):
                if number != work.portion.change_numbers[record_id]:
                    raise OvertakenError

        guard = is_still_current if write_mode.is_repair else None
        overwriting = work.changes.keys() - work.portion.gone
        work.results |= await self.apply(work.changes, overwriting, lease, write_mode, guard, work)
        if not write_mode.is_review:
            if not self.staff.has_prices:
                await self._remove_refused_prices(work, lease, guard)
            await self._keep_stock_current(work, lease, guard)
        for record_id in work.adopted:
            if work.results[record_id].fate is Fate.ABSENT:
                reason = "the post that it matched has just been deleted"
                work.results[record_id] = WriteResult(Fate.BUSY, reason=reason)

    async def write_narrowly(self, work: PortionWork, lease: Lease) -> None:
        """Writes a portion's prices and stock. Only the records that need nothing more get a result in `work`."""
        held = await self.gates.changes.items(Harm.OVERWRITE, *WAITING)
        plan = NarrowPlan(self._collection, work, held, keeps_prices=self.staff.has_prices)
        ids, gating = list(work.narrow_changes), Gating(self.gates.screening(lease), plan.item_of)
        results = await self._writer.carry_out(plan, ids, lease, gating=gating)
        work.results = {id_: one for id_, one in zip(ids, results, strict=True) if one.fate in _NEED_NOTHING_MORE}

    async def apply(
        self,
        changes: Mapping[int, PostChange],
        overwriting: Iterable[int],
        lease: Lease,
        write_mode: WriteMode,
        guard: Guard | None,
        work: PortionWork | None = None,
    ) -> dict[int, WriteResult]:
        """Writes changes through the gate, and returns the results by the same keys. A review only proposes them.

        `overwriting` has the keys of the changes that may replace a post's content. In a review, those that do are made
        to wait at the gate. In a real write, those that are waiting already go on waiting.
        """
        doubted = set(overwriting)
        if not write_mode.is_review:
            waiting = await self.gates.changes.items(Harm.OVERWRITE, *WAITING)
            doubted = {item for item in doubted if item in waiting}
        gating = self._gating(changes.items(), lease, Doubt(Harm.OVERWRITE, None, doubted) if doubted else None)
        if work and work.conversion.prices:
            gating = replace(gating, second_doubt=Doubt(Harm.RATE, None, work.conversion.prices.doubted))
        plan = self._plan_for(work) if work else self._plan
        if write_mode.is_review:
            results = await self._writer.propose(plan, list(changes.values()), lease, gating)
        else:
            results = await self._writer.carry_out(plan, list(changes.values()), lease, guard, gating=gating)
        return dict(zip(changes, results, strict=True))

    def _plan_for(self, work: PortionWork) -> Plan[PostChange]:
        """Returns the plan that applies a portion's changes, converts their numbers and spares the staff's fields."""
        notes = [*work.waits, *work.links.watches]
        plan = self.staff.following(work.conversion.following(self._plan), work.portion.public, notes)
        return storing_digests(plan, work.digests)

    async def _plan(self, batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        posts = await self.side_effects.plan(batch, changes)
        if self._collection.holds_products:
            whole = [post for post, change in zip(posts, changes, strict=True) if post and change.is_whole]
            await self.unsellable.note_causes(batch, whole)
        return posts

    def _gating(
        self, changes: Iterable[tuple[int, PostChange]], lease: Lease, doubt: Doubt | None = None, is_part: bool = False
    ) -> Gating[PostChange]:
        items = {id(change): item for item, change in changes}
        return Gating(self.gates.screening(lease), lambda change: items[id(change)], doubt, is_part)

    async def _remove_refused_prices(self, work: PortionWork, lease: Lease, guard: Guard | None) -> None:
        """Removes refused prices from the products that were not written, so that they stop selling at them."""
        unwritten = (id_ for id_, result in work.results.items() if result.reason or result.fate is Fate.WAITING)
        parts = {
            id_: PostChange(source_key=self._collection.source_key(id_))
            for id_ in unwritten
            if work.conversion.may_lose_prices(id_)
        }
        if not parts:
            return
        gating = self._gating(parts.items(), lease, is_part=True)
        plan = work.conversion.remove_prices
        results = await self._writer.carry_out(plan, list(parts.values()), lease, guard, gating=gating)
        unpriced = [id_ for id_, one in zip(parts, results, strict=True) if one.overwrites]
        await self._propose_again(work, unpriced, lease, guard)

    async def _propose_again(self, work: PortionWork, ids: Iterable[int], lease: Lease, guard: Guard | None) -> None:
        """Proposes waiting products to the gate again, so that their diffs omit the stock or prices just written."""
        if waiting := {id_: work.changes[id_] for id_ in ids if work.results[id_].fate is Fate.WAITING}:
            work.results |= await self.apply(waiting, waiting, lease, WriteMode(), guard, work)

    async def _keep_stock_current(self, work: PortionWork, lease: Lease, guard: Guard | None) -> None:
        """Writes only the stock of products whose changes wait at the gate, unless selling out is why they wait."""
        waiting = [id_ for id_, result in work.results.items() if result.harms - {Harm.SELL_OUT}]
        if not (parts := [(id_, part) for id_ in waiting for part in _stock_changes(work.changes[id_])]):
            return
        gating = self._gating(parts, lease, is_part=True)
        results = await self._writer.write([part for _, part in parts], lease, guard, gating=gating)
        moved = [id_ for (id_, _), one in zip(parts, results, strict=True) if one.overwrites]
        await self._propose_again(work, moved, lease, guard)


def _stock_changes(change: PostChange) -> Iterator[PostChange]:
    """Yields changes that write only the stock of a product and of each variation. They create no post.

    A post whose stock the shop does not count can be set out of stock by these changes, but never back in stock.
    """
    for one in (change, *change.variations):
        values = Values()
        if one.values.get("manage_stock") and one.values.get("stock_quantity") is not None:
            values = Values(manage_stock=True, stock_quantity=one.values["stock_quantity"])
            values["stock_status"] = one.values["stock_status"]
        elif one.values.get("stock_status") == "outofstock" and not one.variations:
            values = Values(stock_status="outofstock")
        if values:
            part = PostChange(source_key=one.source_key, clues=one.clues, values=values)
            part.stock_mode, part.stock_terms = one.stock_mode, one.stock_terms
            yield part
