"""Fields that a mirror leaves to its staff are written when a post is made, and never again."""

import pytest

from shopsync.core.errors import SettingsError
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.settings import load_settings
from tests.support.outlet import variation_of

FLASK, SHIRT, PROFILE = 15, 112, 168
STAFF = "By the staff"


@pytest.fixture
def shop(shop):
    shop.keep_only(FLASK, SHIRT, PROFILE)
    return shop


def leaving(*names, collection="products", **mapping):
    return {"collections": [collection], "mapping": {collection: {"staff_fields": list(names), **mapping}}}


async def write_in_every_way(hub):
    await hub.sync()
    await hub.service.features.named(MirrorFeature, "blog").mirror.push.forget()
    await hub.sync()
    assert (await hub.run("reconcile:blog")).state == "done"


async def test_neither_the_shop_nor_a_repair_changes_what_is_left_to_staff(embedded, shop, site):
    names = "name", "slug", "description", "categories", "prices", "featured"
    await (await embedded.mirror_to(site, **leaving(*names))).sync()
    post, variation = site.copies()[FLASK], variation_of(site, 113)
    assert site.column(post, "post_title") == shop.sql(f"SELECT post_title FROM wp_posts WHERE ID = {FLASK}")[0][0]
    assert site.meta(post, "_price")
    categories = site.terms(post, "product_cat")
    assert categories - {"Uncategorized"}

    site.set_post(post, post_title=STAFF, post_name="theirs", post_content=STAFF, post_excerpt=STAFF)
    for one in (post, variation):
        site.set_price(one, "7.77")
    site.sql(
        "DELETE t, tt, r FROM wp_terms t JOIN wp_term_taxonomy tt USING (term_id) LEFT JOIN wp_term_relationships r"
        " USING (term_taxonomy_id) WHERE taxonomy = 'product_cat' AND slug <> 'uncategorized'"
    )
    for one in (FLASK, 113):
        shop.set_meta(one, _price=50, _regular_price=50, _manage_stock="yes", _stock=41)
    await embedded.sync()
    assert [(site.meta(one, "_price"), site.meta(one, "_stock")) for one in (post, variation)] == [("7.77", "41")] * 2

    shop.set_post(FLASK, post_title="New", post_name="new", post_content="New", post_excerpt="New")
    await write_in_every_way(embedded)
    texts = "CONCAT_WS('|', post_title, post_name, post_content, post_excerpt)"
    assert site.column(post, texts) == f"{STAFF}|theirs|{STAFF}|New"
    assert [site.meta(one, "_regular_price") for one in (post, variation)] == ["7.77"] * 2
    assert site.value("SELECT COUNT(*) FROM wp_term_taxonomy WHERE taxonomy = 'product_cat'") == 1

    site.sql(f"DELETE FROM wp_posts WHERE ID = {post}; DELETE FROM wp_postmeta WHERE post_id = {post}")
    await embedded.run("reconcile:blog")
    anew = site.copies()[FLASK]
    assert (site.column(anew, texts), site.meta(anew, "_price")) == ("New|new|New|New", "50")
    assert site.terms(anew, "product_cat") == categories


async def test_an_adopted_post_keeps_them_and_a_custom_field_goes_by_the_shops_name(embedded, shop, site):
    old = site.add_post("practitioner", "old", title=STAFF, old_id=PROFILE, town=STAFF, website=STAFF)
    shop.set_meta(PROFILE, city="Kraków", website="https://example.org")
    mapping = {"adopt_by": ["meta:old_id"], "fields": {"city": "town"}}
    await embedded.mirror_to(site, **leaving("name", "meta:city", collection="practitioners", **mapping))
    await write_in_every_way(embedded)
    assert site.copies("practitioners") == {PROFILE: old}
    found = site.column(old, "post_title"), site.meta(old, "town"), site.meta(old, "website")
    assert found == (STAFF, STAFF, "https://example.org")


async def test_the_first_images_arrive_and_return_with_their_post_but_no_later_ones(
    embedded, shop, site, image_host, tmp_path
):
    shop.keep_only(FLASK)
    shop.set_meta(FLASK, _thumbnail_id=10, _product_image_gallery="")
    await (await embedded.mirror_to(site, uploads_dir=str(tmp_path), **leaving("images"))).sync()
    post = site.copies()[FLASK]
    first = site.meta(post, "_thumbnail_id")
    assert (site.column(first, "post_status"), site.meta(post, "_shopsync_unfinished")) == ("inherit", None)

    for status, of_image in (("draft", "private"), ("publish", "inherit")):
        shop.set_post(FLASK, post_status=status)
        await embedded.sync()
        assert site.column(first, "post_status") == of_image

    fetched = len(image_host.requests)
    shop.set_meta(FLASK, _thumbnail_id=11)
    await write_in_every_way(embedded)
    assert (site.meta(post, "_thumbnail_id"), len(image_host.requests)) == (first, fetched)


async def test_a_link_that_could_not_be_made_at_first_is_completed_unless_staff_were_first(embedded, shop, site):
    for one in (FLASK, SHIRT):
        shop.set_meta(one, _upsell_ids=[16])
    shop.sql("INSERT INTO wp_posts (ID, post_type, post_status, post_title) VALUES (16, 'product', 'draft', 'Late')")
    await (await embedded.mirror_to(site, **leaving("linked_products"))).sync()
    site.set_meta(site.copies()[SHIRT], _upsell_ids=[999])
    shop.set_post(16, post_status="publish")
    await embedded.sync()
    posts = site.copies()
    upsells = [site.meta(posts[one], "_upsell_ids") for one in (FLASK, SHIRT)]
    assert upsells == [f"a:1:{{i:0;i:{posts[16]};}}", "a:1:{i:0;i:999;}"]


@pytest.mark.parametrize(
    ("collection", "name", "message"),
    [
        ("products", "title", "does not take 'title'. It takes name, slug, description"),
        ("products", "stock", 'give the mirror stock = "separate"'),
        ("practitioners", "prices", "does not take 'prices'"),
        ("practitioners", "meta:town", "taxonomy:region, meta:city"),
    ],
)
def test_an_unknown_name_is_an_error(tmp_path, collection, name, message):
    (file := tmp_path / "shopsync.toml").write_text(
        'shop.database_url = "mysql://a@127.0.0.1/shop"\n'
        'collections.practitioners = { post_type = "practitioner", taxonomies = ["region"], fields = ["city"] }\n'
        f'[mirrors.blog]\ndatabase_url = "mysql://a@127.0.0.1/blog"\nmapping.{collection}.staff_fields = ["{name}"]'
    )
    with pytest.raises(SettingsError, match=message):
        load_settings(file)
