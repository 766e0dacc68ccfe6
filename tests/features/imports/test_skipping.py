"""A row is skipped only if planning it would do nothing."""

import random
import re
import time
from types import SimpleNamespace

import pytest

from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.app.cli.importing import import_file
from shopsync.core.errors import UnavailableError
from shopsync.features.imports.apply.plan import RowPlan
from shopsync.features.imports.report import remarks_of
from shopsync.features.imports.skip.skipper import RowSkipper
from shopsync.writer.source_keys import SourceKeyIndex
from tests.support.grocery import COLUMNS, Grocer, article, catalogue_text, counts, item, pos_text, table
from tests.support.modes import thorough
from tests.support.orders import DatabaseCheckout
from tests.support.site import WritableSite

DAY = 86400
LOOKUP = "wp_wc_product_meta_lookup"
NUMBERS = (1, 2, 3)
ITEMS = [item(number) for number in NUMBERS]
PRICES = {"match": {"sku": "sku"}, "creates": False, "fields": {"regular_price": "price", "stock_quantity": "stock"}}


@pytest.fixture
def planned(monkeypatch):
    """Gives the lines of the rows that have been planned since it was last called."""
    lines, plan = set(), RowPlan.__call__

    def noting(self, batch, rows):
        lines.update(row.line for row in rows)
        return plan(self, batch, rows)

    def take():
        taken = sorted(lines - {None})
        lines.clear()
        return taken

    monkeypatch.setattr(RowPlan, "__call__", noting)
    return take


@pytest.fixture
def clock(monkeypatch):
    """It stands still for the writer and for receipts, until `now` is changed."""
    clock = SimpleNamespace(now=int(time.time()), time=lambda: clock.now)
    for module in ("writer.batch", "features.imports.skip.skipper"):
        monkeypatch.setattr(f"shopsync.{module}.time", clock)
    return clock


@pytest.fixture
async def till(grocer, planned):
    """Imports items, and gives the numbers of those that were planned. The products have their receipts already."""

    async def run(items=ITEMS, **options):
        planned()
        run.last = await grocer.pos(items, **options)
        return [line - 2 for line in planned()]

    grocer.shop.keep_only(0)
    await grocer.catalogue([article(number) for number in NUMBERS])
    assert await run() == [1, 2, 3]
    return run


def offer(starts, ends, **more):
    days = (time.strftime("%Y-%m-%d", time.gmtime(time.time() + days * DAY)) for days in (starts, ends))
    return dict(zip(("@od", "@do"), days, strict=True)) | {"Cena": "9,00", "NajnizszaCena": "11,00", **more}


def variation_skus(shop):
    """Of one variable product."""
    rows = shop.sql(
        "SELECT sku, ID, post_parent FROM wp_wc_product_meta_lookup JOIN wp_posts ON ID = product_id"
        " WHERE post_type = 'product_variation' AND post_status = 'publish' AND sku <> '' ORDER BY post_parent, ID"
    )
    return {sku: int(post_id) for sku, post_id, parent in rows if parent == rows[0][2]}, int(rows[0][2])


async def test_the_very_next_file_plans_only_its_new_rows_in_any_order(grocer, till):
    assert await till(ITEMS[::-1]) == []
    assert counts(till.last) == {"unchanged": 3}
    changed = [item(1), item(2, Cena="12,50", Stan="0"), item(3, Promocja=offer(-5, 5))]
    assert await till(changed) == [2, 3]
    assert counts(till.last) == {"unchanged": 1, "updated": 2}
    assert await till(changed) == []
    assert await till(ITEMS, dry_run=True) == [2, 3]
    assert await till(changed) == []


