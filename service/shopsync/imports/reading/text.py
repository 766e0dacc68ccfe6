"""A file's bytes as text, in one of the import's encodings. One that could be read in two ways is never guessed."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import IO, TextIO

import chardet

from shopsync.errors import SettingsError
from shopsync.imports.faults import BadFileError, quoted

_UTF_8 = "utf-8-sig"
_BLOCK = 2**18
# Of words that the encodings read differently. With fewer, or a smaller lead, chardet is often wrong.
_FEWEST_WORDS, _ENOUGH_WORDS = 10, 500
_CLEAR_LEAD = 1.5
_WORD_BREAK = re.compile(rb'[\s<>;,"]+')
_UNDECODED = re.compile(r"[\x80-\x9f\ufffd]")
# What Windows-1250 makes of ISO-8859-2's ą, ś, Ś, Ź and Ą.
_GARBLED = re.compile(r"[±¶¦¬ˇ][^\W\d]")
# Two accented capitals, as in RÓŻA, can be valid UTF-8 for a letter of another script.
_UTF_8_BY_CHANCE = re.compile(r"[A-Z][\u0250-\u02af\u04c0-\u07ff]")


@contextmanager
def open_text(file: IO[bytes], encodings: list[str]) -> Iterator[TextIO]:
    start = file.read(2)
    file.seek(0)
    encoding = "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else _encoding_of(file, encodings)
    file.seek(0)
    try:
        with TextIOWrapper(file, encoding) as text:
            yield text
    except UnicodeError:
        known = " or ".join(["UTF-8", *encodings])
        raise BadFileError(f"is not {known} text throughout: name its encoding in `encoding`") from None


def _encoding_of(file: IO[bytes], encodings: list[str]) -> str:
    names, telling = [name for name in encodings if not name.startswith("utf")], set[bytes]()
    for number, words in enumerate(_accented_words(file) if names else ()):
        # Damaged UTF-8 is to be refused, though another encoding would make something of it.
        if not number and 2 * sum(map(_is_utf_8, words)) >= len(words):
            return _UTF_8
        names = [name for name in names if not _UNDECODED.search(b" ".join(words).decode(name, "replace"))]
        telling = {word for word in telling | words if len({word.decode(name, "replace") for name in names}) > 1}
        if len(names) < 2 or len(telling) >= _ENOUGH_WORDS:
            break
    return _choice(sorted(telling), names) if telling else names[0] if names else _UTF_8


def _choice(telling: list[bytes], names: list[str]) -> str:
    sample = b" ".join(telling)
    sound = {text: name for name in names if not _GARBLED.search(text := sample.decode(name, "replace"))}
    if len(sound) == 1:
        return sound.popitem()[1]
    if sound and len(telling) >= _FEWEST_WORDS:
        *_, (runner_up, _), (best, name) = sorted((_likelihood(text, name), name) for text, name in sound.items())
        if best > runner_up * _CLEAR_LEAD:
            return name
    readings = " or ".join(f"{quoted(telling[0].decode(name, 'replace'))} in {name}" for name in names)
    raise BadFileError(f"could be in several encodings, with {readings}: name just one in `encoding`")


def _likelihood(text: str, name: str) -> float:
    """In lower case, since chardet misjudges a till's capitals."""
    sample = text.lower().encode(name, "ignore")
    try:
        return chardet.detect(sample, include_encodings=[name], no_match_encoding=None)["confidence"]
    except ValueError as error:
        raise SettingsError(f"encoding: {error}") from None


def _is_utf_8(word: bytes) -> bool:
    text = word.decode(errors="ignore")
    return text.encode() == word and not _UTF_8_BY_CHANCE.sub("", text).isascii()


def _accented_words(file: IO[bytes]) -> Iterator[set[bytes]]:
    """A block's at a time. These alone tell encodings apart, since an XML declaration may be wrong."""
    rest = b""
    while (block := file.read(_BLOCK)) or rest:
        text = rest[-_BLOCK:] + (block or b" ")
        *words, rest = [b""] if text.isascii() else _WORD_BREAK.split(text)
        if accented := {word for word in words if not word.isascii()}:
            yield accented
