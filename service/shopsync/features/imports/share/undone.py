"""Finds the products whose price and stock an undo has left out of step with their suppliers' offers.

An undo puts back what one supplier's run replaced. Say that A offers 10, B's file brings 9, and A's next file 9.50.
Undoing B's run puts back the price of 10, but the offers that are left come to 9.50.
"""

from typing import NamedTuple

from pyroaring import BitMap64
from sqlalchemy import exists, select

from shopsync.features.imports.feature import import_job
from shopsync.runs.run import UNDO, RunState, in_state
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.store.tables import actions, journal, runs
from shopsync.writer.journal import entries_of


class UndoneOffers(NamedTuple):
    """What some undos have left to be worked out again."""

    last_undo_id: int
    post_ids: BitMap64


async def undone_offers(store: Store, settings: Settings, after_undo_id: int) -> UndoneOffers:
    """Returns the posts of those suppliers' runs that were undone after another supplier had written to the shop."""
    jobs, post_ids = set(map(import_job, settings.suppliers)), BitMap64()
    query = select(actions.c.run_id, actions.c.subject).join_from(actions, runs, runs.c.id == actions.c.run_id)
    is_new = runs.c.job == UNDO, actions.c.action == UNDO, runs.c.id > after_undo_id, in_state(RunState.DONE)
    undos = await store.rows(query.where(*is_new))
    for undo_id, subject in undos:
        run_id = int(subject.removeprefix("run "))
        undone_jobs = {job for (job,) in await store.rows(select(runs.c.job).where(runs.c.id == run_id))}
        if jobs & undone_jobs and await _has_written_between(store, jobs - undone_jobs, run_id, undo_id):
            async for entry in entries_of(store, run_id):
                post_ids.update(revision.id for revision in entry.revisions)
    return UndoneOffers(max((undo_id for undo_id, _ in undos), default=after_undo_id), post_ids)


async def _has_written_between(store: Store, jobs: set[str], first_id: int, last_id: int) -> bool:
    of_jobs = select(runs.c.id).where(runs.c.job.in_(jobs), runs.c.id.between(first_id, last_id))
    ((has_written,),) = await store.rows(select(exists().where(journal.c.run_id.in_(of_jobs), journal.c.is_written)))
    return bool(has_written)
