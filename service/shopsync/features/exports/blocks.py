"""Keeps an export's file in the store, so that every process serves the same one and a change rewrites little of it.

A *block* has the items of the products in one range of IDs, deflated. An *edition* is the file as it was published at
one moment. A run writes its blocks under the next version, which no reader sees until the run publishes its edition.
A block that was replaced stays for a minute, for those who are still reading an earlier edition.
"""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple

from isal import isal_zlib
from msgspec import Struct, msgpack
from pyroaring import BitMap64
from sqlalchemy import ColumnElement, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.exports.format import ShopName
from shopsync.store.dialect import AnyRow, among, put_rows
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import export_blocks

IDS_A_BLOCK = 256
SAVED_STATE_PREFIX = "export:"
_KEPT_SECONDS = 60
_BLOCKS_A_PAGE = 16
_RAW_DEFLATE = -15

_columns = export_blocks.c
_IS_LATEST = _columns.replaced_in.is_(None)
_IS_THE_BLOCK = _columns.export_name == bindparam("name"), _columns.number == bindparam("number"), _IS_LATEST
_SELECT_SUMMARIES = select(_columns.summaries).where(*_IS_THE_BLOCK)
_SELECT_DATA = select(_columns.data).where(*_IS_THE_BLOCK)


class Summary(Struct, array_like=True, gc=False):
    """What a block says about one item, besides its bytes. An item that is left out has the size 0."""

    id: int
    size: int
    checksum: int
    # Its regular price, its sale price, and the price that is charged.
    prices: tuple[str, str, str]
    reason: str = ""
    width: int = 0
    # Whether the gate holds the item's present form, so that it is in the file as it was, or is kept out.
    is_held: bool = False


encode_summaries = msgpack.Encoder().encode
decode_summaries = msgpack.Decoder(list[Summary]).decode


class Block(NamedTuple):
    """A block that is to be stored. With no summaries, it only replaces the stored one."""

    number: int
    summaries: list[Summary]
    data: bytes


class Contents(Struct, frozen=True):
    """The sums over the blocks of a file."""

    included: int = 0
    left_out: int = 0
    held: int = 0
    # The bytes of all items.
    size: int = 0
    width: int = 0


class Basis(Struct, frozen=True):
    """Digests of all that a file depends on besides the records."""

    settings: str = ""
    # The storefront's settings, the exchange rates and, where it matters, the day.
    conditions: str = ""


class Edition(Struct, frozen=True):
    """An export's published file, and what it was made from."""

    version: int
    contents: Contents
    head: bytes
    tail: bytes
    shop: ShopName
    format: str
    extension: str
    media_type: str
    is_packed: bool
    # Items can share a file only if they were made for the same layout, such as the same columns.
    layout: str
    # The custom fields and taxonomies that records were allowed to show.
    allowed: list[str]
    # The catalogue's last change that it has.
    change_number: int
    basis: Basis
    # These three change only when the file does. The second is in whole seconds, as HTTP's dates are.
    tag: str = ""
    modified_at: float = 0
    # Whether an earlier file had the same `modified_at`.
    shares_its_second: bool = False
    # The version in which an item last left the file.
    last_removal: int = 0


class ExportState(Struct, frozen=True):
    """An export's edition, and what its last run looked at. The edition is older than that if it could not be made."""

    edition: Edition | None = None
    change_number: int = 0
    basis: Basis = Basis()
    finished_at: float = 0
    # Whether the run failed for an outage, and so is worth trying again with no news.
    met_outage: bool = False


def deflate(data: bytes) -> bytes:
    """Compresses bytes so that such pieces, joined and followed by a final block, are one deflate stream."""
    compressor = isal_zlib.compressobj(1, isal_zlib.DEFLATED, _RAW_DEFLATE)
    return compressor.compress(data) + compressor.flush(isal_zlib.Z_FULL_FLUSH)


def inflate(piece: bytes) -> bytes:
    return isal_zlib.decompressobj(_RAW_DEFLATE).decompress(piece)


