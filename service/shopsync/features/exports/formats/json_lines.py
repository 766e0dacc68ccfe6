"""The format `jsonl`."""

from collections.abc import Sequence

import msgspec

from shopsync.features.exports.formats.columns import Column
from shopsync.features.exports.formats.table import Speller, TableFormat, is_plain_number
from shopsync.sheets.cells import CellType, attributes_of, members_of
from shopsync.sheets.fields import yes_or_no

_encode = msgspec.json.Encoder().encode


class JsonLinesFormat(TableFormat):
    """A table with a JSON object on each line, whose keys are the headings."""

    extension, media_type = "jsonl", "application/x-ndjson"
    can_be_edited = False

    def speller(self, column: Column, cell_type: CellType) -> Speller:
        key = _encode(column.stamped.heading).decode()
        return lambda text: f"{key}:{_encode(_value_of(cell_type, text)).decode()}"

    def row(self, cells: Sequence[str], stamp: str) -> bytes:
        return f"{{{','.join(cells)}}}\n".encode()


def _value_of(cell_type: CellType, text: str) -> object:
    match cell_type:
        case CellType.SET | CellType.LIST:
            return members_of(text)
        case CellType.ATTRIBUTES:
            return [{"name": label, "options": options} for label, options in attributes_of(text)]
        case CellType.SWITCH:
            return text == yes_or_no(True)
        case CellType.NUMBER if is_plain_number(text):
            return msgspec.Raw(text)  # with the very digits that the shop has
    return text or None
