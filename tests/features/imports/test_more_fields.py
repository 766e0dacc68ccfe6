"""Shipping classes, low stock, alt texts, default options and replaced terms. tests/live/ has them through REST too."""

import json
from datetime import UTC

import pytest
from pydantic import ValidationError

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.configured import ConfiguredLayout
from shopsync.features.imports.map.kinds import Notation
from shopsync.formulas.numbers import NumberParser
from shopsync.settings.imports import Import
from tests.support import clothes
from tests.support.grocery import counts, remarks, table
from tests.support.layouts import mapped
from tests.support.site import ImageHost

A, B = "https://a.example/w_1,h_2/a.png", "https://a.example/b.png"


async def test_the_fields_are_written_changed_and_undone(grocer):
    shop, hub = grocer.shop, grocer.hub
    shop.keep_only(14)
    hub.settings["imports"] = {"clothes": clothes.IMPORT}
    with ImageHost() as host:
        hub.settings["shop"] |= {"uploads_dir": "incoming", "image_hosts": [host.address.removeprefix("http://")]}
        first, second = clothes.first_rows(host.address), clothes.second_rows(host.address)
        assert counts(await grocer.run("clothes", clothes.as_file(first))) == {"created": 5}
    shirt = grocer.id_of("SHIRT", "_sku")

    async def shown():
        await hub.run()
        record = json.loads(await hub.service.feed.item("products", shirt))["data"]
        ids = [grocer.id_of(sku, "_sku") for sku in first]
        return {
            "alts": [image["alt"] for image in record["images"]],
            "defaults": [default["option"] for default in record["default_attributes"]],
            "terms": [len(record[name]) for name in ("categories", "tags")],
            "low": [shop.meta(post_id, "_low_stock_amount") for post_id in ids],
            "classes": [len(shop.terms(post_id, "product_shipping_class")) for post_id in ids],
        }

    shop.sql(
        f"INSERT INTO wp_term_relationships (object_id, term_taxonomy_id) SELECT {shirt}, MIN(term_taxonomy_id)"
        " FROM wp_term_taxonomy JOIN wp_terms USING (term_id)"
        " WHERE taxonomy IN ('product_cat', 'product_tag') AND slug <> 'uncategorized' GROUP BY taxonomy"
    )
    before = await shown()
    assert before == {
        "alts": ['Front, "red" & &lt;blue&gt;', "Side"],
        "defaults": ["Cut & slim", "zolw"],
        "terms": [2, 2],
        "low": [None, "3", None, "0", None],
        "classes": [1, 1, 0, 0, 0],
    }

    second["SHIRT"]["Usual fit"] = "Baggy"
    dry = await grocer.run("clothes", clothes.as_file(second), dry_run=True)
    assert await shown() == before
    run = await grocer.run("clothes", clothes.as_file(second))
    assert counts(run) == counts(dry) == {"updated": 4, "unchanged": 1, "warnings": 1}
    assert remarks(run, "warning") == {2: 'default_attribute:Fit: "Baggy" is not an option of its variations'}
    assert await shown() == {
        "alts": ["Front", ""],
        "defaults": ["Cut & slim"],
        "terms": [1, 2],
        "low": [None, None, "1", "4", None],
        "classes": [1, 0, 1, 1, 0],
    }
    await grocer.undo(run)
    assert await shown() == before

    # A change of nothing but an alt text reaches the feed with no scan, on each product that shows the image.
    async def alt_texts():
        records = [json.loads(await hub.service.feed.item("products", one))["data"] for one in (shirt, 14)]
        return [record["images"][0]["alt"] for record in records]

    first["SHIRT"]["Alt"] = "New"
    await grocer.run("clothes", clothes.as_file(first))
    shop.sql(
        "DELETE FROM wp_postmeta WHERE post_id = 14 AND meta_key = '_thumbnail_id'; INSERT INTO wp_postmeta"
        f" (post_id, meta_key, meta_value) VALUES (14, '_thumbnail_id', {shop.meta(shirt, '_thumbnail_id')})"
    )
    first["SHIRT"]["Alt"] = "Newer"
    run = await grocer.run("clothes", clothes.as_file(first))
    assert (counts(run), await alt_texts()) == ({"updated": 1, "unchanged": 4}, ["Newer", "Newer"])
    await grocer.undo(run)
    assert await alt_texts() == ["New", "New"]


def mapping(**fields):
    return Import.model_validate({"match": {"sku": "SKU"}, "creates": False, "fields": fields})


def read(settings, **cells):
    cells["SKU"] = "S"
    notation = Notation(NumberParser(None, "PLN"), UTC, None, 2)
    return ConfiguredLayout(settings, settings.match).fit(list(cells), notation).owned(list(cells.values()), "")


