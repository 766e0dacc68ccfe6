"""The next edition of an export while a run works on it, block by block."""

import secrets
import time
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.features.exports.blocks import (
    Basis,
    Block,
    Edition,
    ExportState,
    StoredFile,
    Summary,
    decode_summaries,
    encode_summaries,
)
from shopsync.features.exports.judging import ItemJudge, remember_prices
from shopsync.features.exports.loading import Record, load_blocks
from shopsync.features.exports.rendering import Rendered, Renderer, shown_items
from shopsync.runs.gate.gate import Gate
from shopsync.runs.lease import Lease
from shopsync.settings.exports import Export

_BYTES_A_TRANSACTION = 8 * 2**20
_ITEMS_A_PROPOSAL = 1000


class _Change(NamedTuple):
    """A block that differs from the stored one: its records, the stored summaries, and its new items."""

    number: int
    found: list[Record]
    before: dict[int, Summary]
    after: Rendered


class Draft:
    """The blocks that one run has changed. Nothing of it is seen until `publish`."""

    def __init__(self, stored: StoredFile, gate: Gate, export: Export, lease: Lease, last: Edition | None) -> None:
        self._stored, self._gate, self._store = stored, gate, gate.store
        self._export, self._lease, self._last = export, lease, last
        self._published = last.version if last else 0
        self._counts = lease.progress.of(export.collection)
        self._unsaved: list[Block] = []
        self._unsaved_bytes = 0
        # The items that the unsaved blocks take out of the file.
        self._leaving: list[Summary] = []
        self._has_other_items = self._has_lost_items = False

    async def begin(self) -> None:
        """Takes back what an earlier draft has left, as one does whose process was killed."""
        async with self._lease.fenced() as connection:
            await self._stored.drop_unpublished(connection, self._published)
            await self._stored.drop_replaced(connection, self._published)

    async def render(
        self, numbers: Iterable[int], renderer: Renderer, judge: ItemJudge | None, *, is_whole: bool = False
    ) -> None:
        """Makes these blocks anew from the catalogue. With no judge, nothing is held.

        `is_whole` says that they are all the blocks.
        """
        existing, batch, items_in_batch = await self._stored.numbers(), [], 0
        async for number, found in load_blocks(self._store, self._export.collection, numbers, reads_ahead=is_whole):
            items = await renderer.render(found)
            self._lease.progress.advance(self._export.collection, len(found))
            stored = await self._stored.summaries(number) if number in existing else encode_summaries([])
            if stored == encode_summaries(items.summaries):
                continue
            batch.append(_Change(number, found, {one.id: one for one in decode_summaries(stored)}, items))
            items_in_batch += max(len(found), len(items.summaries))
            if not judge or items_in_batch >= _ITEMS_A_PROPOSAL:
                await self._put_changes(batch, renderer, judge)
                batch, items_in_batch = [], 0
        await self._put_changes(batch, renderer, judge)
        await self._save()

    async def _put_changes(self, changes: list[_Change], renderer: Renderer, judge: ItemJudge | None) -> None:
        """Puts changed blocks into the draft, with the earlier form of each item that the gate holds."""
        held: set[int] = set()
        if judge:
            found = [record for one in changes for record in one.found]
            held = await judge.held_items(
                {id_: summary for one in changes for id_, summary in one.before.items()},
                {summary.id: summary for one in changes for summary in one.after.summaries},
                shown_items(found, is_shopping_feed=self._export.is_shopping_feed),
            )
        for number, found, before, after in changes:
            if kept_in := {one.id for one in before.values() if one.size and one.id in held}:
                after = renderer.with_old_forms(found, after, await self._stored_items(number, before, kept_in))
            if kept_out := held - kept_in:
                after = after.without_held(kept_out)
            await self._put(number, before, after)

    async def hide(self, numbers: BitMap64) -> None:
        """Takes the items that the shop no longer shows out of these blocks, and leaves the others as they are."""
        existing = await self._stored.numbers()
        async for number, found in load_blocks(self._store, self._export.collection, numbers & existing):
            shown = shown_items(found, is_shopping_feed=self._export.is_shopping_feed)
            before = {one.id: one for one in decode_summaries(await self._stored.summaries(number))}
            if not before.keys() <= shown.keys():
                await self._put(number, before, await self._stored_items(number, before, shown))
        await self._save()

    async def _stored_items(self, number: int, summaries: Mapping[int, Summary], wanted: Container[int]) -> Rendered:
        """Returns some of the items of a block as they are stored. `summaries` has those of all its items."""
        data, start, items = await self._stored.data(number), 0, Rendered([], [])
        for one in summaries.values():
            if one.id in wanted:
                items.summaries.append(one)
                items.data.append(data[start : start + one.size])
            start += one.size
        return items

    async def _put(self, number: int, before: Mapping[int, Summary], items: Rendered) -> None:
        if items.summaries == list(before.values()):
            return
        self._count(before.values(), items.summaries)
        staying = {one.id for one in items.summaries if one.size}
        self._leaving += [one for one in before.values() if one.size and one.id not in staying]
        self._unsaved.append(block := Block(number, items.summaries, b"".join(items.data)))
        self._unsaved_bytes += len(block.data)
        if self._unsaved_bytes > _BYTES_A_TRANSACTION or len(self._leaving) >= _ITEMS_A_PROPOSAL:
            await self._save()

    def _count(self, before: Iterable[Summary], after: list[Summary]) -> None:
        """Adds a block's changes to the run's report."""
        old, new = ({one.id: (one.size, one.checksum) for one in some if one.size} for some in (before, after))
        self._has_other_items |= list(old.items()) != list(new.items())
        self._has_lost_items |= not old.keys() <= new.keys()
        self._counts.created += len(new.keys() - old.keys())
        self._counts.removed += len(old.keys() - new.keys())
        self._counts.changed += sum(old[id_] != new[id_] for id_ in old.keys() & new.keys())
        for one in after:
            if not (one.size or one.is_held):
                self._lease.progress.skip(self._export.collection, one.id, one.reason)

    async def _save(self) -> None:
        if self._unsaved:
            async with self._lease.fenced() as connection:
                await self._stored.put(connection, self._published + 1, self._unsaved)
                await remember_prices(connection, self._gate, self._leaving)
            await self._store.yield_to_other_writers()
            self._unsaved, self._unsaved_bytes, self._leaving = [], 0, []

    async def publish(
        self, edition: Edition | None, change_number: int, basis: Basis, *, met_outage: bool = False
    ) -> None:
        """Makes the draft the file that is served, and notes what the run has looked at."""
        if edition:
            version, last_removal = self._published + 1, self._last.last_removal if self._last else 0
            if self._has_lost_items:
                last_removal = version
            edition = self._dated(replace(edition, version=version, last_removal=last_removal))
        async with self._lease.fenced() as connection:
            await self._stored.state.put(
                connection, ExportState(edition, change_number, basis, time.time(), met_outage)
            )
        if edition:
            self._last, self._published = edition, edition.version
            self._has_other_items = self._has_lost_items = False

    def _dated(self, edition: Edition) -> Edition:
        """Gives an edition a new tag and time if its file differs from the last, and otherwise the same ones."""
        last, now = self._last, int(time.time())
        if last and not self._has_other_items and _frame(last) == _frame(edition):
            return replace(
                edition, tag=last.tag, modified_at=last.modified_at, shares_its_second=last.shares_its_second
            )
        # After the clock is set back, an earlier date would tell a fetcher that its old copy is the newer one.
        latest = last.modified_at if last else 0
        tag = secrets.token_hex(12)
        return replace(edition, tag=tag, modified_at=max(now, latest), shares_its_second=latest >= now)


def _frame(edition: Edition) -> tuple[str, bytes, bytes]:
    return edition.format, edition.head, edition.tail
