"""Fetches images, from allowed hosts only."""

from collections.abc import Iterable, Set
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import httpx

from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.network.outbound import HttpClient
from shopsync.network.public_hosts import require_public

CONNECTIONS = 4
_MAX_REDIRECTS = 5


def host_of(url: str | httpx.URL) -> str:
    """An address's host in lower case, with its port unless that is the scheme's default."""
    return httpx.URL(url).netloc.decode().lower()


def hosts_of(addresses: Iterable[str]) -> list[str]:
    """Lists the hosts of these addresses, and skips any address that is not valid."""
    hosts = []
    for address in addresses:
        with suppress(httpx.InvalidURL):
            hosts.append(host_of(address))
    return hosts


def listed_hosts(hosts: Iterable[str]) -> frozenset[str]:
    """Returns the hosts of an `image_hosts` setting, in each form that `host_of` can give for them."""
    return frozenset(hosts_of(f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")))


class MoreHosts(NamedTuple):
    """The hosts that one import may fetch images from, besides those that the site allows."""

    # These are from `listed_hosts`.
    names: Set[str] = frozenset()
    must_be_public: bool = False


NO_MORE_HOSTS = MoreHosts()


class Downloader:
    """Fetches files of a limited size from a set of allowed hosts. Each redirect must lead to an allowed host too."""

    def __init__(self, hosts: Iterable[str], max_bytes: int) -> None:
        self._hosts = listed_hosts(hosts)
        self._max_bytes = max_bytes
        self._clients: dict[str, HttpClient] = {}

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def allow(self, hosts: Iterable[str]) -> None:
        """Replaces the set of allowed hosts."""
        self._hosts = listed_hosts(hosts)

    def allows(self, address: str) -> bool:
        try:
            return host_of(address) in self._hosts
        except httpx.InvalidURL:
            return False

    async def fetch(self, address: str, more_hosts: MoreHosts) -> bytes:
        """Fetches a file. `more_hosts` are allowed too, for this file alone."""
        try:
            url = httpx.URL(address)
            for _ in range(_MAX_REDIRECTS + 1):
                client = self._client_for(url, more_hosts.names)
                if more_hosts.must_be_public and host_of(url) not in self._hosts:
                    await require_public(url.host)
                reply = await client.send(partial(client.build_request, "GET", url), lambda reply: reply, retry=False)
                if reply.status == 200:
                    return reply.body
                if not (300 <= reply.status < 400 and "Location" in reply.headers):
                    raise UnavailableError(f"{client.what} answered {reply.status}")
                url = url.join(reply.headers["Location"])
        except httpx.InvalidURL:
            raise UnreadableError("its address is not valid") from None
        raise UnavailableError(f"it redirects more than {_MAX_REDIRECTS} times")

    def _client_for(self, url: httpx.URL, more_hosts: Set[str]) -> HttpClient:
        host = host_of(url)
        if url.scheme not in ("http", "https") or url.userinfo:
            raise UnreadableError("its address is not a plain http or https one")
        if host not in self._hosts and host not in more_hosts:
            raise UnreadableError(f"{host[:200]} is not in image_hosts")
        if host not in self._clients:
            self._clients[host] = HttpClient(
                host, str(url), CONNECTIONS, max_bytes=self._max_bytes, passes_redirects=True
            )
        return self._clients[host]
