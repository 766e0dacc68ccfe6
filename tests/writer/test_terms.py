"""Terms and attributes in any alphabet, with names that repeat, and in their order.

namesakes.sql is a shop of nine products that real WooCommerce stored, served and exported.
"""

import json
from urllib.parse import quote

import pytest

from shopsync.wordpress.slugs import attribute_name
from tests.support.batch_shop import PRODUCTS, BatchShop
from tests.support.grocery import FILES, Grocer, counts, remarks, table
from tests.support.records import comparable, records_of
from tests.support.rest_shop import RestShop
from tests.support.site import WritableSite
from tests.support.web import json_reply

EXPORT = FILES / "namesakes-export.csv"
TEE_A, TEE_B, TWIN, MATT, GREEK, SIZES = 10, 13, 19, 25, 26, 34
_TERMS = "wp_terms JOIN wp_term_taxonomy USING (term_id)"
_EXPORT_HEADER = ("Type", "SKU", "Name", "Parent", "Regular price", "Categories")
_EXPORT_HEADER += ("Attribute 1 name", "Attribute 1 value(s)", "Attribute 1 global")


@pytest.fixture
def namesakes(mariadb):
    mariadb.start()
    shop = WritableSite(mariadb, "namesakes.sql")
    yield shop
    shop.drop()


@pytest.fixture
def hub(namesakes, make_hub):
    return products_only(make_hub(namesakes))


def products_only(hub):
    hub.settings["collections"] = {}
    return hub


def with_ties_by_slug(records):
    """WordPress lists terms of one name in no set order."""
    for record in records.values():
        for key in ("categories", "tags"):
            record[key].sort(key=lambda term: (term["name"], term["slug"]))
    return records


async def products_of(hub):
    await hub.current()
    await hub.run()
    return with_ties_by_slug(await records_of(hub, "products"))


async def assert_mirrored(hub, site, make_hub):
    """Read as a shop, the mirror gives the records that it was given."""
    copies, ids = await products_of(products_only(make_hub(site))), site.copies()
    for product_id, record in with_ties_by_slug(await records_of(hub, "products")).items():
        assert comparable(copies[ids[product_id]], {}) == comparable(record, {})


def importer(hub, **settings):
    grocer = Grocer(hub)
    hub.settings["imports"] = {"feed": settings}
    return grocer


def options(site, taxonomy, column="slug"):
    """In the order of the site's drop-downs."""
    order = "SELECT meta_value + 0 FROM wp_termmeta m WHERE m.term_id = wp_terms.term_id AND meta_key = 'order'"
    rows = site.sql(f"SELECT {column} FROM {_TERMS} WHERE taxonomy = '{taxonomy}' ORDER BY ({order}), name")
    return [row[0] for row in rows]


def term_id(site, slug):
    return site.value(f"SELECT MIN(term_id) FROM wp_terms WHERE slug = '{slug}'")


def post_with(site, sku):
    return site.value(f"SELECT post_id FROM wp_postmeta WHERE meta_key = '_sku' AND meta_value = '{sku}'")


def lookup_rows(site):
    return sorted(
        site.sql(
            "SELECT sku, taxonomy, slug, is_variation_attribute FROM wp_wc_product_attributes_lookup"
            " JOIN wp_terms USING (term_id) JOIN wp_wc_product_meta_lookup USING (product_id)"
        )
    )


def stored_attributes(site):
    """All that WooCommerce has of each SKU's attributes."""
    return sorted(
        site.sql(
            "SELECT sku, meta_key, meta_value, IF(post_parent, post_title, '') FROM wp_postmeta"
            " JOIN wp_wc_product_meta_lookup ON product_id = post_id JOIN wp_posts ON ID = post_id"
            " WHERE (meta_key LIKE 'attribute%' OR meta_key = '_product_attributes') AND sku <> 'SIGNS-7'"
        )
    )


