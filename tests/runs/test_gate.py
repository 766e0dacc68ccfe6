"""What the gate does beyond its contract. The recorded shop has 98 public products, and 14 to 83 are simple ones."""

import time

import pytest

from shopsync.app.cli import writing
from shopsync.app.ops.history import differences, run_detail
from shopsync.app.ops.status import report
from shopsync.core.errors import UsageError
from shopsync.features.mirrors.copier import Copier
from tests.support.client import eventually
from tests.support.grocery import counts, item, remarks
from tests.support.marketplaces import Receiver, Seller
from tests.support.old_stores import make_store_of_format_0007
from tests.support.shop import listed
from tests.support.stock import TILL

THIRTY = range(30, 60)
TWELVE = range(1, 13)


@pytest.fixture
async def mirrored(embedded, site):
    embedded.settings["collections"] = {}
    await (await embedded.mirror_to(site)).sync()
    return embedded


def set_prices(shop, ids, price):
    keys = "meta_key IN ('_price', '_regular_price')"
    shop.sql(f"UPDATE wp_postmeta SET meta_value = '{price}' WHERE {keys} AND post_id IN {listed(ids)}")


def priced_at(site, price):
    return site.value(f"SELECT COUNT(*) FROM wp_postmeta WHERE meta_key = '_regular_price' AND meta_value = '{price}'")


async def problems(hub):
    return [one for one in (await report(hub.service)).concerns if one.level == "problem"]


async def test_a_price_that_moves_tenfold_passes_with_an_alert_until_it_is_undone(grocer):
    async def alerts():
        return [one.message for one in (await report(await grocer.service())).concerns if one.level == "alert"]

    async def import_prices(*prices):
        rows = "".join(f"SKU-000{number},{price}\n" for number, price in enumerate(prices, 1))
        return await grocer.run("prices", f"Code,Price\n{rows}")

    grocer.hub.settings["imports"] = {"prices": TILL | {"fields": {"regular_price": "Price"}}}
    set_prices(grocer.shop, range(14, 18), 11)
    run = await import_prices(1.1, 110, 1.2, 109)
    fall, rise = await alerts()
    assert f"run {run.id} " in fall
    assert ("(ID 14) from 11 to 1.1:" in fall, "(ID 15) from 11 to 110:" in rise) == (True, True)
    assert (priced_at(grocer.shop, "1.1"), await problems(grocer.hub)) == (1, [])
    await grocer.undo(run)
    assert await alerts() == []


async def test_one_more_webhook_adds_to_a_holds_diff_and_stock_goes_on_flowing(mirrored, shop, site):
    set_prices(shop, THIRTY, "0.01")
    await mirrored.run()
    first = await mirrored.push("change")
    set_prices(shop, [60], "0.01")
    shop.set_meta(30, _manage_stock="yes", _stock=7)
    shop.set_meta(31, _manage_stock="yes", _stock=0, _stock_status="outofstock")
    await mirrored.service.on_hints({("products", id_) for id_ in (30, 31, 60)})
    second = await mirrored.push("change")
    copies = site.copies()
    assert (site.meta(copies[30], "_stock"), site.meta(copies[31], "_stock_status")) == ("7", "outofstock")
    shown = await differences(mirrored.service, second.id)
    assert {one.field for one in shown} == {"_regular_price", "_price"}
    assert (len({one.id for one in shown}), priced_at(site, "0.01")) == (31, 0)
    with pytest.raises(UsageError, match="superseded"):
        await writing.approve(mirrored.service, first.id)

    set_prices(shop, [61, *THIRTY[:10]], "0.02")  # since the diff was shown
    await mirrored.run()
    await writing.approve(mirrored.service, second.id)
    assert (priced_at(site, "0.01"), priced_at(site, "0.02")) == (21, 0)
    assert (await run_detail(mirrored.service, second.id)).differences[-len(shown) :] == shown


async def test_a_variation_made_since_an_earlier_hold_gets_its_stock_during_the_next(embedded, shop, site):
    embedded.settings["collections"] = {}
    shop.delete([113])
    await (await embedded.mirror_to(site)).sync()
    set_prices(shop, [*THIRTY, 114], "0.01")
    await embedded.run()
    held = await embedded.push("change")
    await writing.approve(embedded.service, held.id)
    shop.restore([113])
    await embedded.run()
    await embedded.push("change")
    set_prices(shop, [*range(60, 90), 113], "0.01")
    shop.set_meta(113, _stock=1)
    await embedded.run()
    assert (await embedded.push("change")).state == "held"
    copy = site.value("SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_variation' AND meta_value = 113")
    assert (site.meta(copy, "_stock"), site.meta(copy, "_regular_price")) == ("1", "46")


async def test_an_accident_of_which_one_webhook_tells_is_seen_whole_before_anything_passes(hub, shop, site):
    with Receiver() as receiver:
        Seller(hub, receiver)
        hub.settings["mirrors"] = {"blog": {"database_url": site.url}}
        client = await hub.start()
        await eventually(lambda: site.count("product") == 98 and len(receiver.listings) > 100)
        set_prices(shop, range(14, 84), "0.01")
        await client.deliver({"id": 14})

        async def both_are_held():
            return all(one["held_runs"] for one in (await client.status())["destinations"].values())

        await eventually(both_are_held)
        assert not priced_at(site, "0.01")
        assert "0.01" not in {one.get("price") for one in receiver.listings.values()}


