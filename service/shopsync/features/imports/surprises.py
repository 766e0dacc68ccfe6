"""Finds what an import wrote that the preview of its file did not show, because the shop changed in between."""

from collections.abc import AsyncIterator

from sqlalchemy import select

from shopsync.core.display import quoted
from shopsync.runs.run import PREVIEW, RunState, in_state
from shopsync.store.store import Store
from shopsync.store.tables import journal, runs
from shopsync.writer.journal import TERM, Revision, entries_of

_NAMED_PRODUCTS = 5


async def note_of_surprises(store: Store, file_id: int, run_id: int) -> str | None:
    """Returns a note that names the products which the run changed otherwise than its file's last preview showed.

    Returns None if there are none, or if the file has no preview to compare with.
    """
    of_the_file = runs.c.job == PREVIEW, runs.c.progress[("imported", "file_id")].as_integer() == file_id
    query = select(runs).where(*of_the_file, in_state(RunState.DONE)).order_by(runs.c.id.desc()).limit(1)
    if not (previews := await store.rows(query)):
        return None
    preview_id, rows = previews[0].id, previews[0].progress["imported"]["rows"]
    is_pruned = not await store.rows(select(journal.c.id).where(journal.c.run_id == preview_id).limit(1))
    if is_pruned and (rows["created"] or rows["updated"]):
        return None
    shown: set[int] = set()
    async for revision in _revisions(store, preview_id, is_written=False):
        shown |= _fingerprints(revision)
    titles = {
        revision.id: revision.title
        async for revision in _revisions(store, run_id, is_written=True)
        if not _fingerprints(revision) <= shown
    }
    if not titles:
        return None
    names = ", ".join(map(quoted, list(titles.values())[:_NAMED_PRODUCTS]))
    others = f" and {len(titles) - _NAMED_PRODUCTS:,} more" if len(titles) > _NAMED_PRODUCTS else ""
    return f"This run made changes that its preview (run {preview_id}) did not show, to {names}{others}."


async def _revisions(store: Store, run_id: int, *, is_written: bool) -> AsyncIterator[Revision]:
    async for entry in entries_of(store, run_id):
        if entry.is_written == is_written:
            for revision in entry.revisions:
                if revision.type not in (TERM, "attachment"):
                    yield revision


def _fingerprints(revision: Revision) -> set[int]:
    """Returns a number for each of a revision's changes, which is the same in a dry run and in a real one.

    New values are left out: they come from the same file, and may hold IDs that a dry run only makes up.
    """
    if revision.is_new:
        return {hash((revision.type, revision.title))}
    return {hash((revision.id, one.field, one.before)) for one in revision.differences()}
