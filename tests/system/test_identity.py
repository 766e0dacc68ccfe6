"""An ID that is issued again is another record, and a copy of a post is not that post."""

import json
import zlib

import msgspec
import pytest

from shopsync.features.mirrors.mirror import _FORMAT
from tests.support.marketplaces import GunBroker, Seller
from tests.support.shop import listed, literal
from tests.support.site import picture

LATER = "2031-05-06 07:08:09"
REDATE_ALL = f"UPDATE wp_posts SET post_date = '{LATER}', post_date_gmt = '{LATER}', guid = REPLACE(guid, 'shop', 'x')"


def reuse(shop, post_id, name, **meta):
    """As a shop looks that was restored to a time before this post, and has then made another."""
    slug, text = name.lower().replace(" ", "-"), f"<p>All about {name}.</p>"
    shop.set_post(post_id, post_title=name, post_name=slug, post_content=text, post_date=LATER, post_date_gmt=LATER)
    if meta:
        shop.set_meta(post_id, **meta)


def duplicate(site, post_id, title):
    """As staff would, with all its meta."""
    columns = "post_type, post_status, post_parent, post_mime_type"
    ((copy_id,),) = site.sql(
        f"INSERT INTO wp_posts (post_title, {columns}) SELECT {literal(title)}, {columns} FROM wp_posts"
        f" WHERE ID = {post_id}; SET @copy = LAST_INSERT_ID(); INSERT INTO wp_postmeta (post_id, meta_key, meta_value)"
        f" SELECT @copy, meta_key, meta_value FROM wp_postmeta WHERE post_id = {post_id} AND meta_key <> '_sku';"
        " SELECT @copy"
    )
    return int(copy_id)


def erase(site, *ids):
    site.sql(
        f"DELETE FROM wp_posts WHERE ID IN {listed(ids)}; DELETE FROM wp_postmeta WHERE post_id IN {listed(ids)};"
        f" DELETE FROM wp_wc_product_meta_lookup WHERE product_id IN {listed(ids)}"
    )


def bearer(site, key, value):
    return site.value(f"SELECT MAX(post_id) FROM wp_postmeta WHERE meta_key = '{key}' AND meta_value = '{value}'")


def state(site, post_id):
    return site.column(post_id, "CONCAT(post_status, ' ', post_title)")


def as_the_release_left_it(hub, site):
    site.sql("DELETE FROM wp_postmeta WHERE meta_key IN ('_shopsync_post', '_shopsync_field_images')")
    hub.store_sql(f"""UPDATE places SET place = REPLACE(place, ' {_FORMAT}"', '"') WHERE name LIKE 'push:%'""")


async def mirror_a_few(hub, site, **settings):
    scope = {"products": {"ids": [15, 16, 17, 18, 112]}, "practitioners": {"ids": [168, 169, 170]}}
    hub.shop.keep_only(*range(14, 24), 112, *range(168, 178))
    return await (await hub.mirror_to(site, include=scope, **settings)).sync()


@pytest.fixture
def uploads(tmp_path):
    (tmp_path / "uploads").mkdir()
    return tmp_path / "uploads"


@pytest.mark.parametrize("history", ["no gap seen", "gap seen", "mirrored by the release"])
async def test_a_reused_id_gets_a_new_post_and_an_edited_record_keeps_its_own(embedded, site, shop, history):
    await mirror_a_few(embedded, site)
    if history == "mirrored by the release":
        as_the_release_left_it(embedded, site)
    if history == "gap seen":
        shop.delete([15, 113, 168])
        await embedded.sync()
        shop.restore([15, 113, 168])
    products, profiles = site.copies(), site.copies("practitioners")
    variations = {id_: bearer(site, "_shopsync_variation", id_) for id_ in (113, 114)}
    shop.sql(REDATE_ALL)
    reuse(shop, 15, "Dummy", _sku="DUMMY")
    reuse(shop, 168, "New Clinic")
    shop.set_meta(113, _sku="OTHER", attribute_pa_color="green")
    shop.set_meta(114, _sku="RECODED")
    shop.set_meta(16, _sku="NEW-CODE", _upsell_ids=[15])
    shop.set_post(17, post_title="Renamed", post_name="renamed")
    shop.set_post(169, post_title="Married name", post_name="married-name")
    await embedded.sync()

    assert state(site, products[15]) == "draft Trail flask 2"
    assert state(site, profiles[168]) == "draft Practice 1"
    assert (site.column(variations[113], "post_status"), site.meta(variations[114], "_sku")) == ("trash", "RECODED")
    assert site.meta(bearer(site, "_shopsync_variation", 113), "_sku") == "OTHER"
    now = site.copies() | site.copies("practitioners")
    assert {id_ for id_, post_id in (products | profiles).items() if now[id_] != post_id} == {15, 168}
    assert (state(site, now[15]), state(site, now[168])) == ("publish Dummy", "publish New Clinic")
    assert site.meta(now[16], "_upsell_ids") == f"a:1:{{i:0;i:{now[15]};}}"
    before = site.checksums()
    await embedded.run("reconcile:blog")
    assert site.checksums() == before


