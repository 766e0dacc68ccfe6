"""Writes a collection's changes through the mirror's gates."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.mirrors.conversion import Conversion
from shopsync.features.mirrors.gates import MirrorGates
from shopsync.features.mirrors.side_effects import SideEffects
from shopsync.features.mirrors.stock_only import stock_changes
from shopsync.features.mirrors.unsellable import Unsellable
from shopsync.features.mirrors.work import PortionWork, WriteMode
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.store.dialect import among
from shopsync.store.tables import records
from shopsync.writer.batch import Batch
from shopsync.writer.changes import Fate, PostChange, SourceKey, WriteResult
from shopsync.writer.gating import Doubt, Gating
from shopsync.writer.planner import Guard, Plan
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.writer import Writer


class OvertakenError(Exception):
    """A record has changed in the catalogue since a reconciliation loaded it."""


class GatedWriter:
    """Writes changes through the gate, and keeps the products that it holds safe to sell.

    A held product still has its stock updated, and still loses prices that the mirror refuses.
    """

    def __init__(
        self,
        writer: Writer,
        gates: MirrorGates,
        side_effects: SideEffects,
        unsellable: Unsellable,
        collection: str,
        post_type: str,
        source_meta_key: str,
    ) -> None:
        self._writer = writer
        self._gates = gates
        self._side_effects = side_effects
        self._unsellable = unsellable
        self._collection = collection
        self._post_type = post_type
        self._source_meta_key = source_meta_key

    async def write(self, work: PortionWork, lease: Lease, write_mode: WriteMode) -> None:
        """Writes a portion's changes, and adds the results to `work.results`."""

        async def is_still_current(connection: AsyncConnection) -> None:
            query = select(records.c.id, records.c.change_number).where(records.c.collection == self._collection)
            for record_id, number in await connection.execute(query.where(among(records.c.id, work.changes))):
                if number != work.portion.change_numbers[record_id]:
                    raise OvertakenError

        guard = is_still_current if write_mode.is_repair else None
        overwriting = work.changes.keys() - work.portion.gone
        work.results |= await self.apply(work.changes, overwriting, lease, write_mode, guard, work.conversion)
        if not write_mode.is_review:
            await self._remove_refused_prices(work, lease, guard)
            await self._keep_stock_current(work, lease, guard)
        for record_id in work.adopted:
            if work.results[record_id].fate is Fate.ABSENT:
                work.results[record_id] = WriteResult(
                    Fate.BUSY, reason="the post that it matched has just been deleted"
                )

    async def apply(
        self,
        changes: Mapping[int, PostChange],
        overwriting: Iterable[int],
        lease: Lease,
        write_mode: WriteMode,
        guard: Guard | None,
        conversion: Conversion | None = None,
    ) -> dict[int, WriteResult]:
        """Writes changes through the gate, or in a review only proposes them, and returns the results by the same keys.

        A change whose key is in `overwriting` waits at the gate if a review has found, or now finds, that it replaces
        what the mirror has.
        """
        doubted = set(overwriting)
        if not write_mode.is_review:
            waiting = await self._gates.changes.items(Harm.OVERWRITE, *WAITING)
            doubted = {item for item in doubted if item in waiting}
        gating = self._gating(changes.items(), lease, Doubt(Harm.OVERWRITE, None, doubted) if doubted else None)
        plan: Plan[PostChange] = self._plan
        if conversion:
            plan = conversion.following(plan)
        if write_mode.is_review:
            results = await self._writer.propose(plan, list(changes.values()), lease, gating)
        else:
            results = await self._writer.carry_out(plan, list(changes.values()), lease, guard, gating=gating)
        return dict(zip(changes, results, strict=True))

    async def _plan(self, batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        posts = await self._side_effects.plan(batch, changes)
        if self._post_type == PRODUCT:
            whole = [post for post, change in zip(posts, changes, strict=True) if post and change.is_whole]
            await self._unsellable.note_causes(batch, whole)
        return posts

    def _gating(
        self,
        changes: Iterable[tuple[int, PostChange]],
        lease: Lease,
        doubt: Doubt | None = None,
        *,
        is_part: bool = False,
    ) -> Gating[PostChange]:
        items = {id(change): item for item, change in changes}
        return Gating(self._gates.screening(lease), lambda change: items[id(change)], doubt, is_part)

    async def _remove_refused_prices(self, work: PortionWork, lease: Lease, guard: Guard | None) -> None:
        """Removes refused prices from products that wait at the gate or are set aside, or they would go on selling."""
        unwritten = (id_ for id_, result in work.results.items() if result.reason or result.fate is Fate.WAITING)
        parts = {
            id_: PostChange(source_key=SourceKey(self._source_meta_key, str(id_)))
            for id_ in unwritten
            if work.conversion.may_lose_prices(id_)
        }
        if not parts:
            return
        gating = self._gating(parts.items(), lease, is_part=True)
        plan = work.conversion.remove_prices
        results = await self._writer.carry_out(plan, list(parts.values()), lease, guard, gating=gating)
        await self._propose_again(
            work, [id_ for id_, one in zip(parts, results, strict=True) if one.overwrites], lease, guard
        )

    async def _propose_again(self, work: PortionWork, ids: Iterable[int], lease: Lease, guard: Guard | None) -> None:
        """Proposes waiting products again after a part was written, so that the gate's diff drops that part."""
        if waiting := {id_: work.changes[id_] for id_ in ids if work.results[id_].fate is Fate.WAITING}:
            work.results |= await self.apply(waiting, waiting, lease, WriteMode(), guard, work.conversion)

    async def _keep_stock_current(self, work: PortionWork, lease: Lease, guard: Guard | None) -> None:
        """Writes only the stock of the products that wait at the gate for some other reason than their stock."""
        waiting = [id_ for id_, result in work.results.items() if result.harms - {Harm.SELL_OUT}]
        if not (parts := [(id_, part) for id_ in waiting for part in stock_changes(work.changes[id_])]):
            return
        gating = self._gating(parts, lease, is_part=True)
        results = await self._writer.write([part for _, part in parts], lease, guard, gating=gating)
        moved = [id_ for (id_, _), one in zip(parts, results, strict=True) if one.overwrites]
        await self._propose_again(work, moved, lease, guard)