@pytest.mark.parametrize(
    ("images", "texts", "expected"),
    [
        (f"{A}, {B}", "Red, large", [(A, "Red, large")]),
        (f"{A},{B}", "|[gallery] two|", [(B, "&#091;gallery] two")]),
        (f",{A},,{B}", "one|two|three|four", [(A, "two"), (B, "four")]),
        (f"{A},{B}", "same|same", [(A, "same"), (B, "same")]),
        ("", "one", None),
        (A, "", None),
    ],
)
def test_an_alt_text_goes_with_the_image_in_its_place(images, texts, expected):
    settings = mapping(images="Images", image_alt={"column": "Alt", "split": "|"})
    assert read(settings, Images=images, Alt=texts).get("image_alt") == expected


@pytest.mark.parametrize(
    ("content", "images", "texts"),
    [
        (f'<l><p><sku>S</sku><i>{A}</i><i alt="two">{B}</i></p></l>', "i", "i/@alt"),
        (json.dumps({"p": [{"sku": "S", "i": [{"src": A}, {"src": B, "alt": "two"}]}]}), "i.src", "i.alt"),
    ],
    ids=("xml", "json"),
)
def test_an_image_with_no_alt_text_keeps_its_place_in_an_item(content, images, texts):
    fields = {"images": images, "image_alt": texts}
    row = mapped(content, item="p", match={"sku": "sku"}, creates=False, fields=fields)["S"]
    assert (row["images"], row["image_alt"]) == ([A, B], [(B, "two")])


@pytest.mark.parametrize(
    ("field", "cell", "fault"),
    [
        ("image_alt", "one|two", "more texts than the row has images"),
        ("shipping_class", "Small|Large", "only one shipping class"),
        ("low_stock_amount", "-1", "is negative"),
        ("meta:_low_stock_amount", "few", "is not a number"),
    ],
)
def test_a_cell_that_woocommerce_could_not_hold_rejects_its_row(field, cell, fault):
    settings = mapping(images="Images", **{field: {"column": "Cell", "split": "|"}})
    with pytest.raises(BadRowError, match=fault):
        read(settings, Images=A, Cell=cell)


def test_the_older_names_are_the_same_fields():
    older = mapping(**{"meta:_low_stock_amount": "Low", "taxonomy:product_shipping_class": "Class"})
    assert older.fields == mapping(low_stock_amount="Low", shipping_class="Class").fields


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"fields": {"image_alt": "Alt"}}, "needs the field images"),
        ({"fields": {"images": "I"}, "languages": {"en": {"fields": {"image_alt": "A"}}}}, "can't differ by language"),
        ({"fields": {"name": {"column": "Name", "replaces": True}}}, "replaces is for categories"),
        ({"replaces": ["tags"]}, "give the field `replaces = true`"),
    ],
)
def test_settings_that_could_not_work_are_refused(settings, fault):
    with pytest.raises(ValidationError, match=fault):
        Import.model_validate({"match": {"sku": "SKU"}, "creates": False} | settings)


async def test_links_and_default_options_for_new_products_are_completed_by_later_files(grocer):
    grocer.imports.clear()
    grocer.imports["late"] = {
        "match": {"sku": "SKU", "parent": "Parent"},
        "fields": {"attribute:Size": "Size"},
        "on_create": {"name": "SKU", "upsell_ids": "Upsells", "default_attribute:Size": "Usual"},
    }
    header = ["SKU", "Parent", "Size", "Upsells", "Usual"]
    rows = [["TEE", "", "", "OWN,CAP", "M"], ["TEE-S", "TEE", "S", "", ""], ["OWN", "", "", "CAP", ""]]
    await grocer.run("late", table(header, *rows))
    tee, own = (grocer.id_of(sku, "_sku") for sku in ("TEE", "OWN"))
    grocer.shop.set_meta(own, _upsell_ids=(by_staff := f"a:1:{{i:0;i:{tee};}}"))

    file = table(header, *rows, ["TEE-M", "TEE", "M", "", ""], ["CAP", "", "", "", ""])
    await grocer.run("late", file)
    assert grocer.shop.meta(tee, "_upsell_ids") == f"a:2:{{i:0;i:{own};i:1;i:{grocer.id_of('CAP', '_sku')};}}"
    assert grocer.shop.meta(tee, "_default_attributes") == 'a:1:{s:7:"pa_size";s:1:"m";}'
    assert grocer.shop.meta(own, "_upsell_ids") == by_staff

    # Once they are complete, they are the staff's to remove.
    grocer.shop.set_meta(tee, _upsell_ids="a:0:{}", _default_attributes="a:0:{}")
    assert counts(await grocer.run("late", file)) == {"unchanged": 5}


async def test_a_dry_run_of_woocommerces_export_says_that_new_products_get_no_password(grocer):
    grocer.imports.clear()
    grocer.imports["products"] = {}
    run = await grocer.run("products", table(["Type", "SKU", "Name"], ["simple", "A", "Pot"]), dry_run=True)
    assert "such a product is created public" in run.progress.notes[0]
