"""Finds a table's header, below any title, and tidies the rows under it."""

from collections.abc import Generator, Iterable, Sequence
from string import ascii_uppercase
from typing import Self

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import MAX_COLUMNS, FileRecord, folded
from shopsync.sheets.cells import without_guard
from shopsync.sheets.stamps import is_stamps_heading

# The header must be among this many rows.
TOP_ROWS = 30
# This heads the last column of a download of rejected rows. Such a file has a header even if the import expects none.
REASON_HEADING = "Why it was rejected"
_LISTED_COLUMNS = 12
_LONGEST_HEADING = 200
_SHARE_OF_HEADINGS = 0.7


class NoTableError(BadFileError):
    """No row can be the header. `lacking` counts the needed columns that the best one lacks, if that is the cause."""

    def __init__(self, message: str, lacking: int = 0) -> None:
        super().__init__(message)
        self.lacking = lacking


class WordedColumn(str):
    """The name of a needed column that a header may have under other wordings too, as in another language."""

    others: Sequence[str]

    @classmethod
    def of(cls, name: str, others: Sequence[str]) -> Self:
        column = cls(name)
        column.others = others
        return column


def _wordings_of(column: str) -> set[str]:
    return set(map(folded, (column, *column.others) if isinstance(column, WordedColumn) else (column,)))


def find_header(candidates: Sequence[Sequence[str]], needed: Sequence[str]) -> int:
    """Returns the position of the first row that has all the needed columns, or raises NoTableError."""
    if not needed:
        return _likeliest_header(candidates)
    wordings = {name: _wordings_of(name) for name in needed}
    lacking = [
        [name for name in needed if wordings[name].isdisjoint(headings)]
        for headings in ({folded(cell) for cell in cells[: MAX_COLUMNS + 1]} for cells in candidates)
    ]
    filled = [[cell for cell in cells if cell.strip()] for cells in candidates]
    if not any(filled):
        raise NoTableError("is empty")
    best = min(
        range(len(candidates)),
        key=lambda position: (len(lacking[position]), lacking[position] and -len(filled[position])),
    )
    if len(filled[best]) > MAX_COLUMNS:
        raise NoTableError(f"has more than {MAX_COLUMNS} columns")
    if lacking[best]:
        found = ", ".join(map(quoted, filled[best][:_LISTED_COLUMNS]))
        names = ", ".join(map(quoted, lacking[best]))
        raise NoTableError(f"has no column {names}; its columns seem to be {found}", len(lacking[best]))
    return best


def lettered_header(width: int, needed: Sequence[str]) -> list[str]:
    """Names the columns of a table that has no header as a spreadsheet does: A, B, C and so on."""
    header = [_letters(position) for position in range(min(width, MAX_COLUMNS + 1))]
    find_header([header], needed)  # which refuses a table that is empty, too wide or lacks a column
    return header


def _letters(position: int) -> str:
    earlier, last = divmod(position, len(ascii_uppercase))
    return (_letters(earlier - 1) if earlier else "") + ascii_uppercase[last]


def _likeliest_header(candidates: Sequence[Sequence[str]]) -> int:
    """Returns the position of the first row that has nearly as many headings as any. So titles are passed over."""
    if not any(cell.strip() for cells in candidates for cell in cells):
        raise NoTableError("is empty")
    counts = [count_headings(cells) for cells in candidates]
    enough = _SHARE_OF_HEADINGS * max(counts)
    best = next(at for at, cells in enumerate(candidates) if counts[at] >= enough and "".join(cells).strip())
    if len(without_padding(candidates[best])) > MAX_COLUMNS:
        raise NoTableError(f"has more than {MAX_COLUMNS} columns")
    return best


def count_headings(cells: Sequence[str]) -> int:
    """Counts the different cells that could be headings. A row that was split at the wrong separator has none."""
    if len(cells) > 1 and any(map(is_stamps_heading, cells)):  # It is the header of one of our own exports.
        return MAX_COLUMNS
    if any(";" in cell or "\t" in cell.strip() for cell in cells if len(cell) <= _LONGEST_HEADING):
        return 0
    return len({cell for cell in cells if len(cell) <= _LONGEST_HEADING and any(map(str.isalpha, cell))})


def records_below(header: Sequence[str], records: Iterable[FileRecord]) -> Generator[FileRecord, None, None]:
    """Yields the records under a header, padded to its width. Empty rows and repeats of the header are skipped.

    A record with text beyond the last column gets a fault. A download of rejected rows loses its guarding apostrophes.
    """
    width = len(header)
    if REASON_HEADING in header:
        records = (record._replace(cells=list(map(without_guard, record.cells))) for record in records)
    for record in records:
        cells = record.cells
        if not "".join(cells).strip() or cells == header:
            continue
        if len(cells) < width:
            yield record._replace(cells=[*cells, *[""] * (width - len(cells))])
        elif len(cells) > width and "".join(cells[width:]).strip() and not record.fault:
            yield record._replace(fault=f"it has {len(cells)} cells under {width} columns: is a separator not quoted?")
        else:
            yield record


def without_padding(header: Sequence[str]) -> list[str]:
    """Drops the blank headings at the end of a header."""
    return list(header[: max(position for position, heading in enumerate(header) if heading.strip()) + 1])
