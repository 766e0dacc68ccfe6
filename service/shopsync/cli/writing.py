import time

import msgspec

from shopsync.cli.foreground import run_in_foreground
from shopsync.destinations.push import Push
from shopsync.errors import NotFoundError
from shopsync.runs.run import Run, RunState
from shopsync.runs.runs import add_run
from shopsync.runtime.service import Service


async def push_destinations(service: Service, name: str | None, *, force: bool, dry_run: bool) -> list[Run]:
    """One run for each; one that fails stops no other."""
    if not service.pushes or (name and name not in service.pushes):
        known = ", ".join(service.pushes) or "none in the settings"
        raise NotFoundError(f"there is no destination{f' named {name!r}' if name else ''}; there are {known}")
    runs = []
    for push in [service.pushes[name]] if name else service.pushes.values():
        if dry_run:
            runs.append(await _dry_run(service, push, force))
            continue
        if force:
            await push.forget()
        runs.append(await run_in_foreground(service, push.job_name))
    return runs


async def _dry_run(service: Service, push: Push, force: bool) -> Run:
    started_at = time.time()
    progress = msgspec.to_builtins(await push.dry_run(force=force))
    values = {"message": "nothing was sent", "progress": progress, "started_at": started_at, "finished_at": time.time()}
    async with service.store.write() as connection:
        run_id = await add_run(connection, f"{push.job_name}:dry-run", RunState.DONE, "command", **values)
    return await service.runs.get(run_id)
