"""Reads records for a mirror from the catalogue, shopsync's copy of the shop's public posts.

Records are read in *portions* of bounded size. A mirror's *scope* is the records that its settings include.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import Select, func, select

from shopsync.catalogue.edit import select_with_entries
from shopsync.catalogue.readings import ReadingState
from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.packed import PackedMap
from shopsync.features.mirrors.record_changes import Record
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import entries, records
from shopsync.wordpress.records import Post, Product
from shopsync.writer.planner import BATCH_SIZE

Data = TypeVar("Data")

_RECORDS_FOR_TAXONOMIES = 20
_PORTION_BYTES = 2 * 2**20
# A narrow write makes far less of each record, so it takes more of them at once, in fewer transactions.
_NARROW_PORTION_BYTES = 3 * 2**20
# A record counts as hidden if the source hides it, or if the feed has its removal, which has passed the catalogue's cap
# already.
IS_HIDDEN = records.c.fingerprint.is_(None) & (
    (records.c.change_number > 0) | (records.c.state == ReadingState.HIDDEN.value)
)


class _Item(msgspec.Struct, Generic[Data], gc=False):
    """A catalogue entry, of which only the record is decoded."""

    data: Data


class _Names(msgspec.Struct, gc=False):
    """The fields by which a record is matched with a post that an older sync tool left on the mirror."""

    slug: str = ""
    sku: str = ""


class _Terms(msgspec.Struct, gc=False):
    """A record's terms by taxonomy, apart from a product's categories, tags and brands."""

    terms: dict[str, msgspec.Raw] = {}


async def _newest_items(store: Store, collection: str, count: int) -> list[bytes]:
    query = select(entries.c.item).where(entries.c.collection == collection, ~entries.c.is_removal)
    return [row.item for row in await store.rows(query.order_by(entries.c.change_number.desc()).limit(count))]


async def newest_product(store: Store, collection: str) -> Product | None:
    """Returns the product that has changed last, which tells the shop's present currency and tax basis."""
    for item in await _newest_items(store, collection, 1):
        with suppress(msgspec.ValidationError):
            return msgspec.json.decode(item, type=_Item[Product]).data
    return None


async def newest_taxonomies(store: Store, collection: str) -> set[str] | None:
    """Returns the taxonomies in the `terms` of the records that have changed last, or None if there is no record.

    One record is not enough: through REST, a product that is deleted while it is read has no `terms`.
    """
    if not (items := await _newest_items(store, collection, _RECORDS_FOR_TAXONOMIES)):
        return None
    return {name for item in items for name in msgspec.json.decode(item, type=_Item[_Terms]).data.terms}


async def hidden_among(store: Store, collection: str, ids: Collection[int]) -> set[int]:
    """Returns those of the IDs whose records the shop hides, or the catalogue has marked as removed."""
    query = select(records.c.id).where(records.c.collection == collection, among(records.c.id, ids))
    return {row.id for row in await store.rows(query.where(IS_HIDDEN))} if ids else set()


@dataclass
class Portion:
    """Some records that are loaded from the catalogue and written to the mirror together."""

    # The change number of every record that was asked for, or None if the catalogue never had it.
    change_numbers: dict[int, int | None]
    # The IDs of the records that are removed, out of scope or unknown.
    gone: set[int]
    out_of_scope: set[int] = field(default_factory=set)
    public: list[Record] = field(default_factory=list)
    # Why a record can't be decoded, by its ID.
    unreadable: dict[int, str] = field(default_factory=dict)


