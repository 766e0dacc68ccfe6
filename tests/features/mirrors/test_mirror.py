"""A mirror follows the catalogue."""

import asyncio
import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from shopsync.app.cli import writing
from shopsync.catalogue import push
from shopsync.core.errors import SettingsError
from shopsync.features.mirrors.loading import Loader
from shopsync.wordpress.builder import RecordBuilder
from shopsync.wordpress.php import stored_ids
from shopsync.wordpress.site import sqlite_schema
from tests.support.client import eventually
from tests.support.modes import thorough
from tests.support.records import comparable, records_of
from tests.support.shop import Shop

FEW = (14, 15, 16, 17, 18, 112, 168, 169, 170)


async def assert_mirrored(hub, site, make_hub):
    """Read as a shop, the mirror gives the records that it was given."""
    reader = make_hub(site)
    reader.settings["collections"] = hub.settings["collections"]
    reader.service = await reader.open()
    await reader.run()
    for collection in hub.service.settings.collections:
        ids = site.copies(collection)
        ours, theirs = await records_of(reader, collection), await records_of(hub, collection)
        assert ours.keys() == {ids[id_] for id_ in theirs}
        same = {id_: id_ for id_ in ours}
        for id_, record in theirs.items():
            if record.get("downloadable"):  # its files are not copied, so it is not sold
                record.update(stock_quantity=0, stock_status="outofstock")
            assert comparable(ours[ids[id_]], same) == comparable(record, {i: ids[i] for i in theirs}), id_


@pytest.fixture
async def mirrored(embedded, site):
    await (await embedded.mirror_to(site)).sync()
    return embedded


@pytest.fixture
async def few_mirrored(embedded, site):
    embedded.shop.keep_only(*FEW)
    await (await embedded.mirror_to(site)).sync()
    return embedded


async def test_the_mirror_reads_as_the_shop_does_before_and_after_its_edits(hub, site, image_host, make_hub, tmp_path):
    await hub.mirror_to(site, uploads_dir=str(tmp_path))
    assert (await hub.sync()).progress.counts["products"].created == 98
    await assert_mirrored(hub, site, make_hub)

    before = site.checksums()
    assert hub.command("push", "--force").returncode == hub.command("reconcile").returncode == 0
    assert site.checksums() == before

    hub.shop.load("shop-edited.sql")
    image_host.serve_for(hub.shop)
    await hub.sync()
    await assert_mirrored(hub, site, make_hub)
    assert site.sql("SELECT name FROM wp_terms WHERE slug = 'outdoor'") == [["Camping"]]


async def test_what_variations_inherit_stays_inherited(embedded, site, shop):
    shop.keep_only(*FEW)
    shop.set_meta(112, _manage_stock="yes", _stock="9", _weight="2")
    shop.set_meta(113, _sku="", _manage_stock="no", _weight="")
    await (await embedded.mirror_to(site)).sync()
    variation = site.value(
        "SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_variation' AND meta_value = 113"
    )
    assert [site.meta(variation, key) for key in ("_sku", "_manage_stock", "_stock", "_weight")] == [
        None,
        "no",
        None,
        None,
    ]
    assert site.meta(site.copies()[112], "_stock") == "9"


async def test_a_webhook_reaches_the_mirror_and_one_id_runs_through_the_logs(hub, site, shop):
    hub.settings["mirrors"] = {"blog": {"database_url": site.url}}
    client = await hub.spawn_server()

    async def is_published(count):
        return site.count("practitioner") == count

    await eventually(lambda: is_published(34))
    shop.set_post(168, post_status="membership_expired")
    await client.notify("practitioners", [168])
    await eventually(lambda: is_published(33))
    post_id = site.copies("practitioners")[168]

    async def is_logged():
        return any((line.get("ids"), line.get("post_ids")) == ([168], [post_id]) for line in hub.logs())

    await eventually(is_logged)


async def test_a_removal_unpublishes_and_is_undone_by_undo_or_by_the_source(few_mirrored, site, shop):
    post_id = site.copies("practitioners")[168]
    shop.set_post(168, post_status="membership_expired")
    run = await few_mirrored.sync()
    assert (run.progress.counts["practitioners"].removed, site.column(post_id, "post_status")) == (1, "draft")
    assert few_mirrored.command("undo", run.id).returncode == 0
    assert site.column(post_id, "post_status") == "publish"
    assert few_mirrored.command("reconcile").returncode == 0
    assert site.column(post_id, "post_status") == "draft"
    shop.set_post(168, post_status="publish")
    await few_mirrored.sync()
    assert site.column(post_id, "CONCAT(post_status, ' ', post_name)") == "publish practice-1"


