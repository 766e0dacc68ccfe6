"""Calls our WordPress plugin, which clears a site's caches and reports its registered post types and taxonomies."""

import secrets

import httpx
import msgspec

from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import HttpClient, Reply, signed_headers
from shopsync.writer.caches import StaleCaches

_ROUTE = "/shopsync/v1/purge"
_ADVICE = {401: "check plugin_secret, and the site's clock", 404: "install shopsync.php there"}


class Registered(msgspec.Struct):
    """The post types, taxonomies and product types that a site's code registers."""

    post_types: list[str]
    taxonomies: list[str]
    product_types: list[str]
    # This is the role of the plugin shopsync-directory, or "" if that has none or is not active.
    directory_role: str = ""


class _Receipt(msgspec.Struct):
    """The plugin's answer to a call."""

    purged: int
    registered: Registered | None = None


class Plugin:
    """The client for our plugin on one site. Each call is signed with the shared secret."""

    def __init__(self, what: str, home: str, secret: str) -> None:
        self.home = home
        self._secret = secret
        self._http = HttpClient(f"the plugin on {what}", home, connections=1)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def purge(self, stale: StaleCaches) -> None:
        await self._call(msgspec.json.encode(stale))

    async def registered(self) -> Registered | None:
        """Asks what the site registers. Returns None if the plugin is too old to tell."""
        return (await self._call(b'{"describe":true}')).registered

    async def _call(self, body: bytes) -> _Receipt:
        def prepare() -> httpx.Request:
            headers = signed_headers(self._secret, f"msg_{secrets.token_hex(16)}", body)
            # This form of the address works with any permalinks.
            url = f"{self.home.rstrip('/')}/?rest_route={_ROUTE}"
            return self._http.build_request("POST", url, content=body, headers=headers)

        return await self._http.send(prepare, self._accept, retry=False)

    def _accept(self, reply: Reply) -> _Receipt:
        if reply.status != 200:
            advice = _ADVICE.get(reply.status, "let its firewall pass " + _ROUTE)
            raise UnavailableError(f"{self._http.what} answered {reply.status}: {advice}")
        try:
            return msgspec.json.decode(reply.body.decode("utf-8-sig", "replace"), type=_Receipt)
        except msgspec.DecodeError:
            raise UnavailableError(f"{self._http.what} did not answer; some other page did") from None