async def test_the_last_wrong_prices_do_not_slip_through_while_the_shop_is_repaired(mirrored, shop, site):
    shop.sql("CREATE TABLE saved (PRIMARY KEY (meta_id)) SELECT * FROM wp_postmeta")
    set_prices(shop, THIRTY, "0.00")
    await mirrored.run()
    await mirrored.push("change")
    for ids, state in ((THIRTY[:27], "held"), (THIRTY[27:], "cancelled")):
        shop.sql(f"REPLACE INTO wp_postmeta SELECT * FROM saved WHERE post_id IN {listed(ids)}")
        (problem,) = await problems(mirrored)
        await mirrored.run()
        await mirrored.push("change")
        assert ((await mirrored.service.runs.get(problem.run_id)).state, priced_at(site, "0.00")) == (state, 0)


async def test_a_change_that_another_run_lets_through_meanwhile_is_written(mirrored, shop, site, monkeypatch):
    note = Copier._note

    async def judged_first(self, work, lease, write_mode):
        await self.gates.settle(lease)  # as the reconciliation may, beside the push
        await note(self, work, lease, write_mode)

    monkeypatch.setattr(Copier, "_note", judged_first)
    set_prices(shop, [30], "0.01")
    await mirrored.run()
    await mirrored.push()
    assert priced_at(site, "0.01") == 1


async def test_a_record_gets_its_slug_once_the_post_that_had_it_has_left(mirrored, shop, site):
    copies = site.copies()
    slug = site.column(copies[30], "post_name")
    shop.set_post(31, post_name=slug)
    await mirrored.sync()
    assert site.column(copies[31], "post_name") == f"{slug}-2"
    shop.set_post(30, post_status="draft")
    await mirrored.sync()
    assert site.column(copies[31], "post_name") == slug


async def test_half_restored_meta_and_vanished_variations_are_held_and_a_wrecked_mirror_is_repaired(
    mirrored, shop, site
):
    site.sql("UPDATE wp_postmeta SET meta_value = '0.01' WHERE meta_key IN ('_price', '_regular_price')")
    assert ((await mirrored.run("reconcile:blog")).state, priced_at(site, "0.01")) == ("done", 0)
    posts = site.sql("CHECKSUM TABLE wp_posts, wp_postmeta")
    shop.sql("DELETE FROM wp_postmeta WHERE post_id BETWEEN 14 AND 50")
    shop.sql("DELETE FROM wp_posts WHERE post_type = 'product_variation'")
    await mirrored.run()
    run = await mirrored.push()
    assert ("prices would vanish" in run.message, "fall" in run.message) == (True, False)
    assert (await mirrored.push()).message == run.message
    assert "would be removed" in run.message
    assert site.sql("CHECKSUM TABLE wp_posts, wp_postmeta") == posts


async def test_mass_hiding_leaves_at_once_and_is_a_problem_until_it_is_seen_or_taken_back(mirrored, shop, site):
    def set_status(ids, status):
        shop.sql(f"UPDATE wp_posts SET post_status = '{status}' WHERE ID IN {listed(ids)}")

    set_status(THIRTY[:15], "draft")
    await mirrored.sync()
    assert not await problems(mirrored)
    set_status(THIRTY, "draft")
    await mirrored.sync()
    (problem,) = await problems(mirrored)
    assert (site.count("product"), "30 of 98 were hidden" in problem.message) == (68, True)
    set_status(THIRTY, "publish")
    await mirrored.sync()
    assert not await problems(mirrored)

    set_status(THIRTY, "private")
    await mirrored.sync()
    mirrored.store_sql("UPDATE gate_suspects SET noted_at = noted_at - 2 * 86400")
    set_status([60], "private")
    await mirrored.sync()
    (problem,) = await problems(mirrored)
    assert mirrored.command("approve", problem.run_id).returncode == 0
    assert not await problems(mirrored)
    assert {one.id for one in await differences(mirrored.service, problem.run_id)} == {*THIRTY, 60}

    await (await mirrored.mirror_to(site, include={"products": {"ids": [14]}})).sync()
    (problem,) = await problems(mirrored)
    assert (site.count("product"), problem.subject) == (1, "destination:blog")


async def test_an_approval_writes_only_what_was_held_and_serves_once(grocer):
    grocer.imports["pos"]["fields"]["short_description"] = {"column": "Opis", "optional": True}
    await grocer.pos([item(number) for number in TWELVE])
    slashed = [item(number, Cena="0,12", Opis="From the till") for number in TWELVE]
    held = await grocer.pos(slashed, state="held")
    assert grocer.shop.column(grocer.id_of(1), "post_excerpt") == "From the till"
    grocer.shop.set_post(grocer.id_of(1), post_excerpt="By the staff")
    approval = await grocer.approve(held)
    assert (grocer.meta(1, "_price"), grocer.shop.column(grocer.id_of(1), "post_excerpt")) == ("0.12", "By the staff")
    await grocer.pos([item(number, Cena="0,13") for number in TWELVE])
    await grocer.pos([item(number, Cena="12,50") for number in TWELVE])  # back near the price of a day ago

    approval = await grocer.approve(await grocer.pos(slashed, state="held"))
    await grocer.undo(approval)
    await grocer.pos(slashed, state="held")


