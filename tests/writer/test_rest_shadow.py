"""Through REST, a pass reads only what has changed, and what it has not read does no harm."""

import asyncio
import copy
import io
import json
import os
import shutil
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.ops.actions import Actions
from shopsync.app.ops.status import report
from shopsync.core.tasks import in_background
from shopsync.runs.run import Trigger
from shopsync.settings.values import short_digest
from shopsync.writer.rest.shadow_file import ShadowFile
from tests.support.batch_shop import PRODUCTS, BatchShop
from tests.support.grocery import Grocer, counts, table
from tests.support.hub import RARELY
from tests.support.marketplaces import Receiver, Seller
from tests.support.repricing import Buyer
from tests.support.web import json_reply

IDS = range(2001, 2041)
# No pass takes these two as its sample.
ONE, OTHER = 2002, 2003
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def shop():
    with BatchShop() as shop:
        shop.add_products(IDS, LONG_AGO)
        for id_ in shop.products.keys() - set(IDS):
            del shop.products[id_]
        shop.variations.clear()
        for product in shop.products.values():
            product |= {"global_unique_id": "", "regular_price": "10.00", "price": "10.00", "stock_quantity": 5}
            product["meta_data"] = [{"key": "_supplier_cost", "value": "72"}]
        yield shop


def age(shop, hours=1):
    """As if the shop's latest saves were made that long ago."""
    for product in shop.products.values():
        if product["date_modified_gmt"] > (datetime.now(UTC) - timedelta(minutes=1)).isoformat()[:19]:
            shop.save(product, datetime.now(UTC) - timedelta(hours=hours))


def products_read(shop):
    """The IDs that each request for whole products named, or "all" for a listing. The log then starts anew."""
    whole = [one for one in shop.requests if one.path.endswith(PRODUCTS) and "upsell_ids" in one.query["_fields"]]
    whole = [one for one in whole if "purchase_note" in one.query["_fields"]]  # The feed asks for none.
    shop.requests.clear()
    if any("include" not in one.query for one in whole):
        return "all"
    return {int(id_) for one in whole for id_ in one.query["include"].split(",")}


async def restart(hub):
    await hub.stop()
    hub.settings["admin_token"] += "x"  # With other settings, the hub opens another service.


class Till(Grocer):
    def __init__(self, hub):
        super().__init__(hub)
        self.fields = {"regular_price": "Price", "stock_quantity": "Stock"}
        self.source, self.files_sent = {"folder": "incoming", "settle_seconds": 0}, 0
        till = {"match": {"sku": "SKU"}, "fields": self.fields, "on_create": {"name": "SKU"}}
        hub.settings["imports"] = {"till": till | {"source": self.source, "schedule": RARELY}}
        self.rows = {f"COPY-{id_}": {"Price": "10.00", "Stock": 5, "Group": "Soups"} for id_ in IDS}

    def text(self):
        return table(("SKU", "Price", "Stock", "Group"), *((sku, *row.values()) for sku, row in self.rows.items()))

    async def send(self, started_by="schedule", state="done"):
        """Puts the list into the import's folder, from which a worker takes it."""
        self.files_sent += 1
        file = self.incoming / f"list-{self.files_sent:03}.csv"
        file.write_text(self.text())
        os.utime(file, (time.time(), time.time()))
        self.last_run = await run_in_foreground(await self.service(), "import:till", started_by=started_by)
        assert self.last_run.state == state, self.last_run.message
        return counts(self.last_run)

    async def give(self, way):
        """Gives the list to the import in one of the ways that a till has. Returns the counts."""
        if way == "command":
            return counts(await self.run("till", self.text()))
        if way == "upload":
            service = await self.service()
            actions = Actions(service, Trigger.API)
            preview = await service.carry_out(
                await actions.upload("till", io.BytesIO(self.text().encode()), "list.csv")
            )
            return counts(await service.carry_out(await actions.apply("till", preview.progress.imported.file_id)))
        self.source["every_file"] = way == "every_file"
        return await self.send("command" if way == "fetched by a command" else "schedule")

    async def wake(self):
        """Does what a worker does between scheduled times. Returns the import's run, if it has started one."""
        service = await self.service()
        await service.runs.queue_if_due(service.jobs["import:till"])
        queued = self.hub.store_sql("SELECT id FROM runs WHERE job = 'import:till' AND state = 'queued'")
        return await service.carry_out(await service.runs.get(queued[0][0])) if queued else None

    async def is_reported(self):
        status = await report(await self.service())
        return "".join(problem for problem in status.problems if "resync import:till" in problem)

    async def settle(self):
        """Gives the list, until a pass finds nothing that is recent."""
        await self.send()
        age(self.shop)
        await self.hub.run()
        self.hub.store_sql("DELETE FROM last_hints")
        await self.send()
        self.shop.requests.clear()
        self.shop.batches.clear()


