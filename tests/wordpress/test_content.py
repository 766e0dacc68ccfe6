"""The IDs and addresses inside content."""

import json

import pytest

from shopsync.features.mirrors.content import ContentRewriter, Counterparts, MirrorImage
from shopsync.features.mirrors.watches import MirrorPost
from shopsync.wordpress.content.patterns import MAX_LENGTH
from shopsync.wordpress.records import Image, References
from shopsync.wordpress.site import Site
from tests.support.shop import literal

SHOP, MIRROR = "https://shop.example", "https://mirror.example"
UPLOADS = f"{SHOP}/wp-content/uploads/2027/01"
PARAGRAPH = (
    '<!-- wp:paragraph {"metadata":{"name":"Tip","bindings":{"__default":{"source":"core/pattern-overrides"}}}} -->'
)
REFERENCES = References(
    home=SHOP,
    images=[Image(id=id_, src=f"{UPLOADS}/{id_}.png", name="", alt="") for id_ in (10, 11)],
    addresses={f"{UPLOADS}/10.png": 10, f"{UPLOADS}/10-240x160.png": 10, f"{SHOP}/product/hat/#fit": 14, "/coat/": 15},
    galleries={1: [10]},
    patterns={
        300: "<p>Wash cold.</p>",
        301: 'a<!-- wp:block {"ref":300} /--><!-- wp:block {"ref":301} /-->',
        302: f"{PARAGRAPH}<p>Usual</p><!-- /wp:paragraph -->",
        **{id_: f"x{json.dumps({'ref': id_ + 1}).join(('<!-- wp:block ', ' /-->')) * 30}" for id_ in range(400, 420)},
    },
    attributes={1: "pa_color"},
)
# Image 11 has yet to arrive, and record 15 is not on the mirror.
OWN = Counterparts(
    Site({"siteurl": MIRROR, "permalink_structure": "/%postname%/"}, {}),
    {10: MirrorImage(710, "/own.png", {(150, 150): "/own-150x150.png", (300, 200): "/own-300x200.png"})},
    {14: MirrorPost(714, "product", "hat-2"), 20: MirrorPost(720, "page", "boots/care")},
    {("product_cat", 5): 75, ("pa_color", 6): 76},
    {"pa_color": 7},
)


def pattern(text):
    return block("shopsync/pattern", "", text)


def block(name, attributes="", inner=None):
    start = f"<!-- wp:{name} {attributes} ".replace("  ", " ")
    return f"{start}/-->" if inner is None else f"{start}-->{inner}<!-- /wp:{name} -->"


def rewritten(text):
    content = ContentRewriter(1, REFERENCES, OWN, ["tabs"])
    return content.rewrite(text), content.report()


