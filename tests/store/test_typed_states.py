"""What an older store kept only as text: what started a run, a finding's kind and level, and the fate of a hold."""

import time
from datetime import UTC

import pytest

from shopsync.app.ops.status import report
from shopsync.runs.execution import execute_next
from shopsync.runs.job import Job
from shopsync.runs.run import Trigger
from shopsync.store import migrate
from shopsync.writer.follow_ups import FollowUpQueue
from tests.support.old_stores import make_store_of_format_0007

PAUSED = "the shop's product.updated webhook is paused: make it active"
DISABLED = "the shop's product.deleted webhook is disabled: make it active"
# These are the stored subject, is_problem and message, and then the subject, kind and level that they stand for.
FINDINGS = [
    ("source:products", 0, PAUSED, "source", "webhook:product.updated", "alert"),
    ("source:products", 1, DISABLED, "source", "webhook:product.deleted", "problem"),
    ("webhook:signature", 0, "a webhook was refused", "source", "webhook", "warning"),
    ("mirror:blog:images", 1, "blog: files are still public", "destination:blog", "mirror", "problem"),
    ("purge:the shop", 1, "old pages may be cached", "service", "purge", "problem"),
    ("import:pos:rows", 0, "pos: run 3 rejected 1 of its rows", "import:pos", "import", "warning"),
]


@pytest.fixture
def quick_stores():
    """In place of conftest's, so that the store is migrated exactly as a user's is."""


async def test_they_carry_over_even_if_the_migration_is_repeated(hub):
    await make_store_of_format_0007(hub)
    for subject, is_problem, message, *_ in FINDINGS:
        values = f"""'{subject}', {is_problem}, '{message.replace("'", "''")}', {time.time()}"""
        hub.store_sql(f"INSERT INTO findings (subject, is_problem, message, seen_at) VALUES ({values})")
    hub.store_sql(
        "INSERT INTO runs (id, job, state, started_by, progress, created_at, message, place) VALUES"
        """ (7, 'incremental', 'cancelled', 'command', '{}', 1, 'rejected: 2 are absent', '["feed:products"]'),"""
        " (8, 'reprice', 'done', 'command', '{}', 1, 'approved, and written as run 9', NULL)"
    )
    hub.store_sql("INSERT INTO chores (site, kind, work, due_at) VALUES ('site', 'announce', '[14, 17]', 0)")

    for _ in range(2):
        service = await hub.open()
        assert [
            (one.message, one.subject, one.kind, one.level)
            for one in (await report(service)).concerns
            if one.kind != "workers" and not one.kind.startswith("lag:")
        ] == [
            *(finding[2:] for finding in FINDINGS),
            ("run 7 was rejected: 2 are absent", "source", "held:feed:products", "alert"),
        ]
        assert [await service.runs.successor(run_id) for run_id in (7, 8)] == [None, 9]
        (announcement,) = await FollowUpQueue(service.store, "site").due(limit=2)
        assert announcement.details == {"job": "", "ids": [14, 17]}
        hub.store_sql(f"UPDATE {migrate.VERSION_TABLE} SET version_num = '0011'")


async def test_a_run_started_by_unknown_text_keeps_it_and_does_everything(embedded):
    service, triggers = await embedded.open(), []

    async def step(lease):
        triggers.append(lease.trigger)

    await service.runs.register(job := Job("test", step, None, UTC, 1))
    run = await service.runs.request(job, Trigger.CHANGE)
    embedded.store_sql("UPDATE runs SET started_by = 'by hand'")
    await execute_next(service.runs, job)
    assert [(one.is_partial, one.is_attended, one.is_retry) for one in triggers] == [(False, False, False)]
    assert (await service.runs.get(run.id)).started_by == "by hand"
