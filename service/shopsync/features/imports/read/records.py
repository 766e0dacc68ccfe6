"""The sheets and records that every file reader gives, and the limits that the readers share."""

import unicodedata
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.formulas.cells import VALUE_SEPARATOR

# In a file with fewer rows than this, a path may well be absent by chance.
_ROWS_TO_EXPECT_A_PATH = 20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2000
# In a workbook, this column has the name of the sheet that a row is on.
SHEET_COLUMN = "@sheet"
# With several sheets, a record's line is its row's number plus this times its sheet's. No file has as many lines.
LINES_OF_A_SHEET = 10**11

Format = Literal["csv", "xlsx", "xls", "ods", "xml", "json"]


class AlignedCell(str):
    """The cell of a path that an item has several times, which also remembers where its values are blank or lacking.

    The `members` of `param/@name` and of `param/@unit` have one text for each `param`, so they can be paired.
    """

    members: list[str]

    @classmethod
    def of(cls, members: list[str]) -> Self:
        cell = cls(VALUE_SEPARATOR.join(filter(None, members)))
        cell.members = members
        return cell


def members_of(cell: str) -> list[str]:
    """Returns the values of an aligned cell, with the blank ones. Any other cell has one."""
    return cell.members if isinstance(cell, AlignedCell) else [cell]


def line_name(line: int) -> str:
    """Names a record's line in a message: "line 5", or "line 5 of sheet 2" if several sheets are read."""
    sheet, row = divmod(line, LINES_OF_A_SHEET)
    return f"line {row} of sheet {sheet}" if sheet else f"line {line}"


class _Uncalculated(str):
    __slots__ = ()


# This blank stands for a workbook's formula that has no saved value, as when a script has written it. Tell it by `is`.
UNCALCULATED = _Uncalculated()
WHY_UNCALCULATED = "it is a formula with no saved value: open the file in a spreadsheet, and save it again"


class FileRecord(NamedTuple):
    """One row of a file as cells of text, with the number of the line on which it starts."""

    line: int
    cells: Sequence[str]
    # Why the cells can't be trusted, if they can't.
    fault: str = ""


@dataclass
class Sheet:
    """A file of any format, opened as a table: its header, and its records, which can be read once."""

    header: list[str]
    records: Generator[FileRecord, None, None]
    # Whether the format shows where a file ends. CSV does not, so it can be cut short and still be valid.
    shows_its_end: bool = True
    # These two are known once the last record is read. The second is false where a closing quote shows a whole cell.
    ends_in_mid_line: bool = False
    ends_in_mid_cell: bool = False
    # Paths, in XML or JSON, that no row has had so far.
    unseen: set[str] = field(default_factory=set)
    # The encoding that a text file was read in, if the import names any.
    encoding: str | None = None
    format: Format = "csv"
    # In XML and JSON, the element or list that the rows come from, as the import's `item` names it.
    item: str | None = None
    # In a workbook, the names of the sheets that the rows come from, by their number.
    tabs: dict[int, str] = field(default_factory=dict)


def checked_records(sheet: Sheet) -> Iterator[FileRecord]:
    """Yields a sheet's records. Raises BadFileError if there are none or too many, or all lack an expected column."""
    count = 0
    for count, record in enumerate(sheet.records, 1):
        if count > MAX_ROWS:
            raise BadFileError(f"has more than {MAX_ROWS:,} rows")
        yield record
    row = f"<{sheet.item}>" if sheet.format == "xml" else "row"
    if not count and sheet.format == "xml":
        raise BadFileError(f"has no {row}")
    if not count:
        raise BadFileError(
            f"has no rows at {quoted(str(sheet.item))}" if sheet.item not in (None, ".") else "has no rows"
        )
    if sheet.unseen and count >= _ROWS_TO_EXPECT_A_PATH:
        raise BadFileError(f"has no {quoted(min(sheet.unseen))} in any {row}: if that can be, make it optional")


def folded(heading: str) -> str:
    """Normalises a heading for comparison, so that `Net_Price` equals `net  price`."""
    return " ".join(unicodedata.normalize("NFKC", heading).replace("\ufeff", "").replace("_", " ").split()).casefold()
