"""The grocer's two imports: what each owns, and what neither may undo."""

import csv
import io
import json
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from shopsync.features.imports.feature import ImportFeature
from shopsync.wordpress.slugs import slugify
from tests.support.client import Follower, eventually
from tests.support.grocery import EXAMPLE, FILES, Grocer, article, catalogue_text, counts, gtin, item, pos_text, remarks
from tests.support.shop import recording
from tests.support.site import ImageHost

DAY = 86400
WARSAW = ZoneInfo("Europe/Warsaw")


def promotion(price="8,00", **more):
    return {"Cena": price, "@od": "2026-07-01", "@do": "2035-10-28", **more}


def test_the_example_gives_the_expected_shop_and_then_writes_nothing(grocer, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOPSYNC_SHOP__DATABASE_URL", grocer.shop.url)
    monkeypatch.setenv("SHOPSYNC_DATA_DIR", str(tmp_path / "data"))
    grocer.hub.config = lambda: EXAMPLE

    def both():
        done = [grocer.hub.command("import", name.split(".")[0], FILES / name, "--json") for name in files]
        assert [one.returncode for one in done] == [0, 0], done
        return [{k: v for k, v in json.loads(one.stdout)["progress"]["imported"]["rows"].items() if v} for one in done]

    files, expected = ("catalogue.csv", "pos.xml"), recording("imports/expected.json")
    assert both() == [{"created": 30, "rejected": 1}, {"created": 1, "updated": 30, "warnings": 6}]
    for code, wanted in expected["by_gtin"].items():
        found = {
            "name": grocer.title(code),
            "category": grocer.terms(code).pop(),
            "tags": sorted(grocer.terms(code, "product_tag")),
            "regular_price": grocer.meta(code, "_regular_price"),
            "stock": int(grocer.meta(code, "_stock")),
            "sale_price": grocer.meta(code, "_sale_price"),
            "sale_from": int(grocer.meta(code, "_sale_price_dates_from") or 0),
            "sale_to": int(grocer.meta(code, "_sale_price_dates_to") or 0),
            "promo": min(map(slugify, grocer.terms(code, "pa_promo")), default=None),
        }
        assert found | {"sale_price": None, "promo": None} | wanted == found
        assert grocer.meta(code, "_price") == wanted.get("sale_price", wanted["regular_price"])
    assert [grocer.id_of(code) for code in expected["not_created"]] == [None]

    record = json.loads(grocer.hub.command("record", "products", grocer.id_of("5910100000051"), "--json").stdout)
    assert (record["data"]["price"], record["data"]["stock_quantity"]) == ("1441.25", 28)

    before = grocer.shop.checksums()
    assert both() == [{"unchanged": 30, "rejected": 1}, {"unchanged": 31, "warnings": 6}]
    assert grocer.shop.checksums() == before


async def test_a_server_takes_a_file_from_its_folder_and_serves_it_at_once(writable_shop, redis, make_hub):
    grocer = Grocer(make_hub(writable_shop, redis))
    client = await grocer.hub.start()
    follower = Follower(client)
    await follower.poll()
    (grocer.incoming / "catalogue.csv").write_text(catalogue_text([article(1)]))
    assert (await client.start_job("import:catalogue")).status_code == 202

    async def has_arrived():
        await follower.poll()
        return any(record["name"] == "Żurek śląski 1" for record in follower.records.values())

    await eventually(has_arrived)
    assert (await client.status())["imports"]["catalogue"]["last_file"] == "catalogue.csv"


async def test_each_import_changes_only_what_it_owns(grocer):
    await grocer.catalogue([article(1, Marka="Łąka", Opis="Stary")])
    await grocer.pos([item(1, CenaJednostkowa="24,5")])
    run = await grocer.catalogue([article(1, Nazwa="Nowa", Cena="99,00", Marka="", Opis="")])
    await grocer.pos([item(1, Cena=None, Stan="7")])

    assert counts(run) == {"updated": 1}
    assert (grocer.title(1), grocer.terms(1, "product_brand")) == ("Nowa", {"Łąka"})
    assert grocer.shop.column(grocer.id_of(1), "post_content") == "Stary"
    assert [grocer.meta(1, key) for key in ("_price", "_stock", "_unit_price", "_sku")] == ["12.00", "7", "24.5", None]


async def test_terms_that_staff_added_are_kept(grocer):
    await grocer.catalogue([article(1, Cechy="vegan,frozen")])
    grocer.link(1, "outdoor")
    grocer.link(1, "organic")
    await grocer.catalogue([article(1, Kategoria="Żywność > Mrożonki", Cechy="frozen")])
    assert (grocer.terms(1), grocer.terms(1, "product_tag")) == ({"Mrożonki", "Outdoor"}, {"frozen", "organic"})


async def test_images_are_fetched_once_and_a_pim_keeps_its_title_and_image(grocer):
    async def run(name, image):
        rows = [article(n, Nazwa=name, Opis=name, Zdjęcia=f"{host.address}/{image}.png") for n in (1, 2)]
        rows[0]["Zdjęcia"] += ", http://elsewhere.example/a.png"
        return await grocer.run("catalogue", catalogue_text(rows, [*rows[0], "Marka", "Cechy"]))

    with ImageHost() as host:
        grocer.hub.settings["shop"] |= {"uploads_dir": "incoming", "image_hosts": [host.address.partition("//")[2]]}
        assert "not in image_hosts" in remarks(await run("First", "a"), "warning")[2]
        first = grocer.meta(2, "_thumbnail_id")
        assert grocer.meta(1, "_thumbnail_id") == first
        assert (grocer.incoming / grocer.shop.meta(first, "_wp_attached_file")).exists()
        grocer.shop.set_meta(grocer.id_of(2), _pim_enriched="1")
        await run("Second", "b")
        assert counts(await run("Second", "b")) == {"unchanged": 2, "warnings": 1}
        assert [request.path for request in host.requests] == ["/a.png", "/b.png"]
    assert (grocer.title(1), grocer.title(2), grocer.meta(2, "_thumbnail_id")) == ("Second", "First", first)
    assert grocer.meta(1, "_thumbnail_id") != first
    assert grocer.shop.column(grocer.id_of(2), "post_content") == "Second"


async def test_a_figure_that_has_not_changed_does_not_undo_a_web_sale(grocer):
    await grocer.pos([item(1), item(2)])
    grocer.shop.set_meta(grocer.id_of(1), _stock=8)
    grocer.shop.set_meta(grocer.id_of(2), _stock=50)
    await grocer.pos([item(1, Cena="13,00"), item(2)])
    assert [grocer.meta(1, "_stock"), grocer.meta(1, "_price"), grocer.meta(2, "_stock")] == ["8", "13.00", "10"]
    await grocer.pos([item(1, Stan="8,000"), item(2, Stan="0,750")])  # the till has booked the sale
    assert [grocer.meta(1, "_stock"), grocer.meta(2, "_stock_status")] == ["8", "outofstock"]


@pytest.mark.parametrize("is_hpos", [True, False])
async def test_orders_that_the_till_has_not_booked_are_subtracted(grocer, is_hpos):
    def order(order_id, status, product, quantity, **meta):
        meta |= {"_product_id": product, "_qty": quantity}
        rows = ", ".join(f"({order_id}, '{key}', '{value}')" for key, value in meta.items())
        shop.sql(
            f"INSERT INTO wp_wc_orders (id, type, status) VALUES ({order_id}, 'shop_order', 'wc-{status}')"
            if is_hpos
            else f"INSERT INTO wp_posts (ID, post_type, post_status) VALUES ({order_id}, 'shop_order', 'wc-{status}')"
        )
        shop.sql(
            f"INSERT INTO wp_woocommerce_order_items VALUES ({order_id}, '', 'line_item', {order_id});"
            f" INSERT INTO wp_woocommerce_order_itemmeta (order_item_id, meta_key, meta_value) VALUES {rows}"
        )

    shop = grocer.shop
    grocer.add_order_tables()
    storage = "('woocommerce_custom_orders_table_enabled', '{}')".format("yes" if is_hpos else "no")
    shop.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES {storage}")
    order(9001, "processing", 15, 2)
    order(9002, "on-hold", 15, 3, _restock_refunded_items=2)
    order(9003, "completed", 15, 4)
    order(9004, "processing", 112, 5, _variation_id=113)
    items = [item(1, EAN=None, Kod=sku, Stan="20", Cena=None) for sku in ("SKU-0002", "VAR-1-1", "VAR-1-2")]
    order(9005, "processing", 0, 6)  # a line with no product
    assert counts(await grocer.pos([*items, item(2)])) == {"updated": 3, "created": 1}
    assert [shop.meta(post_id, "_stock") for post_id in (15, 113, 114, grocer.id_of(2))] == ["17", "15", "20", "10"]
    assert counts(await grocer.pos(items)) == {"unchanged": 3}
    # The figure had this order in it already.
    shop.sql(f"DELETE FROM {'wp_wc_orders' if is_hpos else 'wp_posts'} WHERE id = 9001")
    await grocer.pos(items)
    assert shop.meta(15, "_stock") == "19"


async def test_a_promotion_follows_the_till_and_an_unknown_symbol_clears_the_attribute(grocer):
    async def state(offer):
        run = await grocer.pos([item(1, Promocja=offer)])
        declared = "pa_promo" in (grocer.meta(1, "_product_attributes") or "")
        badges = grocer.terms(1, "pa_promo")
        assert declared == bool(badges)
        return grocer.meta(1, "_price"), badges, list(remarks(run, "warning").values())[:1]

    offer = promotion(NajnizszaCena="11,50")
    assert await state(offer | {"@symbol": "TYDZ"}) == ("8.00", {"Weekly deal"}, [])
    assert await state(offer | {"@symbol": "2w1", "Cena": None}) == ("12.00", {"Two for one"}, [])
    assert await state(offer | {"@symbol": "<b>Okazja</b>"}) == ("8.00", set(), [])
    assert grocer.meta(1, "_lowest_price_30_days") == "11.50"
    assert await state(offer | {"Cena": "15,00", "@symbol": "TYDZ"}) == (
        "12.00",
        set(),
        ["its sale price of 15.00 is not below its price, and is not taken"],
    )
    await state(offer | {"@symbol": "TYDZ"})
    assert await state(None) == ("12.00", set(), [])
    assert [grocer.meta(1, key) for key in ("_sale_price", "_sale_price_dates_to", "_lowest_price_30_days")] == [
        None
    ] * 3


async def test_a_sale_holds_to_its_last_second_and_ends_with_no_edit(grocer):
    def local(seconds):
        return f"{datetime.fromtimestamp(seconds, WARSAW):%Y-%m-%d %H:%M:%S%z}"

    await grocer.pos(
        [item(1, Promocja=promotion(**{"@do": "2035-10-28"})), item(2, Promocja=promotion(**{"@do": "2035-03-25"}))]
    )
    # The clocks change on both days.
    for number, last_second in (
        (1, datetime(2035, 10, 28, 22, 59, 59, 0, UTC)),
        (2, datetime(2035, 3, 25, 21, 59, 59, 0, UTC)),
    ):
        assert grocer.meta(number, "_sale_price_dates_to") == str(int(last_second.timestamp()))

    client, now = await grocer.hub.start(), int(time.time())
    offers = {1: {"@do": local(now + 2)}, 2: {"@od": local(now + 3)}}
    await grocer.pos([item(n, Promocja=promotion(**dates, **{"@symbol": "TYDZ"})) for n, dates in offers.items()])

    def state():
        return [(grocer.meta(n, "_price"), grocer.terms(n, "pa_promo")) for n in offers]

    on_sale, regular = ("8.00", {"Weekly deal"}), ("12.00", set())
    assert state() == [on_sale, regular] or time.time() > now + 2
    await eventually(lambda: state() == [regular, on_sale])
    assert time.time() >= now + 3

    async def is_on_the_feed():
        return (await client.get(f"/feed/products/{grocer.id_of(1)}")).json()["data"]["price"] == "12.00"

    await eventually(is_on_the_feed)
    await client.hints_done()
    assert (await client.status())["collections"]["products"]["last_webhook_at"] is None


async def test_the_prior_price_comes_from_our_own_history_once_that_is_30_days_long(grocer, monkeypatch):
    async def on_day(day, price, offer=None):
        monkeypatch.setattr("shopsync.writer.batch.time", type("Clock", (), {"time": lambda: began + day * DAY}))
        run = await grocer.pos([item(1, Cena=price, Promocja=offer)])
        return grocer.meta(1, "_lowest_price_30_days") or min(remarks(run, "warning").values(), default=None)

    began = time.time()
    await on_day(0, "9,00")
    assert "under 30 days: none is claimed" in await on_day(5, "12,00", promotion("7,00"))
    assert await on_day(8, "11,00") is None
    await on_day(20, "13,00")
    assert await on_day(37, "13,00", promotion("10,00")) == "7.00"
    await on_day(37.5, "13,00")
    # The window ends where the reduction starts: not today, and not at a date from before it was written.
    assert await on_day(68, "13,00", promotion("10,50")) == "13.00"
    assert await on_day(120, "14,00", promotion("10,50", **{"@do": "2036-01-01"})) == "13.00"
    assert await on_day(121, "14,00", promotion("9,00")) == "10.50"
    await on_day(122, "12,00")
    starts = f"{datetime.fromtimestamp(began + 160 * DAY, UTC):%Y-%m-%d}"
    assert await on_day(123, "12,00", promotion("10,00", **{"@od": starts})) == "12.00"
    grocer.shop.set_meta(grocer.id_of(1), _regular_price="11.00", _price="11.00")  # by staff, at some time
    assert await on_day(150, "12,00", promotion("10,00", **{"@od": starts})) == "11.00"
    # Set and changed back between two runs, as the plugin notes it. The first is too long before the start.
    former = f"{began + 125 * DAY:.0f}:6 {began + 151 * DAY:.0f}:10.40 {began + 152 * DAY:.0f}:12.00"
    grocer.shop.set_meta(grocer.id_of(1), _shopsync_former_prices=former)
    assert await on_day(153, "12,00", promotion("10,00", **{"@od": starts})) == "10.40"
    # Another, after the last run before the sale began.
    grocer.shop.set_meta(grocer.id_of(1), _shopsync_former_prices=f"{former} {began + 154 * DAY:.0f}:10.20")
    assert await on_day(161, "12,00", promotion("10,00", **{"@od": starts})) == "10.20"


async def test_a_price_that_we_set_and_took_back_between_two_runs_counts_as_prior(grocer, monkeypatch):
    grocer.imports["catalogue"]["fields"]["regular_price"] = grocer.imports["pos"]["fields"].pop("regular_price")
    del grocer.imports["catalogue"]["on_create"]["regular_price"], grocer.imports["pos"]["archive"]
    await grocer.catalogue([article(number) for number in (1, 2, 3, 4)])
    await grocer.pos([item(number) for number in (1, 2, 3)])
    later = time.time() + 40 * DAY
    monkeypatch.setattr("shopsync.writer.batch.time", type("Clock", (), {"time": lambda: later}))

    async def price(number, price):
        return await grocer.catalogue([article(at, Cena=price if at == number else "10,00") for at in (1, 2, 3, 4)])

    await price(4, "9,40")
    await price(1, "9,10")
    await grocer.undo(await price(2, "9,20"))
    await grocer.undo(await grocer.pos([item(1), item(2), item(3, Promocja=promotion("9,30"))]))
    await price(0, "")
    await grocer.pos([item(number, Promocja=promotion()) for number in (1, 2, 3)])
    assert [grocer.meta(number, "_lowest_price_30_days") for number in (1, 2, 3)] == ["9.10", "9.20", "9.30"]
    assert [grocer.meta(number, "_shopsync_former_prices") for number in (1, 4)] == [f"{int(later)}:9.10", None]


async def test_a_dry_run_shows_each_field_and_writes_nothing(grocer):
    await grocer.pos([item(1)])
    before = grocer.shop.checksums()
    run = await grocer.pos(
        [item(1, Cena="13,50", Stan="4"), item(2, Promocja=promotion(**{"@symbol": "TYDZ"}))], dry_run=True
    )
    assert grocer.shop.checksums() == before
    assert counts(run) == {"created": 1, "updated": 1, "warnings": 1}
    shown = {(one.title, one.field): (one.before, one.after) for one in run.progress.differences}
    assert shown["ŻUREK 1", "_regular_price"] == ("12.00", "13.50")
    assert shown["ŻUREK 1", "_stock"] == ("10", "4")
    assert (shown["ŻUREK 2", "_price"], shown["ŻUREK 2", "pa_promo"]) == ((None, "8.00"), (None, "Weekly deal"))
    assert len(await (await grocer.service()).features.named(ImportFeature, "pos").files.all()) == 1


async def test_an_import_can_be_undone_and_made_again(grocer):
    await grocer.pos([item(1)])
    run = await grocer.pos([item(1, Cena="14,00", Stan="3"), item(2)])
    assert (await grocer.undo(run)).state == "done"
    assert [grocer.meta(1, "_price"), grocer.meta(1, "_stock")] == ["12.00", "10"]
    assert grocer.shop.column(grocer.id_of(2), "post_status") == "draft"
    await grocer.run("pos", replay=run.progress.imported.file_id)
    assert [grocer.meta(1, "_stock"), grocer.shop.column(grocer.id_of(2), "post_status")] == ["3", "publish"]


def test_the_report_is_a_csv_in_which_text_stays_text(grocer, tmp_path):
    grocer.imports["catalogue"]["match"]["sku"] = "Kod"
    rows = [article(1, Kod="A"), article(2, Kod="=1+1", Cena="@SUM(A1)"), article(3, Kod="1-12", Cena="0")]
    file = grocer.save(catalogue_text(rows, [*rows[0], "Marka", "Cechy", "Opis"]))
    done = grocer.hub.command("import", "catalogue", file, "--report", tmp_path / "report.csv")
    assert done.returncode == 0
    assert 'line 3: rejected: Cena: "@SUM(A1)" is not a number' in done.stdout
    report = (tmp_path / "report.csv").read_text(encoding="utf-8-sig")
    assert list(csv.reader(io.StringIO(report))) == [
        ["line", "outcome", "gtin", "sku", "product_id", "reason"],
        ["3", "rejected", f"'{gtin(2)}", "'=1+1", "", 'Cena: "@SUM(A1)" is not a number'],
        ["4", "rejected", f"'{gtin(3)}", "'1-12", "", "it is new, and has no sensible price"],
    ]
    assert grocer.hub.command("report", 1).stdout == f"\ufeff{report}"
    assert "3 rows" in grocer.hub.command("files", "catalogue").stdout
    assert grocer.hub.command("files", "catalogue", 1).stdout == file.read_text()
    one_item = grocer.save(pos_text([item(1, Cena="0")]).encode("iso-8859-2"), "pos.xml")
    assert ": 1 updated, 1 warning\n" in grocer.hub.command("import", "pos", one_item).stdout
    assert grocer.hub.command("files", "pos").stdout.endswith(": 1 row\n")
    for arguments, message in (
        (("import", "stock", file), "there are catalogue, pos"),
        (("import", "pos", tmp_path / "none.xml"), "No such file"),
        (("import", "pos", "--replay", 1), "pos keeps no file 1"),
    ):
        done = grocer.hub.command(*arguments)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


async def test_a_second_barcode_or_the_tills_own_code_makes_no_twin(grocer):
    await grocer.catalogue([article(1)])
    await grocer.pos([item(1), item(2, EAN=[gtin(2), gtin(3)])])
    assert counts(await grocer.catalogue([article(1), article(3)])) == {"updated": 1, "unchanged": 1}
    assert counts(await grocer.pos([item(1, EAN=None, Stan="4")])) == {"updated": 1}
    assert counts(await grocer.pos([item(4, Kod="POS-1")])) == {"created": 1}  # an old code for a new article
    assert (grocer.meta(1, "_stock"), grocer.title(2)) == ("4", "Żurek śląski 3")


async def test_a_sale_price_of_0_is_no_sale(grocer):
    del grocer.imports["pos"]["promotion"]
    grocer.imports["pos"]["fields"]["sale_price"] = "Promo"
    await grocer.pos([item(1, Promo="9,00"), item(2, Promo="0,00")])
    assert [grocer.meta(number, "_price") for number in (1, 2)] == ["9.00", "12.00"]
    await grocer.pos([item(1, Promo="0"), item(2, Promo="0,001")])
    assert [grocer.meta(number, "_price") for number in (1, 2)] == ["12.00", "12.00"]
