"""Tells the internet's hosts from those on this machine and its private networks."""

import asyncio
import socket
from ipaddress import ip_address

from shopsync.core.errors import UnavailableError


async def require_public(host: str) -> None:
    """Raises UnavailableError if any address of a host is not the internet's. Nothing is sent to the host."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"{host} can't be found: {error}") from None
    if not all(ip_address(address[0]).is_global for *_, address in found):
        raise UnavailableError(
            f"{host} is on the server's own network, which this import may not reach."
            " Whoever runs shopsync can allow that with allow_private_addresses in its settings file"
        )
