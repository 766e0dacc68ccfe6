"""Archiving, and the holds that keep a bad file from wrecking the shop."""

import pytest

from shopsync.app.ops.history import differences
from shopsync.app.ops.status import report
from shopsync.core.errors import UnavailableError, UsageError
from shopsync.features.imports.apply.walk import ImportWalk
from tests.support.grocery import article, catalogue_text, counts, gtin, item, pos_text, remarks, table

TEN = range(1, 11)
HIDDEN = {"exclude-from-catalog", "exclude-from-search", "outofstock"}


def articles(numbers=TEN, without=()):
    return [article(number) for number in numbers if number not in without]


def items(numbers=TEN, **changes):
    """`changes` has elements for some items, as in n3={...}."""
    return [item(number, **changes.get(f"n{number}", {})) for number in numbers]


def is_archived(grocer, number):
    post_id = grocer.id_of(number)
    signs = [
        grocer.terms(number) == {"Archive"},
        grocer.terms(number, "product_visibility") == HIDDEN,
        grocer.meta(number, "_stock_status") == "outofstock" and grocer.meta(number, "_manage_stock") == "no",
    ]
    assert len(set(signs)) == 1, signs
    assert grocer.shop.column(post_id, "post_status") == "publish"
    return signs[0]


async def test_a_product_returns_with_its_categories_once_neither_import_has_a_reason(grocer):
    await grocer.catalogue(articles())
    await grocer.pos([*items(), item(11)])
    grocer.link(3, "outdoor")
    grocer.shop.set_meta(grocer.id_of(3), _backorders="notify")
    staffs = grocer.shop.sql("SELECT * FROM wp_term_relationships WHERE object_id < 200")

    assert counts(await grocer.catalogue(articles(without=[3]))) == {"unchanged": 9, "archived": 1}
    await grocer.pos(items(n3={"Stan": "6", "Cena": "14,00"}))
    assert is_archived(grocer, 3)
    assert not is_archived(grocer, 11)
    assert grocer.shop.sql("SELECT * FROM wp_term_relationships WHERE object_id < 200") == staffs

    empty = items(n3={"Stan": "0,000", "Cena": "0,00"})
    await grocer.pos(empty)
    assert counts(await grocer.catalogue(articles())) == {"unchanged": 10}
    before = grocer.shop.checksums()
    await grocer.pos(empty)
    await grocer.catalogue(articles())
    assert grocer.shop.checksums() == before
    assert is_archived(grocer, 3)

    assert counts(await grocer.pos(items(n3={"Stan": "4", "Cena": "14,00"}))) == {"unchanged": 9, "restored": 1}
    assert (grocer.terms(3), grocer.terms(3, "product_visibility")) == ({"Zupy", "Outdoor"}, set())
    stock = [grocer.meta(3, key) for key in ("_stock", "_stock_status", "_backorders", "_price")]
    assert stock == ["4", "instock", "notify", "14.00"]


async def test_only_products_that_an_import_has_managed_are_archived(grocer):
    await grocer.catalogue(articles())
    copy = grocer.shop.add_post("product", "copy", status="draft")
    ledger = grocer.meta(1, "_shopsync_import_catalogue")
    grocer.shop.set_meta(copy, _shopsync_import_catalogue=ledger)  # as WooCommerce's Duplicate leaves it
    assert counts(await grocer.catalogue(articles())) == {"unchanged": 10}

    nothing = {"Stan": None, "Cena": None}
    for _ in range(2):
        await grocer.pos([*items(n2=nothing), item(0, EAN="5900000000022", **nothing), item(12, **nothing)])
    assert is_archived(grocer, 2)
    assert (grocer.shop.terms(15, "product_cat"), grocer.id_of(12)) == ({"Mrożonki"}, None)


