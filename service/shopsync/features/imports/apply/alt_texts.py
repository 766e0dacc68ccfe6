"""Gives the shop's images the alt texts that an import's file has for them."""

from collections.abc import Sequence

from pyroaring import BitMap64

from shopsync.features.imports.apply.images import ImportImages
from shopsync.features.imports.map.rows import Row
from shopsync.features.imports.tally import Tally
from shopsync.runs.lease import Lease
from shopsync.settings.fields import IMAGE_ALT
from shopsync.writer.changes import Fate
from shopsync.writer.writer import Writer


class AltTexts:
    """Writes the alt texts of one file. An image that several rows share gets the first text that the file gives it."""

    def __init__(self, writer: Writer, images: ImportImages, tally: Tally) -> None:
        self._writer = writer
        self._images = images
        self._tally = tally
        self._settled, self._changed = BitMap64(), BitMap64()

    async def write(self, rows: Sequence[Row], lease: Lease) -> None:
        """Writes these rows' texts. An image that the shop lacks is passed over, as its own warning has told of it."""
        texts: dict[int, str] = {}
        givers: dict[int, Row] = {}
        for row in rows:
            for address, text in row.owned.get(IMAGE_ALT, ()):
                image_id = self._images.id_of(address)
                if image_id and image_id not in self._settled and not texts.get(image_id):
                    texts[image_id], givers[image_id] = text, row
        self._settled.update(texts)
        for result in await self._writer.media.write_alt_texts(texts, lease):
            row = givers[result.post_id]
            if result.reason:
                self._tally.warn(row, row.post_id, f"{IMAGE_ALT}: {result.reason}")
            elif result.fate is Fate.CHANGED:
                self._tally.changed_after_all(row)
                self._changed.add(result.post_id)

    async def finish(self, lease: Lease) -> None:
        """Has the feed read again every product that shows a changed image, whether or not the file lists it."""
        await self._writer.announce_alt_texts(self._changed, lease)