class StoredFile:
    """One export's blocks and state. Only the holder of the export's run writes them."""

    def __init__(self, store: Store, name: str) -> None:
        self.state = SavedState(store, SAVED_STATE_PREFIX + name, ExportState())
        self._store, self._name = store, name
        self._ours = _columns.export_name == name

    def _in_version(self, version: int) -> tuple[ColumnElement[bool], ...]:
        return self._ours, _columns.version <= version, _IS_LATEST | (_columns.replaced_in > version)

    async def numbers(self, *, only_held: bool = False) -> BitMap64:
        """Returns the numbers of the latest blocks, published or not."""
        query = select(_columns.number).where(self._ours, _IS_LATEST)
        return BitMap64(
            row[0] for row in await self._store.rows(query.where(_columns.held > 0) if only_held else query)
        )

    async def summaries(self, number: int) -> bytes:
        """Returns the encoded summaries of a block's latest version."""
        async with self._store.quick_reads() as run_query:
            return bytes((await run_query(_SELECT_SUMMARIES, {"name": self._name, "number": number}))[0][0])

    async def data(self, number: int) -> bytes:
        """Returns the items' bytes in a block's latest version."""
        return inflate((await self._store.rows(_SELECT_DATA, {"name": self._name, "number": number}))[0][0])

    async def put(self, connection: AsyncConnection, version: int, blocks: Sequence[Block]) -> None:
        """Stores blocks under a version that is yet to be published."""
        these = self._ours, among(_columns.number, (block.number for block in blocks))
        await connection.execute(export_blocks.delete().where(*these, _columns.version == version))
        replacing = export_blocks.update().values(replaced_in=version, replaced_at=time.time())
        await connection.execute(replacing.where(*these, _IS_LATEST))
        rows = [(self._name, one.number, version, None, None, *_values(one)) for one in blocks if one.summaries]
        await put_rows(connection, export_blocks, rows)

    async def drop_unpublished(self, connection: AsyncConnection, published: int) -> None:
        """Takes back all that was stored after the version `published`."""
        await connection.execute(export_blocks.delete().where(self._ours, _columns.version > published))
        restoring = export_blocks.update().values(replaced_in=None, replaced_at=None)
        await connection.execute(restoring.where(self._ours, _columns.replaced_in > published))

    async def drop_replaced(self, connection: AsyncConnection, published: int) -> None:
        """Deletes the blocks that were replaced a while ago, in the version `published` or before."""
        is_old = _columns.replaced_in <= published, _columns.replaced_at < time.time() - _KEPT_SECONDS
        await connection.execute(export_blocks.delete().where(self._ours, *is_old))

    async def contents(self) -> Contents:
        """Adds up the latest blocks."""
        sums = (func.sum(_columns[name]) for name in ("included", "left_out", "held", "size"))
        (row,) = await self._store.rows(select(*sums, func.max(_columns.width)).where(self._ours, _IS_LATEST))
        return Contents(*(int(number or 0) for number in row))

    def pieces(self, version: int) -> AsyncIterator[AnyRow]:
        """Yields the `size`, `checksum` and deflated `data` of each of an edition's blocks that has any, in order."""
        return self._blocks(version, _columns.size > 0, "size", "checksum", "data")

    async def with_reasons(self, version: int, *, is_included: bool) -> AsyncIterator[Summary]:
        """Yields an edition's items that are left out, or with `is_included` those that only lack something."""
        count = _columns.remarks if is_included else _columns.left_out
        async for row in self._blocks(version, count > 0, "summaries"):
            for one in decode_summaries(row.summaries):
                if one.reason and bool(one.size) == is_included:
                    yield one

    async def _blocks(self, version: int, condition: ColumnElement[bool], *names: str) -> AsyncIterator[AnyRow]:
        query = select(_columns.number, *(_columns[name] for name in names)).order_by(_columns.number)
        query, after = query.where(*self._in_version(version), condition).limit(_BLOCKS_A_PAGE), -1
        while page := await self._store.rows(query.where(_columns.number > after)):
            for row in page:
                yield row
            after = page[-1].number


def _values(block: Block) -> Iterable[int | bytes]:
    """Returns a block's columns from `included` on."""
    summaries = block.summaries
    included = [one for one in summaries if one.size]
    return (
        *(len(included), len(summaries) - len(included), sum(1 for one in included if one.reason)),
        *(sum(one.is_held for one in summaries), max(one.width for one in summaries)),
        *(len(block.data), isal_zlib.crc32(block.data), encode_summaries(summaries), deflate(block.data)),
    )