async def test_a_variable_product_and_a_variation_are_archived_and_restored(grocer):
    def rows(*skus):
        return "Kod\n" + "\n".join([*skus, *(f"SKU-00{number}" for number in range(10, 30))]) + "\n"

    def stock():
        return shop.sql(f"SELECT product_id, stock_quantity, stock_status, max_price {theirs}")

    shop, theirs = grocer.shop, "FROM wp_wc_product_meta_lookup WHERE product_id BETWEEN 112 AND 125"
    grocer.hub.settings["imports"] = {"list": {"match": {"sku": "Kod"}, "creates": False, "archive": ["missing"]}}
    await grocer.run("list", rows("VAR-1", "VAR-2-1"))
    before = stock()
    assert counts(await grocer.run("list", rows()))["archived"] == 2
    assert {row[2] for row in stock()[:7]} == {"outofstock"}
    assert (shop.terms(112, "product_cat"), shop.column(120, "post_status")) == ({"Archive"}, "private")
    assert counts(await grocer.run("list", rows("VAR-1", "VAR-2-1")))["restored"] == 2
    assert (stock(), shop.column(120, "post_status")) == (before, "publish")


async def test_a_restored_product_leaves_an_archive_category_that_staff_have_renamed(grocer):
    await grocer.catalogue(articles())
    before = grocer.terms(3)
    await grocer.catalogue(articles(without=[3]))
    grocer.shop.sql("UPDATE wp_terms SET name = 'Gone', slug = 'gone' WHERE name = 'Archive'")
    assert grocer.terms(3) == {"Gone"}
    await grocer.catalogue(articles())
    assert grocer.terms(3) == before


async def test_what_an_older_sync_left_is_taken_over(grocer):
    shop = grocer.shop
    grocer.conventions |= {"gtin_key": "_ean", "archive_category": "outdoor", "saved_categories_key": "_old_cats"}
    for post_id, saved in ((14, [18, 21]), (15, "18,21"), (16, '["18"]')):
        shop.set_meta(post_id, _ean=f"0{gtin(post_id)}", _old_cats=saved)
        shop.sql(
            f"DELETE FROM wp_term_relationships WHERE object_id = {post_id} AND term_taxonomy_id BETWEEN 15 AND 21"
        )
        shop.sql(f"INSERT INTO wp_term_relationships VALUES ({post_id}, 20, 0)")
    assert "restored" not in counts(await grocer.pos(items([14, 15, 16])))
    run = await grocer.catalogue([article(14, Kategoria=""), article(15, Kategoria=""), article(17)])
    assert counts(run) == {"created": 1, "restored": 2}
    assert shop.terms(14, "product_cat") == shop.terms(15, "product_cat") == {"Sery żółte", "Καφές"}
    assert (shop.terms(16, "product_cat"), shop.meta(15, "_old_cats"), shop.meta(15, "_stock")) == (
        {"Outdoor"},
        None,
        "10",
    )
    assert grocer.meta(17, "_ean") == gtin(17)


async def test_archived_products_still_count_towards_the_cap_while_their_return_is_held(grocer):
    fields = {"fields": {"regular_price": "Price"}, "on_create": {"name": "SKU"}}
    grocer.hub.settings["imports"] = {"list": {"match": {"sku": "SKU"}, "archive": ["missing"], **fields}}

    async def send(numbers, price, state="done"):
        rows = [(f"LIST-{number}", price) for number in numbers]
        return await grocer.run("list", table(("SKU", "Price"), *rows), state=state)

    await send(range(30), "50.00")
    assert counts(await send(range(5, 30), "50.00"))["archived"] == 5
    assert "restored" not in counts(await send(range(30), "0.50", "held"))
    held = await send(range(8, 30), "50.00", "held")
    assert "3 of 30 would be archived and 5 were in the last 24 hours" in held.message


