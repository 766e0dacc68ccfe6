"""The REST source, on recorded replies."""

import asyncio
import itertools
import json
import ssl
import time
from datetime import UTC, datetime, timedelta

import pytest

from shopsync.sources.rest.reader import RestReader
from tests.support.client import eventually
from tests.support.modes import thorough
from tests.support.pause import Pause
from tests.support.rest_shop import APPLICATION_PASSWORD, KEY, SECRET, RestShop, error
from tests.support.shop import recording
from tests.support.web import certificate, json_reply

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
async def hub(make_hub, rest_shop):
    hub = make_hub(rest_shop)
    hub.settings["sync"]["retry_seconds"] = 3600
    return hub


async def records(hub, collections=("products", "practitioners")):
    return {name: (await hub.client.follower(name)).records for name in collections}


def is_product_page(request):
    return request.path.endswith("/products") and "offset" in request.query and "include" not in request.query


@pytest.mark.parametrize("is_deployed", [False, True], ids=["embedded", "deployed"])
async def test_rest_and_the_database_give_equal_feeds_before_and_after_edits(
    make_hub, rest_shop, shop, mariadb, redis, is_deployed
):
    by_database, by_rest = make_hub(shop), make_hub(rest_shop, redis if is_deployed else None, mariadb)
    for hub in (by_database, by_rest):
        await hub.start()
    before = await records(by_rest)
    assert before == await records(by_database)
    assert [len(found) for found in before.values()] == [98, 34]

    shop.load("shop-edited.sql")
    rest_shop.load("shop-edited")
    for edit in recording("edits.json")["edits"]:
        for post_id in edit["modified_time_moved"]:
            everything = rest_shop.products | rest_shop.variations | rest_shop.lists["wp/v2/practitioners"]
            rest_shop.save(everything[post_id])
    await by_database.run()
    await by_rest.run()
    assert await by_rest.client.shows(15, price="11.90")
    assert await by_rest.client.data(168, "practitioners") is None
    assert await by_rest.client.shows(26), "deleted for good, which moves no date"
    await by_rest.run("sweep")
    assert await records(by_rest) == await records(by_database)

    follower = await by_rest.client.follower()
    assert (await by_rest.run("sweep")).progress.counts["products"].read == 0
    await by_rest.run("reconcile")
    assert await follower.news() == []


async def test_corner_cases_agree_with_the_database_but_for_what_the_docs_list(make_hub, shop):
    fields = ["city", "website", "address", "hours", "blocks", "amenities", "booking", "logo", "related", "accessible"]
    shop.load("corners.sql")
    shop.settings["table_prefix"] = "x7_"
    with RestShop("corners") as rest_shop:
        feeds = []
        for hub in (make_hub(shop), make_hub(rest_shop)):
            hub.settings["collections"] = {
                "venues": {"post_type": "venue", "taxonomies": ["district"], "fields": fields}
            }
            await hub.start()
            feeds.append(await records(hub, ["products", "venues"]))
    by_database, by_rest = feeds

    by_database["products"][66]["type"] = "simple"
    for product in by_database["products"].values():
        for term in (
            one for leaf in (*product["categories"], *product["brands"]) for one in (leaf, *leaf["ancestors"])
        ):
            if term.get("menu_order") == 0:
                del term["menu_order"]
    by_database["products"][67]["stock_quantity"] = 2
    for feed in feeds:
        assert feed["products"][35]["variations"][1].pop("description")
    venues = by_database["venues"]
    venues[100]["fields"]["hours"][1]["breaks"] = ""
    venues[101]["fields"] |= {"hours": "", "blocks": ""}
    venues[102]["fields"]["blocks"] = ""
    assert [venue.pop("field_types") for venue in venues.values()]
    assert by_rest == by_database
    assert "ADMIN-ONLY" not in json.dumps(by_rest)


