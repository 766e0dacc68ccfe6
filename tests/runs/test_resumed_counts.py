"""A run that is interrupted and resumed ends with the counts that it would have had anyway."""

import asyncio

import msgspec
import pytest

from shopsync.app.runtime.worker import work
from shopsync.core.tasks import in_background, stop
from shopsync.features.imports.report import remarks_of
from shopsync.features.mirrors.copier import Copier
from shopsync.runs.execution import execute_next
from shopsync.runs.run import Counts, Trigger
from shopsync.writer.writer import Writer
from tests.support.client import eventually
from tests.support.grocery import article, catalogue_text, counts
from tests.support.pause import Pause
from tests.support.repricing import Buyer


async def interrupted(service, job, pause, checkpoint=None, *, is_abrupt=False):
    """Runs a job until `pause`, takes the run from its worker, and returns it once it is resumed and has ended."""
    run = await service.request_run(job, Trigger.DASHBOARD, checkpoint)
    working = asyncio.create_task(execute_next(service.runs, service.job(job)))
    await pause.reached()
    if is_abrupt:
        await stop(working)
    else:
        await service.runs.release(service.job(job))
        pause.release()
        await working
    return await service.carry_out(run)


@pytest.mark.parametrize("last_row", [1, 5])
async def test_an_import_counts_and_reports_each_row_once(grocer, monkeypatch, last_row):
    grocer.hub.settings["sync"]["removal_cap_percent"] = 100
    await grocer.catalogue(map(article, range(1, 5)))
    await grocer.catalogue(map(article, (1, 2, 4)))
    rows = [article(1, Nazwa="Tea"), article(2), article(3), article(5), article(6, Cena="x")]
    service = await grocer.service()
    file = grocer.save(catalogue_text(rows).encode("cp1250"))
    request = msgspec.to_builtins(await service.feature_of("import:catalogue").importer.keep(file))

    def has_the_row(writer, plan, rows, lease):
        return any(row.gtin.endswith(article(last_row)["EAN"]) for row in rows)

    pause = Pause(monkeypatch, Writer, "carry_out", has_the_row)
    run = await interrupted(service, "import:catalogue", pause, request, is_abrupt=True)
    assert counts(run) == {"created": 1, "updated": 1, "unchanged": 1, "archived": 1, "restored": 1, "rejected": 1}
    outcomes = [remark.outcome async for remark in remarks_of(service.store, run.id)]
    assert (sorted(outcomes), run.progress.done) == (["archived", "rejected", "restored"], run.progress.total)


async def test_a_mirror_counts_what_it_wrote_before_and_checks_nothing_twice(embedded, site, monkeypatch):
    embedded.shop.keep_only(14, 15)
    await embedded.mirror_to(site)
    pause = Pause(monkeypatch, Copier, "copy", lambda copier, ids, *_: site.count("product") == 2)
    run = await interrupted(embedded.service, "push:blog", pause)
    assert (run.progress.counts["products"], run.progress.done) == (Counts(checked=2, created=2), run.progress.total)


async def test_repricing_keeps_the_count_of_the_prices_that_it_wrote_before(writable_shop, make_hub, monkeypatch):
    writable_shop.keep_only(14, 15)
    buyer = Buyer(make_hub(writable_shop))
    expected = (await buyer.reprice(dry_run=True)).progress.counts["products"]
    run = await interrupted(await buyer.hub.current(), "reprice", Pause(monkeypatch, Writer, "carry_out"))
    assert (run.progress.counts["products"], bool(expected.changed)) == (expected, True)


async def test_saving_an_import_lets_a_run_under_way_count_what_it_has_just_written(
    writable_shop, make_hub, monkeypatch
):
    writable_shop.keep_only(14, 15)
    buyer = Buyer(make_hub(writable_shop))
    expected = (await buyer.reprice(dry_run=True)).progress.counts["products"]
    service, pause = await buyer.hub.current(), Pause(monkeypatch, Writer, "carry_out")
    run = await service.request_run("reprice", Trigger.DASHBOARD)
    async with in_background(work(service)):
        await pause.reached()
        await service.saved_imports.save("acme", {"match": {"sku": "Code"}, "creates": False}, "first", replaces=None)
        await service.adopt_saved_imports()
        await asyncio.sleep(0.1)  # A worker that did not wait for the step would have cancelled it by now.
        pause.release()

        async def has_ended():
            return not (await service.runs.get(run.id)).state.is_active

        await eventually(has_ended)
    assert (await service.runs.get(run.id)).progress.counts["products"] == expected
