"""The plugin, in real WordPress: a directory on one site, mirrored to another."""

import json
import re
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from standardwebhooks import Webhook

from shopsync.app.ops.status import report
from shopsync.network.outbound import signed_headers
from tests.support.client import WEBHOOK_SECRET, eventually
from tests.support.repository import ROOT
from tests.support.site import PLUGIN_SECRET, picture
from tests.support.web import Site
from tests.support.wordpress import WordPress

PROFILE = """
$therapy = wp_insert_term('Therapy', 'specialty')['term_id'];
$speech = wp_insert_term('Speech & language', 'specialty', ['parent' => $therapy])['term_id'];
$id = wp_insert_post(['post_type' => 'practitioner', 'post_status' => 'publish', 'post_title' => 'Łąka Practice']);
wp_set_object_terms($id, $speech, 'specialty');
update_post_meta($id, 'city', 'Αθήνα');
update_post_meta($id, '_thumbnail_id', wp_insert_attachment(['post_mime_type' => 'image/png'], 'portrait.png'));
echo $id;
"""
PAGE = "/?practitioner=laka-practice"


@pytest.fixture
def wordpress(tmp_path, mariadb):
    sites = []

    def install(secret):
        sites.append(WordPress(tmp_path / f"wordpress{len(sites)}", mariadb))
        sites[-1].constants["SHOPSYNC_SECRET"] = secret
        return sites[-1]

    yield install
    for site in sites:
        site.stop()
        site.site.drop()


@pytest.fixture
def source(wordpress):
    source = wordpress(WEBHOOK_SECRET)
    (source.uploads / "portrait.png").write_bytes(picture())
    source.profile = int(source.php(PROFILE))
    return source


@pytest.fixture
def mirror(wordpress):
    return wordpress(PLUGIN_SECRET)


@pytest.fixture
def hub(make_hub, source, mirror):
    hub = make_hub(source.site)
    hub.settings["collections"]["practitioners"] |= {"taxonomies": ["specialty"], "fields": ["city"]}
    blog = {"database_url": mirror.site.url, "plugin_secret": PLUGIN_SECRET, "uploads_dir": str(mirror.uploads)}
    hub.settings["mirrors"] = {"blog": blog}
    source.start()
    mirror.start()
    return hub


async def test_a_mirrored_profile_renders_and_is_gone_once_it_expires(hub, source, mirror):
    await hub.spawn_server()
    async with httpx.AsyncClient(base_url=mirror.address) as visitor:

        async def image_address():
            return re.search('<img [^>]*src="([^"]+)"', (await visitor.get(PAGE)).text)

        async def is_gone():
            return (await visitor.get(PAGE)).status_code == 404

        address = (await eventually(image_address))[1]
        page = (await visitor.get(PAGE)).text
        assert all(part in page for part in ("<h1>Łąka Practice</h1>", ">Speech &amp; language</a>", "Αθήνα"))
        assert address.startswith(mirror.address)
        assert address.endswith("-300x200.png")
        assert (await visitor.get(address)).headers["Content-Type"] == "image/png"
        assert "Łąka Practice" in (await visitor.get("/?specialty=therapy")).text

        expire = f"wp_update_post(['ID' => {source.profile}, 'post_status' => 'membership_expired']);"
        source.php(expire, SHOPSYNC_URL=hub.address)
        await eventually(is_gone)


async def test_an_erased_profile_takes_its_comments_along_and_fires_a_hook(hub, source, mirror):
    hub.settings["collections"]["practitioners"]["erase"] = True
    (mirror.uploads.parent / "mu-plugins/listener.php").write_text(
        "<?php add_action('shopsync_erased', fn(...$heard) => update_option('heard', json_encode($heard)), 10, 3);"
    )
    await hub.current()
    await hub.sync()
    post_id = mirror.site.copies("practitioners")[source.profile]
    mirror.php(f"add_comment_meta(wp_insert_comment(['comment_post_ID' => {post_id}]), 'rating', 5);")
    for deletion in (f"wp_trash_post({source.profile});", f"wp_delete_post({source.profile}, true);"):
        source.php(deletion)
        await hub.sync()
    assert json.loads(mirror.php("echo get_option('heard');")) == [post_id, "practitioners", source.profile]
    assert mirror.site.value(f"SELECT COUNT(*) FROM wp_comments WHERE comment_post_ID = {post_id}") == 0
    assert mirror.site.value("SELECT COUNT(*) FROM wp_commentmeta") == 0


