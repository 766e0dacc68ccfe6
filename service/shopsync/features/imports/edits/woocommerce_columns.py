"""Shows an export in WooCommerce's format, which has come back to its own shop, as a sheet with the same values."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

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
        self._attributes: list[list[int | None]] = []
        self._join_attribute_columns(_attribute_positions(header), layout.attribute_count or 0)

    def _join_attribute_columns(self, attributes: list[list[int | None]], exported_count: int) -> None:
        """Puts `ATTRIBUTE_COLUMNS` in place of the numbered ones. A deleted column must not pass for cleared cells."""
        if not attributes or len(attributes) < exported_count:
            return
        self._attributes = attributes
        positions = set(chain.from_iterable(attributes))
        self.headings = ["" if at in positions else heading for at, heading in enumerate(self.headings)]
        options, settings = ATTRIBUTE_COLUMNS
        has_all_settings = None not in chain.from_iterable(attributes[:exported_count])
        self.headings += [options.heading, settings.heading if has_all_settings else ""]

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