async def test_a_field_declared_to_be_an_image_comes_with_its_address(hub):
    hub.settings["collections"]["products"] = {"fields": ["_supplier_cost"], "field_types": {"_supplier_cost": "image"}}
    client = await hub.start()
    # Their costs are 10 and 72, and only the first is an attachment's ID.
    images = [(await client.data(id_))["field_types"]["_supplier_cost"].get("images") for id_ in (23, 15)]
    assert [images[0][0]["id"], images[0][0]["src"].endswith(".png"), images[1]] == [10, True, None]


async def test_allowed_product_fields_come_from_meta_data(hub):
    hub.settings["collections"]["products"] = {"fields": ["_supplier_cost", "unset"]}
    client = await hub.start()
    assert await client.shows(15, fields={"_supplier_cost": "72", "unset": None})
    assert "ADMIN-ONLY" not in json.dumps(await records(hub))


@pytest.mark.parametrize(
    ("tls", "host"),
    [
        (True, {}),
        (True, {"drops_authorization": True}),
        (True, {"php_scheme": "http"}),
        (True, {"plain_permalinks": True, "folder": "/store"}),
        (False, {"plain_permalinks": True, "folder": "/store"}),
        (False, {"lists_all_variations": False}),
    ],
    ids=str,
)
async def test_an_address_and_a_key_are_enough_on_any_host(make_hub, tmp_path, monkeypatch, tls, host):
    context = None
    if tls:
        files = certificate(tmp_path)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*files)
        monkeypatch.setenv("SSL_CERT_FILE", files[0])
    with RestShop(tls=context) as shop:
        vars(shop).update(host)
        hub = make_hub(shop)
        hub.settings |= {
            "collections": {},
            "shop": {"url": shop.settings["url"], "consumer_key": KEY, "consumer_secret": SECRET},
        }
        follower = await (await hub.start()).follower()
        assert (len(follower.records), len(follower.records[112]["variations"])) == (98, 6)
        assert (await hub.run()).state == "done"
    assert not any(SECRET in request.target for request in shop.requests)


async def test_an_application_password_alone_is_enough(hub):
    del hub.settings["shop"]["consumer_key"]
    assert await (await hub.start()).shows(15)


async def test_a_first_read_makes_no_request_a_product_and_a_quiet_pull_a_handful(hub, rest_shop):
    hub.settings["collections"] = {}
    await hub.start()
    assert len(rest_shop.requests) < 20
    assert all("_fields" in request.query for request in rest_shop.requests if "per_page" in request.query)
    rest_shop.requests.clear()
    await hub.run()
    routes = sorted(request.path.partition("wc/v3/")[2] for request in rest_shop.requests)
    assert routes == ["products", "settings/general", "settings/products", "variations", "webhooks"]


@pytest.mark.parametrize("leaving", [pytest.param(1, marks=thorough), 4, 150])
@pytest.mark.parametrize("job", ["incremental", "reconcile", "sweep"])
async def test_tied_records_all_arrive_once_though_some_already_read_are_deleted(hub, rest_shop, job, leaving):
    hub.settings["sync"]["pages_per_step"] = 2
    follower = await (await hub.start()).follower()
    rest_shop.add_products(range(1000, 1600), at=datetime.now(UTC))

    def delete_behind_the_reader(request):
        if is_product_page(request) and int(request.query["offset"]) > 380:
            for product_id in range(1000, 1000 + leaving):
                rest_shop.products.pop(product_id, None)

    rest_shop.interfere = delete_behind_the_reader
    await hub.run(job)
    assert 1000 not in rest_shop.products
    assert await follower.news() == list(range(1000, 1600))


async def test_pages_that_the_user_may_not_see_do_not_end_or_stall_a_listing(hub, rest_shop):
    rest_shop.add_products(range(1000, 1400))
    for product_id in range(1050, 1300):
        rest_shop.products[product_id]["forbidden"] = True
    follower = await (await hub.start()).follower()
    assert {1049, 1300, 1399} <= follower.records.keys()