@pytest.fixture
async def till(make_hub, shop):
    till = Till(make_hub(shop))
    await till.settle()
    return till


@pytest.mark.parametrize("is_restarted", [False, True], ids=["running", "restarted"])
async def test_a_list_with_nothing_new_takes_as_few_requests_on_a_larger_shop(till, shop, is_restarted):
    async def requests():
        if is_restarted:
            await restart(till.hub)
        assert await till.send() == {"unchanged": 40}
        routes = [one.path.partition("wp-json/")[2] for one in shop.requests]
        assert not [route for route in routes if route.startswith(f"{PRODUCTS}/")], "no terms are listed"
        assert len(products_read(shop)) <= 20
        return len(routes)

    few = await requests()
    shop.products[15] = shop.products[ONE]
    shop.add_products(range(1001, 1201), LONG_AGO)
    del shop.products[15]
    await till.settle()
    assert await requests() == few <= (15 if is_restarted else 9)


async def test_a_new_row_reads_its_product_and_leaves_a_silent_sale_sold(till, shop):
    await till.send()
    sample = products_read(shop)
    assert not sample & {ONE, OTHER}
    shop.products[ONE]["stock_quantity"] = 2
    till.rows[f"COPY-{ONE}"]["Price"] = "11.00"
    assert await till.send() == {"updated": 1, "unchanged": 39}
    assert products_read(shop) == sample | {ONE}
    assert (shop.products[ONE]["regular_price"], shop.products[ONE]["stock_quantity"]) == ("11.00", 2)


async def test_the_gate_judges_by_the_shops_prices_and_not_the_copys(till, shop):
    await till.send()
    unsampled = set(IDS) - products_read(shop)
    for id_ in unsampled:
        shop.products[id_] |= {"regular_price": "0.90", "price": "0.90"}
        till.rows[f"COPY-{id_}"]["Price"] = "1.00"
    assert (await till.send())["updated"] == len(unsampled) > 20


@pytest.mark.parametrize("seconds_ago", [0, 300], ids=["same second", "late commit"])
async def test_a_save_that_a_plain_cursor_would_miss_is_found(till, shop, seconds_ago):
    stamp = datetime.now(UTC) - timedelta(seconds=seconds_ago)
    if not seconds_ago:
        shop.save(shop.products[ONE], stamp)
        for id_ in IDS[-10:]:  # The sample takes these.
            shop.save(shop.products[id_], stamp)
    await till.send()
    shop.save(shop.products[ONE], stamp, regular_price="12.00", price="12.00")
    assert (await till.send())["updated"] == 1
    assert shop.products[ONE]["regular_price"] == "10.00"
    assert products_read(shop) != "all"


async def test_a_value_is_written_back_even_if_the_shop_keeps_its_modified_times(till, shop):
    shop.save = lambda product: None
    shop.products[ONE]["status"] = "draft"
    for price in ("11.00", "10.00"):
        till.rows[f"COPY-{ONE}"]["Price"] = price
        await restart(till.hub)
        await till.send()
        assert shop.products[ONE]["regular_price"] == price


async def test_a_variation_that_was_saved_alone_is_found(till, shop):
    variation = shop.variations[1500] = shop.products[OTHER] | {"id": 1500, "type": "variation", "sku": "PART"}
    shop.save(variation, LONG_AGO, parent_id=ONE)
    shop.save(shop.products[ONE], type="variable", variations=[1500])
    till.rows["PART"] = till.rows.pop(f"COPY-{ONE}")

    def answer(request):
        if request.path.endswith(f"{ONE}/variations/batch"):
            variation.update(*json.loads(request.body)["update"])
            return json_reply({"update": [variation]})
        return None

    shop.interfere = answer
    await till.settle()
    shop.save(variation, datetime.now(UTC) - timedelta(minutes=5), regular_price="12.00", price="12.00")
    assert (await till.send())["updated"] == 1
    assert variation["regular_price"] == "10.00"
    assert products_read(shop) != "all"


