"""Fetching, from real servers on loopback, and the copies that are kept."""

import asyncio
import gzip
import json
import os
import ssl
import time
from contextlib import AsyncExitStack, closing
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from shopsync.app.ops.status import report
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.feature import ImportFeature
from tests.support.ftp import PASSWORD
from tests.support.grocery import counts, item, pos_text
from tests.support.remote_folders import serve
from tests.support.till_files import DAY, HOUR, drop, export, named, price_after_a_run
from tests.support.web import Site, certificate


@pytest.fixture(params=["folder", "ftp", "ftps", "sftp"])
async def sent(request, grocer, monkeypatch):
    """Has the till's import fetch and upload in each way. Gives the folder that gets the uploads."""
    root, pos = grocer.hub.folder, grocer.imports["pos"]
    (root / "sent").mkdir()
    async with AsyncExitStack() as stack:
        pos["upload_to"] = {"folder": "sent"}
        if request.param != "folder":
            place = await serve(request.param, root, stack, monkeypatch)
            pos["source"], pos["upload_to"] = (
                place | {"url": f"{place['url']}/{name}"} for name in ("incoming", "sent")
            )
        pos["source"] |= {"pattern": "pos*.xml*", "settle_seconds": 0.3}
        yield root / "sent"


async def test_the_newest_finished_file_is_fetched_kept_and_uploaded(grocer, sent):
    assert (await grocer.run("pos")).progress.notes == ["no file matches pos*.xml*"]

    drop(grocer.incoming, "pos-20261230-0800.xml", "11,00")
    drop(grocer.incoming, "POS-20261230-0900.XML", "12,00", age=60)
    drop(grocer.incoming, "pos-20261230-0930.xml.filepart", "13,00")
    drop(grocer.incoming, "other-20261231.xml", "14,00")
    growing = grocer.incoming / "pos-20261230-1000.xml"
    growing.write_bytes(export("15,00"))

    async def upload():
        with growing.open("ab", buffering=0) as file:
            while file.write(b" "):
                await asyncio.sleep(0.02)

    uploading = asyncio.create_task(upload())
    run = await grocer.run("pos")
    uploading.cancel()
    assert (grocer.meta(1, "_price"), run.progress.notes) == (
        "12.00",
        ['"pos-20261230-1000.xml" is still arriving'],
    )
    assert counts(await grocer.run("pos")) == {"updated": 1}
    assert (await grocer.run("pos")).progress.notes == ["there is no new file"]

    drop(grocer.incoming, "pos-20261230-0945.xml", "16,00", age=-5)
    run = await grocer.run("pos")
    assert (run.progress.imported, grocer.meta(1, "_price")) == (None, "15.00")
    assert any('0945.xml" is passed over: it is older' in line for line in (await report(grocer.hub.service)).warnings)
    assert [gzip.decompress(file.read_bytes()).strip() for file in sorted(sent.iterdir())] == [
        export(price).strip() for price in ("12,00", "15,00")
    ]


@pytest.mark.usefixtures("sent")
async def test_a_source_with_only_older_files_says_why_none_is_taken(grocer):
    grocer.imports["pos"]["source"]["settle_seconds"] = 0
    drop(grocer.incoming, "pos-trial.xml", "11,00")
    await grocer.run("pos")
    (grocer.incoming / "pos-trial.xml").unlink()
    drop(grocer.incoming, "pos.xml", "12,00", age=HOUR)
    notes = (await grocer.run("pos")).progress.notes
    assert notes == ['there is no new file: all are older than "pos-trial.xml", which was taken last']


async def test_a_file_whose_name_is_not_utf8_is_fetched_once(grocer):
    # Its name is in Windows-1250, as a till's FTP program may leave it.
    drop(grocer.incoming, os.fsdecode("pos-żółty20261230-1100.xml".encode("cp1250")), "17,00")
    run = await grocer.run("pos")
    assert (run.progress.imported.file, grocer.meta(1, "_price")) == ("pos-<BF><F3><B3>ty20261230-1100.xml", "17.00")
    assert (await grocer.run("pos")).progress.imported is None


@pytest.mark.parametrize("sent", ["ftp", "ftps", "sftp"], indirect=True)
async def test_a_wrong_password_fails_the_run_and_is_not_shown(grocer, sent):
    grocer.imports["pos"]["source"]["password"] = "wrong-password"
    message = (await grocer.run("pos", state="failed")).message
    assert "FTP to 127.0.0.1" in message
    assert "wrong-password" not in message


