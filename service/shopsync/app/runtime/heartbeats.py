"""Tells which workers are alive, by the heartbeats that they write to the store (shopsync's own database)."""

import time

from sqlalchemy import Select, select

from shopsync.store.tables import workers

HEARTBEAT_SECONDS = 3
SILENT_WORKER_SECONDS = 5 * HEARTBEAT_SECONDS


def live_workers() -> Select[str]:
    """Build a query for the names of the workers whose heartbeat is recent."""
    return select(workers.c.name).where(workers.c.seen_at > time.time() - SILENT_WORKER_SECONDS)
