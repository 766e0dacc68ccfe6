"""What a row of an exported sheet carries to the writer's batch, where it is compared with the shop."""

from msgspec import Struct

from shopsync.core.display import quoted
from shopsync.sheets.cells import without_guard
from shopsync.sheets.stamps import Stamp


class CellEdit(Struct, array_like=True, gc=False):
    """A cell that differs from what was exported."""

    heading: str
    # This is the field's name in a sheet, such as `tags` where an import has `taxonomy:product_tag`.
    field: str
    text: str
    # This is the digest of the exported cell, or None if the row has no stamp of its own product.
    exported: int | None
    # This says why the text is no value for its field, if it is none.
    fault: str = ""


class RowEdits(Struct, array_like=True, gc=False):
    """A row's edited cells, by the names of their fields in the row's `owned`."""

    stamp: Stamp | None
    cells: dict[str, CellEdit]
    # These are about edits that can't be written, whatever the shop has.
    warnings: list[str] = []
    # An added row in WooCommerce's format has these: see `attribute_settings_in`.
    attribute_settings: dict[str, tuple[bool, bool, str]] | None = None


def not_written(heading: str, cell: str, why: str) -> str:
    """Words the warning about an edit that is left out."""
    return f"{heading}: {quoted(without_guard(cell)) if cell else 'the blank'} is not written: {why}"
