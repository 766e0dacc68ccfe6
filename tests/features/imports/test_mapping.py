"""Matching, mapping, and WooCommerce's own export."""

import json
from collections import Counter

import pytest

from shopsync.core.errors import SettingsError
from tests.support.grocery import FILES, Grocer, article, counts, gtin, item, remarks, table
from tests.support.shop import recording


def only(grocer, **settings):
    grocer.hub.settings["imports"] = {"feed": settings}
    return grocer


async def test_rows_match_by_gtin_then_sku_and_never_by_a_guess(grocer):
    shop = grocer.shop
    shop.set_meta(17, _global_unique_id=None)
    shop.set_meta(18, _global_unique_id="0" + shop.meta(19, "_global_unique_id"))
    shop.set_post(20, post_status="trash")
    products = shop.count("product")
    run = await grocer.pos(
        [
            item(1, EAN=["2041", "5900000000016", "05900000000015"], Kod="TILL-1", Stan="101"),
            item(2, EAN="12345678905", Stan="102"),
            item(3, Kod="sku-0004", Stan="103"),
            item(4, EAN=shop.meta(19, "_global_unique_id")),
            item(5, EAN=shop.meta(20, "_global_unique_id")),
            item(6, EAN=[gtin(6), shop.meta(21, "_global_unique_id")], Stan="106"),
            item(7, EAN="2041", Kod=None),
            item(8),
            item(8, Stan="5"),
            item(9),
            item(9),
        ]
    )
    assert [shop.meta(post_id, "_stock") for post_id in (14, 95, 17, 21)] == ["101", "102", "103", "106"]
    assert (shop.meta(95, "_global_unique_id"), shop.meta(17, "_global_unique_id")) == ("0012345678905", gtin(3))
    assert remarks(run) == {
        6: f"the GTIN {shop.meta(19, '_global_unique_id')} belongs to several products: 18, 19",
        7: "its product, 20, is in the trash: restore it, or delete it",
        9: "it has neither a plausible barcode nor a SKU",
        10: "line 11 is about the same product, and says something else",
        11: "line 10 is about the same product, and says something else",
        13: "it repeats line 12",
    }
    assert shop.count("product") == products + 1


HEADER = "Code,Status,Brand,Title,Net,VAT %,Grams,Group,Origin,Colours,Pack\n"


@pytest.fixture
async def first_run(grocer):
    """Of a mapping with a filter, formulas, tables and defaults."""
    only(
        grocer,
        match={"sku": "X-{Code}"},
        where="{Status} not in ('old', 'test') and {Net} > 0",
        create_as="draft",
        fields={
            "name": "{Brand} {Title}",
            "regular_price": {"formula": "{Net} * (1 + {VAT %} / 100)"},
            "weight": {"formula": "{Grams} / 1000"},
            "tax_class": {"column": "VAT %", "table": {"23": "Standard", "8": "Reduced rate"}, "clears": True},
            "categories": {
                "column": "Group",
                "split": "|",
                "levels": "/",
                "table": {"7": "Outdoor"},
                "otherwise": "keep",
            },
            "taxonomy:region": "Origin",
            "attribute:Color": {"column": "Colours", "split": ","},
            "attribute:Pack": {"column": "Pack", "local": True, "default": "single"},
            "meta:_supplier": {"formula": "upper({Brand})"},
        },
        on_create={"featured": True, "description": "Title"},
    )
    rows = [
        '1,,Łąka,Ser,10.03,23,250,7|Food/Cheese,Podhale,"Red,Green",\n',
        "2,,,Mleko,3,8.00,,Food,,,6 x 1 l\n",
        "3,old,,Stare,1,8,,,,,\n4,,,Darmowe,,8,,,,,\n5,,,Dziwne,1,5,,,,,\n6,,,Złe,1,osiem,,,,,\n",
    ]
    return await grocer.run("feed", HEADER + "".join(rows))