async def test_a_reused_term_id_gets_a_new_term_and_a_renamed_term_keeps_its_own(embedded, site, shop):
    def add_tag(term_id, name, post_id):
        shop.sql(
            f"REPLACE INTO wp_terms VALUES ({term_id}, '{name}', '{name}', 0);"
            f" REPLACE INTO wp_term_taxonomy VALUES ({term_id}, {term_id}, 'product_tag', '', 0, 1);"
            f" DELETE FROM wp_term_relationships WHERE term_taxonomy_id = {term_id};"
            f" INSERT INTO wp_term_relationships VALUES ({post_id}, {term_id}, 0)"
        )

    add_tag(900, "knives", 15)
    add_tag(901, "tents", 16)
    await mirror_a_few(embedded, site)
    before = dict(site.sql("SELECT name, term_id FROM wp_terms"))
    add_tag(900, "babies", 17)
    add_tag(901, "shelters", 16)
    await embedded.sync()
    after = dict(site.sql("SELECT name, term_id FROM wp_terms"))
    assert (after["knives"], after["shelters"]) == (before["knives"], before["tents"])
    assert "babies" in site.terms(site.copies()[17], "product_tag")


async def test_a_mass_of_reused_ids_is_held(embedded, site, shop):
    await (await embedded.mirror_to(site)).sync()
    ids = [*sorted(shop.public_ids())[:25], 112, *sorted(shop.public_ids("practitioner"))[:15]]
    shop.sql(
        f"UPDATE wp_posts SET post_title = ID, post_name = ID, post_content = ID, post_date_gmt = '{LATER}'"
        f" WHERE ID IN {listed(ids)}; UPDATE wp_postmeta SET meta_value = post_id"
        f" WHERE meta_key IN ('_sku', '_stock') AND post_id IN {listed(ids)}"
    )
    await embedded.run()
    before = site.checksums()
    run = await embedded.push()
    assert (run.state, site.checksums()) == ("held", before)
    assert embedded.command("approve", run.id).returncode == 0
    assert (site.count("practitioner", "draft"), site.count("practitioner")) == (15, 34)
    assert (site.count("product", "draft"), site.count("product")) == (26, 98)
    assert site.value("SELECT COUNT(*) FROM wp_postmeta WHERE meta_key = '_shopsync_variation'") == 41


@pytest.mark.parametrize("is_of_the_release", [False, True])
async def test_staffs_copies_are_left_alone_when_the_original_is_gone(
    embedded, site, shop, image_host, uploads, is_of_the_release
):
    mapping = {"products": {"adopt_by": ["slug"]}}
    await mirror_a_few(embedded, site, uploads_dir=str(uploads), mapping=mapping)
    if is_of_the_release:
        as_the_release_left_it(embedded, site)
        await embedded.push("change")
    image = int(site.meta(site.copies("practitioners")[168], "_thumbnail_id"))
    originals = [site.copies()[15], bearer(site, "_shopsync_variation", 113), image]
    copies = [duplicate(site, post_id, "Theirs") for post_id in originals]
    site.set_post(copies[0], post_name="trail-flask-2")
    erase(site, *originals)
    theirs = "SELECT ID, post_status, meta_key, meta_value FROM wp_posts JOIN wp_postmeta ON post_id = ID WHERE ID IN"
    theirs += f" {listed(copies)} AND meta_key NOT LIKE '_shopsync%' ORDER BY meta_id"
    before = site.sql(theirs)
    for post_id in (15, 113):
        shop.set_price(post_id, "77.00")
    shop.set_meta(13, _wp_attachment_image_alt="Newer")
    await embedded.sync()
    await embedded.run("reconcile:blog")
    assert site.sql(theirs) == before
    assert site.column(copies[0], "post_title") == site.column(copies[2], "post_title") == "Theirs"
    assert site.meta(site.copies()[15], "_price") == site.meta(bearer(site, "_shopsync_variation", 113), "_price")
    assert int(site.meta(site.copies("practitioners")[168], "_thumbnail_id")) > copies[2]


