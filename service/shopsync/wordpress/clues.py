"""Tells an edited record apart from a different record that has been given the same ID.

A database that is restored from a backup issues the lost IDs again, and WordPress keeps nothing about a post that is
both unique and safe from edits. So several clues are compared: its date, name, slug and SKU. An edit leaves at least
one of them as it was, and another record shares none. The guid is not used, since REST lacks it and a change of domain
rewrites it.
"""

import time
from collections.abc import Iterable
from zlib import crc32

from shopsync.wordpress.slugs import slugify

# One difference alone is an edit, even if nothing else can be compared.
_LEAST_DIFFERENCES = 2


def clues_of(created_gmt: str | None, name: str | None, slug: str | None, sku: str | None, text: str = "") -> str:
    """Returns a short string to store for a record: its creation date, and a CRC each of name, slug, SKU and `text`.

    Pass `text` as a further clue for a record that has no SKU.
    """
    date = "".join(filter(str.isdecimal, created_gmt or "")).lstrip("0")  # WordPress's zero date is no date
    crcs = [f"{crc32(clue.encode()):x}" if clue else "" for clue in (name, slug, sku, text)]
    return ",".join([date, *crcs])


def clues_of_variation(created_gmt: str | None, options: Iterable[str], sku: str | None) -> str:
    """Returns `clues_of` for a variation, using its options (names or slugs) as its name."""
    return clues_of(created_gmt, " ".join(sorted(slugify(option) for option in options if option)), None, sku)


def is_another_record(earlier: str, now: str) -> bool:
    """Whether two results of `clues_of` belong to different records.

    They do if at least two clues can be compared, and all of those differ. A clue that either side lacks is ignored.
    """
    if earlier == now:
        return False
    pairs = [(old, new) for old, new in zip(earlier.split(","), now.split(","), strict=False) if old and new]
    return len(pairs) >= _LEAST_DIFFERENCES and all(old != new for old, new in pairs)


def is_dated_from(clues: str, moment: float) -> bool:
    """Whether the creation date in a result of `clues_of` is at or after `moment`, compared in whole seconds."""
    return clues.partition(",")[0] >= time.strftime("%Y%m%d%H%M%S", time.gmtime(moment))
