"""Finds an exported sheet's columns in the file that has come back, and makes the reader of each."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from shopsync.core.display import quoted
from shopsync.features.imports.edits.readings import CellReadings
from shopsync.features.imports.edits.spoiling import is_rounded
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.features.imports.map.kinds import Notation, code, term_name
from shopsync.features.imports.map.layout import Header
from shopsync.features.imports.map.values import field_reader
from shopsync.formulas.numbers import NumberParser
from shopsync.settings.fields import ValueSpec, canonical_field, claim_of, is_field
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.imports import Import
from shopsync.sheets.cells import CellType, attributes_of, members_of, without_guard
from shopsync.sheets.fields import field_name, sheet_field
from shopsync.sheets.stamps import SheetLayout, StampedColumn
from shopsync.sheets.woocommerce import LINKS_BY_HEADING

# A row's `owned` has this field for a cell with all of a product's attributes.
ATTRIBUTES = "attributes"
# WooCommerce's format has these fields, which an added row takes although they can't be edited.
ONLY_WHEN_ADDED = (*LINKS_BY_HEADING.values(), "download_limit", "download_expiry")
_MAYBE_THOUSANDS = re.compile(r"\d{1,3},\d{3}")


class SheetColumn(NamedTuple):
    """A column that the file has, and that shopsync knows."""

    heading: str
    # Its place in the file, and that of its digest in a stamp. A column that someone has added has no digest.
    position: int
    digest_at: int | None
    # The field and type are a sheet's: see `sheets.fields`. A formula's column has neither.
    field: str
    type: CellType | None
    is_of_product: bool
    # The name of the field in an import. If it is empty, `why_fixed` says why no edit is written.
    written_as: str
    why_fixed: str
    # This converts a tidy cell to the field's value, or raises BadRowError.
    read: Callable[[str], Any]


class ColumnFinder:
    """Pairs a file's headings with the columns of its export, which people may have moved, deleted or added to."""

    def __init__(self, settings: Import, notation: Notation, readings: CellReadings) -> None:
        self._settings = settings
        self._notation = notation
        self._readings = readings

    def find(self, layout: SheetLayout, headings: Sequence[str]) -> Iterator[SheetColumn]:
        """Yields the export's columns that the file still has, and then any added ones whose headings name fields."""
        header = Header([without_guard(heading.strip()) for heading in headings])
        positions = [header.position_of(stamped.heading) for stamped in layout.columns]
        for digest_at, (stamped, position) in enumerate(zip(layout.columns, positions, strict=True)):
            if position is not None:
                yield self._column(stamped, position, digest_at)
        taken = {stamped.field for stamped in layout.columns}
        for position, heading in enumerate(headings):
            name = field_name(heading.strip() if ":" in heading else heading.strip().casefold().replace(" ", "_"))
            if position not in positions and name not in taken and sheet_field(name):
                taken.add(name)
                yield self._column(StampedColumn(name, heading.strip()), position, None)

    def _column(self, stamped: StampedColumn, position: int, digest_at: int | None) -> SheetColumn:
        name, field = stamped.field, sheet_field(stamped.field)
        written_as = canonical_field(name) if name == ATTRIBUTES or is_field(name) else ""
        if stamped.is_derived:
            why_fixed = "the export worked it out, and the shop stores no such value"
        elif not (field and field.is_editable and written_as):
            why_fixed = "edit regular_price or sale_price instead" if name == "price" else "it is only for reading"
        elif not self._is_owned(written_as):
            why_fixed = "it is not among the import's `owns`"
        else:
            read = self._reader(stamped.heading, written_as, field.type)
            return SheetColumn(
                stamped.heading, position, digest_at, name, field.type, field.is_of_product, written_as, "", read
            )
        read = self._reader(stamped.heading, name, CellType.TEXT) if name in ONLY_WHEN_ADDED else str
        return SheetColumn(stamped.heading, position, digest_at, name, field and field.type, False, "", why_fixed, read)

    def _is_owned(self, field: str) -> bool:
        claims = self._settings.claims
        return EVERY_FIELD in claims or (field != ATTRIBUTES and claim_of(field) in claims)

    def _reader(self, heading: str, field: str, cell_type: CellType) -> Callable[[str], Any]:
        if field == ATTRIBUTES or field.startswith("attribute:"):
            return partial(_attributes, heading, field.partition(":")[2])
        is_list = cell_type in (CellType.SET, CellType.LIST)
        spec = ValueSpec(column=heading, clears=True, split="," if is_list else None)
        convert = {"sku": _sku, "gtin": _gtin}.get(field)
        read = field_reader(field, spec, Header([heading]), self._notation, convert, keeps_repeats=is_list)

        def read_cell(cell: str) -> Any:
            if cell_type is CellType.DATE and not self._settings.date_format:
                cell = self._readings.as_iso_date(cell)
            elif cell_type is CellType.NUMBER and _MAYBE_THOUSANDS.fullmatch(cell):
                self._check_comma(heading, cell)
            # A blank stock is not 0: it is no longer counted.
            return "" if field == "stock_quantity" and not cell else read([without_guard(cell)])

        return read_cell

    def _check_comma(self, heading: str, cell: str) -> None:
        """Refuses a typed `1,250` among exported points, which a spreadsheet with a decimal comma leaves alone."""
        if not self._settings.decimal_mark and not self._readings.has_decimal_commas:
            try:
                NumberParser(None, "").plain(cell)
            except BadRowError as error:
                raise BadRowError(f"{heading}: {error}") from None


def _sku(text: str) -> str:
    if is_rounded(text):
        raise BadRowError(f"a spreadsheet has rounded it to {quoted(text)}: format its column as text")
    return code(text)


def _gtin(text: str) -> str:
    if not (gtins := plausible_gtins(text)):
        raise BadRowError(f"{quoted(text)} is not a barcode of 8 to 14 digits")
    return gtins[0]


def _attributes(heading: str, label: str, cell: str) -> list[tuple[str, list[str]]]:
    """Reads the options of the attribute with this label or, with no label, those of all of them."""
    try:
        text = without_guard(cell)
        given = [(label, members_of(text))] if label else attributes_of(text)
        if not label and not all(options for _, options in given):
            raise BadRowError(f"{quoted(text)} is not written like `Colour: Red, Blue | Size: M`")
        return [(term_name(name), list(map(term_name, options))) for name, options in given]
    except BadRowError as error:
        raise BadRowError(f"{heading}: {error}") from None
