"""An export's file: over HTTP, by the command, on the dashboard and by upload."""

import csv
import gzip
import time
import zlib
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest

from shopsync.app.ops.status import report
from shopsync.features.exports import blocks
from shopsync.features.exports.draft import Draft
from shopsync.features.exports.feature import ExportFeature
from shopsync.features.exports.formats.google import GoogleFeed
from tests.support.client import ADMIN_TOKEN, FEED_TOKEN, eventually
from tests.support.doctor import examine
from tests.support.exports import TOKEN, export, items_in, paid, served_file, served_items
from tests.support.ftp import Proftpd
from tests.support.hub import RARELY
from tests.support.modes import thorough
from tests.support.remote_folders import serve

ADDRESS = f"/exports/google?token={TOKEN}"


@pytest.fixture
def small(embedded):
    return with_export(embedded)


def with_export(hub):
    hub.shop.keep_only(14, 15, 16, 88, 112)
    hub.settings["collections"] = {}
    hub.settings["exports"] = {"google": {"format": "google", "token": TOKEN}}
    return hub


async def problems(hub):
    return (await report(await hub.current())).problems


async def test_the_file_follows_webhooks_and_the_clock_and_is_served_to_its_own_token(hub, capsys):
    with_export(hub).settings["exports"]["meta"] = {"format": "meta", "token": "another-token-for-meta"}
    hub.shop.set_meta(113, _regular_price=50, _sale_price=40, _sale_price_dates_from=int(time.time()) + 2)
    client = await hub.start()
    del client.headers["Authorization"]

    async def price_of(id_):
        response = await client.get(ADDRESS)
        return response.status_code == 200 and str(paid(items_in(response.content)[id_]))

    async def is_on_sale():
        return await price_of(113) == "40.00"

    await eventually(is_on_sale)
    first = await client.get(ADDRESS, headers={"Accept-Encoding": "identity"})
    assert first.headers["Content-Type"] == "application/xml; charset=utf-8"
    assert int(first.headers["Content-Length"]) == len(first.content)
    async with client.stream("GET", "/exports/google.xml", auth=("anyone", TOKEN)) as zipped:
        raw = b"".join([chunk async for chunk in zipped.aiter_raw()])
    one_member = zlib.decompressobj(31)
    assert (one_member.decompress(raw), one_member.eof, one_member.unused_data) == (first.content, True, b"")
    head = await client.head(ADDRESS)
    assert (head.content, head.headers["Content-Length"]) == (b"", str(len(raw)))
    assert (await client.get(ADDRESS, headers={"Accept-Encoding": "gzip;q=0"})).headers.get("Content-Encoding") is None

    by_tag, by_date = {"If-None-Match": first.headers["ETag"]}, {"If-Modified-Since": first.headers["Last-Modified"]}
    assert (await client.get(ADDRESS, headers=by_tag)).status_code == 304
    hub.shop.set_price(14, "231")
    hub.shop.set_post(15, post_status="draft")
    await client.notify("products", [14, 15])

    async def has_changed():
        return await price_of(14) == "231.00"

    await eventually(has_changed)
    for condition in (by_tag, by_date):
        assert 15 not in items_in((await client.get(ADDRESS, headers=condition)).content)

    for token in ("", "wrong", FEED_TOKEN, ADMIN_TOKEN, "another-token-for-meta"):
        refused = await client.get("/exports/google", params={"token": token})
        assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, 'Basic realm="shopsync"')
    assert (await client.get(f"/exports/nothing?token={TOKEN}")).status_code == 401
    assert (await client.get("/exports/google", headers={"Authorization": "Basic ?"})).status_code == 401
    assert (await client.get("/feed/products", headers={"Authorization": f"Bearer {TOKEN}"})).status_code == 401
    assert TOKEN not in "".join(capsys.readouterr())

    assert (await client.get("/admin/exports/google")).status_code == 401
    status = await client.status()
    assert (status["exports"]["google"]["items"], status["exports"]["google"]["left_out"]) == (8, 1)


