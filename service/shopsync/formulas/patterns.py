"""Matches regular expressions within a time limit."""

import math
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError, ShopsyncError
from shopsync.formulas.cells import MAX_ROW_LENGTH, BadRowError, as_list, check_length, joined

if TYPE_CHECKING:
    import regex

SECONDS_FOR_A_CELL = 0.25
# All of a formula's matching may take this long, and a little more for each cell.
SECONDS_FOR_A_FILE, _SECONDS_MORE_FOR_EACH_CELL = 5.0, 0.002
# The library writes out each counted repeat, so (a{1000}){1000} would fill the memory before any timeout applied.
_MAX_REPEATS = 10_000
_COUNTED_REPEAT = re.compile(r"([)\s]?)\{(\d+)")
GROUP = re.compile(r"\\(\d)")
# Handing the interpreter to other threads for each short match would take far longer than the match.
_LIMITS: dict[str, Any] = {"timeout": SECONDS_FOR_A_CELL, "concurrent": False}


class TooSlowError(ShopsyncError):
    """A pattern is slow on so many rows that the whole file would take too long."""

    code = "too_slow"


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> "regex.Pattern[str]":
    """Compiles a pattern. Raises SettingsError if it is none, or is too large."""
    import regex  # slow to import

    repeats = [(after_group, max(int(count), 1)) for after_group, count in _COUNTED_REPEAT.findall(pattern)]
    of_groups = math.prod(count for after_group, count in repeats if after_group)
    if of_groups * max((count for after_group, count in repeats if not after_group), default=1) > _MAX_REPEATS:
        raise SettingsError(f"the pattern {quoted(pattern)} repeats something more than {_MAX_REPEATS:,} times")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise SettingsError(f"{quoted(pattern)} is not a regular expression: {error}") from None


def _wanted_part(match: "regex.Match[str] | None") -> str:
    """The first group that took part in a match, or all of the match if the pattern has no groups."""
    if not match:
        return ""
    return next((group for group in match.groups() or [match[0]] if group is not None), "")


def _matches(text: str, pattern: str) -> bool:
    return bool(compiled(pattern).search(text, **_LIMITS))


def _extract(text: str, pattern: str) -> str:
    return _wanted_part(compiled(pattern).search(text, **_LIMITS))


def _extract_all(text: str, pattern: str) -> str:
    parts, length = [], 0
    for match in compiled(pattern).finditer(text, **_LIMITS):
        parts.append(_wanted_part(match))
        check_length(length := length + len(parts[-1]) + 1)
    return as_list(parts)


def _substitute(text: str, pattern: str, new: str) -> str:
    r"""Replaces each match by `new`, in which `\1` stands for the match's first group."""
    if "\\" not in new and (len(text) + 1) * (len(new) + 1) <= MAX_ROW_LENGTH:
        return compiled(pattern).sub(new, text, **_LIMITS)
    pieces, length = GROUP.split(new), 0

    def replacement(match: "regex.Match[str]") -> str:
        nonlocal length
        filled = joined([match[int(piece)] or "" if position % 2 else piece for position, piece in enumerate(pieces)])
        check_length(length := length + len(filled))
        return filled

    return compiled(pattern).sub(replacement, text, **_LIMITS)


# Each takes a text first, and a pattern second.
PATTERN_FUNCTIONS: dict[str, Callable[..., str | bool]] = {
    "matches": _matches,
    "extract": _extract,
    "extract_all": _extract_all,
    "substitute": _substitute,
}


class TimeBudget:
    """The time that one formula may spend on matching while it reads one file."""

    def __init__(self) -> None:
        self._seconds_left = SECONDS_FOR_A_FILE

    def limited(self, function: Callable[..., str | bool]) -> Callable[..., str | bool]:
        """Wraps a pattern function. A slow cell raises BadRowError, and too many of them TooSlowError."""

        def call(text: str, pattern: str, *others: str) -> str | bool:
            if self._seconds_left < 0:
                raise TooSlowError(f"the pattern {quoted(pattern)} is too slow: write a simpler one")
            started = time.perf_counter()
            try:
                return function(text, pattern, *others)
            except (TimeoutError, MemoryError):
                raise BadRowError(f"the pattern {quoted(pattern)} takes too long on it") from None
            finally:
                # Any time beyond the timeout is a pause of the whole process, and no fault of the pattern's.
                spent = min(time.perf_counter() - started, SECONDS_FOR_A_CELL)
                self._seconds_left = min(self._seconds_left + _SECONDS_MORE_FOR_EACH_CELL - spent, SECONDS_FOR_A_FILE)

        return call
