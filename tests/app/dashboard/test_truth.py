"""The dashboard shows what is so, and each button does what it says. These are the cases that need no browser."""

import asyncio

from shopsync.app.api.server import Server
from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.app.dashboard.skipped import skipped_by
from shopsync.app.ops.site_names import site_of
from shopsync.app.ops.status import report
from shopsync.core.tasks import in_background
from shopsync.features.subscribers.subscriber import SubscriberDestination
from shopsync.runs.execution import execute_next
from shopsync.runs.gate.limits import cap
from shopsync.runs.run import Trigger
from shopsync.writer.writer import Writer
from tests.support.client import eventually
from tests.support.dashboard import Page, session
from tests.support.grocery import article, catalogue_text
from tests.support.marketplaces import Receiver, Seller
from tests.support.modes import embedded_only, thorough
from tests.support.pause import Pause
from tests.support.web import Site


def csv_file(*articles):
    return catalogue_text(articles).encode("cp1250")


async def test_two_approvals_at_once_keep_the_count_of_what_was_removed(embedded):
    service = await embedded.current()
    await embedded.run()
    embedded.shop.delete(range(30, 60))
    held = await embedded.run()
    await asyncio.gather(service.approve(held.id), service.approve(held.id), return_exceptions=True)
    assert (await service.runs.get(held.id)).progress.counts["products"].removed == 30


async def test_a_page_that_is_out_of_date_takes_no_other_file_and_rejects_no_hold(grocer):
    client = await grocer.hub.start()
    browser, csrf = await session(grocer.hub)
    await grocer.run("catalogue", grocer.save(csv_file(article(1), article(2, Cena="x")), "first.csv"))
    listed, overview = await Page.at(browser, "/admin/set-aside"), await Page.at(browser, "/admin")
    await grocer.run("catalogue", grocer.save(csv_file(article(1), article(3, Cena="y")), "second.csv"))
    assert "no file was taken" in (await listed.press("Take the file again")).text
    (resync,) = overview.html.xpath("//*[@id='import:catalogue']//form[button = 'Force resync']")
    assert resync.fields["ask"].startswith("Import first.csv again?")
    assert "no file was taken" in (await browser.post(resync.action, data=dict(resync.fields) | {"ask": ""})).text

    grocer.shop.delete(range(30, 60))
    held = (await client.outcome(await client.start_job("incremental"), "held"))["run"]
    refusal = await browser.post("/admin/do", data={"csrf": csrf, "action": "cancel", "id": held["id"]})
    assert ("has already ended" in refusal.text, (await grocer.hub.service.runs.get(held["id"])).state) == (
        True,
        "held",
    )


async def test_an_undo_that_is_cancelled_midway_is_marked_as_partial_and_can_be_finished(grocer, monkeypatch):
    await grocer.hub.start()
    browser, _ = await session(grocer.hub)
    await grocer.catalogue([article(1, Nazwa="Tea")])
    run = await grocer.catalogue([article(1, Nazwa="Green tea"), article(2)])
    first_batch, path = Pause(monkeypatch, Writer, "carry_out"), f"/admin/runs/{run.id}"
    undo = await (await Page.at(browser, path)).press("Undo")
    await first_batch.reached()
    assert "It is being undone" in (await Page.at(browser, path)).text
    assert "only in part, since it was stopped" in (await undo.press("Cancel")).text
    first_batch.release()

    partly_undone = await Page.at(browser, path)
    assert ("It was partly undone" in partly_undone.text, grocer.title(1)) == (True, "Green tea")
    await partly_undone.press("Undo the rest")

    async def is_undone():
        page = await Page.at(browser, path)
        return "It was undone by" in page.text and page

    assert not (await eventually(is_undone)).html.xpath("//button[starts-with(., 'Undo')]")
    assert grocer.title(1) == "Tea"


async def test_a_resync_that_is_cancelled_or_cleared_is_off_and_later_changes_are_still_sent(embedded, monkeypatch):
    monkeypatch.setattr(SubscriberDestination, "page_size", 1)
    with Site() as subscriber:
        embedded.settings["subscribers"] = {"news": {"url": subscriber.address, "secret": "a-secret"}}
        embedded.shop.keep_only(14, 15, 16, 17)
        actions = actions_of(service := await embedded.current())
        await embedded.run()
        await embedded.run("push:news")

        async def sent_after_a_change(price):
            embedded.shop.set_price(14, price)
            await embedded.run()
            return (await embedded.run("push:news")).progress.counts["products"].changed

        await actions.resync("push:news")
        await actions.clear(None)
        assert await sent_after_a_change("200") == 1

        second_page = Pause(monkeypatch, SubscriberDestination, "deliver", lambda *_: len(subscriber.requests) == 2)
        subscriber.requests.clear()
        resync = await actions.resync("push:news")
        working = asyncio.create_task(execute_next(service.runs, service.job("push:news")))
        await second_page.reached()
        await actions.cancel(resync.id)
        second_page.release()
        await working
        assert await sent_after_a_change("210") == 1


async def test_a_resync_is_done_by_its_own_run_whatever_else_is_asked_for_meanwhile(embedded, site):
    embedded.shop.keep_only(14, 15)
    embedded.settings["exports"] = {"all": {"format": "jsonl"}}
    await embedded.mirror_to(site)
    await embedded.sync()
    await embedded.run("export:all")
    site.set_price(site.copies()[14], "1")
    service, counts = embedded.service, {}
    for job in ("push:blog", "export:all"):
        resync = await actions_of(service).resync(job)
        await service.request_run(job, Trigger.SCHEDULE)
        counts[job] = (await run_to_end(service, resync)).progress.counts["products"]
    assert (counts["push:blog"].changed, counts["export:all"].checked) == (1, 2)