async def test_a_mapping_filters_translates_and_calculates(grocer, first_run):
    assert counts(first_run) == {"created": 2, "ignored": 2, "rejected": 2}
    assert remarks(first_run) == {
        6: 'VAT %: "5" is not in its table, which has "23", "8"',
        7: 'regular_price: "osiem" is not a number',
    }
    shop, first, second = grocer.shop, grocer.id_of("X-1", "_sku"), grocer.id_of("X-2", "_sku")
    assert [shop.column(first, name) for name in ("post_title", "post_status")] == ["Łąka Ser", "draft"]
    assert [shop.meta(first, key) for key in ("_price", "_weight", "_supplier")] == ["12.34", "0.25", "ŁĄKA"]
    assert [shop.meta(second, key) for key in ("_price", "_weight", "_tax_class")] == ["3.24", None, "reduced-rate"]
    taxonomies = ("product_cat", "region", "pa_color", "product_visibility")
    assert [shop.terms(first, name) for name in taxonomies] == [
        {"Outdoor", "Cheese"},
        {"Podhale"},
        {"Red", "Green"},
        {"featured"},
    ]
    assert '"single"' in shop.meta(first, "_product_attributes")


@pytest.mark.usefixtures("first_run")
async def test_an_update_leaves_what_is_only_set_on_creating(grocer):
    shop, second = grocer.shop, grocer.id_of("X-2", "_sku")
    shop.set_post(second, post_status="publish", post_content="By staff")
    grocer.hub.settings["imports"]["feed"]["creates"] = False
    run = await grocer.run("feed", HEADER + "2,,,Mleko,3,23,,,,,\n9,,,Nowe,1,8,,,,,\n")
    assert counts(run) == {"updated": 1, "ignored": 1}
    assert [shop.column(second, name) for name in ("post_status", "post_content")] == ["publish", "By staff"]
    assert [shop.meta(second, "_price"), shop.meta(second, "_tax_class")] == ["3.69", ""]


async def test_a_tax_class_that_the_shop_lacks_rejects_its_row(grocer):
    shop = grocer.shop
    shop.sql("INSERT INTO wp_wc_tax_rate_classes (name, slug) VALUES ('Książki 5%', 'books')")
    only(grocer, match={"sku": "Code", "parent": "Of"}, fields={"name": "Code", "tax_class": "Tax"})
    rows = ["A,,KSIĄŻKI 5%", "B,,Zero Rate", "C,,Standard rate", "A1,A,parent", "A2,A,reduced", "D,,parent", "E,,%"]
    run = await grocer.run("feed", "\n".join(["Code,Of,Tax", *rows, f"{shop.meta(15, '_sku')},,8%\n"]))
    stored = [shop.meta(grocer.id_of(sku, "_sku"), "_tax_class") for sku in ("A", "B", "C", "A1")]
    assert (stored, shop.meta(15, "_tax_class")) == (["books", "zero-rate", "", "parent"], "")
    assert counts(run) == {"created": 4, "rejected": 4}
    classes = 'is not one of the shop\'s: "standard", "books", "reduced-rate", "zero-rate"'
    assert remarks(run) == {
        6: f'its tax class, "reduced", {classes}, "parent"',
        7: f'its tax class, "parent", {classes}',
        8: f'its tax class, "%", {classes}',
        9: f'its tax class, "8%", {classes}',
    }

    shop.sql("DROP TABLE wp_wc_tax_rate_classes")
    assert "wc_tax_rate_classes" in (await grocer.run("feed", "Code,Of,Tax\nF,,books\n", state="failed")).message
    only(grocer, match={"sku": "Code"}, fields={"name": "Code"})
    assert counts(await grocer.run("feed", "Code\nF\n")) == {"created": 1}


async def test_text_from_a_file_runs_no_script_in_the_shop(grocer):
    attack = '<script>alert(1)</script><p onclick="x()">A <a href="javascript:x()">b</a></p>'
    await grocer.catalogue([article(1, Nazwa="Ser <img src=x>'; DROP TABLE {posts} -- %s ?", Opis=attack, Marka="<i>")])
    assert grocer.title(1) == "Ser &lt;img src=x&gt;'; DROP TABLE {posts} -- %s ?"
    assert grocer.shop.column(grocer.id_of(1), "post_content") == "<p>A <a>b</a></p>"
    assert all("<" not in name for name in grocer.terms(1, "product_brand"))