BECOME_THE_MIRRORS = {
    "[gallery ids='10' size=large]": "[gallery ids='710' size=large]",
    "[gallery columns=2]": '[gallery ids="710" columns=2]',
    f'[caption id="attachment_10"]<img src="{UPLOADS}/10.png" class="a wp-image-10" data-id="10"/>Hi[/caption]': (
        '[caption id="attachment_710"]<img src="/own.png" class="a wp-image-710" data-id="710"/>Hi[/caption]'
    ),
    f'<img srcset="{UPLOADS}/10-240x160.png 240w, {UPLOADS}/10.png 900w">': (
        '<img srcset="/own-300x200.png 240w, /own.png 900w">'
    ),
    block(
        "cover",
        f'{{"url":"{UPLOADS}/10.png","id":10,"x":0.50,"alt":"ż\\u003c"}}',
        f'<p style="a:url({UPLOADS}/10.png)">',
    ): (block("cover", '{"url":"/own.png","id":710,"x":0.50,"alt":"ż\\u003c"}', '<p style="a:url(/own.png)">')),
    '[add_to_cart id=14 /] [products category="5,10-inch" attribute=color terms=6]': (
        '[add_to_cart id=714 /] [products category="75,10-inch" attribute=color terms=76]'
    ),
    block(
        "woocommerce/product-collection", '{"queryId":14,"query":{"taxQuery":{"product_cat":[5]},"exclude":["14"]}}'
    ): (
        block(
            "woocommerce/product-collection",
            '{"queryId":14,"query":{"taxQuery":{"product_cat":[75]},"exclude":["714"]}}',
        )
    ),
    block("woocommerce/attribute-filter", '{"attributeId":1}', '<div data-attribute-id="1">'): (
        block("woocommerce/attribute-filter", '{"attributeId":7}', '<div data-attribute-id="7">')
    ),
    f'<a href="{SHOP}/product/hat/#fit" data-type="product" data-id="14">': (
        f'<a href="{MIRROR}/product/hat-2/#fit" data-type="product" data-id="714">'
    ),
    f'See http://www.shop.example/?p=20. <a href="{SHOP}/cart/?add-to-cart=14&#038;quantity=2">': (
        f'See {MIRROR}/boots/care/. <a href="{MIRROR}/cart/?add-to-cart=714&amp;quantity=2">'
    ),
    block("gallery", '{"dynamicContent":{"source":"core/attached-media"},"linkTo":"media"}'): (
        block("shortcode", "", '[gallery ids="710" columns="3" size="large" link="file"]')
    ),
    "[wishlist product_id=14]": "[wishlist product_id=714]",
    block("block", '{"ref":300}'): pattern("<p>Wash cold.</p>"),
    block("block", '{"ref":302,"content":{"Tip":{"content":"Own"}}}'): pattern(
        f"{PARAGRAPH}<p>Own</p><!-- /wp:paragraph -->"
    ),
}
ARE_REPORTED = {
    '[gallery ids="11,10,12"]': '[gallery ids="710"]',
    'a[products ids="15"]b[playlist ids="10"]c[gallery id=2]': "abc",
    block("woocommerce/featured-product", '{"productId":15}', block("button", "", "Buy")) + "a": "a",
    block("woocommerce/handpicked-products", '{"products":[15,14]}'): (
        block("woocommerce/handpicked-products", '{"products":[714]}')
    ),
    block("query", '{"query":{"author":"3"}}', "x") + block("navigation", '{"ref":10,"label":"-->"}'): "",
    block("video", '{"id":30}', f'<video src="{UPLOADS}/v.mp4">'): block("video", "", f'<video src="{UPLOADS}/v.mp4">'),
    block("media-text", '{"mediaId":12}', '<img class="wp-image-12 size-full"/>'): block("media-text", "", "<img/>"),
    '<a href="/coat/"><a href="/?p=15">': f'<a href="{SHOP}/coat/"><a href="{SHOP}/?p=15">',
    '[contact-form-7 id="14" title="Ask"][banner bg="12" height=300]Sale[/banner]': "[banner height=300]Sale[/banner]",
    block("forms/form", '{"formId":"14"}') + block("acme/box", '{"menu_id":3,"gap":2}', "x"): (
        block("acme/box", '{"gap":2}', "x")
    ),
    block("block", '{"ref":301}') + block("block", '{"ref":999}'): pattern("a<p>Wash cold.</p>"),
}
STAY = (
    '[[gallery ids="11"]] [2 pack] [vimeo id=123] [tabs id=3] [products limit=4 category="hats"] [row columns=3]',
    '<a href="/cart/">, <a href="https://other.example/?p=14"> <div data-id="14"> 1/2 wp-image-10',
    block("image", '{ "sizeSlug" : "a\\/b" }', "") + block("acme/box", '{"blockId":3}') + block("image", '{"id":}', ""),
)


def test_each_kind_of_reference_becomes_the_mirrors_own_or_is_reported():
    for text, own in BECOME_THE_MIRRORS.items():
        assert rewritten(text) == (own, "")
    for text, own in ARE_REPORTED.items():
        assert rewritten(text)[0] == own
        assert rewritten(text)[1], text
    for text in STAY:
        assert rewritten(text) == (text, "")


@pytest.mark.parametrize("piece", ["<!-- wp:a {", "[gallery ", "[a ", "<a b ", "a= ", 'a="', "http://", "} "])
def test_text_that_never_closes_is_not_searched_again_and_again(piece):
    """In quadratic time these would outlast any test's limit."""
    for text in (piece * 30_000, f"<!-- wp:a {{<a {piece * 30_000}>"):
        assert rewritten(text)[0] == text


def test_patterns_that_multiply_are_cut_off():
    text, report = rewritten(block("block", '{"ref":400}'))
    assert 0 < len(text) < MAX_LENGTH
    assert "wp:block ref" in report


def add_post(site, post_id, post_type, title, content="", status="publish", **columns):
    site.sql(f"INSERT INTO wp_posts (ID) VALUES ({post_id})")
    site.set_post(post_id, post_type=post_type, post_title=title, post_content=content, post_status=status, **columns)


def links_of(site, ids="16,17", home=SHOP):
    """Product 15's short description, with the ID that the category has on this site."""
    ((category,),) = site.sql("SELECT term_id FROM wp_terms WHERE slug = 'outdoor'")
    return f'<a href="{home}/product/new-hat/">[products ids="{ids}"][product_categories ids={category}]'


