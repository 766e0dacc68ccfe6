"""Images: where they may come from, what counts as one, and where they go."""

import subprocess
import sys
import threading
from io import BytesIO

import asyncssh
import phpserialize
import pytest
from PIL import Image

from shopsync.core.errors import UnreadableError
from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.writer.media.pictures import make_picture
from shopsync.writer.media.sizes import ResizeRule, site_sizes
from tests.support.client import eventually
from tests.support.site import ImageHost, picture, show_in_turn

PRACTITIONERS = ["practitioners"]


@pytest.fixture
def shop(shop):
    """With all of its profiles, but only three products."""
    shop.keep_only(15, 16, 17, *shop.public_ids("practitioner"))
    return shop


@pytest.fixture
def uploads(tmp_path):
    (tmp_path / "uploads").mkdir()
    return tmp_path / "uploads"


def thumbnail(site, collection="practitioners", record_id=168):
    return site.meta(site.copies(collection)[record_id], "_thumbnail_id")


def files_of(site, attachment_id):
    metadata = phpserialize.loads(site.meta(attachment_id, "_wp_attachment_metadata").encode(), decode_strings=True)
    return metadata["file"], metadata["sizes"]


async def test_three_products_that_share_an_image_get_one_attachment_in_five_syncs(
    embedded, site, shop, image_host, uploads
):
    for id_ in (15, 16, 17):
        shop.set_meta(id_, _thumbnail_id=10, _product_image_gallery="")
    scope = {"collections": ["products"], "include": {"products": {"ids": [15, 16, 17]}}}
    before = site.count("attachment", "inherit")
    for turn in range(5):
        shop.set_post(15 + turn % 3, post_title=f"Turn {turn}")
        await embedded.mirror_to(site, uploads_dir=str(uploads), **scope)
        assert embedded.command("push", "--force").returncode == 0
    (attachment_id,) = {thumbnail(site, "products", id_) for id_ in (15, 16, 17)}
    assert (site.count("attachment", "inherit") - before, len(image_host.requests)) == (1, 1)

    file, sizes = files_of(site, attachment_id)
    assert (uploads / file).read_bytes() == picture()
    assert {name: (size["width"], size["height"]) for name, size in sizes.items()} == {
        "thumbnail": (150, 150),
        "medium": (300, 200),
        "medium_large": (768, 512),
        "woocommerce_thumbnail": (300, 300),
        "woocommerce_single": (600, 400),
        "woocommerce_gallery_thumbnail": (100, 100),
    }
    for size in sizes.values():
        assert Image.open((uploads / file).with_name(size["file"])).size == (size["width"], size["height"])
    assert {path.stat().st_mode & 0o777 for path in uploads.rglob("*.*")} == {0o644}
    assert len(list(uploads.rglob("*.*"))) == 7


async def test_a_shop_that_is_read_through_rest_names_its_image_host(make_hub, rest_shop, site, image_host, uploads):
    for media in rest_shop.lists["wp/v2/media"].values():
        media["source_url"] = f"{image_host.address}/uploads/{media['id']}.png"
    hub = await make_hub(rest_shop).mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS)
    await hub.sync()
    assert (uploads / files_of(site, thumbnail(site))[0]).read_bytes() == picture()


async def test_categories_get_the_shops_images_unless_staff_have_given_one(embedded, site, shop, image_host, uploads):
    def set_image(database, slug, image_id):
        term = f"(SELECT term_id FROM wp_terms WHERE slug = '{slug}')"
        database.sql(f"DELETE FROM wp_termmeta WHERE meta_key = 'thumbnail_id' AND term_id = {term}")
        database.sql(
            f"INSERT INTO wp_termmeta (term_id, meta_key, meta_value) VALUES ({term}, 'thumbnail_id', {image_id})"
        )

    async def synced():
        """The titles of the terms' images, and of all images that are public."""
        await embedded.sync()
        of_terms = "wp_terms JOIN wp_termmeta USING (term_id) JOIN wp_posts ON ID = meta_value"
        shown = dict(site.sql(f"SELECT slug, post_title FROM {of_terms} WHERE meta_key = 'thumbnail_id'"))
        return shown, sorted(title for (title,) in site.sql(f"SELECT post_title FROM wp_posts WHERE {ours}"))

    ours = "post_status = 'inherit' AND guid LIKE '%/shopsync/%'"
    shop.set_meta(15, _thumbnail_id="", _product_image_gallery="")
    shop.sql("INSERT IGNORE INTO wp_term_relationships (object_id, term_taxonomy_id) VALUES (15, 18)")
    set_image(shop, "sery-zolte", 10)
    set_image(shop, "nabial-jaja", 12)
    scope = {"collections": ["products"], "include": {"products": {"ids": [15]}}}
    await embedded.mirror_to(site, uploads_dir=str(uploads), **scope)
    assert await synced() == ({"sery-zolte": "front", "nabial-jaja": "side"}, ["front", "side"])

    shop.set_post(10, post_title="Cheese")
    set_image(shop, "nabial-jaja", 0)
    assert await synced() == ({"sery-zolte": "Cheese"}, ["Cheese"])

    own = site.copies("products")[15]  # Any post stands in for the staff's own image.
    set_image(site, "sery-zolte", own)
    set_image(shop, "sery-zolte", 13)
    assert await synced() == ({"sery-zolte": site.column(own, "post_title")}, ["zolty-ser"])
    shop.set_post(15, post_content="Again")
    await synced()
    assert len(image_host.requests) == 3


