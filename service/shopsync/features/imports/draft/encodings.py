"""Offers the encodings that a file which is not Unicode may be in, with some of its words as each one reads them."""

from typing import IO, NamedTuple

import chardet

from shopsync.features.imports.read.formats import opened
from shopsync.features.imports.read.text import accented_words, fitting_encodings
from shopsync.settings.imports import Import

_ENCODINGS = [
    *(f"windows-{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257)),
    *("iso-8859-2", "iso-8859-7", "iso-8859-15", "cp850", "cp852", "cp866", "koi8-r", "mac-roman"),
    *("cp932", "gb18030", "big5hkscs", "cp949", "cp874"),
]
_SHOWN_WORDS = 6
_LONGEST_WORD = 30


class EncodingChoice(NamedTuple):
    """An encoding, and how some of the file's accented words read in it."""

    name: str
    words: str


def encoding_choices(file: IO[bytes], settings: Import) -> list[EncodingChoice]:
    """Lists the encodings that fit a file, with chardet's choice first. Of those that read alike, one is listed."""
    with opened(file, settings) as unpacked:
        words = list(accented_words(unpacked.file))
    sample = b" ".join([*words, b""])
    fitting = list(fitting_encodings(sample, _ENCODINGS).values())
    if not fitting:
        return []
    likeliest = chardet.detect(sample, include_encodings=fitting, no_match_encoding=None)["encoding"] or fitting[0]
    as_likeliest = sample.decode(likeliest, "replace")
    by_reading: dict[str, str] = {}
    for name in sorted(fitting, key=lambda name: sample.decode(name) != as_likeliest):
        by_reading.setdefault(sample.decode(name), name)
    shown = _telling_words(words)
    return [EncodingChoice(name, shown.decode(name, "replace")) for name in by_reading.values()]


def _telling_words(words: list[bytes]) -> bytes:
    """Picks a few words that each show another accented letter, since two encodings may differ in only one."""
    picked, seen = [], set(range(128))
    for word in words:
        if len(word) <= _LONGEST_WORD and not seen.issuperset(word):
            picked.append(word)
            seen.update(word)
    return b" ".join((picked or [word[:_LONGEST_WORD] for word in words])[:_SHOWN_WORDS])
