"""Rows from an ERP: fetched once, within a budget, and never from a bad reply."""

import asyncio
import json
import random
import time

import pytest

from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.ops.status import report
from shopsync.features.imports.feature import ImportFeature
from tests.support.accidents import SmallBatches
from tests.support.client import eventually
from tests.support.erp import ITEMS, PASSWORD, Entersoft, Retailer, add_languages, erp_items
from tests.support.grocery import FILES, counts, remarks
from tests.support.web import Site, json_reply

LOGIN = "Login"


@pytest.fixture
def erp():
    with Entersoft() as erp:
        yield erp


@pytest.fixture
async def retailer(site, make_hub, erp):
    add_languages(site, "el", "en")
    retailer = Retailer(make_hub(site), erp)
    retailer.imports["items"]["query"]["page_size"] = 12
    return retailer


async def retry(retailer, name="items"):
    return await run_in_foreground(await retailer.service(), f"import:{name}", started_by="retry")


async def test_it_signs_in_once_pages_and_follows_a_renewed_token(retailer, erp):
    erp.renews = True
    assert counts(await retailer.run("items")) == {"created": 60}
    assert counts(await retailer.run("items")) == {"unchanged": 60}
    assert erp.calls == [LOGIN, *["Items1", "Items2", "Items3"] * 2]
    login = json.loads(erp.requests[0].body)
    assert (login["SubscriptionID"], login["Model"]["BranchID"]) == ("shop@retailer.example", "ΑΘΗ")

    erp.tokens.clear()
    del retailer.imports["items"]["query"]["page_size"]
    await retailer.run("items")
    assert erp.calls[7:] == ["Items", LOGIN, "Items"]
    status = await report(retailer.hub.service)
    assert (status.erps["entersoft"].calls_today, status.erps["entersoft"].daily_calls) == (10, 200)

    erp.tokens.clear()
    retailer.erp["password"] = "wrong-password"
    message = (await retailer.run("items", state="failed")).message
    assert message == 'the ERP entersoft answered 401 "login-invalid-user": "Unknown user"'


async def test_a_bad_reply_is_never_walked_and_no_retry_makes_a_call(retailer, erp):
    good = (await retailer.run("items")).progress.imported.file_id
    before, cheap = retailer.shop.checksums(), [row | {"RetailPrice": 30} for row in ITEMS["Rows"]]
    erp.queries["ESWBCat/Items"] = cheap
    error = (FILES / "erp-error.json").read_bytes()
    for second_page, message in (
        ((200, {}, error), 'is an error reply: "quota-exceeded": "No calls left today."'),
        ((503, {}, b""), "answered 503"),
        ((200, {}, b'{"Rows": [{"Code'), "is cut short"),
        (json_reply({"Rows": [], "Count": 30}), "sent 12 rows of the 30 that it counts"),
        (json_reply({"Rows": cheap[12:24], "Count": 31}), "it changed meanwhile"),
        (json_reply({"Rows": cheap[6:18], "Count": 30}), "needs a fixed order"),
        (json_reply({"Rows": cheap[:12], "Count": 30}), "needs the ERP's own `page_parameter`"),
    ):
        erp.interfere = lambda request, reply=second_page: '"Page":2' in request.headers["x-espqoptions"] and reply
        erp.requests.clear()
        assert message in (await retailer.run("items", state="failed")).message
        assert message in (await retry(retailer)).message
        assert erp.calls == ["Items1", "Items2"]
    short = json.dumps(ITEMS | {"Rows": cheap[:29]})
    for saved, message in ((error, "quota-exceeded"), (short, "29 rows of the 30"), ("<html>", "not JSON")):
        assert message in (await retailer.run("items", saved, state="failed")).message
    assert retailer.shop.checksums() == before
    assert (await retailer.hub.service.features.named(ImportFeature, "items").importer.last_file()).id == good


async def test_a_walk_that_failed_is_retried_from_the_copy_and_the_schedule_calls_again(retailer, erp):
    site = retailer.shop
    site.sql("CREATE TRIGGER down BEFORE INSERT ON wp_posts FOR EACH ROW SIGNAL SQLSTATE '45000'")
    await retailer.run("items", state="failed")
    site.sql("DROP TRIGGER down")
    assert counts(await retry(retailer))["created"] == 60
    assert len(erp.calls) == 4
    retailer.imports["items"]["schedule"] = "* * * * * *"
    await asyncio.sleep(1)
    await retry(retailer)
    assert len(erp.calls) == 7


