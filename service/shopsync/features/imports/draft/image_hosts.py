"""Finds the hosts that a file's images are on."""

import re
from collections import Counter
from collections.abc import Iterable

from shopsync.features.imports.draft.columns import Meanings
from shopsync.settings.values import HOST_PATTERN
from shopsync.writer.media.download import hosts_of

MOST_HOSTS = 20
# An address within another's path, as an image proxy has it, is not fetched itself.
_START_OF_AN_ADDRESS = re.compile(r"(?<![\w/=])https?://[\w.:\[\]@-]+(?<![.\]])", re.IGNORECASE)
_PUBLIC_NAME = re.compile(r"([\w-]+\.)+(?!(local|localhost|localdomain|internal|lan|arpa)\b)[a-z][\w-]+(:\d+)?")


def commonest_hosts(addresses: Iterable[str]) -> list[str]:
    """Lists the hosts of these addresses as `image_hosts` takes them, the most used first."""
    hosts = Counter(host for host in hosts_of(addresses) if re.fullmatch(HOST_PATTERN, host))
    return [host for host, _ in hosts.most_common(MOST_HOSTS)]


def image_hosts_in(meanings: Meanings) -> list[str]:
    cells = (cell for column in meanings.all("images") for cell in column.values)
    return commonest_hosts(address for cell in cells for address in _START_OF_AN_ADDRESS.findall(cell))


def has_public_name(host: str) -> bool:
    """Says whether a host is named as the internet's are. An IP address or `nas.local` may be a private one."""
    return bool(_PUBLIC_NAME.fullmatch(host))
