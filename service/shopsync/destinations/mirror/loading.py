"""Reads records from the catalogue, in portions of bounded size."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import Select, func, select

from shopsync.catalogue.scope import Filter
from shopsync.destinations.mirror.translation import Record
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import entries, records
from shopsync.wordpress.records import Post, Product
from shopsync.writer.writer import BATCH_SIZE

_PORTION_BYTES = 2 * 2**20


class _ProductItem(msgspec.Struct, gc=False):
    data: Product


class _PostItem(msgspec.Struct, gc=False):
    data: Post


@dataclass
class Portion:
    # Of every record asked for; None if the catalogue never had it.
    change_numbers: dict[int, int | None]
    # Removed, out of scope, or unknown.
    gone: set[int]
    public: list[Record] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)


class Loader:
    def __init__(self, store: Store, collection: str, rules: Filter, *, holds_products: bool) -> None:
        self._store = store
        self._collection = collection
        self._rules = rules
        self._decode: Callable[[bytes], Any] = msgspec.json.Decoder(
            _ProductItem if holds_products else _PostItem
        ).decode

    async def divide(self, ids: Sequence[int]) -> list[list[int]]:
        """A product with a hundred variations weighs as much as a hundred without."""
        sizes = await self._store.rows(self._select(ids, func.length(entries.c.item))) if len(ids) > 1 else ()
        size_of = {row[0]: row[1] for row in sizes}
        portions: list[list[int]] = []
        room = 0
        for record_id in ids:
            if room <= 0 or len(portions[-1]) == BATCH_SIZE:
                portions.append([])
                room = _PORTION_BYTES
            portions[-1].append(record_id)
            room -= size_of.get(record_id, 0)
        return portions

    async def load(self, ids: list[int], passed_over: Collection[int]) -> Portion:
        """Of those to be passed over, it only tells whether they are gone."""
        rows = await self._store.rows(self._select(ids, entries.c.change_number, entries.c.is_removal, entries.c.item))
        portion = Portion(dict.fromkeys(ids), set(ids))
        for record_id, change_number, is_removal, item in sorted(rows):
            portion.change_numbers[record_id] = change_number
            if is_removal or (self._rules.signature and not self._rules.admits(item)):
                continue
            portion.gone.remove(record_id)
            if record_id not in passed_over:
                try:
                    record = self._decode(item).data
                except msgspec.ValidationError as error:
                    portion.unreadable[record_id] = f"it does not fit the mirror's post type: {error}"
                else:
                    record.id = record_id
                    portion.public.append(record)
        return portion

    def _select(self, ids: Collection[int], *columns: Any) -> Select[*tuple[Any, ...]]:
        is_its = (entries.c.collection == records.c.collection) & (entries.c.change_number == records.c.change_number)
        query = select(records.c.id, *columns).select_from(records).join(entries, is_its)
        return query.where(records.c.collection == self._collection, among(records.c.id, ids))
