"""A translated product's permalink, as Polylang 3.8 gives it."""

import json

import pytest

from shopsync.wordpress.language_addresses import LanguageAddresses
from shopsync.wordpress.php import to_stored
from shopsync.wordpress.site import Site
from tests.support.erp import add_languages
from tests.support.polylang import set_languages

ACTIVE = ["polylang/polylang.php"]
HOME = "https://www.shop.example"


@pytest.mark.parametrize(
    ("settings", "structure", "language", "address"),
    [
        ({}, "/%postname%/", "el", f"{HOME}/product/cup/"),
        ({"hide_default": False}, "/%postname%/", "el", f"{HOME}/el/product/cup/"),
        ({"rewrite": False}, "/index.php/%postname%", "en", f"{HOME}/index.php/language/en/product/cup"),
        ({}, "", "en", f"{HOME}/?product=cup&lang=en"),
        ({"force_lang": 0}, "/%postname%/", "en", f"{HOME}/product/cup/"),
        ({"force_lang": 2}, "/%postname%/", "en", "https://en.shop.example/product/cup/"),
        ({"force_lang": 3, "domains": {"en": "http://a.example"}}, "/%p%/", "en", "https://a.example/product/cup/"),
        ({"post_types": []}, "/%postname%/", "en", f"{HOME}/product/cup/"),
    ],
)
def test_each_setting_of_addresses(settings, structure, language, address):
    polylang = to_stored({"default_lang": "el", "post_types": ["product"]} | settings)
    addresses = LanguageAddresses.read({"active_plugins": to_stored(ACTIVE), "polylang": polylang})
    site = Site({"siteurl": HOME, "permalink_structure": structure}, {}, language_addresses=addresses)
    assert site.with_language(site.plain_product_url("cup"), language) == address


async def test_the_feed_has_the_language_in_permalinks_while_polylang_is_active(embedded, shop):
    async def permalinks():
        await embedded.run()
        record = json.loads(await embedded.service.feed.item("products", 112))["data"]
        return [record["permalink"], record["variations"][0]["permalink"]]

    add_languages(shop, "el", "en")
    set_languages(shop, en=112)
    embedded.service = await embedded.open()
    before = await permalinks()
    shop.sql("DELETE FROM wp_options WHERE option_name = 'active_plugins'")
    shop.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES ('active_plugins', '{to_stored(ACTIVE)}')")
    assert await permalinks() == [url.replace("/product/", "/en/product/") for url in before] != before
