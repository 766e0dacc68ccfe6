"""Parents, order and dates of pages, on the feed and on a mirror."""

import json

import pytest

from tests.support.shop import literal

BOOTS_CARE, COATS_CARE, BOOTS, COATS, GUIDES, CARE = 901, 902, 903, 904, 905, 906
PAGES = {"collections": ["pages"]}


def add_page(shop, page_id, slug, parent=0, order=0):
    shop.sql(
        "INSERT INTO wp_posts (ID, post_type, post_status, post_title, post_name, post_parent, menu_order, post_date,"
        f" post_date_gmt) VALUES ({page_id}, 'page', 'publish', 'About {slug}', '{slug}', {parent}, {order},"
        " '2021-07-01 01:30:00', '2021-06-30 23:30:00')"
    )


def with_pages(hub):
    """The children have lower IDs than their parents, and so arrive first."""
    hub.settings["collections"] = {"pages": {"post_type": "page"}}
    hub.shop.sql("DELETE FROM wp_posts")
    add_page(hub.shop, BOOTS_CARE, "care", BOOTS, 2)
    add_page(hub.shop, COATS_CARE, "care", COATS, 1)
    add_page(hub.shop, BOOTS, "boots", GUIDES)
    add_page(hub.shop, COATS, "coats")
    add_page(hub.shop, GUIDES, "guides")
    return hub


def paths(site):
    """Of the published pages, by the shop's ID. As in WordPress, a parent counts whatever its status."""
    rows = {int(row[0]): row[1:] for row in site.sql("SELECT ID, post_parent, post_name, post_status FROM wp_posts")}

    def path(post_id):
        return f"{path(int(rows[post_id][0]))}/{rows[post_id][1]}" if post_id else ""

    return {id_: path(own) for id_, own in site.copies("pages").items() if rows[own][2] == "publish"}


@pytest.fixture
async def hub(embedded, site):
    """With the pages in its catalogue, and an empty mirror in another time zone."""
    site.set_option("timezone_string", "America/New_York")
    return await with_pages(embedded).mirror_to(site, **PAGES)


async def test_pages_arrive_with_their_parents_order_and_dates(hub, site):
    assert "care-2" not in hub.command("push", "--dry-run").stdout
    await hub.sync()
    tree = {BOOTS_CARE: "/guides/boots/care", COATS_CARE: "/coats/care"}
    assert paths(site) == tree | {BOOTS: "/guides/boots", COATS: "/coats", GUIDES: "/guides"}
    own = site.copies("pages")[BOOTS_CARE]
    assert site.sql(f"SELECT post_date, post_date_gmt, menu_order FROM wp_posts WHERE ID = {own}") == [
        ["2021-06-30 19:30:00", "2021-06-30 23:30:00", "2"]
    ]


async def test_children_move_up_while_their_parents_are_away_and_follow_them_back(hub, shop, site):
    await hub.sync()
    shop.set_post(BOOTS, post_status="private")
    shop.set_post(COATS, post_password="secret")
    await hub.sync()
    assert paths(site) == {BOOTS_CARE: "/guides/care", COATS_CARE: "/care", GUIDES: "/guides"}
    item = await hub.service.feed.item("pages", BOOTS_CARE)
    assert b"boots" not in item
    assert json.loads(item)["data"].items() >= {
        ("parent_id", BOOTS),
        ("menu_order", 2),
        ("date_created", "2021-07-01T01:30:00"),
        ("date_created_gmt", "2021-06-30T23:30:00"),
    }

    # A page that is at the top by right takes its slug from one that has only moved up.
    add_page(shop, CARE, "care")
    await hub.sync()
    assert paths(site).items() >= {(CARE, "/care"), (COATS_CARE, "/care-2")}

    shop.set_post(BOOTS, post_status="publish", post_parent=COATS)
    shop.set_post(COATS, post_password="")
    await hub.sync()
    assert paths(site).items() >= {(BOOTS_CARE, "/coats/boots/care"), (COATS_CARE, "/coats/care"), (CARE, "/care")}


