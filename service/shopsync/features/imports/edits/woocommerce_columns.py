"""Shows an export in WooCommerce's format, which has come back to its own shop, as a sheet with the same values."""

import re
from collections.abc import Callable, Sequence

from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import Cells, Header
from shopsync.sheets.stamps import SheetLayout
from shopsync.sheets.woocommerce import (
    AS_SHEET_CELL,
    ATTRIBUTE_COLUMNS,
    ATTRIBUTE_PARTS,
    FIELDS_BY_HEADING,
    SWITCH_COLUMNS,
    attribute_cells,
    stamped_columns,
    switches_in,
)

_MEASURE = re.compile(r"(weight|length|width|height) \((.*)\)", re.IGNORECASE)


class WooCommerceColumns:
    """The sheet's `layout`, `headings` and cells. They are the file's own, followed by those that are worked out."""

    def __init__(self, layout: SheetLayout, headings: Sequence[str], notation: Notation) -> None:
        self.layout = layout._replace(columns=stamped_columns(layout.columns))
        self.headings = [_without_unit(heading, notation) for heading in headings]
        header = Header(self.headings)
        self._converters: dict[int, Callable[[str], str]] = {}
        for heading, field in FIELDS_BY_HEADING.items():
            if field in AS_SHEET_CELL and (position := header.position_of(heading)) is not None:
                self._converters[position] = AS_SHEET_CELL[field]
        self._type_at = header.position_of("Type")
        if self._type_at is not None:
            self.headings += [column.heading for column in SWITCH_COLUMNS]

        self._attributes = _attribute_positions(header)
        exported = self._attributes[: layout.attribute_count]
        # With some of their columns deleted, the products would seem to have lost attributes.
        if len(exported) < (layout.attribute_count or 0):
            self._attributes = []
        for positions in self._attributes:
            for position in positions:
                if position is not None:
                    self.headings[position] = ""
        if self._attributes:
            self.headings += [column.heading for column in ATTRIBUTE_COLUMNS]
        if any(None in positions for positions in exported) and self._attributes:
            self.headings[-1] = ""  # So would their settings seem to be edited.

    def cells(self, given: Cells) -> Cells:
        cells = list(given)
        for position, convert in self._converters.items():
            if given[position]:
                cells[position] = convert(given[position].strip())
        if self._type_at is not None:
            cells += switches_in(given[self._type_at])
        if self._attributes:
            cells += attribute_cells([["" if at is None else given[at] for at in one] for one in self._attributes])
        return cells


def _without_unit(heading: str, notation: Notation) -> str:
    """Takes the shop's unit off a heading. A column in another unit keeps it, and so is not read."""
    found = _MEASURE.fullmatch(heading.strip())
    return found[1] if found and found[2].casefold() == notation.unit_of(found[1].lower()).casefold() else heading


def _attribute_positions(header: Header) -> list[list[int | None]]:
    """Returns the positions of each numbered attribute's columns, up to the first that lacks its name or its values."""
    found: list[list[int | None]] = []
    while True:
        positions = [header.position_of(f"Attribute {len(found) + 1} {part}") for part in ATTRIBUTE_PARTS]
        if None in positions[:2]:
            return found
        found.append(positions)