async def test_an_edit_behind_the_reader_and_a_late_save_come_with_the_next_pull(hub, rest_shop):
    client = await hub.start()
    rest_shop.add_products(range(1000, 1300))

    def edit_behind_the_reader(request):
        if is_product_page(request) and request.query["offset"] != "0":
            rest_shop.save(rest_shop.products[20], price="1")

    rest_shop.interfere = edit_behind_the_reader
    await hub.run()
    rest_shop.interfere = lambda request: None
    rest_shop.save(rest_shop.products[21], at=datetime.now(UTC) - timedelta(minutes=8), price="2")
    rest_shop.save(rest_shop.variations[113], price="3")
    await hub.run()
    assert [(await client.data(product_id))["price"] for product_id in (20, 21, 112)] == ["1", "2", "3"]


async def test_an_edit_in_the_second_pass_of_the_repeated_hour_arrives(hub, rest_shop):
    client = await hub.start()
    pulled_at = datetime(2026, 10, 25, 0, 55, tzinfo=UTC)  # 02:55 in Warsaw, the first time
    for name, place in hub.store_sql("SELECT name, place FROM places"):
        earlier = json.dumps(json.loads(place) | {"began_at": pulled_at.timestamp()})
        hub.store_sql(f"UPDATE places SET place = '{earlier}' WHERE name = '{name}'")
    edited_at = pulled_at + timedelta(minutes=10)  # 02:05, the second time
    rest_shop.save(rest_shop.products[20], at=edited_at, price="1")
    rest_shop.save(rest_shop.lists["wp/v2/practitioners"][168], at=edited_at, status="membership_expired")
    run = await hub.run()
    assert await client.shows(20, price="1")
    assert await client.data(168, "practitioners") is None
    assert [counts.read for counts in run.progress.counts.values()] == [1, 1]


async def test_the_sweep_finds_writes_that_move_no_date_and_reads_only_those(hub, rest_shop):
    follower = await (await hub.start()).follower()
    rest_shop.products[20]["stock_quantity"] = 4
    rest_shop.variations[113]["price"] = "12"
    rest_shop.products[21]["description"] = "Changed by SQL"
    await hub.run()
    assert await follower.news() == []
    assert (await hub.run("sweep")).progress.counts["products"].read == 2
    assert await follower.news() == [20, 112]
    await hub.run("reconcile")
    assert await follower.news() == [21]


async def test_what_a_listing_lacks_is_asked_for_by_id(hub, rest_shop):
    follower = await (await hub.start()).follower()
    for product_id in range(30, 60):
        rest_shop.products[product_id]["status"] = "archived"  # which no listing shows
    rest_shop.products[20]["forbidden"] = rest_shop.products[21]["forbidden"] = True
    del rest_shop.products[22]
    rest_shop.interfere = lambda request: request.path.endswith("/21") and error(403, "woocommerce_rest_cannot_view")

    run = await hub.run("reconcile")
    assert (run.state, [skip.id for skip in run.progress.skips]) == ("done", [21])
    assert await follower.news() == sorted(-id_ for id_ in (22, *range(30, 60)))


async def test_a_shop_that_lists_nothing_is_held(hub, rest_shop):
    follower = await (await hub.start()).follower()
    rest_shop.products.clear()
    assert (await hub.run("sweep")).state == "held"
    assert await follower.news() == []


def old_copy(shop, request, **headers):
    status, real_headers, body = shop.answer(request)
    return status, real_headers | headers, body.replace(b'"publish"', b'"draft"')