async def test_a_product_made_anew_takes_the_slug_and_sku_of_the_one_it_replaces(few_mirrored, site, shop):
    shop.set_post(15, post_status="trash")
    await few_mirrored.sync()
    shop.set_post(16, post_name="trail-flask-2")
    shop.set_meta(16, _sku="SKU-0002")
    await few_mirrored.sync()
    assert site.column(site.copies()[16], "post_name") == "trail-flask-2"
    assert site.sql("SELECT product_id FROM wp_wc_product_meta_lookup WHERE sku = 'SKU-0002'") == [
        [str(site.copies()[16])]
    ]


async def test_the_sites_own_posts_and_terms_are_never_touched(embedded, site):
    site.load("shop.sql")
    site.sql("UPDATE wp_terms SET name = 'Our own name' WHERE slug = 'outdoor'")
    theirs = (
        "SELECT * FROM wp_posts WHERE ID < 208; SELECT * FROM wp_postmeta WHERE post_id < 208; SELECT * FROM wp_terms"
    )
    before = site.sql(theirs)
    run = await (await embedded.mirror_to(site)).sync()
    assert embedded.command("reconcile").returncode == 0
    assert site.sql(theirs) == before
    assert (run.progress.skips[0].id, run.progress.skips[0].reason) == (14, "its SKU SKU-0001 belongs to post 14")
    assert "products 14 is set aside" in embedded.command("status").stdout
    assert site.column(site.copies("practitioners")[168], "post_name") == "practice-1-2"


async def test_a_mapping_renames_and_leaves_out(embedded, site, shop):
    (specialty,) = shop.sql("SELECT slug FROM wp_terms WHERE term_id = 37")[0]
    mapping = {"post_type": "profile", "taxonomies": {"specialty": "category", "region": ""}}
    mapping |= {"terms": {"specialty": {specialty: "uncategorized"}}, "fields": {"city": "town", "website": ""}}
    await embedded.mirror_to(site, collections=["practitioners"], mapping={"practitioners": mapping})
    await embedded.sync()
    post_id = site.copies("practitioners")[168]
    assert (site.count("profile"), site.count("product")) == (34, 0)
    assert (site.terms(post_id, "category"), site.terms(post_id, "region")) == ({"Uncategorized"}, set())
    assert [site.meta(post_id, key) for key in ("town", "city", "website")] == ["Αθήνα", None, None]


async def test_a_field_taken_off_the_allow_list_leaves_the_mirror(few_mirrored, site):
    post_id = site.copies("practitioners")[168]
    site.set_meta(post_id, seo_title="Theirs")
    few_mirrored.settings["collections"]["practitioners"]["fields"] = ["city"]
    await (await few_mirrored.mirror_to(site)).sync()
    assert [site.meta(post_id, key) for key in ("city", "website", "seo_title")] == ["Αθήνα", None, "Theirs"]


async def test_the_shops_ids_in_a_fields_text_or_a_layout_never_name_the_mirrors_posts(few_mirrored, shop, site):
    fields = {"care": '[products ids="15"][gallery ids="10"]Wash', "_elementor_data": '[{"image":{"id":10}}]'}
    indented = json.dumps([{"text": "[gallery ids=10]"}], indent=2)
    shop.set_meta(168, **fields, data=indented)
    few_mirrored.settings["collections"]["practitioners"]["fields"] = [*fields, "data"]
    run = await (await few_mirrored.mirror_to(site)).sync()
    post_id = site.copies("practitioners")[168]
    assert [site.meta(post_id, key) for key in fields] == [f'[products ids="{site.copies()[15]}"]Wash', None]
    assert site.meta(post_id, "data") == indented, "an edit could break JSON"
    assert any("the layout in _elementor_data" in note and "gallery" in note for note in run.progress.notes)


async def test_leaving_the_scope_is_a_removal(mirrored, site):
    await mirrored.mirror_to(site, exclude={"products": {"ids": [15]}})
    assert (await mirrored.push("schedule")).progress.counts["products"].removed == 1
    assert site.column(site.copies()[15], "post_status") == "draft"


