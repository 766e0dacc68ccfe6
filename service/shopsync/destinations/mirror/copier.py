"""Writes some of the catalogue's records to the mirror as they now are, and notes what they still wait for."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.catalogue.scope import Filter
from shopsync.destinations.mirror.adoption import Adoption
from shopsync.destinations.mirror.field_meta import acf_keys
from shopsync.destinations.mirror.images import Images
from shopsync.destinations.mirror.revisits import Revisit, Revisits
from shopsync.destinations.mirror.translation import MarkKeys, Record, Translator, images_of, related_ids
from shopsync.logs import log
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import entries, records
from shopsync.wordpress.records import Post, Product
from shopsync.writer.changes import Change, Fate, Mark, Result, StockMode, withdrawal
from shopsync.writer.posts import PRODUCT
from shopsync.writer.sql import chunks
from shopsync.writer.writer import BATCH_SIZE, Guard, Writer

_RETRY_SECONDS = {Fate.BUSY: 2, Fate.REFUSED: 900}


class _Item(msgspec.Struct):
    data: msgspec.Raw


_decode_item = msgspec.json.Decoder(_Item).decode
_decode_product = msgspec.json.Decoder(Product).decode
_decode_post = msgspec.json.Decoder(Post).decode


class _OvertakenError(Exception):
    pass


class Manner(NamedTuple):
    # Records that may be removed but not otherwise written, and why.
    held: Collection[int] = ()
    held_by: int = 0
    is_preview: bool = False
    # A reconciliation runs beside the push, so must not write a record that has changed since it was loaded.
    is_repair: bool = False


@dataclass
class _Load:
    change_numbers: dict[int, int | None]
    public: list[Record] = field(default_factory=list)
    gone: set[int] = field(default_factory=set)
    results: dict[int, Result] = field(default_factory=dict)
    waits: list[Revisit] = field(default_factory=list)
    missing_images: dict[int, str] = field(default_factory=dict)


class Copier:
    def __init__(self, settings: Settings, store: Store, writer: Writer, images: Images, revisits: Revisits) -> None:
        self._store = store
        self._writer = writer
        self._images = images
        self._revisits = revisits
        self._mirror = mirror = settings.mirrors[writer.name]
        names, keys = settings.collections_in(mirror), MarkKeys.of(mirror.source)
        self._filters = {name: Filter(mirror, name) for name in names}
        self.translators = {
            name: Translator(name, settings.post_type_on(mirror, name), keys, mirror.mapping_of(name)) for name in names
        }
        self._adoptions: dict[str, tuple[Lease, Adoption]] = {}

    def adoption(self, collection: str, lease: Lease) -> Adoption:
        if self._adoptions.get(collection, (None,))[0] is not lease:
            post_type, ways = self.translators[collection].post_type, self._mirror.mapping_of(collection).adopt_by
            self._adoptions[collection] = lease, Adoption(self._writer.target, post_type, ways)
        return self._adoptions[collection][1]

    async def copy(self, collection: str, ids: Sequence[int], lease: Lease, manner: Manner) -> dict[int, Result]:
        """A record that the catalogue lacks, or that is out of scope, is withdrawn."""
        results: dict[int, Result] = {}
        for some in chunks(ids, BATCH_SIZE):
            while True:
                load = await self._load(collection, some, manner)
                try:
                    await self._write(collection, load, lease, manner)
                    break
                except _OvertakenError:
                    continue
            if not (manner.is_preview or lease.is_dry):
                await self._note(collection, load, lease)
            if not manner.is_preview:
                _count(collection, load, lease, manner)
            results |= load.results
        return results

    async def _load(self, collection: str, ids: list[int], manner: Manner) -> _Load:
        has_entry = (entries.c.collection == records.c.collection) & (
            entries.c.change_number == records.c.change_number
        )
        query = select(records.c.id, records.c.change_number, entries.c.is_removal, entries.c.item).join(
            entries, has_entry
        )
        rows = await self._store.rows(query.where(records.c.collection == collection, among(records.c.id, ids)))
        load = _Load(dict.fromkeys(ids), gone=set(ids))
        rules = self._filters[collection]
        decode = _decode_product if self.translators[collection].post_type == PRODUCT else _decode_post
        for record_id, change_number, is_removal, item in rows:
            load.change_numbers[record_id] = change_number
            if is_removal or (rules.signature and not rules.admits(item)):
                continue
            load.gone.remove(record_id)
            try:
                if record_id not in manner.held:
                    load.public.append(msgspec.structs.replace(decode(_decode_item(item).data), id=record_id))
            except msgspec.ValidationError as error:
                load.results[record_id] = Result(Fate.REFUSED, reason=f"it is not of the mirror's post type: {error}")
        return load

    async def _write(self, collection: str, load: _Load, lease: Lease, manner: Manner) -> None:
        translator = self.translators[collection]
        changes = {id_: withdrawal(Mark(translator.mark_key, str(id_))) for id_ in sorted(load.gone)}
        if load.public:
            changes |= await self._translate(collection, load, lease, manner)

        async def is_still_current(connection: AsyncConnection) -> None:
            query = select(records.c.id, records.c.change_number).where(records.c.collection == collection)
            for record_id, change_number in await connection.execute(query.where(among(records.c.id, changes))):
                if change_number != load.change_numbers[record_id]:
                    raise _OvertakenError

        guard = is_still_current if manner.is_repair else None
        load.results |= zip(changes, await self._apply(list(changes.values()), lease, manner, guard), strict=True)

    async def _apply(self, changes: list[Change], lease: Lease, manner: Manner, guard: Guard | None) -> list[Result]:
        return await (
            self._writer.preview(changes, lease) if manner.is_preview else self._writer.write(changes, lease, guard)
        )

    async def _translate(self, collection: str, load: _Load, lease: Lease, manner: Manner) -> dict[int, Change]:
        translator, target = self.translators[collection], self._writer.target
        ids = await self._own_ids(load, lease, manner)
        keys: Mapping[str, str] = {}
        if any(record.fields for record in load.public):
            async with target.reading() as sql:
                keys = await acf_keys(sql)
        adopted: dict[int, int] = {}
        if self._mirror.mapping_of(collection).adopt_by:
            marked = await target.marked(translator.mark_key)
            newcomers = [record for record in load.public if str(record.id) not in marked]
            adopted, ambiguous = await self.adoption(collection, lease).match(newcomers)
            load.results |= {id_: Result(Fate.REFUSED, reason=reason) for id_, reason in ambiguous.items()}
        changes = {}
        for record in load.public:
            if record.id not in load.results:
                try:
                    change = translator.change(
                        record, ids, keys, StockMode.REPAIR if manner.is_repair else StockMode.FOLLOW
                    )
                except ValueError:
                    load.results[record.id] = Result(
                        Fate.REFUSED, reason="it holds a date or address that is not valid"
                    )
                else:
                    change.id, changes[record.id] = adopted.get(record.id), change
        return changes

    async def _own_ids(self, load: _Load, lease: Lease, manner: Manner) -> dict[int, int]:
        """Of the images and records that these records point at."""
        images = {record.id: images_of(record) if self._images.are_copied else [] for record in load.public}
        related = {record.id: related_ids(record) for record in load.public}
        wanted = {image.id: image for some in images.values() for image in some}
        found = await self._apply(self._images.captions(wanted.values()), lease, manner, None)
        ids = {image_id: result.post_id for image_id, result in zip(wanted, found, strict=True) if result.post_id}
        load.missing_images = {image.id: image.src for image in wanted.values() if image.id not in ids}
        if others := {id_ for some in related.values() for id_ in some}:
            for translator in self.translators.values():
                marked = await self._writer.target.marked(translator.mark_key)
                ids |= {id_: marked[str(id_)] for id_ in others if str(id_) in marked}
        for record in load.public:
            awaited = {*related[record.id], *(image.id for image in images[record.id])}.difference(ids)
            load.waits += (Revisit(record.id, awaited_id) for awaited_id in awaited)
        return ids

    async def _note(self, collection: str, load: _Load, lease: Lease) -> None:
        set_aside = [
            Revisit(id_, None, time.time() + _RETRY_SECONDS[result.fate], result.reason)
            for id_, result in load.results.items()
            if result.reason
        ]
        async with self._store.write() as connection:
            await lease.check(connection)
            await self._revisits.replace(connection, collection, load.change_numbers, [*set_aside, *load.waits])
            await self._revisits.announce(connection, [id_ for id_, result in load.results.items() if result.post_id])
            await self._images.request(connection, load.missing_images)


def _count(collection: str, load: _Load, lease: Lease, manner: Manner) -> None:
    counts, written = lease.progress.of(collection), {}
    for record_id in load.change_numbers:
        result = load.results.get(record_id) or Result(Fate.REFUSED, reason=f"run {manner.held_by} holds it")
        if result.reason:
            lease.progress.skip(collection, record_id, result.reason)
            log.warning("record.skipped", collection=collection, ids=[record_id], reason=result.reason)
        elif result.fate in (Fate.CREATED, Fate.CHANGED):
            written[record_id] = result.post_id
            counts.created += result.fate is Fate.CREATED
            counts.removed += record_id in load.gone
            counts.changed += result.fate is Fate.CHANGED and record_id not in load.gone
    if written and not lease.is_dry:
        log.info("record.mirrored", collection=collection, ids=list(written), post_ids=list(written.values()))
