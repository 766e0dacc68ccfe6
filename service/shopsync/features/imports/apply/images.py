"""Finds or creates the attachment for each image address in an import's file."""

from collections.abc import Iterable
from urllib.parse import unquote

from shopsync.core.errors import ShopsyncError
from shopsync.core.tasks import all_of
from shopsync.runs.lease import Lease
from shopsync.settings.imports import Import
from shopsync.settings.values import short_digest
from shopsync.writer.changes import OWN_PREFIX, PostChange
from shopsync.writer.media.attachments import Sizes
from shopsync.writer.media.download import MoreHosts, hosts_of, listed_hosts
from shopsync.writer.shop import WritableShop

NOT_IN_A_DRY_RUN = "a dry run fetches none"
_MOST_NOTED_HOSTS = 20
_OUR_SOURCE_KEY = f"{OWN_PREFIX}image_source"


class ImportImages:
    """An index of the shop's attachments by image URL, which lasts for the import of one file."""

    def __init__(self, shop: WritableShop, settings: Import) -> None:
        self._more_hosts = MoreHosts(listed_hosts(settings.image_hosts), settings.public_hosts_only)
        self._noted_hosts: set[str] = set()
        self._media, self._attachments = shop.writer.media, shop.attachments
        self._sizes: Sizes = {}
        self._ids: dict[str, int] = {}
        self.failures: dict[str, str] = {}

    def id_of(self, url: str) -> int:
        """Returns the ID of the attachment for this address, or 0 if the shop has none."""
        return self._ids.get(_digest(url), 0)

    async def load(self) -> None:
        """Reads the shop's attachments, and indexes each by its own URL and by the URL that it was downloaded from."""
        self._sizes = await self._media.sizes()
        self._ids = {_digest(url): post_id for url, post_id in await self._media.addresses()}
        self._ids |= await self._media.by_source(_OUR_SOURCE_KEY, afresh=True)

    async def fetch(self, urls: Iterable[str], lease: Lease) -> None:
        """Downloads the images that the shop lacks, and creates their attachments.

        The reason for each failure is put in `failures`, by URL.
        """
        wanted = [url for url in dict.fromkeys(urls) if not self.id_of(url) and url not in self.failures]
        if self._media.obstacle:
            self.failures |= dict.fromkeys(wanted, f"in [shop], {self._media.obstacle}")
        elif lease.is_dry:
            self.failures |= dict.fromkeys(wanted, NOT_IN_A_DRY_RUN)
        elif wanted:
            # Addresses that differ only in their scheme or encoding are one picture.
            distinct = list({_digest(url): url for url in wanted}.values())
            downloads = await all_of(*map(self._download, distinct))
            arrived = {url: one for url, one in zip(distinct, downloads, strict=True) if one}
            for url, result in zip(arrived, await self._media.attach(list(arrived.values()), lease), strict=True):
                if result.reason:
                    self.failures[url] = result.reason
                else:
                    self._ids[_digest(url)] = result.post_id

    async def note_refused_hosts(self, urls: Iterable[str], lease: Lease) -> None:
        """Names in a dry run's notes each host that these images could not be fetched from."""
        # Parsing every address would be slow, so each is first cut off after its host.
        origins = {"/".join(url.split("/")[:3]) for url in urls if not self.id_of(url)}
        for host in sorted(set(hosts_of(origins)) - self._more_hosts.names - self._noted_hosts):
            if len(self._noted_hosts) < _MOST_NOTED_HOSTS and not await self._attachments.allows(f"http://{host}"):
                self._noted_hosts.add(host)
                lease.progress.notes.append(f"the images on {host[:200]} would be left out: it is not in `image_hosts`")

    async def _download(self, url: str) -> PostChange | None:
        source_key = self._media.source_key(_OUR_SOURCE_KEY, _digest(url))
        try:
            return await self._attachments.bring(url, source_key, self._sizes, self._more_hosts)
        except ShopsyncError as error:
            self.failures[url] = str(error)
            return None


def _digest(url: str) -> str:
    """Returns the key of an image address, which ignores its scheme and percent-encoding."""
    return short_digest(unquote(url.partition("://")[2]))
