"""Works out when a file was exported, from its name and its modified time.

One file with a wrong date must not keep later files from being imported.
"""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shopsync.features.imports.fetch.locations.folder import ListedFile

_TIME_IN_A_NAME = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-T_ .]?(\d\d)[-_:.h]?(\d\d)(?:[-_:.]?(\d\d))?)?(?!\d)"
)
# Clocks and time zones differ by less, so a date that is further ahead is wrong.
FAR_AHEAD_SECONDS = 26 * 3600
# A server that tells its local time, as Debian's vsftpd does, dates files up to this much too early.
_FAR_BEHIND_SECONDS = 12 * 3600
# The clocks of our own machines differ by less.
CLOCK_SLACK_SECONDS = 60
# Files that are first seen together get times this far apart, which keeps them in order.
_STEP_SECONDS = 1e-5


class FileVersion(Struct):
    """One version of an import's file, with the times that show whether it is newer than another version."""

    exported_at: float = 0
    modified: float = 0
    name: str = ""
    size: int = 0
    # These three are for a file at a web address. If its time is not believed, it takes the previous file's time.
    is_dated: bool = True
    etag: str = ""
    digest: str = ""

    @property
    def rank(self) -> tuple[float, float, str]:
        """The key that sorts files from the oldest to the newest."""
        return self.exported_at, self.modified, self.name

    @property
    def is_ahead(self) -> bool:
        """Whether the file's modified time lies in the future."""
        return self.modified > time.time() + CLOCK_SLACK_SECONDS

    def follows(self, other: "FileVersion") -> bool:
        """Tells whether this file is newer than `other`, or is the same file with another size."""
        return self.rank > other.rank or (self.rank == other.rank and self.size != other.size)

    def no_later_than(self, moment: float) -> "FileVersion":
        return replace(self, exported_at=min(self.exported_at, moment), modified=min(self.modified, moment))


class Sighting(NamedTuple):
    """When a file that is dated in the future was first seen. That time is used in place of its modified time."""

    modified: float
    seen_at: float


def _period_in(name: str, near: float, zone: tzinfo) -> tuple[float, float] | None:
    """Returns the first and last moment that the date in a file's name can mean, or None if it has no date.

    The two differ for a date with no time of day. If a clock change makes a local time occur twice, the occurrence
    closer to `near` is used.
    """
    for found in _TIME_IN_A_NAME.finditer(name):
        with suppress(ValueError):
            local = datetime(*(int(part or 0) for part in found.groups()), tzinfo=zone)  # type: ignore[arg-type, misc]
            # When the clocks go back, an hour comes twice.
            start = min((local.replace(fold=fold).timestamp() for fold in (0, 1)), key=lambda one: abs(one - near))
            return start, start if found[4] else local.replace(hour=23, minute=59, second=59).timestamp()
    return None


def export_time(name: str, modified: float, zone: tzinfo) -> float:
    """Returns when a file was exported: the time in its name, or else its modified time.

    The name is preferred because a late upload does not change it. The result is never later than the modified time,
    since a file can't be written before it is exported.
    """
    if not (period := _period_in(name, modified, zone)):
        return modified
    return min(period[1], modified) if modified else min(period[0], time.time())


def believable_time_in_name(export: FileVersion, zone: tzinfo) -> float | None:
    """Returns the date and time of day in a file's name, or None if the name lacks either.

    It is also None if that time lies in the future, or is later than the modified time by more than a time zone can
    explain.
    """
    if not (period := _period_in(export.name, export.modified, zone)) or period[0] != period[1]:
        return None
    return period[0] if period[0] <= min(time.time(), export.modified + _FAR_BEHIND_SECONDS) else None


def is_far_ahead(name: str, modified: float, zone: tzinfo) -> bool:
    """Tells whether a file is dated further in the future than clocks and time zones can explain."""
    period = _period_in(name, modified, zone)
    return (period[0] if period else modified) > time.time() + FAR_AHEAD_SECONDS


def time_of_given_file(name: str, modified: float | None, zone: tzinfo) -> float | None:
    """Returns the export time of a file that a person supplies, or None if it has no date.

    A date in the future is ignored, since it would make later files seem older than this one.
    """
    now = time.time()
    period = _period_in(name, modified or now, zone)
    if modified and modified <= now and not (period and period[0] > now):
        return export_time(name, modified, zone)
    return period[0] if period and period[0] <= now else None


def sightings_of(files: Sequence[ListedFile], known: Mapping[str, Sighting], last: FileVersion) -> dict[str, Sighting]:
    """Returns, by name, when each file with a modified time in the future was first seen.

    An entry of `known` is kept while its file is unchanged, and is not older than `last`, the last file imported.
    """
    now, sightings = time.time(), {}
    for position, file in enumerate(sorted(files, key=lambda file: file.modified, reverse=True)):
        if (sighting := known.get(file.name)) and sighting.modified == file.modified:
            if file.modified >= last.modified:
                sightings[file.name] = sighting
        elif file.modified > now:
            seen_at = now - max(file.at_rest_seconds, 0) - position * _STEP_SECONDS
            sightings[file.name] = Sighting(file.modified, seen_at)
    return sightings


def sightings_around(files: Sequence[ListedFile], last: FileVersion, taken_at: float) -> dict[str, Sighting]:
    """Returns new first-seen times for the files dated in the future, placed just before or after `taken_at`.

    `taken_at` is the corrected time of `last`, the last file imported. The files keep their order relative to `last`.
    """
    now = time.time()
    ahead = [file for file in files if file.modified > now]
    times = sorted({last.modified, *(file.modified for file in ahead)})
    last_position = times.index(last.modified)
    seen_at = {moment: taken_at + (position - last_position) * _STEP_SECONDS for position, moment in enumerate(times)}
    return {file.name: Sighting(file.modified, seen_at[file.modified]) for file in ahead}