@pytest.mark.parametrize("by", ["sweep", "reconcile", "a day", "a clock set back", "new settings", "a dry run"])
async def test_a_silent_change_is_put_right_after(till, shop, by, monkeypatch):
    shop.products[ONE] |= {"regular_price": "12.00", "price": "12.00"}
    if by in ("sweep", "reconcile"):
        await till.hub.run(by)
    elif by == "new settings":
        shop.objects["wc/v3/settings/products/woocommerce_weight_unit"] = {"value": "kg"}
        await restart(till.hub)
    elif by == "a dry run":
        assert counts(await till.run("till", till.text(), dry_run=True))["updated"] == 1
    else:
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + (86400 if by == "a day" else -3600))
    shop.requests.clear()
    assert (await till.send())["updated"] == 1
    assert shop.products[ONE]["regular_price"] == "10.00"
    assert (products_read(shop) == "all") is (by not in ("sweep", "a dry run"))


def wait(monkeypatch, minutes):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + minutes * 60)


def set_price_silently(shop, id_):
    shop.products[id_] |= {"regular_price": "12.00", "price": "12.00"}


def prices(shop, *ids):
    return [shop.products[id_]["regular_price"] for id_ in ids]


@pytest.mark.parametrize("way", ["source", "every_file", "fetched by a command", "command", "upload"])
async def test_frequent_files_take_few_requests_and_the_last_is_rechecked(till, shop, way, monkeypatch):
    if way in ("command", "upload"):
        del till.hub.settings["imports"]["till"]["source"], till.hub.settings["imports"]["till"]["schedule"]
    await till.give(way)  # A command also takes the hints that the fixture has left.
    till.hub.store_sql("DELETE FROM last_hints")
    set_price_silently(shop, ONE)
    shop.requests.clear()
    assert await till.give(way) == {"unchanged": 40}
    assert len(shop.requests) <= (18 if way == "upload" else 9)
    assert products_read(shop) != "all"
    assert not await till.wake()
    wait(monkeypatch, 16)
    assert (await till.wake()).state == "done"
    assert prices(shop, ONE) == ["10.00"]
    wait(monkeypatch, 31)
    assert not await till.wake()
    assert not await till.is_reported()


async def test_a_file_after_a_pause_is_compared_with_the_shop_itself(till, shop, monkeypatch):
    set_price_silently(shop, ONE)
    wait(monkeypatch, 16)
    assert (await till.give("command"))["updated"] == 1
    wait(monkeypatch, 31)
    assert not await till.wake()
    assert not await till.is_reported()


@pytest.mark.parametrize("meanwhile", ["nothing", "a sweep", "an outage"])
async def test_the_recheck_puts_only_silent_changes_right(till, shop, meanwhile, monkeypatch):
    edited, deleted, sold = 2004, 2005, 2007
    set_price_silently(shop, ONE)
    shop.products[OTHER]["stock_quantity"] = 2
    assert await till.send() == {"unchanged": 40}
    shop.save(shop.products[edited], regular_price="13.00", price="13.00")
    shop.save(shop.products[sold], stock_quantity=1)
    del shop.products[deleted]
    if meanwhile == "a sweep":
        await till.hub.run("sweep")
    wait(monkeypatch, 16)
    await restart(till.hub)
    if meanwhile == "an outage":
        shop.interfere = lambda request: (403, {}, b"")
        assert (await till.wake()).state == "failed"
        shop.interfere = lambda request: None
        wait(monkeypatch, 60)
    assert "has put 1 of its rows right" in "".join((await till.wake()).progress.notes)
    assert prices(shop, ONE, edited) == ["10.00", "13.00"]
    assert [shop.products[id_]["stock_quantity"] for id_ in (OTHER, sold)] == [2, 1]
    assert len(shop.products) == 39