def catalogue_rows(site):
    """Less the imports' own bookkeeping."""
    tables = ("terms", "term_taxonomy", "termmeta", "term_relationships", "woocommerce_attribute_taxonomies")
    meta = site.sql("SELECT * FROM wp_postmeta WHERE meta_key NOT LIKE '\\_shopsync%' ORDER BY meta_id")
    rows = [site.sql(f"SELECT * FROM wp_{name}") for name in tables]
    return [meta, lookup_rows(site), *rows, site.sql("SELECT post_title, post_excerpt FROM wp_posts")]


def test_an_attributes_slug_is_the_one_that_woocommerce_makes():
    # As wc_sanitize_taxonomy_name() gave them.
    made = {"Χρώμα": "χρώμα", "ЦВЕТ ткани": "цвет-ткани", "尺寸": "尺寸", "Größe & Maß": "grose-mas", "C++ 11": "c-11"}
    assert {label: attribute_name(label) for label in made} == made


async def test_the_feed_tells_terms_apart_and_rest_agrees(hub, make_hub):
    by_database = await products_of(hub)
    (shade,), variations = by_database[TWIN]["attributes"], by_database[TWIN]["variations"]
    assert shade["options"] == ["Green", "Green", "Rose", "Rosé", "ROSE"]
    assert [(term["slug"], term["menu_order"]) for term in shade["terms"][:2]] == [
        ("green-gloss", 1),
        ("green-matt", 2),
    ]
    assert [one["attributes"][0]["option_slug"] for one in variations[:2]] == ["green-matt", "green-gloss"]
    assert [one.get("order_by") for one in by_database[SIZES]["attributes"]] == ["menu_order", "name_num", None]
    assert by_database[TEE_A]["categories"][0]["ancestors"][0]["description"] == "All that is worn."

    with RestShop("namesakes") as rest_shop:
        other = products_only(make_hub(rest_shop))
        assert await products_of(other) == by_database

        rest_shop.lists["wc/v3/products/attributes/8/terms"][term_id(hub.shop, "xl")]["menu_order"] = 9
        assert (await other.run("sweep")).progress.counts["products"].changed == 1


async def test_a_mirror_has_the_shops_options_and_follows_its_edits(hub, namesakes, site, make_hub):
    await (await hub.mirror_to(site)).sync()
    await assert_mirrored(hub, site, make_hub)
    assert options(site, "pa_fit") == ["xs", "s", "m", "l", "xl"]
    assert (lookup_rows(site), stored_attributes(site)) == (lookup_rows(namesakes), stored_attributes(namesakes))

    matt, terms = term_id(site, "green-matt"), site.value("SELECT COUNT(*) FROM wp_terms")
    own = site.add_post("product_variation", "own", attribute_pa_shade="green-matt")
    namesakes.sql(
        "UPDATE wp_terms SET name = 'Olive', slug = 'olive' WHERE slug = 'green-matt';"
        " UPDATE wp_postmeta SET meta_value = 'olive' WHERE meta_value = 'green-matt';"
        f" UPDATE wp_termmeta SET meta_value = 9 WHERE meta_key = 'order' AND term_id = {term_id(namesakes, 'xs')};"
        f" DELETE FROM wp_termmeta WHERE meta_key = 'order' AND term_id = {term_id(namesakes, 'zeta')};"
        " UPDATE wp_term_taxonomy SET description = '' WHERE description = 'All that is worn.'"
    )
    await hub.sync()
    assert options(site, "pa_fit") == ["s", "m", "l", "xl", "xs"]
    assert site.column(post_with(site, "TWIN-0"), "post_title") == "TWIN - Olive"
    assert (term_id(site, "olive"), site.meta(own, "attribute_pa_shade")) == (matt, "olive")

    site.sql("INSERT INTO wp_options (option_name, option_value) VALUES ('_transient_wc_attribute_taxonomies', 'old')")
    namesakes.sql("UPDATE wp_woocommerce_attribute_taxonomies SET attribute_orderby = 'name', attribute_label = 'Cut'")
    await hub.sync()
    await assert_mirrored(hub, site, make_hub)
    assert site.value("SELECT COUNT(*) FROM wp_terms") == terms
    assert not site.sql("SELECT 1 FROM wp_options WHERE option_name = '_transient_wc_attribute_taxonomies'")


