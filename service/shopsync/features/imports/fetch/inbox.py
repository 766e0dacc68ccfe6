"""Picks the file to import next: never one that is still being uploaded, nor one older than the last file imported."""

import asyncio
import re
import time
from datetime import tzinfo
from fnmatch import fnmatchcase
from typing import IO

from msgspec.structs import replace

from shopsync.core.display import quoted
from shopsync.core.errors import UnavailableError
from shopsync.features.imports.faults import faults_of
from shopsync.features.imports.fetch.dating import (
    CLOCK_SLACK_SECONDS,
    FileVersion,
    Sighting,
    believable_time_in_name,
    export_time,
    is_far_ahead,
    sightings_around,
    sightings_of,
)
from shopsync.features.imports.fetch.kept import digest_of
from shopsync.features.imports.fetch.locations.folder import (
    Folder,
    ListedFile,
    WithheldError,
    check_size,
    open_source_folder,
)
from shopsync.settings.import_files import FileSource

_UNFINISHED = re.compile(r"^(\.|~\$)|(\.(part|partial|filepart|tmp|temp|crdownload|uploading)|~)$", re.IGNORECASE)
# A file that has waited this long for its marker, the file with `ready_suffix`, counts as abandoned.
_MARKER_SECONDS = 24 * 3600


