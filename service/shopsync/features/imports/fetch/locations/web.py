"""Downloads an import's file from a web address."""

import asyncio
import time
from contextlib import aclosing
from functools import partial
from typing import IO, NamedTuple

import httpx

from shopsync.core.errors import UnavailableError
from shopsync.features.imports.fetch.locations.folder import DEADLINE_SECONDS
from shopsync.network.outbound import HttpClient, Reply, http_time
from shopsync.network.public_hosts import require_public
from shopsync.settings.import_files import FileSource

_MAX_REDIRECTS = 5


class Download(NamedTuple):
    """What the server said about a downloaded file. It `is_settled` unless it seems to be still growing."""

    name: str
    # This is None if the server does not tell.
    modified: float | None
    etag: str
    is_settled: bool


async def download(source: FileSource, into: IO[bytes], max_bytes: int, known_etag: str) -> Download | None:
    """Downloads the source's file into `into`. Returns None if the server still has the one with `known_etag`.

    A file that is younger than `settle_seconds` is downloaded again after that delay, to see whether its size changes.
    """
    assert source.url
    url = httpx.URL(source.url.get_secret_value())
    async with aclosing(HttpClient(url.host, str(url), 1, max_bytes=max_bytes, passes_redirects=True)) as client:
        reply = await _get(client, source, url, into, known_etag)
        if reply.status == 304:
            return None
        modified, size = http_time(reply.headers.get("Last-Modified", "")), into.tell()
        is_settled = True
        age = (http_time(reply.headers.get("Date", "")) or time.time()) - (modified or 0)
        if source.settle_seconds and age < source.settle_seconds:
            await asyncio.sleep(source.settle_seconds)
            reply = await _get(client, source, url, into, "")
            is_settled = into.tell() == size
    return Download(url.path.rpartition("/")[2] or url.host, modified, reply.headers.get("ETag", ""), is_settled)


async def _get(client: HttpClient, source: FileSource, first: httpx.URL, into: IO[bytes], known_etag: str) -> Reply:
    """Requests the address and follows redirects.

    Credentials go only to the first scheme, host and port, and a redirect to anywhere else must use https.
    """
    credentials = httpx.Headers({name: value.get_secret_value() for name, value in source.headers.items()})
    if source.password:
        login = httpx.BasicAuth(first.username, source.password.get_secret_value())
        credentials["Authorization"] = next(login.auth_flow(httpx.Request("GET", first))).headers["Authorization"]
    url = first = first.copy_with(username=None, password=None)
    for _ in range(_MAX_REDIRECTS + 1):
        is_home = (url.scheme, url.netloc) == (first.scheme, first.netloc)
        if not (is_home or url.scheme == "https"):
            raise UnavailableError(f"{client.what} redirects to an address that is not https")
        if source.public_hosts_only:
            await require_public(url.host)
        headers = {**(credentials if is_home else {}), **({"If-None-Match": known_etag} if known_etag else {})}
        prepare = partial(client.build_request, "GET", url, headers=headers)
        reply = await client.send(prepare, lambda reply: reply, extra_seconds=DEADLINE_SECONDS, into=into)
        if reply.status == 200 or (reply.status == 304 and known_etag):
            return reply
        if not (300 <= reply.status < 400 and "Location" in reply.headers):
            raise UnavailableError(f"{client.what} answered {reply.status}")
        try:
            url = url.join(reply.headers["Location"])
        except httpx.InvalidURL:
            raise UnavailableError(f"{client.what} redirects to an address that is not valid") from None
    raise UnavailableError(f"{client.what} redirects more than {_MAX_REDIRECTS} times")