UNTRUTHS = {
    "maintenance page": (lambda *_: (200, {"Content-Type": "text/html"}, b"<h1>Back soon</h1>"), "not whole JSON"),
    "challenge": (lambda *_: (403, {}, b"<script>checking your browser</script>"), "not whole JSON"),
    "a proxy's 404": (lambda *_: (404, {}, b"Not Found"), "not whole JSON"),
    "half a body": (lambda shop, request: (*shop.answer(request)[:2], shop.answer(request)[2][:-1]), "not whole JSON"),
    "cut connection": (lambda *_: (200, {"Content-Length": 999, "X-WP-Total": 0}, iter([b"[]"])), "broke off"),
    "a firewall's JSON": (lambda *_: json_reply({"message": "Access denied"}), "not the answer"),
    "an empty list from elsewhere": (lambda *_: json_reply([]), "lacks the X-WP-Total"),
    "WooCommerce switched off": (lambda *_: error(404, "rest_no_route"), "rest_no_route"),
    "revoked key": (lambda *_: error(401, "woocommerce_rest_cannot_view"), "check the key"),
    "cache hit": (lambda shop, request: old_copy(shop, request, **{"X-LiteSpeed-Cache": "hit"}), "from a cache"),
    "aged copy": (lambda shop, request: old_copy(shop, request, Age=30), "from a cache"),
    "old date": (lambda shop, request: old_copy(shop, request, Date="Mon, 01 Jan 2024 00:00:00 GMT"), "cached copy"),
    "redirect": (
        lambda *_: (301, {"Location": "https://other.example/?key=x"}, b""),
        "redirects to https://other.example:",
    ),
}


@pytest.mark.parametrize("kind", UNTRUTHS)
async def test_an_answer_that_is_not_the_truth_fails_the_run_and_changes_nothing(hub, rest_shop, kind):
    untruth, cause = UNTRUTHS[kind]
    client = await hub.start()
    follower = await client.follower()
    rest_shop.interfere = lambda request: untruth(rest_shop, request)
    run = await hub.run("reconcile")
    assert (run.state, cause in run.message) == ("failed", True), run.message
    with pytest.raises(Exception, match="the shop"):
        await hub.service.origin.hinted.refresh("products", [15], "test")
    assert await follower.news() == []
    status = str(await client.status())
    assert not any(secret in status for secret in (KEY, SECRET, APPLICATION_PASSWORD))


async def test_a_cache_that_ignores_the_query_is_noticed(hub, rest_shop):
    rest_shop.add_products(range(1000, 1300))

    def first_page_always(request):
        return is_product_page(request) and rest_shop.answer(request._replace(query=request.query | {"offset": "0"}))

    del hub.settings["shop"]["consumer_key"]
    rest_shop.interfere = first_page_always
    hub.service = await hub.open()
    assert "ignores the order or the page" in (await hub.run()).message
    addresses = [request.target for request in rest_shop.requests]
    assert len(set(addresses)) == len(addresses)


async def test_a_failed_pull_does_not_move_its_place(hub, rest_shop):
    hub.settings["shop"]["look_back_seconds"] = 1
    client = await hub.start()
    rest_shop.save(rest_shop.variations[113], price="3")
    time.sleep(3)
    rest_shop.interfere = lambda request: request.path.endswith("variations") and (503, {}, b"")
    assert (await hub.run()).state == "failed"
    rest_shop.interfere = lambda request: None
    await hub.run()
    assert await client.shows(112, price="3")


async def test_webhooks_refresh_through_the_api(hub, rest_shop):
    client = await hub.start()
    rest_shop.variations[999] = rest_shop.variations[113] | {"id": 999, "price": "1"}
    rest_shop.products[112]["variations"].append(999)
    rest_shop.lists["wp/v2/practitioners"][168]["status"] = "trash"
    await client.notify("products", [999])
    await client.deliver({"id": 168})
    await client.hints_done()
    assert await client.shows(112, price="1")
    assert await client.data(168, "practitioners") is None


