"""What shopsync knows of one record."""

from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import func, select

from shopsync.errors import NotFoundError
from shopsync.runs.run import as_time
from shopsync.runtime.service import Service
from shopsync.store.tables import hints, records


class RecordReport(msgspec.Struct):
    collection: str
    id: int
    on_feed: bool
    # What the last read found: public, hidden, absent or unreadable.
    state: str
    reason: str | None
    read_at: datetime | None
    read_by: str
    next_read_at: datetime | None
    waiting_hints: int
    data: Any


async def look_up(service: Service, collection: str, record_id: int, *, refresh: bool) -> RecordReport:
    """A variation's ID stands for its product."""
    if service.settings.collection(collection).holds_products:
        record_id = (await service.catalogue.owners([record_id])).get(record_id, record_id)
    if refresh:
        await service.catalogue.adopt_settings()
        await service.origin.hinted.refresh(collection, [record_id], "command")
    rows = await service.store.rows(
        select(records).where(records.c.collection == collection, records.c.id == record_id)
    )
    if not rows:
        raise NotFoundError(f"no ID {record_id} has been read into {collection}; --refresh asks the shop now")
    row = rows[0]
    waiting = select(func.count()).where(hints.c.collection == collection, hints.c.record_id == record_id)
    return RecordReport(
        collection=collection,
        id=record_id,
        on_feed=bool(row.fingerprint),
        state=row.state,
        reason=row.reason,
        read_at=as_time(row.read_at),
        read_by=row.read_by,
        next_read_at=as_time(row.expires_at),
        waiting_hints=(await service.store.rows(waiting))[0][0],
        data=msgspec.json.decode(await service.feed.item(collection, record_id))["data"] if row.fingerprint else None,
    )
