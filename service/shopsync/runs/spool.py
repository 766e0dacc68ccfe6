"""Holds what a run must keep of every product, in a temporary file."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Generic, Self, TypeVar

import msgspec

from shopsync.chunks import chunks
from shopsync.store.dialect import reporting_outage

Item = TypeVar("Item")

_WHAT = "a temporary file"
_BYTES_IN_MEMORY = 2**18
_encode = msgspec.msgpack.Encoder().encode


class Spool(Generic[Item]):
    """Items come back by ascending shelf, and within a shelf in the order that they were added."""

    def __init__(self, kind: type[Item]) -> None:
        self._decode = msgspec.msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        # Each piece's start and length, in turn.
        self._shelves: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._count

    def add(self, items: Sequence[Item], shelf: int = 0) -> None:
        if items:
            with reporting_outage(_WHAT):
                self._shelves[shelf].extend((self._file.seek(0, SEEK_END), self._file.write(_encode(items))))
            self._count += len(items)

    def pieces(self, shelf: int = 0) -> Iterator[list[Item]]:
        """As they were added."""
        extents = self._shelves.get(shelf, ())
        return map(self._piece, extents[::2], extents[1::2])

    def shelf(self, number: int) -> Iterator[Item]:
        return chain.from_iterable(self.pieces(number))

    def pages(self, size: int) -> Iterator[list[Item]]:
        return chunks(chain.from_iterable(map(self.shelf, sorted(self._shelves))), size)

    def _piece(self, start: int, length: int) -> list[Item]:
        with reporting_outage(_WHAT):
            self._file.seek(start)
            return self._decode(self._file.read(length))
