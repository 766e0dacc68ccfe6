"""Reads the whole of a sheet that has come back, and decides which product each row is about.

A row is about the product in its stamp, unless someone has added it. An added row is typed, with no stamp, or is a copy
of another row that has been given a new SKU.
"""

from collections.abc import Callable
from contextlib import closing
from itertools import chain
from typing import IO

from more_itertools import chunked
from pyroaring import BitMap64

from shopsync.core.display import quoted
from shopsync.core.packed import PackedMap
from shopsync.features.imports.cuts import CutCheck
from shopsync.features.imports.edits.readings import CellReadings
from shopsync.features.imports.edits.sheet_rows import SheetRow, SheetRows
from shopsync.features.imports.faults import BadFileError, BadRowError, listed
from shopsync.features.imports.map.index import FILE_ID, ProductIndex
from shopsync.features.imports.map.kinds import Notation, code
from shopsync.features.imports.map.layout import Header, sku_code
from shopsync.features.imports.map.rows import Row, RowPages
from shopsync.features.imports.map.survey import LEAST_PRICE, FileSurvey
from shopsync.features.imports.map.values import formula_reader
from shopsync.features.imports.map.woocommerce import WooCommerceLayout
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import FileRecord, checked_records
from shopsync.features.imports.read.samples import WantedColumns
from shopsync.features.imports.share.skus import SupplierSkus
from shopsync.settings.fields import CHOICES
from shopsync.settings.imports import Import
from shopsync.sheets.stamps import SheetLayout

_HOW_TO_ADD = "To add a product, clear the row's id and stamp"


