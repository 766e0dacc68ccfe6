"""An import's report, with a remark on each row that was rejected, held, ignored, archived, restored or warned about.

The report is kept in the store (shopsync's database) for as long as the run can be undone.
"""

import csv
import time
import zlib
from collections.abc import AsyncIterator
from typing import TextIO

import msgspec
from sqlalchemy import func, select

from shopsync.core.display import quoted, visible
from shopsync.runs.lease import Lease
from shopsync.runs.run import ImportProgress, Remark
from shopsync.sheets.cells import with_guard
from shopsync.store.store import Store
from shopsync.store.tables import import_reports

# A run lists this many rejections and as many warnings, so that warnings crowd out no rejection.
_LISTED_REMARKS = 50


class ImportReport:
    """Collects the remarks of one run, and saves them to the store in parts."""

    def __init__(self, store: Store, lease: Lease, progress: ImportProgress, tabs: dict[int, str]) -> None:
        """`tabs` has the names of a workbook's sheets, as `Sheet` does."""
        self._tabs = tabs
        self._store = store
        self._lease = lease
        self._progress = progress
        self._unsaved: list[Remark] = []

    def add(self, remark: Remark) -> None:
        """Adds a remark. The first rejections and warnings are also listed in the run's progress."""
        if remark.line:
            remark.line, prefix = line_and_prefix(remark.line, self._tabs)
            remark.reason = prefix + remark.reason
        self._unsaved.append(remark)
        counts = self._progress.rows
        if 0 < {"rejected": counts.rejected, "warning": counts.warnings}.get(remark.outcome, 0) <= _LISTED_REMARKS:
            self._progress.remarks.append(remark)

    async def start_over(self, kept_parts: int) -> None:
        """Deletes what the run has saved of a file that it begins again. Its first `kept_parts` are of other files."""
        of_this_file = import_reports.c.run_id == self._lease.run_id, import_reports.c.part >= kept_parts
        async with self._lease.fenced() as connection:
            await connection.execute(import_reports.delete().where(*of_this_file))

    async def save(self) -> None:
        if not self._unsaved:
            return
        remarks, self._unsaved = zlib.compress(msgspec.msgpack.encode(self._unsaved), 1), []
        run_id = self._lease.run_id
        async with self._store.write() as connection:
            await self._lease.check(connection)
            part = await connection.scalar(select(func.count()).where(import_reports.c.run_id == run_id))
            row = {"run_id": run_id, "part": part, "noted_at": time.time(), "remarks": remarks}
            await connection.execute(import_reports.insert(), row)


def line_and_prefix(line: int, tabs: dict[int, str]) -> tuple[int, str]:
    """Returns a record's line within its sheet, and the words that name that sheet if several were read."""
    if len(tabs) < 2:
        return line, ""
    # Every command loads this module, and most need no reader of files.
    from shopsync.features.imports.read.records import LINES_OF_A_SHEET

    sheet, line = divmod(line, LINES_OF_A_SHEET)
    return line, f"(sheet {quoted(tabs[sheet])}) "


async def remarks_of(store: Store, run_id: int) -> AsyncIterator[Remark]:
    query = select(import_reports.c.remarks).where(import_reports.c.run_id == run_id).order_by(import_reports.c.part)
    for row in await store.rows(query):
        for remark in msgspec.msgpack.decode(zlib.decompress(row.remarks), type=list[Remark]):
            yield remark


async def write_csv(store: Store, run_id: int, file: TextIO) -> None:
    """Writes a run's report as a CSV file that is safe to open in a spreadsheet."""
    # The byte order mark tells a spreadsheet that the file is UTF-8.
    file.write("\ufeff")
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(Remark.__struct_fields__)
    async for remark in remarks_of(store, run_id):
        gtin, sku, reason = (with_guard(visible(text)) for text in (remark.gtin, remark.sku, remark.reason))
        writer.writerow((remark.line, remark.outcome, gtin, sku, remark.product_id, reason))
