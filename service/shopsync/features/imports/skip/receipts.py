"""Keeps an import's receipts, in memory and in the store (shopsync's database).

A receipt says of one product: rows with this digest change nothing while the product has this checksum. That stays true
whatever happens to the shop or to the store. So a receipt that is old, or that was restored from a backup, can only
fail to match.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress

import msgspec
from pyroaring import BitMap64
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.gate.limits import Harm
from shopsync.store.packets import longest_value
from shopsync.store.store import Store
from shopsync.store.tables import import_receipts
from shopsync.wordpress.loader import MetaKeys
from shopsync.writer.footprint import Footprint

# Checksums and times are kept in 32 bits, and this is the largest.
NEVER = _MASK = 2**32 - 1
_PART_BYTES = 2 * 2**20
# A footprint's fields, meta keys and taxonomies, and whether it is narrow.
_Shape = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...], tuple[str, ...] | None, bool]


class _Saved(msgspec.Struct):
    surroundings: str
    valid_from: float
    ids: bytes
    columns: list[bytes]
    shapes: list[_Shape]
    exposed: dict[Harm, bytes]


class Receipts:
    """A table with room for a receipt for each of some post IDs. It takes 26 bytes for each."""

    def __init__(self, ids: BitMap64) -> None:
        self._id_set = ids
        self.ids = array("Q", ids)
        self.digests, self.checksums = array("q", [0]) * len(ids), array("I", [0]) * len(ids)
        # A receipt is void from this time on, when a sale of its product starts or ends.
        self.expiries = array("I", [0]) * len(ids)
        # This says which parts of the product the checksum covers, as a number in `_shapes`. It is 0 for no receipt.
        self.shape_numbers = array("H", [0]) * len(ids)
        self._shapes: dict[_Shape, int] = {}
        self._numbers: dict[Footprint, int] = {}
        # These are the posts that the gate counts as open to each harm, when their rows are planned.
        self.exposed: defaultdict[Harm, BitMap64] = defaultdict(BitMap64)

    @property
    def _columns(self) -> list["array[int]"]:
        return [self.digests, self.checksums, self.expiries, self.shape_numbers]

    def position_of(self, product_id: int) -> int:
        """Returns the position of one of the table's IDs in its columns."""
        return bisect_left(self.ids, product_id)

    def ids_at(self, positions: Iterable[int]) -> BitMap64:
        return BitMap64(array("Q", map(self.ids.__getitem__, positions)))

    def put_checksum(self, position: int, checksum: int) -> None:
        self.checksums[position] = checksum & _MASK

    def has_checksum(self, position: int, checksum: int) -> bool:
        return self.checksums[position] == checksum & _MASK

    def number_of(self, footprint: Footprint) -> int:
        """Returns what `shape_numbers` has for a receipt whose checksum covers this footprint."""
        if footprint not in self._numbers:
            assert footprint.keys
            names, prefixes = map(tuple, footprint.keys)
            shape = footprint.fields, names, prefixes, footprint.taxonomies, footprint.aspects is not None
            self._numbers[footprint] = self._shapes.setdefault(shape, len(self._shapes) + 1)
        return self._numbers[footprint]

    def by_footprint(self) -> Iterator[tuple[Footprint, "array[int]"]]:
        """Yields each footprint with the positions of the receipts that cover it, in ascending order."""
        for (fields, names, prefixes, taxonomies, is_narrow), number in self._shapes.items():
            footprint = Footprint(frozenset() if is_narrow else None, fields, MetaKeys(names, prefixes), taxonomies)
            yield footprint, array("I", compress(range(len(self.ids)), map(number.__eq__, self.shape_numbers)))

    def for_ids(self, ids: BitMap64) -> "Receipts":
        """Returns a table for other IDs, with the receipts that this one has for them."""
        if ids == self._id_set:
            return self
        table = Receipts(ids.copy())
        table._shapes, table.exposed = self._shapes, self.exposed
        for position, product_id in enumerate(self.ids):
            if self.shape_numbers[position] and product_id in ids:
                there = table.position_of(product_id)
                for new, old in zip(table._columns, self._columns, strict=True):
                    new[there] = old[position]
        return table

    @classmethod
    async def load(cls, store: Store, name: str, surroundings: str, now: float) -> "Receipts":
        """Returns an import's receipts. There are none if the surroundings differ, or the clock has gone back."""
        table = import_receipts
        parts = await store.rows(select(table.c.data).where(table.c.import_name == name).order_by(table.c.part))
        try:
            saved = msgspec.msgpack.decode(b"".join(part.data for part in parts), type=_Saved)
        except msgspec.DecodeError:  # There are none, or another release has saved them.
            return cls(BitMap64())
        if saved.surroundings != surroundings or saved.valid_from > now:
            return cls(BitMap64())
        receipts = cls(BitMap64.deserialize(saved.ids))
        for column, data in zip(receipts._columns, saved.columns, strict=True):
            column[:] = array(column.typecode, data)
        receipts._shapes = {shape: number for number, shape in enumerate(saved.shapes, 1)}
        receipts.exposed.update((harm, BitMap64.deserialize(ids)) for harm, ids in saved.exposed.items())
        return receipts

    async def save(self, connection: AsyncConnection, name: str, surroundings: str, valid_from: float) -> None:
        columns = [column.tobytes() for column in self._columns]
        exposed = {harm: ids.serialize() for harm, ids in self.exposed.items()}
        saved = _Saved(surroundings, valid_from, self._id_set.serialize(), columns, list(self._shapes), exposed)
        data, size = msgspec.msgpack.encode(saved), min(_PART_BYTES, longest_value(connection))
        await delete_receipts(connection, name)
        for part, start in enumerate(range(0, len(data), size)):
            row = {"import_name": name, "part": part, "data": data[start : start + size]}
            await connection.execute(import_receipts.insert(), row)


async def delete_receipts(connection: AsyncConnection, name: str) -> None:
    await connection.execute(import_receipts.delete().where(import_receipts.c.import_name == name))