async def test_a_mirror_that_knew_options_only_by_name_is_mended(hub, namesakes, site, make_hub):
    await (await hub.mirror_to(site)).sync()
    terms, gloss, matt = options(site, "pa_shade"), term_id(site, "green-gloss"), term_id(site, "green-matt")
    of_options = "term_id IN (SELECT term_id FROM wp_term_taxonomy WHERE taxonomy LIKE 'pa\\_%')"
    # As earlier releases left it: no marks on options, one Green, places by arrival, and unencoded lookup rows.
    site.sql(
        f"DELETE FROM wp_termmeta WHERE meta_key LIKE '%\\_gave' OR (meta_key <> 'order' AND {of_options});"
        f" UPDATE wp_termmeta SET meta_value = 0 WHERE {of_options};"
        f" DELETE FROM wp_terms WHERE term_id = {gloss}; DELETE FROM wp_term_taxonomy WHERE term_id = {gloss};"
        f" DELETE FROM wp_term_relationships WHERE term_taxonomy_id = {gloss};"
        f" UPDATE wp_terms SET slug = 'green' WHERE term_id = {matt};"
        " UPDATE wp_postmeta SET meta_value = 'green' WHERE meta_value IN ('green-matt', 'green-gloss');"
        " UPDATE wp_wc_product_attributes_lookup SET taxonomy = 'pa_χρώμα' WHERE taxonomy LIKE 'pa\\_\\%cf%';"
        " UPDATE wp_woocommerce_attribute_taxonomies SET attribute_orderby = 'menu_order', attribute_public = 0"
    )
    assert (await hub.run("reconcile:blog")).state == "done"
    await assert_mirrored(hub, site, make_hub)
    assert (options(site, "pa_shade"), lookup_rows(site)) == (terms, lookup_rows(namesakes))
    before = site.checksums()
    await hub.run("reconcile:blog")
    assert site.checksums() == before


async def test_what_the_mirrors_own_products_use_keeps_its_name_slug_and_text(hub, site):
    own = site.add_post("product", "own")
    site.sql(
        "INSERT INTO wp_woocommerce_attribute_taxonomies VALUES (1, 'shade', 'Tint', 'color', 'name', 0);"
        " INSERT INTO wp_terms VALUES (90, 'Green', 'green', 0), (91, 'Wear', 'wear', 0);"
        " INSERT INTO wp_term_taxonomy VALUES (90, 90, 'pa_shade', '', 0, 1), (91, 91, 'product_cat', 'Ours', 0, 1);"
        f" INSERT INTO wp_termmeta VALUES (90, 91, 'order', 7); INSERT INTO wp_term_relationships VALUES ({own}, 90, 0)"
    )
    await (await hub.mirror_to(site)).sync()
    assert options(site, "pa_shade")[:2] == ["green", "green-matt"]
    assert [site.meta(post_with(site, f"TWIN-{one}"), "attribute_pa_shade") for one in (0, 1)] == [
        "green-matt",
        "green",
    ]
    assert site.sql("SELECT * FROM wp_woocommerce_attribute_taxonomies WHERE attribute_id = 1") == [
        ["1", "shade", "Tint", "color", "menu_order", "0"]
    ]
    assert site.value("SELECT description FROM wp_term_taxonomy WHERE term_id = 91") == "Ours"
    assert options(site, "product_cat")[-1] == "wear"
    before = site.checksums()
    await hub.run("reconcile:blog")
    assert site.checksums() == before


