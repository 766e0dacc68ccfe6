"""A store knows its shop: a copy for staging reaches no destination until someone confirms a move."""

import copy
import json
import shutil

import pytest

from shopsync.writer.site_home import looks_like_staging
from tests.support.exports import export, served_file
from tests.support.hub import RARELY
from tests.support.marketplaces import Wolt
from tests.support.modes import thorough
from tests.support.shop import Shop
from tests.support.web import Site

WAY_OUT = "`shopsync confirm-move`"


@pytest.fixture
def shop(shop):
    """With two products and a profile."""
    shop.keep_only(14, 15, 168)
    return shop


class Subscriber(Site):
    def answer(self, request):
        return 204, {}, b""


@pytest.fixture
def staging_shop(mariadb):
    shop = Shop(mariadb)
    shop.set_price(15, "55.00")
    yield shop
    shop.drop()


@pytest.fixture
async def live(embedded, site):
    """With one destination of each kind, all up to date."""
    with Wolt(["SKU-0002"]) as wolt, Subscriber() as subscriber:
        embedded.wolt, embedded.subscriber = wolt, subscriber
        market = wolt.settings | {"schedule": RARELY, "calls_per_second": 10_000, "currency": "PLN"}
        embedded.settings["marketplaces"] = {"market": market}
        embedded.settings["subscribers"] = {"app": {"url": subscriber.address, "secret": "a-secret-for-the-app"}}
        await embedded.mirror_to(site, collections=["products"], include={"products": {"ids": [15]}})
        assert embedded.command("push").returncode == 0
        await embedded.stop()
        wolt.access_token = None  # it has lapsed, so the next call uses the refresh token up
        wolt.requests.clear()
        subscriber.requests.clear()
        yield embedded


def copy_of(hub, make_hub, shop, *, with_store):
    staging = make_hub(shop)
    staging.settings = copy.deepcopy(hub.settings)
    staging.settings["shop"] |= shop.settings
    if with_store:
        shutil.copytree(hub.folder / ".shopsync", staging.folder / ".shopsync")
    return staging


@pytest.mark.parametrize(("differs_by", "with_store"), [("database_url", True), ("home", True), ("home", False)])
async def test_a_copy_reaches_no_destination(live, site, make_hub, staging_shop, differs_by, with_store):
    shop, before = staging_shop if differs_by == "database_url" else live.shop, site.checksums()
    if differs_by == "home":
        shop.set_option("home", "https://staging.shop.example")
        shop.set_price(15, "55.00")
    staging = copy_of(live, make_hub, shop, with_store=with_store)
    assert staging.command("incremental").returncode == 0
    pushed = staging.command("push")
    assert (pushed.returncode, pushed.stdout.count(WAY_OUT)) == (1, 3)
    assert WAY_OUT in next(line for line in staging.command("status").stdout.splitlines() if "problem" in line)
    if with_store and differs_by == "database_url":
        assert "shop.database_url or table_prefix has changed" in pushed.stdout
        (mirrored,), *_ = staging.store_sql("SELECT run_id FROM journal")
        for command in ("push market --force", "push market --dry-run", "resync push:blog", "resync push:app"):
            assert staging.command(*command.split()).returncode == 1, command
        for command in ("reconcile", f"undo {mirrored}", "doctor"):
            result = staging.command(*command.split())
            assert (result.returncode, WAY_OUT in " ".join((result.stdout + result.stderr).split())) == (1, True), (
                command
            )
    assert site.checksums() == before

    # Taking the mirror's site over confirms nothing else.
    assert staging.command("push", "--force").returncode == 1
    assert site.meta(site.copies()[15], "_price") == "55.00"
    assert (live.wolt.requests, live.subscriber.requests) == ([], [])


async def test_a_confirmed_move_sends_what_waited_and_a_new_password_is_no_move(live, site, staging_shop, mariadb):
    user = f"{live.shop.database}_2"
    mariadb.sql(f"CREATE USER {user}@'127.0.0.1' IDENTIFIED BY 'new-password'")
    mariadb.sql(f"GRANT SELECT ON {live.shop.database}.* TO {user}@'127.0.0.1'")
    live.settings["shop"]["database_url"] = mariadb.url(live.shop.database, f"{user}:new-password")
    live.shop.set_option("home", "http://www.shop.example/")
    assert "has not moved" in live.command("confirm-move").stdout

    live.settings["shop"] |= staging_shop.settings
    assert [live.command(one).returncode for one in ("incremental", "confirm-move", "push", "status")] == [0] * 4
    assert (site.meta(site.copies()[15], "_price"), live.wolt.items["SKU-0002"]["price"]) == ("55.00", 5500)
    assert live.subscriber.requests


