"""Rows that have been mapped to product fields, and the temporary files that hold them until they are written."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shopsync.features.imports.edits.model import RowEdits
from shopsync.features.imports.map.layout import Fields, Identity
from shopsync.runs.gate.limits import Harm
from shopsync.runs.spool import Spool

_PAGE_SIZE = 1000
_PAGE_BYTES = 4 * 2**20

MISSING, EMPTY = "missing", "empty"
# An offer also falls out when its supplier sends no more files, or is removed from the settings.
STALE, REMOVED = "stale", "removed"


class Row(Struct, array_like=True, gc=False):
    """What one row of a file says about one product, in one language, once it is mapped and matched.

    The import writes the `owned` fields every time, and those in `at_creation` only to a new product. A product that is
    missing from the file may get a row too, as to archive it. Such a row has no `line`.
    """

    # This is the row's position in the file. One line can hold many rows.
    number: int
    line: int | None
    gtin: str = ""
    sku: str = ""
    file_id: int = 0
    parent: str = ""
    language: str = ""
    post_id: int = 0
    # The row was matched by this code. If it is empty, the product does not become the import's.
    key: str = ""
    owned: Fields = {}
    at_creation: Fields = {}
    # These are the terms and attributes of the same row in the first language.
    original: Fields = {}
    # These are all of the row's barcodes, if it has several.
    other_gtins: list[str] = []
    # This says why the product is to be archived, if it is.
    reason: str = ""
    warning: str = ""
    # This says why the row is rejected, if it is.
    fault: str = ""
    # A deferred row holds only the fields that had to wait for other rows, or for images.
    is_deferred: bool = False
    # An ignored row matches no product, and is not to create one.
    is_ignored: bool = False
    # The gate has made the row wait for these harms.
    harms: set[Harm] = set()
    # This says why the import no longer lists the product, if other imports need to know.
    leaves: str = ""
    # Such a row says nothing new. It only has the price worked out again, by today's rules and rates.
    is_refresh: bool = False
    # See `Identity.group`.
    group: str | None = None
    # A row of an exported sheet has this, unless none of its cells was edited.
    edits: RowEdits | None = None
    # These fields of `on_create` are deferred. They are listed on both the product's row and the deferred one.
    awaited: tuple[str, ...] = ()
    # In a deferred row, these fields lack some of their images or linked products.
    incomplete: tuple[str, ...] = ()

    @property
    def identity(self) -> Identity:
        return Identity([self.gtin] if self.gtin else [], self.sku, self.parent, self.file_id)


encode = msgspec.msgpack.Encoder(enc_hook=str).encode


class RowPages:
    """Stores rows in a temporary file, and gives them back in pages that are limited in rows and in bytes."""

    def __init__(self, size: int = _PAGE_SIZE) -> None:
        self._size = size
        self._spool: Spool[Any] = Spool(Row)
        self._page: list[Raw] = []
        self._page_bytes = self.count = 0
        self.close = self._spool.close

    def add(self, row: Row) -> None:
        self._page.append(Raw(data := encode(row)))
        self._page_bytes += len(data)
        self.count += 1
        if len(self._page) == self._size or self._page_bytes > _PAGE_BYTES:
            self._end_page()

    @property
    def has_many_pages(self) -> bool:
        return self.count > self._size

    def _end_page(self) -> None:
        self._spool.add(self._page)
        self._page, self._page_bytes = [], 0

    def pages(self) -> Iterator[list[Row]]:
        self._end_page()
        return self._spool.pieces()