async def test_decimals_are_exact_and_what_is_no_number_is_never_0(grocer):
    prices = ["0,5", "1.234,56", "1 234,5 zł", "na telefon", "-3", "1,2,3", "5901234123457"]
    run = await grocer.catalogue([article(number, Cena=price) for number, price in enumerate(prices, 1)])
    assert [grocer.meta(number, "_price") for number in (1, 2, 3)] == ["0.5", "1234.56", "1234.5"]
    assert list(remarks(run)) == [5, 6, 7, 8]
    assert remarks(run)[8].startswith('Cena: "5901234123457" is too large')
    run = await grocer.pos([item(1, Cena="0,00", Stan="2")])
    assert [grocer.meta(1, "_price"), grocer.meta(1, "_stock")] == ["0.5", "2"]
    assert "below min_price" in remarks(run, "warning")[3]


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (1, 0, 2)])
async def test_a_parent_shows_its_childrens_prices_wherever_they_stand(grocer, monkeypatch, order):
    monkeypatch.setattr("shopsync.features.imports.map.rows._PAGE_BYTES", 1)  # a batch for each row
    fields = {"name": "Name", "regular_price": "Price", "attribute:Size": "Size"}
    only(grocer, match={"sku": "SKU", "parent": "Parent"}, fields=fields)
    rows = ["P,,Shirt,,\n", "P-S,P,,10,S\n", "P-XL,P,,30,XL\n"]
    file = "SKU,Parent,Name,Price,Size\n" + "".join(rows[place] for place in order) + "Q-S,Q,,5,S\n"
    assert counts(await grocer.run("feed", file, dry_run=True)) == {"created": 3, "rejected": 1}
    assert counts(await grocer.run("feed", file)) == {"created": 3, "rejected": 1}
    shop, parent = grocer.shop, grocer.id_of("P", "_sku")
    lookup = shop.sql(f"SELECT min_price + 0, max_price + 0 FROM wp_wc_product_meta_lookup WHERE product_id = {parent}")
    assert (shop.meta(parent, "_price"), lookup) == ("10 30", [["10.0000", "30.0000"]])
    assert shop.meta(grocer.id_of("P-XL", "_sku"), "attribute_pa_size") == "xl"
    assert shop.terms(parent, "pa_size") == {"S", "XL"}
    assert counts(await grocer.run("feed", file.replace(",30,", ",40,"))) == {
        "updated": 1,
        "unchanged": 2,
        "rejected": 1,
    }
    assert shop.meta(parent, "_price") == "10 40"


@pytest.mark.parametrize("is_local", [False, True])
async def test_a_parent_loses_the_options_that_neither_its_row_nor_a_variation_has(grocer, is_local):
    size = {"column": "Size", "split": "|", "local": is_local}
    only(grocer, match={"sku": "SKU", "parent": "Parent"}, fields={"name": "SKU", "attribute:Fit": size})
    await grocer.run("feed", "SKU,Parent,Size\nP,,Slim|Wide|Bardzo duży\nP-1,P,Bardzo duży\n")
    await grocer.run("feed", "SKU,Parent,Size\nP,,Slim\n")
    parent = grocer.id_of("P", "_sku")
    if is_local:
        assert '"Slim | Bardzo duży"' in grocer.shop.meta(parent, "_product_attributes")
    else:
        assert grocer.shop.terms(parent, "pa_fit") == {"Slim", "Bardzo duży"}


async def records(hub):
    """The feed's, by name, less what differs from one shop to another."""

    def plain(value):
        if isinstance(value, list):
            return sorted(map(plain, value), key=str)
        if not isinstance(value, dict):
            return value
        own = ("id", "parent_id", "permalink", "slug", "images", "image", "average_rating", "rating_count", "position")
        own += ("option_slug", "menu_order") if "ancestors" not in value and "sku" not in value else ()  # of options
        return {
            key: len(member) if key.endswith("_ids") or key == "grouped_products" else plain(member)
            for key, member in value.items()
            if key not in own and not key.startswith(("date_created", "date_modified"))
        }

    await hub.run()
    items = [json.loads(row[0]) for row in hub.store_sql("SELECT CAST(item AS TEXT) FROM entries")]
    return {one["data"]["name"]: plain(one["data"]) for one in items if not one["deleted"]}


async def test_woocommerces_export_needs_no_mapping(grocer, site, make_hub):
    export = (FILES / "woocommerce-export.csv").read_bytes()
    copy = only(Grocer(make_hub(site)), trusted_html=True)
    assert counts(await copy.run("feed", export))["created"] == 152
    assert counts(await copy.run("feed", export))["unchanged"] == 152

    await only(grocer).service()
    original, imported = await records(grocer.hub), await records(copy.hub)
    # The export does not tell that a product has a password.
    assert [name for name in imported if name not in original] == ["NOT-PUBLIC password"]
    for name, record in original.items():
        assert imported[name] == record
    assert site.meta(copy.id_of("SKU-0001", "_sku"), "_supplier_cost") == "72"

    before = Counter(product["status"] for product in recording("shop.rest.json")["products"])
    await grocer.run("feed", export.replace(b",230.49,", b",199.00,"))
    after = await records(grocer.hub)
    assert [name for name in after if after[name] != original[name]] == ["Śledź w oleju 1"]
    assert [grocer.shop.count("product", status) for status in ("publish", "pending")] == [before["publish"], 1]


