"""Finds or creates the attachment for each image address in an import's file."""

from collections.abc import Iterable
from urllib.parse import unquote

from shopsync.core.errors import ShopsyncError
from shopsync.core.tasks import all_of
from shopsync.runs.lease import Lease
from shopsync.settings.values import short_digest
from shopsync.writer.changes import OWN_PREFIX, PostChange, SourceKey
from shopsync.writer.media.attachments import ImageSettings
from shopsync.writer.shop import WritableShop

_OUR_SOURCE_KEY = f"{OWN_PREFIX}image_source"
# WooCommerce's importer and WordPress's own sideloading note an image's address under these meta keys.
_OTHER_SOURCE_KEYS = ("_wc_attachment_source", "_source_url")
_ATTACHMENT_META = (
    "SELECT meta_value, post_id FROM {postmeta} JOIN {posts} ON ID = post_id"
    " WHERE meta_key = ? AND post_type = 'attachment' AND meta_value <> ''"
)


class ImportImages:
    """An index of the shop's attachments by image URL, which lasts for the import of one file."""

    def __init__(self, shop: WritableShop) -> None:
        self._writer, self._attachments = shop.writer, shop.attachments
        self._library: ImageSettings | None = None
        self._ids: dict[str, int] = {}
        self.failures: dict[str, str] = {}

    def id_of(self, url: str) -> int:
        """Returns the ID of the attachment for this address, or 0 if the shop has none."""
        return self._ids.get(_digest(url), 0)

    async def load(self) -> None:
        """Reads the shop's attachments, and indexes each by its own URL and by the URL that it was downloaded from."""
        self._library = await self._attachments.library()
        async with self._writer.target.reading() as sql:
            for file, post_id in await sql.rows(_ATTACHMENT_META, "_wp_attached_file"):
                self._ids[_digest(f"{self._library.uploads_url}/{file}")] = post_id
            for key in _OTHER_SOURCE_KEYS:
                self._ids |= {_digest(url): post_id for url, post_id in await sql.rows(_ATTACHMENT_META, key)}
            self._ids |= dict(await sql.rows(_ATTACHMENT_META, _OUR_SOURCE_KEY))

    async def fetch(self, urls: Iterable[str], lease: Lease) -> None:
        """Downloads the images that the shop lacks, and creates their attachments.

        The reason for each failure is put in `failures`, by URL.
        """
        wanted = [url for url in dict.fromkeys(urls) if not self.id_of(url) and url not in self.failures]
        if not self._attachments.has_uploads_folder:
            reason = "it takes shop.database_url, and uploads_dir, uploads_sftp or uploads_ftp"
            self.failures |= dict.fromkeys(wanted, reason)
        elif lease.is_dry:
            self.failures |= dict.fromkeys(wanted, "a dry run fetches none")
        elif wanted:
            downloads = await all_of(*map(self._download, wanted))
            arrived = {url: one for url, one in zip(wanted, downloads, strict=True) if one}
            for url, result in zip(arrived, await self._writer.write(list(arrived.values()), lease), strict=True):
                if result.reason:
                    self.failures[url] = result.reason
                else:
                    self._ids[_digest(url)] = result.post_id

    async def _download(self, url: str) -> PostChange | None:
        assert self._library
        try:
            return await self._attachments.bring(url, SourceKey(_OUR_SOURCE_KEY, _digest(url)), self._library)
        except ShopsyncError as error:
            self.failures[url] = str(error)
            return None


def _digest(url: str) -> str:
    """Returns the key of an image address, which ignores its scheme and percent-encoding."""
    return short_digest(unquote(url.partition("://")[2]))
