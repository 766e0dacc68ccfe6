"""The same files into two running shops that have Polylang and the plugin: one by SQL, one through REST."""

import html
import json
import os
import tomllib
from types import SimpleNamespace

import asyncmy
import httpx
import pytest
from sqlalchemy import make_url

from tests.live.conftest import LiveApi
from tests.live.shopping import CSV, THIRD, XML
from tests.support.erp import BILINGUAL, ITEMS
from tests.support.grocery import FILES, Grocer, counts, table

_OWN = (
    *("id", "parent_id", "shipping_class_id", "permalink", "_links", "related_ids", "price_html", "generated_slug"),
    "permalink_template",
)


@pytest.fixture
async def shops(make_hub):
    urls = [httpx.URL(os.environ[name]) for name in ("LIVE_SHOP_URL", "LIVE_REST_URL")]
    by_sql = {
        "database_url": os.environ["LIVE_SHOP_DATABASE_URL"],
        "plugin_secret": os.environ["LIVE_PLUGIN_SECRET"],
    }
    by_rest = {"url": str(urls[1].copy_with(userinfo=b"")), "username": urls[1].username}
    by_rest["application_password"] = urls[1].password
    async with LiveApi(base_url=urls[0], timeout=120) as first, LiveApi(base_url=urls[1], timeout=120) as second:
        pairs = ((by_sql, first), (by_rest, second))
        yield [SimpleNamespace(grocer=Grocer(make_hub(SimpleNamespace(settings=one))), api=api) for one, api in pairs]


async def listed(api, route="products", **query):
    found = []
    for page in range(1, 10):
        found += (
            await api.call("GET", f"wc/v3/{route}", {"per_page": 100, "page": page, "context": "edit", **query})
        ).json()
        if len(found) < 100 * page:
            break
    return found


async def products(api):
    """As WooCommerce tells them, less their IDs and times. The API escapes an ampersand on its way in."""

    def plain(value, key=""):
        if key == "meta_data":
            return {row["key"]: row["value"] for row in value if not row["key"].startswith("_shopsync_")}
        if isinstance(value, list):
            return (
                len(value)
                if key.endswith("_ids") or key in ("variations", "grouped_products")
                else sorted(map(plain, value), key=str)
            )
        if not isinstance(value, dict):
            return html.unescape(value) if isinstance(value, str) else value
        if key == "shopsync":
            return value["language"], sorted(value["translations"])
        return {
            name: plain(one, name)
            for name, one in value.items()
            if name not in _OWN and not name.startswith(("date_created", "date_modified"))
        }

    found = [plain(one) for one in await listed(api) + await listed(api, "variations")]
    # WordPress leaves a draft without a slug.
    found = [one if one["status"] not in ("draft", "pending") else one | {"slug": ""} for one in found]
    return {(one["name"], one["sku"], one["global_unique_id"], one["regular_price"]): one for one in found}


async def on_both(shops, name, content):
    runs = [await shop.grocer.run(name, content) for shop in shops]
    assert counts(runs[0]) == counts(runs[1])
    by_sql, by_rest = [await products(shop.api) for shop in shops]
    assert by_sql.keys() == by_rest.keys()
    for key, product in by_sql.items():
        assert {
            name: (value, by_rest[key][name]) for name, value in product.items() if by_rest[key][name] != value
        } == {}, key
    again = await shops[1].grocer.run(name, content)
    assert not {"created", "updated"} & counts(again).keys()
    return counts(runs[1])


async def test_polylang_shows_the_pairs_and_an_admin_can_save_either(shops):
    example = tomllib.loads(BILINGUAL.read_text())
    for shop in shops:
        shop.grocer.hub.settings |= {name: example[name] for name in ("erps", "imports")}
    assert await on_both(shops, "items", json.dumps(ITEMS)) == {"created": 60}
    changed = [ITEMS["Rows"][0] | {"NameEN": "Kettle & cup", "ColourEL": "Πράσινο", "ColourEN": "Green", "Stock": 0}]
    assert (await on_both(shops, "items", json.dumps({"Rows": changed + ITEMS["Rows"][1:]})))["updated"] == 2

    for shop in shops:
        api = shop.api
        categories = {one["id"]: one for one in await listed(api, "products/categories")}
        greek, english = sorted(await listed(api, sku="ES-1-2"), key=lambda one: one["shopsync"]["language"])
        assert (
            greek["shopsync"]["translations"]
            == english["shopsync"]["translations"]
            == {"el": greek["id"], "en": english["id"]}
        )
        kitchen = categories[english["categories"][0]["id"]]
        assert (kitchen["name"], categories[kitchen["shopsync"]["translations"]["el"]]["name"]) == (
            "Kitchen",
            "Κουζίνα",
        )
        assert [one["categories"][0]["id"] for one in (greek, english)] == [
            kitchen["shopsync"]["translations"][key] for key in ("el", "en")
        ]
        async with httpx.AsyncClient(trust_env=False, follow_redirects=True) as visitor:
            page = (await visitor.get(english["permalink"])).text
        assert f'href="{greek["permalink"]}" hreflang="el"' in page

        before = await products(api)
        for product in (greek, english):
            await api.call("PUT", f"wc/v3/products/{product['id']}", sku="other")
            await api.call("PUT", f"wc/v3/products/{product['id']}", sku="ES-1-2", categories=product["categories"])
            with pytest.raises(httpx.HTTPStatusError, match="400"):
                await api.call("PUT", f"wc/v3/products/{product['id']}", sku="ES-1-3")
        assert await products(api) == before

        await shop.grocer.hub.run()
        record = json.loads(await shop.grocer.hub.service.feed.item("products", greek["id"]))["data"]
        assert (record["language"], record["translations"]) == ("el", {"en": english["id"]})