@pytest.mark.parametrize("sent", ["ftps"], indirect=True)
async def test_an_ftps_server_whose_certificate_is_not_trusted_is_refused(grocer, sent, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "CERTIFICATE_VERIFY_FAILED" in (await grocer.run("pos", state="failed")).message


@pytest.fixture
def web(grocer, tmp_path, monkeypatch):
    """The till's file is at a portal, which redirects to a storage. Both speak HTTPS."""
    files = certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", files[0])
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*files)
    with Site(tls) as portal, Site(tls) as storage:
        portal.answer = lambda request: (302, {"Location": f"{storage.address}/pos.xml"}, b"")
        url = portal.address.replace("//", "//till@") + "/pos.xml?key=secret-key"
        grocer.imports["pos"]["source"] = {"url": url, "password": PASSWORD, "headers": {"X-Key": "secret-header"}}
        grocer.imports["pos"]["source"]["settle_seconds"] = 0.1
        yield SimpleNamespace(portal=portal, storage=storage)


def offer(storage, price, age):
    headers = {"ETag": f'"{price}"', "Last-Modified": formatdate(time.time() - age, usegmt=True)}
    storage.answer = lambda request: (
        (304, {}, b"") if request.headers.get("if-none-match") == headers["ETag"] else (200, headers, export(price))
    )


async def test_a_file_is_fetched_over_https_when_it_is_new(grocer, web):
    offer(web.storage, "12,00", 600)
    assert counts(await grocer.run("pos")) == {"created": 1}
    assert (await grocer.run("pos")).progress.imported is None
    offer(web.storage, "11,00", 900)
    assert "older" in (await grocer.run("pos")).progress.notes[0]
    offer(web.storage, "13,00", 300)
    await grocer.run("pos")
    assert grocer.meta(1, "_price") == "13.00"
    for price, age in (("14,00", -30 * DAY), ("15,00", 200)):  # a wrong time shuts out nothing
        offer(web.storage, price, age)
        assert counts(await grocer.run("pos")) == {"updated": 1}


async def test_credentials_do_not_follow_a_redirect_to_another_host(grocer, web):
    offer(web.storage, "12,00", 600)
    assert [await price_after_a_run(grocer) for _ in range(2)] == ["12.00", None]
    assert {"authorization", "x-key"} <= web.portal.requests[0].headers.keys()
    assert not any({"authorization", "x-key"} & request.headers.keys() for request in web.storage.requests)


async def test_a_download_over_the_limit_fails_the_run_and_shows_no_secret(grocer, web):
    web.storage.answer = lambda request: (200, {}, b" " * 5000)
    grocer.imports["pos"]["max_bytes"] = 4096
    message = (await grocer.run("pos", state="failed")).message
    assert "sent more than" in message
    assert "secret" not in message


@pytest.mark.parametrize("every_file", [False, True])
async def test_one_wrong_date_shuts_out_no_later_file(grocer, every_file, monkeypatch):
    grocer.imports["pos"]["source"]["every_file"] = every_file
    folder = grocer.incoming
    drop(folder, named(-3), "10,00", age=3 * DAY)
    assert await price_after_a_run(grocer) == "10.00"
    drop(folder, wrong := named(30), "11,00", age=HOUR)
    drop(folder, "pos-by-its-time.xml", "11,00", age=-30 * DAY)
    assert await price_after_a_run(grocer) is None
    assert f'pos: "{wrong}" is passed over: it is dated in the future' in (await report(grocer.hub.service)).warnings
    drop(folder, named(-2), "12,00")
    assert await price_after_a_run(grocer) == "12.00"

    # These may be right by another time zone, so they are taken, once.
    for price, name, age in (("13", "pos.xml", -20 * HOUR), ("14", "pos-b.xml", 0), ("15", named(0, "%Y%m%d"), 0)):
        drop(folder, name, price, age)
        assert [await price_after_a_run(grocer), await price_after_a_run(grocer)] == [price, None]

    # When their dates come, the wrong ones are old.
    later = time.time() + 31 * DAY
    with monkeypatch.context() as patch:
        patch.setattr("shopsync.features.imports.fetch.dating.time", SimpleNamespace(time=lambda: later))
        assert await price_after_a_run(grocer) is None


@pytest.mark.parametrize(("lead", "was_our_clock"), [(20 * HOUR, False), (365 * DAY, True)])
async def test_a_remembered_date_in_the_future_shuts_out_no_later_file(grocer, lead, was_our_clock):
    grocer.imports["pos"]["source"]["every_file"] = True
    for name, price in (("pos-a.xml", "10,00"), ("pos-b.xml", "11,00")):
        drop(grocer.incoming, name, price)
        await grocer.run("pos")
    # As release 0.1.0 leaves it.
    os.utime(wrong := grocer.incoming / "pos-b.xml", (ahead := int(time.time() + lead),) * 2)
    newest = {"exported_at": ahead, "modified": ahead, "name": wrong.name, "size": wrong.stat().st_size, "etag": ""}
    with closing(grocer.hub._sqlite()) as store, store:
        store.execute("UPDATE places SET place = ? WHERE name = 'import:pos'", [json.dumps({"newest": newest})])
        times = f"exported_at = {ahead}" + f", kept_at = {ahead}" * was_our_clock
        store.execute(f"UPDATE import_files SET {times} WHERE name = 'pos-b.xml'")
    drop(grocer.incoming, "pos-c.xml", "12,00")
    assert counts(await grocer.run("pos")) == {"updated": 1}
    assert [grocer.meta(1, "_price"), await price_after_a_run(grocer)] == ["12.00", None]


