"""Accounts for each row of a file: in the run's counts, and in its report."""

from typing import Any

from pyroaring import BitMap64

from shopsync.features.imports.apply.plan import RowOutcome
from shopsync.features.imports.map.rows import EMPTY, MISSING, REMOVED, STALE, Row
from shopsync.features.imports.report import ImportReport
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

    def __init__(self, report: ImportReport, counts: RowCounts) -> None:
        self.report = report
        self.counts = counts
        # Unlike the counts, this leaves out the products that the file lacks.
        self.rejected_in_file = 0
        # These hold row numbers. The deferred part of an unwritten row is skipped, and that of an unchanged row may
        # turn it into an updated one.
        self.unwritten, self._unchanged = BitMap64(), BitMap64()

    def written(self, row: Row, result: WriteResult, outcome: RowOutcome) -> None:
        """Counts a row that went to the writer: as created, archived, restored, updated, unchanged or rejected."""
        counts, post_id = self.counts, max(result.post_id, 0)
        if fault := result.reason or outcome.fault:
            self.rejected(row, fault)
            return
        if result.fate is Fate.CREATED:
            counts.created += 1
        elif outcome.movement == "archived":
            counts.archived += 1
            self._remark(row, "archived", post_id, _WHY_ARCHIVED.get(row.leaves or row.reason, ""))
        elif outcome.movement == "restored":
            counts.restored += 1
            self._remark(row, "restored", post_id, "no reason to archive it remains")
        elif _has_changed(result, outcome):
            counts.updated += 1
        else:
            self.unchanged(row)
        for warning in filter(None, (row.warning, *outcome.warnings)):
            self.warn(row, post_id, warning)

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
        if row.line:
            self.counts.unchanged += 1
            self._unchanged.add(row.number)

    def held(self, row: Row) -> None:
        self.counts.held += 1
        self._remark(row, "held", row.post_id, _WHY_ARCHIVED.get(row.leaves or row.reason, "it waits for approval"))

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
