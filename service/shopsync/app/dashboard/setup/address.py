"""Converts between an import's `source` table and the address, user name and password that the form has."""

import asyncio
import re
from datetime import tzinfo
from typing import IO, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

from shopsync.core.errors import SettingsError, ShopsyncError, UnavailableError, UsageError
from shopsync.features.imports.fetch.inbox import Inbox
from shopsync.features.imports.saved.setups import Table
from shopsync.network.public_hosts import require_public
from shopsync.settings import Settings
from shopsync.settings.import_files import FileSource
from shopsync.settings.imports import Import
from shopsync.settings.saved import with_import
from shopsync.settings.values import server_url

HIDDEN = "HIDDEN"
_FETCH_SECONDS = 300
_HOST_KEY_SECONDS = 30
_STARTS_WITH_A_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?/")
_QUERY_VALUE = re.compile(r"(^|&)([^=&]*=)?[^&]+")


class Address(NamedTuple):
    """Where a supplier's file is. On an FTP or SFTP server, `url` ends with the file's name or a pattern for it."""

    url: str = ""
    user: str = ""
    password: str = ""
    host_key: str = ""


def without_secrets(source: Table) -> Table:
    """Returns a source with no password. The values in its address's query are hidden, since they tend to be keys."""
    url = urlsplit(source["url"])
    query = _QUERY_VALUE.sub(rf"\1\2{HIDDEN}", url.query)
    shown = {key: value for key, value in source.items() if key not in ("password", "headers")}
    return shown | {"url": url._replace(query=query).geturl()}


def shown_address(source: Table | None) -> Address:
    """Returns a source as the pages show it, with no secret."""
    if not (source and source.get("url")):
        return Address()
    url = urlsplit(without_secrets(source)["url"])
    path = f"{url.path.rstrip('/')}/{source['pattern']}" if "pattern" in source else url.path
    text = url._replace(netloc=_host_and_port(url), path=path).geturl()
    return Address(text, unquote(url.username or ""), "", source.get("host_key", ""))


def without_password(typed: Address, source: Table | None) -> Address:
    """Returns what was typed, for a form that comes back. One that gave no source may hide a password anywhere."""
    if not source:
        return Address(user=typed.user)
    return shown_address(source)._replace(url=re.sub(r"//[^/]*@", "//", typed.url))


def source_from(typed: Address, earlier: Table | None) -> Table:
    """Returns the source for what was typed into the form, which had shown the source `earlier`.

    The password, if none is typed, and what the form had hidden are taken from `earlier` if they go to the same place.
    Otherwise anyone could have them sent to a server of their own.
    """
    text = f"https://{typed.url}" if _STARTS_WITH_A_HOST.match(typed.url) else typed.url
    if not (url := server_url(text, "https", "http", "ftp", "ftps", "sftp")) or not text.isprintable():
        raise UsageError("That is not an address. It should look like https://supplier.example/prices.csv.")
    user, password = typed.user or unquote(url.username or ""), typed.password or unquote(url.password or "")
    netloc = f"{quote(user, safe='')}@{_host_and_port(url)}" if user else _host_and_port(url)
    url = url._replace(netloc=netloc, fragment="")
    if earlier and _is_same_place(url, typed.host_key, earlier):
        password = password or earlier.get("password", "")
        url = url._replace(query=urlsplit(earlier["url"]).query)
    if HIDDEN in url.query:
        raise UsageError(f"Parts of this address are shown as {HIDDEN}. To change it, type the whole address again.")
    if not user and (password or url.scheme == "sftp"):
        raise UsageError("This needs a user name too.")
    folder, _, last = url.path.rpartition("/")
    names_a_file = not url.scheme.startswith("http") and ("." in last or "*" in last)
    source = {
        "url": (url._replace(path=f"{folder}/") if names_a_file else url).geturl(),
        "pattern": unquote(last) if names_a_file else "",
        "password": password,
        "host_key": typed.host_key if url.scheme == "sftp" else "",
    }
    return {key: value for key, value in source.items() if value}


def _is_same_place(url: SplitResult, host_key: str, earlier: Table) -> bool:
    """Says whether an address leads where a source's secrets have gone so far.

    On the web that takes the whole address, since strangers can share one host, as they do a storage service's.
    """
    before, shown = urlsplit(earlier.get("url", "")), shown_address(earlier)
    if (url.scheme, url.netloc) != (before.scheme, before.netloc):
        return False
    if url.scheme.startswith("http"):
        return url.path == before.path and url.query in (before.query, urlsplit(shown.url).query)
    return url.scheme != "sftp" or host_key == shown.host_key


def _host_and_port(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]


def checked_source(settings: Settings, table: Table) -> FileSource:
    """Returns the source in a part of an import's table, or raises if the settings do not allow it."""
    try:
        alone = settings.model_copy(update={"imports": {}})
        checked = with_import(alone, "new", table | {"owns": []}).imports["new"]
    except SettingsError:
        if table["source"]["url"].startswith("http:"):
            raise UsageError(
                "Use an address that starts with https://: others could alter a file sent by http://."
            ) from None
        raise
    assert checked.source
    return checked.source


async def fetch_file(source: FileSource, zone: tzinfo, into: IO[bytes]) -> str:
    """Downloads the newest file of a source, and returns its name."""
    inbox = Inbox(source.model_copy(update={"settle_seconds": 0}), zone, Import().max_bytes)
    try:
        async with asyncio.timeout(_FETCH_SECONDS):
            found = await inbox.fetch(into)
    except TimeoutError:
        raise UnavailableError("The file has not come within five minutes.") from None
    except ShopsyncError as error:  # a server may repeat what it was sent
        reason = str(error).replace(source.password.get_secret_value(), "***") if source.password else str(error)
        raise UnavailableError(f"The file could not be fetched: {reason}") from None
    if not found:
        raise UsageError(f"There is no file at that address: {'; '.join(inbox.notes + inbox.warnings)}")
    return found.name


async def host_key_of(source: FileSource) -> tuple[str, str]:
    """Returns the public key that an SFTP server presents, and its fingerprint. Nothing secret is sent to it."""
    import asyncssh  # slow to import

    from shopsync.network.ssh import reporting_sftp_failure

    url = source.parts
    if source.public_hosts_only:
        await require_public(url.hostname or "")
    with reporting_sftp_failure(url):
        async with asyncio.timeout(_HOST_KEY_SECONDS):
            key = await asyncssh.get_server_host_key(url.hostname or "", url.port or 22, config=None)
    if not key:
        raise UnavailableError(f"{url.hostname} presents no key.")
    return key.export_public_key().decode().strip(), key.get_fingerprint()