@thorough
async def test_a_move_forgets_a_terms_former_name_only_if_another_term_has_it(embedded):
    shop = embedded.shop
    shop.sql("DELETE FROM wp_term_relationships WHERE term_taxonomy_id IN (24, 25)")
    shop.sql("INSERT INTO wp_term_relationships VALUES (14, 24, 0), (15, 25, 0)")
    embedded.settings["exports"] = {"list": {"format": "jsonl", "exclude": {"products": {"tags": ["18+", "vegan"]}}}}
    await export(embedded, "list")
    assert not await served_file(embedded, "list")

    shop.set_option("home", "https://new.example")
    shop.sql("UPDATE wp_terms SET name = 'Adults', slug = 'adults' WHERE term_id = 24")
    shop.sql("UPDATE wp_terms SET name = 'Sale', slug = 'sale' WHERE term_id = 25")
    shop.sql("INSERT INTO wp_terms (term_id, name, slug) VALUES (901, 'Vegan', 'vegan')")
    shop.sql("INSERT INTO wp_term_taxonomy (term_id, taxonomy, description) VALUES (901, 'product_tag', '')")
    said = " ".join(embedded.command("confirm-move").stdout.split())
    assert "'18+' in tags still matches the term 24, 'Adults'" in said
    assert "'vegan' in tags no longer matches the term 25, 'Sale'" in said
    await export(embedded, "list")
    assert json.loads(await served_file(embedded, "list"))["id"] == 15


async def test_a_store_of_the_release_adopts_the_shop_that_it_has_been_reading(live, site, staging_shop):
    live.store_sql("DELETE FROM places WHERE name = 'shop'")
    site.sql("DELETE FROM wp_options WHERE option_name = 'shopsync_home'")
    assert live.command("push").returncode == 0
    live.settings["shop"] |= staging_shop.settings
    del live.settings["mirrors"]
    assert WAY_OUT in live.command("push", "market").stdout


async def test_a_copy_that_shares_the_store_does_not_fill_it(deployed, make_hub, staging_shop):
    assert deployed.command("incremental").returncode == 0
    feed = deployed.store_sql("SELECT SUM(CRC32(item)) FROM entries")
    result = copy_of(deployed, make_hub, staging_shop, with_store=False).command("incremental")
    assert "a copy needs a store_url of its own" in result.stdout
    assert deployed.store_sql("SELECT SUM(CRC32(item)) FROM entries") == feed


async def test_a_copy_imports_into_its_own_shop_and_uploads_no_kept_file(writable_shop, site, make_hub):
    hub = make_hub(writable_shop)
    (archive := hub.folder / "archive").mkdir()
    (file := hub.folder / "file.csv").write_text("SKU,Name,Price\nK1,Knife,10\n")
    fields = {"name": "Name", "regular_price": "Price"}
    hub.settings["imports"] = {
        "file": {"match": {"sku": "SKU"}, "fields": fields, "upload_to": {"folder": str(archive)}}
    }
    hub.service = await hub.open()
    await hub.run()
    hub.settings["shop"] |= site.settings
    result = hub.command("import", "file", file)
    assert (result.returncode, WAY_OUT in result.stdout, list(archive.iterdir())) == (0, True, [])
    assert site.value("SELECT COUNT(*) FROM wp_posts WHERE post_title = 'Knife'") == 1


@pytest.mark.parametrize("differs_by", ["url", "home"])
async def test_a_shop_is_known_through_rest_too(rest_shop, make_hub, differs_by):
    hub = make_hub(rest_shop)
    rest_shop.objects[""] = {"home": "https://shop.example"}
    with Subscriber() as subscriber:
        hub.settings["collections"] = {}
        hub.settings["subscribers"] = {"app": {"url": subscriber.address, "secret": "a-secret-for-the-app"}}
        assert await (await hub.open()).moves.check() is None
        if differs_by == "url":
            rest_shop.folder = "/staging"
            hub.settings["shop"] |= rest_shop.settings
        else:
            rest_shop.objects[""] = {"home": "https://staging.shop.example"}
        hub.service = await hub.open()
        assert WAY_OUT in (await hub.run("push:app")).message


def test_only_a_subdomain_or_a_folder_makes_an_address_one_for_staging():
    copies = ["staging2.shop.example", "dev.shop.co.uk", "shopstaging.host.example", "shop.example/staging/1234"]
    live = ["homestaging.example", "shop.home-staging.example", "stage.co.uk", "test.com.pl", "dev.example"]
    live += ["shop.example/home-staging", "device.shop.example", "127.0.0.1:8080", "localhost", "shop.test", ""]
    assert list(filter(looks_like_staging, copies + live)) == copies


async def test_a_new_store_sends_nothing_for_a_shop_that_is_named_like_a_staging_site(embedded, shop):
    shop.set_option("home", "https://staging.shop.example")
    with Subscriber() as subscriber:
        embedded.settings["subscribers"] = {"app": {"url": subscriber.address, "secret": "a-secret-for-the-app"}}
        await embedded.current()
        await embedded.run()
        refused = await embedded.run("push:app")
        assert ("looks like a copy for staging" in refused.message, subscriber.requests) == (True, [])
        assert embedded.command("confirm-move").returncode == 0
        assert ((await embedded.run("push:app")).state, bool(subscriber.requests)) == ("done", True)