async def test_archiving_past_the_cap_is_held_until_approved(grocer):
    await grocer.catalogue(articles())
    await grocer.catalogue(articles(without=[1, 2]))
    rows = [*articles(range(5, 11)), article(4, Nazwa="Nowa")]
    held = await grocer.catalogue(rows, state="held")
    assert "1 of 10 would be archived and 2 were in the last 24 hours" in held.message
    assert counts(held) == {"updated": 1, "unchanged": 6, "held": 1}
    assert not is_archived(grocer, 3)
    service = await grocer.service()
    assert f"run {held.id} is held" in (await report(service)).problems[0]
    assert {one.title for one in await differences(service, held.id)} == {"Żurek śląski 3"}

    again = await grocer.catalogue(rows, state="held")
    assert counts(await grocer.approve(held))["archived"] == 1
    assert is_archived(grocer, 3)
    assert (await service.runs.get(again.id)).state == "done"
    with pytest.raises(UsageError, match="holds nothing"):
        await grocer.approve(held)


async def test_another_shops_files_and_a_till_with_nothing_change_nothing(grocer):
    await grocer.catalogue(articles())
    await grocer.pos(items())
    before = grocer.shop.checksums()
    held = await grocer.catalogue(articles(range(50, 60)), state="held")
    assert "another shop's file" in (await grocer.pos(items(range(50, 60)), state="held")).message
    await grocer.pos([item(number, Stan="0", Cena="0") for number in TEN], state="held")
    assert "10 of 10 products in stock" in (await grocer.pos([item(n, Stan="0") for n in TEN], state="held")).message
    assert grocer.shop.checksums() == before
    await grocer.catalogue(articles())
    assert "superseded" in (await grocer.hub.service.runs.get(held.id)).message
    first, second = [await grocer.pos(items(range(start, start + 10)), state="held") for start in (50, 70)]
    with pytest.raises(UsageError):
        await grocer.approve(first)
    assert counts(await grocer.approve(second)) == {"created": 10}


async def test_a_file_that_slashes_or_multiplies_prices_is_held(grocer):
    await grocer.catalogue(articles())
    # The catalogue's prices are placeholders, which catch only a collapse.
    await grocer.pos([item(number, Cena="0,10") for number in TEN], state="held")
    await grocer.pos([item(number, Cena="100,00") for number in TEN])
    await grocer.pos(
        [item(n, Cena="100,00" if n > 2 else "1,00", Promocja={"Cena": "0,50" if n < 3 else "50"}) for n in TEN]
    )
    await grocer.pos([item(number, Cena="100,00") for number in TEN])

    slashed = [item(number, Cena="1,00", Stan="3") for number in [*TEN, 11]]
    assert "it would be held: 10 of 10 prices" in (await grocer.pos(slashed, dry_run=True)).progress.notes[0]
    first = await grocer.pos(slashed, state="held")
    assert counts(first) == {"held": 11}
    assert [grocer.meta(1, "_price"), grocer.meta(1, "_stock"), grocer.id_of(11)] == ["100.00", "3", None]
    await grocer.pos([item(number, Cena="100,00", Promocja={"Cena": "1,00"}) for number in TEN], state="held")

    same_length = await grocer.pos([item(number, Cena="00000,05") for number in TEN], state="held")
    multiplied = await grocer.pos([item(n, Cena="10000,00", CenaJednostkowa="5") for n in TEN], state="held")
    assert grocer.meta(1, "_unit_price") is None
    for earlier in (first, same_length):
        with pytest.raises(UsageError, match="superseded"):
            await grocer.approve(earlier)
    assert counts(await grocer.approve(multiplied)) == {"updated": 10}
    assert grocer.meta(1, "_price") == "10000.00"


async def test_a_bad_row_is_rejected_alone_and_its_product_is_not_archived(grocer):
    await grocer.catalogue(articles())
    lines = catalogue_text(article(number, Nazwa="Nowa") for number in TEN).splitlines()
    lines[2] = lines[2].replace("Nowa", '"Nowa')
    lines[4] = lines[4].replace("Nowa", "No;w;a;;;")
    lines[6] = lines[6].replace("Nowa", "x" * 2000)
    assert counts(await grocer.run("catalogue", "\n".join(lines) + "\n")) == {"updated": 7, "rejected": 3}

    lines[8] = lines[8].replace(gtin(8), "5,9102E+12")
    held = await grocer.run("catalogue", "\n".join(lines) + "\n", state="held")
    assert "1 products seem to be missing, but may be in rows that can't be read: line 9" in held.message
    lines[8] = lines[8].replace("5,9102E+12", "")
    await grocer.run("catalogue", "\n".join(lines) + "\n", state="held")
    assert not any(is_archived(grocer, number) for number in (2, 4, 6, 8))