async def test_a_site_whose_posts_all_have_new_ids_is_refused_until_they_are_tied_anew(embedded, site, shop):
    await mirror_a_few(embedded, site, collections=["practitioners"])
    originals = site.copies("practitioners")
    moved = {id_: duplicate(site, post_id, f"Practice {id_ - 167}") for id_, post_id in originals.items()}
    erase(site, *originals.values())
    site.sql("DELETE FROM wp_options WHERE option_name = 'shopsync_lock'")  # the exporter takes no options along
    run = await embedded.push()
    assert (run.state, site.copies("practitioners")) == ("failed", moved)
    assert "3 posts of practitioners have new IDs" in run.message

    site.sql("DELETE FROM wp_postmeta WHERE meta_key = '_shopsync_post'")
    await embedded.run("reconcile:blog")
    shop.set_post(168, post_title="New", post_name="new", post_content="Its date is all that is left.")
    await embedded.sync()
    assert (site.copies("practitioners"), state(site, moved[168])) == (moved, "publish New")


def is_public(site, uploads, name):
    """Whether WordPress lists an attachment of that name, and whether any of its files is there."""
    attachments = f"SELECT COUNT(*) FROM wp_posts WHERE post_status = 'inherit' AND guid LIKE '%/{name}-%'"
    return bool(site.value(attachments)), any(uploads.rglob(f"{name}-*"))


def add_image(shop, image_id, name):
    shop.sql(
        "REPLACE INTO wp_posts (ID, post_type, post_status, post_title, post_mime_type)"
        f" VALUES ({image_id}, 'attachment', 'inherit', '{name}', 'image/png')"
    )
    shop.set_meta(image_id, _wp_attached_file=f"2027/01/{name}.png")


async def test_an_image_is_public_only_while_a_public_record_shows_it(embedded, site, shop, image_host, uploads):
    names = ["anna", "shared", "logo", "swatch", "older", "newer"]
    for image_id, name in enumerate(names, 900):
        add_image(shop, image_id, name)
    shop.set_meta(168, _thumbnail_id=900, website=901)
    shop.set_meta(169, _thumbnail_id=904, website=902)
    shop.set_meta(15, _product_image_gallery="901")
    shop.set_meta(113, _thumbnail_id=903)
    embedded.settings["collections"]["practitioners"]["field_types"] = {"website": "image"}
    await mirror_a_few(embedded, site, uploads_dir=str(uploads))
    as_the_release_left_it(embedded, site)
    photo = site.meta(site.copies("practitioners")[168], "_thumbnail_id")

    async def public_after_a_change():
        await embedded.run()
        assert (await embedded.push("change")).state == "done"
        found = {name: is_public(site, uploads, name) for name in names}
        assert all(is_listed == has_files for is_listed, has_files in found.values()), found
        return {name for name in names if found[name][0]}

    shop.set_post(168, post_status="membership_expired")
    shop.set_post(112, post_status="draft")
    assert await public_after_a_change() == {"shared", "logo", "older"}
    shop.set_meta(15, _product_image_gallery="")
    shop.set_meta(169, _thumbnail_id=905, website="")
    assert await public_after_a_change() == {"newer"}
    shop.set_post(168, post_status="publish")
    assert await public_after_a_change() == {"anna", "shared", "newer"}
    assert site.meta(site.copies("practitioners")[168], "_thumbnail_id") == photo

    # The shop is restored, and another profile gets her ID, and her photo's ID and file name.
    reuse(shop, 168, "New Clinic")
    image_host.interfere = lambda request: (200, {}, picture((400, 400)))
    await public_after_a_change()
    file = site.meta(site.meta(site.copies("practitioners")[168], "_thumbnail_id"), "_wp_attached_file")
    assert (uploads / file).read_bytes() == picture((400, 400))
    assert picture() not in [one.read_bytes() for one in uploads.rglob("anna-*")]


