"""Lets an import's run that is resumed count its rows truly.

Such a run starts its file again, and finds that the rows which it wrote before change nothing. Its journal says what
those rows did.
"""

from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace
from pyroaring import BitMap64
from sqlalchemy import func, select

from shopsync.features.imports.apply.ledger import ARCHIVED
from shopsync.runs.lease import Lease
from shopsync.runs.run import RowCounts
from shopsync.store.store import Store
from shopsync.store.tables import import_reports, journal
from shopsync.writer.journal import TERM, Revision, entries_of

# A product's own row has not changed it if only these differ: they also follow from its variations.
_DERIVED_FIELDS = {"_price", "post_modified", "post_modified_gmt"}


class FileStart(msgspec.Struct):
    """What a run had done when it began to write a file. That is nothing, unless it has taken other files before."""

    rows: RowCounts = msgspec.field(default_factory=RowCounts)
    done: int = 0
    listed_remarks: int = 0
    report_parts: int = 0
    last_journal_id: int = 0


async def file_start(store: Store, lease: Lease) -> FileStart:
    """Returns where the run stands now, before it writes a file."""
    imported = lease.progress.imported
    assert imported
    report_parts = select(func.count()).where(import_reports.c.run_id == lease.run_id).scalar_subquery()
    last_entry = select(func.max(journal.c.id)).where(journal.c.run_id == lease.run_id).scalar_subquery()
    ((parts, journal_id),) = await store.rows(select(report_parts, last_entry))
    return FileStart(replace(imported.rows), lease.progress.done, len(imported.remarks), parts, journal_id or 0)


@dataclass
class EarlierWrites:
    """The IDs of the posts and terms that a run wrote before it was interrupted, by what it did to them."""

    created: BitMap64 = field(default_factory=BitMap64)
    updated: BitMap64 = field(default_factory=BitMap64)
    archived: BitMap64 = field(default_factory=BitMap64)
    restored: BitMap64 = field(default_factory=BitMap64)

    def discard(self, post_id: int) -> None:
        for ids in (self.created, self.updated, self.archived, self.restored):
            ids.discard(post_id)

    def add(self, revision: Revision) -> None:
        if revision.is_new:
            self.created.add(revision.id)
        for edit in revision.edits:
            if edit.name == ARCHIVED and bool(edit.before) != bool(edit.after):
                (self.archived if edit.after else self.restored).add(revision.id)
            elif not (edit.is_bookkeeping or edit.name in _DERIVED_FIELDS):
                self.updated.add(revision.id)


async def earlier_writes(store: Store, run_id: int, start: FileStart, *, of_terms: bool = False) -> EarlierWrites:
    """Returns what the run has written since `start`: to posts, or with `of_terms` to terms."""
    found = EarlierWrites()
    async for entry in entries_of(store, run_id):
        if entry.is_written and entry.id > start.last_journal_id:
            for revision in entry.revisions:
                if revision.id > 0 and revision.type != "attachment" and (revision.type == TERM) == of_terms:
                    found.add(revision)
    return found