async def test_a_date_gets_304_only_while_no_other_file_has_had_that_second(small, monkeypatch):
    client = await small.start()
    await eventually(lambda: small.store_sql("SELECT 1 FROM places WHERE place LIKE '%\"tag\"%'"))
    first = await client.get(ADDRESS)
    condition = {"If-Modified-Since": first.headers["Last-Modified"]}
    await export(small)
    assert (await client.get(ADDRESS, headers=condition)).status_code == 304
    assert (await client.get(ADDRESS, headers={"If-Modified-Since": "soon"})).status_code == 200

    second = (await small.service.features.named(ExportFeature, "google").edition()).modified_at
    monkeypatch.setattr("shopsync.features.exports.draft.time", type("Clock", (), {"time": lambda: second}))
    small.shop.set_price(14, "231")
    await export(small)
    assert (await client.get(ADDRESS, headers=condition)).status_code == 200

    monkeypatch.setattr("shopsync.features.exports.draft.time", type("SetBack", (), {"time": lambda: second - 60}))
    small.shop.set_price(14, "232")
    await export(small)
    assert (await client.get(ADDRESS, headers=condition)).status_code == 200


async def test_the_command_writes_the_file_and_what_is_left_out(small, tmp_path):
    file, left_out = tmp_path / "google.xml", tmp_path / "left-out.csv"
    done = small.command("export", "google", file, "--report", left_out)
    assert done.returncode == 0, done.stderr
    assert "has 9 items, and leaves out 1" in done.stdout
    assert items_in(file.read_bytes()).keys() == {14, 15, 16, *range(113, 119)}
    assert ["88", "left out", "it has no price"] in list(csv.reader(left_out.read_text().splitlines()))

    # No worker runs, so the command must find this change itself.
    small.shop.sql("UPDATE wp_posts SET post_status = 'draft' WHERE ID = 14")
    printed = small.command("export", "google", "-")
    assert items_in(printed.stdout.encode()).keys() == {15, 16, *range(113, 119)}, printed.stderr

    small.shop.set_reachable(False)
    assert "would be out of date" in small.command("export", "google", file).stderr
    assert 14 in items_in(file.read_bytes())
    assert "there is no folder" in small.command("export", "google", tmp_path / "no/google.xml").stderr