async def test_the_posts_of_a_collection_that_is_taken_out_go_once_approved_or_hidden(few_mirrored, shop, site):
    hub, posts = few_mirrored, site.copies("practitioners")
    await (await hub.mirror_to(site, collections=["products"], keep_posts_of="practitioners")).sync()
    assert site.count("practitioner") == 3

    shop.set_post(168, post_status="draft")
    held = await (await hub.mirror_to(site, collections=["products"])).push("schedule")
    assert (held.state, site.count("practitioner"), site.column(posts[168], "post_status")) == ("held", 2, "draft")
    assert "2 of 2 posts would become drafts, since the shop no longer keeps them up to date" in held.message
    assert "practitioners is no longer mirrored, and 2 published posts of it are going stale" in held.progress.notes
    await writing.approve(hub.service, held.id)
    assert (site.count("practitioner"), site.count("product")) == (0, 6)
    assert not any("stale" in note for note in (await hub.sync()).progress.notes)

    await (await hub.mirror_to(site)).sync()
    assert (site.count("practitioner"), site.copies("practitioners")) == (2, posts)


@thorough
async def test_one_record_with_no_terms_takes_no_taxonomy_off_the_other_posts(few_mirrored, shop, site, monkeypatch):
    hub, post_id = few_mirrored, site.copies("practitioners")[169]
    await hub.sync()
    regions, build = site.terms(post_id, "region"), RecordBuilder.build

    def build_without_terms(*arguments):
        record = build(*arguments)
        record.terms = {}
        return record

    monkeypatch.setattr(RecordBuilder, "build", build_without_terms)
    shop.set_post(168, post_title="Newer")
    await hub.sync()
    assert regions
    assert site.terms(post_id, "region") == regions


async def test_a_taxonomy_that_is_no_longer_written_leaves_the_posts_once(few_mirrored, site):
    hub, post_id = few_mirrored, site.copies("practitioners")[168]
    (region,), specialties = site.terms(post_id, "region"), site.terms(post_id, "specialty")
    mapping = {"practitioners": {"taxonomies": {"region": ""}, "staff_fields": ["taxonomy:specialty"]}}
    await (await hub.mirror_to(site, mapping=mapping)).sync()
    assert (site.terms(post_id, "region"), site.terms(post_id, "specialty")) == (set(), specialties)

    site.sql(
        f"INSERT INTO wp_term_relationships SELECT {post_id}, term_taxonomy_id, 0 FROM wp_term_taxonomy"
        f" JOIN wp_terms USING (term_id) WHERE name = '{region}'"
    )
    hub.settings["collections"]["practitioners"]["taxonomies"] = []
    await (await hub.mirror_to(site)).sync()
    assert (site.terms(post_id, "region"), site.terms(post_id, "specialty")) == ({region}, specialties)


async def test_a_scope_that_is_spread_over_many_pages_is_written_in_one_batch(embedded, site, monkeypatch):
    ids, portions, load = [14, 40, 112], [], Loader.load

    async def note_and_load(*arguments):
        portion = await load(*arguments)
        portions.append([record.id for record in portion.public])
        return portion

    monkeypatch.setattr(push, "_FILTERED_PAGE_SIZE", 5)
    monkeypatch.setattr(Loader, "load", note_and_load)
    await (await embedded.mirror_to(site, collections=["products"], include={"products": {"ids": ids}})).sync()
    assert sorted(next(filter(None, portions))) == sorted(site.copies()) == ids


async def test_a_duplicate_does_not_take_the_place_of_a_deleted_post(embedded, site):
    await (await embedded.mirror_to(site, collections=["products"], include={"products": {"ids": [14]}})).sync()
    original, duplicate = site.copies()[14], site.add_post("product", "copy", _shopsync_products_id="14")
    await embedded.push("schedule")
    site.sql(f"DELETE FROM wp_posts WHERE ID = {original}; DELETE FROM wp_postmeta WHERE post_id = {original}")
    await embedded.run("reconcile:blog")
    assert site.column(duplicate, "post_title") == "Old title"
    assert site.copies()[14] > duplicate


