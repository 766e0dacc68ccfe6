"""Plugs `writer/undo.py` into the application, and prunes the journal, which has what each run changed on a site."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from sqlalchemy import ColumnElement, func, select

from shopsync.core.advice import Advice
from shopsync.core.errors import NotFoundError, UsageError
from shopsync.framework.feature import Feature, RunRequest
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import IS_OPEN, Pruning
from shopsync.runs.job import Job
from shopsync.runs.run import UNDO, WRITTEN_AS
from shopsync.stock.sales import BOOKING
from shopsync.store.tables import journal, runs


class UndoFeature(Feature):
    """The job that undoes what a run wrote to a site, using the old values in the journal."""

    def __init__(self, parts: Parts) -> None:
        from shopsync.writer.undo import Undo

        super().__init__(parts)
        self.undo = Undo(parts.store, parts.sites, self._check_site)
        usage = "undo needs a run", Advice("undo RUN", "names one")
        self.jobs = [Job.of(parts.settings.sync, UNDO, self.undo.step, None, title="An undo", missing_request=usage)]

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.sites else []

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        for is_written in (True, False):
            await _prune_journal(parts, pruning, journal.c.is_written.is_(is_written))

    async def _check_site(self, name: str) -> None:
        """Raise if the site is a mirror and the shop's address has changed, as it has in a staging copy.

        Such a copy may write to its own shop, but not to the live mirrors.
        """
        if name in self.parts.settings.mirrors:
            await self.parts.moves.check(name)


async def plan_undo(parts: Parts, run_id: int) -> RunRequest:
    """Check that a run can be undone, and return the request for the run that undoes it."""
    if not (found := parts.features.of(UndoFeature)):
        raise UsageError("the settings name no site that is written to")
    with suppress(NotFoundError):  # the journal may outlast the run
        run = await parts.runs.get(run_id)
        if run.state.is_active:
            raise UsageError(f"run {run_id} has not ended: wait for it, or cancel it")
        if run.job == BOOKING:
            raise UsageError(f"run {run_id} booked sales, which can't be undone: cancel or refund the order instead")
    try:
        await found[0].undo.check(run_id)
    except UsageError as error:
        if successor := await parts.runs.successor(run_id):
            raise UsageError(f"{error}. What it held was {WRITTEN_AS} {successor}: undo that") from None
        raise
    return RunRequest(UNDO, [run_id, 0])


async def _prune_journal(parts: Parts, pruning: Pruning, kind_filter: ColumnElement[bool]) -> None:
    """Delete runs' journals that are too old, and the oldest ones for as long as the total exceeds `undo_megabytes`.

    The newest journal is never deleted for its size. A run that is active, awaits approval or is being undone always
    keeps its journal. `kind_filter` selects either the changes that were written or those that were not, as in a dry
    run. Each kind may fill `undo_megabytes`.
    """
    rows = await parts.store.rows(select(runs.c.id, runs.c.job, runs.c.place).where(IS_OPEN))
    open_runs = {row.id for row in rows} | {row.place[0] for row in rows if row.job == UNDO and row.place}
    sizes = select(journal.c.run_id, func.min(journal.c.noted_at), func.sum(func.length(journal.c.revisions)))
    found = await parts.store.rows(
        sizes.where(kind_filter).group_by(journal.c.run_id).order_by(journal.c.run_id.desc())
    )
    room = parts.settings.sync.undo_megabytes * 2**20
    for run_id, noted_at, size in found:
        room -= int(size)
        if run_id not in open_runs and (noted_at < pruning.undo_from or (room < 0 and run_id != found[0][0])):
            await pruning.delete(journal, journal.c.run_id == run_id, kind_filter)
