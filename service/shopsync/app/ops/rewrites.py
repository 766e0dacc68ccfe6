"""Notices when another program keeps overwriting a post's field, so that run after run writes the same value back.

It finds this in the journal, which is shopsync's record of the changes that each run wrote to a site.
"""

import time
import zlib

import msgspec
from msgspec import Struct
from sqlalchemy import func, select

from shopsync.app.runtime.service import Service
from shopsync.framework.feature import Feature
from shopsync.store.dialect import among, put_rows
from shopsync.store.findings import Concern, Kind
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import journal, rewrites, runs

_CONTESTED_AFTER_WRITES = 3
# A mirror is repaired once a day, so this is long enough to see three repairs.
_REMEMBERED_SECONDS = 49 * 3600
# Only so many new fields of each run are tracked. If many are being overwritten, the first ones show it.
_NEW_FIELDS_PER_RUN = 2000
_ENTRIES_AT_ONCE = 200
# Others rightly write these: purchases change the stock, and WooCommerce derives the rest.
_IGNORED_FIELDS = {"_stock", "_stock_status", "_price", "product_visibility", "post_modified", "post_modified_gmt"}


class _JournalPosition(Struct):
    """The last journal entry that was counted, that entry's run, and how many untracked fields the run has written."""

    entry_id: int = 0
    run_id: int = 0
    new_fields: int = 0


async def count_rewrites(store: Store) -> None:
    """Read the journal's new entries, and count how many runs in a row wrote the same value to each field.

    Only one process may call this at a time.
    """
    saved, since = SavedState(store, "rewrites", _JournalPosition()), time.time() - _REMEMBERED_SECONDS
    position = await saved.load()
    is_unread = journal.c.id > position.entry_id, journal.c.is_written, journal.c.noted_at > since
    unread = select(journal.c.id).where(*is_unread)
    for (entry_id,) in await store.rows(unread.order_by(journal.c.id).limit(_ENTRIES_AT_ONCE)):
        for entry in await store.rows(select(journal).where(journal.c.id == entry_id)):
            written = _values_in(entry.revisions)
            of_these_posts = rewrites.c.site == entry.site, among(rewrites.c.post_id, {post for post, _ in written})
            known = {(row.post_id, row.field): row for row in await store.rows(select(rewrites).where(*of_these_posts))}
            new_fields, rows = position.new_fields if position.run_id == entry.run_id else 0, []
            for key, value in written.items():
                if (last := known.get(key)) or (new_fields := new_fields + 1) <= _NEW_FIELDS_PER_RUN:
                    # A run that is resumed may note a batch twice.
                    times = last.times + (last.run_id != entry.run_id) if last and last.value == value else 1
                    rows.append((entry.site, *key, value, times, entry.run_id, entry.noted_at))
            position = _JournalPosition(entry_id, entry.run_id, new_fields)
            async with store.write() as connection:
                await put_rows(connection, rewrites, rows, replace=True)
                await saved.put(connection, position)
    if await store.rows(select(rewrites.c.site).where(rewrites.c.written_at < since).limit(1)):
        async with store.write() as connection:
            await connection.execute(rewrites.delete().where(rewrites.c.written_at < since))


def _values_in(packed: bytes) -> dict[tuple[int, str], int]:
    """Return a checksum of each value that a journal entry wrote to a post, by post ID and field."""
    from shopsync.writer.journal import TERM, unpack  # slow to import

    return {
        (revision.id, edit.name[:191]): zlib.crc32(msgspec.msgpack.encode(edit.after))
        for revision in unpack(packed)
        if revision.type != TERM
        for edit in revision.edits
        if not (edit.is_bookkeeping or edit.name in _IGNORED_FIELDS)
    }


async def contested_fields(service: Service) -> list[Concern]:
    """Return an alert for each site and field to which three or more runs in a row wrote the same value."""
    query = select(rewrites.c.site, rewrites.c.field, func.count(), func.min(rewrites.c.post_id))
    query = query.add_columns(func.max(rewrites.c.run_id))
    since = time.time() - _REMEMBERED_SECONDS
    query = query.where(rewrites.c.times >= _CONTESTED_AFTER_WRITES, rewrites.c.written_at > since)
    store, found = service.store, []
    for site, field, count, first, run_id in await store.rows(query.group_by(rewrites.c.site, rewrites.c.field)):
        posts = f"post {first}" + (f" and {count - 1} more" if count > 1 else "")
        job = next((row.job for row in await store.rows(select(runs.c.job).where(runs.c.id == run_id))), "shopsync")
        message = f"{site}: something else keeps overwriting {field} of {posts}, which {job} then writes again"
        subject = (service.features.owner(job) or Feature).subject
        found.append(Concern.of(subject, Kind.OVERWRITTEN, "alert", message, f"{site}:{field}"))
    return found
