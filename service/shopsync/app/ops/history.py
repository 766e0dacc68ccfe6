"""Lists past runs, and shows what each one wrote, skipped or would write.

A hold is a set of a run's changes that wait for a person's approval; the run is then "held". The journal lists the
changes that runs wrote to a site, and those that dry runs would write.
"""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from sqlalchemy import select

from shopsync.app.ops.sequels import undone_by
from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError
from shopsync.features.imports.feature import previewed_import
from shopsync.features.imports.report import remarks_of
from shopsync.runs.gate.gate import differences_approved_in, held_differences
from shopsync.runs.gate.holds import Hold, current_holds
from shopsync.runs.run import Difference, Remark, Run, RunState, dry_run_name
from shopsync.store.dialect import among
from shopsync.store.tables import approved_differences, journal, records, runs

PAGE_SIZE = 200
Item = TypeVar("Item")


class HeldRecord(Struct):
    """A record that a held run would change."""

    id: int
    # This is None for a record that is not on the feed.
    title: str | None


class HeldList(Struct):
    """One of a run's holds: its reason, how many items it has, and one page of their records."""

    reason: str
    count: int
    records: list[HeldRecord]


class RunDetail(Struct):
    """A run with its holds, differences and remarks. Each list has one page of its entries."""

    run: Run
    holds: list[HeldList]
    differences: list[Difference]
    # This is False if the differences are only what a dry or held run would write.
    are_written: bool
    remarks: list[Remark]
    has_more: bool
    can_undo: bool
    undone_by: int | None
    # The import that a previewed file can be applied to.
    applies_to: str | None


async def recent_runs(
    service: Service, job: str | None = None, state: RunState | None = None, before: int | None = None, limit: int = 50
) -> list[Run]:
    """Return runs, the newest first. `job` also matches that job's dry runs. `before` keeps only lower run IDs."""
    query = select(runs).order_by(runs.c.id.desc()).limit(limit)
    if job:
        query = query.where(runs.c.job.in_([job, dry_run_name(job)]))
    if state:
        query = query.where(runs.c.state == state.value)
    return list(map(Run.from_row, await service.store.rows(query.where(runs.c.id < before) if before else query)))


async def _journal_kinds(service: Service, run_id: int) -> set[bool]:
    """Return the values of `is_written` in the run's journal: True for real writes, False for proposed ones."""
    query = select(journal.c.is_written).where(journal.c.run_id == run_id).distinct()
    return {bool(row.is_written) for row in await service.store.rows(query)}


async def _holds_found_by(service: Service, run_id: int) -> list[Hold]:
    """Return the current holds that approving this run would release."""
    async with service.store.read() as connection:
        return [hold for hold in (await current_holds(connection)).values() if run_id in hold.found_by]


async def _shows_written(service: Service, run_id: int, holds: list[Hold], kinds: set[bool]) -> bool:
    """Say whether to show what the run wrote, rather than what it would write.

    A held run may have written some changes while others wait for approval. Then only the waiting changes are shown.
    """
    approved = select(approved_differences.c.id).where(approved_differences.c.run_id == run_id).limit(1)
    return not holds and (True in kinds or bool(await service.store.rows(approved)))


async def differences(service: Service, run_id: int) -> list[Difference]:
    """Return all changes that a run wrote or, for a dry or held run, that it would write."""
    holds, kinds = await _holds_found_by(service, run_id), await _journal_kinds(service, run_id)
    is_written = await _shows_written(service, run_id, holds, kinds)
    if not (holds or kinds or is_written):
        await service.runs.get(run_id)  # this raises if there is no such run
    return [difference async for difference in _differences(service, run_id, holds, is_written)]


async def _differences(service: Service, run_id: int, holds: list[Hold], is_written: bool) -> AsyncIterator[Difference]:
    """Yield the changes that the run wrote, or if not `is_written` would write. Approved changes count as written."""
    from shopsync.writer.journal import entries_of  # slow to import

    async for entry in entries_of(service.store, run_id):
        if entry.is_written == is_written:
            for revision in entry.revisions:
                for difference in revision.differences():
                    yield difference
    if is_written:
        async for difference in differences_approved_in(service.store, run_id):
            yield difference
        return
    for hold in holds:
        async for difference in held_differences(service.store, hold.gate):
            yield difference


async def _page(items: AsyncIterator[Item], start: int) -> list[Item]:
    """Return one page of items from `start`, plus the first item of the next page if there is one."""
    page, seen = [], 0
    async for item in items:
        if (seen := seen + 1) > start:
            page.append(item)
        if len(page) > PAGE_SIZE:
            break
    return page


async def run_detail(
    service: Service, run_id: int, page: int = 1, *, written: bool = False, abridges: bool = True
) -> RunDetail:
    """Return one page of a run's details. With `written`, a held run lists its written changes, not its held ones.

    Long values are cut short, unless `abridges` is false.
    """
    run, start = await service.runs.get(run_id), (page - 1) * PAGE_SIZE
    found, kinds = await _holds_found_by(service, run_id), await _journal_kinds(service, run_id)
    holds = [hold for hold in found if hold.run_id == run_id]
    are_written = written or await _shows_written(service, run_id, found, kinds)
    changes = await _page(_differences(service, run_id, found, are_written), start)
    remarks = await _page(remarks_of(service.store, run_id), start)
    undo = await undone_by(service.store, run_id)
    longest = max([start + len(changes), start + len(remarks), *(len(hold.ids) for hold in holds)])
    return RunDetail(
        run=run,
        holds=[await _held_list(service, hold, hold.ids[start : start + PAGE_SIZE]) for hold in holds if not written],
        differences=[one.abridged() if abridges else one for one in changes[:PAGE_SIZE]],
        are_written=are_written,
        remarks=remarks[:PAGE_SIZE],
        has_more=longest > start + PAGE_SIZE,
        can_undo=not run.state.is_active and True in kinds,
        undone_by=undo.id if undo and undo.state == RunState.DONE else None,
        applies_to=await previewed_import(service.parts, run),
    )


async def _held_list(service: Service, hold: Hold, ids: list[int]) -> HeldList:
    is_on_feed = records.c.collection.in_(service.settings.collections), records.c.fingerprint.is_not(None)
    query = select(records.c.id, records.c.collection).where(*is_on_feed, among(records.c.id, ids))
    titles = {row.id: await _title(service, row.collection, row.id) for row in await service.store.rows(query)}
    return HeldList(hold.reason, len(hold.items), [HeldRecord(id_, titles.get(id_)) for id_ in ids])


async def _title(service: Service, collection: str, record_id: int) -> str | None:
    with suppress(NotFoundError):
        data: dict[str, Any] = msgspec.json.decode(await service.feed.item(collection, record_id))["data"]
        return data.get("name") or data.get("title")
    return None
