"""Reads XML, an item at a time. No entity is expanded, and no other file is opened."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TextIO

from lxml import etree

from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.records import FileRecord, Sheet
from shopsync.formulas.cells import VALUE_SEPARATOR

Element = Any  # the stubs lack much of it

# These limit what lies between one item's end and the next. All of that is in memory, where each tag or attribute takes
# up to 250 bytes.
MAX_GAP = 16 * 2**20
MAX_TAGS_AND_ATTRIBUTES = 500_000
_CHUNK = 2**16
_NAME = r"[^\W\d][\w.-]*"
_PLAIN_PATH = re.compile(rf"({_NAME}/)*@?{_NAME}")
_LOOKS_OUTSIDE = re.compile(r"\.\.|(^|[^\w\]*.)/])/|ancestor|parent::|preceding|following")
_TOO_LONG = f"has an item whose values come to more than {MAX_GAP // 2**20} MiB"
_ENTITIES = "declares XML entities, which are never expanded"


@dataclass(slots=True)
class _Branch:
    """A node in the tree of wanted paths. One walk over an item finds every path, several times faster than XPath."""

    cell: int | None = None
    attributes: dict[str, int] = field(default_factory=dict)
    children: dict[str, "_Branch"] = field(default_factory=dict)


class _Found:
    """One item's values. Their total length is capped, since XPath can return the same text many times over."""

    __slots__ = ("_length", "by_cell")

    def __init__(self) -> None:
        self.by_cell: dict[int, list[str]] = {}
        self._length = 0

    def add(self, cell: int, value: str) -> None:
        self._length += len(value)
        if self._length > MAX_GAP:
            raise BadFileError(_TOO_LONG)
        self.by_cell.setdefault(cell, []).append(value.strip())


def read_xml(stream: TextIO, item: str, paths: Sequence[str], expected: Sequence[str]) -> Sheet:
    """Opens XML as a sheet, with a row for each `item` element and a column for each path."""
    tree, queries = _Branch(), {}
    for cell, path in enumerate(paths):
        if _PLAIN_PATH.fullmatch(path):
            _add_path(tree, path, cell)
        else:
            queries[cell] = _compile(path)

    def records() -> Generator[FileRecord, None, None]:
        keeps_context = any(_LOOKS_OUTSIDE.search(paths[cell]) for cell in queries)
        for element in _items(stream, item, keeps_context=keeps_context):
            found = _Found()
            _walk(element, tree, found)
            for cell, query in queries.items():
                for value in _evaluate(query, element):
                    found.add(cell, value)
            cells = [""] * len(paths)
            for cell, values in found.by_cell.items():
                cells[cell] = VALUE_SEPARATOR.join(filter(None, values))
            if sheet.unseen:
                sheet.unseen.difference_update([paths[cell] for cell in found.by_cell])
            yield FileRecord(element.sourceline, cells)

    sheet = Sheet(list(paths), records(), unseen=set(expected))
    return sheet


def _add_path(branch: _Branch, path: str, cell: int) -> None:
    """Adds a plain path, such as `Price/@currency`, to the tree, as the source of this cell."""
    for name in path.casefold().split("/"):
        if name.startswith("@"):
            branch.attributes[name[1:]] = cell
            return
        branch = branch.children.setdefault(name, _Branch())
    branch.cell = cell


def _compile(path: str) -> etree.XPath:
    try:
        return etree.XPath(path, smart_strings=False, regexp=False)
    except etree.XPathError:
        raise SettingsError(f"{path} is neither a plain path nor XPath") from None


def _evaluate(query: etree.XPath, element: Element) -> Iterable[str]:
    try:
        found: Any = query(element)
    except etree.XPathError as error:
        raise SettingsError(f"the XPath {query.path}: {error}") from None
    if not isinstance(found, list):
        return [f"{found:.15g}" if isinstance(found, float) else str(found)]
    return (one if isinstance(one, str) else _content(one) for one in found)


@lru_cache(maxsize=1024)
def _local_name(tag: object) -> str:
    """A tag's or attribute's name in lower case, without its namespace."""
    return str(tag).rpartition("}")[2].casefold()


def _walk(element: Element, branch: _Branch, found: _Found) -> None:
    """Adds to `found` the values within an element that the branch's paths ask for."""
    if branch.cell is not None:
        found.add(branch.cell, _content(element))
    if branch.attributes:
        for name, value in element.items():
            if (cell := branch.attributes.get(_local_name(name))) is not None:
                found.add(cell, value)
    if not branch.children:
        return
    for child in element:
        if twig := branch.children.get(_local_name(child.tag)):
            if twig.children or twig.attributes or len(child):
                _walk(child, twig, found)
            else:
                found.add(twig.cell or 0, child.text or "")


def _content(element: Element) -> str:
    """An element's text. Elements inside it, as in a description, stay as markup."""
    if not len(element):
        return element.text or ""
    markup, length = [element.text or ""], 0
    for child in element:
        markup.append(etree.tostring(child, encoding="unicode"))  # each with its namespaces again
        length += len(markup[-1])
        if length > MAX_GAP:
            raise BadFileError(_TOO_LONG)
    return "".join(markup)


def _items(stream: TextIO, item: str, *, keeps_context: bool) -> Iterator[Element]:
    """Yields each `item` element as it is parsed, and frees it afterwards.

    With `keeps_context`, the elements around the items stay in the tree, for XPaths that look outside an item.
    """
    parser: Any = etree.XMLPullParser(
        events=("end",),
        tag=f"{{*}}{item}",
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    chunk = stream.read(_CHUNK).lstrip("\ufeff \t\n")
    if not chunk:
        raise BadFileError("is empty")
    if not chunk.startswith("<"):
        raise BadFileError("is not XML")
    if "<!ENTITY" in chunk:
        raise BadFileError(_ENTITIES)
    gap = tags = 0
    is_first = True
    try:
        while chunk:
            parser.feed(chunk.encode())
            gap, tags = gap + len(chunk), tags + chunk.count("<") + chunk.count("=")
            for _, element in parser.read_events():
                if is_first and (dtd := element.getroottree().docinfo.internalDTD) is not None and dtd.entities():
                    raise BadFileError(_ENTITIES)
                gap, tags, is_first = 0, 0, False
                yield element
                if not keeps_context:
                    _forget_what_precedes(element)
                _forget(element)
            if gap > MAX_GAP:
                raise BadFileError(f"has no whole <{item}> within {MAX_GAP // 2**20} MiB")
            if tags > MAX_TAGS_AND_ATTRIBUTES:
                raise BadFileError(f"has no whole <{item}> within {MAX_TAGS_AND_ATTRIBUTES:,} tags and attributes")
            chunk = stream.read(_CHUNK)
    except etree.XMLSyntaxError as error:
        raise BadFileError(f"is not well-formed XML: {error.msg[:200]}") from None
    try:
        parser.close()
    except etree.XMLSyntaxError as error:
        raise BadFileError(f"is cut short: it ends on line {error.lineno}, inside an element") from None


def _forget(element: Element) -> None:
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
