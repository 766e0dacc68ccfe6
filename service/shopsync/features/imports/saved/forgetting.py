"""Drops what an import remembers, when it is deleted or given another address."""

from contextlib import suppress

from msgspec.structs import replace
from sqlalchemy import select

from shopsync.core.errors import UsageError
from shopsync.features.imports.feature import import_job
from shopsync.features.imports.memory import ImportMemory, ImportState
from shopsync.framework.parts import Parts
from shopsync.runs.run import RunState, in_state
from shopsync.store.tables import findings, import_outlines, import_receipts, pauses, places, runs


async def forget_import(parts: Parts, name: str) -> None:
    """End a deleted import's runs and holds, and drop its state, so that a later one of that name starts afresh."""
    job = import_job(name)
    await parts.runs.cancel_active(job)
    for row in await parts.store.rows(select(runs.c.id).where(runs.c.job == job, in_state(RunState.HELD))):
        with suppress(UsageError):  # it has just been approved
            await parts.runs.cancel(row.id)
    owners = {places.c.name: job, pauses.c.job: job, findings.c.subject: job}
    owners |= {import_receipts.c.import_name: name, import_outlines.c.import_name: name}
    for column, owner in owners.items():
        async with parts.store.write() as connection:
            await connection.execute(column.table.delete().where(column == owner))


async def forget_newest_file(parts: Parts, name: str) -> None:
    """Have an import take the next file that it fetches, though it has had that one, or a newer one."""
    memory, fresh = ImportMemory(parts.store, import_job(name), ImportState()), ImportState()
    while True:
        state = await memory.load()
        if await memory.move(state, replace(state, newest=fresh.newest, sightings=fresh.sightings)):
            return
