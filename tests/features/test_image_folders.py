"""Images from a folder for each SKU."""

import os
import shutil

import pytest

from shopsync.app.cli import importing
from shopsync.app.ops.set_aside import set_aside
from shopsync.app.ops.status import report
from tests.support.erp import ITEMS, Retailer, add_languages
from tests.support.site import picture

TENTH = os.fsdecode("10-żółty.png".encode("cp1250"))  # a name that is not UTF-8


@pytest.fixture
async def retailer(writable_shop, make_hub):
    add_languages(writable_shop, "el", "en")
    retailer = Retailer(hub := make_hub(writable_shop))
    (hub.folder / "uploads").mkdir()
    hub.settings["shop"]["uploads_dir"] = "uploads"
    hub.settings["images"] = {"folder": "incoming", "settle_seconds": 0}
    await retailer.items(ITEMS["Rows"][:10])
    for number in range(1, 11):
        put(retailer, number, "1.png", 20 + number)
    return retailer


def put(retailer, number, name, width):
    (folder := retailer.incoming / f"ES-1-{number}").mkdir(exist_ok=True)
    (folder / name).write_bytes(picture((width, 20)) if width else b"not an image")


async def attach(retailer, state="done", dry_run=False):
    run = await importing.attach_images(await retailer.service(), dry_run=dry_run)
    assert run.state == state, run.message
    return run


def shown(retailer, number):
    """Which both translations must agree on."""
    shop = retailer.shop
    both = {
        f"{shop.meta(one, '_thumbnail_id') or ''},{shop.meta(one, '_product_image_gallery') or ''}"
        for one in retailer.products(f"ES-1-{number}").values()
    }
    (ids,) = both
    return [int(one) for one in ids.split(",") if one]


def file_of(retailer, attachment):
    return retailer.hub.folder / "uploads" / retailer.shop.meta(attachment, "_wp_attached_file")


@pytest.fixture
def gallery(retailer):
    """The first product has three files and an image of the staff's. Two folders belong to no product."""
    put(retailer, 1, TENTH, 200)
    (retailer.incoming / os.fsdecode(b"\xbf")).mkdir()
    put(retailer, 1, "2.png", 22)  # the same as the second product's
    put(retailer, 99, "1.png", 300)
    for post_id in retailer.products("ES-1-1").values():
        retailer.shop.set_meta(post_id, _thumbnail_id=10)


@pytest.mark.usefixtures("gallery")
async def test_files_are_attached_in_order_and_once_and_not_by_a_dry_run(retailer):
    shop = retailer.shop
    before = shop.checksums()
    assert (await attach(retailer, dry_run=True)).progress.counts["images"].created == 11
    assert shop.checksums() == before

    run = await attach(retailer)
    assert run.progress.counts["images"].created == 11
    strays = [f'no product has the SKU of the folder "{name}"' for name in ("<BF>", "ES-1-99")]
    service = await retailer.hub.current()
    assert [one.reason for one in await set_aside(service) if one.job == "images"] == strays
    (card,) = [card for card in (await report(service)).cards if card.subject == "images"]
    assert strays[0] in card.concerns[0].message
    _, second, tenth, staffs = shown(retailer, 1)
    assert ([second], staffs) == (shown(retailer, 2), 10)
    assert file_of(retailer, tenth).read_bytes() == picture((200, 20))

    before = shop.checksums()
    assert (await attach(retailer)).progress.counts["images"].changed == 0
    assert shop.checksums() == before


@pytest.mark.usefixtures("gallery")
async def test_only_changed_files_are_attached_again_and_ours_that_are_unused_go(retailer):
    await attach(retailer)
    shop, (main, second, tenth, staffs) = retailer.shop, shown(retailer, 1)
    old_files = list(file_of(retailer, tenth).parent.glob(f"{file_of(retailer, tenth).stem}*"))
    put(retailer, 1, TENTH, 201)
    (retailer.incoming / "ES-1-1/2.png").unlink()
    put(retailer, 3, "1.png", 0)
    third = shown(retailer, 3)
    run = await attach(retailer)
    assert (run.progress.counts["images"].created, run.progress.counts["images"].removed) == (1, 1)
    assert shown(retailer, 1)[::2] == [main, staffs]
    assert (shop.column(tenth, "ID"), len(old_files) > 1, any(file.exists() for file in old_files)) == (
        None,
        True,
        False,
    )
    assert (shown(retailer, 3), "not a whole" in run.progress.skips[0].reason) == (third, True)
    assert any('not attached: "ES-1-3/1.png"' in one for one in (await report(await retailer.service())).warnings)
    assert [shop.column(one, "post_type") for one in (second, 10, 11, 12, 13)] == ["attachment"] * 5