async def test_neither_an_undo_nor_a_renamed_import_leaves_an_archived_product_wrong(grocer):
    await grocer.catalogue(articles())
    await grocer.pos(items())
    run = await grocer.catalogue(articles(without=[1]))
    await grocer.pos(items(n1={"Stan": "50"}))
    await grocer.undo(run)
    await grocer.pos(items(n1={"Stan": "50"}))
    assert grocer.meta(1, "_stock") == "50"

    await grocer.catalogue(articles(without=[2]))
    grocer.imports["goods"] = grocer.imports.pop("catalogue")
    await grocer.pos(items())
    assert is_archived(grocer, 2)
    await grocer.run("goods", catalogue_text(articles()))
    assert not is_archived(grocer, 2)


async def test_a_renamed_import_undoes_no_web_sale_and_still_guards_its_prices(grocer):
    await grocer.pos(items())
    grocer.shop.set_meta(grocer.id_of(10), _stock=8)
    grocer.imports["till"] = grocer.imports.pop("pos")
    await grocer.run("till", pos_text(item(number, Cena="1,00") for number in TEN), state="held")
    await grocer.run("till", pos_text(items()))
    assert (grocer.meta(1, "_price"), grocer.meta(10, "_stock")) == ("12.00", "8")


async def test_an_empty_cut_or_wrong_file_changes_nothing(grocer):
    await grocer.catalogue(articles())
    before, whole = grocer.shop.checksums(), catalogue_text(article(n, Nazwa="Nowa", Opis="Długi opis") for n in TEN)
    for name, content, message in (
        ("catalogue", "", "is empty"),
        ("catalogue", whole[: whole.index("opis\r\n" + gtin(10))], "seems cut short"),
        ("catalogue", "EAN;Nazwa\n1;x\n", 'has no column "Kategoria"'),
        ("pos", whole, "is not XML"),
        ("pos", "<Eksport><Towar><Kod>SKU-0001</Kod><Cena>1</Cena></Towar><Tow", "cut short"),
    ):
        run = await grocer.run(name, content, state="failed")
        assert run.message.startswith('"file" ')
        assert message in run.message
    assert grocer.shop.checksums() == before


async def test_a_last_cell_that_may_be_cut_is_not_taken_until_the_source_makes_a_habit_of_it(grocer):
    grocer.imports["list"] = {"match": {"sku": "Kod"}, "creates": False, "fields": {"weight": "Kg"}}
    text = "Kod;Kg\nSKU-0001;3\nSKU-0002;{}"
    await grocer.run("list", text.format("12.50\n"))
    for _ in range(2):
        assert "may be cut short" in remarks(await grocer.run("list", text.format("1")))[3]
    assert grocer.shop.meta(15, "_weight") == "12.50"
    await grocer.run("list", text.format("13.50"))
    assert grocer.shop.meta(15, "_weight") == "13.50"


async def test_an_approval_whose_run_fails_is_not_forgotten(grocer, monkeypatch):
    await grocer.catalogue(articles())
    (grocer.incoming / "catalogue.csv").write_bytes(catalogue_text(articles(without=[1, 2, 3])).encode("cp1250"))
    held = await grocer.run("catalogue", state="held")

    async def outage(*_):
        raise UnavailableError("the shop is down")

    with monkeypatch.context() as patch:
        patch.setattr(ImportWalk, "write", outage)
        assert (await grocer.approve(held)).state == "failed"
    await grocer.run("catalogue")
    assert is_archived(grocer, 1)
