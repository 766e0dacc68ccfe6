"""Taking over from an older sync, and the hold before anything is overwritten."""

import json

import pytest

from shopsync.app.cli import writing
from tests.support.client import eventually


@pytest.fixture
def shop(shop):
    """With all of its profiles, but only a few products."""
    shop.keep_only(*range(14, 24), 112, *shop.public_ids("practitioner"))
    return shop


def adopting(*ways):
    return {"collections": ["practitioners"], "mapping": {"practitioners": {"adopt_by": list(ways)}}}


async def test_posts_are_adopted_by_meta_or_slug_and_the_rest_are_reported(embedded, site):
    by_meta = site.add_post("practitioner", "their-address", old_id="168")
    by_slug = site.add_post("practitioner", "practice-2")
    twins = [site.add_post("practitioner", slug, old_id="170") for slug in ("one", "two")]
    stranger = site.add_post("practitioner", "stranger")
    run = await (await embedded.mirror_to(site, **adopting("meta:old_id", "slug"))).sync()
    assert embedded.command("reconcile").returncode == 0

    ids = site.copies("practitioners")
    assert (ids[168], ids[169], 170 in ids, len(ids)) == (by_meta, by_slug, False, 33)
    assert site.column(by_meta, "CONCAT(post_name, ' ', post_title)") == "their-address Practice 1"
    assert [(skip.id, skip.reason) for skip in run.progress.skips] == [
        (170, f"it matches posts {twins[0]}, {twins[1]} by meta:old_id")
    ]
    assert f"matches 3 published posts: {twins[0]}, {twins[1]}, {stranger}" in run.progress.notes[-1]
    assert {site.column(post_id, "post_title") for post_id in (*twins, stranger)} == {"Old title"}

    site.set_post(twins[1], post_status="trash")
    await embedded.sync()
    assert site.copies("practitioners")[170] == twins[0]


@pytest.mark.parametrize("source", ["database", "rest"])
async def test_old_posts_of_what_the_shop_hides_or_has_deleted_are_held_and_then_unpublished(
    make_hub, shop, rest_shop, site, source
):
    if source == "rest":
        hidden = rest_shop.products[16]
        hidden |= {"status": "draft", "sku": "HIDDEN"}
        rest_shop.products[17] |= {"status": "trash", "slug": "binned__trashed"}
    shop.set_post(16, post_status="draft")
    shop.set_meta(16, _sku="HIDDEN")
    shop.set_post(17, post_status="trash", post_name="binned__trashed")
    orphans = [site.add_post("product", "a", _sku="hidden"), site.add_post("product", "binned")]
    orphans.append(site.add_post("product", "deleted", old_id="9999"))
    own = [site.add_post("product", "own", _sku="OWN"), site.add_post("product", "binned", _sku="OTHER")]
    hub = make_hub(rest_shop if source == "rest" else shop)
    scope = {"collections": ["products"], "include": {"products": {"ids": [15]}}}
    await hub.mirror_to(site, mapping={"products": {"adopt_by": ["meta:old_id", "sku", "slug"]}}, **scope)
    held = await hub.push()
    assert (held.state, site.count("product")) == ("held", 6)
    await writing.approve(hub.service, held.id)
    await hub.push("schedule")
    assert sum(one.query.get("_fields") == "id,slug,sku" for one in rest_shop.requests) == (source == "rest")
    assert [site.column(id_, "post_status") for id_ in (*orphans, *own)] == ["draft"] * 3 + ["publish"] * 2


async def test_a_copy_of_the_shop_is_adopted_whole_by_sku_and_slug(embedded, site):
    site.load("shop.sql")
    posts = "SELECT ID, post_name, post_status, post_parent FROM wp_posts"
    before = site.sql(posts)
    await embedded.mirror_to(site, collections=["products"], mapping={"products": {"adopt_by": ["sku", "slug"]}})
    await embedded.sync()
    assert site.copies() == {id_: id_ for id_ in embedded.shop.public_ids()}
    assert site.sql(posts) == before


