"""Lists what jobs have left out so that the rest could go on."""

from msgspec import Struct
from sqlalchemy import select

from shopsync.app.ops.history import TOOK_A_FILE, WENT_THROUGH
from shopsync.app.runtime.service import Service
from shopsync.catalogue.readings import ReadingState
from shopsync.store.tables import records, revisits, runs

MOST_OF_A_JOB = 200


class SetAside(Struct):
    """A record, row, image or listing that a job has left out, and why."""

    # The job to retry.
    job: str
    what: str
    # The record's ID, if it is known.
    id: int | None
    reason: str


async def set_aside(service: Service) -> list[SetAside]:
    """Return what the jobs have left out, up to 200 of each kind for each job."""
    rows = service.store.rows
    unreadable = (
        records.c.collection.in_(service.settings.collections),
        records.c.state == ReadingState.UNREADABLE.value,
    )
    found = [
        SetAside("incremental", f"{row.collection} {row.id}", row.id, row.reason)
        for row in await rows(select(records).where(*unreadable).limit(MOST_OF_A_JOB))
    ]
    for name in service.imports.importers:
        found += await _rejected_rows(service, f"import:{name}")
    for name, mirror in service.destinations.mirrors.items():
        refused = select(revisits).where(revisits.c.destination == name, revisits.c.reason.is_not(None))
        for row in await rows(refused.limit(MOST_OF_A_JOB)):
            found.append(SetAside(f"push:{name}", f"{row.collection} {row.record_id}", row.record_id, row.reason))
        for download in await mirror.images.failing(MOST_OF_A_JOB):
            found.append(SetAside(f"push:{name}", f"image {download.item}", None, download.reason or ""))
    for name, marketplace in service.prices.marketplaces.items():
        for one in (await marketplace.listings.refused())[:MOST_OF_A_JOB]:
            found.append(SetAside(f"push:{name}", f"listing {one.ref}", one.post_id or None, one.fault))
    return found


async def _rejected_rows(service: Service, job: str) -> list[SetAside]:
    """Return the rows that were rejected by the import's last run that took a file."""
    from shopsync.features.imports.report import remarks_of  # slow to import

    latest = select(runs.c.id).where(runs.c.job == job, WENT_THROUGH, TOOK_A_FILE).order_by(runs.c.id.desc()).limit(1)
    return [
        SetAside(job, f"line {remark.line} {remark.sku or remark.gtin}".strip(), remark.product_id, remark.reason)
        for (run_id,) in await service.store.rows(latest)
        async for remark in remarks_of(service.store, run_id)
        if remark.outcome == "rejected"
    ][:MOST_OF_A_JOB]
