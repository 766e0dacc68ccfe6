"""Sorts a file's records into groups, and reads each one as a row of its group.

A group's rows are of three kinds. A variant is a thing to sell. The product's own row, if there is one, has the group's
ID as its SKU. Any other row only adds to the product, as one that has nothing but an image does.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.configured import RowMapper
from shopsync.features.imports.map.kinds import LONGEST_CODE, code, term_name
from shopsync.features.imports.map.layout import Cells, Identity, sku_code
from shopsync.features.imports.map.named_attributes import label_columns, pairs_in
from shopsync.features.imports.map.values import columns_of, text_reader
from shopsync.features.imports.map.variants.fields import FieldsReader, RowFields
from shopsync.features.imports.map.variants.sorting import Members, RecordGroups, SortedRecord
from shopsync.features.imports.read.records import FileRecord
from shopsync.formulas.cells import VALUE_SEPARATOR
from shopsync.settings.fields import ATTRIBUTE
from shopsync.settings.imports import Import
from shopsync.settings.variants import Variants

_option_name = lru_cache(maxsize=2048)(term_name)
_NO_CODES = Identity([], "")


@dataclass(slots=True, eq=False)
class GroupRow:
    """One row of a group."""

    line: int
    # The carried cells are filled in.
    cells: Cells
    fault: str
    members: Members
    # A row with a code, a price or an attribute of its own is more than an addition to its product.
    is_variant: bool = True
    is_admitted: bool = True
    identity: Identity = _NO_CODES
    # These are the options that the product's own row lists for this one.
    listed_options: dict[str, str] = field(default_factory=dict)
    by_language: dict[str, RowFields] = field(default_factory=dict)


def made_sku(text: str) -> str:
    """Makes a SKU of a group's ID or a variant's options. A long one is cut, and gets a checksum of the whole."""
    text = text.replace("<", "").replace(">", "")
    if len(text) > LONGEST_CODE:
        text = f"{text[: LONGEST_CODE - 9]}-{zlib.crc32(text.encode()):08x}"
    return code(text)


class GroupReader:
    """Reads the rows of one file that has `variants`."""

    def __init__(self, mapper: RowMapper, one: Import, settings: Variants) -> None:
        header, notation = mapper.header, mapper.notation
        positions = header.positions_of_all
        self._mapper, self._settings = mapper, settings
        self._reader_in = cache(partial(FieldsReader, mapper, one, settings))
        self.first_language = next(iter(one.languages), "")
        self._group = settings.group and text_reader(settings.group, header, notation)
        self._members = settings.members and text_reader(settings.members, header, notation)
        sku = one.match and one.match.sku
        sku_cells = positions(columns_of(sku)) if sku and not sku.column else set()
        # This is set if the SKU is made from a single column by a template or formula.
        self._sku_position = min(sku_cells) if len(sku_cells) == 1 else None
        fields = one.all_fields
        # A file names its options once for each group.
        self._carried = positions([*settings.carry, *(column for name in fields for column in label_columns(name))])
        self._carries_group = bool(settings.group and positions(settings.carry) & positions(columns_of(settings.group)))
        amount = "regular_price" if "regular_price" in fields else "stock_quantity"
        of_variants = (spec for name, spec in fields.items() if name == amount or name.startswith(ATTRIBUTE))
        self._variant_cells = positions(column for spec in of_variants for column in columns_of(spec))

    def sort(self, records: Iterable[FileRecord], groups: RecordGroups) -> None:
        """Adds each record to its group. One whose group can't be read is in none."""
        last_group = ""
        for record in records:
            sku, group, members, fault = "", "", Members(), record.fault
            try:
                if self._group:
                    group = made_sku(self._group(record.cells)) or (last_group if self._carries_group else "")
                    last_group = group
                sku = self._mapper.sku(record.cells)
                members = self._members_in(record.cells)
            except BadRowError as error:
                fault = fault or str(error)
            groups.add(SortedRecord(record.line, record.cells, fault, sku if members else group, members), sku)

    def _members_in(self, cells: Cells) -> Members:
        """Reads the variants that a row lists: their SKUs, each with its options if it is like `sku=A-S,size=S`."""
        spec, members = self._settings.members, Members()
        if not (spec and self._members and (text := self._members(cells))):
            return members
        skipped = set(map(str.casefold, spec.skip))
        for entry in filter(str.strip, text.replace(spec.split or ",", VALUE_SEPARATOR).split(VALUE_SEPARATOR)):
            options = dict(pairs_in(entry.strip(), spec.pairs)) if spec.pairs else {"Sku": entry}
            if not (sku := options.pop("Sku", "") or options.pop("SKU", "")):
                raise BadRowError("it lists a variant with no sku")
            listed = members.setdefault(sku_code(self._as_mapped(sku, cells)), {})
            for label, option in options.items():
                if option and label.casefold() not in skipped:
                    listed[_option_name(label)] = _option_name(option)
        return members

    def _as_mapped(self, listed_sku: str, cells: Cells) -> str:
        """Returns the SKU that a listed variant's own row gets, where `match.sku` changes it, as by a prefix."""
        if self._sku_position is None:
            return listed_sku
        own = list(cells)
        own[self._sku_position] = listed_sku
        return self._mapper.sku(own)

    def rows_of(self, records: Sequence[SortedRecord]) -> list[GroupRow]:
        """Reads the codes of one group's records, and tells which are variants."""
        rows = [self._row(record, records[0]) for record in records]
        if members := next((row.members for row in rows if row.members), None):
            for row in rows:
                row.listed_options = members.get(sku_code(row.identity.sku), {})
        return rows

    def _row(self, record: SortedRecord, first: SortedRecord) -> GroupRow:
        row = GroupRow(record.line, record.cells, record.fault, record.members)
        if row.fault:
            return row
        if self._carried and record is not first and not first.fault:
            row.cells = cells = list(record.cells)
            for position in self._carried:
                if not cells[position].strip():
                    cells[position] = first.cells[position]
        try:
            row.is_admitted = self._mapper.admits(row.cells)
            row.identity = self._mapper.identify(row.cells)
        except BadRowError as error:
            if row.is_admitted:  # A row that `where` leaves out needs no codes.
                row.fault = str(error)
            return row
        has_code = bool(row.identity.sku or row.identity.gtins)
        row.is_variant = has_code or any(record.cells[position].strip() for position in self._variant_cells)
        return row

    def fields(self, row: GroupRow, language: str | None = None) -> RowFields:
        """Returns a row's fields, by default in the import's first language."""
        language = self.first_language if language is None else language
        if language not in row.by_language:
            row.by_language[language] = fields = self._reader_in(language).read(row.cells, row.listed_options)
            fields.code = row.identity.sku or "".join(row.identity.gtins[:1])
        return row.by_language[language]
