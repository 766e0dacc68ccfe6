"""A showcase that shopsync mirrors a directory to: its definition, caches and log, and what its staff may edit."""

import json

import httpx
import pytest

from tests.support.doctor import examine
from tests.support.shop import literal
from tests.support.showcase import Page, Showcase
from tests.support.site import PLUGIN_SECRET
from tests.support.web import Site, json_reply

PROFILE, OTHER, DEFINITION = 168, 169, 9000
ARCHIVE = "/?post_type=practitioner"
# Stands in for WP Rocket: it keeps whole pages, and drops those of other posts only when it is emptied.
PAGE_CACHE = """<?php
function rocket_clean_domain() { array_map('unlink', glob(WP_CONTENT_DIR . '/cached-*')); }
if (isset($_GET['page_id'])) {
    $file = WP_CONTENT_DIR . '/cached-' . md5($_SERVER['REQUEST_URI']);
    file_exists($file) && exit(file_get_contents($file));
    ob_start(fn($page) => file_put_contents($file, $page) ? $page : '');
}
"""
# A site has this if it was given the shop's role by mistake.
OWN_DEFINITION = """
$meta = ['definition' => default_definition_text()];
wp_insert_post(['post_type' => DEFINITION_TYPE, 'post_status' => 'publish', 'meta_input' => $meta]);
"""


@pytest.fixture
def showcase(tmp_path, mariadb):
    mariadb.start()
    showcase = Showcase(tmp_path / "showcase", mariadb)
    showcase.start()
    yield showcase
    showcase.stop()
    showcase.site.drop()
    assert not showcase.php_errors()


@pytest.fixture
def mirror(embedded, shop, showcase):
    """Mirrors two of the recorded shop's profiles, with these settings of the mirror. Gives their posts' IDs."""
    shop.keep_only(PROFILE, OTHER)
    definition = {
        "labels": {"plural": "Therapists"},
        "taxonomies": {"specialty": {"label": "Field of work"}},
        "fields": {"city": {"label": "Town", "type": "text"}, "website": {"label": "Website", "type": "url"}},
    }
    shop.sql(
        "INSERT INTO wp_posts (ID, post_type, post_name, post_status)"
        f" VALUES ({DEFINITION}, 'shopsync_directory', 'directory', 'publish');"
        "INSERT INTO wp_postmeta (post_id, meta_key, meta_value)"
        f" VALUES ({DEFINITION}, 'definition', {literal(json.dumps(definition))})"
    )
    embedded.settings["collections"] = {"practitioners": {"directory": True}}

    async def push(**settings):
        await embedded.mirror_to(showcase.site, collections=["practitioners"], plugin_secret=PLUGIN_SECRET, **settings)
        await embedded.sync()
        return showcase.site.copies("practitioners")

    return push


def logged(showcase):
    """Of each entry: the event, the shop's ID and the status."""
    return [(entry["event"], *entry["ids"], entry.get("status")) for entry in showcase.logged()]


def stored(showcase, post_id):
    columns = (showcase.site.column(post_id, name) for name in ("post_title", "post_content", "post_status"))
    meta = (showcase.site.meta(post_id, key) for key in ("city", "website"))
    return [*columns, *meta, showcase.site.terms(post_id, "specialty")]


def rest_session(person):
    """Gives the person's requests the nonce that the block editor's have."""
    person.headers["X-WP-Nonce"] = person.get("/wp-admin/admin-ajax.php?action=rest-nonce").text
    return person


async def test_a_cached_directory_follows_expiry_renewal_and_erasure_and_each_is_logged(
    mirror, showcase, shop, embedded
):
    (showcase.must_use / "page-cache.php").write_text(PAGE_CACHE)
    address = showcase.add_page("[shopsync_directory]")
    showcase.run(OWN_DEFINITION)
    await mirror()
    archive = showcase.visit(ARCHIVE)
    assert (archive.texts("//h1"), archive.texts("//label")) == (["Therapists"], ["Search", "Field of work"])
    assert "Town" in showcase.visit(archive.link(archive.names[0])).texts("//dt")

    for status in ("publish", "membership_expired", "publish", "trash"):
        shop.set_post(PROFILE, post_status=status)
        await embedded.sync()
        assert showcase.visit(address).count == ("2 results" if status == "publish" else "1 result")
    shop.delete([PROFILE])
    await embedded.sync()
    events = [(event, status) for event, shop_id, status in logged(showcase) if shop_id == PROFILE]
    mirrored = [("profile.mirrored", status) for status in ("publish", "draft", "publish", "draft")]
    assert events == [*mirrored, ("profile.erased", None)]


async def test_the_doctor_finds_a_site_in_the_wrong_role(mirror, showcase, shop, embedded):
    await mirror()
    with Site() as home:
        shop.set_option("home", home.address)
        home.answer = lambda request: json_reply({"seconds": 60})
        results = await examine(embedded)
        assert [results[one].verdict for one in ("shop: membership expiry", "mirrors.blog: directory")] == ["ok", "ok"]

        home.answer = lambda request: (200, {}, b"<html>The shop's front page</html>")
        shop.delete([DEFINITION])
        showcase.stop()
        showcase.constants["SHOPSYNC_DIRECTORY_ROLE"] = "shop"
        showcase.start()
        results = await examine(embedded)
    assert "in the shop's role" in results["shop: membership expiry"].fix
    assert "choose Showcase" in results["mirrors.blog: directory"].fix
    assert "shop: collection directory" not in results.troubles
    assert results.troubles["shop: membership expiry"] == results.troubles["mirrors.blog: directory"] == "failed"