@pytest.mark.parametrize(
    "edit",
    [
        "wp_update_post(['ID' => $id, 'post_title' => 'New']); update_post_meta($id, 'city', 'Łódź');",
        "delete_post_meta($id, 'city');",
        "wp_delete_post($id, true);",
        "wp_remove_object_terms($id, $speech, 'specialty');",
        "wp_update_term($therapy, 'specialty', ['name' => 'Care']);",
        "wp_delete_term($therapy, 'specialty');",
        "wp_delete_term($speech, 'specialty');",
    ],
)
def test_a_request_ends_with_one_signed_notice(source, edit):
    names = f"$id = {source.profile}; [$speech, $therapy] = get_terms(['taxonomy' => 'specialty', 'fields' => 'ids']);"
    with Site() as listener:
        source.php(names + "update_post_meta($id, '_edit_lock', '1:1');", SHOPSYNC_URL=listener.address)
        source.php(names + edit, SHOPSYNC_URL=listener.address)
    (notice,) = listener.requests
    assert notice.path == "/status-change"
    assert Webhook(WEBHOOK_SECRET.encode()).verify(notice.body, notice.headers) == {"ids": [source.profile]}


def test_a_notice_that_is_refused_is_logged_though_a_visitor_waits(source):
    edit = f"<?php add_action('init', fn() => update_post_meta({source.profile}, 'city', 'Łódź'));"
    (source.uploads.parent / "mu-plugins/edit.php").write_text(
        f"{edit} ini_set('error_log', '{source.folder}/errors');"
    )
    with Site() as listener:
        listener.answer = lambda request: (401, {}, b"")
        source.constants["SHOPSYNC_URL"] = listener.address
        source.start()
        httpx.get(source.address)
    assert "a notice was not delivered: status 401" in (source.folder / "errors").read_text()


def test_a_withdrawn_posts_address_is_not_guessed_to_be_anothers(mirror):
    guessing = """
    foreach (['ann-lee' => 'publish', 'ann' => 'draft', 'an' => 'draft'] as $slug => $status) {
        $meta = ['ann' === $slug ? '_shopsync_practitioners_id' : 'city' => '7'];
        wp_insert_post(['post_title' => $slug, 'post_name' => $slug, 'post_status' => $status, 'meta_input' => $meta]);
    }
    foreach (['ann', 'an'] as $slug) {
        set_query_var('name', $slug);
        echo redirect_guess_404_permalink() ? 'guessed ' : 'gone ';
    }
    """
    assert mirror.php(guessing) == "gone guessed "


def test_a_duplicate_loses_our_marks_on_a_site_with_no_secret(wordpress):
    duplicating = """
    do_action('woocommerce_product_duplicate_before_save', new class {
        function get_meta_data() { return [(object) ['key' => '_shopsync_variation'], (object) ['key' => '_cost']]; }
        function delete_meta_data($key) { echo $key; }
    });
    """
    assert wordpress("").php(duplicating) == "_shopsync_variation"


def test_an_imported_products_replaced_prices_are_noted_while_they_may_be_the_lowest(mirror):
    repricing = """
    update_post_meta(1, '_shopsync_import_pos', '{}');
    update_post_meta(1, '_shopsync_former_prices', (time() - 31 * DAY_IN_SECONDS) . ':1');
    foreach (['12', '9.50', '', '11', '13', '13'] as $price) {
        update_post_meta(1, '_price', $price);
        update_post_meta(2, '_price', $price);
    }
    echo json_encode([time(), ...array_map(fn($id) => get_post_meta($id, '_shopsync_former_prices'), [1, 2])]);
    """
    now, (notes,), of_another = json.loads(mirror.php(repricing))
    times, prices = zip(*(note.split(":") for note in notes.split(" ")), strict=True)
    assert (prices, of_another) == (("9.50", "11"), [])
    assert all(now - 3600 < int(until) <= now for until in times)


def test_only_a_fresh_signature_purges(mirror):
    mirror.start()
    body = json.dumps({"posts": [1]}).encode()

    def purge(headers, sent=body):
        return httpx.post(f"{mirror.address}/?rest_route=/shopsync/v1/purge", content=sent, headers=headers)

    signed = signed_headers(PLUGIN_SECRET, "msg_1", body)
    assert purge(signed).json() == {"purged": 1}
    long_ago = datetime.now(UTC) - timedelta(minutes=6)
    old = {"webhook-timestamp": str(int(long_ago.timestamp()))}
    old["webhook-signature"] = Webhook(PLUGIN_SECRET.encode()).sign("msg_1", long_ago, body)
    refused = [
        purge({}),
        purge(signed, b'{"posts":[2]}'),
        purge(signed_headers("other", "msg_1", body)),
        purge(signed | old),
    ]
    assert [reply.status_code for reply in refused] == [401] * 4


