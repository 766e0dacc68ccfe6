"""With `erase = true`, a record that is deleted for good on the shop is deleted on mirrors, with its photo."""

import json
import shutil

import pytest

from shopsync.catalogue.cursor import Cursor
from tests.support.shop import listed

PHOTO = 13


@pytest.fixture
def profiles(shop):
    """Twelve public profiles. Only the first has a photo."""
    ids = sorted(shop.public_ids("practitioner"))[:12]
    shop.keep_only(15, *ids)
    shop.sql(f"DELETE FROM wp_postmeta WHERE meta_key = '_thumbnail_id' AND post_id IN {listed(ids[1:])}")
    shop.set_meta(ids[0], _thumbnail_id=PHOTO)
    return ids


@pytest.fixture
async def hub(embedded, site, profiles, image_host, tmp_path):
    embedded.settings["collections"]["practitioners"] = embedded.settings["collections"]["practitioners"] | {
        "erase": True
    }
    (tmp_path / "uploads").mkdir()
    await embedded.mirror_to(site, collections=["practitioners"], uploads_dir=str(tmp_path / "uploads"))
    await embedded.push()
    return embedded


def rows_of(site, *post_ids):
    ids = listed(post_ids)
    return site.value(
        f"SELECT (SELECT COUNT(*) FROM wp_posts WHERE ID IN {ids} OR post_parent IN {ids})"
        f" + (SELECT COUNT(*) FROM wp_postmeta WHERE post_id IN {ids})"
        f" + (SELECT COUNT(*) FROM wp_term_relationships WHERE object_id IN {ids})"
    )


def files_in(tmp_path):
    return [file for file in (tmp_path / "uploads").rglob("*") if file.is_file()]


async def test_a_trashed_profile_is_kept_as_a_draft_and_a_deleted_one_is_erased(hub, shop, site, profiles, tmp_path):
    first, post_id = profiles[0], site.copies("practitioners")[profiles[0]]
    photo, revision = site.meta(post_id, "_thumbnail_id"), site.add_post("revision", "old", status="inherit")
    site.set_post(revision, post_parent=post_id)
    assert files_in(tmp_path)

    shop.set_post(first, post_status="trash")
    await hub.sync()
    assert site.column(post_id, "post_status") == "draft"

    shop.delete([first])
    await hub.run()
    assert f"practitioners {first} would be erased" in hub.command("push", "--dry-run").stdout
    assert site.column(post_id, "post_status") == "draft"
    await hub.push()
    assert (rows_of(site, post_id, photo, revision), files_in(tmp_path)) == (0, [])
    assert site.copies("practitioners").keys() == set(profiles[1:])
    page = await hub.service.feed.page("practitioners", Cursor(), 200, 0, None)
    assert json.loads(page.items[-1]) == {"id": first, "deleted": True, "erased": True}

    shop.restore([first])
    shop.set_post(first, post_status="publish")
    await hub.sync()
    assert site.column(site.copies("practitioners")[first], "post_status") == "publish"


async def test_a_photo_that_another_profile_shows_stays(hub, shop, site, profiles, tmp_path):
    shop.set_meta(profiles[1], _thumbnail_id=PHOTO)
    await hub.sync()
    shop.delete(profiles[:1])
    await hub.sync()
    copies = site.copies("practitioners")
    assert profiles[0] not in copies
    assert site.column(site.meta(copies[profiles[1]], "_thumbnail_id"), "post_status") == "inherit"
    assert files_in(tmp_path)


async def test_nothing_is_erased_while_a_wipe_is_held(hub, shop, site, profiles):
    shop.set_post(profiles[0], post_status="membership_expired")
    await hub.sync()
    shop.delete(profiles[:-1])
    held = await hub.run()
    await hub.push()
    assert (held.state, site.copies("practitioners").keys()) == ("held", set(profiles))

    assert hub.command("approve", str(held.id)).returncode == 0
    await hub.push()
    assert site.copies("practitioners").keys() == {profiles[-1]}


async def test_a_profile_that_was_deleted_while_the_store_was_lost_is_erased(hub, shop, site, profiles):
    shop.set_post(profiles[1], post_status="draft")
    await hub.stop()
    shutil.rmtree(hub.service.settings.data_dir)
    shop.delete(profiles[:1])
    hub.service = await hub.open()
    await hub.sync()
    assert site.copies("practitioners").keys() == set(profiles[1:])


async def test_a_follower_erases_on_its_own_mirror(embedded, make_hub, shop, site, profiles):
    embedded.settings["collections"] = {"practitioners": {"post_type": "practitioner", "erase": True}}
    await embedded.start()
    follower = make_hub(shop).follow(embedded.address, collections=["practitioners"])
    follower.settings["collections"] = embedded.settings["collections"]
    await (await follower.mirror_to(site)).push()
    shop.delete(profiles[:1])
    shop.set_post(profiles[1], post_status="draft")
    await embedded.run()
    await follower.sync()
    assert site.copies("practitioners").keys() == set(profiles[1:])