@pytest.mark.parametrize("is_defined", [True, False])
async def test_fields_keep_their_layout_and_get_the_mirrors_ids(embedded, site, image_host, tmp_path, is_defined):
    shop = embedded.shop
    shop.load("corners.sql")
    shop.sql(f"UPDATE x7_options SET option_value = '{image_host.address}' WHERE option_name = 'upload_url_path'")
    fields = ["logo", "photos", "related", "hours", "blocks", "address.street", "booking"]
    venues = {"post_type": "venue", "fields": fields}
    if not is_defined:
        shop.sql("DELETE FROM x7_posts WHERE post_type LIKE 'acf-%'")
        venues["field_types"] = {"logo": "image", "photos": "image", "related": "related", "blocks.image": "image"}
    embedded.settings["shop"]["table_prefix"] = "x7_"
    embedded.settings["collections"] = {"venues": venues}
    await (await embedded.mirror_to(site, collections=["venues"], uploads_dir=str(tmp_path))).sync()

    ids = {str(source): str(own) for source, own in site.copies("venues").items()}
    images = site.sql("SELECT meta_value, post_id FROM wp_postmeta WHERE meta_key = '_shopsync_image'")
    ids |= {mark.split()[0]: own for mark, own in images}
    stored = dict(shop.sql("SELECT meta_key, meta_value FROM x7_postmeta WHERE post_id = 100"))
    copied = dict(site.sql(f"SELECT meta_key, meta_value FROM wp_postmeta WHERE post_id = {ids['100']}"))
    for key in ("logo", "blocks_1_image"):
        assert copied[key] == ids[stored[key]]
    for key in ("photos", "related"):
        assert (
            stored_ids(copied[key]) == [int(ids[str(id_)]) for id_ in stored_ids(stored[key]) if str(id_) in ids] != []
        )
    for key in ("hours", "_hours", "hours_2_day", "blocks", "_blocks", "address_street", "booking"):
        assert copied[key] == stored[key], key
    assert "address_zip" not in copied


async def test_the_reconciliation_repairs_edits_and_deletions(embedded, site, image_host, make_hub, tmp_path):
    await (await embedded.mirror_to(site, uploads_dir=str(tmp_path))).sync()
    ids = site.copies()
    site.set_post(ids[17], post_title="Defaced", post_status="trash", post_name="trail-flask-4__trashed")
    site.set_meta(ids[18], _price="0.01", _stock="0", _wp_trash_meta_time="")
    site.sql(f"DELETE FROM wp_term_relationships WHERE object_id = {ids[19]}")
    site.sql(f"DELETE FROM wp_wc_product_meta_lookup WHERE product_id = {ids[20]}")
    # One is a member of a group, which must get its new ID.
    doomed = f"ID = {ids[15]} OR post_parent = {ids[112]} OR post_type = 'attachment'"
    site.sql(
        "DELETE p, m, l FROM wp_posts p JOIN wp_postmeta m ON post_id = ID"
        f" LEFT JOIN wp_wc_product_meta_lookup l ON product_id = ID WHERE {doomed}"
    )
    before = site.checksums()
    assert "Defaced" in embedded.command("reconcile", "--dry-run", "--only", 17).stdout
    assert site.checksums() == before

    assert embedded.command("reconcile").returncode == 0
    await assert_mirrored(embedded, site, make_hub)
    assert site.value(f"SELECT sku FROM wp_wc_product_meta_lookup WHERE product_id = {ids[20]}") == "SKU-0007"


async def test_the_reconciliation_never_brings_back_what_was_removed_meanwhile(few_mirrored, site, shop, monkeypatch):
    post_id, load = site.copies("practitioners")[168], Loader.load

    async def load_then_remove(loader, ids):
        portion = await load(loader, ids)
        if 168 in ids:
            monkeypatch.undo()
            shop.set_post(168, post_status="membership_expired")
            await few_mirrored.sync()
        return portion

    monkeypatch.setattr(Loader, "load", load_then_remove)
    monkeypatch.setattr(
        "shopsync.features.mirrors.reconciliation.Reconciliation.withdraw_strays", lambda *_: asyncio.sleep(0)
    )
    run = await few_mirrored.run("reconcile:blog")
    assert (run.state, run.progress.counts["practitioners"].changed) == ("done", 0)
    assert site.column(post_id, "post_status") == "draft"