async def test_the_daily_budget_holds_across_workers(site, make_hub, redis, erp):
    add_languages(site, "el", "en")
    retailer = Retailer(make_hub(site, redis), erp)
    retailer.erp["daily_calls"], items = 5, retailer.imports["items"]
    items["query"]["page_size"] = 3
    retailer.imports["other"] = {"query": items["query"], "match": items["match"], "creates": False}
    services = [await retailer.hub.open() for _ in range(2)]
    runs = await asyncio.gather(*map(run_in_foreground, services, ("import:items", "import:other")))
    assert [run.message for run in runs] == ["the ERP entersoft has had today's 5 calls: see daily_calls"] * 2
    assert (len(erp.calls), site.count("product")) == (5, 0)
    assert "the ERP entersoft has had today's 5 calls" in (await report(services[0])).warnings


async def test_a_site_without_the_languages_is_refused_before_any_call(grocer, make_hub, erp):
    retailer = Retailer(make_hub(grocer.shop), erp)
    assert "lacks the Polylang languages el and en: install" in (await retailer.run("items", state="failed")).message
    add_languages(grocer.shop, "en")
    done = retailer.hub.command("import", "items", FILES / "erp-items.json")
    assert (done.returncode, erp.calls) == (1, [])
    assert "lacks the Polylang language el: it has en" in done.stdout


async def test_killed_at_random_and_started_twice_it_fetches_once_and_makes_two_of_each(site, make_hub):
    chance, rows, started = random.Random(6), erp_items(240), []

    def kill_all():
        for process in started:
            process.kill()
            process.wait()

    add_languages(site, "el", "en")
    with Entersoft(rows) as erp:
        retailer = Retailer(hub := make_hub(site), erp)
        retailer.imports["items"]["query"]["page_size"], hub.settings["sync"]["lease_seconds"] = 60, 1
        await retailer.service()
        # In the middle of the third page's call, and then twice while products are being written.
        erp.interfere = lambda request: kill_all() if erp.calls == [LOGIN, "Items1", "Items2", "Items3"] else None
        for has_come in (
            lambda: started[0].poll() is not None,
            lambda: site.count("product"),
            lambda: site.count("product") > 200,
        ):
            started.extend(hub.spawn("import", "items", prepare=SmallBatches(40)) for _ in range(2))
            await eventually(has_come)
            time.sleep(chance.uniform(0, 0.1))
            kill_all()
        assert site.count("product") < 480 or hub.store_sql("SELECT 1 FROM runs WHERE state = 'running'")
        last = [hub.spawn("import", "items") for _ in range(2)]
        assert [await asyncio.to_thread(process.wait) for process in last] == [0, 0]
    # Only the call that was cut off is made again.
    assert erp.calls == [LOGIN, "Items1", "Items2", "Items3", "Items3", "Items4"]
    assert hub.store_sql("SELECT SUM(calls) FROM erp_calls") == [["6"]]
    skus = dict(site.sql("SELECT post_id, meta_value FROM wp_postmeta WHERE meta_key = '_sku'"))
    pairs = [(skus[str(group["el"])], skus[str(group["en"])]) for group in retailer.groups("post_translations")]
    assert (sorted(pairs), site.count("product")) == (sorted((row["Code"],) * 2 for row in rows), 480)


