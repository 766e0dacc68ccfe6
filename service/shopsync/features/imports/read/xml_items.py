"""Parses XML an item at a time, in constant memory."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from lxml import etree

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.xml_text import MAX_GAP, xml_chunks

Element = Any  # the stubs lack much of it

# Like MAX_GAP, this limits what lies between two items' ends. Each tag or attribute takes up to 250 bytes.
MAX_TAGS_AND_ATTRIBUTES = 500_000
NAME = r"[^\W\d][\w.-]*"
PREFIXED_NAME = rf"(?:{NAME}:)?{NAME}"
_ITEM = re.compile(rf"(?:{PREFIXED_NAME}/)*{PREFIXED_NAME}")


def local_name(tag: str) -> str:
    """A tag's or attribute's name without its namespace."""
    return tag.rpartition("}")[2]


def new_parser(**options: Any) -> Any:
    return etree.XMLPullParser(encoding="utf-8", remove_comments=True, remove_pis=True, **options)


def feed(parser: Any, chunk: str) -> None:
    try:
        parser.feed(chunk.encode())
    except etree.XMLSyntaxError as error:
        raise _malformed(error) from None


def finish(parser: Any) -> None:
    """Tells the parser that the file has ended. Raises BadFileError if it should not have."""
    try:
        parser.close()
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE:  # type: ignore[attr-defined]
            raise _malformed(error) from None
        raise BadFileError(f"is cut short: it ends on line {error.lineno}, inside an element") from None


def _malformed(error: etree.XMLSyntaxError) -> BadFileError:
    return BadFileError(f"is not well-formed XML: {error.msg[:200]}")


def xml_items(stream: TextIO, item: str, *, keeps_context: bool = False) -> Iterator[Element]:
    """Yields each `item` element as it is parsed, and frees it afterwards. `offers/offer` names its parent too.

    With `keeps_context`, the elements around the items stay in the tree, for XPaths that look outside an item.
    """
    for _, element in xml_elements(stream, [item], keeps_context=keeps_context):
        yield element


def xml_side_items(stream: TextIO, side: str, item: str) -> Iterator[Element]:
    """Yields the `side` elements that lie outside any `item`. It stops at the first item that follows them."""
    has_begun = False
    item_steps = _steps(item)
    for name, element in xml_elements(stream, [item, side]):
        if name == item:
            if has_begun:
                return
        elif not any(_is_at(ancestor, item_steps) for ancestor in element.iterancestors()):
            has_begun = True
            yield element


def xml_elements(stream: TextIO, names: list[str], *, keeps_context: bool = False) -> Iterator[tuple[str, Element]]:
    """Yields each element that has one of the names, with that name."""
    wanted = {name: _steps(name) for name in names}
    parser = new_parser(events=("end",), tag=[f"{{*}}{steps[-1]}" for steps in wanted.values()])
    # The parser gives only elements that have a wanted tag, so a single tag needs no second look.
    only = names[0] if list(map(len, wanted.values())) == [1] else None
    gap = tags = 0
    for chunk in xml_chunks(stream):
        feed(parser, chunk)
        gap, tags = gap + len(chunk), tags + count_tags(chunk)
        for _, element in parser.read_events():
            if name := only or next((name for name, steps in wanted.items() if _is_at(element, steps)), None):
                gap = tags = 0
                yield name, element
                if not keeps_context:
                    _forget_what_precedes(element)
                forget(element)
        if gap > MAX_GAP:
            raise BadFileError(f"has no whole <{names[0]}> within {MAX_GAP // 2**20} MiB")
        if tags > MAX_TAGS_AND_ATTRIBUTES:
            raise BadFileError(f"has no whole <{names[0]}> within {MAX_TAGS_AND_ATTRIBUTES:,} tags and attributes")
    finish(parser)


def count_tags(chunk: str) -> int:
    """Counts the tags and attributes in a piece of XML, or a few more."""
    return chunk.count("<") + chunk.count("=")


def _steps(item: str) -> list[str]:
    if not _ITEM.fullmatch(item):
        raise BadFileError(f"is XML, so `item` must name an element, which {quoted(item)} does not")
    return [step.rpartition(":")[2] for step in item.split("/")]


def _is_at(element: Element, steps: list[str]) -> bool:
    """Whether an element has the last of these names, its parent the one before, and so on."""
    for name in reversed(steps):
        if element is None or local_name(element.tag) != name:
            return False
        element = element.getparent()
    return True


def forget(element: Element) -> None:
    """Removes an element from the parsed tree, which would otherwise grow to hold the whole file."""
    parent = element.getparent()
    if parent is not None:
        element.clear()  # first, since lxml takes quadratic time to remove elements that have a namespace
        parent.remove(element)
        parent.text = None


def _forget_what_precedes(element: Element) -> None:
    """Removes the elements that come before an item from the parsed tree, unless the item is nested in another item."""
    ancestors = list(element.iterancestors())
    if all(ancestor.tag != element.tag for ancestor in ancestors):
        for child, parent in zip([element, *ancestors], ancestors, strict=False):
            while (previous := child.getprevious()) is not None:
                previous.clear()
                parent.remove(previous)