async def test_mirrored_posts_are_marked_and_closed_to_staff_but_not_to_a_mirror_through_rest(mirror, showcase, shop):
    (showcase.must_use / "page-cache.php").write_text(PAGE_CACHE)
    address = showcase.add_page("[shopsync_directory]")
    post_id = (await mirror())[PROFILE]
    (duplicate,) = showcase.add({"name": "A duplicate", "status": "draft", "meta": {"_shopsync_post": f"{post_id} -"}})
    before, staff = stored(showcase, post_id), showcase.person("administrator")

    rows = Page(staff.get("/wp-admin/edit.php?post_type=practitioner"))
    mirrored, own = (f"//tr[@id='post-{one}']" for one in (post_id, duplicate))
    assert rows.texts(f"{mirrored}//*[@class='post-state']") == ["Mirrored"]
    assert rows.texts(f"{mirrored}//*[@class='row-actions']//a") == ["View", "Edit the original on the shop"]
    home = shop.sql("SELECT option_value FROM wp_options WHERE option_name = 'home'")[0][0]
    original = f"{home}/wp-admin/post.php?post={PROFILE}&action=edit"
    assert original in rows.tree.xpath(f"{mirrored}//a/@href")
    assert rows.texts(f"{own}//*[@class='row-actions']//a")[:2] == ["Edit", "Trash"]

    editor = Page(staff.get(f"/wp-admin/post.php?post={post_id}&action=edit"))
    assert (editor.status, editor.link("original")) == (403, original)
    nonces = {name: rows.tree.xpath(f"//input[@name='{name}']/@value")[0] for name in ("_wpnonce", "_inline_edit")}
    request = {"post_type": "practitioner", "post[]": post_id, "post_ID": post_id, "_status": "draft", **nonces}
    staff.post("/wp-admin/admin-ajax.php", data=request | {"action": "inline-save", "post_title": "Mine"})
    staff.get("/wp-admin/edit.php", params=request | {"action": "edit", "bulk_edit": "Update"})
    staff.get("/wp-admin/edit.php", params=request | {"action": "trash"})
    route = f"/?rest_route=/wp/v2/practitioner/{post_id}"
    assert rest_session(staff).post(route, json={"title": "Mine"}).status_code == 403
    assert staff.delete(route).status_code == 403
    assert stored(showcase, post_id) == before
    staff.get("/wp-admin/edit.php", params=request | {"action": "trash", "post[]": duplicate})
    assert showcase.site.column(duplicate, "post_status") == "trash"

    assert showcase.visit(address).count == "2 results"
    (showcase.must_use / "passwords.php").write_text(
        "<?php add_filter('wp_is_application_passwords_available', '__return_true');"
    )
    password = showcase.run(
        "return \\WP_Application_Passwords::create_new_application_password(1, ['name' => 'a'])[0];"
    )
    httpx.post(showcase.address + route, json={"status": "draft"}, auth=("admin", password)).raise_for_status()
    assert showcase.visit(address).count == "1 result"
    assert logged(showcase)[-1] == ("profile.mirrored", PROFILE, "draft")


async def test_staff_edit_only_the_fields_that_the_mirror_leaves_to_them(mirror, showcase):
    post_id = (await mirror(mapping={"practitioners": {"staff_fields": ["description", "meta:city"]}}))[PROFILE]
    title, _, status, _, website, specialties = stored(showcase, post_id)
    assert (bool(website), bool(specialties)) == (True, True)
    staff = showcase.person("editor")
    assert (
        "can be edited here: Description and city." in staff.get(f"/wp-admin/post.php?post={post_id}&action=edit").text
    )

    route = f"/?rest_route=/wp/v2/practitioner/{post_id}"
    edit = {"title": "Mine", "content": "Mine", "status": "draft", "specialty": []}
    rest_session(staff).post(route, json=edit | {"meta": {"city": "Mine", "website": "Mine"}}).raise_for_status()
    assert staff.delete(route).status_code == 403
    assert stored(showcase, post_id) == [title, "Mine", status, "Mine", website, specialties]


def test_any_mirrored_post_is_closed_but_its_comments_and_the_sites_own_posts_are_not(showcase):
    closed = ["_shopsync_pages_id", "_shopsync_outlet.pages_id", "_shopsync_image"]
    own = ["_shopsync_pages.former_id", "_shopsync_import_by_id", "_shopsync_images"]
    rights = """
    wp_set_current_user(1);
    foreach ($keys as $key) {
        $page = wp_insert_post(['post_type' => 'page', 'post_title' => $key, 'meta_input' => [$key => 7]]);
        $comment = wp_insert_comment(['comment_post_ID' => $page]);
        $rights = ['edit_post' => $page, 'delete_page' => $page, 'read_post' => $page, 'edit_comment' => $comment];
        $found[$key] = array_map('current_user_can', array_keys($rights), $rights);
    }
    return $found;
    """
    expected = {key: [key in own, key in own, True, True] for key in closed + own}
    assert showcase.run(rights, keys=closed + own) == expected