async def test_a_marketplaces_resync_waits_out_the_rate_limit_in_its_run_and_cancel_stops_it(
    shop, make_hub, monkeypatch
):
    shop.keep_only(14, 15, 16)
    with Receiver() as receiver:
        seller = Seller(make_hub(shop), receiver, batch_size=1)
        await seller.push()
        receiver.take()
        seller.settings |= {"calls_per_second": 0.01, "batch_size": 2}
        service = await seller.hub.current()
        market, job = service.feature_of("push:market").marketplace, service.job("push:market")
        waiting = Pause(monkeypatch, market.gate, "hold", lambda: len(receiver.entries) == 2)
        resync = await service.runs.request(job, Trigger.DASHBOARD, "force")
        working = asyncio.create_task(execute_next(service.runs, job))
        await waiting.reached()
        waiting.release()
        assert (await market.backlog()).waiting
        await actions_of(service).cancel(resync.id)
        await working
        await seller.push()
        assert ((await market.backlog()).waiting, len(receiver.entries)) == (0, 2)


async def test_a_mirror_is_not_in_step_after_an_undo_until_it_is_repaired(embedded, site):
    embedded.shop.keep_only(14, 15, 16, 17, 18, 19)
    await embedded.mirror_to(site)
    await embedded.sync()
    copy = site.copies()[14]
    embedded.shop.delete([14])
    await embedded.run()
    removal, service = await embedded.push(), await embedded.current()

    async def state():
        return next(card.state for card in (await report(service)).cards if "push:blog" in card.jobs)

    await run_to_end(service, await actions_of(service).undo(removal.id))
    await embedded.push()
    assert (site.column(copy, "post_status"), await state()) == ("publish", "have a look")
    await embedded.run("reconcile:blog")
    assert (site.column(copy, "post_status") != "publish", await state()) == (True, "in step")


async def test_a_job_that_runs_whenever_there_is_work_names_no_time_to_wait_for(writable_shop, make_hub):
    writable_shop.keep_only(14)
    with Receiver() as receiver:
        receiver.show_listings()
        hub = Seller(make_hub(writable_shop), receiver, book_sales=True).hub
        await hub.enter(in_background(Server(await hub.current(), "127.0.0.1", hub.port).run()))
        browser, _ = await session(hub)
        sales = await Page.at(browser, "/admin/details/sales")
        assert (sales.html.find_class("badge")[0].text, "Next runas needed" in sales.text) == ("in step", True)
        assert "Next runpaused" in (await sales.press("Pause")).text
        assert "as needed" not in (await Page.at(browser, "/admin/details/source")).text


async def test_a_failed_runs_hold_can_be_rejected_or_approved_and_a_run_with_no_worker_says_so(shop, make_hub, redis):
    shop.keep_only(*range(14, 20))
    with Receiver() as receiver:
        seller = Seller(hub := make_hub(shop, redis), receiver)
        await seller.push()
        await hub.run()
        for id_ in range(15, 20):
            shop.set_price(id_, "0.10")
        shop.set_price(14, "240")
        receiver.interfere = lambda request: (403, {}, b"")
        failed = await seller.push("failed")
        await hub.enter(in_background(Server(hub.service, "127.0.0.1", hub.port).run()))
        browser, _ = await session(hub)

        rejected = await (await Page.at(browser, f"/admin/runs/{failed.id}")).press("Reject")
        assert (rejected.html.find_class("badge")[0].text, "Approve" in rejected.text) == ("failed", False)
        assert "Trail flask 2 listing" in rejected.html.get_element_by_id("rejected").text_content()
        card = await Page.at(browser, "/admin/details/destination%3Amarket")
        assert (f"what run {failed.id} held was rejected" in card.text, "is held" in card.text) == (True, False)
        failed = await seller.push("failed")

        card = await Page.at(browser, "/admin/details/destination%3Amarket")
        assert "changes are held for your approval" in card.text
        assert (await (await card.press("Pause")).press("Resume")).path == "/admin/details/destination:market"
        page = await Page.at(browser, f"/admin/runs/{failed.id}")
        assert ("would drop in price" in page.text, "Trail flask 2 listing" in page.text) == (True, True)
        assert "No worker is running" in (await page.press("Approve")).text
        assert "What was approved" in (await Page.at(browser, page.path)).text


@thorough
async def test_an_undo_on_a_mirror_names_what_it_left_and_links_to_no_product_of_the_shop(embedded, site):
    embedded.shop.keep_only(15)
    await (await embedded.mirror_to(site)).sync()
    embedded.shop.set_post(15, post_title="Renamed")
    await embedded.run()
    run, service = await embedded.push(), embedded.service
    site.set_post(site.copies()[15], post_title="By staff")
    undo = await run_to_end(service, await actions_of(service).undo(run.id))
    (left,) = await skipped_by(service, undo, await site_of(service, undo))
    assert left[:3] == ("By staff", "SKU-0002", None)


@embedded_only
async def test_a_notice_that_names_no_collection_counts_as_a_webhook(client):
    await client.notify(None, [15])

    async def is_counted():
        return (await client.status())["collections"]["products"]["last_webhook_at"]

    await eventually(is_counted)


def test_a_hold_never_counts_more_than_there_are():
    assert cap("would go", 20).reason(450, 0, 11) == "450 of 450 would go, which is more than the 20% allowed in a day"
