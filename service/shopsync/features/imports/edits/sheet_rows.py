"""Reads the rows of a sheet that has come back: which of their cells were edited, and what those now say."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shopsync.features.imports.edits.columns import ONLY_WHEN_ADDED, ColumnFinder, SheetColumn
from shopsync.features.imports.edits.model import CellEdit, RowEdits, not_written
from shopsync.features.imports.edits.readings import CellReadings
from shopsync.features.imports.edits.spoiling import is_rounded
from shopsync.features.imports.edits.woocommerce_columns import WooCommerceColumns
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import Cells, Fields
from shopsync.features.imports.read.records import UNCALCULATED, WHY_UNCALCULATED
from shopsync.formulas.cells import ExactNumber
from shopsync.runs.gate.limits import HANDFUL
from shopsync.settings.fields import CHOICES, is_field
from shopsync.settings.imports import Import
from shopsync.sheets.cells import tidy, without_guard
from shopsync.sheets.stamps import SheetLayout, Stamp, Stamper
from shopsync.sheets.woocommerce import ATTRIBUTE_COLUMNS, attribute_settings_in

_SETTINGS = ATTRIBUTE_COLUMNS[1].field
_NEVER_BLANK = frozenset(("name", "slug", *CHOICES))
# No two products may have the same, so a copy of a row does not keep its original's.
_UNIQUE = ("sku", "gtin", "slug")
# Emptying one of these columns is how a sale is ended.
_SALE = ("sale_price", "sale_from", "sale_to")


class SheetRow(NamedTuple):
    """One row, with the tidy cell of each known column."""

    stamp: Stamp | None
    cells: list[str]
    # These are the columns whose cells are not as exported, each with its cell. With no stamp, it is all filled ones.
    edited: list[tuple[SheetColumn, str]]
    # These columns have a formula with no value. Their cells are blank, and do not count as edited.
    uncalculated: list[SheetColumn]

    def edit_of(self, field: str) -> str | None:
        """Returns a field's cell if it was edited, or else None."""
        return next((cell for column, cell in self.edited if column.field == field), None)

    @property
    def has_other_sku(self) -> bool:
        sku = self.edit_of("sku")
        return sku is not None and not is_rounded(sku)