async def test_stock_is_summed_over_the_chosen_warehouses_and_goes_to_every_language(retailer, erp):
    def balances(*rows):
        erp.queries["ESWBCat/Stock"] = [dict(zip(("Code", "WH", "Qty", "Kg"), row, strict=False)) for row in rows]
        return retailer.run("stock")

    del retailer.imports["items"]["fields"]["stock_quantity"]
    retailer.imports["stock"] = {
        "query": {"erp": "entersoft", "path": "ESWBCat/Stock"},
        "match": {"sku": "Code"},
        "creates": False,
        "fields": {"stock_quantity": "Qty", "weight": "Kg"},
        "warehouses": {"column": "WH", "codes": ["01", "02"]},
    }
    await retailer.run("items")
    site, products = retailer.shop, [retailer.products(f"ES-1-{number}") for number in (1, 2, 3)]

    def stock():
        return [[site.meta(one[language], "_stock") for language in ("el", "en")] for one in products]

    rows = [
        ("ES-1-1", "01", 2.5, 1.2),
        ("ES-1-2", "09", 7),
        ("ES-1-3", 1, 4),
        ("ES-1-1", "02", 3.5),
        ("ES-1-1", "09", 50),
    ]
    assert counts(await balances(*rows)) == {"updated": 6}
    assert stock() == [["6", "6"], ["0", "0"], ["4", "4"]]
    assert [site.meta(post_id, "_weight") for post_id in products[0].values()] == ["1.2", "1.2"]
    assert [site.column(products[0][key], "post_title") for key in ("el", "en")] == ["Καφετιέρα 1", "Coffee maker 1"]

    run = await balances(("ES-1-1", "01", 1), ("ES-1-1", "02", "many"), ("ES-1-2", "02", 5))
    assert list(remarks(run).values()) == ['Qty: "many" is not a number']
    assert (stock(), site.count("product")) == ([["6", "6"], ["5", "5"], ["0", "0"]], 60)


async def test_categories_are_an_import_of_their_own_that_items_name_by_code(retailer, erp):
    def tree(*rows):
        erp.queries["ESWBCat/Groups"] = [dict(zip(("Code", "Up", "EL", "EN"), row, strict=True)) for row in rows]
        return retailer.run("groups")

    def parents():
        return dict(site.sql(f"SELECT t.name, p.name {joined} WHERE taxonomy = 'product_cat'"))

    site, items = retailer.shop, retailer.imports["items"]
    joined = "FROM wp_term_taxonomy JOIN wp_terms t USING (term_id) JOIN wp_terms p ON p.term_id = parent"
    terms = {"code": "Code", "parent": "Up", "names": {"el": "EL", "en": "EN"}}
    retailer.imports["groups"] = {"query": {"erp": "entersoft", "path": "ESWBCat/Groups"}, "terms": terms}
    for wording in items["languages"].values():
        del wording["fields"]["categories"]
    items["fields"]["categories"] = {"column": "Group", "by_code": True}

    run = await tree(
        (2, 1, "Μπρίκια", "Pots"),
        (1, 0, "Σπίτι", "Home"),
        (3, None, "Κήπος", "Garden"),
        (4, 9, "α", "a"),
        (5, 5, "β", "b"),
    )
    assert (counts(run), list(remarks(run))) == ({"created": 6, "rejected": 2}, [4, 5])
    run = await retailer.items([ITEMS["Rows"][0] | {"Group": 2}, ITEMS["Rows"][1] | {"Group": 77}])
    assert 'has the code "77"' in remarks(run, "warning")[2]
    assert parents() == {"Μπρίκια": "Σπίτι", "Pots": "Home"}

    assert counts(await tree((2, 3, "Μπρίκια", "Coffee pots"), (3, 0, "Κήπος", "Garden"))) == {
        "updated": 2,
        "unchanged": 2,
    }
    assert parents() == {"Μπρίκια": "Κήπος", "Coffee pots": "Garden"}
    assert [site.terms(retailer.products("ES-1-1")[key], "product_cat") for key in ("el", "en")] == [
        {"Μπρίκια"},
        {"Coffee pots"},
    ]
    assert {"el": "Μπρίκια", "en": "Coffee pots"} in retailer.translated_terms()


async def test_any_api_that_pages_json_will_do_and_a_dry_run_keeps_its_reply(grocer):
    rows = [{"sku": f"SKU-000{number}", "price": {"net": 100 + number}} for number in range(1, 6)]
    with Site() as api:
        api.answer = lambda request: json_reply({"data": {"items": rows[int(request.query["from"]) :][:2]}})
        grocer.hub.settings["erps"] = {
            "other": {"kind": "json", "url": f"{api.address}/v2", "headers": {"X-Key": PASSWORD}}
        }
        query = {"erp": "other", "path": "items", "parameters": {"web": 1}, "page_size": 2, "rows": "data.items"}
        query |= {"offset_parameter": "from", "size_parameter": "limit"}
        mapping = {"match": {"sku": "SKU"}, "creates": False, "fields": {"regular_price": "price.net"}}
        grocer.hub.settings["imports"] = {"prices": {"query": query, **mapping}}
        assert "--replay 1" in (await grocer.run("prices", dry_run=True)).progress.notes[0]
        assert counts(await grocer.run("prices", replay=1)) == {"updated": 5}
    assert [request.target for request in api.requests] == [f"/v2/items?web=1&from={at}&limit=2" for at in (0, 2, 4, 6)]
    assert (api.requests[0].headers["x-key"], grocer.shop.meta(15, "_price")) == (PASSWORD, "102.00")