async def test_what_the_mirror_has_sold_stays_sold(few_mirrored, site, shop):
    post_id = site.copies()[15]
    site.set_meta(post_id, _stock="20", total_sales="2")
    for quantity, left in (("22", "20"), ("30", "28"), ("1", "0"), ("30", "28")):
        shop.set_meta(15, _stock=quantity, _weight=quantity)
        await few_mirrored.sync()
        await few_mirrored.run("reconcile:blog")
        assert site.meta(post_id, "_stock") == left


async def test_a_broken_shop_does_not_empty_the_mirror(mirrored, site, shop):
    shop.delete(shop.public_ids())
    assert mirrored.command("reconcile").returncode == 3
    await mirrored.push()
    assert site.count("product") == 98


@pytest.mark.parametrize(("lost", "code"), [(19, 0), (20, 3), (98, 3)])
async def test_posts_that_a_new_store_does_not_know_leave_under_the_cap(mirrored, site, shop, make_hub, lost, code):
    gone = sorted(shop.public_ids())[:lost]
    shop.delete(gone)
    shop.set_post(168, post_status="membership_expired")
    fresh = await make_hub(shop).mirror_to(site)
    await fresh.run()
    await fresh.push()
    assert (site.count("practitioner"), site.count("product")) == (33, 98 if code else 98 - lost)
    result = fresh.command("reconcile", "--json")
    assert result.returncode == code
    if code:
        assert site.count("product") == 98
        shop.restore(gone[:1])
        await fresh.run()
        assert fresh.command("approve", json.loads(result.stdout)["id"]).returncode == 0
    assert site.count("product") == 98 - lost + bool(code)


async def test_a_second_shop_needs_a_source_name(mirrored, site, make_hub, mariadb):
    other = Shop(mariadb)
    hub = await make_hub(other).mirror_to(site, collections=["practitioners"])
    assert "holds records from another source" in (await hub.push()).message
    await (await hub.mirror_to(site, collections=["practitioners"], source="second")).sync()
    other.drop()
    assert site.count("practitioner") == 68


async def test_a_site_without_woocommerce_gets_no_products(embedded, site):
    tables = [row[0] for row in site.sql("SHOW TABLES") if row[0].startswith(("wp_wc", "wp_woo", "wp_action"))]
    site.sql(f"DROP TABLE {', '.join(tables)}")
    run = await (await embedded.mirror_to(site)).sync()
    assert "products is not mirrored: the site has no WooCommerce" in run.progress.notes
    assert (site.count("practitioner"), site.count("product")) == (34, 0)
    await embedded.mirror_to(site, collections=["products"])
    assert "has no WooCommerce" in (await embedded.push()).message


async def test_a_fault_in_the_products_tables_holds_up_only_products(mirrored, site, shop):
    site.sql("RENAME TABLE wp_wc_category_lookup TO mislaid")
    shop.set_price(17, "1")
    shop.set_post(168, post_status="draft")
    assert (await (await mirrored.mirror_to(site)).push("change")).state == "done"
    assert site.count("practitioner") == 33
    assert "problem: the mirror blog can't be written safely" in mirrored.command("status").stdout
    site.sql("RENAME TABLE mislaid TO wp_wc_category_lookup")
    await (await mirrored.mirror_to(site)).sync()
    assert site.meta(site.copies()[17], "_price") == "1"


async def test_junk_on_the_mirror_stops_no_removal_and_is_repaired(few_mirrored, site, shop):
    ids = site.copies()
    for id_ in (17, 18):
        site.set_meta(ids[id_], _stock="n/a", _sale_price="1", _sale_price_dates_to="soon")
    shop.set_post(17, post_status="draft")
    await few_mirrored.sync()
    await few_mirrored.run("reconcile:blog")
    assert (site.column(ids[17], "post_status"), site.meta(ids[18], "_stock")) == ("draft", "4")


async def test_a_removal_reaches_a_post_that_only_the_reconciliation_wrote(embedded, site, shop):
    shop.keep_only(*FEW)
    await embedded.mirror_to(site, exclude={"practitioners": {"ids": [169]}})
    await embedded.run("reconcile:blog")
    shop.set_post(168, post_status="draft")
    await embedded.sync()
    assert site.column(site.copies("practitioners")[168], "post_status") == "draft"


