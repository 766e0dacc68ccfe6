"""Profiles mirrored through WordPress's API, into a real showcase with no open database."""

import json
import shutil

import pytest

from tests.support.doctor import examine
from tests.support.rest_shop import error
from tests.support.shared_host import SharedHost
from tests.support.showcase import Showcase
from tests.support.site import show_in_turn

PROFILES = FIRST, SECOND, THIRD = 168, 169, 170
PHOTO = 13
TEXT = '<p>C:\\temp &amp; <iframe src="https://video.example/1"></iframe></p>'
# PHP is stopped, as by a host's time limit, when it has inserted a post and not yet our meta.
STOPS_ONCE = """<?php
add_action('rest_insert_practitioner', fn() => unlink(__FILE__) && exit(), 1);
"""


@pytest.fixture
def showcase(tmp_path, mariadb, shop):
    showcase = Showcase(tmp_path / "showcase", mariadb)
    showcase.constants["WP_ENVIRONMENT_TYPE"] = "local"
    showcase.start()
    yield showcase
    showcase.stop()
    showcase.site.drop()
    assert not showcase.php_errors()


@pytest.fixture
def host(showcase):
    with SharedHost(showcase) as host:
        yield host


@pytest.fixture
async def hub(embedded, shop, host, monkeypatch):
    monkeypatch.setattr("shopsync.writer.rest.sink.SETTLING_SECONDS", 0)
    shop.keep_only(*PROFILES)
    shop.sql("DELETE FROM wp_postmeta WHERE meta_key = '_thumbnail_id'")
    embedded.settings["collections"]["practitioners"] |= {"erase": True, "taxonomies": ["specialty"]}
    embedded.settings["mirrors"] = {"blog": host.settings() | {"collections": ["practitioners"]}}
    return embedded


def shown(showcase):
    """Each profile's title, city and terms, by its ID in the shop. It fails if any post has a twin."""
    site, copies = showcase.site, showcase.site.copies("practitioners")
    assert site.value("SELECT COUNT(*) FROM wp_posts WHERE post_type = 'practitioner'") == len(copies)
    return {
        id_: (site.column(post, "post_title"), site.meta(post, "city"), site.terms(post, "specialty"))
        for id_, post in copies.items()
        if site.column(post, "post_status") == "publish"
    }


def in_shop(shop, *ids):
    query = (
        "SELECT post_title, meta_value, name FROM wp_posts JOIN wp_postmeta ON post_id = ID AND meta_key = 'city'"
        " JOIN wp_term_relationships ON object_id = ID JOIN wp_term_taxonomy USING (term_taxonomy_id)"
        " JOIN wp_terms USING (term_id) WHERE taxonomy = 'specialty' AND ID = "
    )
    rows = {id_: shop.sql(f"{query}{id_}") for id_ in ids}
    return {id_: (*own[0][:2], {row[2] for row in own}) for id_, own in rows.items()}


def saves_profiles(request):
    return request.method == "POST" and b"post_title" in request.body


async def test_a_profile_is_copied_mended_and_erased_with_its_photo(hub, shop, showcase, host, image_host):
    shop.set_meta(FIRST, _thumbnail_id=PHOTO)
    shop.set_post(FIRST, post_content=TEXT)
    await hub.current()
    await hub.run()
    assert "3 created" in hub.command("push", "--dry-run").stdout
    assert not host.writes()
    await hub.sync()
    site, post_id = showcase.site, showcase.site.copies("practitioners")[FIRST]
    assert shown(showcase) == in_shop(shop, *PROFILES)
    assert showcase.stored(post_id)["content"] == TEXT
    assert showcase.visit(f"/?p={post_id}").tree.xpath("//img[contains(@src, '/uploads/')]")

    host.writes()
    shop.set_meta(SECOND, city="Łódź")
    run = await hub.sync()
    (sent,) = (json.loads(one.body) for one in host.writes())
    assert sent["shopsync_row"].keys() == {"meta", "token"}
    assert sent["shopsync_row"]["meta"] == {"city": ["Łódź"]}
    assert hub.command("undo", str(run.id)).returncode == 0
    assert shown(showcase)[SECOND][1] != "Łódź"

    site.set_post(post_id, post_title="Edited by SQL")
    showcase.run("wp_delete_post($id, true);", id=site.copies("practitioners")[THIRD])
    assert (await hub.run("reconcile:blog")).state == "done"
    assert shown(showcase) == in_shop(shop, *PROFILES)

    shop.delete([FIRST])
    assert hub.command("approve", str((await hub.run()).id)).returncode == 0
    await hub.push()
    assert site.value(f"SELECT COUNT(*) FROM wp_posts WHERE {post_id} IN (ID, post_parent)") == 0
    assert (site.count("attachment", "inherit"), list(showcase.uploads.rglob("*.*"))) == (0, [])
    assert [one["ids"] for one in showcase.logged() if one["event"] == "profile.erased"] == [[THIRD], [FIRST]]


