"""Compares each item of the feeds with the page that its link opens, on a running WooCommerce with any products.

It replaces the shop's tax settings and rates, and gives a few products another tax class.
"""

import json
from decimal import ROUND_HALF_UP, Decimal
from types import SimpleNamespace

import pytest
from lxml import html

from tests.live.sites import PRODUCTS, Site
from tests.live.storefront import Storefront
from tests.support.exports import export, served_items

VAT = [{"rate": "23"}, {"rate": "8", "class": "reduced-rate"}]
SEVERAL = [
    {"rate": "5", "priority": 1},
    {"rate": "7", "priority": 2},
    {"rate": "9.975", "priority": 3, "compound": True},
]
LOCAL = [*VAT, {"rate": "2.5", "priority": 2, "postcode": "00-950"}]
USUAL = {
    "general": {"calc_taxes": "yes", "default_country": "PL", "store_postcode": "00-950"}
    | {"default_customer_address": "base", "price_num_decimals": "2"},
    "tax": {"prices_include_tax": "no", "tax_display_shop": "incl", "tax_based_on": "shipping"}
    | {"tax_round_at_subtotal": "no"},
}
# Each has the rates, and the settings that differ from the usual ones.
SETUPS = {
    "taxes off": (VAT, {"calc_taxes": "no"}),
    "stored net, shown gross": (VAT, {}),
    "stored net, shown net": (VAT, {"tax_display_shop": "excl"}),
    "stored gross, shown gross": (VAT, {"prices_include_tax": "yes"}),
    "stored gross, shown net": (VAT, {"prices_include_tax": "yes", "tax_display_shop": "excl"}),
    "several rates": (SEVERAL, {}),
    "several rates, rounded together": (SEVERAL, {"tax_round_at_subtotal": "yes"}),
    "no decimals": (VAT, {"price_num_decimals": "0"}),
    "a local rate": (LOCAL, {"prices_include_tax": "yes"}),
    "a local rate for everyone": (LOCAL, {"tax_based_on": "base"}),
    "visitors from nowhere": (VAT, {"default_customer_address": ""}),
}
# The other setups look at every fourth product only.
THOROUGH = ("taxes off", "stored net, shown gross")
AVAILABILITY = {
    "instock": ("in_stock", "in stock"),
    "outofstock": ("out_of_stock", "out of stock"),
    "onbackorder": ("backorder", "available for order"),
}


async def set_up(site, rates, changes):
    for group, options in USUAL.items():
        update = [{"id": f"woocommerce_{name}", "value": changes.get(name, usual)} for name, usual in options.items()]
        answers = await site.post(f"wc/v3/settings/{group}/batch", update=update)
        assert not [one for one in answers["update"] if "error" in one]
    old = [rate["id"] for rate in (await site.call("GET", "wc/v3/taxes", {"per_page": 100})).json()]
    await site.post("wc/v3/taxes/batch", delete=old, create=[{"country": "PL"} | one for one in rates])


def amounts_in(element):
    """The regular price and the price that is charged, in a block of WooCommerce's."""
    texts = element.xpath(".//*[contains(@class, 'woocommerce-Price-amount')]")
    numbers = ["".join(one.xpath(".//text()[not(parent::*[contains(@class, 'currencySymbol')])]")) for one in texts]
    return [Decimal(numbers[place].strip().replace(",", "")) for place in (0, -1)]


def shown_on(page, digits):
    """What a visitor who follows an item's link sees: its ID, its two prices and its stock status."""
    if not (forms := page.xpath("//form[@data-product_variations]")):
        classes = page.body.classes
        price = page.xpath("//main//*[@data-block-name='woocommerce/product-price']")[0]
        id_ = next(int(one.removeprefix("postid-")) for one in classes if one.startswith("postid-"))
        return [(id_, *amounts_in(price), next(one for one in AVAILABILITY if one in classes))]
    chosen = {(one.getparent().get("name"), one.get("value")) for one in forms[0].xpath(".//option[@selected]")}
    found = []
    for one in json.loads(forms[0].get("data-product_variations")):
        # No link can choose an option such as "50%25 off", since WooCommerce cleans that out of a request.
        if all(not value or (name, value) in chosen or "%25" in value for name, value in one["attributes"].items()):
            prices = (Decimal(str(one[name])) for name in ("display_regular_price", "display_price"))
            rounded = [price.quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP) for price in prices]
            status = "onbackorder" if "on-backorder" in one["availability_html"] else "instock"
            found.append((one["variation_id"], *rounded, status if one["is_in_stock"] else "outofstock"))
    return found


@pytest.fixture
async def site():
    async with Site("LIVE_SHOP") as site:
        query = {"type": "simple", "status": "publish", "orderby": "id", "order": "asc", "per_page": 8}
        for place, product in enumerate((await site.call("GET", PRODUCTS, query)).json()[4:]):
            wanted = {"tax_class": "reduced-rate"} if place % 2 else {"tax_status": "none"}
            if not wanted.items() <= product.items():
                await site.post(f"{PRODUCTS}/{product['id']}", **wanted)
        yield site


async def feeds_of(hub):
    hub.settings["collections"] = {}
    hub.settings["exports"] = {"google": {"format": "google"}, "meta": {"format": "meta"}}
    for name in hub.settings["exports"]:
        await export(hub, name)
    return await served_items(hub, "google"), await served_items(hub, "meta")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("setup", SETUPS)
async def test_each_item_has_the_price_and_availability_of_its_page(site, make_hub, setup):
    rates, changes = SETUPS[setup]
    await set_up(site, rates, changes)
    google, meta = await feeds_of(make_hub(SimpleNamespace(settings=site.ways["database"])))
    assert google
    assert google.keys() == meta.keys()
    if setup in THOROUGH:
        assert await feeds_of(make_hub(SimpleNamespace(settings=site.ways["rest"]))) == (google, meta)

    products = sorted({item.get("item_group_id", item["id"]) for item in google.values()}, key=int)
    sample, compared = set(products if setup in THOROUGH else products[::4]), 0
    hiding = await site.call("GET", "wc/v3/settings/products/woocommerce_hide_out_of_stock_items")
    hides_sold_out = hiding.json()["value"] == "yes"
    with Storefront(site.address) as storefront:
        for id_, item in google.items():
            if item.get("item_group_id", item["id"]) not in sample:
                continue
            page = html.fromstring(storefront.get(item["link"]).raise_for_status().text)
            shown = {one[0]: one[1:] for one in shown_on(page, int(changes.get("price_num_decimals", 2)))}
            if id_ not in shown and hides_sold_out:
                assert item["availability"] == "out_of_stock", item["link"]
                continue
            regular, charged, status = shown[id_]
            for fields, availability in zip((item, meta[id_]), AVAILABILITY[status], strict=True):
                prices = fields["price"], fields.get("sale_price", fields["price"])
                sent = [Decimal(price.split()[0]) for price in prices]
                assert (id_, *sent, fields["availability"]) == (id_, regular, charged, availability)
            compared += 1
    print(f"{setup}: {compared} of {len(google)} items")