def test_page_caches_are_called_by_their_own_names_and_emptied_when_a_page_is_gone(mirror):
    def calls(edit="", **stale):
        purging = f"""
        {edit}
        require '{ROOT}/tests/support/wordpress_site/page-cache-calls.php';
        $request = new WP_REST_Request('POST');
        $request->set_header('Content-Type', 'application/json');
        $request->set_body('{json.dumps(stale)}');
        Shopsync\\purge($request);
        """
        return set(mirror.php(purging).splitlines())

    changed = {
        "w3tc_flush_post[1,true]",
        "wpfc_clear_post_cache_by_id[false,1]",
        "Cache_Enabler::clear_post_cache[1]",
        'breeze_clear_all_cache[""]',
        'rt_nginx_helper_purge_all[""]',
        "sg_cachepress_purge_cache[]",
    }
    assert calls(posts=[1]) == changed
    expire = "wp_update_post(['ID' => 1, 'post_status' => 'membership_expired']);"
    emptied = changed | {
        'litespeed_purge["*"]',
        'wpfc_clear_all_cache[""]',
        "Cache_Enabler::clear_site_cache[]",
        "comet_cache::clear[]",
        "rocket_clean_domain[]",
        f'VarnishPurger::purge_url["{mirror.address}/?vhp-regex"]',
        "w3tc_flush_posts[]",
        "wp_cache_clear_cache[0]",
    }
    assert calls(posts=[1], moved=[1]) == calls(posts=[1], terms=[1], renamed=[1]) == emptied
    assert calls(expire, posts=[1], unpublished=[1]) == emptied
    assert calls("set_post_type(1, 'product_variation');", posts=[1], unpublished=[1]) == changed


async def test_a_purge_that_fails_shows_in_the_status_and_is_made_again(hub, source, mirror):
    hub.service = await hub.open()
    await hub.sync()
    assert httpx.get(mirror.address + PAGE).status_code == 200
    mirror.stop()
    source.site.set_post(source.profile, post_status="draft")
    assert "old pages may be cached" in (await hub.sync()).progress.notes[-1]
    assert mirror.site.count("practitioner") == 0
    assert "problem: old pages may be cached" in hub.command("status").stdout

    mirror.start()
    assert httpx.get(mirror.address + PAGE).status_code == 200
    await eventually(hub.service.jobs["push:blog"].has_work)
    await hub.push("change")
    assert httpx.get(mirror.address + PAGE).status_code == 404
    assert hub.command("status").returncode == 0


async def test_a_site_with_an_object_cache_is_written_only_once_its_plugin_answers(hub, mirror):
    (mirror.uploads.parent / "object-cache.php").write_text("<?php")
    settings = hub.settings["mirrors"]["blog"]
    assert hub.command("incremental").returncode == 0
    for secret, advice in (("", "install the plugin"), ("wrong", "check plugin_secret")):
        settings["plugin_secret"] = secret
        refused = hub.command("push")
        assert (refused.returncode, mirror.site.count("practitioner")) == (1, 0)
        assert "object or page cache" in refused.stdout
        assert advice in refused.stdout
    settings["plugin_secret"] = PLUGIN_SECRET
    assert (hub.command("push").returncode, mirror.site.count("practitioner")) == (0, 1)


async def test_the_plugin_tells_that_the_mirror_lacks_a_post_type(hub, mirror):
    directory = mirror.uploads.parent / "mu-plugins/directory.php"
    directory.rename(switched_off := directory.with_suffix(".off"))
    hub.service = await hub.open()
    await hub.sync()
    status = await report(hub.service)
    assert "blog: the site does not register the post type practitioner, so its posts answer 404" in status.problems
    assert any("the taxonomy specialty" in warning for warning in status.warnings)
    switched_off.rename(directory)
    await hub.push()
    status = await report(hub.service)
    assert not [line for line in (*status.problems, *status.warnings) if "register" in line]


async def test_a_new_slug_a_lost_term_and_a_renamed_term_outdate_every_page(hub, source, mirror):
    heard = mirror.folder / "every-page"
    listener = f"fn($posts, $terms, $every_page) => $every_page && touch('{heard}')"
    (mirror.uploads.parent / "mu-plugins/cdn.php").write_text(
        f"<?php add_action('shopsync_purged', {listener}, 10, 3);"
    )
    hub.service = await hub.open()
    names = f"$id = {source.profile}; $therapy = get_term_by('slug', 'therapy', 'specialty')->term_id;"
    for edit, is_outdated in (
        ("", False),
        (
            "wp_update_post(['ID' => $id, 'post_title' => 'New']); wp_add_object_terms($id, $therapy, 'specialty');",
            False,
        ),
        ("wp_update_post(['ID' => $id, 'post_name' => 'new']);", True),
        ("wp_update_term($therapy, 'specialty', ['name' => 'Care']);", True),
        ("wp_remove_object_terms($id, $therapy, 'specialty');", True),
    ):
        source.php(names + edit)
        await hub.sync()
        assert heard.exists() == is_outdated, edit
        heard.unlink(missing_ok=True)
