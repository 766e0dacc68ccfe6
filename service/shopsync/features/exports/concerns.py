"""Says in the status what an export's file has, and whether it is stale."""

import time

from sqlalchemy import func, select

from shopsync.catalogue.push import Backlog
from shopsync.core.advice import SET_ASIDE_PAGE, Advice, Link
from shopsync.core.wording import duration, noun
from shopsync.features.exports.blocks import Edition
from shopsync.features.exports.exporter import Exporter
from shopsync.framework.health import ExportStatus
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import Job
from shopsync.runs.run import as_time
from shopsync.settings.exports import Export
from shopsync.store.findings import Kind
from shopsync.store.store import Store
from shopsync.store.tables import entries

# A worker takes a change into the file in about a second, and makes a file of 700,000 items in less than this.
_PATIENCE_SECONDS = 60
_STOREFRONT_PATIENCE_SECONDS = 10 * 60


async def inspect_export(
    sheet: StatusSheet, store: Store, name: str, export: Export, exporter: Exporter, job: Job
) -> None:
    held_runs = sheet.held_runs(exporter.gate)
    if not (edition := (await exporter.stored.state.load()).edition):
        sheet.problem(Kind.LAG, f"the export {name} has not been made yet")
        sheet.status.exports[name] = ExportStatus(0, 0, held_runs, items=0, left_out=0, modified_at=None)
        return
    backlog = await _backlog(store, export.collection, edition)
    contents, modified_at = edition.contents, as_time(edition.modified_at)
    sheet.status.exports[name] = ExportStatus(
        backlog.waiting,
        backlog.lag_seconds,
        held_runs,
        items=contents.included,
        left_out=contents.left_out,
        modified_at=modified_at,
    )
    sheet.card.facts += [f"{contents.included:,} items", f"{contents.left_out:,} left out"]
    sheet.card.lag_name, sheet.card.lag_seconds = "Longest wait", backlog.lag_seconds
    sheet.card.links.append(Link("Download", f"/admin/exports/{name}"))

    is_followed = bool(sheet.status.workers) and not sheet.status.jobs[job.name].paused_at
    if backlog.waiting and (backlog.lag_seconds > _PATIENCE_SECONDS or not is_followed):
        sheet.problem(Kind.LAG, f"the export {name} lacks a change from {duration(backlog.lag_seconds)} ago")
    elif await _has_another_basis(exporter, edition, is_followed=is_followed):
        sheet.problem(Kind.LAG, f"the export {name} was made with other settings or rates than the present ones")
    elif contents.held and not held_runs and sheet.status.jobs[job.name].state == "idle":
        sheet.problem(Kind.LAG, f"the export {name} has {contents.held:,} items whose changes were not approved")

    seen = await exporter.watch.seen.load()
    if export.changes_prices and seen.fault and sheet.now - seen.failed_at > _STOREFRONT_PATIENCE_SECONDS:
        sheet.problem(Kind.CHECK, f"the export {name} can't check how the shop shows its prices: {seen.fault}")
    if contents.left_out:
        say = sheet.warning if contents.included else sheet.alert
        left_out = f"{contents.left_out:,} {noun(contents.left_out, 'items')}"
        advice = Advice("set-aside", "says why", link=SET_ASIDE_PAGE)
        say(Kind.SET_ASIDE, f"the export {name} leaves out {left_out}", advice=advice)
    elif not contents.included:
        sheet.alert(Kind.SET_ASIDE, f"the export {name} is empty: no public product is in its scope and language")


async def _backlog(store: Store, collection: str, edition: Edition) -> Backlog:
    """Returns how many of the catalogue's changes the edition lacks, and how long the oldest has waited."""
    later = entries.c.collection == collection, entries.c.change_number > edition.change_number
    ((count, oldest),) = await store.rows(select(func.count(), func.min(entries.c.changed_at)).where(*later))
    return Backlog(count, round(max(time.time() - oldest, 0), 1) if count else 0)


async def _has_another_basis(exporter: Exporter, edition: Edition, *, is_followed: bool) -> bool:
    """Whether the file is from other settings, or from other rates and no worker is about to take the new ones."""
    basis = await exporter.basis()
    if edition.basis.settings != basis.settings:
        return True
    return edition.basis != basis and not (is_followed and await exporter.has_work())
