"""The sheets and records that every file reader gives, and the limits that the readers share."""

import unicodedata
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError

# In a file with fewer rows than this, a path may well be absent by chance.
_ROWS_TO_EXPECT_A_PATH = 20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2000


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


def checked_records(sheet: Sheet, item: str | None) -> Iterator[FileRecord]:
    """Yields a sheet's records. Raises BadFileError if there are none or too many, or all lack an expected column."""
    count = 0
    for count, record in enumerate(sheet.records, 1):
        if count > MAX_ROWS:
            raise BadFileError(f"has more than {MAX_ROWS:,} rows")
        yield record
    if not count:
        raise BadFileError(f"has no <{item}>" if item else "has no rows")
    if sheet.unseen and count >= _ROWS_TO_EXPECT_A_PATH:
        where = f"<{item}>" if item else "row"
        raise BadFileError(f"has no {quoted(min(sheet.unseen))} in any {where}: if that can be, make it optional")


def folded(heading: str) -> str:
    """Normalises a heading for comparison, so that `Net_Price` equals `net  price`."""
    return " ".join(unicodedata.normalize("NFKC", heading).replace("\ufeff", "").replace("_", " ").split()).casefold()