async def test_a_post_whose_meta_names_one_record_never_goes_to_another_by_slug(embedded, site, shop):
    post_id = site.add_post("practitioner", "practice-2", old_id="168")
    shop.set_post(168, post_status="draft")
    run = await (await embedded.mirror_to(site, **adopting("meta:old_id", "slug"))).sync()
    assert run.progress.skips[0].reason == f"it matches post {post_id} by slug, but not by meta:old_id"
    shop.set_post(168, post_status="publish")
    await embedded.sync()
    await embedded.sync()
    ids = site.copies("practitioners")
    assert (ids[168], len(ids)) == (post_id, 34)


async def test_a_profile_that_expires_while_its_adoption_is_held_is_unpublished(embedded, site, shop):
    post_id, excluded = (site.add_post("practitioner", f"practice-{number}") for number in (1, 2))
    await embedded.mirror_to(site, exclude={"practitioners": {"ids": [169]}}, **adopting("slug"))
    assert (await embedded.push("schedule")).state == "held"
    shop.set_post(168, post_status="membership_expired")
    await embedded.run()
    await embedded.push("change")
    assert [site.column(id_, "post_status") for id_ in (post_id, excluded)] == ["draft", "publish"]


async def test_old_posts_of_hidden_records_are_unpublished_once_the_hold_is_approved(embedded, site, shop):
    old = [site.add_post("practitioner", f"old-{at}", old_id=id_) for at, id_ in enumerate((168, 169, 169, 9999))]
    for id_ in (168, 169):
        shop.set_post(id_, post_status="membership_expired")
    await embedded.mirror_to(site, **adopting("meta:old_id"))
    run = await embedded.push("schedule")
    assert (run.state, {site.column(id_, "post_status") for id_ in old}) == ("held", {"publish"})
    assert embedded.command("approve", run.id).returncode == 0
    assert [site.column(id_, "post_status") for id_ in old] == ["draft"] * 4
    shop.set_post(168, post_status="publish")
    await embedded.sync()
    assert (site.copies("practitioners")[168], site.column(old[0], "post_status")) == (old[0], "publish")
    staffs_copy = site.add_post("practitioner", "copy", old_id=168)
    shop.set_post(168, post_status="draft")
    await embedded.sync()
    assert [site.column(id_, "post_status") for id_ in (old[0], staffs_copy)] == ["draft", "publish"]


async def test_products_that_share_a_sku_adopt_nothing_however_far_apart(embedded, site, shop, monkeypatch):
    monkeypatch.setattr("shopsync.features.mirrors.loading._PORTION_BYTES", 1)
    post_id = site.add_post("product", "old", _sku="SKU-0001")
    shop.set_meta(15, _sku="SKU-0001")
    scope = {"collections": ["products"], "include": {"products": {"ids": [14, 15]}}}
    run = await (await embedded.mirror_to(site, mapping={"products": {"adopt_by": ["sku"]}}, **scope)).sync()
    assert ({skip.id for skip in run.progress.skips}, site.copies()) == ({14, 15}, {})
    shop.set_meta(14, _sku="ANOTHER")
    await embedded.sync()
    assert site.copies()[15] == post_id


@pytest.fixture
async def held(embedded, site):
    embedded.old = site.add_post("practitioner", "practice-1")
    embedded.held = await (await embedded.mirror_to(site, **adopting("slug"))).push("schedule")
    return embedded


async def test_a_first_scheduled_run_is_held_with_its_diff_and_stops_only_that(held, site, shop):
    assert (held.held.state, held.held.progress.counts["practitioners"].held) == ("held", 1)
    differences = json.loads(held.command("diff", held.held.id, "--json").stdout)
    assert [held.old, "post_title", "Old title", "Practice 1"] in [
        [one[key] for key in ("id", "field", "before", "after")] for one in differences
    ]
    assert (site.column(held.old, "post_title"), site.count("practitioner")) == ("Old title", 34)
    assert f"run {held.held.id} is held" in held.command("status").stdout

    shop.set_post(168, post_title="Newer")
    shop.set_post(169, post_status="draft")
    await held.run()
    await held.push("change")
    assert (await held.run("reconcile:blog")).progress.counts["practitioners"].changed == 0
    assert (site.column(held.old, "post_title"), site.count("practitioner")) == ("Old title", 33)

    assert held.command("approve", held.held.id).returncode == 2, "its diff did not show the newer title"
    latest = json.loads(held.command("push", "--json").stdout)["id"]
    approved = held.command("approve", latest, "--json")
    assert (approved.returncode, site.column(held.old, "post_title")) == (0, "Newer")
    assert held.command("status").returncode == 0
    assert held.command("approve", latest).returncode == 2

    assert held.command("undo", json.loads(approved.stdout)["id"]).returncode == 0
    assert site.column(held.old, "post_title") == "Old title"
    assert 168 not in site.copies("practitioners")


