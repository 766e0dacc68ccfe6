"""FTP and FTPS against vsftpd and ProFTPD, as hosts set them up, and with what goes wrong on the way."""

import asyncio
import ftplib
import os
import socket
import threading
from contextlib import ExitStack, closing
from io import BytesIO

import pytest

from shopsync.app.ops.status import report
from shopsync.core.errors import UnavailableError
from shopsync.features.imports.fetch.locations.folder import open_folder
from shopsync.network.ftp import connection as ftp
from shopsync.settings.import_files import FileLocation
from tests.support.client import eventually
from tests.support.doctor import examine
from tests.support.ftp import PASSWORD, Proftpd, Vsftpd
from tests.support.site import picture
from tests.support.till_files import HOUR, drop, export, named, price_after_a_run

WRITTEN_AT = 1_700_000_017
# Windows-1251 has the byte 255, which means something in Telnet, and 133 and 160, which Python takes for spaces.
ODD_NAMES = ["цены января….csv".encode("cp1251"), b"\xa0 two  spaces;.csv", "żółw.csv".encode()]
HOSTS = {
    "vsftpd behind NAT": (Vsftpd, {"pasv_address": "127.0.0.2"}),
    "vsftpd with implicit TLS, and no PASV": (Vsftpd, {"implicit_ssl": "YES", "cmds_denied": "PASV"}),
    "ProFTPD behind NAT": (Proftpd, {"MasqueradeAddress": "127.0.0.2"}),
    "ProFTPD with TLS 1.2, and no MLSD": (Proftpd, {"TLSProtocol": "TLSv1.2", "FactsAdvertise": "off"}),
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


async def content_of(folder, file):
    await folder.get(file, copy := BytesIO(), 2**30)
    return copy.getvalue()


def cutting_relay(address, most):
    """Gives an address that passes on only the first bytes that come from the other."""
    listener, origin = socket.create_server(("127.0.0.1", 0)), socket.create_connection(address)

    def relay():
        with listener, origin, listener.accept()[0] as client, origin.makefile("rb") as sent:
            client.sendall(sent.read()[:most])

    threading.Thread(target=relay, daemon=True).start()
    return listener.getsockname()


@pytest.mark.parametrize("host", HOSTS)
async def test_a_folder_is_listed_read_and_written(host, root, tmp_path, monkeypatch):
    (inner := root / "out/für uns").mkdir(parents=True)
    kind, options = HOSTS[host]
    with kind(tmp_path / "server", root, **options) as server:
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
        if "implicit" in host:
            monkeypatch.setattr(ftp, "IMPLICIT_TLS_PORT", server.port)
        async with open_folder(FileLocation(**server.place("/out/f%C3%BCr%20uns"))) as folder:
            assert await folder.files() == []
            contents = {name: name * 3 for name in ODD_NAMES} | {b"%d.csv" % n: b"\r\n" * n for n in range(120)}
            for name, content in contents.items():
                (file := inner / os.fsdecode(name)).write_bytes(content)
                os.utime(file, (WRITTEN_AT, WRITTEN_AT))
            (inner / "archive.csv").mkdir()
            (inner / "archive.csv/old.csv").touch()
            (inner / "latest.csv").symlink_to("7.csv")
            contents[b"latest.csv"] = contents[b"7.csv"]

            files = {file.raw_name: file for file in await folder.files()}
            assert {name: (file.size, file.modified) for name, file in files.items()} == {
                name: (len(content), WRITTEN_AT) for name, content in contents.items()
            }
            for name in (*ODD_NAMES, b"0.csv", b"latest.csv"):
                assert await content_of(folder, files[name]) == contents[name]

            before, large = set(inner.iterdir()), os.urandom(3_000_000)
            (inner / "sent.gz").write_bytes(large[:5])
            for _ in range(2):
                await folder.put(BytesIO(large), "sent.gz")
            assert (inner / "sent.gz").read_bytes() == large
            assert set(inner.iterdir()) - before == {inner / "sent.gz"}


async def test_a_stalled_upload_and_a_cut_download_are_not_imported(grocer, tmp_path, monkeypatch):
    monkeypatch.setattr(ftp, "LOCK_SECONDS", 0.3)
    with Vsftpd(tmp_path / "server", grocer.incoming, tls=False) as server, closing(ftplib.FTP()) as till:
        grocer.imports["pos"]["source"] = server.place() | {"settle_seconds": 0}
        till.connect("127.0.0.1", server.port)
        till.login(server.user, PASSWORD)
        with till.transfercmd("STOR pos.xml") as data:
            data.sendall(export("12,00")[:-20])
            await eventually(lambda: (grocer.incoming / "pos.xml").stat().st_size)
            assert (await grocer.run("pos")).progress.imported is None
            assert "is still arriving" in " ".join((await report(grocer.hub.service)).warnings)
        till.voidresp()
        monkeypatch.undo()

        # A router ends the data connection early, when the server has sent everything and so reports success.
        drop(grocer.incoming, "pos.xml", "12,00")
        direct = ftp.FtpConnection.makepasv
        with monkeypatch.context() as patch:
            patch.setattr(ftp.FtpConnection, "makepasv", lambda self: cutting_relay(direct(self), 50))
            assert '"pos.xml" was cut on its way' in (await grocer.run("pos", state="failed")).message
        await grocer.run("pos")
    assert grocer.meta(1, "_price") == "12.00"


async def test_a_late_export_follows_no_newer_one_on_a_server_that_tells_its_local_time(grocer, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "PST8")
    with Vsftpd(tmp_path / "server", grocer.incoming, tls=False, use_localtime="YES") as server:
        grocer.imports["pos"]["source"] = server.place() | {"settle_seconds": 0}
        drop(grocer.incoming, named(-2 / 24), "12,00", age=2 * HOUR)
        assert await price_after_a_run(grocer) == "12.00"
        drop(grocer.incoming, named(-3 / 24), "11,00", age=HOUR)
        assert await price_after_a_run(grocer) is None
        assert "it is older than" in " ".join((await report(grocer.hub.service)).warnings)
        drop(grocer.incoming, named(0), "13,00")
        assert await price_after_a_run(grocer) == "13.00"


async def test_an_upload_that_is_refused_midway_leaves_nothing_and_says_why(root, tmp_path, monkeypatch):
    with Proftpd(tmp_path / "server", root, MaxStoreFileSize="1 Kb") as server:
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
        async with open_folder(FileLocation(**server.place())) as folder:
            with pytest.raises(UnavailableError, match="answered 552"):
                await folder.put(BytesIO(bytes(20_000_000)), "large.gz")
            await folder.put(BytesIO(b"small"), "small.gz")
        with pytest.raises(UnavailableError, match="write ftps:// in the url"):
            await open_folder(FileLocation(url=server.place()["url"].replace("ftps", "ftp"))).__aenter__()
    assert list(root.iterdir()) == [root / "small.gz"]


async def test_a_silent_server_holds_up_neither_a_run_nor_its_cancellation(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = FileLocation(url=f"ftps://127.0.0.1:{silent.getsockname()[1]}")
        threads = set(threading.enumerate())
        waiting = asyncio.create_task(open_folder(place).__aenter__())
        silent.setblocking(False)
        with (await asyncio.get_running_loop().sock_accept(silent))[0]:
            waiting.cancel()
            await asyncio.wait([waiting])
            await eventually(lambda: set(threading.enumerate()) <= threads)
        monkeypatch.setattr(ftp, "GREETING_SECONDS", 0.1)
        with pytest.raises(UnavailableError, match="no answer"):
            await open_folder(place).__aenter__()


async def test_a_mirrors_images_go_over_ftps_readable_by_all_and_leave_again(
    embedded, site, shop, image_host, root, tmp_path, monkeypatch
):
    with Proftpd(tmp_path / "server", root, Umask="077 077", PathDenyFilter='"(^|/)[.]"') as server:
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
        mirror = await embedded.mirror_to(site, uploads_ftp=server.place(), collections=["practitioners"])
        await mirror.sync()
        file = root / site.meta(site.meta(site.copies("practitioners")[168], "_thumbnail_id"), "_wp_attached_file")
        assert file.read_bytes() == picture()
        assert {(one.is_dir(), one.stat().st_mode & 0o777) for one in root.rglob("*")} == {
            (True, 0o755),
            (False, 0o644),
        }

        server.stop()  # the session that was kept is now dead
        server.start()
        for record_id in site.copies("practitioners"):
            shop.set_post(record_id, post_status="draft")
        await mirror.sync()
        assert not file.exists()
        await embedded.stop()


async def test_doctor_keeps_within_a_servers_limit_on_connections_and_names_it(embedded, root, tmp_path):
    with Proftpd(tmp_path / "server", root, tls=False, MaxClientsPerUser=2) as server, ExitStack() as others:
        till = {"match": {"sku": "Code"}, "creates": False, "source": server.place(), "upload_to": server.place()}
        embedded.settings["imports"] = {f"till{n}": till | {"fields": {f"meta:key{n}": "Value"}} for n in range(4)}

        async def fixes():
            return {
                one.fix for name, one in (await examine(embedded)).items() if name.endswith(("source", "upload_to"))
            }

        assert await fixes() == {None}
        for _ in range(2):
            other = others.enter_context(closing(ftplib.FTP()))
            other.connect("127.0.0.1", server.port)
            other.login(server.user, PASSWORD)
        (fix,) = await fixes()
        assert "limit on connections" in fix