def own_image(site, source_id):
    ((own,),) = site.sql(
        f"SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_image' AND meta_value LIKE '{source_id} %'"
    )
    return own, f"{MIRROR}/wp-content/uploads/{site.meta(own, '_wp_attached_file')}"


@pytest.fixture
async def first_push(embedded, shop, site, image_host, tmp_path):
    """Of a shop whose product 15 shows images, patterns and products, of which some are not public."""
    add_post(shop, 300, "wp_block", "Care", "<p>Wash cold.</p>")
    add_post(shop, 301, "wp_block", "Plans", "<p>Secret plan</p>", "draft")
    add_post(shop, 302, "attachment", "secret-scan", status="private", post_mime_type="image/png")
    add_post(site, 10, "attachment", "staff-party", status="inherit", post_mime_type="image/png")
    add_post(site, 300, "wp_block", "Other", "<p>Everything half price!</p>")
    category = shop.sql("SELECT term_id FROM wp_terms WHERE slug = 'outdoor'")[0][0]
    image = block("image", '{"id":12}', f'<img src="{UPLOADS}/side-300x200.png" class="wp-image-12"/>')
    patterns = block("block", '{"ref":300}') + block("block", '{"ref":301}')
    # A stale ID beside another file names something that the shop does not show.
    stale = '<img src="https://other.example/a.png" class="a wp-image-13"/>'
    shop.set_post(15, post_content=f'[gallery ids="10,302"]{patterns}{image}{stale}', post_excerpt=links_of(shop))
    shop.set_meta(113, _variation_description=f'<img src="{UPLOADS}/back.png">')
    shop.set_post(16, post_status="draft")
    shop.sql("DELETE FROM wp_postmeta WHERE meta_key IN ('_thumbnail_id', '_product_image_gallery')")
    of_category = f"SELECT object_id FROM wp_term_relationships WHERE term_taxonomy_id = {category}"
    shop.sql(f"DELETE FROM wp_posts WHERE ID BETWEEN 18 AND 299 AND ID NOT IN (112, 113, ({of_category} LIMIT 1))")
    (uploads := tmp_path / "uploads").mkdir()
    await embedded.mirror_to(site, uploads_dir=str(uploads), collections=["products"])
    return await embedded.sync()


async def test_a_mirror_shows_the_shops_images_patterns_and_products(first_push, site):
    copies, (side, url) = site.copies(), own_image(site, 12)
    resized = url.replace(".png", "-300x200.png")
    assert site.column(copies[15], "post_content") == (
        f'[gallery ids="{own_image(site, 10)[0]}"]{pattern("<p>Wash cold.</p>")}'
        + block("image", f'{{"id":{side}}}', f'<img src="{resized}" class="wp-image-{side}"/>')
        + '<img src="https://other.example/a.png" class="a"/>'
    )
    in_variation = literal(f'<img src="{own_image(site, 11)[1]}">')
    assert site.value(f"SELECT COUNT(*) FROM wp_postmeta WHERE meta_value = {in_variation}") == 1
    assert site.column(copies[15], "post_excerpt") == links_of(site, copies[17])
    assert any("products 15" in note and "gallery ids 302" in note for note in first_push.progress.notes)


@pytest.mark.usefixtures("first_push")
async def test_the_feed_keeps_the_shops_own_text_and_nothing_private_that_it_names(embedded, shop):
    item = (await embedded.service.feed.item("products", 15)).decode()
    assert json.loads(item)["data"]["short_description"] == links_of(shop)
    assert not [secret for secret in ("ecret", "zolty") if secret in item]
    assert (await embedded.run()).progress.counts["products"].changed == 0


@pytest.mark.usefixtures("first_push")
async def test_content_follows_the_products_that_it_names_as_they_come_go_and_are_renamed(embedded, shop, site):
    shop.set_post(16, post_status="publish")
    shop.set_post(17, post_status="draft")
    await embedded.sync()
    shop.set_post(16, post_name="new-hat")
    await embedded.sync()
    assert site.column(site.copies()[15], "post_excerpt") == links_of(site, site.copies()[16], MIRROR)


@pytest.mark.usefixtures("first_push")
async def test_content_follows_a_pattern_until_that_gets_a_password(embedded, shop, site):
    shop.set_post(300, post_content="<p>Wash warm.</p>")
    await embedded.sync()
    assert "<p>Wash warm.</p>" in site.column(site.copies()[15], "post_content")
    shop.set_post(300, post_password="secret")
    await embedded.run()
    assert any("wp:block ref 300" in note for note in (await embedded.push(started_by="change")).progress.notes)
    assert "Wash" not in site.column(site.copies()[15], "post_content")


