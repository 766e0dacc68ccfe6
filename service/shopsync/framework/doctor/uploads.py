"""Checks a site's uploads folder, on this machine or over FTP or SFTP."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from shopsync.framework.doctor.check import Check, Fix, ResultSheet
from shopsync.framework.doctor.folders import is_usable
from shopsync.framework.doctor.reach import reach_fix
from shopsync.network.ftp.listing import list_files
from shopsync.network.ftp.session import FtpSession
from shopsync.network.ssh import open_sftp, reporting_sftp_failure
from shopsync.settings.sections import Ftp, Sftp, WriteOptions

# These lie in the folders above an uploads folder, so finding one means that the path is too short.
_NAMES_ABOVE_UPLOADS = ("wp-config.php", "wp-content", "plugins", "themes")
_FTP_SECONDS = 60


def checks(table: str, site: WriteOptions) -> Iterator[Check]:
    if site.uploads_dir:
        yield Check(table, partial(_check_folder, f"{table}.uploads_dir", site.uploads_dir))
    if server := site.uploads_sftp or site.uploads_ftp:
        key = f"{table}.uploads_sftp" if site.uploads_sftp else f"{table}.uploads_ftp"
        yield server_check(table, key, server, is_of_wordpress=True)


def server_check(table: str, key: str, server: Sftp | Ftp, *, is_of_wordpress: bool) -> Check:
    """Build the check of the FTP or SFTP folder in the setting `key`, which may be WordPress's uploads folder."""
    if isinstance(server, Sftp):
        work = partial(_check_sftp, key, server, is_of_wordpress)
    else:
        work = partial(_check_ftp, key, server, is_of_wordpress)
    return Check(table, work, file_server=urlsplit(server.url).hostname)


def server_fix(key: str, host: str | None, port: int | None) -> Fix:
    """Build the function that picks advice for an error from the FTP or SFTP folder named in the setting `key`."""
    account = f"correct the user in {key}.url, and {key}.password or key_file"
    folder = f"correct the folder in {key}.url, and let that user into it"
    limit = "raise the server's limit on connections, or try again when other programs have left it"
    fixes = {
        # These are vsftpd's and ProFTPD's words. They come first, as ProFTPD's code is that of a wrong password.
        **dict.fromkeys(("too many connect", "maximum number of"), limit),
        "check host_key": f"set {key}.host_key to a line of `ssh-keyscan -p {port or 22} {host}`, less the host,"
        " once you have checked that it is the server's",
        "write ftps://": f"write ftps:// in {key}.url",
        "passive port": "open the server's passive ports in its firewall",
        "public key": f'write {key}.host_key as "ssh-ed25519 AAAA…"',
        **dict.fromkeys(("Permission denied for user", "answered 530", "private key", "assphrase"), account),
        **dict.fromkeys(("No such file", "Permission denied", "answered 550"), folder),
    }
    return reach_fix(f"{key}.url", fixes)


async def _check_folder(key: str, folder: Path, sheet: ResultSheet) -> None:
    with sheet.step("uploads"):
        if not await is_usable(sheet, key, folder, is_written=True):
            return
        # Images go in there, and another user may have made it.
        if (ours := folder / "shopsync").exists() and not await is_usable(sheet, key, ours, is_written=True):
            return
        if misplaced := next((name for name in _NAMES_ABOVE_UPLOADS if (folder / name).exists()), None):
            sheet.warn(f"{folder} holds {misplaced}, unlike an uploads folder", f"point {key} at wp-content/uploads")
        else:
            sheet.ok(f"{folder} can be written")


async def _check_ftp(key: str, ftp: Ftp, is_of_wordpress: bool, sheet: ResultSheet) -> None:
    url = urlsplit(ftp.url)
    with sheet.step("uploads", server_fix(key, url.hostname, url.port)):
        with closing(FtpSession(url, ftp.password, _FTP_SECONDS)) as session:
            files = await session.run(list_files)
        if is_of_wordpress and any(file.name == b"wp-config.php" for file in files):
            sheet.warn(
                "the folder holds wp-config.php, unlike an uploads folder", f"end {key}.url in wp-content/uploads"
            )
        else:
            sheet.ok(f"signed in to {url.hostname}, which has the folder; writing was not tried")


async def _check_sftp(key: str, sftp: Sftp, is_of_wordpress: bool, sheet: ResultSheet) -> None:
    url = urlsplit(sftp.url)
    with sheet.step("uploads", server_fix(key, url.hostname, url.port)), reporting_sftp_failure(url):
        connection, client = await open_sftp(url, sftp)
        try:
            is_folder = await client.isdir(folder := unquote(url.path))
        finally:
            connection.abort()
        if is_folder:
            sheet.ok(f"signed in to {url.hostname}, which has {folder}; writing was not tried")
        else:
            wanted = "wp-content/uploads" if is_of_wordpress else "a folder that exists"
            sheet.fail(f"{url.hostname} has no folder {folder}", f"put the path of {wanted} in {key}.url")