async def test_a_price_is_judged_by_that_of_24_hours_ago_and_no_earlier(grocer, monkeypatch):
    real_time = time.time
    await grocer.pos([item(number, Cena="100,00") for number in TWELVE])
    for hours, price, state in ((0, "55,00", "done"), (23, "31,00", "held"), (25, "31,00", "done")):
        monkeypatch.setattr(time, "time", lambda hours=hours: real_time() + hours * 3600)
        await grocer.pos([item(number, Cena=price) for number in TWELVE], state=state)


async def test_a_first_file_is_judged_by_what_the_shop_has_whichever_field_does_the_harm(grocer):
    def file(column, cell):
        return "".join([f"Kod;{column}\n", *(f"SKU-00{number};{cell}\n" for number in range(10, 50))])

    on_offer = "SELECT post_status, max_price, stock_status FROM wp_posts, wp_wc_product_meta_lookup"
    on_offer += " WHERE product_id = ID ORDER BY ID"
    before = grocer.shop.sql(on_offer)
    for field, cell in (("stock_status", "outofstock"), ("status", "draft"), ("regular_price", "0,01")):
        fields = {field: "Value"} | ({"manage_stock": {"value": "no"}} if field == "stock_status" else {})
        grocer.hub.settings["imports"] = {field: {"match": {"sku": "Kod"}, "creates": False, "fields": fields}}
        await grocer.run(field, file("Value", cell), state="held")
    assert grocer.shop.sql(on_offer) == before


async def test_a_file_that_is_the_last_ones_beginning_or_much_shorter_waits(grocer):
    def file(rows):
        return "".join(["Kod;Magazyn;Stan\n", *rows])

    common = {"match": {"sku": "Kod"}, "creates": False}
    stock = common | {"fields": {"stock_quantity": "Stan"}, "warehouses": {"column": "Magazyn"}}
    grocer.hub.settings["imports"] = {"stock": stock, "list": common | {"archive": ["missing"]}}
    rows = [f"SKU-{number:04};{warehouse};5\n" for warehouse in "AB" for number in range(1, 71)]
    await grocer.run("stock", file(rows))
    await grocer.run("list", file(rows[:30]))
    before = grocer.shop.checksums()
    for cut in (rows[:38], rows[:38], rows[:135], rows[1:130], rows[40:]):
        assert "may be cut short" in (await grocer.run("stock", file(cut), state="held")).message
    held = await grocer.run("list", file(rows[:26]), state="held")
    assert grocer.shop.checksums() == before

    assert counts(await grocer.approve(held))["archived"] == 4
    await grocer.run("list", file(rows[:26]))
    await grocer.run("stock", file(rows[:3] + rows[6:]))
    await grocer.approve(await grocer.run("stock", file(rows[40:]), state="held"))
    assert (grocer.shop.meta(20, "_stock"), grocer.shop.meta(80, "_stock")) == ("5", "10")


@pytest.mark.parametrize("line_end", ["\n", ""])
async def test_a_price_that_is_cut_short_is_never_written(grocer, line_end):
    grocer.hub.settings["imports"] = {
        "list": {"match": {"sku": "Kod"}, "creates": False, "fields": {"regular_price": "Cena"}}
    }
    text = "Kod;Cena\nSKU-0001;{}\nSKU-0002;{}"
    await grocer.run("list", text.format(230, f"1299.00{line_end}"))
    for other, cut in ((231, "12"), (232, "1"), (233, "129")):
        assert "may be cut short" in remarks(await grocer.run("list", text.format(other, cut)))[3]
    assert grocer.shop.meta(15, "_price") == "1299.00"
    await grocer.run("list", text.format(234, "1350.00"))
    assert grocer.shop.meta(15, "_price") == "1350.00"


async def test_holds_and_the_days_count_carry_over_from_store_format_0007(hub):
    await make_store_of_format_0007(hub)
    for statement in (
        "INSERT INTO runs (id, job, state, started_by, progress, created_at) VALUES"
        """ (7, 'incremental', 'held', 'command', '{"counts": {"products": {"held": 2}}}', 1)""",
        "INSERT INTO holds VALUES ('products', 7, '[6, 7]', '[900, 901]', 9, 'products: 2 of 9 are absent')",
        f"INSERT INTO removals VALUES (1, 'practitioners', 6, 34, {time.time()})",
    ):
        hub.store_sql(statement)

    service = await hub.current()
    (held,) = (await report(service)).collections["products"].held_runs
    assert (held.id, held.first_ids, held.reason) == (7, [900, 901], "products: 2 of 9 are absent")
    assert (await service.approve(7)).state == "done"
    await hub.run()
    hub.shop.delete([168])
    assert "1 of 34 have vanished from the source and 6 left in the last 24 hours" in (await hub.run()).message