@pytest.mark.parametrize("is_of_the_release", [False, True])
async def test_a_listing_does_not_pass_to_the_product_that_gets_its_products_id(embedded, shop, is_of_the_release):
    with GunBroker() as market:
        knife, recoded = market.add("SKU-0002"), market.add("SKU-0004")
        seller = Seller(embedded, market)
        await seller.push()
        if is_of_the_release:
            for ref, stored in embedded.store_sql("SELECT ref, HEX(standing) FROM listings"):
                standing = msgspec.msgpack.decode(bytes.fromhex(stored))
                del standing["clues"]
                stored = msgspec.msgpack.encode(standing).hex()
                embedded.store_sql(f"UPDATE listings SET standing = X'{stored}' WHERE ref = '{ref}'")
        else:
            shop.sql(REDATE_ALL)
        before = dict(knife)
        reuse(shop, 15, "Dummy", _sku="DUMMY", _price="49.00", _regular_price="49.00", _stock=3)
        shop.set_meta(17, _sku="NEW-CODE")
        await seller.push()
        assert knife == before | {"isActive": False}
        assert (recoded["sku"], recoded["isActive"]) == ("NEW-CODE", True)


@pytest.fixture
def importing(writable_shop, make_hub):
    hub = make_hub(writable_shop)
    fields = {"name": "Name", "regular_price": "Price"}
    hub.settings["imports"] = {"file": {"match": {"sku": "SKU"}, "fields": fields, "create_as": "publish"}}

    def take(text):
        (file := hub.folder / "file.csv").write_text(text)
        result = hub.command("import", "file", file, "--json")
        assert result.returncode == 0, result.stdout + result.stderr
        return json.loads(result.stdout)["id"]

    hub.take = take
    return hub


@pytest.mark.parametrize("is_of_the_release", [False, True])
def test_undo_leaves_alone_the_posts_that_have_since_been_given_its_ids(importing, is_of_the_release):
    shop = importing.shop
    run = importing.take("SKU,Name,Price\nK1,Knife,10\nK2,Fork,10\nSKU-0002,Flask,60\nSKU-0004,Flask,60\n")
    if is_of_the_release:
        for entry_id, stored in importing.store_sql("SELECT id, HEX(revisions) FROM journal"):
            revisions = [one[:6] for one in msgspec.msgpack.decode(zlib.decompress(bytes.fromhex(stored)))]
            stored = zlib.compress(msgspec.msgpack.encode(revisions)).hex()
            importing.store_sql(f"UPDATE journal SET revisions = X'{stored}' WHERE id = {entry_id}")
    knife, fork = (bearer(shop, "_sku", sku) for sku in ("K1", "K2"))
    shop.sql(f"DELETE FROM wp_postmeta WHERE post_id = {knife}")
    shop.set_meta(knife, _sku="K1", _price="10")  # typed in again by hand
    reuse(shop, 15, "Dummy", _sku="DUMMY")
    shop.set_post(fork, post_title="Renamed", post_name="renamed")
    shop.set_post(17, post_date=LATER, post_date_gmt=LATER)
    assert "its ID now belongs to another post" in importing.command("undo", run).stdout
    assert [state(shop, post_id) for post_id in (knife, fork)] == ["publish Knife", "draft Renamed"]
    assert (shop.meta(15, "_regular_price"), state(shop, 17)) == ("60", "publish Trail flask 4")


def test_an_import_does_not_take_a_copy_for_the_product_that_it_knew_by_id(importing):
    shop, importing.settings["imports"] = importing.shop, {"file": {"same_shop": False}}
    header = "ID,Type,SKU,Name,Published,Regular price\n"
    importing.take(f"{header}5000,simple,,Knife,1,10\n")
    original = shop.value("SELECT MAX(ID) FROM wp_posts")
    copy = duplicate(shop, original, "Theirs")
    erase(shop, original)
    importing.take(f"{header}5000,simple,,Knife,1,11\n")
    assert (state(shop, copy), shop.meta(copy, "_price")) == ("publish Theirs", "10")
    assert shop.meta(shop.value("SELECT MAX(ID) FROM wp_posts"), "_price") == "11"