async def test_a_reader_keeps_its_edition_and_a_run_that_breaks_off_shows_nothing(small, monkeypatch):
    monkeypatch.setattr(blocks, "_KEPT_SECONDS", -1)
    monkeypatch.setattr("shopsync.features.exports.draft._BYTES_A_TRANSACTION", 0)
    monkeypatch.setattr("shopsync.features.exports.loading._IDS_AHEAD", 1000)
    small.shop.grow(3)
    await export(small)
    before = await served_file(small)
    assert [id_ for id_ in items_in(before) if id_ > 1000] == sorted(
        id_ for id_ in small.shop.public_ids() if id_ > 1000
    )
    feature = small.service.features.named(ExportFeature, "google")
    with closing(await feature.download()) as slow_reader:
        small.settings["exports"]["google"]["item_id_prefix"] = "wc_"
        seen_meanwhile, publish = [], Draft.publish

        async def look_and_publish(*arguments):
            seen_meanwhile.append(await served_file(small))
            await publish(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(Draft, "publish", look_and_publish)
            await export(small)
        await export(small)
        assert seen_meanwhile == [before]
        assert b"".join(slow_reader.chunks()) == before
    good = await served_items(small)
    assert good.keys() == {f"wc_{id_}" for id_ in items_in(before)}
    assert small.store_sql("SELECT COUNT(*) FROM export_blocks WHERE replaced_in IS NOT NULL") == [["0"]]

    items = GoogleFeed.items
    monkeypatch.setattr(
        GoogleFeed, "items", lambda self, one, change: 1 / 0 if one.id > 2000 else items(self, one, change)
    )
    small.settings["exports"]["google"]["item_id_prefix"] = "other_"
    small.shop.set_post(15, post_status="private")
    await export(small, state="failed")
    del good["wc_15"]
    assert await served_items(small) == good
    assert any("export:google: run" in problem for problem in await problems(small))


async def test_the_status_is_unhealthy_until_the_file_has_every_change(small):
    await small.current()
    await small.run()
    assert await problems(small) == ["the export google has not been made yet"]
    await export(small)
    assert not await problems(small)
    small.shop.set_price(14, "231")
    await small.run()
    assert "the export google lacks a change" in (await problems(small))[0]
    await export(small)
    small.settings["exports"]["google"]["item_id"] = "sku"
    assert "made with other settings" in (await problems(small))[0]

    del small.settings["exports"]
    await small.current()
    await small.run("retention")
    assert small.store_sql("SELECT 1 FROM export_blocks")
    small.store_sql("UPDATE places SET place = json_set(place, '$.finished_at', 1) WHERE name = 'export:google'")
    await small.run("retention")
    assert not small.store_sql("SELECT 1 FROM export_blocks")


@pytest.mark.parametrize(
    "way", ["folder", "ftps", "sftp", *(pytest.param(way, marks=thorough) for way in ("proftpd", "sftp in place"))]
)
async def test_an_upload_replaces_the_file_even_by_one_of_the_same_size(small, tmp_path, monkeypatch, way):
    (folder := tmp_path / "remote/feeds").mkdir(parents=True)
    async with AsyncExitStack() as stack:
        if way == "folder":
            upload = {"folder": "remote/feeds", "file_name": "feed.xml.gz"}
        elif way == "proftpd":
            upload = {"ftp": stack.enter_context(Proftpd(tmp_path / "server", folder, tls=False)).place()}
        else:
            place = await serve(way[:4], folder.parent, stack, monkeypatch)
            place["url"] += "/feeds"
            upload = {"ftp" if way == "ftps" else "sftp": place, "in_place": "in place" in way}
        small.settings["exports"]["google"]["upload"] = upload | {"schedule": RARELY}
        for price in ("231.00", "232.00"):
            small.shop.set_price(14, price)
            await export(small)
            assert bool(await problems(small)) == (price == "231.00")
            run = await small.run("upload:google")
            assert run.state == "done", run.message
            (file,) = folder.iterdir()
            content = gzip.decompress(file.read_bytes()) if way == "folder" else file.read_bytes()
            assert (file.name, content) == (upload.get("file_name", "google.xml"), await served_file(small))
        if way in ("folder", "sftp"):
            results = await examine(small)
            assert results["exports.google: prices"].message == "in PLN, and the shop has taxes off"
            assert results["exports.google: uploads"].verdict == "ok"
        file.unlink()
        folder.rmdir()
        if way != "proftpd":
            assert (await small.run("upload:google")).state == "failed"
            assert await problems(small)


async def test_a_hidden_product_leaves_the_uploaded_copy_without_waiting_for_the_schedule(small, tmp_path):
    (folder := tmp_path / "feeds").mkdir()
    small.settings["exports"]["google"]["upload"] = {"folder": "feeds", "schedule": RARELY}
    await export(small)
    await small.run("upload:google")
    is_due = (await small.current()).job("upload:google").has_work
    small.shop.set_price(15, "12.00")
    await export(small)
    assert not await is_due()

    small.shop.sql("UPDATE wp_posts SET post_status = 'draft' WHERE ID = 14")
    await export(small)
    small.shop.set_price(15, "13.00")
    await export(small)
    assert await is_due()
    await small.run("upload:google")
    assert 14 not in items_in((folder / "google.xml").read_bytes())
    assert not await is_due()


async def test_a_new_price_is_uploaded_after_a_pause_and_an_unchanged_file_is_not(small, tmp_path, monkeypatch):
    (tmp_path / "feeds").mkdir()
    small.settings["exports"]["google"]["upload"] = {"folder": "feeds", "schedule": RARELY}
    await export(small)
    await small.run("upload:google")
    is_due = (await small.current()).job("upload:google").has_work
    monkeypatch.setattr("shopsync.features.exports.upload.time", SimpleNamespace(time=lambda: time.time() + 5 * 60))
    await export(small)
    assert not await is_due()
    small.shop.set_price(15, "12.00")
    await export(small)
    assert await is_due()