class Loader:
    """Reads one collection's records from the catalogue, within a mirror's scope."""

    def __init__(self, store: Store, collection: str, rules: ScopeFilter, *, holds_products: bool) -> None:
        self._store = store
        self._collection = collection
        self._rules = rules
        kind = _Item[Product] if holds_products else _Item[Post]
        self._decode: Callable[[bytes], Any] = msgspec.json.Decoder(kind).decode

    async def divide(self, ids: Sequence[int], *, is_narrow: bool) -> list[list[int]]:
        """Splits IDs into portions, which are limited both in records and in bytes.

        Bytes matter because a product with a hundred variations is as large as a hundred simple products.
        """
        sizes = await self._store.rows(self._select(ids, func.length(entries.c.item))) if len(ids) > 1 else ()
        size_of = {row[0]: row[1] for row in sizes}
        portions: list[list[int]] = []
        room = 0
        for record_id in ids:
            if room <= 0 or len(portions[-1]) == BATCH_SIZE:
                portions.append([])
                room = _NARROW_PORTION_BYTES if is_narrow else _PORTION_BYTES
            portions[-1].append(record_id)
            room -= size_of.get(record_id, 0)
        return portions

    async def load(self, ids: list[int]) -> Portion:
        rows = await self._store.rows(self._select(ids, entries.c.change_number, entries.c.is_removal, entries.c.item))
        await self._rules.follow_renames(self._store)
        portion = Portion(dict.fromkeys(ids), set(ids))
        for record_id, change_number, is_removal, item in sorted(rows):
            portion.change_numbers[record_id] = change_number
            if is_removal:
                continue
            if self._rules.signature and not self._rules.admits(item):
                portion.out_of_scope.add(record_id)
                continue
            portion.gone.remove(record_id)
            try:
                record = self._decode(item).data
            except msgspec.ValidationError as error:
                portion.unreadable[record_id] = f"it does not fit the mirror's post type: {error}"
            else:
                record.id = record_id
                portion.public.append(record)
        return portion

    async def paths(self, ids: Collection[int]) -> dict[int, str]:
        """Returns each public post's path by its ID: its public ancestors' slugs and its own, as in "boots/care"."""
        posts = [one for one in (await self.load(list(ids))).public if isinstance(one, Post)]
        above = await self.load(list({id_ for post in posts for id_ in post.ancestor_ids}))
        slugs = {one.id: one.slug for one in above.public}
        return {
            post.id: "/".join([*(slugs[id_] for id_ in post.ancestor_ids if id_ in slugs), post.slug]) for post in posts
        }

    async def hidden(self, ids: Collection[int]) -> set[int]:
        return await hidden_among(self._store, self._collection, ids)

    async def all_hidden(self) -> list[int]:
        """Returns the IDs of all the records that the shop has, but hides."""
        is_hidden = records.c.collection == self._collection, records.c.state == ReadingState.HIDDEN.value
        return [row.id for row in await self._store.rows(select(records.c.id).where(*is_hidden))]

    async def unknown(self, ids: Collection[int]) -> set[int]:
        """Returns those of the IDs for which the catalogue has never had a record, public or hidden."""
        is_known = (records.c.change_number > 0) | (records.c.state != ReadingState.ABSENT.value)
        query = select(records.c.id).where(records.c.collection == self._collection, among(records.c.id, ids), is_known)
        return set(ids) - {row.id for row in await self._store.rows(query)} if ids else set()

    async def namesakes(self) -> PackedMap[tuple[str, str], int]:
        """Reads every record in scope, and returns their IDs by ("sku", value) and by ("slug", value), case-folded."""
        records_by_value, decode = PackedMap[tuple[str, str], int](int), msgspec.json.Decoder(_Item[_Names]).decode
        query = select(entries.c.change_number, entries.c.record_id, entries.c.item).order_by(entries.c.change_number)
        query, after = query.where(entries.c.collection == self._collection, ~entries.c.is_removal).limit(BATCH_SIZE), 0
        while page := await self._store.rows(query.where(entries.c.change_number > after)):
            after = page[-1].change_number
            await self._rules.follow_renames(self._store)
            for _, record_id, item in page:
                if not self._rules.signature or self._rules.admits(item):
                    names = decode(item).data
                    for way, value in (("sku", names.sku.strip()), ("slug", names.slug)):
                        if value:
                            records_by_value.add((way, value.casefold()), record_id)
        return records_by_value

    def _select(self, ids: Collection[int], *columns: Any) -> Select[*tuple[Any, ...]]:
        return select_with_entries(self._collection, *columns).where(among(records.c.id, ids))