async def test_a_save_during_the_recheck_is_kept(till, shop, monkeypatch):
    set_price_silently(shop, ONE)
    wait(monkeypatch, 16)

    def save_before_the_last_read(request):
        if request.query.get("include") == str(ONE):
            shop.save(shop.products[ONE], regular_price="13.00", price="13.00")

    shop.interfere = save_before_the_last_read
    assert (await till.wake()).state == "done"
    assert prices(shop, ONE) == ["13.00"]
    assert not shop.batches


@pytest.mark.parametrize("is_undone", [False, True])
async def test_the_products_that_the_next_file_lacks_are_rechecked_or_reported(till, shop, is_undone):
    set_price_silently(shop, ONE)
    till.rows["COPY-2004"]["Price"] = "11.00"
    await till.send()
    shop.save(shop.products[OTHER], regular_price="13.00", price="13.00")
    if is_undone:
        await till.undo(till.last_run)
    lacking = {sku: till.rows.pop(sku) for sku in (f"COPY-{ONE}", f"COPY-{OTHER}")}
    shop.requests.clear()
    assert sum((await till.send()).values()) == 38
    assert is_undone or products_read(shop) != "all"
    assert prices(shop, ONE, OTHER) == ["12.00" if is_undone else "10.00", "13.00"]
    await till.send()
    problem = await till.is_reported()
    assert f"products {ONE}, {OTHER} " in problem if is_undone else not problem
    till.rows |= lacking
    await till.send()
    assert prices(shop, ONE) == ["10.00"]
    assert not await till.is_reported()


async def test_a_recheck_that_the_gate_holds_is_reported_and_stops_no_file(till, shop):
    await till.send()
    unsampled = sorted(set(IDS) - products_read(shop))
    for id_ in unsampled:
        shop.products[id_] |= {"regular_price": "900.00", "price": "900.00"}
        del till.rows[f"COPY-{id_}"]
    assert await till.send() == {"unchanged": 40 - len(unsampled)}
    assert set(prices(shop, *unsampled)) == {"900.00"}
    assert f"products {unsampled[0]}, " in await till.is_reported()


@pytest.mark.parametrize("cause", ["undo", "rejection", "a day"])
async def test_a_last_file_that_only_a_person_may_take_again_is_a_problem(till, shop, cause, monkeypatch):
    till.rows[f"COPY-{ONE}"]["Price"] = "11.00"
    await till.send()
    if cause == "undo":
        await till.undo(till.last_run)
    elif cause == "rejection":
        for row in till.rows.values():
            row["Price"] = "0.01"
        await till.send(state="held")
        wait(monkeypatch, 16)
        assert not await till.wake()
        await till.hub.service.runs.cancel(till.last_run.id)
    assert not await till.is_reported()
    wait(monkeypatch, 1441 if cause == "a day" else 31)
    assert not await till.wake()
    assert await till.is_reported()
    await till.run("till", till.text(), state="held" if cause == "rejection" else "done")
    assert not await till.is_reported()


async def test_the_copy_of_a_shop_at_another_address_is_not_used(till, shop, tmp_path):
    settings = till.hub.service.settings
    await restart(till.hub)
    for address, is_used in ((short_digest(str(settings.shop.url)), True), (short_digest("another"), False)):
        state = await ShadowFile(tmp_path / address, settings.data_dir / "shop-copy.db", address).make()
        assert bool(state.listed_at) is is_used


async def test_a_resync_puts_a_silent_change_right_with_no_new_file(till, shop):
    shop.products[ONE] |= {"regular_price": "12.00", "price": "12.00"}
    assert till.hub.command("resync", "import:till").returncode == 0
    assert shop.products[ONE]["regular_price"] == "10.00"


async def test_an_answer_that_is_slow_does_not_replace_a_later_one(till, shop):
    shadow, answered, overtaken = till.hub.service.parts.shop.target, threading.Event(), threading.Event()

    def delay_the_first(request):
        shop.interfere, answer = lambda request: None, shop.answer(request)
        answered.set()
        overtaken.wait(10)
        return answer

    shop.interfere = delay_the_first
    async with in_background(shadow.read_products([ONE])) as (slow,):
        await asyncio.to_thread(answered.wait, 10)
        shop.products[ONE]["stock_quantity"] = 2
        await shadow.read_products([ONE])
        overtaken.set()
        await slow
    async with shadow.reading() as sql:
        assert await sql.rows("SELECT 1 FROM {postmeta} WHERE meta_key = '_stock' AND meta_value = '2'")