async def test_categories_are_renamed_and_moved_by_their_codes(shops):
    tree = {"code": "Code", "parent": "Parent", "names": {"el": "EL", "en": "EN"}}
    goods = {"match": {"sku": "Code"}, "fields": {"categories": {"column": "Group", "by_code": True}}}
    goods["languages"] = {language: {"on_create": {"name": f"{{Code}} {language}"}} for language in ("el", "en")}
    for shop in shops:
        shop.grocer.hub.settings["imports"] = {"tree": {"terms": tree}, "goods": goods}
    await on_both(shops, "tree", "Code,Parent,EL,EN\n1,,Σπίτι,Home\n2,1,LED,LED\n3,,Κήπος,Garden\n")
    assert await on_both(shops, "goods", "Code,Group\nL-1,2\n") == {"created": 2}
    assert (await on_both(shops, "tree", "Code,Parent,EL,EN\n1,,Σπίτι,Home\n2,3,LED,Lights\n3,,Κήπος,Garden\n"))[
        "updated"
    ] == 2
    for shop in shops:
        categories = {one["name"]: one for one in await listed(shop.api, "products/categories")}
        assert (categories["Lights"]["parent"], categories["LED"]["parent"]) == (
            categories["Garden"]["id"],
            categories["Κήπος"]["id"],
        )
        assert categories["LED"]["shopsync"]["translations"]["en"] == categories["Lights"]["id"]


async def test_the_grocers_files_give_the_same_products(shops):
    await on_both(shops, "catalogue", CSV)
    await on_both(shops, "pos", XML)
    await on_both(
        shops, "pos", XML.replace(b"311,11", b"299,00").replace(b"<Stan>63,", b"<Stan>0,").replace(b'"2W1"', b'"TYDZ"')
    )
    without = CSV[: CSV.index(THIRD.encode())] + CSV[CSV.index(b"5910100000044") :]
    assert (await on_both(shops, "catalogue", without))["archived"] == 1
    assert (await on_both(shops, "catalogue", CSV))["restored"] == 1


async def test_woocommerces_export_gives_the_same_products(shops):
    for shop in shops:
        shop.grocer.hub.settings["imports"] = {"export": {"where": "{Download 1 URL} == ''"}}
    await on_both(shops, "export", (FILES / "woocommerce-export.csv").read_bytes())


def rows(*products):
    columns = dict.fromkeys(name for product in products for name in product)
    return table(columns, *([product.get(name, "") for name in columns] for product in products))


async def test_values_that_the_api_cleans_or_passes_over_give_the_same_products(shops):
    for shop in shops:
        shop.grocer.hub.settings["imports"] = {"export": {}}
    plain = {"Type": "simple", "Published": "1", "Regular price": "10"}
    paths = {"Name": r"Disk C:\ 5\"", "Description": r"<p>In C:\new</p>", "Purchase note": r"See C:\new"}
    size = {"Attribute 1 name": "Size", "Attribute 1 global": "0"}
    variation = {"Type": "variation", "Published": "1", "Regular price": "10", "Parent": "R-7", **size}
    parent = {"Type": "variable", "SKU": "R-7", "Name": "Boot", "Published": "1", "Attribute 1 value(s)": "S, M, L"}
    parent |= {"Weight (lbs)": "2", "Shipping class": "Βαρύ", "Stock": "9", "Backorders allowed?": "notify", **size}
    thread = {"Attribute 1 name": "Thread", "Attribute 1 global": "1", "Attribute 1 value(s)": r'L\R, 5%beef, A&B, 1"'}
    first = [
        plain | {"SKU": "R-1", **paths, "Categories": r"A\B, 50%beef", "Tags": "R&D", "Brands": "Acme"},
        plain | {"SKU": "R-2", "Name": "Gift", "Sale price": "0", "Shipping class": "Βαρύ"},
        plain | {"SKU": "R-3", "Name": "Call", "Type": "simple, virtual", "Weight (lbs)": "1"},
        plain | {"SKU": "R-4", "Name": "Box", "Low stock amount": "2"},
        plain | {"SKU": "R-5", "Name": "Link", "Type": "external", "External URL": "https://example.com/?a=1&b=2"},
        plain | {"SKU": "R-6", "Name": "Cost", "Cost of goods": "4", "Backorders allowed?": "notify"},
        parent,
        variation | {"SKU": "R-7S", "Attribute 1 value(s)": "S", "Position": "3", "Weight (lbs)": "2"},
        variation | {"SKU": "R-7M", "Attribute 1 value(s)": "M", "Tax status": "none", "Description": r"a\b"},
        variation | {"SKU": "R-7L", "Attribute 1 value(s)": "L", "Sold individually?": "1"},
        plain | {"SKU": "R-8", "Name": "Pipe", **thread},
    ]
    await on_both(shops, "export", rows(*first))
    first[0] |= {"Published": "0"}
    first[7] |= {"Position": "0", "Weight (lbs)": ""}
    first[8] |= {"Stock": "4", "Backorders allowed?": "notify", "Weight (lbs)": "2", "Shipping class": "Βαρύ"}
    await on_both(shops, "export", rows(*first))
    parent |= {"Weight (lbs)": "3", "Shipping class": ""}
    await on_both(shops, "export", rows(*first))

    fields = {"slug": "Slug", "brands": {"column": "Brand", "clears": True}}
    for shop in shops:
        shop.grocer.hub.settings["imports"] = {"export": {"match": {"sku": "SKU"}, "fields": fields, "creates": False}}
    await on_both(shops, "export", "SKU,Slug,Brand\nR-1,Δίσκος,\nR-2,twin,Acme\nR-3,twin,\n")


