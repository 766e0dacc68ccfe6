"""A running shop, mirrored into an empty running site: a visitor must see the same on both."""

import os
from types import SimpleNamespace

from tests.live.storefront import Storefront, crawl

LANGUAGES = ("", "/el")


async def test_the_mirror_shows_the_shops_pages_filters_and_drop_downs(by_database, shop_url):
    with Storefront(shop_url) as shop, Storefront(os.environ["LIVE_MIRROR_URL"]) as mirror:
        pages = [one for one in shop.get("/wp-json/wp/v2/pages").json() if one["slug"] != "shop"]
        by_database.settings["collections"] = {"pages": {"post_type": "page"}}
        await by_database.mirror_to(
            SimpleNamespace(url=os.environ["LIVE_MIRROR_DATABASE_URL"]),
            include={"pages": {"ids": [one["id"] for one in pages]}},
            plugin_secret=os.environ["LIVE_PLUGIN_SECRET"],
            uploads_dir=os.environ["LIVE_MIRROR_UPLOADS"],
        )
        pushed = by_database.command("push")
        assert pushed.returncode == 0, pushed.stdout

        filters = shop.filters()
        starts = [one["link"].removeprefix(shop.address) for one in pages]
        for language in LANGUAGES:
            starts += [f"{language}/shop/", f"{language}/shop/?orderby=date", f"{language}/shop/?orderby=price"]
            for taxonomy, (_, _, options) in filters.items():
                starts += [f"{language}/shop/?filter_{taxonomy[3:]}={slug}" for _, slug, _, _ in options]
        expected = crawl(shop, starts)
        assert any(one[0] == "variations" for page in expected.values() for one in page)

        assert mirror.filters() == filters
        for path, page in expected.items():
            assert mirror.page(path) == page, path
        print(f"{len(expected)} pages and {len(filters)} filters are the same")