async def test_an_attachment_that_staff_use_elsewhere_stays(retailer):
    shop = retailer.shop
    retailer.hub.settings["sync"]["removal_cap_percent"] = 100
    await attach(retailer)
    (in_text,), (in_field,), (of_a_term,), (unused,), (avatar,) = (shown(retailer, number) for number in range(1, 6))
    shop.sql(
        "CREATE TABLE wp_usermeta (PRIMARY KEY (user_id))"
        f" SELECT 1 user_id, 'wp_user_avatar' meta_key, '{avatar}' meta_value"
    )
    shop.set_post(15, post_content=f'<img src="/{file_of(retailer, in_text).name}">')
    shop.set_meta(15, banner=in_field, _stock=unused)
    shop.sql(f"INSERT INTO wp_termmeta (term_id, meta_key, meta_value) VALUES (16, 'thumbnail_id', {of_a_term})")
    for number in range(1, 6):
        put(retailer, number, "1.png", 100 + number)
    await attach(retailer)
    assert [one for one in (in_text, in_field, of_a_term, unused, avatar) if not shop.column(one, "ID")] == [unused]


async def test_a_folder_that_is_being_filled_waits_and_the_run_says_so(retailer):
    retailer.hub.settings["images"]["settle_seconds"] = 600
    run = await attach(retailer)
    assert run.progress.notes[0].startswith('files are still arriving in 10 of the folders: "ES-1-1"')
    assert not shown(retailer, 1)


async def test_no_link_is_followed(retailer):
    (private := retailer.hub.folder / "private").mkdir()
    (private / "passport.png").write_bytes(picture((40, 20)))
    shutil.rmtree(retailer.incoming / "ES-1-1")
    (retailer.incoming / "ES-1-1").symlink_to(private)
    (retailer.incoming / "ES-1-2" / "2.png").symlink_to(private / "passport.png")
    await attach(retailer)
    assert [len(shown(retailer, number)) for number in (1, 2)] == [0, 1]


async def test_an_emptied_folder_is_held_and_a_missing_one_changes_nothing(retailer):
    await attach(retailer)
    before, attachments = retailer.shop.checksums(), retailer.shop.count("attachment", "inherit")
    shutil.rmtree(retailer.incoming)
    assert "No such file" in (await attach(retailer, "failed")).message
    retailer.incoming.mkdir()
    held = await attach(retailer, "held")
    assert (
        held.message == "images: 20 of 20 products have lost their folder, which is more than the 20% allowed in a day"
    )
    assert retailer.shop.checksums() == before

    held = await retailer.approve(held)
    assert (shown(retailer, 1), "10 of 10 attachments" in held.message) == ([], True)
    assert (await retailer.approve(held)).state == "done"
    assert retailer.shop.count("attachment", "inherit") == attachments - 10


async def test_an_id_in_a_shortcode_a_list_or_an_option_is_a_use(retailer):
    shop = retailer.shop
    await attach(retailer)
    ids = [shown(retailer, number)[0] for number in range(1, 9)]
    shop.set_meta(15, _purchase_note=f'<img src="/uploads/{shop.meta(ids[7], "_wp_attached_file")}">')
    shop.set_post(15, post_content=f'[gallery ids="10,{ids[0]}"] <!-- wp:image {{"id":{ids[1]}}} --> 9{ids[6]}')
    shop.set_meta(15, more_images=f"{ids[2]},10", slides=f"a:1:{{i:0;i:{ids[3]};}}")
    logo = f'a:1:{{s:11:"custom_logo";i:{ids[5]};}}'
    shop.sql(f"REPLACE INTO wp_options (option_name, option_value) VALUES ('site_icon', {ids[4]}), ('mods', '{logo}')")
    for number in range(1, 9):
        put(retailer, number, "1.png", 100 + number)
    await attach(retailer)
    assert [bool(shop.column(one, "ID")) for one in ids] == [True] * 6 + [False, True]


async def test_a_product_with_the_pim_flag_costs_no_upload_and_no_removal(retailer):
    def flag(number):
        for post_id in retailer.products(f"ES-1-{number}").values():
            retailer.shop.set_meta(post_id, _pim="1")

    retailer.hub.settings["conventions"]["pim_flag"] = "_pim"
    flag(1)
    tally = (await attach(retailer)).progress.counts["images"]
    assert (tally.created, tally.removed, shown(retailer, 1)) == (9, 0, [])
    flag(2)
    shutil.rmtree(retailer.incoming / "ES-1-2")
    for _ in range(3):
        assert (await attach(retailer)).progress.notes == []
    assert len(shown(retailer, 2)) == 1
