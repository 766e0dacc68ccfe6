"""Loads the catalogue's products for an export, one block's range of IDs at a time."""

from collections import deque
from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam

from shopsync.catalogue.edit import select_with_entries
from shopsync.core.errors import UsageError
from shopsync.features.exports.blocks import IDS_A_BLOCK
from shopsync.store.dialect import AnyRow
from shopsync.store.store import Store
from shopsync.store.tables import entries, records
from shopsync.wordpress.records import Product

_ROWS_A_QUERY = 2 * IDS_A_BLOCK
_IDS_AHEAD = 32 * IDS_A_BLOCK
_SELECT_RANGE = (
    select_with_entries(bindparam("collection"), entries.c.change_number, entries.c.item)
    .where(records.c.id.between(bindparam("first"), bindparam("last")), ~entries.c.is_removal)
    .order_by(records.c.id)
    .limit(_ROWS_A_QUERY)
)


class _FeedItem(msgspec.Struct, gc=False):
    """A feed item that is no removal."""

    data: Product


_decode = msgspec.json.Decoder(_FeedItem).decode


class Record(NamedTuple):
    """A product in the catalogue, with its change number and its JSON."""

    product: Product
    change: int
    json: bytes


async def load_blocks(
    store: Store, collection: str, numbers: Iterable[int], *, reads_ahead: bool = False
) -> AsyncIterator[tuple[int, list[Record]]]:
    """Yields each of these ascending block numbers, with the public products in its range of IDs.

    `reads_ahead` is for going through all blocks. Where orders lie between the products' IDs, one query fills many.
    """
    rows, read_through = deque[AnyRow](), -1
    for number in numbers:
        first, last = number * IDS_A_BLOCK, (number + 1) * IDS_A_BLOCK - 1
        if read_through < last:
            start, end = max(first, read_through + 1), last + (_IDS_AHEAD if reads_ahead else 0)
            async with store.quick_reads() as run_query:
                page = await run_query(_SELECT_RANGE, {"collection": collection, "first": start, "last": end})
            rows.extend(page)
            read_through = page[-1][0] if len(page) == _ROWS_A_QUERY else end
        found = []
        while rows and rows[0][0] <= last:
            id_, change, item = rows.popleft()
            if id_ >= first:
                found.append(Record(_product_in(item, collection), change, item))
        yield number, found


def _product_in(item: bytes, collection: str) -> Product:
    try:
        return _decode(item).data
    except msgspec.ValidationError as error:
        raise UsageError(f"{collection} has a record that is no product: {error}") from None