async def test_a_blank_balance_or_a_row_that_cannot_be_read_leaves_the_stock(retailer):
    del retailer.imports["items"]["fields"]["stock_quantity"]
    retailer.imports["stock"] = {
        "match": {"sku": "Code"},
        "creates": False,
        "fields": {"stock_quantity": "Qty"},
        "warehouses": {"column": "WH"},
    }
    await retailer.items(ITEMS["Rows"][:3])
    await retailer.run("stock", "Code,WH,Qty\nES-1-1,01,9\nES-1-2,01,9\nES-1-3,01,9\n")
    run = await retailer.run("stock", "Code,WH,Qty\nES-1-1,01,1\nES-1-1,02,40,5\nES-1-2,01,\nES-1-3,01,\nES-1-3,02,4\n")
    assert remarks(run)[2] == "its sum may lack line 3"
    assert [retailer.shop.meta(retailer.products(f"ES-1-{at}")["en"], "_stock") for at in (1, 2, 3)] == ["9", "9", "4"]

    retailer.imports["stock"]["where"] = "{Qty} > 0"
    run = await retailer.run("stock", "Code,WH,Qty\nES-1-1,01,1\nES-1-1,02,forty\nES-1-3,02,4\n")
    assert remarks(run)[2] == "its sum may lack line 3"


async def test_a_saved_reply_after_a_failed_fetch_leaves_the_next_call_to_the_schedule(retailer, erp):
    retailer.imports["items"]["schedule"] = "0 0 29 2 *"
    busy = 503, {}, b'{"UserMessage": "Busy"}'
    erp.interfere = lambda request: busy if erp.calls[-1:] == ["Items2"] else None
    assert (await retailer.run("items", state="failed")).message.endswith('answered 503 "Busy"')
    assert retailer.hub.store_sql("SELECT page FROM erp_pages") == []
    await retailer.items(ITEMS["Rows"])
    service = await retailer.service()
    ((due_at,),) = retailer.hub.store_sql("SELECT due_at FROM jobs WHERE name = 'import:items'")
    assert float(due_at) == service.jobs["import:items"].next_due()


async def test_a_person_who_asks_gets_a_call_after_an_old_crash_and_ahead_of_a_retry(retailer, erp, monkeypatch):
    hub, started = retailer.hub, []
    hub.settings["sync"]["lease_seconds"] = 1
    service = await retailer.service()
    erp.interfere = lambda request: started[0].kill() if erp.calls == [LOGIN, "Items1", "Items2"] else None
    started.append(hub.spawn("import", "items"))
    await asyncio.to_thread(started[0].wait)
    with monkeypatch.context() as patch:
        for module in ("fetch.erp.fetch", "importer"):
            patch.setattr(f"shopsync.features.imports.{module}.SPAN_SECONDS", 0)
        assert counts(await retailer.run("items")) == {"created": 60}
    await service.request_run("import:items", "retry")
    await retailer.run("items")
    assert erp.calls[3:] == ["Items1", "Items2", "Items3"] * 2


async def test_an_empty_last_page_may_carry_the_usual_message_but_no_other(grocer):
    def answer(request):
        is_first = request.query["page"] == "1"
        return json_reply(
            {"message": "OK" if is_first else last_words, "data": [{"sku": "SKU-0001", "kg": 5}] * is_first}
        )

    with Site() as api:
        api.answer = answer
        grocer.hub.settings["erps"] = {"office": {"kind": "json", "url": api.address}}
        query = {"erp": "office", "path": "items.json", "page_size": 5, "rows": "data"}
        grocer.hub.settings["imports"] = {
            "scale": {"query": query, "creates": False, "match": {"sku": "sku"}, "fields": {"weight": "kg"}}
        }
        last_words = "Quota"
        assert 'is an error reply: "Quota"' in (await grocer.run("scale", state="failed")).message
        last_words = "OK"
        run = await grocer.run("scale")
        assert (counts(run), run.progress.imported.file) == ({"updated": 1}, "items.json")
        query["count"] = "totl"
        assert "has no count at totl" in (await grocer.run("scale", state="failed")).message
