"""Keeps a long list in a temporary file, for runs that can't hold something about every product in memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Generic, Self, TypeVar

import msgspec
from more_itertools import chunked

from shopsync.store.dialect import reporting_outage

Item = TypeVar("Item")

_NAME_IN_ERRORS = "a temporary file"
_BYTES_IN_MEMORY = 2**18
_encode = msgspec.msgpack.Encoder().encode


class Spool(Generic[Item]):
    """A list that can only be added to, and that moves from memory to a temporary file as it grows.

    Each item goes into a numbered bucket. Items come back by ascending bucket, and within a bucket in the order in
    which they were added.
    """

    def __init__(self, kind: type[Item]) -> None:
        self._decode = msgspec.msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        # A piece is what one `add` wrote. Each bucket has its pieces' extents in the file: start, length, start, ...
        self._buckets: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return self._count

    def add(self, items: Sequence[Item], bucket: int = 0) -> None:
        if items:
            with reporting_outage(_NAME_IN_ERRORS):
                self._buckets[bucket].extend((self._file.seek(0, SEEK_END), self._file.write(_encode(items))))
            self._count += len(items)

    def pieces(self, bucket: int = 0) -> Iterator[list[Item]]:
        """Yield one bucket's items, in the lists in which they were added."""
        extents = self._buckets.get(bucket, ())
        return map(self._piece, extents[::2], extents[1::2])

    def bucket(self, number: int) -> Iterator[Item]:
        """Yield one bucket's items one by one."""
        return chain.from_iterable(self.pieces(number))

    def pages(self, size: int) -> Iterator[list[Item]]:
        """Yield all items of all buckets, in lists of up to `size`."""
        return chunked(chain.from_iterable(map(self.bucket, sorted(self._buckets))), size)

    def _piece(self, start: int, length: int) -> list[Item]:
        with reporting_outage(_NAME_IN_ERRORS):
            self._file.seek(start)
            return self._decode(self._file.read(length))
