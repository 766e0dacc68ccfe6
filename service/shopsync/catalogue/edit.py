"""Changes a collection of records in the store (shopsync's own database), in a transaction that locks its counters.

A reading is what the source, such as the shop, said about one ID. The feed serves the stored records to other sites. A
record's fingerprint is a hash of its JSON on the feed, or None if the record is not on the feed.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

from more_itertools import chunked
from msgspec import Struct, json
from sqlalchemy import BindParameter, Select, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.catalogue.named_terms import NamedTerms
from shopsync.catalogue.readings import ERASED, Reading, ReadingBatch, ReadingState
from shopsync.store.dialect import AnyRow, among, put_rows
from shopsync.store.packets import longest_value
from shopsync.store.tables import checks, entries, parts, records

_REMOVAL_BATCH = 1000


class Head(NamedTuple):
    """A collection's counters, as its row in the store has them."""

    last_change: int
    # The history ID under which change numbers are being issued.
    history: int
    # How many records are on the feed.
    size: int
    # The number of edits so far. A record's version is that of the last edit to store a read of it.
    version: int


class _Stored(Struct, gc=False):
    """A record's stored state before an edit. The defaults describe a record that has never been stored."""

    version: int = 0
    state: str | None = None
    fingerprint: str | None = None
    change_number: int | None = None
    reason: str | None = None


class _Names(Struct):
    """The fields of a record that may hold its title."""

    name: Any = ""
    title: Any = ""


class _NamedItem(Struct):
    """A feed item, decoded only as far as its title."""

    data: _Names


_decode_names = json.Decoder(_NamedItem).decode


@dataclass
class EditOutcome:
    """What storing some readings did, as lists of record IDs."""

    changed: list[int] = field(default_factory=list)
    # These three are keyed by reason. A record is passed over if its reading changed nothing on the feed.
    removed: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    passed_over: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    unreadable: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    # These are absent from the source, but still on the feed.
    missing: list[int] = field(default_factory=list)
    # These were missing, and the source has them again.
    found_again: list[int] = field(default_factory=list)
    # These had left the feed, and are public again.
    returned: list[int] = field(default_factory=list)
    # Another edit stored these after they were read, and its data may be newer.
    overtaken: list[int] = field(default_factory=list)

    @property
    def removed_count(self) -> int:
        return sum(map(len, self.removed.values()))

    def add(self, other: "EditOutcome") -> None:
        """Add another outcome's changed, missing, found-again, removed and unreadable IDs to this one."""
        self.changed += other.changed
        self.missing += other.missing
        self.found_again += other.found_again
        for ours, theirs in ((self.removed, other.removed), (self.unreadable, other.unreadable)):
            for reason, ids in theirs.items():
                ours[reason] += ids


def select_missing(collection: str) -> Select[int]:
    """Build the query for IDs of records that are absent from the source, but still on the feed."""
    is_missing = (records.c.state == ReadingState.ABSENT.value) & records.c.fingerprint.is_not(None)
    return select(records.c.id).where(records.c.collection == collection, is_missing)


def select_with_entries(collection: str | BindParameter[str], *columns: Any) -> Select[*tuple[Any, ...]]:
    """Build the query for a collection's record IDs, each with these columns of its current entry on the feed."""
    is_current = (entries.c.collection == records.c.collection) & (entries.c.change_number == records.c.change_number)
    return (
        select(records.c.id, *columns).join_from(records, entries, is_current).where(records.c.collection == collection)
    )


