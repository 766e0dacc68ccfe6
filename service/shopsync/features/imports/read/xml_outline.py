"""Tells from the beginning of an XML file which element is its item."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TextIO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.item_choice import (
    MOST_CANDIDATES,
    SAMPLED_ITEMS,
    Candidate,
    Path,
    choose_item,
    count_found,
)
from shopsync.features.imports.read.xml_items import (
    MAX_TAGS_AND_ATTRIBUTES,
    Element,
    count_tags,
    feed,
    finish,
    forget,
    local_name,
    new_parser,
)
from shopsync.features.imports.read.xml_paths import XmlSyntax
from shopsync.features.imports.read.xml_text import MAX_GAP, xml_chunks

_MOST_KEPT_ELEMENTS = 100_000
_USUAL_ITEMS = {"item", "product", "offer", "entry", "shopitem", "article", "record", "row"}
_FEWEST_FIELDS_OF_A_USUAL_ITEM = 3


def find_xml_item(stream: TextIO, needed: Sequence[str]) -> str:
    """Returns the value for `item` that suits a file: the element with the needed paths, or one like a product."""
    groups = _elements_by_path(_excerpt(stream))
    read, candidates = XmlSyntax().cell_reader(needed), []
    for path, elements in groups.items():
        sample = elements[:SAMPLED_ITEMS]
        fields = {name for element in sample for name in (*element.keys(), *(child.tag for child in element))}
        is_usual = path[-1].casefold() in _USUAL_ITEMS and len(fields) >= _FEWEST_FIELDS_OF_A_USUAL_ITEM
        is_outermost_list = len(elements) > 1 and len(groups.get(path[:-1], ())) == 1
        likeness = is_usual, is_outermost_list and len(fields) > 1, len(fields) * min(len(elements), 2)
        candidates.append(Candidate(_shortest_name(path, groups), path, count_found(read, sample), likeness))
    if not (item := choose_item(candidates, needed)):
        raise BadFileError("is XML with no element that has the import's columns: name the one for a row in `item`")
    return item


def _excerpt(stream: TextIO) -> Element:
    """Parses as much of a file as may come before its first item, and keeps the first members of each long list."""
    parser, root = new_parser(events=("start",)), None
    length = tags = kept = 0
    for chunk in xml_chunks(stream):
        feed(parser, chunk)
        started = [element for _, element in parser.read_events()]
        root = started[0] if root is None and started else root
        length, tags, kept = length + len(chunk), tags + count_tags(chunk), kept + len(started)
        open_elements = list(started[-1].iterancestors()) if started else []
        for parent in open_elements:
            for surplus in parent[SAMPLED_ITEMS:-1]:
                kept -= sum(1 for _ in surplus.iter())
                forget(surplus)
        if length > MAX_GAP or tags > MAX_TAGS_AND_ATTRIBUTES or kept > _MOST_KEPT_ELEMENTS:
            break
    else:
        finish(parser)
    if root is None:
        raise BadFileError(f"has no whole tag within {MAX_GAP // 2**20} MiB")
    return root


def _elements_by_path(root: Element) -> dict[Path, list[Element]]:
    """Returns the elements that have attributes or children, by their path."""
    groups = defaultdict[Path, list[Element]](list)
    level: list[tuple[Path, Element]] = [((local_name(root.tag),), root)]
    while level and len(groups) < MOST_CANDIDATES:
        for path, element in level:
            if path in groups or len(groups) < MOST_CANDIDATES:
                groups[path].append(element)
        children = ((path, child) for path, element in level for child in element if len(child) or child.attrib)
        level = [((*path, local_name(child.tag)), child) for path, child in children]
    return groups


def _shortest_name(path: Path, groups: dict[Path, list[Element]]) -> str:
    """Names an element by itself, or with its parent if the file has that name elsewhere too."""
    namesakes = groups[path[:1]][0].iter(f"{{*}}{path[-1]}")
    parents = {local_name(parent.tag) for one in namesakes if (parent := one.getparent()) is not None}
    return "/".join(path[-2:]) if parents - set(path[-2:-1]) else path[-1]
