"""A mirror sends only prices and stock when nothing else in a record has changed, and the whole record in any doubt."""

import random
import time

import pytest

from shopsync.app.ops.status import report
from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.feature import MirrorFeature
from tests.support.modes import thorough
from tests.support.shop import set_options
from tests.support.site import WritableSite

# Simple products, and a variable one with its variations.
FLASK, SIMPLE, SHIRT, VARIATIONS = 15, (14, 15, 16, 17, 18), 112, (113, 114, 115)
STAFF = "By the mirror's staff"
LONG_AGO = "2020-01-02 03:04:05"


@pytest.fixture
def shop(shop):
    shop.keep_only(*SIMPLE, SHIRT)
    return shop


@pytest.fixture
async def hub(embedded, site):
    await (await embedded.mirror_to(site, collections=["products"])).sync()
    return embedded


@pytest.fixture
def whole(monkeypatch):
    """The IDs of the records that this process has built a whole change for."""
    ids, build = set(), Copier._build_changes

    def noting(copier, work, write_mode):
        ids.update(work.portion.change_numbers)
        build(copier, work, write_mode)

    monkeypatch.setattr(Copier, "_build_changes", noting)
    return ids


async def die_after_a_write(copier, work, *arguments):
    if work.results:
        raise RuntimeError("killed")


def variation(site, source_id):
    return site.value(
        f"SELECT MAX(post_id) FROM wp_postmeta WHERE meta_key = '_shopsync_variation' AND meta_value = {source_id}"
    )


def title_and_price(site, record_id=FLASK):
    post_id = site.copies()[record_id]
    return site.column(post_id, "post_title"), site.meta(post_id, "_regular_price")


def tables(site):
    """All that a push writes, but for the times of writing, the IDs of meta rows, and digests, which differ by site."""
    return site.sql(
        "SELECT ID, post_type, post_status, post_parent, post_title, post_name, post_excerpt, HEX(post_content),"
        f" menu_order, post_date_gmt, post_modified_gmt > '{LONG_AGO}' FROM wp_posts ORDER BY ID;"
        " SELECT post_id, meta_key, SUBSTRING_INDEX(SUBSTRING_INDEX(meta_value, ' #', 1), ' own_until=', 1)"
        " FROM wp_postmeta ORDER BY 1, 2, meta_id;"
        " SELECT object_id, taxonomy, slug, count FROM wp_term_relationships"
        " JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id) ORDER BY 1, 2, 3;"
        " SELECT * FROM wp_wc_product_meta_lookup ORDER BY 1;"
        " SELECT * FROM wp_wc_product_attributes_lookup ORDER BY 1, 2, 3, 4;"
        " SELECT hook, args, status, scheduled_date_gmt FROM wp_actionscheduler_actions ORDER BY 1, 2, 3, 4"
    )


def age(site):
    site.sql(f"UPDATE wp_posts SET post_modified = '{LONG_AGO}', post_modified_gmt = '{LONG_AGO}'")


def random_edit(chance, shop):
    post_id, price = chance.choice((*SIMPLE, SHIRT, *VARIATIONS)), chance.choice(["60", "65.50", "70"])
    tomorrow = int(time.time()) + 86400
    no_sale = {"_sale_price": "", "_sale_price_dates_from": "", "_sale_price_dates_to": ""}
    prices_and_stock = [
        {"_regular_price": price, "_price": price, **no_sale},
        {"_regular_price": price, "_price": "55", **no_sale, "_sale_price": "55"},
        {"_regular_price": price, "_price": "55", "_sale_price": "55", "_sale_price_dates_to": tomorrow},
        {"_regular_price": price, "_price": price, "_sale_price": "55", "_sale_price_dates_from": tomorrow},
        {"_regular_price": price, "_price": price, "_sale_price": "75"},
        {"_regular_price": "", "_price": chance.choice([price, ""]), **no_sale},
        {"_price": "58"},
        {"_manage_stock": "yes", "_stock": chance.choice([1, 7, 2.5]), "_stock_status": "instock"},
        {"_manage_stock": "yes", "_stock": chance.choice([0, -2]), "_stock_status": "outofstock", "_backorders": "no"},
        {"_manage_stock": "yes", "_stock": 0, "_stock_status": "onbackorder", "_backorders": "notify"},
        {"_manage_stock": "no", "_stock": None, "_stock_status": chance.choice(["instock", "outofstock"])},
    ]
    others = [{"_weight": price}, {"_downloadable": chance.choice(["yes", "no"])}, {"_upsell_ids": [16, 9999]}]
    if chance.random() < 0.92:
        shop.set_meta(post_id, **chance.choice(prices_and_stock * 2 + others))
    else:
        shop.set_post(post_id, post_status=chance.choice(["publish", "publish", "private"]), menu_order=int(price[0]))