async def test_an_export_can_own_some_fields_and_its_ids_are_not_guessed_at(grocer):
    only(grocer, owns=["regular_price"])
    header = "ID,Type,SKU,Name,Regular price\n"
    run = await grocer.run("feed", header + "14,simple,SKU-0001,Other,5\n15,simple,,Another,6\n7000,simple,,'-New,7\n")
    assert counts(run) == {"updated": 1, "created": 1, "rejected": 1}
    assert "set same_shop" in remarks(run)[3]
    assert [grocer.shop.column(14, "post_title"), grocer.shop.meta(14, "_price")] == ["Śledź w oleju 1", "5"]
    only(grocer, same_shop=True)
    assert counts(await grocer.run("feed", header + "15,simple,,Another,6\n7000,simple,,'-New,8\n")) == {"updated": 2}
    assert grocer.shop.value("SELECT COUNT(*) FROM wp_posts WHERE post_title = '-New'") == 1
    run = await grocer.run("feed", "Auðkenni,Tegund,SKU,Nafn\n15,simple,A,B\n", state="failed")
    assert 'has no column "Type", "Name"' in run.message
    assert "add its `headings`" in run.message


async def test_an_export_of_an_archived_product_leaves_what_it_returns_to(grocer):
    del grocer.imports["catalogue"]
    grocer.imports["edits"] = {"owns": ["categories", "catalog_visibility"]}
    header = "Type,SKU,Name,Categories,Visibility in catalog\n"
    others = [item(number) for number in range(2, 7)]
    await grocer.pos([item(1), *others])
    await grocer.run("edits", header + "simple,POS-1,Soup,Soups,visible\n")
    assert counts(await grocer.pos([item(1, Stan="0", Cena="0"), *others]))["archived"] == 1
    await grocer.run("edits", header + "simple,POS-1,Soup,Archive,hidden\n")
    await grocer.pos([item(1), *others])
    assert (grocer.terms(1), grocer.terms(1, "product_visibility")) == ({"Soups"}, set())


async def test_an_exports_measures_are_converted_to_the_shops_units(grocer):
    shop = only(grocer).shop
    shop.set_option("woocommerce_weight_unit", "g")
    header = "Type,SKU,Name,Weight (lbs),Length (in),Width (cm),Height (cubits)\n"
    run = await grocer.run("feed", header + "simple,SKU-0001,A,2.5,3.50,254,\nsimple,SKU-0002,B,,,,1\n")
    assert [shop.meta(14, key) for key in ("_weight", "_length", "_width")] == ["1133.98", "3.50", "100"]
    assert remarks(run) == {3: 'Height (cubits): "cubits" can\'t be converted to "in"'}


MATCH = {"match": {"sku": "Kod"}, "creates": False}


@pytest.mark.parametrize(
    ("imports", "message"),
    [
        ({"a": MATCH | {"priority": 1}}, "priority needs supplier = true"),
        ({"a": MATCH | {"supplier": True, "promotion": {"price": "P"}}}, "promotion can't go with supplier"),
        ({"a": MATCH | {"price": {"base": "cost"}, "fields": {"regular_price": "P"}}}, "price needs meta:_cost"),
        ({"a": {"supplier": True}, "b": {"supplier": True, "unbooked_days": 3}}, "the same unbooked_statuses"),
        ({"a": MATCH | {"fields": {"meta:_price": "P"}}}, "use the field for it"),
        ({"a": MATCH | {"fields": {"prize": "P"}}}, "imports.a.fields.prize: is not a field"),
        ({"a": MATCH | {"where": "{A}.__class__"}}, "imports.a.where: formulas have no Attribute"),
        ({"a": MATCH | {"fields": {"name": {"formula": "open('x')"}}}}, "imports.a.fields.name: open is no function"),
        ({"a": MATCH | {"fields": {"weight": {"formula": "9 ** 9 ** 9"}}}}, "formulas have no Pow"),
        ({"a": {"unbooked_statuses": ["pending"]}}, "can't have pending"),
        ({"a": {"match": {"sku": "Kod"}}}, "without a name"),
        ({"a": MATCH | {"encoding": "klingon"}}, "takes names such as"),
        ({"a": MATCH | {"source": {"url": "ftp://user:hunter2@host/"}}}, "with any password in `password`"),
        ({"a": MATCH | {"source": {"url": "http://till.example/pos.csv"}}}, "must be https://"),
    ],
)
async def test_settings_that_cannot_work_are_refused(make_hub, imports, message):
    hub = make_hub(type("Shop", (), {"settings": {"database_url": "sqlite:///none"}}))
    hub.settings["imports"] = imports
    with pytest.raises(SettingsError) as refusal:
        await hub.open()
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


