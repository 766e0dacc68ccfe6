"""Prepares XML text for the parser: takes its DTD out, and writes its entities as the characters that they stand for.

The parser never sees a DTD, so it can't be led to open another file, or to expand an entity without end.
"""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import TextIO

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError

# This limits what lies between one item's end and the next, all of which is in memory.
MAX_GAP = 16 * 2**20
MAX_PROLOG = 2**20
MAX_ENTITY_LENGTH = 1000
# All the uses of a file's own entities may come to this many characters.
MAX_EXPANSION = 16 * 2**20
_CHUNK = 2**16
_CDATA_START, _CDATA_END = "<![CDATA[", "]]>"
_COMMENT_OR_INSTRUCTION = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_LITERAL = r""""[^"]*+"|'[^']*+'"""
_MISCELLANY = rf"(?:\s++|{_COMMENT_OR_INSTRUCTION})*+"
_DECLARATIONS = rf"""\[(?:{_COMMENT_OR_INSTRUCTION}|{_LITERAL}|[^\]"'])*+\]"""
_DTD = rf"""<!DOCTYPE(?:{_LITERAL}|[^\[>"'])*+(?:{_DECLARATIONS})?\s*+>"""
# This matches all that stands before the root element.
_PROLOG = re.compile(rf"{_MISCELLANY}(?P<dtd>{_DTD})?{_MISCELLANY}(?=<[^!?])", re.DOTALL)
_ENTITY = re.compile(rf"{_COMMENT_OR_INSTRUCTION}|<!ENTITY\s++([^\s%]++)\s++({_LITERAL})?", re.DOTALL)
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([^\W\d][\w.:-]{0,99}+);")
_CDATA_OR_REFERENCE = re.compile(rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|{_REFERENCE.pattern}", re.DOTALL)


def xml_chunks(stream: TextIO) -> Iterator[str]:
    """Yields a file's text in pieces, without its DTD, and with its entities expanded."""
    start = stream.read(MAX_PROLOG).lstrip("\ufeff \t\n")
    if not (prolog := _PROLOG.match(start)):
        raise BadFileError(f"is cut short, or has no XML element within its first {MAX_PROLOG // 2**20} MiB")
    entities = _Entities(prolog["dtd"] or "")
    # Only its line breaks are kept of the prolog, so that lines keep their numbers.
    start = "\n" * prolog[0].count("\n") + start[prolog.end() :]
    is_in_cdata = False
    for piece in _pieces(start, stream):
        reopened = _CDATA_START if is_in_cdata else ""
        text = reopened + piece
        is_in_cdata = text.rfind(_CDATA_START) > text.rfind(_CDATA_END)
        if _REFERENCE.search(piece):
            piece = entities.expanded(text).removeprefix(reopened)
        yield from _chunks(piece)


def _chunks(text: str) -> Iterator[str]:
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def _pieces(start: str, stream: TextIO) -> Iterator[str]:
    """Yields the text in pieces that end with `>`, so that no entity or CDATA mark is split between two."""
    rest, chunk = "", start
    while chunk:
        head, found, tail = chunk.rpartition(">")
        if found:
            yield rest + head + found
            rest = ""
        rest += tail
        if len(rest) > MAX_GAP:
            raise BadFileError(f"has a text of more than {MAX_GAP // 2**20} MiB")
        chunk = stream.read(_CHUNK)
    yield rest


class _Entities:
    """The entities that a file may use: those of its DTD, and HTML's."""

    def __init__(self, dtd: str) -> None:
        # The first declaration of a name counts. One that stands for another file has no text.
        self._declared = {name: literal[1:-1] if literal else None for name, literal in reversed(_ENTITY.findall(dtd))}
        self._added = 0

    def expanded(self, text: str) -> str:
        """Expands the entities outside CDATA. An unknown one is left for the parser to refuse."""
        return _CDATA_OR_REFERENCE.sub(self._expand, text)

    def _expand(self, found: re.Match[str]) -> str:
        if not (name := found[1]):
            return found[0]
        if name not in self._declared:
            return _html_entity(found)
        value = _plain_value(name, self._declared[name])
        self._added += len(value)
        if self._added > MAX_EXPANSION:
            raise BadFileError(f"has entities that come to more than {MAX_EXPANSION // 2**20} MiB")
        return value


def _plain_value(name: str, value: str | None) -> str:
    """Returns a declared entity's text, fit for an element or an attribute. `value` is None for another file."""
    if value is None or len(value) > MAX_ENTITY_LENGTH or "<" in value or _REFERENCE.search(value):
        raise BadFileError(
            f"uses the entity {quoted(name)}, which is not plain text of up to {MAX_ENTITY_LENGTH:,} characters:"
            " other entities are never expanded"
        )
    return value.replace('"', "&quot;").replace("'", "&apos;")


def _html_entity(reference: re.Match[str]) -> str:
    """Writes one of HTML's entities, such as `&nbsp;`, by number."""
    return "".join(f"&#{ord(letter)};" for letter in html5.get(f"{reference[1]};", "")) or reference[0]
