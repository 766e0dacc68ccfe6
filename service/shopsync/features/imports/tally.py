"""Accounts for each row of a file: in the run's counts, and in its report."""

from typing import Any

from pyroaring import BitMap64

from shopsync.features.imports.apply.plan import RowOutcome
from shopsync.features.imports.map.rows import EMPTY, MISSING, REMOVED, STALE, Row
from shopsync.features.imports.report import ImportReport
from shopsync.features.imports.resuming import EarlierWrites
from shopsync.runs.run import Remark, RowCounts
from shopsync.writer.changes import Fate, WriteResult

_WHY_ARCHIVED = {
    MISSING: "the file lacks it",
    EMPTY: "it has neither stock nor price",
    STALE: "its offer is stale",
    REMOVED: "its supplier is no longer in the settings",
}


class Tally:
    """Counts the outcome of each row, and adds a remark to the report where one is due."""

    def __init__(self, report: ImportReport, counts: RowCounts, earlier: EarlierWrites | None = None) -> None:
        """`earlier` is what the run wrote of the same rows before it was interrupted."""
        self._earlier = earlier or EarlierWrites()
        self.report = report
        self.counts = counts
        # Unlike the counts, this leaves out the products that the file lacks.
        self.rejected_in_file = 0
        # These hold row numbers. The deferred part of an unwritten row is skipped, and that of an unchanged row may
        # turn it into an updated one.
        self.unwritten, self._unchanged = BitMap64(), BitMap64()

    def written(self, row: Row, result: WriteResult, outcome: RowOutcome) -> None:
        """Counts a row that went to the writer: as created, archived, restored, updated, unchanged or rejected."""
        post_id = max(result.post_id, 0)
        if fault := result.reason or outcome.fault:
            self.rejected(row, fault)
            return
        if result.fate is Fate.CREATED:
            done: str | None = "created"
        else:
            done = outcome.movement or ("updated" if _has_changed(result, outcome) else None)
        self._count(row, post_id, done)
        for warning in filter(None, (row.warning, *outcome.warnings)):
            self.warn(row, post_id, warning)

    def _count(self, row: Row, post_id: int, done: str | None) -> None:
        """Counts a row by what was `done` to its post now, and by what the run did to that before an interruption."""
        counts, earlier = self.counts, self._earlier
        if done == "created" or post_id in earlier.created:
            counts.created += 1
        elif done == "archived" or post_id in earlier.archived:
            counts.archived += 1
            self._remark(row, "archived", post_id, _WHY_ARCHIVED.get(row.leaves or row.reason, ""))
        elif done == "restored" or post_id in earlier.restored:
            counts.restored += 1
            self._remark(row, "restored", post_id, "no reason to archive it remains")
        elif done == "updated" or post_id in earlier.updated:
            counts.updated += 1
        elif row.line:
            counts.unchanged += 1
            self._unchanged.add(row.number)
        earlier.discard(post_id)

    async def add_earlier_writes_without_rows(self, *, has_file: bool) -> None:
        """Counts what the run wrote before an interruption and had no row for since. Call it after the last row.

        Rows are made up only for products that need one, such as a product that the file lacks and that is on sale.
        """
        for post_id in self._earlier.archived:
            self.counts.archived += 1
            self.report.add(Remark(None, "archived", "", "", post_id, _WHY_ARCHIVED[MISSING] if has_file else ""))
        if not has_file:
            self.counts.updated += len(self._earlier.updated - self._earlier.archived)
        await self.report.save()

    def deferred_written(self, row: Row, result: WriteResult, outcome: RowOutcome) -> None:
        """Counts the images and links that were written after the rest of a row. A fault in them is only a warning."""
        if fault := result.reason or outcome.fault:
            self.warn(row, row.post_id, fault)
            return
        if _has_changed(result, outcome):
            self.changed_after_all(row)
        for warning in outcome.warnings:
            self.warn(row, max(result.post_id, 0), warning)

    def changed_after_all(self, row: Row) -> None:
        """Counts a row as updated, if it was counted as unchanged before a later part of it was written."""
        if row.number in self._unchanged:
            self._unchanged.remove(row.number)
            self.counts.unchanged -= 1
            self.counts.updated += 1

    def unchanged(self, row: Row) -> None:
        """Counts a row that changes nothing now."""
        self._count(row, row.post_id, None)

    def held(self, row: Row) -> None:
        self.counts.held += 1
        self._remark(row, "held", row.post_id, _WHY_ARCHIVED.get(row.leaves or row.reason, "it was held for approval"))

    def ignored(self, row: Row) -> None:
        self.counts.ignored += 1
        self._remark(row, "ignored", 0, "it matches no product" + (", and is empty" if row.reason else ""))

    def rejected(self, row: Row, fault: str) -> None:
        self.counts.rejected += 1
        self.rejected_in_file += bool(row.line)
        self.unwritten.add(row.number)
        self._remark(row, "rejected", row.post_id, fault)

    def warn(self, row: Row, post_id: int, warning: str) -> None:
        self.counts.warnings += 1
        self._remark(row, "warning", post_id, warning)

    def _remark(self, row: Row, outcome: Any, post_id: int, reason: str) -> None:
        reason = f"({row.language}) {reason}" if row.language else reason
        self.report.add(Remark(row.line, outcome, row.gtin, row.sku, post_id or None, reason))


def _has_changed(result: WriteResult, outcome: RowOutcome) -> bool:
    """Tells whether the row changed its own post.

    The writer's result covers a product with all its variations, so a variation's row must be checked by itself.
    """
    return result.overwrites and bool(outcome.post and (not outcome.post.parent or outcome.post.differs))
