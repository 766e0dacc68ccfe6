"""A compact mapping, for holding something about every product in memory at once.

It takes a fifth of a dict's memory, and 2 µs for a look-up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, overload

import msgspec

Key = TypeVar("Key")
Value = TypeVar("Value")
Default = TypeVar("Default")

_LAST_BUCKET = 2**15 - 1
_encode = msgspec.json.Encoder().encode


class PackedMap(Mapping[Key, Value]):
    """A mapping that keeps its entries as bytes in hash buckets. A key may have several values.

    An entry is a carriage return, the key, a tab, the value and a line feed. Keys and values are stored as compact
    JSON, which never contains those three separators.
    """

    def __init__(self, value_type: type[Value]) -> None:
        self._decode = msgspec.json.Decoder(value_type).decode
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def _locate(self, key: object) -> tuple[bytes, bytearray]:
        """Returns the bytes that each of this key's entries starts with, and the bucket that they belong in."""
        label = b"\r%b\t" % _encode(key)
        return label, self._buckets[hash(label) & _LAST_BUCKET]

    def add(self, key: Key, value: Value) -> None:
        """Adds a value to the key, and keeps the key's earlier values."""
        label, bucket = self._locate(key)
        bucket += b"%b%b\n" % (label, _encode(value))

    def setdefault(self, key: Key, value: Value) -> Value:
        label, bucket = self._locate(key)
        if label in bucket:
            return self[key]
        bucket += b"%b%b\n" % (label, _encode(value))
        return value

    def discard(self, key: Key) -> None:
        label, bucket = self._locate(key)
        while (start := bucket.find(label)) >= 0:
            del bucket[start : bucket.index(b"\n", start) + 1]

    def __setitem__(self, key: Key, value: Value) -> None:
        self.discard(key)
        self.add(key, value)

    def all(self, key: Key) -> list[Value]:
        """Returns all of the key's values, oldest first."""
        label, bucket = self._locate(key)
        values, end = [], 0
        while (start := bucket.find(label, end)) >= 0:
            end = bucket.index(b"\n", start)
            values.append(self._decode(bucket[start + len(label) : end]))
        return values

    @overload
    def get(self, key: Key, /) -> Value | None: ...
    @overload
    def get(self, key: Key, default: Value | Default, /) -> Value | Default: ...
    def get(self, key: Key, default: Any = None, /) -> Any:
        """Returns the key's first value, or `default` if it has none."""
        label, bucket = self._locate(key)
        if (start := bucket.find(label)) < 0:
            return default
        return self._decode(bucket[start + len(label) : bucket.index(b"\n", start)])

    def __getitem__(self, key: Key) -> Value:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        label, bucket = self._locate(key)
        return label in bucket

    def pairs(self) -> Iterator[tuple[Key, Value]]:
        """Yields each key with each of its values, in no particular order."""
        for bucket in list(self._buckets.values()):
            for line in bucket.split(b"\r")[1:]:
                key, _, value = line.partition(b"\t")
                yield msgspec.json.decode(key), self._decode(value)

    def __iter__(self) -> Iterator[Key]:
        return (key for key, _ in self.pairs())

    def __len__(self) -> int:
        return sum(bucket.count(b"\n") for bucket in self._buckets.values())