async def test_a_notice_that_names_no_collection_brings_new_posts_of_each_type(hub, rest_shop):
    client = await hub.start()
    rest_shop.add_products([1000])
    profiles = rest_shop.lists["wp/v2/practitioners"]
    profiles[1001] = profiles[168] | {"id": 1001}
    await client.notify(None, [1000, 1001, 1002])
    await eventually(lambda: client.data(1000))
    await eventually(lambda: client.data(1001, "practitioners"))


async def test_a_sale_stays_secret_until_it_begins_and_then_arrives_with_no_edit(hub, rest_shop):
    starts = (datetime.now(UTC) + timedelta(seconds=4)).isoformat()[:19]
    rest_shop.products[20] |= {"sale_price": "1", "date_on_sale_from_gmt": starts, "date_on_sale_from": starts}
    client = await hub.start()
    assert await client.shows(20, sale_price="") or datetime.now(UTC).isoformat() > starts
    await eventually(lambda: client.shows(20, sale_price="1"))


async def test_one_odd_record_is_skipped_and_unexposed_fields_are_warned_of(hub, rest_shop):
    rest_shop.products[20]["dimensions"] = None
    rest_shop.products[21] |= {"price": 12.5, "stock_quantity": "3"}
    hub.settings["collections"]["practitioners"]["fields"] = ["city", "admin_notes"]
    client = await hub.start()
    assert await client.shows(21, price="12.5", stock_quantity=3)
    first, second = (await client.status())["warnings"]
    assert ("skipping 20" in first, "lacks the field admin_notes" in second) == (True, True)


async def test_new_settings_make_the_next_pull_read_everything(hub):
    await hub.start()
    await hub.stop()
    hub.settings["collections"]["practitioners"]["fields"] = ["city"]
    assert (await (await hub.start()).data(168, "practitioners"))["fields"] == {"city": "Αθήνα"}


def crashing_on(shop, is_broken, field="price"):
    """As a plugin does that fails while it works out a price or, with `id`, whatever is asked of the record."""

    def interfere(request):
        body = json.loads(shop.answer(request)[2])
        members = body if isinstance(body, list) else [body]
        return any(field in one and is_broken(one["id"]) for one in members) and error(500, "internal_server_error")

    return interfere


@pytest.mark.parametrize("job", ["incremental", "sweep", "reconcile"])
async def test_a_product_that_crashes_php_holds_up_no_other(hub, rest_shop, job):
    follower = await (await hub.start()).follower()
    rest_shop.interfere = crashing_on(rest_shop, lambda product_id: product_id in (20, 21))
    rest_shop.save(rest_shop.products[20], price="1")
    rest_shop.save(rest_shop.products[21], status="draft")
    rest_shop.save(rest_shop.products[22], price="2")
    run = await hub.run(job)
    assert (run.state, [skip.id for skip in run.progress.skips]) == ("done", [20])
    assert await follower.news() == [-21, 22]


async def test_a_product_that_crashes_even_a_listing_of_ids_holds_up_no_other(hub, rest_shop):
    follower = await (await hub.start()).follower()
    rest_shop.interfere = crashing_on(rest_shop, lambda record_id: record_id in (70, 113), "id")
    rest_shop.save(rest_shop.products[70], price="1")
    rest_shop.save(rest_shop.variations[113], price="1")
    rest_shop.save(rest_shop.products[21], status="draft")
    run = await hub.run()
    assert (run.state, await follower.news()) == ("done", [-21])
    assert "see its PHP error log" in run.progress.notes[0]
    run = await hub.run("sweep")
    assert (run.state, {skip.id for skip in run.progress.skips}, await follower.news()) == ("done", {70, 112}, [])


@pytest.mark.parametrize("field", ["price", "id"])
async def test_a_shop_that_crashes_on_every_product_fails_the_run(hub, rest_shop, field):
    await hub.start()
    rest_shop.interfere = crashing_on(rest_shop, lambda _: True, field)
    assert (await hub.run("reconcile")).state == "failed"
    assert len(rest_shop.requests) < 200