async def test_summed_rows_that_disagree_are_rejected_and_their_product_is_left_alone(grocer):
    settings = {"warehouses": {"column": "Store", "codes": [1, 2]}, "archive": ["missing"], "creates": False}
    fields = {"stock_quantity": "Stock", "regular_price": "Price", "name": "Name"}
    only(grocer, match={"sku": "SKU"}, fields=fields, **settings)
    header, shop = ("SKU", "Store", "Stock", "Price", "Name"), grocer.shop
    skus = [shop.meta(post_id, "_sku") for post_id in (14, 17, 18)]
    prices = [shop.meta(post_id, "_regular_price") for post_id in (14, 17, 18)]
    await grocer.run("feed", table(header, *((sku, 1, 50, "", "") for sku in skus)))
    rows = [(skus[0], 1, 1, "200", ""), (skus[1], 3, 9, "1", "Elsewhere"), (skus[0], 2, 1, "210", "")]
    rows += [(skus[1], 1, 2, "", "Tea"), (skus[1], 2, 3, prices[1], ""), (skus[1], 2, 4, f"0{prices[1]}", "Tea")]
    rows += [(skus[2], 1, 1, "", "One"), (skus[2], 2, 1, "", "Another")]
    run = await grocer.run("feed", table(header, *rows))
    assert counts(run) == {"updated": 1, "rejected": 2}
    assert remarks(run) == {
        2: "line 2 and line 4 are summed, but disagree on regular_price",
        8: "line 8 and line 9 are summed, but disagree on name",
    }
    assert [shop.meta(post_id, "_stock") for post_id in (14, 17, 18)] == ["50", "9", "50"]
    assert [shop.meta(post_id, "_regular_price") for post_id in (14, 17, 18)] == prices
    assert shop.column(17, "post_title") == "Tea"


async def test_rows_are_summed_by_any_of_their_products_codes_unless_these_contradict(grocer):
    settings = {"warehouses": {"column": "Store"}, "creates": False}
    only(grocer, match={"gtin": "EAN", "sku": "SKU"}, fields={"stock_quantity": "Stock"}, **settings)
    tea, ham = "5900000000015", "5900000000022"
    rows = [("", "SKU-0001", 1, 2), (tea, "SKU-0001", 2, 2), (tea, "", 3, 2)]
    rows += [(ham, "SKU-0002", 1, 1), (ham, "SKU-0003", 2, 1), ("", "SKU-0003", 1, 1)]
    run = await grocer.run("feed", table(("EAN", "SKU", "Store", "Stock"), *rows))
    assert counts(run) == {"updated": 1, "rejected": 3}
    assert [grocer.shop.meta(post_id, "_stock") for post_id in (14, 15, 16)] == ["6", "22", "35"]


async def test_a_misspelt_taxonomy_is_refused_and_a_new_one_is_taken(grocer):
    grocer.shop.keep_only(14)
    for name in ("regoin", "Region"):
        feed = {"match": {"sku": "SKU"}, "creates": False, "fields": {f"taxonomy:{name}": "Origin"}}
        grocer.hub.settings["imports"] = {"feed": feed}
        run = await grocer.run("feed", "SKU,Origin\nSKU-0001,Podhale\n", state="failed")
        assert f"has no term in the taxonomy {name}: write region if you mean that" in run.message
    assert not grocer.shop.sql("SELECT 1 FROM wp_terms WHERE name = 'Podhale'")

    grocer.hub.settings["imports"]["feed"]["fields"] = {"taxonomy:farm": "Origin"}
    assert counts(await grocer.run("feed", "SKU,Origin\nSKU-0001,Podhale\n")) == {"updated": 1}