async def test_the_file_wins_its_fields_back_from_silent_edits(grocer, till):
    shop, (one, two, three) = grocer.shop, map(grocer.id_of, NUMBERS)
    shop.set_price(one, "1")
    shop.set_meta(two, _stock="99")
    shop.sql(f"UPDATE wp_wc_product_meta_lookup SET min_price = 5 WHERE product_id = {three}")
    assert await till() == [1, 2, 3]
    assert (grocer.meta(1, "_price"), grocer.meta(2, "_stock")) == ("12.00", "10")
    assert shop.value(f"SELECT min_price FROM wp_wc_product_meta_lookup WHERE product_id = {three}") == 12
    shop.set_meta(one, _views="7")
    grocer.link(2, "outofstock")
    shop.set_post(three, post_status="draft")
    assert await till() == [2, 3]
    assert grocer.terms(2, "product_visibility") == set()


async def test_an_edit_just_after_the_write_is_not_taken_for_what_the_write_left(grocer, till, monkeypatch):
    note, changed = RowSkipper.note, [item(1, Cena="13,00"), *ITEMS[1:]]

    def edit_first(*arguments):
        grocer.shop.set_price(grocer.id_of(1), "14")
        note(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(RowSkipper, "note", edit_first)
        await till(changed)
    assert await till(changed) == [1]
    assert grocer.meta(1, "_price") == "13.00"


async def test_a_row_is_planned_for_as_long_as_an_order_for_its_product_is_open(grocer, till):
    checkout = DatabaseCheckout(grocer.shop)
    order = checkout.sell(grocer.id_of(1), 2)
    booked = [item(1, Stan="8"), *ITEMS[1:]]
    assert await till(booked) == await till(booked) == [1]
    assert grocer.meta(1, "_stock") == "6"
    checkout.complete(order)
    assert await till(booked) == [1]
    assert grocer.meta(1, "_stock") == "8"
    assert await till(booked) == []
    checkout.set_stock(grocer.id_of(2), 12)  # An order of 2 then leaves the product as its receipt has it.
    checkout.sell(grocer.id_of(2), 2, ago=3600)
    assert await till(booked) == [2]
    assert grocer.meta(2, "_stock") == "8"


async def test_a_receipt_ends_when_a_sale_starts_or_ends_or_the_clock_goes_back(clock, grocer, till):
    items = [item(1, Promocja=offer(3, 6)), *ITEMS[1:]]
    await till(items)
    for days, expected, price in ((1, [], "12.00"), (3, [1], "9.00"), (1, [], "9.00"), (3, [1], "12.00")):
        clock.now += days * DAY
        assert (await till(items), grocer.meta(1, "_price")) == (expected, price)
    clock.now -= 4 * DAY
    assert (await till(items), grocer.meta(1, "_price")) == ([1, 2, 3], "9.00")


async def test_a_clock_that_is_put_back_during_a_run_voids_its_receipts(clock, grocer, till, monkeypatch):
    items, note, right = [item(1, Promocja=offer(0, 3)), *ITEMS[1:]], RowSkipper.note, clock.now

    def put_back(*arguments):
        note(*arguments)
        clock.now = right

    clock.now += 10 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(RowSkipper, "note", put_back)
        await till(items)
    assert grocer.meta(1, "_price") == "12.00"
    assert (await till(items), grocer.meta(1, "_price")) == ([1, 2, 3], "9.00")


async def test_other_settings_options_terms_or_another_version_void_every_receipt(grocer, till, monkeypatch):
    changes = (
        lambda: grocer.imports["catalogue"].update(archive=[]),
        lambda: grocer.shop.set_option("woocommerce_notify_no_stock_amount", "1"),
        lambda: grocer.shop.sql("UPDATE wp_terms SET name = 'Zupki' WHERE name = 'Zupy'"),
        lambda: monkeypatch.setattr("shopsync.features.imports.skip.surroundings.version", lambda name: "99"),
    )
    for change in changes:
        change()
        assert (await till(), await till()) == ([1, 2, 3], [])


async def test_warnings_and_rejections_are_reported_for_every_file(grocer, till):
    items = [item(1, Promocja=offer(-1, 1, Cena="50,00")), item(2, Cena="0,001"), item(3), item(3, Stan="4")]
    for _ in range(3):
        await till(items)
        assert (counts(till.last)["warnings"], counts(till.last)["rejected"]) == (2, 2)


async def test_an_undo_or_a_restored_store_or_shop_leaves_no_row_wrongly_skipped(grocer, till):
    dearer = [item(number, Cena="13,00") for number in NUMBERS]
    store = grocer.hub.back_up()
    grocer.shop.sql("CREATE TABLE backup LIKE wp_postmeta; INSERT INTO backup SELECT * FROM wp_postmeta")
    await till(dearer)
    await grocer.undo(till.last)
    assert await till(dearer) == [1, 2, 3]
    grocer.shop.sql("DELETE FROM wp_postmeta; INSERT INTO wp_postmeta SELECT * FROM backup")
    assert (await till(dearer), grocer.meta(1, "_price")) == ([1, 2, 3], "13.00")
    grocer.hub.restore(store)
    assert (await till(), grocer.meta(1, "_price")) == ([1, 2, 3], "12.00")


async def test_a_run_that_dies_before_the_shop_commits_leaves_no_receipt(grocer, till, monkeypatch):
    async def die(*arguments):
        raise UnavailableError("the connection is lost")

    dearer = [item(number, Cena="13,00") for number in NUMBERS]
    with monkeypatch.context() as patch:
        patch.setattr(SourceKeyIndex, "announce", die)  # It comes after the store's commit.
        await till(dearer, state="failed")
    assert grocer.meta(1, "_price") == "12.00"
    assert (await till(dearer), grocer.meta(1, "_price")) == ([1, 2, 3], "13.00")


async def test_another_product_with_the_same_id_and_barcode_is_written(grocer, till):
    post_id = grocer.id_of(1)
    grocer.shop.sql(f"DELETE FROM wp_postmeta WHERE post_id = {post_id} AND meta_key <> '_global_unique_id'")
    assert (await till(), grocer.meta(1, "_price"), grocer.meta(1, "_stock")) == ([1], "12.00", "10")


async def test_a_resync_and_the_first_file_after_a_day_audit_every_product(grocer, till, planned, monkeypatch):
    def damage():
        grocer.shop.sql(f"UPDATE {LOOKUP} SET tax_status = 'wrong'")

    def taxed():
        return grocer.shop.value(f"SELECT tax_status FROM {LOOKUP} WHERE product_id = {grocer.id_of(1)}")

    damage()
    service = await grocer.service()
    await run_to_end(service, await actions_of(service).resync("import:pos"))
    assert (len(planned()), taxed()) == (3, "taxable")
    assert await till() == []
    right = time.time
    monkeypatch.setattr("shopsync.features.imports.file_import.time", SimpleNamespace(time=lambda: right() + DAY))
    damage()
    assert (await till(), taxed()) == ([1, 2, 3], "taxable")
    assert await till() == []


async def test_the_gate_counts_skipped_rows_and_a_harmless_row_ends_a_hold(grocer, till):
    items = [item(number) for number in range(1, 61)]
    await grocer.catalogue([article(number) for number in range(1, 61)])
    await till(items)

    def slashed(count):
        return [item(number, Cena="0,12") for number in range(1, count + 1)] + items[count:]

    assert await till(slashed(30), state="held") == list(range(1, 31))
    assert "30 of 60" in till.last.message
    held = till.last
    assert await till(items) == list(range(1, 31))
    assert (await (await grocer.service()).runs.get(held.id)).state == "cancelled"
    assert grocer.hub.store_sql("SELECT 1 FROM gate_suspects") == []


async def test_a_product_and_its_variations_are_skipped_together_or_not_at_all(grocer, planned):
    grocer.hub.settings["imports"] = {"prices": PRICES}
    skus, parent = variation_skus(grocer.shop)

    async def run(first_price="20"):
        prices = [first_price] + ["21"] * (len(skus) - 1)
        await grocer.run("prices", table(("sku", "price", "stock"), *zip(skus, prices, "5" * len(skus), strict=True)))
        return len(planned())

    assert [await run(), await run(), await run("19"), await run("19")] == [len(skus), 0, len(skus), 0]
    before = grocer.shop.meta(parent, "_price")
    grocer.shop.set_meta(parent, _price="1")
    assert (await run("19"), grocer.shop.meta(parent, "_price")) == (len(skus), before)
    grocer.shop.set_post(added := grocer.shop.add_post("product_variation", "added", _price="3"), post_parent=parent)
    assert (await run("19"), grocer.shop.meta(parent, "_price")) == (len(skus), f"3 {before}")
    grocer.shop.delete([added])
    assert (await run("19"), grocer.shop.meta(parent, "_price")) == (len(skus), before)


async def test_texts_and_terms_are_skipped_once_they_have_changed_nothing_but_a_failed_image_is_not(grocer, planned):
    rows = [article(1), article(2, Opis="Zażółć")]
    lines = []
    for _ in range(3):
        await grocer.catalogue(rows)
        lines.append(planned())
    assert lines == [[2, 3], [2, 3], []]
    grocer.shop.set_post(grocer.id_of(2), post_content="Other")
    with_image = [rows[0] | {"Zdjęcia": "http://127.0.0.1/1.png"}, rows[1]]
    for _ in range(2):
        run = await grocer.run("catalogue", catalogue_text(with_image, (*COLUMNS, "Zdjęcia")).encode("cp1250"))
        assert counts(run)["warnings"] == 1  # The shop has no uploads folder, so nothing is even fetched.
    assert grocer.shop.column(grocer.id_of(2), "post_content") == "Zażółć"


async def test_a_long_price_list_is_written_by_product_and_reports_rejections_by_line(grocer, planned, monkeypatch):
    grocer.hub.settings["imports"] = {"prices": PRICES}
    skus, _ = variation_skus(grocer.shop)
    monkeypatch.setattr("shopsync.features.imports.map.rows.RowPages.__init__.__defaults__", (len(skus) + 2,))
    simple = [f"SKU-{number:04d}" for number in range(len(skus) + 2, 0, -1)]
    mixed = [sku for pair in zip(simple, skus, strict=False) for sku in pair] + simple[len(skus) :]
    text = table(("sku", "price", "stock"), ("A", "x", "x", "x"), *((sku, "", 7) for sku in mixed), ("B", 1, 1, 1))
    run = await grocer.run("prices", text)
    assert counts(run) == {"updated": len(mixed), "rejected": 2}
    assert [remark.line for remark in run.progress.imported.remarks] == [2, len(mixed) + 3]
    assert {grocer.shop.meta(post_id, "_stock") for post_id in skus.values()} == {"7"}


class Twin:
    """A grocer with a variable product, a checkout, and a way to compare it with another."""

    def __init__(self, grocer, *, skips):
        self.grocer, self.shop, self.skips = grocer, grocer.shop, skips
        self.skus, parent = variation_skus(self.shop)
        self.shop.keep_only(parent)
        self.parent, self.checkout, self.orders, self.last = parent, DatabaseCheckout(self.shop), [], None

    async def take(self, name, rows):
        if self.last and not self.skips:
            self.grocer.hub.store_sql("DELETE FROM import_receipts")
        text = pos_text(rows) if name == "pos" else catalogue_text(rows)
        service, file = await self.grocer.service(), self.grocer.save(text)
        self.last = run = await import_file(service, name, file, replay=None, dry_run=False, report=None)
        assert run.state in ("done", "held"), run.message
        return run.state, run.message, counts(run), [remark async for remark in remarks_of(service.store, run.id)]

    def tables(self):
        meta = self.shop.sql("SELECT post_id, meta_key, meta_value FROM wp_postmeta ORDER BY 1, 2, meta_id")
        names = ("wp_posts", "wp_term_relationships", "wp_wc_product_meta_lookup", "wp_wc_product_attributes_lookup")
        others = [row[1] for row in self.shop.sql(f"CHECKSUM TABLE {', '.join(names)}")]
        return [row for row in meta if row[1] != "_shopsync_post"], others  # A tie has a random token.


def _random_cells(chance):
    promotions = [None, None, offer(-2, 2, **{"@symbol": "TYDZ"}), offer(1, 3), offer(-1, 4, NajnizszaCena=None)]
    cells = {"Cena": ["12,00", "12,00", "11", "8,00", ""], "Stan": ["10", "3", "0", "0,5", ""], "Promocja": promotions}
    return {name: chance.choice(cells[name]) for name in chance.sample(list(cells), chance.randint(1, 3))}


def _random_event(chance, ids):
    """Something that staff, a plugin or a shopper does."""
    post_id, status = chance.choice(ids), chance.choice(["draft", "private", "publish"])
    key, value = chance.choice(
        [
            *(("_price", "7"), ("_regular_price", "15"), ("_sale_price", "6"), ("_sale_price_dates_to", "1")),
            *(("_stock", "20"), ("_manage_stock", "no"), ("_stock_status", "outofstock"), ("_backorders", "yes")),
            *(("_lowest_price_30_days", "2"), ("_shopsync_import_pos", "")),
        ]
    )

    def sell(twin):
        if re.fullmatch(r"\d+", twin.shop.meta(post_id, "_stock") or ""):
            twin.orders.append(twin.checkout.sell(post_id, 1))

    return chance.choice(
        [
            lambda twin: twin.shop.set_meta(post_id, **{key: value}),
            lambda twin: twin.shop.set_meta(post_id, **{key: value}),
            lambda twin: twin.shop.set_post(post_id, post_status=status),
            sell,
            lambda twin: twin.orders and twin.checkout.complete(twin.orders.pop(0)),
        ]
    )


@pytest.mark.parametrize("seed", [pytest.param(1, marks=thorough), 6])
async def test_files_edits_and_sales_give_the_same_tables_and_reports_with_and_without_skipping(
    grocer, make_hub, mariadb, clock, planned, seed
):
    chance, other = random.Random(seed), WritableSite(mariadb, "shop.sql")
    twins = [Twin(grocer, skips=True), Twin(Grocer(make_hub(other)), skips=False)]
    items = [item(number) for number in range(1, 7)] + [item(0, Kod=sku, EAN=None) for sku in twins[0].skus]
    articles, rows_planned = [article(number) for number in range(1, 7)], [0, 0]
    for twin in twins:
        await twin.take("catalogue", articles)
    ids = [*map(grocer.id_of, range(1, 7)), twins[0].parent, *twins[0].skus.values()]
    for step in range(14):
        for at in chance.sample(range(len(items)), chance.choice([0, 1, 3])):
            items[at] |= _random_cells(chance)
        events = [_random_event(chance, ids) for _ in range(chance.choice([0, 1, 3]))]
        clock.now += chance.choice([60, 60, DAY])
        undoes = step and chance.random() < 0.1
        name, rows = ("catalogue", articles) if chance.random() < 0.2 else ("pos", items)
        rows, reports = chance.sample(rows, len(rows) - chance.choice([0, 0, 1])), []
        for at, twin in enumerate(twins):
            for event in events:
                event(twin)
            if undoes and twin.last.state == "done" and counts(twin.last).get("updated"):
                await twin.grocer.undo(twin.last)
            planned()
            reports.append(await twin.take(name, rows))
            rows_planned[at] += len(planned())
        assert reports[0] == reports[1], step
        assert twins[0].tables() == twins[1].tables(), step
    assert rows_planned[0] < rows_planned[1]
    other.drop()