async def test_an_image_follows_its_alt_text_and_its_file(embedded, site, shop, image_host, uploads):
    await (await embedded.mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS)).sync()
    first = thumbnail(site)
    shop.set_meta(13, _wp_attachment_image_alt="Newer")
    await embedded.sync()
    assert (thumbnail(site), site.meta(first, "_wp_attachment_image_alt")) == (first, "Newer")
    shop.set_meta(13, _wp_attached_file="2027/01/cropped.php.png")
    await embedded.sync()
    assert "/cropped-php-" in site.meta(thumbnail(site), "_wp_attached_file")
    shop.set_meta(168, _thumbnail_id="")
    await embedded.sync()
    assert thumbnail(site) is None


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((404, {}, b""), "answered 404"),
        ((200, {"Content-Type": "image/png"}, b"<?php echo 1;"), "not a whole JPEG, PNG"),
        ((200, {}, b'<svg xmlns="http://www.w3.org/2000/svg"/>'), "not a whole JPEG, PNG"),
        ((200, {}, picture()[:-400]), "not a whole JPEG, PNG"),
        ((200, {}, picture() + bytes(100_000)), "sent more than"),
        ((302, {"Location": "/again"}, b""), "redirects more than 5 times"),
        ((302, {"Location": "file:///picture.png"}, b""), "not a plain http or https one"),
    ],
    ids=["missing", "script", "svg", "cut short", "too large", "loop", "file"],
)
async def test_a_failed_image_is_retried_and_holds_up_nothing(embedded, site, image_host, uploads, reply, reason):
    image_host.interfere = lambda request: reply
    await embedded.mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS, max_image_bytes=100_000)
    run = await embedded.sync()
    assert (site.count("practitioner"), thumbnail(site), list(uploads.iterdir())) == (34, None, [])
    assert reason in run.progress.skips[0].reason
    assert reason in (await embedded.service.features.named(MirrorFeature, "blog").mirror.warnings())[0]

    image_host.interfere = lambda request: None
    embedded.store_sql("UPDATE due_work SET due_at = 0 WHERE queue = 'downloads:blog'")
    assert await embedded.service.jobs["push:blog"].has_work()
    await embedded.push("change")
    assert thumbnail(site)


async def test_a_caption_that_the_site_refuses_does_not_keep_the_image_off(embedded, site, shop, image_host, uploads):
    site.sql("ALTER TABLE wp_posts CONVERT TO CHARACTER SET utf8mb3")
    shop.set_post(13, post_title="😀")
    run = await (await embedded.mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS)).sync()
    assert run.progress.skips[0].reason.startswith("its name or alt text")
    assert thumbnail(site)


async def test_a_redirect_is_followed_only_to_an_allowed_host(embedded, site, image_host, uploads):
    with ImageHost() as other:
        image_host.interfere = lambda request: (302, {"Location": other.address + request.path}, b"")
        settings = {"uploads_dir": str(uploads), "collections": PRACTITIONERS}
        run = await (await embedded.mirror_to(site, **settings)).sync()
        assert run.progress.skips[0].reason.endswith("is not in image_hosts")
        assert other.requests == []
        hosts = [host.address.removeprefix("http://") for host in (image_host, other)]
        await (await embedded.mirror_to(site, image_hosts=hosts, **settings)).sync()
        assert thumbnail(site)


async def test_a_removal_goes_through_while_an_image_hangs(embedded, site, shop, image_host, uploads):
    release = threading.Event()
    image_host.interfere = lambda request: release.wait(60) and None
    embedded.settings["mirrors"] = {"blog": {"database_url": site.url, "uploads_dir": str(uploads)}}
    client = await embedded.start()

    async def is_published(count):
        return site.count("practitioner") == count

    async def has_image():
        return thumbnail(site, record_id=169)

    await eventually(lambda: is_published(34))
    shop.set_post(168, post_status="draft")
    await client.notify("practitioners", [168])
    await eventually(lambda: is_published(33))
    assert not await has_image()
    release.set()
    await eventually(has_image)