async def test_a_copy_that_cannot_be_saved_fails_no_run(till):
    saved = till.hub.service.settings.data_dir / "shop-copy.db"
    assert saved.stat().st_mode & 0o077 == 0
    await restart(till.hub)
    saved.unlink()
    saved.mkdir()
    assert await till.send() == {"unchanged": 40}
    assert list(saved.parent.glob("shop-copy.db.*")) == []


async def test_sql_on_every_product_is_put_right_by_the_next_file(till, shop):
    for product in shop.products.values():
        product |= {"regular_price": "12.00", "price": "12.00"}
    assert await till.send() == {"updated": 40}


async def test_a_code_that_sql_gave_to_a_product_makes_no_twin(till, shop):
    shop.products[ONE]["sku"] = "NEW"
    till.rows["NEW"] = till.rows.pop(f"COPY-{ONE}") | {"Price": "11.00"}
    assert await till.send() == {"updated": 1, "unchanged": 39}
    assert (len(shop.products), shop.products[ONE]["regular_price"]) == (40, "11.00")


async def test_a_product_that_sql_put_in_place_of_another_gets_no_twin(till, shop):
    shop.products[1500] = shop.products.pop(ONE) | {"id": 1500, "sku": "NEW"}
    till.rows["NEW"] = till.rows.pop(f"COPY-{ONE}") | {"Price": "11.00"}
    await till.send()
    assert (len(shop.products), shop.products[1500]["regular_price"]) == (40, "11.00")


async def test_a_row_follows_a_code_that_sql_moved_to_another_product(till, shop):
    shop.products[ONE]["sku"], shop.products[OTHER]["sku"] = f"COPY-{OTHER}", f"COPY-{ONE}"
    till.rows[f"COPY-{ONE}"]["Price"] = "11.00"
    await till.send()
    assert [shop.products[id_]["regular_price"] for id_ in (ONE, OTHER)] == ["10.00", "11.00"]


async def test_a_product_that_was_deleted_for_good_is_created_again(till, shop):
    del shop.products[ONE]
    assert await till.send() == {"created": 1, "unchanged": 39}


async def test_a_backdated_product_is_found(till, shop):
    till.hub.settings["imports"]["till"]["creates"] = False
    for id_ in (1500, 2500):
        shop.products[id_] = shop.products[ONE] | {"id": id_, "sku": f"OLD-{id_}", "meta_data": []}
        till.rows[f"OLD-{id_}"] = {"Price": "11.00", "Stock": 5, "Group": ""}
    shop.save(shop.products[1500], LONG_AGO)
    assert (await till.send())["updated"] == 2
    assert products_read(shop) != "all"


async def test_a_restored_shop_gets_the_files_values_again(till, shop):
    backup = copy.deepcopy(shop.products)
    for id_ in IDS[:15]:
        till.rows[f"COPY-{id_}"]["Price"] = "11.00"
    await till.send()
    age(shop, hours=0.5)
    await till.settle()
    shop.products.update(backup)
    await restart(till.hub)
    assert (await till.send())["updated"] == 15


@pytest.mark.parametrize("accident", ["lost store", "restored store", "restored copy", "lost copy", "damaged copy"])
async def test_what_shopsync_keeps_may_be_lost_or_restored(till, shop, accident, tmp_path):
    folder = till.hub.service.settings.data_dir
    await restart(till.hub)
    backup = shutil.copytree(folder, tmp_path / "backup")
    shop.products[ONE] |= {"regular_price": "12.00", "price": "12.00"}
    await till.hub.current()
    await till.hub.run("sweep")  # Only the catalogue knows of this change.
    if accident == "restored store":  # The copy has followed the catalogue further than the backup goes.
        await till.send()
        shop.products[OTHER] |= {"regular_price": "12.00", "price": "12.00"}
    await restart(till.hub)

    name = "store.db" if accident.endswith("store") else "shop-copy.db"
    for file in folder.glob(f"{name}*"):
        file.unlink()
    if accident.startswith("restored"):
        shutil.copy(backup / name, folder)
    elif accident == "damaged copy":
        (folder / name).write_bytes((backup / name).read_bytes()[:50_000])
    shop.requests.clear()
    assert (await till.send())["updated"] == 1
    assert {one["regular_price"] for one in shop.products.values()} == {"10.00"}
    assert (products_read(shop) == "all") is (accident != "restored copy")