class SheetRows:
    """Reads the rows of one file. A row that can't be used raises BadRowError."""

    def __init__(
        self, settings: Import, layout: SheetLayout, headings: Sequence[str], stamp_at: int, notation: Notation
    ) -> None:
        self._woocommerce = WooCommerceColumns(layout, headings, notation) if layout.is_woocommerces else None
        if self._woocommerce:
            layout, headings = self._woocommerce.layout, self._woocommerce.headings
        self.readings = CellReadings(notation.numbers)
        self._columns = list(ColumnFinder(settings, notation, self.readings).find(layout, headings))
        if not self._columns:
            raise BadFileError("has the stamps of an export, but none of its other headings")
        self._places = {column.field: place for place, column in reversed(list(enumerate(self._columns)))}
        self._stamp_at, self._stamper = stamp_at, Stamper(layout.columns)
        known = {stamp_at, *(column.position for column in self._columns)}
        self.unknown_headings = [one for at, one in enumerate(headings) if at not in known and one.strip()]
        self._cleared, self._filled = Counter[str](), set[str]()

    def read(self, cells: Cells) -> SheetRow | None:
        """Compares a row with its stamp. A row whose cells have all been cleared gives None, as if it were deleted."""
        if self._woocommerce:
            cells = self._woocommerce.cells(cells)
        texts = [cells[column.position] for column in self._columns]
        texts = [text if type(text) is ExactNumber else tidy(text) for text in texts]
        if not any(texts):
            return None
        pairs = zip(self._columns, texts, strict=True)
        uncalculated = [column for column in self._columns if cells[column.position] is UNCALCULATED]
        if not (stamp_text := cells[self._stamp_at].strip()):
            return SheetRow(None, texts, [(column, text) for column, text in pairs if text], uncalculated)
        if not (stamp := self._stamper.read(stamp_text)):
            raise BadRowError("its stamp is damaged, or is from a sheet with other columns: export the product again")
        is_as_exported = self.readings.is_as_exported
        edited = [
            (column, text)
            for column, text in pairs
            if (text or _exported(stamp, column)) and not is_as_exported(text, column.type, _exported(stamp, column))
        ]
        return SheetRow(stamp, texts, [one for one in edited if one[0] not in uncalculated], uncalculated)

    def cell(self, row: SheetRow, field: str) -> str:
        """Returns a field's cell, or a blank if the file has no such column."""
        return without_guard(row.cells[self._places[field]]) if field in self._places else ""

    def edits(self, row: SheetRow) -> tuple[Fields, RowEdits]:
        """Returns the values of a stamped row's edits, and the edits themselves."""
        values, cells = Fields(), dict[str, CellEdit]()
        warnings = [f"{column.heading} is not written: {WHY_UNCALCULATED}" for column in row.uncalculated]
        assert row.stamp
        for column, text in row.edited:
            if column.why_fixed and (text or is_field(column.field)):
                warnings.append(not_written(column.heading, text, column.why_fixed))
            elif column.written_as in cells and is_rounded(text):
                continue  # WooCommerce's format has the barcode twice, and a person has edited the other cell.
            elif column.written_as in _NEVER_BLANK and not text:
                warnings.append(f"{column.heading} can't be empty, and stays as it is")
            elif column.written_as:
                edit = cells[column.written_as] = CellEdit(
                    column.heading, column.field, text, _exported(row.stamp, column)
                )
                try:
                    values[column.written_as] = column.read(text)
                except BadRowError as error:  # The shop's value may yet show that a spreadsheet did it.
                    values[column.written_as], edit.fault = "", str(error)
        return values, RowEdits(row.stamp, cells, warnings)

    def whole(self, row: SheetRow, *, is_variation: bool) -> tuple[Fields, RowEdits]:
        """Returns the values of all the filled cells of a row that someone has added, and those cells."""
        if row.uncalculated:
            raise BadRowError(f"{row.uncalculated[0].heading}: {WHY_UNCALCULATED}")
        values, cells = Fields(), dict[str, CellEdit]()
        edited = {column.position for column, _ in row.edited}
        for column, text in zip(self._columns, row.cells, strict=True):
            is_the_originals = column.field in _UNIQUE and column.position not in edited
            is_left_out = is_the_originals or (is_variation and column.is_of_product) or column.written_as in values
            if text and column.written_as and not is_left_out:
                values[column.written_as] = column.read(text)
                cells[column.written_as] = CellEdit(column.heading, column.field, text, None)
        return values, RowEdits(None, cells, attribute_settings=attribute_settings_in(self.cell(row, _SETTINGS)))

    def only_when_added(self, row: SheetRow) -> Fields:
        """Returns the values that an added row gives its product, though they can't be edited later."""
        cells = zip(self._columns, row.cells, strict=True)
        return {column.field: column.read(text) for column, text in cells if text and column.field in ONLY_WHEN_ADDED}

    def count_blanks(self, row: SheetRow) -> None:
        """Notes which of an existing product's cells were cleared, and which are filled."""
        self._cleared.update(column.heading for column, text in row.edited if not text and _is_lost_if_blank(column))
        self._filled.update(column.heading for column, text in zip(self._columns, row.cells, strict=True) if text)

    def emptied_columns(self) -> dict[str, int]:
        """Returns the headings of the columns that have had all their many cells cleared, with how many."""
        return {one: count for one, count in self._cleared.items() if count > HANDFUL and one not in self._filled}


def _exported(stamp: Stamp, column: SheetColumn) -> int:
    """Returns the digest of a row's exported cell. An added column counts as having been blank."""
    return 0 if column.digest_at is None else stamp.cells[column.digest_at]


def _is_lost_if_blank(column: SheetColumn) -> bool:
    return bool(column.written_as) and column.field not in _SALE and column.field not in _NEVER_BLANK
