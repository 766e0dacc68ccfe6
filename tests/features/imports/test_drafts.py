"""The import that is drafted for a file with no mapping, and `shopsync inspect`."""

import gzip
import json
import tomllib
from io import BytesIO

import pytest

from shopsync.features.imports.draft.drafting import draft_import
from shopsync.features.imports.draft.toml_text import import_toml
from shopsync.settings.imports import Import
from tests.support.commands import run_command
from tests.support.grocery import gtin
from tests.support.layouts import mapped, picked


def drafted(content, **given):
    """The draft of a file, which must be a valid import and survive being written as TOML."""
    draft = draft_import(BytesIO(content if isinstance(content, bytes) else content.encode()), given)
    Import.model_validate(draft.table)
    assert tomllib.loads(import_toml("one", draft.table))["imports"]["one"] == {
        key: value for key, value in draft.table.items() if value != {}
    }
    return draft


def imported(content):
    """The products that a file's draft makes of it."""
    return mapped(content, **drafted(content).table)


def mapping_of(content):
    table = drafted(content).table
    return table["match"] | table["fields"] | table.get("on_create", {})


@pytest.mark.parametrize(
    "header",
    [
        "Item No.;Product Name;EAN13;Retail Price (PLN);Qty On Hand;Category Name",
        "Artikelnummer;Bezeichnung;GTIN;Verkaufspreis;Lagerbestand;Warengruppe",
        "référence;Désignation;code_barre;prix_ttc;quantité;catégorie",
        "Артикул;Наименование;Штрихкод;Цена, руб;Остаток;Категория",
        "productCode;productTitle;barcode;sellingPrice;stockLevel;productType",
        "ITEMCODE;PRODUCTNAME;EAN;PRICE_VAT;STOCK;CATEGORYTEXT",
    ],
)
def test_headings_are_known_in_many_spellings_and_languages(header):
    rows = "".join(f"A-{number};Oak shelf {number};{gtin(number)};1{number},50;{number};Home\n" for number in (1, 2, 3))
    fields = ("sku", "name", "gtin", "regular_price", "stock_quantity", "categories")
    assert mapping_of(f"{header}\n{rows}") == dict(zip(fields, header.split(";"), strict=True))


def test_a_heading_about_something_else_or_with_unfitting_values_is_not_taken():
    mapping = mapping_of(
        "Shipping price,Price per kg,Pack quantity,Category ID,Brand name,Meta description,Image,SKU,Name,Price\n"
        "4.90,12.00,6,17,Acme,Buy now,shelf.jpg,A-1,Shelf,24.00\n"
    )
    assert mapping == {"sku": "SKU", "regular_price": "Price", "name": "Name", "brands": "Brand name"}


def test_values_give_away_barcodes_images_codes_and_names():
    rows = [f"{n},X{n}7,Oak shelf {n},{gtin(n)},https://img.example/{n}.jpg\n" for n in (1, 2, 3)]
    assert mapping_of("a,b,c,d,e\n" + "".join(rows)) == {"gtin": "d", "name": "c", "images": "e"}
    draft = drafted("a,b,c\n1,X17,Oak shelf\n2,X27,Ash shelf\n")
    assert draft.table["match"] == {"sku": "b"}
    assert 'products are known by "b"' in " ".join(draft.notes)


@pytest.mark.parametrize(
    ("header", "cells", "fields", "note"),
    [
        ("Wholesale price", "5", {"meta:_cost": {"column": "Wholesale price", "number": True}}, "wait as drafts"),
        ("Price,RRP", "5,9", {"regular_price": "RRP"}, '"Price" may be what you pay'),
        ("Net price,Gross price", "5,6.15", {"regular_price": "Gross price"}, ""),
        ("Net price", "5", {"regular_price": "Net price"}, "without tax"),
    ],
)
def test_what_the_shop_pays_is_never_suggested_as_its_price(header, cells, fields, note):
    draft = drafted(f"SKU,Name,{header}\nA-1,Shelf,{cells}\n")
    assert draft.table["fields"] == fields
    assert note in " ".join(draft.notes) if note else not draft.notes


@pytest.mark.parametrize(
    ("header", "rows", "categories"),
    [
        ("Category", ["Home/Shelves", "Home/Lamps"], {"column": "Category", "levels": "/"}),
        ("Category", ["Audio/Video", "Lamps", "Shelves"], "Category"),
        ("Category", ["Home > Lamps|Sale", "Sale"], {"column": "Category", "split": "|"}),
        ("Category", ["Lamps|Sale", "Sale|Shelves"], {"column": "Category", "split": "|"}),
        ("Category 1,Category 2", ["Home,Lamps"], "{Category 1} > {Category 2}"),
    ],
)
def test_levels_are_told_from_several_categories(header, rows, categories):
    lines = "".join(f"A-{number},Shelf,{row}\n" for number, row in enumerate(rows))
    assert mapping_of(f"SKU,Name,{header}\n{lines}")["categories"] == categories