async def test_a_product_on_sale_for_nothing_costs_nothing(embedded, site, shop):
    shop.keep_only(*FEW)
    shop.set_meta(15, _sale_price="0", _price="0")
    await (await embedded.mirror_to(site)).sync()
    assert site.meta(site.copies()[15], "_price") == "0"


async def test_variations_of_a_greek_attribute_name_terms_that_exist(embedded, site, shop):
    name, key = "pa_χρώμα", quote("pa_χρώμα").lower()
    shop.sql(
        f"UPDATE wp_term_taxonomy SET taxonomy = '{name}' WHERE taxonomy = 'pa_color';"
        " UPDATE wp_woocommerce_attribute_taxonomies SET attribute_name = 'χρώμα' WHERE attribute_name = 'color';"
        f" UPDATE wp_postmeta SET meta_key = 'attribute_{key}' WHERE meta_key = 'attribute_pa_color';"
        " UPDATE wp_terms SET name = 'Κόκκινο' WHERE slug = 'red'"
    )
    shop.set_meta(112, _product_attributes={key: {"name": name, "is_visible": 1, "is_variation": 1, "is_taxonomy": 1}})
    await (await embedded.mirror_to(site, include={"products": {"ids": [112]}})).sync()
    chosen = site.sql(f"SELECT DISTINCT meta_value FROM wp_postmeta WHERE meta_key = 'attribute_{key}'")
    slugs = site.sql(f"SELECT slug FROM wp_terms JOIN wp_term_taxonomy USING (term_id) WHERE taxonomy = '{name}'")
    assert sorted(chosen) == sorted(slugs)[:2] == [["blue"], ["red"]]


async def test_a_follower_mirrors_what_its_hub_serves(embedded, site, make_hub):
    await embedded.start()
    follower = make_hub(embedded.shop).follow(embedded.address)
    with pytest.raises(SettingsError, match=r"mapping\.practitioners\.post_type: required"):
        await follower.mirror_to(site)
    await (await follower.mirror_to(site, mapping={"practitioners": {"post_type": "practitioner"}})).sync()
    assert (site.count("product"), site.count("practitioner")) == (98, 34)


async def test_a_sqlite_site_is_written_by_the_same_code(embedded, tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.db", isolation_level=None)) as database:
        database.executescript(sqlite_schema())
        database.execute("INSERT INTO wp_options (option_name, option_value) VALUES ('siteurl', 'https://a.example')")
        await (await embedded.mirror_to(SimpleNamespace(url=f"sqlite:///{tmp_path}/site.db"))).sync()
        embedded.shop.set_price(18, "1.50")
        assert (await embedded.sync()).progress.counts["products"].changed == 1
        query = (
            "SELECT min_price, (SELECT count FROM wp_term_taxonomy JOIN wp_terms USING (term_id) WHERE slug = 'simple')"
        )
        assert database.execute(f"{query} FROM wp_wc_product_meta_lookup WHERE sku = 'SKU-0005'").fetchall() == [
            (1.5, 89)
        ]
    assert not (await embedded.run("reconcile:blog")).progress.counts["products"].changed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mapping": {"venues": {}}}, "not a collection of this mirror"),
        ({"mapping": {"products": {"post_type": "post"}}}, "product can't become post"),
        ({"mapping": {"practitioners": {"adopt_by": "sku"}}}, "only products have a SKU"),
        ({"mapping": {"products": {"adopt_by": "title"}}}, 'takes "sku", "slug"'),
        ({"uploads_sftp": {"url": "sftp://user:secret@host/uploads"}}, "with any password in `password`"),
        ({"mapping": {"practitioners": {"fields": {"citty": ""}}}}, "names citty, which is not"),
        ({"mapping": {"practitioners": {"fields": {"city": "a", "website": "a"}}}}, "two fields one name"),
        ({"mapping": {"products": {"terms": {"pa_color": {"Red": ""}}}}}, "but not left out"),
        ({"image_hosts": ["https://shop.example"]}, "image_hosts"),
    ],
)
async def test_settings_that_cannot_work_are_refused(embedded, site, settings, message):
    with pytest.raises(SettingsError, match=message):
        await embedded.mirror_to(site, **settings)


async def test_the_shop_cannot_be_its_own_mirror(embedded, shop):
    with pytest.raises(SettingsError, match="same database and table_prefix as shop"):
        await embedded.mirror_to(SimpleNamespace(url=shop.url.replace("127.0.0.1", "localhost")))
