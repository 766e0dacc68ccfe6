"""The dashboard shows what is so, and each button does what it says, once."""

import asyncio
from io import BytesIO

from playwright.async_api import expect

from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.app.ops.status import report
from shopsync.runs.gate.limits import cap
from tests.support.client import eventually
from tests.support.dashboard import Page, phone, session, sign_in
from tests.support.grocery import Grocer, article, catalogue_text
from tests.support.modes import embedded_only, thorough
from tests.support.web import Site


def csv_file(*articles):
    return catalogue_text(articles).encode("cp1250")


async def test_the_overview_follows_despite_focus_and_selection_and_a_double_click_approves_once(deployed):
    client = await deployed.start()
    async with phone() as page:
        await sign_in(page, deployed)
        await expect(page).to_have_title("In step · shopsync")
        await page.keyboard.press("Tab")
        await (pause := page.locator("#source").get_by_role("button", name="Pause").first).focus()
        await page.locator("#source h2").evaluate("title => getSelection().selectAllChildren(title)")
        await client.admin("POST", "/jobs/reconcile/pause")
        await expect(page).to_have_title("Have a look · shopsync", timeout=15_000)
        deployed.shop.delete(range(30, 60))
        await client.outcome(await client.start_job("incremental"), "held")
        await expect(page.get_by_role("heading", level=1)).to_have_text("1 thing needs attention", timeout=15_000)
        await expect(pause).to_be_focused()
        assert await page.evaluate("getSelection().toString()")

        await page.get_by_role("link", name="Review").click()
        await page.get_by_role("button", name="Approve").dblclick()
        await expect(page.locator("#counts")).to_contain_text("30 removed")
    assert deployed.store_sql("SELECT action FROM actions WHERE action = 'approve'") == [["approve"]]


async def test_a_form_that_is_sent_twice_applies_once_and_both_answers_open_that_run(writable_shop, make_hub, redis):
    writable_shop.keep_only(30)
    client = await (hub := Grocer(make_hub(writable_shop, redis)).hub).start()
    upload = await client.admin("POST", "/imports/catalogue/files?filename=new.csv", content=csv_file(article(1)))
    browser, _ = await session(hub)
    preview = await Page.at(browser, f"/admin/runs/{(await client.outcome(upload))['run']['id']}")
    pages = await asyncio.gather(preview.press("Apply to the shop"), preview.press("Apply to the shop"))
    pages.append(await preview.press("Apply to the shop"))
    ((run_id,),) = hub.store_sql("SELECT run_id FROM actions WHERE action = 'apply'")
    assert {page.path for page in pages} == {f"/admin/runs/{run_id}"}


async def test_two_approvals_at_once_keep_the_count_of_what_was_removed(embedded):
    service = await embedded.current()
    await embedded.run()
    embedded.shop.delete(range(30, 60))
    held = await embedded.run()
    await asyncio.gather(service.approve(held.id), service.approve(held.id), return_exceptions=True)
    assert (await service.runs.get(held.id)).progress.counts["products"].removed == 30


async def test_apply_names_the_products_that_it_changed_otherwise_than_the_preview_showed(grocer):
    await grocer.catalogue([article(1, Nazwa="Tea"), article(2, Nazwa="Rice")])
    actions = actions_of(service := grocer.hub.service)

    async def apply(*articles, meanwhile=lambda: None):
        preview = await run_to_end(service, await actions.upload("catalogue", BytesIO(csv_file(*articles)), "a.csv"))
        meanwhile()
        run = await run_to_end(service, await actions.apply("catalogue", preview.progress.imported.file_id))
        return [note for note in run.progress.notes if "preview" in note]

    rice = article(2, Nazwa="Rice")
    assert await apply(article(1, Nazwa="Green tea", Kategoria="Drinks > Hot", Marka="New"), rice, article(3)) == []
    (note,) = await apply(
        article(1, Nazwa="Black tea"), rice, meanwhile=lambda: grocer.shop.set_post(grocer.id_of(2), post_title="Ours")
    )
    assert (grocer.title(2), note.endswith('did not show, to "Rice".')) == ("Rice", True)


async def test_taking_a_file_again_asks_first_and_takes_only_the_file_that_is_listed(grocer):
    await grocer.hub.start()
    browser, _ = await session(grocer.hub)
    await grocer.run("catalogue", grocer.save(csv_file(article(1), article(2, Cena="x")), "first.csv"))
    outdated = await Page.at(browser, "/admin/set-aside")
    await grocer.run("catalogue", grocer.save(csv_file(article(1), article(3, Cena="y")), "second.csv"))
    assert "no file was taken" in (await outdated.press("Take the file again")).text

    listed = await Page.at(browser, "/admin/set-aside")
    (question,) = listed.html.xpath("//form/@data-confirm")
    assert ("second.csv" in question, "undone" in question) == (True, True)
    run_page = await listed.press("Take the file again")

    async def names_the_file():
        return "second.csv" in (await Page.at(browser, run_page.path)).text

    await eventually(names_the_file)


async def test_cancel_stops_a_resync_and_later_changes_are_still_sent(embedded):
    with Site() as subscriber:
        embedded.settings["subscribers"] = {"news": {"url": subscriber.address, "secret": "a-secret"}}
        embedded.shop.keep_only(14, 15)
        actions = actions_of(await embedded.current())
        await embedded.run()
        await embedded.run("push:news")
        await actions.resync("push:news")
        await actions.cancel((await actions.resync("push:news")).id)
        embedded.shop.set_price(14, "1.00")
        await embedded.run()
        counts = (await embedded.run("push:news")).progress.counts
        assert {name: one.changed for name, one in counts.items()} == {"products": 1}


async def test_a_resync_opens_the_run_that_does_the_work_though_a_worker_began_it(embedded, site, monkeypatch):
    embedded.shop.keep_only(14, 15)
    await embedded.mirror_to(site)
    await embedded.sync()
    service = await embedded.current()
    feature = service.feature_of("push:blog")
    prepare = feature.resync

    async def with_a_quick_worker(job, *, takes_over):
        request = await prepare(job, takes_over=takes_over)
        await embedded.push("change")
        return request

    site.set_price(site.copies()[14], "1")
    monkeypatch.setattr(feature, "resync", with_a_quick_worker)
    assert (await actions_of(service).resync("push:blog")).progress.counts["products"].changed == 1


@thorough
async def test_force_resync_opens_the_run_that_repairs_a_mirror_with_separate_workers(deployed, site):
    deployed.shop.keep_only(14, 15)
    deployed.settings["mirrors"] = {"blog": {"database_url": site.url}}
    client = await deployed.start()
    await client.outcome(await client.start_job("push:blog"))
    for _ in range(3):
        site.set_price(site.copies()[14], "1")
        detail = await client.outcome(await client.admin("POST", "/jobs/push:blog/resync"))
        assert detail["run"]["progress"]["counts"]["products"]["changed"] == 1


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


@embedded_only
async def test_a_notice_that_names_no_collection_counts_as_a_webhook(client):
    await client.notify(None, [15])

    async def is_counted():
        return (await client.status())["collections"]["products"]["last_webhook_at"]

    await eventually(is_counted)


def test_a_hold_never_counts_more_than_there_are():
    assert cap("are absent", 20).reason(450, 0, 11).startswith("450 of 450 are absent")