def use(shops, **imports):
    for shop in shops:
        shop.grocer.hub.settings["imports"] = imports


async def test_an_attribute_can_be_cleared_and_a_code_needs_no_translation(shops):
    languages = {language: {"on_create": {"name": f"{{Code}} {language}"}} for language in ("el", "en")}
    fields = {"attribute:Girth": {"column": "Girth", "clears": True}, "attribute:Fabric": "Fabric"}
    fields["categories"] = {"column": "Group", "by_code": True}
    tree = {"terms": {"code": "Code", "parent": "Parent", "name": "Name"}}
    use(shops, tree=tree, coats={"match": {"sku": "Code"}, "fields": fields, "languages": languages})
    await on_both(shops, "tree", "Code,Parent,Name\nW1,,Wear\nW2,W1,Coats\n")
    await on_both(shops, "coats", "Code,Group,Girth,Fabric\nW-1,W2,XL,Wool\n")
    assert await on_both(shops, "coats", "Code,Group,Girth,Fabric\nW-1,W2,,Wool\nW-2,W2,M,Wool\n") == {
        "updated": 2,
        "created": 2,
    }


async def test_an_undo_restores_what_the_api_escapes_renders_or_inherits(shops):
    use(shops, export={})
    size = {"Published": "1", "Attribute 1 name": "Size", "Attribute 1 global": "0", "Attribute 1 value(s)": "S"}
    product = {"Type": "variable", "SKU": "U-1", "Name": "Salt", "Description": "Fish", "Weight (lbs)": "2", **size}
    product["Cost of goods"] = "5"
    variation = {"Type": "variation", "SKU": "U-1S", "Parent": "U-1", "Regular price": "10", **size}
    variation |= {"Description": "Old", "Weight (lbs)": "3"}
    await on_both(shops, "export", rows(product, variation))
    before = [await products(shop.api) for shop in shops]

    product |= {"Name": "Salt & Pepper", "Description": "Fish & chips"}
    variation |= {"Description": "New", "Weight (lbs)": "", "Cost of goods": "7.50"}
    for shop, expected in zip(shops, before, strict=True):
        undone = await shop.grocer.undo(await shop.grocer.run("export", rows(product, variation)))
        assert undone.progress.skips == []
        assert await products(shop.api) == expected


async def test_a_renamed_category_keeps_the_html_of_its_description(shops):
    through_rest, text = shops[1], "<h2>Tea</h2><ul><li>Green</li></ul>"
    use(shops, tree={"terms": {"code": "Code", "name": "Name"}})
    await through_rest.grocer.run("tree", "Code,Name\nT1,Tea\n")
    parts = make_url(os.environ["LIVE_REST_DATABASE_URL"])
    account = {"host": parts.host, "port": parts.port, "user": parts.username, "password": parts.password}
    async with asyncmy.connect(**account, db=parts.database, autocommit=True) as connection:
        tea = "(SELECT term_id FROM wp_terms WHERE name = 'Tea')"
        await connection.cursor().execute(
            f"UPDATE wp_term_taxonomy SET description = %s WHERE term_id IN {tea}", [text]
        )

    await through_rest.grocer.run("tree", "Code,Name\nT1,Teas\n")

    categories = await listed(through_rest.api, "products/categories")
    assert [one["description"] for one in categories if one["name"] == "Teas"] == [text]
