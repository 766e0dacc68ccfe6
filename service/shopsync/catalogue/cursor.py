"""A reader's place in a feed, as the opaque text that it hands back."""

import struct
import zlib
from contextlib import suppress
from typing import NamedTuple

from shopsync.errors import UsageError

_LAYOUT = struct.Struct(">qqII")


class BadCursorError(UsageError):
    code = "bad_cursor"


class Cursor(NamedTuple):
    change_number: int = 0
    history: int = 0
    # Of the include and exclude rules that it was issued under.
    rules: int = 0

    def encode(self, collection: str) -> str:
        # The check tells a damaged cursor, which is the reader's bug, from one whose history is lost.
        check = zlib.crc32(f"{collection}:{self.change_number}:{self.history}:{self.rules}".encode())
        return _LAYOUT.pack(*self, check).hex()

    @classmethod
    def decode(cls, text: str, collection: str) -> "Cursor":
        with suppress(ValueError, struct.error):
            cursor = cls(*_LAYOUT.unpack(bytes.fromhex(text))[:3])
            if cursor.encode(collection) == text:
                return cursor
        raise BadCursorError(f"cursor is not a next_cursor of the {collection} feed: pass that back unchanged")