async def test_the_shops_own_export_changes_nothing(hub, namesakes):
    namesakes.set_post(TWIN + 1, post_excerpt="Shade: the name that it had before")
    grocer, before = importer(hub), catalogue_rows(namesakes)
    run = await grocer.run("feed", EXPORT)
    assert (catalogue_rows(namesakes), remarks(run), remarks(run, "warning")) == (before, {}, {})


async def test_an_edited_export_finds_terms_by_slug_path_or_a_name_that_only_one_has(hub, namesakes):
    grocer, before = importer(hub), catalogue_rows(namesakes)
    for name in ("wc_layered_nav_counts_pa_%cf%87%cf%81%cf%8e%ce%bc%ce%b1", "wc_filter_data_entry_count"):
        namesakes.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES ('_transient_{name}', 'stale')")
    run = await grocer.run(
        "feed",
        table(
            _EXPORT_HEADER,
            ("variation", "GREEK-0", "", "GREEK", "11", "", "Χρώμα", "Πράσινο", "1"),
            ("simple", "NEW-1", "New", "", "5", "sale-summer, Sale > Care", "Shade", "green-gloss, Rosé", "1"),
            ("simple", "NEW-2", "New", "", "5", "Wear > Kids > 3 years > Hats", "pa_size", "XXL", "1"),
            ("simple", "NEW-3", "New", "", "5", "Sale", "", "", ""),
            ("simple", "NEW-4", "New", "", "5", "", "Size", "XXXL", "1"),
            ("simple", "LONG", "LONG", "", "6", "", "Shade", "Green", "1"),
            ("variation", "TWIN-5", "", "TWIN", "9", "", "Shade", "Green", "1"),
            ("variation", "TWIN-0", "", "TWIN", "9", "", "Shade", "Green", "1"),
            ("variation", "GREEK-5", "", "GREEK", "9", "", "pa_χρώμα", "%ce%bc%cf%89%ce%b2", "1"),
        ),
    )
    greens = '2 terms of pa_shade are named "Green": give the slug of one instead (green-gloss, green-matt)'
    assert remarks(run) == {
        5: '2 terms of product_cat are named "Sale": give the slug of one instead (sale-summer, sale-winter)',
        6: '2 attributes are labelled "Size": give the slug of one instead (pa_shoe, pa_size)',
        8: greens,
        10: '"%ce%bc%cf%89%ce%b2" is the slug of no option of pa_χρώμα: give its name',
    }
    assert remarks(run, "warning") == {7: greens}
    assert [namesakes.meta(post_with(namesakes, sku), "_price") for sku in ("LONG", "TWIN-0")] == ["6", "9"]
    assert namesakes.meta(GREEK + 1, "attribute_pa_%cf%87%cf%81%cf%8e%ce%bc%ce%b1") == options(namesakes, "pa_χρώμα")[0]
    assert not namesakes.sql("SELECT 1 FROM wp_options WHERE option_value = 'stale'")
    linked = namesakes.sql(
        f"SELECT slug FROM {_TERMS} JOIN wp_term_relationships USING (term_taxonomy_id)"
        f" WHERE object_id = {post_with(namesakes, 'NEW-1')} AND taxonomy <> 'product_type' ORDER BY slug"
    )
    assert [slug for (slug,) in linked] == ["care", "green-gloss", "rose-wine", "sale-summer"]
    new_terms = namesakes.sql(f"SELECT name, parent FROM {_TERMS} WHERE term_id > {before[2][-1][0]} ORDER BY name")
    assert new_terms == [["Hats", str(term_id(namesakes, "kids-3-years"))], ["XXL", "0"]]