async def test_images_go_over_sftp_to_a_host_whose_key_is_known(embedded, site, image_host, uploads):
    class Passwords(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            return (username, password) == ("deploy", "sftp-password")

    key, other_key = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(2))
    async with asyncssh.listen(
        "127.0.0.1", 0, server_factory=Passwords, server_host_keys=[key], sftp_factory=True
    ) as server:

        async def sync(host_key):
            sftp = {"url": f"sftp://deploy@127.0.0.1:{server.get_port()}{uploads}", "password": "sftp-password"}
            sftp["host_key"] = host_key.export_public_key().decode().strip()
            return await (await embedded.mirror_to(site, uploads_sftp=sftp, collections=PRACTITIONERS)).sync()

        assert "check host_key" in (await sync(other_key)).progress.skips[0].reason
        assert list(uploads.iterdir()) == []
        await sync(key)
        await embedded.stop()
    file, sizes = files_of(site, thumbnail(site))
    assert (uploads / file).read_bytes() == picture()
    assert (uploads / file).with_name(sizes["thumbnail"]["file"]).exists()
    assert not list(uploads.rglob("*.part"))


@pytest.mark.parametrize(("kind", "extension"), [("JPEG", "jpg"), ("GIF", "gif"), ("WEBP", "webp"), ("AVIF", "avif")])
def test_the_content_decides_the_extension(kind, extension):
    made = make_picture(picture(kind=kind), "../../Żółty.php", {"thumbnail": ResizeRule(150, 150, crops=True)})
    assert made.path.startswith("shopsync/")
    assert made.path.rpartition("/")[2].startswith("zolty-php-")
    assert made.path.partition(".")[2] == extension
    assert {Image.open(BytesIO(data)).format for data in made.files.values()} == {kind}


def test_a_photo_taken_sideways_is_resized_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    made = make_picture(picture((3000, 2000), "JPEG", exif=exif), "photo", site_sizes({}, has_woocommerce=False))
    medium = made.files[made.path.replace(".jpg", "-200x300.jpg")]
    assert (made.metadata["width"], Image.open(BytesIO(medium)).size) == (2000, (200, 300))


def test_a_small_file_of_many_pixels_is_refused():
    data = BytesIO()
    Image.new("1", (9000, 9000)).save(data, "PNG")
    with pytest.raises(UnreadableError, match="more than 64 megapixels"):
        make_picture(data.getvalue(), "huge", {})


def test_large_pictures_are_resized_or_refused_within_the_memory_limit(tmp_path):
    Image.new("RGB", (8064, 6048)).save(tmp_path / "phone.jpg")
    Image.new("RGBA", (6000, 4000), (255, 0, 0, 128)).save(tmp_path / "camera.png", compress_level=1)
    Image.new("RGB", (7000, 7000)).save(tmp_path / "huge.png", compress_level=1)
    script = """
import re, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shopsync.writer.media.pictures import make_picture
from shopsync.writer.media.sizes import site_sizes

def peak_mb():
    return int(re.search(r"VmHWM:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) // 1024

before, sizes = peak_mb(), site_sizes({}, has_woocommerce=False)
with ThreadPoolExecutor(3) as threads:
    jobs = [threads.submit(make_picture, Path(name).read_bytes(), "a", sizes) for name in sys.argv[1:]]
print(peak_mb() - before, *(job.exception() or len(job.result().files) for job in jobs), sep="\\n")
"""
    command = [sys.executable, "-c", script, "phone.jpg", "camera.png", "huge.png"]
    grown, *results = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert results[:2] == ["7", "7"]
    assert results[2].startswith("at 7000 by 7000 pixels, it would take more than")
    assert int(grown) < 150


async def test_an_image_that_went_out_of_use_unnoticed_leaves_with_the_next_push(embedded, site, image_host, uploads):
    await (await embedded.mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS)).sync()
    attachment_id = thumbnail(site)
    site.sql("UPDATE wp_posts SET post_status = 'draft' WHERE post_type = 'practitioner'")
    await embedded.push("schedule")
    assert (site.column(attachment_id, "post_status"), list(uploads.rglob("*.*"))) == ("private", [])


async def test_an_image_stays_while_a_setting_or_a_public_posts_layout_or_field_shows_it(
    embedded, site, shop, image_host, uploads
):
    shop.keep_only(168)
    await (await embedded.mirror_to(site, uploads_dir=str(uploads), collections=PRACTITIONERS)).sync()
    image_id = int(thumbnail(site))
    site.sql("UPDATE wp_posts SET post_status = 'draft' WHERE post_type = 'practitioner'")
    for use in show_in_turn(site, image_id):
        await embedded.push("schedule")
        assert site.column(image_id, "post_status") == ("inherit" if use else "private"), use