async def test_a_wrong_date_on_a_file_given_by_hand_shuts_out_no_later_file(grocer):
    for number, (name, age) in enumerate(((named(30), 0), ("by-hand.xml", -30 * DAY))):
        drop(grocer.hub.folder, name, f"1{number},00", age)
        await grocer.run("pos", grocer.hub.folder / name)
        drop(grocer.incoming, named(number - 2), "12,00")
        assert await price_after_a_run(grocer) == "12.00"


async def test_a_bad_file_fails_each_run_until_a_better_one_comes(grocer):
    grocer.imports["pos"] |= {"max_bytes": 4096}
    (grocer.incoming / "pos.xml").write_bytes(export("12,00")[:-20])
    for _ in range(2):
        assert "cut short" in (await grocer.run("pos", state="failed")).message
    (grocer.incoming / "pos.xml").write_bytes(b" " * 5000)
    assert '"pos.xml" is larger than max_bytes' in (await grocer.run("pos", state="failed")).message
    with pytest.raises(BadFileError, match="larger than max_bytes"):
        await grocer.run("pos", grocer.incoming / "pos.xml")
    drop(grocer.incoming, "pos.xml", "12,00", age=-2)
    assert counts(await grocer.run("pos")) == {"created": 1}


async def test_partial_files_are_all_taken_in_order_once_they_are_marked_ready(grocer):
    grocer.imports["pos"]["source"] |= {"every_file": True, "ready_suffix": ".ok"}
    for number, items in enumerate(([item(1), item(2)], [item(1, Stan="5")], [item(2, Stan="6")], [item(1, Stan="7")])):
        (grocer.incoming / f"pos-2026123{number // 2}-0{number}00.xml").write_text(pos_text(items))
        if number < 3:
            (grocer.incoming / f"pos-2026123{number // 2}-0{number}00.ok").touch()
    assert counts(await grocer.run("pos")) == {"created": 2, "updated": 2}
    assert [grocer.meta(1, "_stock"), grocer.meta(2, "_stock")] == ["5", "6"]

    (marker := grocer.incoming / "pos-20261231-0300.ok").touch()
    os.utime(marker, (0, 0))  # left from an earlier upload
    await grocer.pos([item(2, Stan="9")])
    (grocer.incoming / "pos-20261231-0400.xml").write_text(pos_text([item(2, Stan="8")]))
    (grocer.incoming / "pos-20261231-0400.ok").touch()  # ahead of the earlier file's
    assert (await grocer.run("pos")).progress.imported is None
    marker.touch()
    await grocer.run("pos")
    assert [grocer.meta(1, "_stock"), grocer.meta(2, "_stock")] == ["7", "8"]


async def test_a_fetched_file_stays_cancelled(grocer, monkeypatch):
    async def cancel(self, lease, *_):
        await grocer.hub.service.runs.cancel(lease.run_id)
        await lease.renew()

    drop(grocer.incoming, "pos.xml", "12,00")
    with monkeypatch.context() as patch:
        patch.setattr("shopsync.features.imports.file_import.ProductFileImport.write", cancel)
        await grocer.run("pos", state="cancelled")
    assert ((await grocer.run("pos")).progress.imported, grocer.id_of(1)) == (None, None)


async def test_kept_files_are_limited_and_any_can_be_replayed(grocer):
    grocer.imports["pos"] |= {"keep_files": 2, "upload_to": {"folder": "sent"}}
    runs = [await grocer.run("pos", export(f"1{number},00")) for number in range(4)]
    files = grocer.hub.service.features.named(ImportFeature, "pos").files
    assert "not uploaded yet" in runs[-1].progress.notes[-1]
    assert len(await files.all()) == 4

    (grocer.hub.folder / "sent").mkdir()
    await grocer.run("pos", replay=runs[2].progress.imported.file_id)
    assert grocer.meta(1, "_price") == "12.00"
    assert [file.id for file in await files.all()] == [4, 3]
    assert len(list((grocer.hub.folder / "sent").iterdir())) == 4
    assert grocer.hub.store_sql("SELECT COUNT(*) FROM import_file_parts") == [["2"]]