async def test_an_export_moves_variations_off_the_terms_that_it_once_made_of_slugs(hub, namesakes):
    key, red = "attribute_pa_%cf%87%cf%81%cf%8e%ce%bc%ce%b1", quote("κόκκινο").lower()
    namesakes.sql(
        f"INSERT INTO wp_terms VALUES (90, '{red}', '{red}-2', 0);"
        " INSERT INTO wp_term_taxonomy VALUES (90, 90, 'pa_χρώμα', '', 0, 1);"
        f" INSERT INTO wp_term_relationships VALUES ({GREEK}, 90, 0)"
    )
    namesakes.set_meta(GREEK + 1, **{key: f"{red}-2"})
    await importer(hub).run("feed", EXPORT)
    assert namesakes.meta(GREEK + 1, key) == red


async def test_in_another_shop_each_variation_of_an_export_can_be_bought(site, make_hub):
    grocer = importer(make_hub(site))
    run = await grocer.run("feed", EXPORT)
    # The export has only the slug that staff chose for this option.
    assert sorted(remarks(run).values()) == ['"red-ru" is the slug of no option of pa_цвет: give its name']
    await grocer.hub.run()
    for record in (await records_of(grocer.hub, "products")).values():
        offered = {one["slug"]: [term["slug"] for term in one.get("terms", ())] for one in record["attributes"]}
        chosen = [json.dumps(variation["attributes"]) for variation in record["variations"]]
        assert len(set(chosen)) == len(chosen), record["name"]
        for choice in (one for variation in record["variations"] for one in variation["attributes"] if one["id"]):
            assert choice["option_slug"] in offered[choice["slug"]]
    assert sorted(options(site, "pa_shade", "name")) == ["Green", "Green", "ROSE", "Rose", "Rosé"]
    assert not site.sql("SELECT name FROM wp_terms WHERE name LIKE '%\\%%'")
    before = catalogue_rows(site)
    await grocer.run("feed", EXPORT)
    assert catalogue_rows(site) == before


async def test_new_options_get_the_order_that_files_tell(site, make_hub):
    long, longer = "Продолжительность работы", "Продолжительность зарядки"
    fields = {"name": "Sku", "regular_price": {"value": 5}, "attribute:Fit": {"column": "Fit", "split": ","}}
    fields |= {f"attribute:{long}": "Works", f"attribute:{longer}": "Charges"}
    fields["attribute:Weight"] = {"column": "Weight", "local": True}
    grocer = importer(make_hub(site), match={"sku": "Sku", "parent": "Parent"}, fields=fields)
    header = ("Sku", "Parent", "Fit", "Works", "Charges", "Weight")

    await grocer.run(
        "feed", table(header, ("A", "", "L, XL", "9", "1", ""), ("B", "", "S, M", "3", "", "")) + 'C,,"M, L",,,\n'
    )
    assert options(site, "pa_fit") == ["s", "m", "l", "xl"]
    assert [options(site, f"pa_{name}") for name in ("продолжительно", "продолжительн-2")] == [["3", "9"], ["1"]]

    site.sql("UPDATE wp_termmeta SET meta_value = meta_value DIV 100 WHERE meta_key = 'order'")  # as after a drag
    rows = [(f"D-{fit}", "D", fit, "", "", "> 1|2 kg") for fit in ("XS", "S", "M", "M/L", "L", "XL", "XXL")]
    assert counts(await grocer.run("feed", table(header, ("D", "", "", "", "", ""), *rows))) == {
        "created": 8,
        "warnings": 1,
    }
    assert options(site, "pa_fit") == ["xs", "s", "m", "m-l", "l", "xl", "xxl"]
    assert site.meta(post_with(site, "D-S"), "attribute_weight") == "> 1\u22232 kg"


class NamesakesApi(BatchShop):
    """Keeps what it is sent, by ID or else by SKU, and changes nothing."""

    def __init__(self):
        super().__init__()
        settings, self.sent = self.objects, {}
        self.load("namesakes")
        self.objects |= {route: body for route, body in settings.items() if route not in self.lists}
        self.lists |= {"wc/v3/orders": {}, f"{PRODUCTS}/shipping_classes": {}}

    def _write(self, request, route):
        body = json.loads(request.body)
        self.sent |= {one.get("id") or one["sku"]: one for members in body.values() for one in members}
        return json_reply({kind: [{"id": 900} | one for one in members] for kind, members in body.items()})


