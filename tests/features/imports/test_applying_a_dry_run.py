"""Apply writes a file only if that would still do what its dry run showed."""

from io import BytesIO

from shopsync.app.cli.foreground import actions_of, run_to_end
from shopsync.features.imports.preview_check import PreviewCheck
from tests.support.grocery import article, catalogue_text, counts, item, pos_text, table
from tests.support.orders import DatabaseCheckout


async def preview(grocer, name, text, encoding):
    service = await grocer.service()
    return await run_to_end(service, await actions_of(service).upload(name, BytesIO(text.encode(encoding)), "file"))


async def apply(grocer, name, dry_run):
    service = await grocer.service()
    return await run_to_end(
        service, await actions_of(service).apply(name, dry_run.progress.imported.file_id, dry_run.id)
    )


async def surprises_after(grocer, stopped):
    """Those of the new dry run that a stopped run has left."""
    assert stopped.state == "cancelled"
    new = await grocer.hub.service.runs.get(stopped.id + 1)
    return {(one.field, one.before, one.after) for one in new.progress.surprises}


async def test_sales_do_not_stop_a_file_but_a_restock_or_a_new_price_does(grocer):
    checkout = DatabaseCheckout(grocer.shop)
    await grocer.pos([item(number) for number in range(1, 6)])
    ids = {number: int(grocer.id_of(number)) for number in range(1, 6)}
    text = pos_text([item(1, Stan="20"), item(2, Stan="20"), item(3), item(4), item(5, Cena="13,00")])
    shown = await preview(grocer, "pos", text, "iso-8859-2")
    checkout.sell(ids[1], 2, ago=100)
    checkout.sell(ids[2], 10, ago=100)
    grocer.shop.set_meta(ids[2], _stock_status="outofstock")
    grocer.link(2, "outofstock")
    checkout.sell(ids[3], 1, ago=100)
    # This order has not lowered the stock yet, so the import does that.
    checkout.sell(ids[4], 1, ago=100)
    checkout.set_stock(ids[4], 10)
    run = await apply(grocer, "pos", shown)
    assert (run.state, run.progress.notes) == ("done", [])
    assert [grocer.meta(number, "_stock") for number in ids] == ["18", "10", "9", "9", "10"]

    shown = await preview(grocer, "pos", text.replace("13,00", "14,00"), "iso-8859-2")
    grocer.shop.set_meta(ids[5], _stock="50")
    grocer.shop.set_price(ids[5], "15.00")
    before = grocer.shop.checksums()
    surprises = await surprises_after(grocer, await apply(grocer, "pos", shown))
    assert surprises == {("_stock", "50", "10"), ("_regular_price", "15.00", "14.00")}
    assert grocer.shop.checksums() == before


async def test_new_products_and_terms_pass_but_a_product_that_would_now_be_archived_does_not(grocer):
    await grocer.catalogue([article(1)])
    rows = [article(1, Kategoria="Drinks > Hot", Marka="New"), article(2, Cechy="vegan")]
    run = await apply(grocer, "catalogue", await preview(grocer, "catalogue", catalogue_text(rows), "cp1250"))
    assert (counts(run), run.progress.notes) == ({"created": 1, "updated": 1}, [])

    shown = await preview(grocer, "catalogue", catalogue_text(rows), "cp1250")
    await grocer.catalogue([*rows, article(3)])
    assert ("product_cat", "Zupy", "Archive") in await surprises_after(grocer, await apply(grocer, "catalogue", shown))


async def test_a_new_products_variations_are_no_surprise(grocer):
    grocer.imports["woo"] = {}
    text = table(
        ("Type", "SKU", "Name", "Parent", "Regular price", "Attribute 1 name", "Attribute 1 value(s)"),
        ("variable", "TEE", "Tee", "", "", "Size", "S, M"),
        ("variation", "TEE-S", "Tee - S", "TEE", "10", "Size", "S"),
    )
    run = await apply(grocer, "woo", await preview(grocer, "woo", text, "utf-8"))
    assert (counts(run), run.progress.surprises) == ({"created": 2}, [])


async def test_an_edit_that_is_overwritten_after_the_check_is_named_by_the_run(grocer, monkeypatch):
    await grocer.catalogue([article(1, Nazwa="Rice")])
    shown = await preview(grocer, "catalogue", catalogue_text([article(1, Nazwa="Rice"), article(2)]), "cp1250")
    check = PreviewCheck.before_writing

    async def check_and_edit(*arguments):
        await check(*arguments)
        grocer.shop.set_post(grocer.id_of(1), post_title="Ours")

    monkeypatch.setattr(PreviewCheck, "before_writing", check_and_edit)
    (note,) = (await apply(grocer, "catalogue", shown)).progress.notes
    assert note.endswith('did not show, to "Rice".')