@pytest.mark.parametrize("hides_sold_out", [pytest.param("no", marks=thorough), "yes"])
async def test_narrow_and_whole_pushes_of_random_edits_leave_the_same_tables(
    embedded, shop, site, make_hub, mariadb, whole, hides_sold_out, request, monkeypatch
):
    # No order explains the sales below. On a slow machine, one mirror would forget them before the other.
    monkeypatch.setattr("shopsync.features.mirrors.stock.shared.UNEXPLAINED_SECONDS", 3600)
    chance, twin, narrow_writes = random.Random(hides_sold_out), WritableSite(mariadb), 0
    request.addfinalizer(twin.drop)
    for post_id in (*SIMPLE, *VARIATIONS):
        shop.set_price(post_id, "60")
    other = make_hub(shop)
    for hub, mirror in ((embedded, site), (other, twin)):
        set_options(mirror, hide_out_of_stock_items=hides_sold_out, weight_unit="g")
        await (await hub.mirror_to(mirror, collections=["products"])).sync()
    for _ in range(10):
        for _ in range(6):
            random_edit(chance, shop)
        sold = site.copies()[chance.choice(SIMPLE)]
        for mirror in (site, twin):
            age(mirror)
            mirror.sql(
                f"UPDATE wp_postmeta SET meta_value = meta_value - 1 WHERE post_id = {sold} AND meta_key = '_stock'"
                f" AND meta_value > 2; UPDATE wp_wc_product_meta_lookup SET stock_quantity = stock_quantity - 1"
                f" WHERE product_id = {sold} AND stock_quantity > 2"
            )
        whole.clear()
        narrow_writes += (await embedded.sync()).progress.counts["products"].changed - len(whole)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("shopsync.features.mirrors.narrow.digest_of", lambda post: "")
            await other.sync()
        assert tables(site) == tables(twin)
    assert narrow_writes >= 10


@pytest.mark.parametrize("repair", ["force", "reconcile", "another change"])
async def test_an_edit_on_the_mirror_outlasts_a_new_price_but_not_a_whole_write(hub, site, shop, repair, monkeypatch):
    site.set_post(site.copies()[FLASK], post_title=STAFF)
    site.set_meta(site.copies()[FLASK], _stock_status="outofstock")
    shop.set_price(FLASK, "70")
    await hub.run()
    shown = hub.command("push", "--dry-run").stdout
    assert ('-> "70"' in shown, "post_title" in shown) == (True, False)
    await hub.sync()
    assert (title_and_price(site), site.meta(site.copies()[FLASK], "_stock_status")) == ((STAFF, "70"), "instock")

    if repair == "force":
        assert "post_title" in hub.command("push", "--force", "--dry-run").stdout
        # The record is on a later page, and has changed since the push was forced.
        feature = hub.service.features.named(MirrorFeature, "blog")
        monkeypatch.setattr(feature.mirror, "page_size", 2)
        await feature.mirror.push.forget()
        shop.set_meta(FLASK, _stock="3")
        await hub.sync()
    elif repair == "reconcile":
        await hub.run("reconcile:blog")
    else:
        shop.set_meta(FLASK, _weight="3")
        await hub.sync()
    assert title_and_price(site) == ("Trail flask 2", "70")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE wp_posts SET post_status = 'trash' WHERE ID = {product}",
        "DELETE FROM wp_posts WHERE ID = {product} OR post_parent = {product}",
        "UPDATE wp_posts SET post_status = 'trash' WHERE ID = {variation}",
        "DELETE FROM wp_posts WHERE ID = {variation}",
        "DELETE FROM wp_term_relationships WHERE object_id = {product}",
        # What is left is a duplicate, as its tie names another post.
        "UPDATE wp_postmeta SET meta_value = CONCAT(9, meta_value)"
        " WHERE post_id = {product} AND meta_key = '_shopsync_post'",
    ],
    ids=["trashed", "deleted", "variation trashed", "variation deleted", "retyped", "duplicate"],
)
async def test_a_new_price_restores_a_product_that_is_not_as_it_was_written(hub, site, shop, whole, damage):
    site.sql(damage.format(product=site.copies()[SHIRT], variation=variation(site, 113)))
    site.sql("DELETE FROM wp_postmeta WHERE meta_key IN ('_sku', '_global_unique_id')")
    site.sql("UPDATE wp_wc_product_meta_lookup SET sku = '', global_unique_id = ''")
    shop.set_price(113, "31")
    await hub.run()
    assert (await hub.push("change")).state == "done"
    product = site.column(restored := variation(site, 113), "post_parent")
    assert whole == {SHIRT}
    assert [site.column(id_, "post_status") for id_ in (product, restored)] == ["publish", "publish"]
    assert (site.terms(product, "product_type"), site.meta(restored, "_regular_price")) == ({"variable"}, "31")
    assert site.meta(product, "_shopsync_post").startswith(f"{product} ")