async def test_through_rest_namesakes_are_told_apart_or_refused(make_hub):
    with NamesakesApi() as api:
        grocer = importer(make_hub(api))
        run = await grocer.run("feed", EXPORT)
        assert counts(run) == {"unchanged": 37}
        assert {name for body in api.sent.values() for name in body} == {"id", "meta_data"}

        header = (*_EXPORT_HEADER, "Attribute 1 default")
        rows = [
            ("variation", "TWIN-0", "", "TWIN", "", "", "Shade", "ROSE", "1", ""),
            ("variable", "GREEK", "GREEK", "", "", "", "Χρώμα", "Κόκκινο, Πράσινο", "1", "Κόκκινο"),
            ("simple", "LONG", "LONG", "", "", "", "Shade", "Rosé", "1", ""),
        ]
        run = await grocer.run("feed", table(header, *rows))
    # What real WooCommerce takes for the term with this slug, and for a default of this taxonomy.
    assert api.sent[TWIN + 1]["attributes"] == [{"id": 5, "option": quote("rose-loud!?!")}]
    assert api.sent[GREEK]["default_attributes"][0] == {"name": "pa_χρώμα", "option": quote("κόκκινο!?!")}
    assert "can't tell the option rose-wine of pa_shade" in remarks(run)[4]


class ShopThatTakesAttributes(BatchShop):
    def _write(self, request, route):
        if route != f"{PRODUCTS}/attributes/batch":
            return super()._write(request, route)
        attributes, sent = self.objects[f"{PRODUCTS}/attributes"], json.loads(request.body)["create"]
        for one in sent:
            attributes.append(one | {"id": len(attributes) + 1, "type": "select", "order_by": "menu_order"})
            self.lists[f"{PRODUCTS}/attributes/{len(attributes)}/terms"] = {}
        return json_reply({"create": attributes[-len(sent) :], "update": []})

    def _save(self, stored, values, blank):
        saved = super()._save(stored, values, blank)
        saved.setdefault("slug", f"term-{saved['id']}")
        for attribute in values.get("attributes", ()):
            attribute |= self.objects[f"{PRODUCTS}/attributes"][attribute["id"] - 1]
            route = f"{PRODUCTS}/attributes/{attribute['id']}/terms"
            oldest = {term["name"]: term for term in reversed(self.lists[route].values())}
            linked = [oldest[name] for name in attribute["options"]]
            self.lists[f"{route}?product={saved['id']}"] = {term["id"]: term for term in linked}
        return saved


async def test_through_rest_the_namesakes_that_a_file_makes_do_not_reject_its_other_rows(make_hub):
    header = ("ID", "Type", "SKU", "Name", "Regular price")
    header += tuple(f"Attribute {number} {part}" for number in (1, 2) for part in ("name", "value(s)"))
    rows = [
        ("9001", "simple", "TEE", "Tee", "5", "Size", "M", "Shade", "Green"),
        ("9002", "simple", "KIT", "Kit", "5", "Size", "L", "Size", "250"),
        ("9003", "simple", "PAINT", "Paint", "5", "Shade", "Green, Green", "", ""),
    ]
    with ShopThatTakesAttributes() as shop:
        run = await importer(make_hub(shop)).run("feed", table(header, *rows))
        tee = next(one for one in shop.products.values() if one["sku"] == "TEE")
    assert [(one["slug"], one["options"]) for one in tee["attributes"]] == [("pa_size", ["M"]), ("pa_shade", ["Green"])]
    # Only the plugin can give a product the younger of two namesakes.
    assert list(remarks(run)) == [4]
    assert "install our plugin" in remarks(run)[4]