@pytest.mark.usefixtures("first_push")
async def test_an_image_in_content_leaves_with_its_product(embedded, shop, site, tmp_path):
    side, _ = own_image(site, 12)
    shop.set_post(15, post_status="draft")
    await embedded.sync()
    assert (site.column(side, "post_status"), list((tmp_path / "uploads").rglob("side*"))) == ("private", [])


async def test_links_to_archives_hidden_titles_and_ids_in_term_descriptions(embedded, shop, site, image_host, tmp_path):
    ((child, slug, parent_slug),) = shop.sql(
        "SELECT t.term_id, t.slug, above.slug FROM wp_terms t JOIN wp_term_taxonomy tt ON tt.term_id = t.term_id"
        " JOIN wp_terms above ON above.term_id = tt.parent JOIN wp_term_relationships USING (term_taxonomy_id)"
        " JOIN wp_term_taxonomy top ON top.term_id = above.term_id AND top.parent = 0"
        " WHERE tt.taxonomy = 'product_cat' LIMIT 1"
    )
    link = '<a href="https://other.example/">More</a>'
    shop.sql(f"UPDATE wp_term_taxonomy SET description = '[gallery ids=10]{link}' WHERE term_id = {child}")
    of_child = f"SELECT object_id FROM wp_term_relationships WHERE term_taxonomy_id = {child}"
    shop.sql(f"DELETE FROM wp_posts WHERE ID BETWEEN 16 AND 299 AND ID NOT IN (({of_child} LIMIT 1), 0)")
    shop.sql("DELETE FROM wp_postmeta WHERE meta_key IN ('_thumbnail_id', '_product_image_gallery')")
    shop.set_post(12, post_title="Side view", post_parent=14)
    links = f'<a href="{SHOP}/product-category/{parent_slug}/{slug}/?orderby=price#top"><a href="/?product_cat={slug}">'
    shop.set_post(15, post_content=f'{links}<a href="{SHOP}/news/{slug}/">', post_excerpt='[gallery ids="12"]')
    site.set_option("woocommerce_permalinks", 'a:1:{s:13:"category_base";s:5:"aisle";}')
    (uploads := tmp_path / "uploads").mkdir()
    await embedded.mirror_to(site, uploads_dir=str(uploads), collections=["products"])
    shop.set_post(14, post_status="private")
    await embedded.sync()

    archive = f"{MIRROR}/aisle/{parent_slug}/{slug}/"
    assert site.column(site.copies()[15], "post_content") == (
        f'<a href="{archive}?orderby=price#top"><a href="{archive}"><a href="{SHOP}/news/{slug}/">'
    )
    of_term = f"FROM wp_term_taxonomy JOIN wp_terms USING (term_id) WHERE slug = '{slug}'"
    assert site.value(f"SELECT description {of_term}") == link

    titles = "SELECT post_title FROM wp_posts WHERE post_type = 'attachment' AND post_name LIKE 'side%'"
    assert b"Side view" not in await embedded.service.feed.item("products", 15)
    assert site.value(titles) == "side"
    shop.set_post(14, post_status="publish")
    await embedded.sync()
    assert site.value(titles) == "Side view"


async def test_through_rest_an_upload_to_a_hidden_post_has_no_name_and_archives_are_known(make_hub, rest_shop):
    image = {"source_url": f"{UPLOADS}/a.png", "alt_text": "", "mime_type": "image/png"}
    rest_shop.lists["wp/v2/media"] = {
        id_: image | {"id": id_, "title": {"raw": "Title"}, "post": parent}
        for id_, parent in ((500, None), (501, 15), (502, 999))
    }
    rest_shop.lists["wp/v2/product"] = {15: {"id": 15, "slug": "hat", "type": "product", "link": f"{SHOP}/hat/"}}
    rest_shop.lists["wp/v2/product_cat"] = {7: {"id": 7, "name": "Hats", "slug": "hats", "link": "/aisle/hats/"}}
    rest_shop.products[15]["description"] = '[gallery ids="500,501,502"]<a href="/aisle/hats/">'
    for product_id in rest_shop.products.keys() - {15}:
        del rest_shop.products[product_id]
    hub = make_hub(rest_shop)
    await hub.start()
    references = json.loads(await hub.service.feed.item("products", 15))["data"]["references"]
    assert [image["name"] for image in references["images"]] == ["Title", "Title", ""]
    assert references["term_addresses"] == {"/aisle/hats/": 7}
