"""Downloads an image into a site's uploads folder, and makes the `PostChange` that creates its attachment."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from shopsync.core.errors import one_line
from shopsync.runs.deaths import risky_piece
from shopsync.wordpress.inert import without_shortcodes
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.writer.changes import PostChange, SourceKey
from shopsync.writer.media.download import CONNECTIONS, Downloader, hosts_of
from shopsync.writer.media.sizes import SIZE_OPTIONS, ResizeRule, site_sizes
from shopsync.writer.media.uploads import open_uploads
from shopsync.writer.target import Target

ShopAddresses = Callable[[], Awaitable[list[str]]]

# How soon the shop may be asked for its hosts again, when an image is on one that is not known.
_HOSTS_SECONDS = 60


class ImageSettings(NamedTuple):
    """The sizes in which a site keeps its images, and the address of its uploads folder."""

    sizes: Mapping[str, ResizeRule]
    uploads_url: str


class Attachments:
    """Makes attachments for one site: stores each image in all its sizes, and gives the change that registers it."""

    def __init__(self, target: Target, shop_addresses: ShopAddresses) -> None:
        self._target = target
        self._shop_addresses = shop_addresses
        self._uploads = open_uploads(target.settings)
        self._downloader = Downloader(target.settings.image_hosts or (), target.settings.max_image_bytes)
        self._asking_for_hosts = asyncio.Lock()
        self._next_asking = 0.0
        # Downloaded images wait in memory to be resized, so their number is limited.
        self._in_memory = asyncio.Semaphore(CONNECTIONS)
        self._resizing = asyncio.Semaphore(2)

    async def aclose(self) -> None:
        await self._downloader.aclose()
        if self._uploads:
            await self._uploads.aclose()

    @property
    def has_uploads_folder(self) -> bool:
        return self._uploads is not None

    async def library(self) -> ImageSettings:
        """Reads the site's image sizes, and the URL of its uploads folder, from its options."""
        schema = await self._target.check()
        async with self._target.reading() as sql:
            options = await sql.options((*OPTIONS, *SIZE_OPTIONS))
        return ImageSettings(site_sizes(options, has_woocommerce=schema.has_woocommerce), Site(options, {}).uploads_url)

    async def bring(self, url: str, source_key: SourceKey, library: ImageSettings) -> PostChange:
        """Downloads an image, stores its files, and returns the change that makes an attachment of them."""
        return await self.make(PurePosixPath(file_name(url)).stem, partial(self._download, url), source_key, library)

    async def remove_files(self, paths: list[str]) -> None:
        if self._uploads and paths:
            await self._uploads.remove(paths)

    async def make(
        self, name: str, content: Callable[[], Awaitable[bytes]], source_key: SourceKey, library: ImageSettings
    ) -> PostChange:
        """Stores the files of the image that `content` gives, and returns the change that makes their attachment."""
        from shopsync.writer.media.pictures import make_picture  # slow to import

        async with self._in_memory:
            data = await content()
            digest = hashlib.sha256(data).hexdigest()
            async with self._resizing, risky_piece(f"image:{digest}", f"the image {one_line(name, 100)}"):
                picture = await asyncio.to_thread(make_picture, data, name, library.sizes)
            assert self._uploads
            await self._uploads.put(picture.files)
        return PostChange(
            source_key=source_key,
            post_type="attachment",
            values={
                "name": without_shortcodes(name.replace("<", "&lt;")),
                "status": "inherit",
                "mime_type": picture.mime_type,
                "guid": f"{library.uploads_url}/{picture.path}",
            },
            meta={"_wp_attached_file": picture.path, "_wp_attachment_metadata": picture.metadata},
        )

    async def _download(self, url: str) -> bytes:
        """Fetches an image. If `image_hosts` is not set, the hosts that the shop itself uses are allowed."""
        if self._target.settings.image_hosts is None and not self._downloader.allows(url):
            async with self._asking_for_hosts:
                if time.monotonic() > self._next_asking:
                    self._downloader.allow(hosts_of(await self._shop_addresses()))
                    self._next_asking = time.monotonic() + _HOSTS_SECONDS
        return await self._downloader.fetch(url)


def file_name(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2])
