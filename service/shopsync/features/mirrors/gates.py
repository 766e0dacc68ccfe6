"""Sets up and operates the gates between one collection (the shop's posts of one type) and a mirror.

A *gate* judges bulk changes, and holds risky ones for a person's approval. A `Harm` is a kind of risk, such as selling
out. A *stray* is a post that shopsync wrote to the mirror, but whose record it no longer knows. The *scope* is the
records that the mirror's settings include.
"""

import time
from collections.abc import Collection, Mapping
from functools import partial
from weakref import WeakKeyDictionary, WeakSet, proxy

from pyroaring import BitMap64
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.revisits import GATE, Revisit
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.hiding import HidingWatch
from shopsync.runs.gate.holds import is_stand_in
from shopsync.runs.gate.limits import Harm, Limit, Limits, Size, cap, site_limits
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.gate.suspects import WAITING, Suspects, SuspectState
from shopsync.runs.lease import Lease
from shopsync.runs.run import Difference
from shopsync.wordpress.sql import slots


class MirrorGates:
    """A mirrored collection's three gates: for changes, for stray posts, and for records that leave the scope."""

    def __init__(self, parts: MirrorParts, collection: MirroredCollection) -> None:
        store, writer, percent = parts.store, parts.writer, parts.settings.sync.removal_cap_percent
        self._parts = parts
        self._collection = collection
        name, label = f"mirror:{parts.name}:{collection.name}", f"{collection.name} on {parts.target.what}"
        # Hiding has no limit: hidden records must go at once, and deleted ones have passed the feed's gate already.
        changes = {Harm.HIDING: None, Harm.OVERWRITE: Limit("posts would be overwritten", 0, 0)}
        changes[Harm.RATE] = Limit("products would be priced at an exchange rate that looks upside down", 0, 0)
        self.changes = writer.gate_for(name, label, site_limits(parts.mirror.guard, percent, changes))
        # This gate judges the removal of strays: posts whose record the catalogue has never had.
        self.strays = Gate(
            store, f"{name}:absent", label, Limits({Harm.REMOVAL: cap("have no original in the shop", percent)})
        )
        # This watches for records that are still public, but have left the mirror's scope.
        self.hiding = HidingWatch(store, name, label, collection.name, percent)
        self.all = [self.changes, self.strays, self.hiding.gate]
        self._screenings: WeakKeyDictionary[Lease, Screening] = WeakKeyDictionary()
        self._settled: WeakSet[Lease] = WeakSet()

    def screening(self, lease: Lease) -> Screening:
        """Returns the `Screening` to which this run proposes its changes. A new one begins after each `settle`."""
        if lease not in self._screenings:
            self._screenings[lease] = Screening(self.changes, proxy(lease))  # or the entry would keep its key alive
        return self._screenings[lease]

    async def needs_settling(self, lease: Lease) -> bool:
        """Returns whether `settle` has work: changes to judge, or held changes that this run has yet to judge again."""
        screening = self.screening(lease)
        renews_a_hold = not screening.is_partial and lease not in self._settled
        return screening.is_touched or await self.changes.has(*(WAITING if renews_a_hold else [SuspectState.NEW]))

    async def settle(self, lease: Lease) -> list[int]:
        """Has the gate judge the waiting changes. The records that pass are queued, and their IDs are returned."""
        screening, released = self.screening(lease), list[int]()
        sizes = await self._sizes() if lease.is_dry or await self.changes.has(*WAITING) else {}
        await screening.judge(sizes, on_release=partial(self._release, released=released))
        await screening.close()
        del self._screenings[lease]
        self._settled.add(lease)
        await self._count_held(lease)
        return released

    async def _count_held(self, lease: Lease) -> None:
        holds = [hold for gate in (self.changes, self.strays) if (hold := await gate.hold())]
        counts = lease.progress.of(self._collection.name)
        counts.held = sum(len(one.items) for one in holds if one.run_id == lease.run_id)

    async def _release(self, connection: AsyncConnection, items: BitMap64, released: list[int] | None = None) -> None:
        """Queues the records that the gate has passed to be written now, and adds their IDs to `released`."""
        ids = [item for item in items if not is_stand_in(item)]
        due = [Revisit(id_, due_at=time.time()) for id_ in ids]
        await self._parts.revisits.replace(connection, self._collection.name, ids, due)
        if released is not None:
            released += ids

    async def waits(self, connection: AsyncConnection, posts: Mapping[int, int]) -> list[Revisit]:
        """Returns a note for each of these records to be written once the gate passes it.

        `posts` has post IDs by record ID. Store the notes in the transaction of `connection`. If another run has passed
        a record meanwhile, its note is due at once, since the gate will not pass it a second time.
        """
        async with self.changes.locked(connection):
            waiting = await Suspects(connection, self.changes.name).items(WAITING)
        return [
            Revisit(id_, GATE, post_id=post_id) if id_ in waiting else Revisit(id_, None, time.time())
            for id_, post_id in posts.items()
        ]

    async def _sizes(self) -> dict[Harm, Size]:
        """Returns, for each harm, how many of the posts that shopsync has published on the mirror could suffer it."""
        keys, counted = [self._collection.source_meta_key], "COUNT(*), 0, 0 FROM {postmeta}"
        if self._collection.holds_products:
            keys.append(self._collection.keys.other("variation"))
            counted = (
                "COUNT(*), SUM(max_price > 0), SUM(stock_status = 'instock')"
                " FROM {postmeta} LEFT JOIN {wc_product_meta_lookup} ON product_id = post_id"
            )
        ours = f"JOIN {{posts}} ON ID = post_id WHERE meta_key IN {slots(keys)} AND post_status = 'publish'"
        async with self._parts.target.reading() as sql:
            (counts,) = await sql.rows(f"SELECT {counted} {ours}", *keys)
        published, priced, in_stock = (int(count or 0) for count in counts)
        sizes = {Harm.PRICE: priced, Harm.SELL_OUT: in_stock, Harm.REMOVAL: published, Harm.OVERWRITE: published}
        return {harm: Size(size) for harm, size in sizes.items()}

    async def strays_that_may_go(self, ids: list[int], published: int, objection: str, lease: Lease) -> list[int]:
        """Has the gate judge the removal of stray posts, and returns the record IDs that it does not hold.

        `published` is the number of posts that shopsync has published there. A non-empty `objection` is a reason to
        hold the removals however few they are.
        """
        screening = Screening(self.strays, lease, is_whole=True)
        clearance = await screening.judge_at_once(
            [Proposal(id_, id_, {Harm.REMOVAL: ""}) for id_ in ids],
            lambda id_: [Difference(self._collection.name, id_, "", "on the mirror", "yes", "no")],
            {Harm.REMOVAL: Size(published)},
            {Harm.REMOVAL: objection},
        )
        await screening.close()
        await self._count_held(lease)
        return [id_ for id_ in ids if id_ not in clearance.waiting]

    async def note_out_of_scope(self, left: Collection[int], created_or_changed: Collection[int]) -> None:
        """Counts the records that have `left` the scope as hidden, and the `created_or_changed` as public again."""
        if not left and not (created_or_changed and await self.hiding.gate.has(SuspectState.HELD, SuspectState.PASSED)):
            return
        still_public = (await self._sizes())[Harm.REMOVAL].target
        async with self._parts.store.write() as connection:
            await self.hiding.note(connection, left, created_or_changed, still_public)

    async def approve(self, run_id: int) -> bool:
        """Approves the changes that a run held, so that the next push writes them. Returns whether there were any."""
        changes = await self.changes.approve(run_id, on_release=self._release)
        return await self.strays.approve(run_id, on_release=self._release, is_final=True) or changes
