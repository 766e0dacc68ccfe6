"""Images that a plugin has moved to cloud storage. Image 10 is product 14's, and is stored as 2027/01/front.png."""

import json

import pytest

from shopsync.wordpress.php import to_stored
from tests.support.site import ImageHost

LOCAL = "https://shop.example/wp-content/uploads/2027/01/front.png"
KEY = "wp-content/uploads/2027/01/02111413/front.png"
ITEMS = (
    "CREATE TABLE wp_as3cf_items (id SERIAL PRIMARY KEY, provider VARCHAR(18), region VARCHAR(255),"
    " bucket VARCHAR(255), path VARCHAR(1024), is_private BOOLEAN, source_type VARCHAR(18), source_id BIGINT);"
    "INSERT INTO wp_as3cf_items VALUES (1, 'aws', 'eu-west-1', 'pics', 'v/é 1.png', 0, 'media-library', 10),"
    " (2, 'aws', '', 'avatars', 'other.png', 0, 'bp-user-avatar', 10)"
)
FILES = (
    "CREATE TABLE wp_stateless_files (id SERIAL PRIMARY KEY, post_id BIGINT, bucket VARCHAR(255), file_link TEXT);"
    "INSERT INTO wp_stateless_files VALUES (1, 10, 'g', 'https://storage.googleapis.com/g/new.png')"
)


@pytest.fixture
async def src(embedded, shop):
    """Scans the shop, and gives the image's address on the feed. Only the checksums can tell a scan of a change."""

    async def src():
        await embedded.run()
        return json.loads(await embedded.service.feed.item("products", 14))["data"]["images"][0]["src"]

    shop.keep_only(14)
    shop.set_option("siteurl", "https://shop.example")
    await embedded.current()
    assert await src() == LOCAL
    return src


def set_option(shop, name, value):
    shop.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('{name}', '{to_stored(value)}')")


async def test_offload_medias_address_is_read_from_its_old_meta_and_then_from_its_table(shop, src):
    shop.set_meta(10, amazonS3_info=to_stored({"bucket": "b", "key": KEY}))
    assert await src() == f"https://b.s3.amazonaws.com/{KEY}"
    shop.sql(ITEMS)
    assert await src() == "https://pics.s3.eu-west-1.amazonaws.com/v/%C3%A9%201.png"
    shop.sql("UPDATE wp_as3cf_items SET provider = 'do', region = 'ams3', bucket = 'a.b', path = 'v/a.png'")
    assert await src() == "https://ams3.digitaloceanspaces.com/a.b/v/a.png"


async def test_offload_medias_address_holds_only_while_it_is_active_and_serves_the_files(shop, src):
    shop.sql(f"{ITEMS}; UPDATE wp_as3cf_items SET path = 'v/a.png'")
    assert await src() == "https://pics.s3.eu-west-1.amazonaws.com/v/a.png"
    settings = {"serve-from-s3": True, "post_meta_version": 12, "delivery-provider": "aws"}
    domain = {"enable-delivery-domain": True, "delivery-domain": "cdn.example"}
    set_option(shop, "tantan_wordpress_s3", settings | domain)
    assert await src() == LOCAL, "it has run here, and is not active"
    set_option(shop, "active_plugins", ["amazon-s3-and-cloudfront/wordpress-s3.php"])
    assert await src() == "https://cdn.example/v/a.png"
    set_option(shop, "tantan_wordpress_s3", settings | {"serve-from-s3": False})
    assert await src() == LOCAL


async def test_wp_stateless_takes_over_from_a_former_plugin_unless_it_only_backs_up(shop, src):
    shop.sql(ITEMS)
    set_option(shop, "tantan_wordpress_s3", {"serve-from-s3": False, "post_meta_version": 12})
    shop.set_meta(10, sm_cloud=to_stored({"fileLink": "//storage.googleapis.com/g/old.png"}))
    assert await src() == "https://storage.googleapis.com/g/old.png"
    shop.sql(FILES)
    assert await src() == "https://storage.googleapis.com/g/new.png"
    set_option(shop, "sm_mode", "backup")
    assert await src() == LOCAL


async def test_media_clouds_address_holds_only_while_its_storage_is_on(shop, src):
    shop.set_meta(10, _wp_attachment_metadata=to_stored({"s3": {"key": "k.png", "url": "https://m.example/k.png"}}))
    assert await src() == LOCAL
    set_option(shop, "mcloud-tool-enabled-storage", "1")
    assert await src() == "https://m.example/k.png"
    set_option(shop, "mcloud-storage-cdn-base", "fast.example/")
    assert await src() == "https://fast.example/k.png"
    set_option(shop, "mcloud-tool-enabled-storage", "")
    assert await src() == LOCAL


async def test_s3_uploads_address_is_learnt_from_a_newer_images_guid(shop, src):
    set_option(shop, "active_plugins", ["s3-uploads/s3-uploads.php"])
    shop.set_post(13, guid="https://b.s3.amazonaws.com/shop/uploads/2027/01/side.png")
    assert await src() == "https://b.s3.amazonaws.com/shop/uploads/2027/01/front.png"


async def test_a_mirror_fetches_from_the_storage_with_no_further_setting(embedded, shop, site, image_host, tmp_path):
    with ImageHost() as storage:
        shop.set_meta(10, amazonS3_info=to_stored({"bucket": "b", "key": KEY}))
        shop.set_meta(11, sm_cloud=to_stored({"bucket": "g", "fileLink": f"{storage.address}/g/back.png"}))
        shop.set_meta(14, _product_image_gallery="11")
        scope = {"collections": ["products"], "include": {"products": {"ids": [14]}}}
        await (await embedded.mirror_to(site, uploads_dir=str(tmp_path), **scope)).sync()
    assert [request.path for request in image_host.requests] == ["/uploads/2027/01/02111413/front.png"]
    assert [request.path for request in storage.requests] == ["/g/back.png"]
    assert all(site.meta(site.copies()[14], key) for key in ("_thumbnail_id", "_product_image_gallery"))
