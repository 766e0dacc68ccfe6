"""Copies one edition of an export out of the store, so that a slow reader gets it whole whatever changes meanwhile."""

import asyncio
import struct
import tempfile
from collections.abc import Iterator
from typing import IO

from isal import isal_zlib

from shopsync.core.errors import ShopsyncError
from shopsync.features.exports.blocks import Edition, StoredFile, deflate, inflate
from shopsync.features.exports.format import Format, Totals
from shopsync.features.exports.formats import open_format
from shopsync.settings import Settings
from shopsync.store.dialect import reporting_outage
from shopsync.writer.media.uploads import chunks_of

_ATTEMPTS = 3
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_FINAL_DEFLATE_BLOCK = b"\x03\x00"
_TEMPORARY_FOLDER = "the temporary folder"


class NotReadyError(ShopsyncError):
    """An export has no file to give. An empty one in its place would take every product off a channel."""

    code = "not_ready"


class Download:
    """One edition's file, in a temporary file of this process. The caller closes it.

    The temporary file is the edition as gzip, which takes no work: its blocks are deflated already.
    """

    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        # The size of the file as it is read by `chunks`.
        self.size = 0
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 (`close` ends it)
        self._piece_sizes: list[int] = []
        self._is_packed = False

    def close(self) -> None:
        self._file.close()

    def chunks(self) -> Iterator[bytes]:
        """Yields the file's bytes."""
        return chunks_of(self._file) if self._is_packed else self._inflated_pieces()

    async def gzip_size(self) -> int:
        """Returns the size of what `gzip_chunks` yields."""
        if self._is_packed:
            return await asyncio.to_thread(lambda: sum(map(len, self.gzip_chunks())))
        return self._file.seek(0, 2)

    def gzip_chunks(self) -> Iterator[bytes]:
        """Yields the file's bytes as one gzip member."""
        if not self._is_packed:
            yield from chunks_of(self._file)
            return
        compressor = isal_zlib.compressobj(1, isal_zlib.DEFLATED, 16 + isal_zlib.MAX_WBITS)
        yield from map(compressor.compress, chunks_of(self._file))
        yield compressor.flush()

    def _inflated_pieces(self) -> Iterator[bytes]:
        self._file.seek(len(_GZIP_HEADER))
        for size in self._piece_sizes:
            yield inflate(self._file.read(size))

    async def fill(self, stored: StoredFile) -> bool:
        """Copies the edition's blocks. Returns False if some were replaced and deleted meanwhile."""
        edition, checksum = self.edition, 0

        def append(piece: bytes, size: int, its_checksum: int) -> None:
            nonlocal checksum
            self._piece_sizes.append(self._file.write(piece))
            self.size += size
            checksum = isal_zlib.crc32_combine(checksum, its_checksum, size)

        self._file.write(_GZIP_HEADER)
        append(deflate(edition.head), len(edition.head), isal_zlib.crc32(edition.head))
        async for block in stored.pieces(edition.version):
            append(block.data, block.size, block.checksum)
        append(deflate(edition.tail), len(edition.tail), isal_zlib.crc32(edition.tail))
        self._file.write(_FINAL_DEFLATE_BLOCK + struct.pack("<II", checksum, self.size % 2**32))
        self._file.flush()
        return self.size == len(edition.head) + edition.contents.size + len(edition.tail)

    def pack(self, format_: Format) -> None:
        """Replaces the content by what its format makes of it, such as a workbook."""
        contents = self.edition.contents
        with self._file:
            packed = tempfile.TemporaryFile()  # noqa: SIM115
            try:
                format_.pack(self._inflated_pieces(), packed, Totals(contents.included, contents.width))
                self.size = packed.seek(0, 2)
            except BaseException:
                packed.close()
                raise
        self._file, self._is_packed = packed, True


async def published_edition(stored: StoredFile, name: str) -> Edition:
    if not (edition := (await stored.state.load()).edition):
        raise NotReadyError(f"the export {name} has not been made yet")
    return edition


async def open_download(settings: Settings, name: str, stored: StoredFile) -> Download:
    """Returns a copy of the export's present edition, or raises NotReadyError."""
    for _ in range(_ATTEMPTS):
        edition = await published_edition(stored, name)
        if edition.is_packed and edition.format != settings.exports[name].format:
            raise NotReadyError(f"the export {name} has not been made in its new format yet")
        with reporting_outage(_TEMPORARY_FOLDER):
            download = Download(edition)
            try:
                if await download.fill(stored):
                    if edition.is_packed:
                        await asyncio.to_thread(download.pack, open_format(settings, name, edition.shop))
                    return download
            except BaseException:
                download.close()
                raise
        download.close()
    raise NotReadyError(f"the export {name} changes faster than it can be read from the store")