class Inbox:
    """One check of an import's folder or URL, which finds and downloads the file that is to be imported next."""

    def __init__(self, source: FileSource, zone: tzinfo, max_bytes: int) -> None:
        self._source = source
        self._zone = zone
        self._max_bytes = max_bytes
        # The caller sets these two from the import's memory, and saves them afterwards, as they may be corrected.
        self.last = FileVersion()
        self.sightings: dict[str, Sighting] = {}
        # The last file was really taken at this time. It is needed only if that file's date lies in the future.
        self.last_taken_at = 0.0
        self.notes: list[str] = []
        self.warnings: list[str] = []

    async def fetch(self, into: IO[bytes]) -> FileVersion | None:
        """Downloads the next file into `into` and describes it, or returns None if nothing new is ready.

        The next file is the newest, or with `every_file` the oldest that is not imported yet.
        """
        if self._source.scheme.startswith("http"):
            return await self._download(into)
        async with open_source_folder(self._source) as folder:
            new = self.new_files(await folder.files())
            if not new:
                return None
            if not self._source.ready_suffix and any(one.at_rest_seconds < self._source.settle_seconds for one in new):
                await asyncio.sleep(self._source.settle_seconds)
                listed = {_stamp(one) for one in await folder.files()}
                if self._source.every_file:
                    new = new[:1]  # none may be passed over
                self.notes += [f"{quoted(one.name)} is still arriving" for one in new if _stamp(one) not in listed]
                new = [one for one in new if _stamp(one) in listed]
            return await self._take(folder, new[0 if self._source.every_file else -1], into) if new else None

    def _export(self, file: ListedFile) -> FileVersion:
        modified = sighting.seen_at if (sighting := self.sightings.get(file.name)) else file.modified
        return FileVersion(export_time(file.name, modified, self._zone), modified, file.name, file.size)

    def _is_wanted(self, name: str) -> bool:
        suffix = self._source.ready_suffix
        if _UNFINISHED.search(name) or (suffix and name.endswith(suffix)):
            return False
        return fnmatchcase(name.casefold(), self._source.pattern.casefold())

    def _correct_dates(self, files: list[ListedFile]) -> None:
        """Replaces modified times that lie in the future, for the last file imported and for the listed files.

        Otherwise files that arrive later would seem to be older, and would never be imported.
        """
        if files and all(is_far_ahead(file.name, file.modified, self._zone) for file in files):
            return  # it may be our own clock that is wrong
        if self.last.is_ahead:
            self.sightings = sightings_around(files, self.last, self.last_taken_at)
            self.last = self.last.no_later_than(self.last_taken_at)
        self.sightings = sightings_of(files, self.sightings, self.last)
        # The last file is dated by the same rule as the listed ones, or it would seem to be new itself.
        if self.last.modified:
            exported_at = export_time(self.last.name, self.last.modified, self._zone)
            self.last = replace(self.last, exported_at=max(self.last.exported_at, exported_at))

    def new_files(self, files: list[ListedFile]) -> list[ListedFile]:
        """Returns the files that are newer than the last one imported, oldest first.

        A file that is skipped for being too old, or for being dated in the future, adds a warning.
        """
        suffix, times = self._source.ready_suffix, {file.name: file.modified for file in files}
        wanted = [file for file in files if self._is_wanted(file.name)]
        self._correct_dates(wanted)
        last, new, unready = self.last, [], []
        for file in wanted:
            name, export = file.name, self._export(file)
            if is_far_ahead(name, file.modified, self._zone):
                self.warnings.append(f"{quoted(name)} is passed over: it is dated in the future")
                continue
            if suffix and not _has_ready_marker(file, suffix, times):
                if export.follows(last) and export.modified > time.time() - _MARKER_SECONDS:
                    unready.append(export)
                continue
            if export.follows(last):
                new.append(file)
            elif export.rank != last.rank and (export.modified > last.modified or name == last.name):
                self.warnings.append(f"{quoted(name)} is passed over: it is older than {quoted(last.name)}")
        if not (new or last.name or self.warnings):
            self.notes.append(f"no file matches {self._source.pattern}")
        if wanted and not (new or unready or self.warnings) and last.name not in times:
            self.notes.append(f"there is no new file: all are older than {quoted(last.name)}, which was taken last")
        if self._source.every_file and unready:  # none may be passed over
            awaited = min(unready, key=lambda export: export.rank)
            self.notes.append(f"later files wait until {quoted(awaited.name)} has its {suffix}")
            new = [file for file in new if self._export(file).rank < awaited.rank]
        return self._without_latecomers(sorted(new, key=lambda file: self._export(file).rank))

    def _without_latecomers(self, files: list[ListedFile]) -> list[ListedFile]:
        """Drops each file that, by the date in its name, is older than a file that arrived earlier.

        If the server's clock is behind, files are sorted by arrival, and only its name shows that a file is outdated.
        """
        kept, newest, newest_at = [], self.last.name, believable_time_in_name(self.last, self._zone) or 0
        for file in files:
            named_at = believable_time_in_name(self._export(file), self._zone)
            if named_at and named_at < newest_at:
                self.warnings.append(f"{quoted(file.name)} is passed over: it is older than {quoted(newest)}")
                continue
            kept.append(file)
            if named_at:
                newest, newest_at = file.name, named_at
        return kept

    async def _take(self, folder: Folder, file: ListedFile, into: IO[bytes]) -> FileVersion | None:
        """Downloads a file from the folder. Returns None if it turns out to be still arriving."""
        try:
            with faults_of(quoted(file.name)):
                check_size(file.size, self._max_bytes)
                await folder.get(file, into, self._max_bytes)
        except WithheldError:
            self.warnings.append(f"{quoted(file.name)} is still arriving, or the server does not start to send it")
            return None
        if _stamp(file) not in map(_stamp, await folder.files()):
            self.notes.append(f"{quoted(file.name)} is still arriving")
            return None
        if into.tell() < file.size:
            shortfall = f"{into.tell():,} of {file.size:,} bytes came"
            raise UnavailableError(f"{quoted(file.name)} was cut on its way: {shortfall}")
        return self._export(file)

    async def _download(self, into: IO[bytes]) -> FileVersion | None:
        """Downloads the file at a URL. Returns None if it is unchanged, older than the last, or still being written."""
        from shopsync.features.imports.fetch.locations.web import download

        last = self.last = self.last.no_later_than(self.last_taken_at) if self.last.is_ahead else self.last
        if not (file := await download(self._source, into, self._max_bytes, last.etag)):
            return None
        if not file.is_settled:
            self.notes.append(f"{quoted(file.name)} is still arriving")
            return None
        now, digest = time.time(), await asyncio.to_thread(digest_of, into)
        if digest == last.digest:
            return None
        is_dated = (file.modified or now) <= now + CLOCK_SLACK_SECONDS
        modified = min(file.modified or now, now) if is_dated else last.exported_at
        if modified < last.exported_at:
            self.warnings.append(f"{quoted(file.name)} is passed over: it is older than the last one")
            return None
        return FileVersion(modified, modified, file.name, into.tell(), is_dated, file.etag, digest)


def _has_ready_marker(file: ListedFile, suffix: str, times: dict[str, float]) -> bool:
    """Tells whether the file has its marker, such as `stock.csv.done` or `stock.done`, which says it is whole.

    A marker that is older than the file is left from the last upload, and does not count.
    """
    return any(times.get(stem + suffix, -1) >= file.modified for stem in (file.name, file.name.rpartition(".")[0]))


def _stamp(file: ListedFile) -> tuple[str, int, float]:
    return file.name, file.size, file.modified