def test_variants_are_found_by_a_parents_sku_a_group_or_their_nesting():
    by_parent = drafted("SKU,Parent,Name,Size\nT,,Tee,\nT-S,T,Tee,S\nT-M,T,Tee,M\n").table
    assert (by_parent["match"]["parent"], by_parent["on_create"]["attribute:Size"]) == ("Parent", "Size")
    grouped = drafted("SKU,Group ID,Name,Size\nT-S,7,Tee S,S\nT-M,7,Tee M,M\n").table
    assert grouped["variants"] == {"group": "Group ID"}
    assert "variants" not in drafted("SKU,Group ID,Name\nA,7,Tee\nB,7,Mug\n").table
    variants = [{"sku": f"T-{size}", "title": size, "size": size, "price": 9} for size in "SM"]
    nested = drafted(json.dumps({"products": [{"variants": variants, "id": 7, "title": "Tee"}]})).table
    assert (nested["nested"], nested["variants"], nested["match"]) == (
        "variants",
        {"group": "id", "complete": True},
        {"sku": "variants.sku"},
    )
    assert nested["on_create"] == {"name": "title", "attribute:Size": "variants.size"}


def test_rows_that_differ_only_in_an_attribute_are_one_product():
    rows = imported("ID,Name,Size,Price\n11,Tee,S,5\n12,Tee,M,6\n13,Cap,M,4\n")
    assert picked(rows, "parent") == {"Tee": ("",), "11": ("Tee",), "12": ("Tee",), "13": ("",)}
    assert "variants" not in drafted("ID,Name,Size\n11,Tee,S\n12,Tee,S\n13,Tee,S\n").table


def test_shopifys_json_gives_options_weights_and_only_what_is_on_sale():
    def product(number, status, *sizes):
        variants = [
            {"id": f"{number}{size}", "title": size, "option1": size, "price": "5", "weight": 8, "weight_unit": "oz"}
            for size in sizes
        ]
        picture = {"src": f"https://a.example/{number}.png", "width": 800}
        options = [{"name": "Size" if sizes[1:] else "Title", "values": sizes}]
        lists = {"variants": variants, "options": options, "images": [picture]}
        return {"id": number, "title": "Tee", "status": status, **lists}

    rows = imported(
        json.dumps([product(1, "active", "S", "M"), product(2, "draft", "S"), product(3, "active", "Default Title")])
    )
    assert picked(rows, "parent", "attribute:Size", "attribute:Title", "width") == {
        "1": ("", ["S", "M"], None, None),
        "1S": ("1", ["S"], None, None),
        "1M": ("1", ["M"], None, None),
        "3Default Title": ("", None, None, None),
    }
    assert rows["1S"]["weight"].startswith("0.22")


def test_a_nested_variant_with_no_attribute_is_chosen_by_its_name():
    variants = [{"sku": f"T{grams}", "name": f"{grams} g", "price": 9} for grams in (100, 250)]
    assert imported(json.dumps([{"id": 7, "name": "Tea", "packs": variants}]))["7"]["attribute:Variant"] == [
        "100 g",
        "250 g",
    ]


@pytest.mark.parametrize(
    "attribute",
    ['<attrs><a name="{}">{}</a></attrs>', "<PARAM><PARAM_NAME>{}</PARAM_NAME><VAL>{}</VAL></PARAM>"],
    ids=["by an XML attribute", "by an element"],
)
def test_attributes_that_the_data_names_are_taken_but_not_what_the_shop_pays(attribute):
    attributes = attribute.format("Power", "65 W") + attribute.format("Net purchase price", "3")
    items = "".join(f"<o><sku>A{n}</sku><name>Lamp {n}</name><price>9</price>{attributes}</o>" for n in (1, 2))
    row = imported(f"<offers>{items}</offers>")["A1"]
    assert {name: value for name, value in row.items() if name.startswith("attr")} == {"attribute:Power": ["65 W"]}


def test_a_rounded_barcode_costs_no_row_that_has_a_sku():
    rows = imported(f"SKU,EAN,Name\nA,{gtin(1)},Oak\nB,7.83E+11,Ash\nC,{gtin(3)},Elm\n")
    assert picked(rows, "gtins") == {"A": ([gtin(1)],), "B": ([],), "C": ([gtin(3)],)}


def test_titles_between_a_price_lists_rows_are_left_out():
    rows = imported("Name;Unit;Price;Stock\nPhones;;;\nPhone A5;pcs;3650;1\nCables;;;\nCable;pcs;;0\n")
    assert list(rows) == ["Phone A5", "Cable"]