async def test_a_mirror_that_is_restored_from_a_backup_gets_all_that_it_has_lost(hub, site, shop):
    for table in ("posts", "postmeta"):
        site.sql(f"CREATE TABLE {table} LIKE wp_{table}; INSERT INTO {table} SELECT * FROM wp_{table}")
    shop.set_post(FLASK, post_title="Renamed")
    await hub.sync()
    site.sql("REPLACE INTO wp_posts SELECT * FROM posts; REPLACE INTO wp_postmeta SELECT * FROM postmeta")
    shop.set_price(FLASK, "70")
    await hub.sync()
    assert title_and_price(site) == ("Renamed", "70")


@pytest.mark.parametrize("loss", [None, "crash", "restored store"])
async def test_what_a_record_waits_for_outlasts_a_new_price(hub, site, shop, whole, monkeypatch, loss):
    shop.set_post(16, post_status="draft")
    await hub.sync()
    backup = hub.back_up()
    shop.set_post(FLASK, post_content='[product id="16"]')
    await hub.run()
    with monkeypatch.context() as patch:
        if loss == "crash":
            patch.setattr(Copier, "_note", die_after_a_write)
        assert (await hub.push()).state == ("failed" if loss == "crash" else "done")
    hub.restore(backup) if loss == "restored store" else backup.close()
    assert site.meta(site.copies()[FLASK], "_shopsync_content_report")

    whole.clear()
    shop.set_price(FLASK, "70")
    await hub.sync()
    assert (FLASK in whole) == bool(loss)
    shop.set_post(16, post_status="publish")
    await hub.sync()
    assert site.column(site.copies()[FLASK], "post_content") == f'[product id="{site.copies()[16]}"]'


async def test_a_withdrawal_takes_its_posts_content_off_the_status(hub, site, shop):
    async def is_reported():
        await hub.run()
        await hub.push("change")
        return any(f"content of products {FLASK}" in line for line in (await report(hub.service)).warnings)

    shop.set_post(FLASK, post_content='[product id="9999"]')
    assert await is_reported()
    shop.set_post(FLASK, post_status="draft")
    assert not await is_reported()


async def test_a_record_that_awaits_one_written_just_before_a_crash_still_gets_it(embedded, site, shop, monkeypatch):
    shop.set_meta(FLASK, _upsell_ids=[16])
    shop.set_post(16, post_status="draft")
    await (await embedded.mirror_to(site, collections=["products"])).sync()
    shop.set_post(16, post_status="publish")
    await embedded.run()
    with monkeypatch.context() as patch:
        patch.setattr(Copier, "_note", die_after_a_write)
        assert (await embedded.push()).state == "failed"
    await embedded.sync()
    assert f"i:{site.copies()[16]};" in site.meta(site.copies()[FLASK], "_upsell_ids")