class CollectionEdit:
    """An open transaction on one collection, made by `Catalogue.edit`."""

    def __init__(self, connection: AsyncConnection, collection: str, head: Head, named: NamedTerms | None) -> None:
        self._named_terms = named
        self.connection = connection
        self.head = head
        self._collection = collection

    async def apply(self, batch: ReadingBatch, read_by: str) -> EditOutcome:
        """Store what the source said about a batch of records.

        Each edit marks the records that it stores, or finds unchanged, with its version. A record that another edit has
        marked since `batch.noted_version` is left alone and listed in `overtaken`, so an older read never overwrites a
        newer one.
        """
        outcome = EditOutcome()
        if batch.readings:
            stored = await self._stored(reading.id for reading in batch.readings)
            later = select(checks.c.first_id, checks.c.last_id).where(checks.c.version > batch.noted_version)
            checked = (await self.connection.execute(later.where(checks.c.collection == self._collection))).all()
            accepted: list[tuple[Reading, _Stored, str | None]] = []
            for reading in _replace_oversized(batch.readings, longest_value(self.connection)):
                before = stored.get(reading.id) or _Stored()
                if before.version > batch.noted_version or (checked and _is_within(reading.id, checked)):
                    outcome.overtaken.append(reading.id)
                else:
                    accepted.append((reading, before, _judge(reading, before, outcome)))
            await self._write(accepted, read_by)
        if batch.unchanged:
            outcome.overtaken += await self._confirm(batch.unchanged, batch.noted_version)
        return outcome

    async def _confirm(self, ids: list[int], noted_version: int) -> set[int]:
        """Stamp unchanged records with this edit's version, using one row for their whole range of IDs.

        Returns the records that another edit has stamped since `noted_version`.
        """
        name, first, last = self._collection, ids[0], ids[-1]
        await put_rows(self.connection, checks, [(name, first, last, self.head.version)], replace=True)
        query = select(records.c.id).where(records.c.collection == name, records.c.id.between(first, last))
        return set(await self.connection.scalars(query.where(records.c.version > noted_version))).intersection(ids)

    async def missing(self) -> list[int]:
        """Return the IDs of records that are absent from the source, but still on the feed."""
        return sorted(await self.connection.scalars(select_missing(self._collection)))

    async def titles(self, ids: Iterable[int]) -> dict[int, str]:
        """Return the name or title of each of these records, which must be on the feed."""
        query = select_with_entries(self._collection, entries.c.item)
        found = {}
        for some in chunked(ids, _REMOVAL_BATCH):
            for record_id, item in await self.connection.execute(query.where(among(records.c.id, some))):
                names = _decode_names(item).data
                found[record_id] = str(names.name or names.title)[:200]
        return found

    async def remove_missing(self, ids: list[int], reason: str, read_by: str) -> None:
        """Take these records off the feed, and store them as absent for the given reason."""
        for some in chunked(ids, _REMOVAL_BATCH):
            stored = await self._stored(some)
            gone = [(Reading(id_, ReadingState.ABSENT, reason), before, None) for id_, before in stored.items()]
            await self._write(gone, read_by)

    async def _stored(self, ids: Iterable[int]) -> dict[int, _Stored]:
        query = select(records.c.id, *(records.c[name] for name in _Stored.__struct_fields__))
        rows = await self.connection.execute(
            query.where(records.c.collection == self._collection, among(records.c.id, ids))
        )
        return {row[0]: _Stored(*row[1:]) for row in rows.all()}

    async def _write(self, accepted: Sequence[tuple[Reading, _Stored, str | None]], read_by: str) -> None:
        """Store readings, and give a new feed entry to each record whose fingerprint changes.

        Each reading comes with what was stored before, and with the record's new fingerprint. A fingerprint of None
        takes the record off the feed.
        """
        name, now = self._collection, time.time()
        last_change, history, size, version = self.head
        record_rows, entry_rows, outdated = [], [], []
        part_rows: list[tuple[int, int]] = []
        for reading, before, fingerprint in accepted:
            change_number = before.change_number
            if fingerprint != before.fingerprint or _changes_erasure(reading, before):
                if change_number:
                    outdated.append(change_number)
                change_number = last_change = last_change + 1
                size += bool(fingerprint) - bool(before.fingerprint)
                entry_rows.append((name, change_number, history, now, reading.id, int(not fingerprint), _item(reading)))
                part_rows += zip(reading.part_ids, repeat(reading.id))
            record_rows.append(
                (
                    *(name, reading.id, version, str(reading.state), reading.reason, fingerprint),
                    *(change_number, reading.checksum, reading.depends_on, reading.expires_at, now, read_by),
                )
            )
        if outdated:
            is_outdated = among(entries.c.change_number, outdated)
            await self.connection.execute(entries.delete().where(entries.c.collection == name, is_outdated))
        if self._named_terms:
            await self._named_terms.note(self.connection, (row[-1] for row in entry_rows))
        await put_rows(self.connection, entries, entry_rows)
        await put_rows(self.connection, records, record_rows, replace=True)
        await put_rows(self.connection, parts, part_rows, replace=True)
        self.head = Head(last_change, history, size, version)


def _replace_oversized(readings: Iterable[Reading], longest: int) -> Iterator[Reading]:
    """Replace each reading that is too large for the store with an unreadable one, so the rest can be stored."""
    for reading in readings:
        if len(reading.data) > longest:
            yield Reading(reading.id, ReadingState.UNREADABLE, "it is too large for the store's max_allowed_packet")
        else:
            yield reading


def _is_within(record_id: int, ranges: Sequence[AnyRow]) -> bool:
    return any(first <= record_id <= last for first, last in ranges)


def _judge(reading: Reading, before: _Stored, outcome: EditOutcome) -> str | None:
    """Add the reading's ID to the right lists of `outcome`, such as `changed`. Return the record's new fingerprint."""
    reason = reading.reason or ""
    if before.fingerprint and before.state == ReadingState.ABSENT and reading.state != ReadingState.ABSENT:
        outcome.found_again.append(reading.id)
    if reading.state == ReadingState.PUBLIC:
        fingerprint = _fingerprint(reading.data)
        if before.change_number and not before.fingerprint:
            outcome.returned.append(reading.id)
        same = fingerprint == before.fingerprint
        (outcome.passed_over["nothing public changed"] if same else outcome.changed).append(reading.id)
        return fingerprint
    if reading.state == ReadingState.UNREADABLE:
        outcome.unreadable[reason].append(reading.id)
        if reading.data:
            return _fingerprint(reading.data)
    elif not before.fingerprint:
        outcome.passed_over[reason].append(reading.id)
    elif reading.state == ReadingState.HIDDEN:
        outcome.removed[reason].append(reading.id)
        return None
    else:
        outcome.missing.append(reading.id)
    return before.fingerprint


def _changes_erasure(reading: Reading, before: _Stored) -> bool:
    """Tell whether a record that has left the feed has now been deleted for good, or has turned out not to be."""
    has_left = bool(before.change_number) and not before.fingerprint
    return has_left and (reading.reason == ERASED) != (before.reason == ERASED)


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _item(reading: Reading) -> bytes:
    """Build the JSON that the feed serves for a reading: the record, or a removal if there is no data."""
    if reading.data:
        return b'{"id":%d,"deleted":false,"data":%b}' % (reading.id, reading.data)
    if reading.reason == ERASED:
        return b'{"id":%d,"deleted":true,"erased":true}' % reading.id
    return removal_item(reading.id)


def data_in(item: bytes) -> bytes:
    """Return the record's JSON out of a feed item that is no removal."""
    return item.partition(b'"data":')[2][:-1]


def removal_item(record_id: int) -> bytes:
    """Build the JSON that tells a reader of the feed to delete a record."""
    return b'{"id":%d,"deleted":true}' % record_id
