"""Hands an export to the importer of a running WooCommerce, and compares the products that it makes with the shop's."""

import json
import os
import re
from types import SimpleNamespace

import httpx
import pytest
from lxml import html

from shopsync.sheets.stamps import is_stamps_heading
from tests.live.conftest import LiveApi
from tests.support.exports import export, served_file
from tests.support.records import comparable, records_of
from tests.support.shop import Shop
from tests.support.site import ImageHost

IMPORTER = "/wp-admin/edit.php?post_type=product&page=product_importer"
# WooCommerce's file has no column for these.
NOT_IN_THE_FILE = {"slug", "date_created", "date_created_gmt", "alt", "option_slug", "option_slugs", "position"}
NOT_IN_THE_FILE |= {"terms", "order_by", "has_archives", "references", "gallery_image_ids"}


@pytest.fixture
async def live():
    url = httpx.URL(os.environ["LIVE_SHOP_URL"])
    async with (
        httpx.AsyncClient(base_url=url.copy_with(userinfo=b""), timeout=300, follow_redirects=True) as admin,
        LiveApi(base_url=url, timeout=300) as api,
    ):
        await admin.get("/wp-login.php")
        await admin.post("/wp-login.php", data={"log": url.username, "pwd": os.environ["LIVE_LOGIN_PASSWORD"]})
        yield SimpleNamespace(admin=admin, api=api, settings={"database_url": os.environ["LIVE_SHOP_DATABASE_URL"]})


def only_form(response, name):
    (form,) = (form for form in html.fromstring(response.text, str(response.url)).forms if name in form.inputs)
    return form


async def run_importer(admin, content):
    """Does what a person does under Products, Import, and accepts the mapping that it suggests. Gives its counts."""
    upload = only_form(await admin.get(IMPORTER), "import")
    fields = dict(upload.form_values()) | {"save_step": "1"}
    mapping = only_form(await admin.post(IMPORTER, data=fields, files={"import": ("products.csv", content)}), "file")
    fields = dict(mapping.form_values()) | {"save_step": "1"}
    unmapped = {fields[key] for key in fields if key.startswith("map_from") and not fields[key.replace("from", "to")]}
    # The file has the barcode under another heading too.
    assert {heading for heading in unmapped if not is_stamps_heading(heading)} <= {"GTIN, UPC, EAN, or ISBN"}
    page = await admin.post(mapping.action, data=fields)
    job = json.loads(re.search(r"wc_product_import_params = (\{.*\});", page.text)[1])
    request = {"action": "woocommerce_do_ajax_product_import", "security": job.pop("import_nonce"), "position": 0}
    request |= {f"mapping[{side}][]": names for side, names in job.pop("mapping").items()} | job
    counts = dict.fromkeys(("imported", "imported_variations", "updated", "failed", "skipped"), 0)
    while request["position"] != "done":
        step = (await admin.post("/wp-admin/admin-ajax.php", data=request)).json()["data"]
        counts, request["position"] = {name: count + step[name] for name, count in counts.items()}, step["position"]
    return {name: count for name, count in counts.items() if count}


def carried(value, key=None):
    """What WooCommerce's file can say of a record."""
    if key in ("categories", "brands", "tags"):
        return sorted([one["name"] for one in (*term["ancestors"], term)] for term in value)
    if key == "options":  # the order of a global attribute's terms is the site's own
        return sorted(value)
    if key in ("images", "image"):
        return len(value) if key == "images" else bool(value)
    if isinstance(value, dict):
        return {name: carried(member, name) for name, member in value.items() if name not in NOT_IN_THE_FILE}
    return [carried(member) for member in value] if isinstance(value, list) else value


async def products_of(hub):
    await hub.current()
    await hub.run()
    records = await records_of(hub, "products")
    names = {id_: record["sku"] or record["name"] for id_, record in records.items()}
    return {names[id_]: carried(comparable(record, names)) for id_, record in records.items()}


@pytest.mark.timeout(900)
async def test_woocommerces_importer_makes_the_same_products(live, mariadb, make_hub):
    mariadb.start()
    shop = Shop(mariadb)
    hub, made = make_hub(shop), make_hub(live)
    hub.settings |= {"collections": {}, "exports": {"products": {"format": "woocommerce"}}}
    made.settings["collections"] = {}
    with ImageHost() as host:
        host.serve_for(shop)
        shop.set_option("timezone_string", "Europe/Warsaw")
        await export(hub, "products")
        exported = await products_of(hub)
        units = {
            f"woocommerce_{name}": next(iter(exported.values()))[name] for name in ("weight_unit", "dimension_unit")
        }
        update = [{"id": option, "value": unit} for option, unit in units.items()]
        await live.api.call("POST", "wc/v3/settings/products/batch", update=update)
        await live.api.call("POST", "wp/v2/settings", timezone="Europe/Warsaw")
        counts = await run_importer(live.admin, await served_file(hub, "products"))

    variations = sum(len(product["variations"]) for product in exported.values())
    assert counts == {"imported": len(exported), "imported_variations": variations}
    assert await products_of(made) == exported
