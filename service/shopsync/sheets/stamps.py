"""Writes and reads the stamps by which an exported sheet remembers what it said.

A sheet's last column holds them. Its heading names the shop and the sheet's columns, and each row's stamp has a digest
of each of that row's cells. So the file alone tells which cells were edited, whenever and however it comes back.
"""

import struct
import zlib
from base64 import b32decode, b32encode
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from shopsync.sheets.cells import digest_of_text

HEADING_START = "shopsync stamp"
_HEADING_WORDS = f"{HEADING_START} (do not edit) 1:"
# A letter keeps a spreadsheet from taking a stamp for a formula.
_STAMP_START = "s"
_CHECK_BYTES = 4
_LONGEST_LAYOUT = 2**20
# These words keep a heading within the 255 characters that an Excel table allows. Kept files depend on every one.
_COMMON_WORDS = (
    b'",false],["",true],"price","meta:","attribute:",["id","type","parent","sku","gtin","name","regular_price",'
    b'"sale_price","sale_from","sale_to","stock_quantity","stock_status","categories","tags","brands","attributes",'
    b'"weight","length","width","height","short_description","description","images","permalink"]]'
)


def is_stamps_heading(heading: str) -> bool:
    return heading.lstrip()[: len(HEADING_START)].casefold() == HEADING_START


class StampedColumn(msgspec.Struct, array_like=True, frozen=True):
    """One column of an exported sheet."""

    # This is empty for a column that a template or formula fills.
    field: str
    # This is empty if the heading is the field's name.
    own_heading: str = ""
    # The cells are not what the shop stores, as with a price that the export's rules have changed.
    is_derived: bool = False

    @property
    def heading(self) -> str:
        return self.own_heading or self.field


class _PackedLayout(NamedTuple):
    """A `SheetLayout` as its heading holds it. A column that has only a field is just that field's name."""

    home: str
    columns: list[str | StampedColumn]
    attribute_count: int | None = None


class SheetLayout(NamedTuple):
    """What the heading of the stamps' column says."""

    # The shop's home address, in its comparable form. It is empty if the shop did not tell it.
    home: str
    columns: list[StampedColumn]
    # Only a file in WooCommerce's format has this: the number of attributes that it has columns for. Its `columns`
    # are then only some: see `woocommerce.stamped_columns`.
    attribute_count: int | None = None

    @property
    def is_woocommerces(self) -> bool:
        return self.attribute_count is not None

    @property
    def heading(self) -> str:
        columns = [column.field if column == StampedColumn(column.field) else column for column in self.columns]
        packer = zlib.compressobj(9, zdict=_COMMON_WORDS)
        packed = packer.compress(msgspec.json.encode((self.home, columns, self.attribute_count))) + packer.flush()
        # Base 32 survives a change of the headings' case.
        return _HEADING_WORDS + b32encode(packed).rstrip(b"=").decode().lower()

    @classmethod
    def from_heading(cls, heading: str) -> "SheetLayout | None":
        """Reads a heading, or returns None if it is damaged."""
        try:
            unpacker = zlib.decompressobj(zdict=_COMMON_WORDS)
            code = heading.strip().lower().removeprefix(_HEADING_WORDS)
            text = unpacker.decompress(b32decode(code + "=" * (-len(code) % 8), casefold=True), _LONGEST_LAYOUT)
            home, columns, attribute_count = msgspec.json.decode(text, type=_PackedLayout)
        except (ValueError, zlib.error, msgspec.DecodeError):
            return None
        return cls(home, [StampedColumn(one) if isinstance(one, str) else one for one in columns], attribute_count)


class Stamp(NamedTuple):
    """What one row said when it was exported."""

    post_id: int
    # This is the record's change number. It tells two exports apart that gave the same stock at different times.
    change: int
    # These two tell the post from another that has got its ID: see `clue_digests`.
    created: int
    label: int
    # This is a digest of the IDs of the post's images, whose addresses only the shop's source can work out.
    images: int
    # This has the digest of each column's cell.
    cells: Sequence[int]


def clue_digests(created_gmt: str | None, sku: str, name: str) -> tuple[int, int]:
    """Returns a stamp's `created` and `label`, from a post's date, and from its product's SKU or else its name."""
    return digest_of_text((created_gmt or "").replace("T", " ")), digest_of_text(sku or name)


def digest_of_ids(ids: Iterable[int]) -> int:
    return digest_of_text(",".join(map(str, ids)))


class Stamper:
    """Writes and reads the stamps of sheets that have these columns."""

    def __init__(self, columns: Sequence[StampedColumn]) -> None:
        self._numbers = struct.Struct(f"<2Q3I{len(columns)}I")
        # A row that is pasted in from a sheet with other columns then fails its check.
        self._seed = zlib.crc32(msgspec.json.encode(columns))

    def _check_of(self, packed: bytes) -> bytes:
        return zlib.crc32(packed, self._seed).to_bytes(_CHECK_BYTES)

    def write(self, stamp: Stamp) -> str:
        packed = self._numbers.pack(*stamp[:-1], *stamp.cells)
        return _STAMP_START + b2a_base64(packed + self._check_of(packed), newline=False).rstrip(b"=").decode()

    def read(self, cell: str) -> Stamp | None:
        """Reads a row's stamp, or returns None if it is damaged or is of a sheet with other columns."""
        try:
            data = a2b_base64(cell[len(_STAMP_START) :] + "==")
            packed, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
            post_id, change, created, label, images, *cells = self._numbers.unpack(packed)
        except (ValueError, struct.error):
            return None
        return Stamp(post_id, change, created, label, images, cells) if check == self._check_of(packed) else None
