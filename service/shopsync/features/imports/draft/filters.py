"""Suggests an import's `where`, for the rows of a sample that are not products on sale."""

from shopsync.core.display import quoted
from shopsync.features.imports.draft.columns import Meanings
from shopsync.features.imports.draft.headings import says_withdrawn
from shopsync.features.imports.faults import listed
from shopsync.features.imports.read.records import SHEET_COLUMN

_AMOUNTS = ("price", "net_price", "recommended_price", "sale_price", "old_price", "cost", "stock")


def row_filter(meanings: Meanings, notes: list[str]) -> str:
    """Returns a formula, or a blank if every row counts. It adds to `notes` which rows are left out."""
    return " and ".join(filter(None, [_not_a_title(meanings, notes), _not_withdrawn(meanings, notes)]))


def _not_a_title(meanings: Meanings, notes: list[str]) -> str:
    """A price list has titles between its products: rows with one cell, and no price or stock."""
    amounts = [column for meaning in _AMOUNTS if (column := meanings.best(meaning))]
    columns = [column for column in meanings.columns if column.heading != SHEET_COLUMN]
    if len(columns) < 3 or not amounts:
        return ""
    for row, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and not any(column.cells[row] for column in amounts):
            notes.append(f"Rows with no price or stock are left out, since {quoted(filled[0])} seems to be a title.")
            return f"first({', '.join(column.in_braces for column in amounts)}) != ''"
    return ""


def _not_withdrawn(meanings: Meanings, notes: list[str]) -> str:
    if not (status := meanings.best("status")):
        return ""
    words = {value.lower() for value in status.values}
    withdrawn = sorted(filter(says_withdrawn, words))
    if not withdrawn or len(withdrawn) == len(words):
        return ""
    notes.append(f"Rows are left out if {quoted(status.heading)} is one of {listed(withdrawn)}.")
    return f"lower({status.in_braces}) not in {withdrawn}"
