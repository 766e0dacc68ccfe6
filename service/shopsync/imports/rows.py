"""Mapped rows, and the temporary files that hold them between judging a file and writing it."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shopsync.gate.limits import Harm
from shopsync.imports.mapping.layout import Fields, Identity
from shopsync.runs.spool import Spool

_PAGE_SIZE = 1000
_PAGE_BYTES = 4 * 2**20

MISSING, EMPTY = "missing", "empty"


class Row(Struct, array_like=True, gc=False):
    # Its place in the file. A line can hold many.
    number: int
    line: int | None
    gtin: str = ""
    sku: str = ""
    file_id: int = 0
    parent: str = ""
    language: str = ""
    post_id: int = 0
    # What it was matched by. Without one, its product does not become the import's.
    key: str = ""
    owned: Fields = {}
    at_creation: Fields = {}
    # The terms and attributes of the same row in the first language.
    original: Fields = {}
    # All of the row's barcodes, if it has several.
    other_gtins: list[str] = []
    # Why its product is to be archived.
    reason: str = ""
    warning: str = ""
    # Why it is rejected.
    fault: str = ""
    # It holds only what had to wait for other rows, or for images.
    is_sequel: bool = False
    # It matches nothing, and is to create nothing.
    is_ignored: bool = False
    # Why the gate has made it wait.
    harms: set[Harm] = set()

    @property
    def identity(self) -> Identity:
        return Identity([self.gtin] if self.gtin else [], self.sku, self.parent, self.file_id)


encode = msgspec.msgpack.Encoder(enc_hook=str).encode


class RowPages:
    """Gathers rows into the pages that they are written in, which are bounded in bytes too."""

    def __init__(self, size: int = _PAGE_SIZE) -> None:
        self._size = size
        self._spool: Spool[Any] = Spool(Row)
        self._page: list[Raw] = []
        self._weight = self.count = 0
        self.close = self._spool.close

    def add(self, row: Row) -> None:
        self._page.append(Raw(data := encode(row)))
        self._weight += len(data)
        self.count += 1
        if len(self._page) == self._size or self._weight > _PAGE_BYTES:
            self._end_page()

    def _end_page(self) -> None:
        self._spool.add(self._page)
        self._page, self._weight = [], 0

    def pages(self) -> Iterator[list[Row]]:
        self._end_page()
        return self._spool.pieces()
