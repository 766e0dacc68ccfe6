"""Picks the file to import next: never one that is still arriving, nor an export older than the last."""

import asyncio
import re
import time
from contextlib import suppress
from datetime import datetime, tzinfo
from fnmatch import fnmatchcase
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from shopsync.imports.faults import BadFileError, quoted
from shopsync.imports.kept import digest_of
from shopsync.imports.places.place import Folder, Listed, check_size, open_folder
from shopsync.settings.imports import FileSource

_UNFINISHED = re.compile(r"^(\.|~\$)|(\.(part|partial|filepart|tmp|temp|crdownload|uploading)|~)$", re.IGNORECASE)
_TIME_IN_A_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-T_ .]?(\d\d)[-_:.h]?(\d\d)(?:[-_:.]?(\d\d))?)?(?!\d)"
)
# Clocks and time zones differ by less. A file dated later would shut out all that follow it.
_FUTURE_SECONDS = 26 * 3600
# A file that has had no marker for this long was abandoned.
_MARKER_SECONDS = 24 * 3600


class Export(Struct):
    exported_at: float = 0
    modified: float = 0
    name: str = ""
    size: int = 0
    # These two for a web address.
    etag: str = ""
    digest: str = ""

    @property
    def rank(self) -> tuple[float, float, str]:
        return self.exported_at, self.modified, self.name

    def follows(self, other: "Export") -> bool:
        return self.rank > other.rank or (self.rank == other.rank and self.size != other.size)


def export_time(name: str, modified: float, zone: tzinfo) -> float:
    """The time in its name, which outlasts a late upload, or else when it was written."""
    for found in _TIME_IN_A_NAME.finditer(name):
        with suppress(ValueError):
            local = datetime(*(int(part or 0) for part in found.groups()), tzinfo=zone)  # type: ignore[arg-type, misc]
            readings = (local.replace(fold=fold).timestamp() for fold in (0, 1))
            # No file is exported after it is written, and one dated ahead would shut out those that follow.
            return min(min(readings, key=lambda one: abs(one - modified)), modified or time.time())
    return modified


class Inbox:
    def __init__(self, source: FileSource, zone: tzinfo, max_bytes: int) -> None:
        self._source = source
        self._zone = zone
        self._max_bytes = max_bytes
        self.notes: list[str] = []
        self.warnings: list[str] = []

    async def fetch(self, last: Export, into: IO[bytes]) -> Export | None:
        """None if nothing new is ready."""
        if self._source.scheme.startswith("http"):
            return await self._download(last, into)
        async with open_folder(self._source) as folder:
            new = self.new_files(await folder.files(), last)
            if not new:
                return None
            if not (
                self._source.ready_suffix or all(one.at_rest_seconds >= self._source.settle_seconds for one in new)
            ):
                await asyncio.sleep(self._source.settle_seconds)
                listed = {_facts(one) for one in await folder.files()}
                if self._source.every_file:
                    new = new[:1]  # none may be passed over
                self.notes += [f"{quoted(one.name)} is still arriving" for one in new if _facts(one) not in listed]
                new = [one for one in new if _facts(one) in listed]
            return await self._take(folder, new[0 if self._source.every_file else -1], into) if new else None

    def _export(self, file: Listed) -> Export:
        return Export(export_time(file.name, file.modified, self._zone), file.modified, file.name, file.size)

    def new_files(self, files: list[Listed], last: Export) -> list[Listed]:
        """The oldest first."""
        pattern, suffix = self._source.pattern.casefold(), self._source.ready_suffix
        times = {file.name: file.modified for file in files}
        new, unmarked = [], []
        for file in files:
            name, export = file.name, self._export(file)
            if not fnmatchcase(name.casefold(), pattern) or _UNFINISHED.search(name) or not name.isprintable():
                continue
            if suffix and name.endswith(suffix):
                continue
            if suffix and not _is_marked(file, suffix, times):
                if export.follows(last) and file.modified > time.time() - _MARKER_SECONDS:
                    unmarked.append(export)
                continue
            if export.exported_at > time.time() + _FUTURE_SECONDS:
                self.warnings.append(f"{quoted(name)} is passed over: it is dated in the future")
            elif export.follows(last):
                new.append(file)
            elif export.rank != last.rank and (file.modified > last.modified or name == last.name):
                self.warnings.append(f"{quoted(name)} is passed over: it is older than {quoted(last.name)}")
        if not (new or last.name):
            self.notes.append(f"no file matches {self._source.pattern}")
        if self._source.every_file and unmarked:  # none may be passed over
            awaited = min(unmarked, key=lambda export: export.rank)
            self.notes.append(f"later files wait until {quoted(awaited.name)} has its {suffix}")
            new = [file for file in new if self._export(file).rank < awaited.rank]
        return sorted(new, key=lambda file: self._export(file).rank)

    async def _take(self, folder: Folder, file: Listed, into: IO[bytes]) -> Export | None:
        try:
            check_size(file.size, self._max_bytes)
            await folder.get(file.name, into, self._max_bytes)
        except BadFileError as error:
            raise BadFileError(f"{quoted(file.name)} {error}") from None
        if _facts(file) not in map(_facts, await folder.files()):
            self.notes.append(f"{quoted(file.name)} is still arriving")
            return None
        return self._export(file)

    async def _download(self, last: Export, into: IO[bytes]) -> Export | None:
        from shopsync.imports.places.web import download

        if not (file := await download(self._source, into, self._max_bytes, last.etag)):
            return None
        if not file.is_settled:
            self.notes.append(f"{quoted(file.name)} is still arriving")
            return None
        modified = min(file.modified or time.time(), time.time())
        export = Export(modified, modified, file.name, into.tell(), file.etag)
        export = replace(export, digest=await asyncio.to_thread(digest_of, into))
        if export.exported_at < last.exported_at and export.digest != last.digest:
            self.warnings.append(f"{quoted(file.name)} is passed over: it is older than the last one")
        return export if export.exported_at >= last.exported_at and export.digest != last.digest else None


def _is_marked(file: Listed, suffix: str, times: dict[str, float]) -> bool:
    """A marker that is older than the file is left from the last upload."""
    return any(times.get(stem + suffix, -1) >= file.modified for stem in (file.name, file.name.rpartition(".")[0]))


def _facts(file: Listed) -> tuple[str, int, float]:
    return file.name, file.size, file.modified
