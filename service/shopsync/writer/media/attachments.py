"""Downloads and checks pictures, and stores them in a site's media library."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote

from shopsync.core.errors import one_line
from shopsync.runs.deaths import risky_piece
from shopsync.settings.sections import WriteOptions
from shopsync.wordpress.inert import without_shortcodes
from shopsync.writer.changes import PostChange, SourceKey
from shopsync.writer.media.download import CONNECTIONS, NO_MORE_HOSTS, Downloader, MoreHosts, hosts_of
from shopsync.writer.media.library import MediaLibrary
from shopsync.writer.media.sizes import ResizeRule

ShopAddresses = Callable[[], Awaitable[list[str]]]
# These are the sizes to make of each picture, from `MediaLibrary.sizes`.
Sizes = Mapping[str, ResizeRule]

# How soon the shop may be asked for its hosts again, when an image is on one that is not known.
_HOSTS_SECONDS = 60


class Attachments:
    """Brings pictures into one site's library. The limits on hosts, formats and sizes are the same for any library."""

    def __init__(self, library: MediaLibrary, options: WriteOptions, shop_addresses: ShopAddresses) -> None:
        self._library = library
        self._options = options
        self._shop_addresses = shop_addresses
        self._downloader = Downloader(options.image_hosts or (), options.max_image_bytes)
        self._asking_for_hosts = asyncio.Lock()
        self._next_asking = 0.0
        # Downloaded images wait in memory to be resized, so their number is limited.
        self._in_memory = asyncio.Semaphore(CONNECTIONS)
        self._resizing = asyncio.Semaphore(2)

    async def aclose(self) -> None:
        await self._downloader.aclose()
        await self._library.aclose()

    async def bring(
        self, url: str, source_key: SourceKey, sizes: Sizes, more_hosts: MoreHosts = NO_MORE_HOSTS
    ) -> PostChange:
        """Downloads an image and stores it. Returns what to pass to the library's `attach`.

        It may also come from `more_hosts`, which the site's own settings do not allow.
        """
        download = partial(self._download, url, more_hosts)
        return await self.make(PurePosixPath(file_name(url)).stem, download, source_key, sizes)

    async def make(
        self, name: str, content: Callable[[], Awaitable[bytes]], source_key: SourceKey, sizes: Sizes
    ) -> PostChange:
        """Stores the image that `content` gives. Returns what to pass to the library's `attach`."""
        from shopsync.writer.media.pictures import make_picture  # slow to import

        async with self._in_memory:
            data = await content()
            digest = hashlib.sha256(data).hexdigest()
            async with self._resizing, risky_piece(f"image:{digest}", f"the image {one_line(name, 100)}"):
                picture = await asyncio.to_thread(make_picture, data, name, sizes)
            return await self._library.store(picture, without_shortcodes(name.replace("<", "&lt;")), source_key)

    async def _download(self, url: str, more_hosts: MoreHosts) -> bytes:
        await self._learn_shop_hosts(url)
        return await self._downloader.fetch(url, more_hosts)

    async def allows(self, url: str) -> bool:
        """Says whether the site's own settings let an image be fetched from this address."""
        await self._learn_shop_hosts(url)
        return self._downloader.allows(url)

    async def _learn_shop_hosts(self, url: str) -> None:
        """If `image_hosts` is not set, allows the hosts that the shop itself uses. It asks only if `url` needs it."""
        if self._options.image_hosts is None and not self._downloader.allows(url):
            async with self._asking_for_hosts:
                if time.monotonic() > self._next_asking:
                    self._downloader.allow(hosts_of(await self._shop_addresses()))
                    self._next_asking = time.monotonic() + _HOSTS_SECONDS


def file_name(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2])
