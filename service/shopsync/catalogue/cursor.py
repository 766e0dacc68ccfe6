"""The cursor: a reader's position in a feed, encoded as opaque text that the reader hands back."""

import struct
import zlib
from contextlib import suppress
from typing import NamedTuple

from shopsync.core.errors import UsageError

_LAYOUT = struct.Struct(">qqII")


class BadCursorError(UsageError):
    """The text is not a cursor that this collection's feed has issued."""

    code = "bad_cursor"


class Cursor(NamedTuple):
    """How far a reader has got in one collection's feed. The default is the start."""

    change_number: int = 0
    # A random ID that was issued with that change number. If shopsync's database is restored from a backup and issues
    # the number again, the ID differs.
    history: int = 0
    # The signature of the include and exclude rules that the cursor was issued under.
    rules: int = 0

    def encode(self, collection: str) -> str:
        # The CRC distinguishes a damaged cursor, which is the reader's bug, from one issued before a restore.
        check = zlib.crc32(f"{collection}:{self.change_number}:{self.history}:{self.rules}".encode())
        return _LAYOUT.pack(*self, check).hex()

    @classmethod
    def decode(cls, text: str, collection: str) -> "Cursor":
        with suppress(ValueError, struct.error):
            cursor = cls(*_LAYOUT.unpack(bytes.fromhex(text))[:3])
            if cursor.encode(collection) == text:
                return cursor
        raise BadCursorError(f"cursor is not a next_cursor of the {collection} feed: pass that back unchanged")
