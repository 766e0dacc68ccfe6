"""Holds back what a new mirror, or a new mapping, would overwrite, until a person has seen the diff."""

from collections.abc import AsyncIterator, Callable

from msgspec import Struct
from sqlalchemy import select

from shopsync.destinations.mirror.copier import Copier, Manner
from shopsync.destinations.mirror.revisits import Revisits
from shopsync.logs import log
from shopsync.runs.cap import Allowance, Cap, Hold, hold_on
from shopsync.runs.lease import Lease
from shopsync.runs.run import RunState
from shopsync.settings.sites import Mirror
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store
from shopsync.store.tables import collections
from shopsync.writer.writer import Writer


class _Verdict(Struct, frozen=True):
    # Signatures of mappings.
    accepted: str = ""
    held: str = ""


class Review:
    def __init__(self, store: Store, writer: Writer, mirror: Mirror, copier: Copier, revisits: Revisits) -> None:
        self._store = store
        self._writer = writer
        self._copier = copier
        self._revisits = revisits
        self._collection = collection = copier.collection
        self.signature = mirror.signature(collection)
        self.subject = f"overwrite:{writer.name}:{collection}"
        self._verdict = SavedPlace(store, self.subject, _Verdict())

    async def is_possible(self) -> bool:
        """Until the catalogue is filled, no one can tell what it would overwrite."""
        if (await self._verdict.load()).accepted == self.signature:
            return True
        query = select(collections.c.verified_at).where(collections.c.name == self._collection)
        return (await self._store.rows(query))[0].verified_at is not None

    async def manner(self) -> Manner | None:
        """None while the review is still to come."""
        verdict = await self._verdict.load()
        if verdict.accepted == self.signature:
            return Manner()
        hold = await self.hold() if verdict.held == self.signature else None
        return Manner(set(hold.ids), hold.run_id) if hold else None

    async def hold(self) -> Hold | None:
        return await hold_on(self._store, self.subject)

    async def carry_out(
        self, lease: Lease, public_ids: Callable[[], AsyncIterator[list[int]]], *, is_by_hand: bool
    ) -> None:
        """A push by hand needs no review, but does not pass one that was held."""
        verdict = await self._verdict.load()
        was_held = verdict.held == self.signature
        if verdict.accepted == self.signature or (was_held and lease.started_by != "command" and await self.hold()):
            return
        is_blank = not self._copier.adopt_by and not await self._writer.target.marked(self._copier.mark_key)
        if not is_blank and not await self.is_possible():
            return
        suspects: dict[int, int] = {}
        hidden: set[int] = set()
        if not is_blank and (was_held or not is_by_hand):
            async for ids in public_ids():
                results = await self._copier.copy(ids, lease, Manner(is_preview=True))
                suspects |= {record_id: result.post_id for record_id, result in results.items() if result.overwrites}
            hidden = await self._copier.withdraw_leftovers(lease, Manner(is_preview=True))
        held = sorted({*suspects, *hidden})
        if not held:
            await self.accept()
            async with self._store.write() as connection:
                message = f"superseded by run {lease.run_id}, which found nothing to hold"
                await Cap(connection, self.subject).lift_hold(RunState.CANCELLED, message)
                await self._revisits.hold(connection, self._collection, {})
            return
        reason = f"{self._collection}: it would overwrite {len(held)} posts on {self._writer.target.what}"
        async with self._store.write() as connection:
            await lease.check(connection)
            await Cap(connection, self.subject).hold(lease.run_id, held, Allowance(0, 0, 0), reason)
            await self._revisits.hold(connection, self._collection, suspects)
        await self._verdict.move(verdict, _Verdict(held=self.signature))
        lease.progress.of(self._collection).held = len(held)
        log.warning("record.held", collection=self._collection, ids=held, reason=reason)

    async def is_current(self) -> bool:
        """Whether what is held was found with the mapping that this process has."""
        verdict = await self._verdict.load()
        return self.signature in (verdict.held, verdict.accepted)

    async def accept(self) -> None:
        while not await self._verdict.move(await self._verdict.load(), _Verdict(self.signature)):
            pass