def test_a_table_with_no_header_keeps_its_first_row():
    text = "1005;Oak shelf, wide;29,80\n1007;Ash shelf;7,90\n"
    draft = drafted(text)
    assert (draft.table["has_header"], draft.table["match"]) == (False, {"sku": "A"})
    assert 'These have amounts: "C"' in " ".join(draft.notes)
    assert picked(imported(text), "name") == {"1005": ("Oak shelf, wide",), "1007": ("Ash shelf",)}
    assert "has_header" not in drafted("Code;Name;36;38\nA-1;Boot;4;2\n").table
    assert drafted(text, has_header=True).sample.columns[0] == "1005"


def test_a_known_layout_is_named_and_not_mapped():
    draft = drafted("Handle,Title,Variant Price\noak-shelf,Oak shelf,24.00\n")
    assert (draft.layout, draft.table) == ("shopify", {"format": "shopify"})


def test_the_encodings_that_fit_are_offered_with_words_and_the_users_choice_stands():
    names = ["Żurek śląski", "Pączek z różą", "Świeże źródło", "Gęś pieczona", "Mąka żytnia", "Łosoś wędzony"]
    text = "Kod;Nazwa\n" + "".join(f"A{number};{name}\n" for number, name in enumerate(names))
    draft = drafted(gzip.compress(text.encode("cp1250")))
    assert (draft.table["encoding"], draft.sample.rows[0][1]) == ("windows-1250", "Żurek śląski")
    assert draft.encodings[0].words.startswith("Żurek śląski")
    chosen = drafted(text.encode("cp1250"), encoding="windows-1251")
    assert (chosen.table["encoding"], chosen.encodings) == ("windows-1251", draft.encodings)
    assert not drafted(text).encodings


async def test_what_inspect_prints_is_added_to_the_settings_and_runs(grocer, tmp_path):
    file = tmp_path / "spring\nlist.csv"
    file.write_text(
        "Spring list\n\n"
        'Code;Title;Old price;Price;Currency;Stock;Category;"Notes\n[imports.x]"\n'
        "N-1;Oak shelf;120,00;99,90;PLN;10+;Home/Shelves;\n"
        "N-2;Ash shelf;;80,00;PLN;3;Home/Shelves;\n"
        "N-3;Elm shelf;;20,00;EUR;3;Home/Shelves;\n"
    )
    grocer.hub.settings["imports"] = {}
    inspected = grocer.hub.command("inspect", file, "--name", "spring")
    assert '"Title"' in inspected.stdout
    assert '"Oak shelf", "Ash shelf", "Elm shelf"' in inspected.stdout
    settings = grocer.hub.folder / "with-draft.toml"
    settings.write_text(grocer.hub.config().read_text().rstrip() + inspected.stdout)
    imported = run_command(["--config", settings, "import", "spring", file])
    assert "2 created, 1 rejected" in imported.stdout
    assert "is not in the shop's currency" in imported.stdout
    assert grocer.shop.sql(
        "SELECT sku, min_price, onsale, stock_quantity FROM wp_wc_product_meta_lookup WHERE sku LIKE 'N-%' ORDER BY sku"
    ) == [["N-1", "99.9000", "1", "10"], ["N-2", "80.0000", "0", "3"]]


@pytest.mark.parametrize("headings", ["SKU,Name,Price,Images", "Handle,Title,Variant Price,Image Src"])
def test_inspect_allows_the_hosts_of_the_images_but_none_that_may_be_private(tmp_path, headings):
    private = ["127.0.0.1:81", "[::1]:81", "localhost", "nas.local", "printer", "0x7f.1"]
    cells = [f"http://{host}/a.png" for host in private]
    cells += ["https://CDN.acme.test/a.png|https://img.acme.test:8443/fetch/https://origin.test/b.png"]
    rows = [f"a-{number},Pot {number},1,{cell}" for number, cell in enumerate(cells)]
    (file := tmp_path / "list.csv").write_text("\n".join([headings, *rows]))
    printed = run_command(["inspect", file, "--name", "one"]).stdout
    assert tomllib.loads(printed)["imports"]["one"]["image_hosts"] == ["cdn.acme.test", "img.acme.test:8443"]
    assert f"A private network may have {', '.join(private)}." in printed


def test_inspect_names_a_file_that_it_cannot_read(tmp_path):
    (picture := tmp_path / "list.csv").write_bytes(b"%PDF-1.7\n")
    refused = run_command(["inspect", picture])
    assert (refused.returncode, refused.stdout) == (1, "")
    assert '"list.csv" is a PDF' in refused.stderr
    assert run_command(["inspect", tmp_path / "none.csv"]).returncode == 2