async def test_a_held_record_is_written_once_nothing_stands_in_its_way(held, site):
    site.set_post(held.old, post_status="trash", post_name="practice-1__trashed")
    await held.sync()
    assert site.column(site.copies("practitioners")[168], "post_name") == "practice-1"


async def test_a_cancelled_hold_lets_nothing_through(held, site):
    cancelled = held.command("cancel", held.held.id)
    assert cancelled.returncode == 0
    assert held.held.progress.differences
    assert " -> " not in cancelled.stdout
    assert (await held.push()).state == "held"
    assert site.column(held.old, "post_title") == "Old title"


async def test_a_changed_mapping_is_held_and_an_unchanged_one_is_not(embedded, site, shop):
    assert (await (await embedded.mirror_to(site)).push("schedule")).state == "done"
    shop.set_post(168, post_title="Newer")
    assert (await (await embedded.mirror_to(site, max_image_bytes=5000)).push("schedule")).state == "done"

    await embedded.mirror_to(site, mapping={"practitioners": {"fields": {"city": "town"}}})
    run, post_id = await embedded.push("schedule"), site.copies("practitioners")[168]
    assert (run.state, site.meta(post_id, "city"), site.meta(post_id, "town")) == ("held", "Αθήνα", None)
    assert embedded.command("approve", run.id).returncode == 0
    assert (site.meta(post_id, "city"), site.meta(post_id, "town")) == (None, "Αθήνα")


async def test_a_first_start_does_not_slip_past_the_hold_while_the_catalogue_fills(hub, site):
    old = site.add_post("practitioner", "practice-1")
    hub.settings["mirrors"] = {"blog": {"database_url": site.url, **adopting("slug")}}
    await hub.current()
    assert "waits for its first complete read" in " ".join((await hub.push()).progress.notes)
    client = await hub.start()

    async def is_held():
        return (await client.status())["destinations"]["blog"]["held_runs"] and site.count("practitioner") == 34

    await eventually(is_held)
    assert site.column(old, "post_title") == "Old title"


async def test_a_dry_run_can_be_limited_to_chosen_records(embedded, site):
    site.add_post("practitioner", "practice-1")
    await embedded.mirror_to(site, **adopting("slug"))
    before = site.checksums()
    run = json.loads(embedded.command("push", "--dry-run", "--only", 168, "--only", 169, "--json").stdout)
    titles = {one["title"] for one in run["progress"]["differences"] if one["type"] == "practitioner"}
    assert titles == {"Practice 1", "Practice 2"}
    assert [run["progress"]["counts"]["practitioners"][name] for name in ("created", "changed")] == [1, 1]
    assert site.checksums() == before
    assert embedded.command("push", "--only", 168).returncode == 2
    assert (await embedded.push("schedule")).state == "held"


async def test_a_post_with_the_records_sku_and_another_products_barcode_is_not_adopted(embedded, site, shop):
    barcode = "5900000000039"  # of record 16
    same = site.add_post("product", "a", _sku="SKU-0001", _global_unique_id="05900000000015")
    reused = site.add_post("product", "b", _sku="SKU-0002", _global_unique_id="4006381333931")
    crossed = site.add_post("product", "c", _sku="SKU-0003"), site.add_post("product", "d", _global_unique_id=barcode)
    await embedded.mirror_to(site, collections=["products"], mapping={"products": {"adopt_by": ["sku"]}})
    run = await embedded.sync()
    assert {skip.id: skip.reason for skip in run.progress.skips} == {
        15: f"it matches post {reused} by sku, but that post has another GTIN",
        16: f"it matches post {crossed[0]} by sku, but its GTIN is that of post {crossed[1]}",
    }
    assert (site.copies()[14], site.column(reused, "post_title")) == (same, "Old title")