async def test_variations_and_terms_that_a_listing_lacks_are_asked_for_by_id(hub, rest_shop):
    follower = await (await hub.start()).follower()
    for member in (
        rest_shop.variations[113],
        rest_shop.variations[120],
        rest_shop.lists["wc/v3/products/categories"][16],
    ):
        member["forbidden"] = True
    del rest_shop.variations[127]
    rest_shop.interfere = lambda request: request.path.endswith("/120") and error(403, "woocommerce_rest_cannot_view")
    run = await hub.run("reconcile")
    assert ([skip.id for skip in run.progress.skips], await follower.news()) == ([119], [126])


async def test_a_field_allowed_for_an_unfinished_read_is_withdrawn_with_the_setting(hub, rest_shop):
    await hub.start()
    await hub.stop()
    hub.settings["collections"]["products"] = {"fields": ["_supplier_cost"]}
    rest_shop.interfere = lambda request: is_product_page(request) and request.query["offset"] != "0" and (503, {}, b"")
    assert "fields" in await (await hub.start()).data(15)
    await hub.stop()
    del hub.settings["collections"]["products"]
    rest_shop.interfere = lambda request: None
    client = await hub.start()
    assert "fields" not in await client.data(15)


async def test_a_shop_that_keeps_cutting_reads_short_is_filled_by_the_retries(hub, rest_shop):
    hub.settings["sync"]["retry_seconds"] = 0.1
    hub.settings["shop"]["connections"] = 2
    rest_shop.add_products(range(1000, 1600))
    pages = itertools.count(1)
    rest_shop.interfere = lambda request: is_product_page(request) and next(pages) % 4 == 0 and error(403, "too_many")
    client = await hub.start()

    async def is_filled():
        return (await client.status())["collections"]["products"]["lag_seconds"] is not None

    await eventually(is_filled)
    assert (await client.follower()).records.keys() == rest_shop.public_ids()


async def test_a_blocked_webhooks_route_is_only_a_warning(hub, rest_shop):
    rest_shop.interfere = lambda request: request.path.endswith("/webhooks") and (403, {}, b"<h1>Blocked</h1>")
    status = await (await hub.start()).status()
    assert (status["healthy"], "webhooks can't be checked" in status["warnings"][0]) == (True, True)


async def test_a_sweep_that_finds_a_match_counts_as_a_newer_read(hub, rest_shop, monkeypatch):
    client = await hub.start()
    price, rest_shop.products[20]["price"] = rest_shop.products[20]["price"], "777"
    has_read = Pause(monkeypatch, RestReader, "page")
    older = asyncio.create_task(hub.run("reconcile"))
    await has_read.reached()
    rest_shop.products[20]["price"] = price
    await hub.run("sweep")
    has_read.release()
    await older
    assert await client.shows(20, price=price)


async def test_the_fault_that_is_named_is_not_the_404_of_trying_pretty_permalinks(hub, rest_shop):
    rest_shop.plain_permalinks = True
    rest_shop.interfere = lambda request: "rest_route" in request.query and old_copy(rest_shop, request, Age=300)
    hub.service = await hub.open()
    assert "from a cache" in (await hub.run()).message


async def test_a_products_extra_taxonomies_are_asked_for_by_id_when_their_listing_lacks_it(hub, rest_shop):
    rest_shop.objects["wp/v2/types/product"] = {"rest_base": "product"}
    rest_shop.lists["wp/v2/product"] = {
        product_id: {"id": product_id, "region": [44], "forbidden": product_id == 20}
        for product_id in rest_shop.products
    }
    hub.settings["collections"]["products"] = {"taxonomies": ["region"]}
    client = await hub.start()
    for product_id in (20, 21):
        (term,) = (await client.data(product_id))["terms"]["region"]
        assert (term["id"], [ancestor["id"] for ancestor in term["ancestors"]]) == (44, [42])
