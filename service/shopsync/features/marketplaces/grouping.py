"""Cuts two long streams into batches, so that items which share a key, directly or through others, stay together.

The items wait in temporary files. Memory holds 12 bytes for each key and 4 for each item.
"""

import asyncio
from array import array
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Callable, Hashable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Raw

from shopsync.runs.spool import Spool

Item = TypeVar("Item")
Other = TypeVar("Other")

# A batch has the groups whose first item is within one stretch of this many items.
BATCH_SIZE = 2000
_SORTED_AT_ONCE = 5000
_BUCKETS = 64


class Stream(NamedTuple, Generic[Item]):
    """One input of `in_batches`: the type of its items, their pages, and a function that gives an item's keys."""

    kind: type[Item]
    pages: AsyncIterable[list[Item]]
    # Keys that are empty or 0 are ignored.
    keys: Callable[[Item], Iterable[Hashable]]


class _Groups:
    """Joins the items that share a key into groups, by union-find.

    Items are identified by their position, and keys by their hash. A hash collision only makes a group larger.
    """

    def __init__(self) -> None:
        self._buckets = [(array("q"), array("i")) for _ in range(_BUCKETS)]
        self._count = 0

    def add(self, keys_by_item: Iterable[Iterable[Hashable]]) -> None:
        buckets, item = self._buckets, self._count
        for keys in keys_by_item:
            for key in keys:
                if key:
                    codes, items = buckets[(code := hash(key)) % _BUCKETS]
                    codes.append(code)
                    items.append(item)
            item += 1
        self._count = item

    async def leaders(self) -> "array[int]":
        """Returns, for each item, the number of the first item of its group."""
        earlier = array("i", range(self._count))
        while self._buckets:
            codes, items = self._buckets.pop()
            firsts = map(dict[int, int]().setdefault, codes, items)
            for one, other in zip(firsts, items, strict=True):
                if earlier[other] == one:
                    continue
                while (up := earlier[one]) != one:
                    earlier[one] = one = earlier[up]
                while (up := earlier[other]) != other:
                    earlier[other] = other = earlier[up]
                if one < other:
                    earlier[other] = one
                else:
                    earlier[one] = other
            await asyncio.sleep(0)
        for item, up in enumerate(earlier):
            earlier[item] = earlier[up]
        return earlier


async def in_batches(first: Stream[Item], second: Stream[Other]) -> AsyncIterator[tuple[list[Item], list[Other]]]:
    """Yields the items of both streams in batches, never parting items that share a key.

    Both streams are read to their ends, `first` before `second`, before any batch is yielded. Within a batch, items
    keep their order.
    """
    groups = _Groups()
    with Spool(first.kind) as firsts, Spool(second.kind) as seconds:
        with Spool(Raw) as unsorted_firsts, Spool(Raw) as unsorted_seconds:  # sorting needs no decoding
            await _read(first, groups, unsorted_firsts)
            await _read(second, groups, unsorted_seconds)
            leaders = iter(await groups.leaders())
            batches = await _sort_into_batches(unsorted_firsts, leaders, firsts)
            batches |= await _sort_into_batches(unsorted_seconds, leaders, seconds)
        for batch in sorted(batches):
            yield list(firsts.bucket(batch)), list(seconds.bucket(batch))
            await asyncio.sleep(0)


async def _read(stream: Stream[Item], groups: _Groups, spool: Spool[Any]) -> None:
    """Reads a stream into a temporary file, and adds its items' keys to the groups."""
    async for page in stream.pages:
        groups.add(map(stream.keys, page))
        spool.add(page)


async def _sort_into_batches(unsorted: Spool[Any], leaders: Iterable[int], by_batch: Spool[Any]) -> set[int]:
    """Copies each item into `by_batch`, under the number of its group's batch. Returns the numbers used."""
    batches = set[int]()
    for page in unsorted.pages(_SORTED_AT_ONCE):
        found = defaultdict(list)
        for item, leader in zip(page, leaders, strict=False):
            found[leader // BATCH_SIZE].append(item)
        for batch, items in found.items():
            by_batch.add(items, batch)
        batches.update(found)
        await asyncio.sleep(0)
    return batches
