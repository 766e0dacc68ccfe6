"""Checks that the server of a URL accepts connections, without requesting the URL. Messages never quote the URL."""

import asyncio
import ssl
from contextlib import aclosing
from urllib.request import getproxies, proxy_bypass

import httpx

from shopsync.core.errors import UnavailableError
from shopsync.framework.doctor.check import Fix, ResultSheet, fix_by_message
from shopsync.network.outbound import HttpClient, TransientError, tls_context
from shopsync.settings.values import is_loopback


def reach_fix(key: str, more: dict[str, str] | None = None, otherwise: str = "") -> Fix:
    """Build the function that picks advice for an error in reaching the address in the setting `key`.

    `more` has further advice, keyed by a text that the error's message contains.
    """
    common = {
        "CERTIFICATE_VERIFY_FAILED": "renew the server's certificate, or name its authority's file in SSL_CERT_FILE",
        "redirects to": f"put the final address in {key}",
    }
    return fix_by_message(
        common | (more or {}), otherwise or f"check {key}, that the server runs, and any firewall between"
    )


async def check_reach(sheet: ResultSheet, key: str, url: str, *, remark: str = "") -> None:
    """Add a step that connects to the URL's server, and ends the check on failure. A success also shows `remark`."""
    with sheet.step("connection", reach_fix(key), is_vital=True):
        await reach(url)
        sheet.ok("it takes connections" + (f"; {remark}" if remark else ""))


async def reach(url: str) -> None:
    """Connect to the URL's server, through the proxy if there is one, or raise UnavailableError.

    The URL's path is never requested, since the server might treat that as a real notification, or charge it to a
    quota.
    """
    parts = httpx.URL(url)
    host, port = parts.raw_host.decode(), parts.port or (443 if parts.scheme == "https" else 80)
    if not is_loopback(host) and {parts.scheme, "all"} & getproxies().keys() and not proxy_bypass(host):
        await _ask_through_proxy(f"{parts.scheme}://{parts.netloc.decode()}/")
    else:
        await connect(host, port, tls_context() if parts.scheme == "https" else None)


async def connect(host: str, port: int, tls: ssl.SSLContext | None = None) -> None:
    """Open a connection and drop it at once, or raise UnavailableError."""
    try:
        _, writer = await asyncio.open_connection(host, port, ssl=tls)
    except OSError as error:
        raise UnavailableError(f"it can't be reached: {str(error) or 'it hung up'}") from None
    writer.transport.abort()


async def _ask_through_proxy(origin: str) -> None:
    """Send HEAD for the server's root through the proxy, and raise only if the server was not reached."""
    async with aclosing(HttpClient("it", origin, 1, passes_redirects=True)) as http:
        try:
            await http.send(lambda: http.build_request("HEAD", origin), lambda reply: reply, retry=False)
        except TransientError as error:
            if error.status in (0, 502, 503, 504):  # any other answer is the server's own
                raise
