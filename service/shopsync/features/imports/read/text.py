"""Decodes a file's bytes as text. One call of chardet chooses the encoding; a file that may be misread is refused."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from itertools import filterfalse
from typing import IO, TextIO

import chardet

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadFileError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16"]
_WORD_BREAKS_TO_SPACES = bytes.maketrans(b'<>;,"', b"     ")
# Control codes and undefined bytes, which show that an encoding does not fit at all.
_NO_TEXT = re.compile("[\x80-\x9f\ufffd]")
# Two accented capitals, as in RÓŻA, can happen to be UTF-8 for one letter of another alphabet.
_UTF_8_BY_CHANCE = re.compile("[A-Z][\u0250-\u07ff]|[\u0250-\u07ff][A-Z]")
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]+)""")
_BLOCK = 2**18
_ENOUGH_WORDS = 2000
# With fewer words that two encodings read differently, chardet is sometimes wrong, however confident it is.
_FEWEST_WORDS = 8


class UnknownEncodingError(BadFileError):
    """A file is neither Unicode nor in an encoding that its import names."""


@contextmanager
def open_text(file: IO[bytes], encoding: str) -> Iterator[TextIO]:
    """Reads a file as text, and leaves it open."""
    text = TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding)
    try:
        yield text
    except UnicodeError as error:
        if getattr(error, "reason", "") in ("unexpected end of data", "truncated data"):
            raise BadFileError("is cut short: it ends in the middle of a letter") from None
        raise BadFileError(f"is not {encoding} text throughout: name its encoding in `encoding`") from None
    finally:
        if not file.closed:
            text.detach()


def declared_encodings(file: IO[bytes]) -> list[str]:
    """Returns the encoding that an XML declaration names, unless there is none or it is Unicode."""
    file.seek(0)
    if declaration := _DECLARATION.match(file.read(200)):
        with suppress(LookupError):
            name = declaration[1].decode().lower()
            if "<".encode(name) == b"<" and not codecs.lookup(name).name.startswith("utf"):
                return [name]
    return []


def encoding_of(file: IO[bytes], named: list[str]) -> str:
    """Returns a file's encoding: UTF-8, UTF-16, or one of `named`, the encodings that the import's settings list."""
    words = accented_words(file)
    sample = b" ".join([*words, b""])
    fitting = fitting_encodings(sample, named)
    # A single name need not be one that chardet knows: it is the answer if the file is not Unicode.
    candidates = [*_UNICODE, *fitting] if len(fitting) > 1 else _UNICODE
    try:
        found = chardet.detect(sample, include_encodings=candidates, no_match_encoding=None)["encoding"]
    except ValueError as error:
        raise SettingsError(f"encoding: {error}") from None
    chosen = codecs.lookup(found).name if found else next(iter(fitting), None)
    if chosen in ("utf-8-sig", "utf-16"):  # the file begins with a BOM that says so
        return chosen.removesuffix("-sig")
    if chosen != "utf-8":
        _refuse_damaged_utf_8(sample)
    if not chosen:
        raise UnknownEncodingError("fits neither UTF-8 nor an encoding that is named: name its encoding in `encoding`")
    chosen = fitting.get(chosen, chosen)
    for other in fitting.values():
        _refuse_if_too_short(words, chosen, other)
    return chosen


def fitting_encodings(sample: bytes, names: list[str]) -> dict[str, str]:
    """Returns those encodings in which a sample is text, each under Python's own name for it."""
    return {codecs.lookup(name).name: name for name in names if not _NO_TEXT.search(sample.decode(name, "replace"))}


def accented_words(file: IO[bytes]) -> Counter[bytes]:
    """Counts a file's words that are not plain ASCII, as the sample by which its encoding is chosen.

    Such words may first appear far into the file.
    """
    file.seek(0)
    accented, unfinished = Counter[bytes](), b""
    while len(accented) < _ENOUGH_WORDS and ((block := file.read(_BLOCK)) or unfinished):
        text = unfinished[-_BLOCK:] + (block or b" ")
        words = [] if text.isascii() else (text := text.translate(_WORD_BREAKS_TO_SPACES)).split()
        unfinished = words.pop() if words and not text[-1:].isspace() else b""
        accented.update(filterfalse(bytes.isascii, words))
    return accented


def _refuse_damaged_utf_8(sample: bytes) -> None:
    """Refuses UTF-8 with a few broken characters. chardet rejects it as UTF-8, but another encoding would garble it."""
    letters = [letter for letter in sample.decode(errors="replace") if not letter.isascii()]
    if 4 * letters.count("\ufffd") <= len(letters):
        raise BadFileError("is UTF-8 text with some letters cut or damaged")


def _refuse_if_too_short(words: Counter[bytes], chosen: str, other: str) -> None:
    """Refuses a file if only a few words differ between two encodings, and those words are plausible in both."""
    differing = [word for word in words if word.decode(chosen, "replace") != word.decode(other, "replace")]
    as_chosen, as_other = (b" ".join(differing).decode(name, "replace") for name in (chosen, other))
    are_few = 0 < sum(words[word] for word in differing) < _FEWEST_WORDS
    if not (are_few and all(letter.isascii() or letter.isalpha() for letter in as_other)):
        return
    if chosen != "utf-8" or _UTF_8_BY_CHANCE.search(as_chosen):
        readings = f"{quoted(as_chosen)} in {chosen} or {quoted(as_other)} in {other}"
        advice = "save it as UTF-8" if chosen == "utf-8" else "name just one in `encoding`"
        raise BadFileError(f"is too short to tell its encoding, with {readings}: {advice}")
