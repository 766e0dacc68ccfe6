"""Notices that a button's work was done from elsewhere since its page was shown, as from a second tab."""

from shopsync.app.ops.sequels import applied_by, approved_by, undone_by, was_stopped
from shopsync.app.runtime.service import Service
from shopsync.runs.run import Run, RunState

ONCE_FOR_ALL_PAGES = ("apply", "approve", "undo")


async def run_that_did_it(service: Service, action: str, subject: str, id_: int, seen_id: int) -> Run | None:
    """Returns the run that has already done what a button asks for, or is doing it.

    `seen_id` is the last run that the button's page knew of: the dry run to apply, or an earlier undo. A run that has
    failed or was cancelled does not count, so the button tries again.
    """
    found = None
    if action == "apply" and seen_id:
        found = await applied_by(service.store, subject, id_, seen_id)
    elif action == "undo":
        found = await undone_by(service.store, id_)
    elif action == "approve":
        found = await approved_by(service.store, id_)
        if found and not found.state.is_active and (await service.runs.get(id_)).state == RunState.HELD:
            return None  # it holds something still
    return found if found and found.id > seen_id and not was_stopped(found) else None