class EditSurvey(FileSurvey):
    """Reads one exported sheet into rows that hold only their edits."""

    readings: CellReadings

    def __init__(
        self,
        settings: Import,
        heading: str,
        layout: SheetLayout,
        index: ProductIndex,
        image_id: Callable[[str], int],
        skus: SupplierSkus,
    ) -> None:
        """`heading` is that of the file's column of stamps, and `layout` is what that says."""
        super().__init__(settings, WooCommerceLayout(settings), index, image_id, skus)
        self._heading, self.sheet_layout = heading, layout
        self._least_price = LEAST_PRICE if settings.min_price is None else settings.min_price
        # These posts have a row with their stamp and their own SKU.
        self._have_own_row = BitMap64()
        # These posts have one or more rows with their stamp and another SKU, and two or more.
        self._recoded, self._recoded_twice = BitMap64(), BitMap64()

    @property
    def stamped_ids(self) -> BitMap64:
        """The posts whose stamps the file has."""
        return self._have_own_row | self._recoded

    def read(self, file: IO[bytes], notation: Notation, cuts: CutCheck) -> None:
        self.index.by_file_id = PackedMap(int)  # In this file, `id:7` is the shop's own post 7.
        # A row with another SKU is a copy if its original is in the file too, which may show only later.
        with (
            open_sheet(file, self._settings, WantedColumns(needed=[self._heading])) as sheet,
            closing(sheet.records),
            closing(RowPages()) as undecided,
        ):
            self.encoding, self.tabs, self._undecided = sheet.encoding, sheet.tabs, undecided
            self._rows = SheetRows(
                self._settings, self.sheet_layout, sheet.header, sheet.header.index(self._heading), notation
            )
            self.readings, where = self._rows.readings, self._settings.where
            admits = formula_reader(where, Header(sheet.header), notation) if where else lambda cells: True
            for self.count, record in enumerate(checked_records(sheet), 1):
                if self._is_closed:
                    return
                self._read_record(record, admits)
            for as_edit, as_copy in chunked(chain.from_iterable(undecided.pages()), 2):
                self._add(self._decided(as_edit, as_copy))
        if self._rejections == self.row_count and not self.ignored:
            raise BadFileError(f"has no row that can be used; {self._first_fault}")
        self._judge_whole_file(notation)

    def _judge_whole_file(self, notation: Notation) -> None:
        self.shape.in_shop = len(self.index.live)
        if unknown := self._rows.unknown_headings:
            notation.note(f"these columns are not the export's, and are not read: {listed(unknown)}")
        if gone := len(self.stamped_ids - self.index.live):
            remedy = ". To make them again, set same_shop = false" if self.sheet_layout.is_woocommerces else ""
            notation.note(f"the shop no longer has the products of {gone} of the rows{remedy}")
        for heading, count in self._rows.emptied_columns().items():
            self.shape.doubt = (
                f"all {count} cells under {quoted(heading)} were cleared: to leave them, delete the column"
            )

    def _read_record(self, record: FileRecord, admits: Callable[..., object]) -> None:
        row = Row(self.row_count + 1, record.line)
        try:
            if record.fault:
                raise BadRowError(record.fault)
            if not (admits(record.cells) and (cells := self._rows.read(record.cells))):
                self.ignored += 1
                return
            row.sku = self._rows.cell(cells, "sku")
            if self._is_added(cells):
                self._add(self._as_added(row.number, record.line, cells))
            elif cells.has_other_sku:
                self._put_off(row, cells)
            else:
                self._fill_edits(row, cells)
                self._have_own_row.add(row.post_id)
                self._add(row)
        except BadRowError as error:
            self._reject(row, error)
        self.row_count += 1

    def _is_added(self, cells: SheetRow) -> bool:
        """Whether a row is certainly an added one. Raises BadRowError if it has the stamp of another exported row."""
        if not cells.stamp:
            return True
        if (given_id := cells.edit_of("id")) is None:
            return False
        holders = self.index.holders.all(sku_code(self._rows.cell(cells, "sku")))
        if not given_id:
            return cells.has_other_sku or (not holders and cells.edit_of("gtin") is not None)
        if cells.has_other_sku and given_id not in map(str, holders):
            return True  # A spreadsheet counts up when a row is dragged down.
        raise BadRowError(f"its stamp is that of product {cells.stamp.post_id}: was it left out of a sorting?")

    def _put_off(self, row: Row, cells: SheetRow) -> None:
        """Keeps both meanings of a row whose SKU was edited: an edit of its product, and a copy of it."""
        assert row.line
        try:
            as_copy = self._as_added(row.number, row.line, cells)
        except BadRowError as error:
            as_copy = Row(row.number, row.line, sku=row.sku, fault=str(error))
        self._fill_edits(row, cells)
        if others := [one for one in self.index.holders.all(sku_code(row.sku)) if not self._is_family(one, row)]:
            row.fault = f"its SKU is that of product {others[0]}, and its stamp that of {row.post_id}"
        elif self._has_another_name(cells) and row.post_id not in self.index.holders.all(sku_code(row.sku)):
            row.fault = f"it may be a copy, since both its SKU and its name are new. {_HOW_TO_ADD}"
            row.fault += "; to change this one, import its new SKU and its new name apart"
        (self._recoded_twice if row.post_id in self._recoded else self._recoded).add(row.post_id)
        self._undecided.add(row)
        self._undecided.add(as_copy)

    def _is_family(self, post_id: int, row: Row) -> bool:
        """Whether a post is the row's own, or a translation of that."""
        return post_id == row.post_id or post_id in self.index.linked(row.post_id)

    def _has_another_name(self, cells: SheetRow) -> bool:
        """Whether a row's name was edited or, for a variation, the options that make up its name."""
        assert cells.stamp
        is_variation = cells.stamp.post_id in self.index.variations
        naming = ("name", "attribute") if is_variation else ("name",)
        return any(column.field.startswith(naming) for column, _ in cells.edited)

    def _decided(self, as_edit: Row, as_copy: Row) -> Row:
        """Picks one of the meanings that `_put_off` has kept, once the whole file is read."""
        if as_edit.post_id in self._have_own_row:
            return as_copy
        if as_edit.post_id in self._recoded_twice:
            as_edit.fault = f"several rows have its stamp, and none has the exported SKU. {_HOW_TO_ADD}"
        return as_edit

    def _fill_edits(self, row: Row, cells: SheetRow) -> None:
        """Makes a row one of the product in its stamp, with only the edited fields."""
        assert cells.stamp
        row.post_id = cells.stamp.post_id
        row.language = self.index.language(row.post_id)
        self._rows.count_blanks(cells)
        if cells.edited and not (self._rows.cell(cells, "id") or row.sku):
            raise BadRowError(
                "it has neither an id nor a SKU, so nothing shows that a sorting has not given it another row's stamp:"
                " export the column id, and keep it"
            )
        if cells.edited or cells.uncalculated:
            row.owned, row.edits = self._rows.edits(cells)
        if row.owned and row.post_id not in self.index.live:
            row.fault = f"its product, {row.post_id}, has been deleted since the export, or is in the trash"

    def _as_added(self, number: int, line: int, cells: SheetRow) -> Row:
        """Makes the row that creates a product. If the shop has that already, the row is only compared with it."""
        index, original = self.index, cells.stamp.post_id if cells.stamp else 0
        kind, parent = self._rows.cell(cells, "type").casefold(), code(self._rows.cell(cells, "parent"))
        if original in index.variations and cells.edit_of("parent") is None:
            parent = f"{FILE_ID}{index.product_of(original)}"
        row = Row(number, line, parent=parent)
        row.owned, row.edits = self._rows.whole(cells, is_variation=bool(parent))
        row.sku, row.gtin = row.owned.get("sku", ""), row.owned.get("gtin", "")
        if not (row.sku or row.gtin):
            raise BadRowError("it is an added row, and has neither a SKU nor a barcode")
        row.at_creation = self._rows.only_when_added(cells)
        if kind and not parent:
            if kind not in CHOICES["type"]:
                raise BadRowError(f"it has no parent, so its type must be one of {', '.join(CHOICES['type'])}")
            row.at_creation["type"] = kind
        row.language = self._rows.cell(cells, "language") or index.language(original)
        row.post_id = self.matcher.match(row.identity, row.language).post_id
        if row.sku and row.post_id and row.post_id not in index.holders.all(sku_code(row.sku)):
            raise BadRowError(f"it is an added row, but has the barcode of product {row.post_id}")
        return row

    def _add(self, row: Row) -> None:
        """Puts a row into the temporary file for its kind, or rejects it."""
        try:
            if row.fault:
                raise BadRowError(row.fault)
            if not (row.post_id or self._settings.creates):
                self.products.add(Row(row.number, row.line, row.gtin, row.sku, is_ignored=True))
                return
            self._reject_duplicate(row, row.identity)
        except BadRowError as error:
            self._reject(row, error)
            return
        self._drop_too_low_prices(row, row.owned)
        self._defer_unresolved(row)
        if row.parent:
            self.parents.add(row.parent.casefold())
        if row.post_id:
            (self.variations if row.post_id in self.index.variations else self.products).add(row)
        else:
            (self.new_variations if row.parent else self.new_products).add(row)