async def test_an_image_that_is_still_to_come_arrives_after_a_new_price(embedded, site, shop, image_host, tmp_path):
    shop.set_meta(FLASK, _thumbnail_id=10)
    image_host.interfere = lambda request: (404, {}, b"")
    await (await embedded.mirror_to(site, collections=["products"], uploads_dir=str(tmp_path))).sync()
    shop.set_price(FLASK, "70")
    await embedded.run()
    await embedded.push("change")
    assert (title_and_price(site)[1], site.meta(site.copies()[FLASK], "_thumbnail_id")) == ("70", None)
    image_host.interfere = lambda request: None
    await embedded.sync()
    assert site.meta(site.copies()[FLASK], "_thumbnail_id")


@pytest.mark.parametrize("is_edited_since", [False, True])
async def test_after_an_undo_a_new_price_writes_the_whole_record_again(hub, site, shop, is_edited_since):
    shop.set_post(FLASK, post_title="Renamed", post_excerpt="New")
    run = await hub.sync()
    if is_edited_since:  # The undo then keeps this value, and the post's tie.
        site.set_post(site.copies()[FLASK], post_excerpt=STAFF)
    hub.command("undo", run.id)
    assert title_and_price(site)[0] == "Trail flask 2"
    shop.set_price(FLASK, "70")
    run = await hub.sync()
    assert title_and_price(site) == ("Renamed", "70")

    shop.set_price(FLASK, "71")
    assert hub.command("undo", (await hub.sync()).id).returncode == 0
    assert title_and_price(site) == ("Renamed", "70")


async def test_no_price_is_written_in_a_currency_that_the_mirror_has_only_just_left(hub, site, shop, monkeypatch):
    async def overlook(*arguments):
        """As in the seconds between two looks at the mirror's settings."""

    monkeypatch.setattr("shopsync.features.mirrors.settings_watch.SettingsWatch.look", overlook)
    set_options(site, currency="JPY")
    shop.set_price(FLASK, "70")
    await hub.run()
    assert "prices are refused" in (await hub.push()).message
    assert title_and_price(site)[1] is None


async def test_held_prices_stay_off_the_mirror_until_they_are_approved_while_stock_goes_on(embedded, site, shop):
    shop.grow(5)
    await (await embedded.mirror_to(site, collections=["products"])).sync()
    before = title_and_price(site)
    shop.sql("UPDATE wp_postmeta SET meta_value = '0.01' WHERE meta_key IN ('_price', '_regular_price')")
    shop.set_meta(FLASK, _stock="77")
    await embedded.run()
    held = await embedded.push()
    assert (held.state, title_and_price(site), site.meta(site.copies()[FLASK], "_stock")) == ("held", before, "77")
    assert embedded.command("approve", held.id).returncode == 0
    assert title_and_price(site)[1] == "0.01"


async def test_posts_of_an_earlier_release_get_digests_and_nothing_else(hub, site, shop, whole):
    site.sql(
        "UPDATE wp_postmeta SET meta_value = SUBSTRING_INDEX(meta_value, ' #', 1) WHERE meta_key = '_shopsync_post'"
    )
    age(site)
    before = site.checksums()
    assert not (await hub.sync()).progress.counts.get("products")
    assert site.checksums() == before
    assert not (await hub.run("reconcile:blog")).progress.counts["products"].changed
    assert site.value("SELECT MAX(post_modified_gmt) FROM wp_posts") == LONG_AGO
    assert site.checksums() != before

    whole.clear()
    shop.set_price(FLASK, "70")
    await hub.sync()
    assert (whole, title_and_price(site)[1]) == (set(), "70")


async def test_a_new_price_does_not_slip_past_the_review_of_a_new_mapping(hub, site, shop):
    before = title_and_price(site)
    await hub.mirror_to(site, collections=["products"], mapping={"products": {"taxonomies": {"product_cat": "kind"}}})
    assert (await hub.push("schedule")).state == "held"
    shop.set_price(FLASK, "70")
    await hub.run()
    held = await hub.push("schedule")
    assert (held.state, title_and_price(site)) == ("held", before)
    assert hub.command("approve", held.id).returncode == 0
    assert title_and_price(site)[1] == "70"
    assert site.terms(site.copies()[FLASK], "kind")