async def test_a_new_parent_and_date_arrive_and_can_be_undone(hub, shop, site):
    await hub.sync()
    shop.set_post(COATS_CARE, post_parent=GUIDES, post_date_gmt="2020-01-01 00:00:00")
    run = await hub.sync()
    moved = site.copies("pages")[COATS_CARE]
    assert (paths(site)[COATS_CARE], site.column(moved, "post_date")) == ("/guides/care", "2019-12-31 19:00:00")
    assert hub.command("undo", run.id).returncode == 0
    assert (paths(site)[COATS_CARE], site.column(moved, "post_date")) == ("/coats/care", "2021-06-30 19:30:00")


async def test_parents_that_come_into_scope_and_a_flat_mirror_of_an_older_release_are_mended(embedded, shop, site):
    scope = {"exclude": {"pages": {"ids": [BOOTS, COATS, GUIDES]}}}
    await (await with_pages(embedded).mirror_to(site, **PAGES, **scope)).sync()
    assert paths(site) == {BOOTS_CARE: "/care", COATS_CARE: "/care-2"}
    await (await embedded.mirror_to(site, **PAGES)).sync()
    whole = paths(site)
    assert (whole[BOOTS_CARE], whole[COATS_CARE]) == ("/guides/boots/care", "/coats/care")

    own = site.copies("pages")[COATS_CARE]
    site.set_post(own, post_name="care-2")
    site.sql("UPDATE wp_posts SET post_parent = 0, menu_order = 0, post_date_gmt = NOW() WHERE post_type = 'page'")
    assert embedded.command("reconcile").returncode == 0
    assert (paths(site), site.column(own, "post_date_gmt")) == (whole, "2021-06-30 23:30:00")


async def test_slugs_are_unique_across_a_type_that_the_mirror_registers_as_flat(embedded, shop, site):
    rules = {"tips/([^/]+)(?:/([0-9]+))?/?$": "index.php?tip=$matches[1]&page=$matches[2]"}
    site.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('rewrite_rules', {literal(rules)})")
    await (await with_pages(embedded).mirror_to(site, **PAGES, mapping={"pages": {"post_type": "tip"}})).sync()
    assert [site.column(site.copies("pages")[id_], "post_name") for id_ in (BOOTS_CARE, COATS_CARE)] == [
        "care",
        "care-2",
    ]


async def test_adoption_tells_pages_with_one_slug_apart_by_their_parents(embedded, shop, site):
    """The site has two of the shop's three pages named care, and its own IDs are in the other order."""
    with_pages(embedded)
    add_page(shop, CARE, "care", GUIDES)
    add_page(site, 801, "care", 803)
    add_page(site, 802, "care", 804)
    add_page(site, 803, "coats")
    add_page(site, 804, "boots", 805)
    add_page(site, 805, "guides")
    await embedded.mirror_to(site, mapping={"pages": {"adopt_by": ["slug"]}}, **PAGES)
    await embedded.sync()
    copies = site.copies("pages")
    assert (copies[BOOTS_CARE], copies[COATS_CARE]) == (802, 801)
    assert paths(site)[CARE] == "/guides/care"


async def test_a_link_to_the_shop_page_leads_to_the_mirrors_own_and_not_to_the_empty_copy(embedded, shop, site):
    with_pages(embedded)
    add_page(shop, CARE, "shop")
    shop.set_post(COATS, post_content='<a href="/shop/?orderby=price">')
    own = site.add_post("page", "shop")
    site.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('woocommerce_shop_page_id', {own})")
    await (await embedded.mirror_to(site, **PAGES)).sync()
    assert paths(site)[CARE] == "/shop-2"
    link = '<a href="https://mirror.example/shop/?orderby=price">'
    assert site.column(site.copies("pages")[COATS], "post_content") == link