@pytest.mark.thorough
async def test_a_photo_stays_while_the_site_shows_it_in_a_way_that_only_the_plugin_sees(
    hub, shop, showcase, image_host
):
    shop.set_meta(FIRST, _thumbnail_id=PHOTO)
    await hub.current()
    await hub.sync()
    site = showcase.site
    image_id = int(site.meta(site.copies("practitioners")[FIRST], "_thumbnail_id"))
    shop.set_post(FIRST, post_status="draft")
    for use in show_in_turn(site, image_id):
        await hub.sync()
        assert site.count("attachment", "inherit") == bool(use), use


async def test_no_twin_comes_of_a_lost_reply_a_late_request_a_stopped_php_or_a_lost_store(hub, shop, showcase, host):
    late = []

    def lose_the_reply(request):
        host.answer(request)
        return 504, {}, b""

    def delay(request):
        late.append(request)
        return 504, {}, b""

    def stop_php(request):
        (showcase.must_use / "stop.php").write_text(STOPS_ONCE)

    def limit_the_rate(request):
        return 429, {"Retry-After": "0"}, b""

    accidents = [limit_the_rate, delay, stop_php, lose_the_reply]
    host.interfere = lambda request: accidents.pop(0)(request) if accidents and saves_profiles(request) else None
    await hub.current()
    await hub.sync()
    assert not accidents
    assert b"shopsync_old_token" in host.answer(*late)[2]
    assert shown(showcase) == in_shop(shop, *PROFILES)

    await hub.stop()
    shutil.rmtree(hub.service.settings.data_dir)
    shop.set_post(SECOND, post_status="draft")
    shop.delete([THIRD])
    hub.service = await hub.open()
    host.writes()
    await hub.run()
    held = await hub.push()
    assert (held.state, shown(showcase).keys()) == ("held", {FIRST, THIRD})
    assert hub.command("approve", str(held.id)).returncode == 0
    await hub.push()
    assert shown(showcase) == in_shop(shop, FIRST)
    assert showcase.site.copies("practitioners").keys() == {FIRST, SECOND}
    assert not any(map(saves_profiles, host.writes()))


async def test_the_doctor_and_the_push_say_what_the_site_lacks(hub, showcase, host):
    async def trouble(check, **settings):
        hub.settings["mirrors"]["blog"] |= settings
        result = (await examine(hub))[f"mirrors.blog: {check}"]
        return f"{result.verdict}: {result.fix}"

    def refuse_uploads(request):  # The doctor's large files would only cost time.
        return error(403, "rest_forbidden") if "media" in request.target else None

    good = dict(hub.settings["mirrors"]["blog"])
    host.interfere = lambda request: (405, {}, b"") if request.method == "PUT" else refuse_uploads(request)
    assert "failed: have the site's host or firewall pass the methods PUT" in await trouble("plugin")
    host.interfere = refuse_uploads
    assert "403 rest_forbidden for wp/v2/media" in (await examine(hub))["mirrors.blog: uploads"].message
    assert "failed: make an application password" in await trouble("credentials", application_password="wrong")
    assert "failed: use credentials of a user who is" in await trouble("options", **host.settings("editor"))

    (showcase.must_use / "shopsync.php").unlink()
    assert "failed: install or update the plugin" in await trouble("collection practitioners", **good)
    await hub.current()
    await hub.run()
    assert "install or update the plugin" in (await hub.push()).message
    assert showcase.site.count("practitioner") == 0