async def test_only_the_taxonomies_in_a_file_are_listed_and_a_renamed_term_is_seen(till, shop):
    till.fields["categories"] = "Group"
    await till.settle()
    await till.send()
    assert {one.path.rpartition("/")[2] for one in shop.requests if f"{PRODUCTS}/" in one.path} == {"categories"}

    categories = shop.lists[f"{PRODUCTS}/categories"]
    (soups,) = (one for one in categories.values() if one["name"] == "Soups")
    soups["name"], count = "Broths", len(categories)
    for product in shop.products.values():
        product["categories"] = [categories[one["id"]] for one in product["categories"]]
    for row in till.rows.values():
        row["Group"] = "Broths"
    await till.send()
    assert len(categories) == count
    assert all(soups["id"] in [term["id"] for term in one["categories"]] for one in shop.products.values())


async def test_an_option_that_is_new_to_the_copy_is_not_made_up(till, shop):
    shop.objects[f"{PRODUCTS}/attributes"] = [{"id": 1, "name": "Size", "slug": "pa_size", "order_by": "name"}]
    shop.objects[f"{PRODUCTS}/attributes"][0] |= {"type": "select", "has_archives": False}
    shop.lists[f"{PRODUCTS}/attributes/1/terms"] = {900: {"id": 900, "name": "XL", "slug": "xl", "menu_order": 0}}
    size = {"id": 1, "name": "Size", "slug": "pa_size", "position": 0, "visible": True, "variation": False}
    shop.save(shop.products[ONE], attributes=[size | {"options": ["XL"]}])
    await till.send()
    async with till.hub.service.parts.shop.target.reading() as sql:
        assert await sql.rows("SELECT 1 FROM {term_relationships} WHERE object_id = ? AND term_taxonomy_id = 900", ONE)


def set_cost(shop, id_, cost):
    for row in shop.products[id_]["meta_data"]:
        if row["key"] == "_supplier_cost":
            row["value"] = cost


@pytest.fixture
async def buyer(make_hub, shop):
    buyer = Buyer(make_hub(shop))
    await buyer.reprice()
    age(shop)
    await buyer.hub.run()
    buyer.hub.store_sql("DELETE FROM last_hints")
    await buyer.reprice()
    shop.requests.clear()
    return buyer


async def test_repricing_reads_what_changed_and_never_prices_from_a_stale_cost(buyer, shop):
    await restart(buyer.hub)
    await buyer.reprice()
    assert len(shop.requests) <= 12
    assert len(products_read(shop)) <= 20

    set_cost(shop, ONE, "80")
    set_cost(shop, OTHER, "80")
    shop.save(shop.products[OTHER])
    buyer.hub.settings["rates"]["fixed"]["PLN"] = 4.5
    await buyer.reprice()
    prices = {id_: one["regular_price"] for id_, one in shop.products.items()}
    assert prices[ONE] == prices[OTHER] != prices[2001]
    entries = buyer.hub.store_sql("SELECT item FROM entries")
    assert entries
    assert not any("_supplier_cost" in item for (item,) in entries)


async def test_a_notice_of_a_cost_reaches_the_next_pass(buyer, shop):
    set_cost(shop, ONE, "80")
    await buyer.hub.service.on_hints({("products", ONE)})
    await buyer.reprice()
    assert shop.products[ONE]["regular_price"] == "408.99"
    assert products_read(shop) != "all"


async def test_a_marketplace_is_sent_no_value_that_only_the_copy_has(make_hub, shop):
    with Receiver() as channel:
        seller = Seller(make_hub(shop), channel)
        await seller.push()
        await seller.push()
        shop.requests.clear()
        await seller.push()
        assert len(shop.requests) <= 6
        assert len(products_read(shop)) <= 20

        shop.products[ONE]["stock_quantity"] = 3
        seller.settings["stock_buffer"] = 1
        await seller.push()
        assert [channel.listings[f"COPY-{id_}"]["quantity"] for id_ in (ONE, OTHER)] == [2, 4]
        assert products_read(shop) != "all"
