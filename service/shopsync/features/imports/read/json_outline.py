"""Tells which list of a JSON file holds its items. It judges by an excerpt: the file with its long lists cut short."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from shopsync.features.imports.faults import BadFileError, listed
from shopsync.features.imports.read.item_choice import (
    MOST_CANDIDATES,
    SAMPLED_ITEMS,
    Candidate,
    Path,
    choose_item,
    count_found,
)
from shopsync.features.imports.read.items import ITSELF
from shopsync.features.imports.read.json_paths import EVERY_KEY, JsonSyntax, Keyed, members_in
from shopsync.features.imports.read.json_text import TOO_LONG, JsonText
from shopsync.features.imports.read.replies import complaint

# An excerpt keeps about this many characters of a list, and of the whole file.
_KEPT_OF_A_LIST, _KEPT_IN_ALL = 2**18, 2**22
_USUAL_LISTS = {"products", "product", "items", "offers", "articles", "data", "rows", "records", "results"}
_USUAL_FIELDS = {"sku", "gtin", "ean", "price"}
# GraphQL wraps each member of a list: {"edges": [{"node": …}]}.
_GRAPHQL_LIST = ("edges", "node")
# An object with this many similar members is a list by keys, as is a shorter one whose keys have digits.
_MANY_KEYS = 10


def find_json_item(stream: TextIO, needed: Sequence[str]) -> str:
    """Returns the value for `item` that suits a file: the list that has the needed paths, or looks like products."""
    top = _Excerpt(JsonText(stream)).top_values()
    groups, lists = _objects_by_path(top)
    read, candidates = JsonSyntax().cell_reader(needed), []
    for path, nodes in groups.items():
        found = count_found(read, nodes)
        candidates.append(Candidate(".".join(path) or ITSELF, path, found, _likeness(path, groups, lists)))
    item = choose_item(candidates, needed)
    has_items = item and (needed or lists)
    if not has_items and len(top) == 1 and (said := complaint(json.dumps(top[0]).encode())):
        raise BadFileError(f"is an error reply: {said}")
    if not item and not lists:
        raise BadFileError("is JSON with no list of objects")
    if not item:
        named = listed([one.item for one in candidates if one.path in lists])
        raise BadFileError(f"is JSON with no list that has the import's columns; its lists are at {named}")
    return item


class _Excerpt:
    """Decodes the first members of each long list or object, and passes over the others."""

    def __init__(self, text: JsonText) -> None:
        self._text = text
        self._length = 0

    def top_values(self) -> list[Any]:
        """Returns the file's outermost value, or its first lines."""
        values: list[Any] = []
        while self._text.peek() and len(values) < SAMPLED_ITEMS and self._length < _KEPT_IN_ALL:
            values.append(self._value())
        return values

    def _value(self) -> Any:
        text = self._text
        opening, start = text.peek(), text.offset
        if (value := text.short_value()) is not TOO_LONG:
            self._length += text.offset - start
            return value
        is_list, members = opening == "[", list[tuple[str, Any]]()
        most = min(self._length + _KEPT_OF_A_LIST, _KEPT_IN_ALL) if is_list else _KEPT_IN_ALL
        for key in text.members():
            if len(members) < SAMPLED_ITEMS and self._length < most:
                members.append((key, self._value()))
            else:
                text.skip()
        return [member for _, member in members] if is_list else dict(members)


def _objects_by_path(top: list[Any]) -> tuple[dict[Path, list[Any]], set[Path]]:
    """Returns the first objects at each path, and the paths at which they are members of a list."""
    groups, lists = defaultdict[Path, list[Any]](list), set[Path]()
    # Several outermost values are lines, which count as a list.
    level: list[tuple[Path, Any]] = [((), top[0] if len(top) == 1 else top)]
    while level:
        deeper: list[tuple[Path, Any]] = []
        for path, value in level:
            for node in _objects_in(value):
                members: list[Any]
                if _is_list_by_keys(node):
                    where, members = (*path, EVERY_KEY), [Keyed(*pair) for pair in node.items()]
                else:
                    where, members = path, [node]
                if where not in groups and len(groups) >= MOST_CANDIDATES:
                    continue
                # A lone object with a product's fields is a list of one, as JSON lines with one line are.
                if _is_list(path, value) or where != path or _USUAL_FIELDS.intersection(map(str.casefold, node)):
                    lists.add(where)
                for member in members[: SAMPLED_ITEMS - len(groups[where])]:
                    groups[where].append(member)
                    deeper += [((*where, key), inner) for key, inner in _fields(member).items()]
        level = deeper
    return groups, lists


def _is_list(path: Path, value: Any) -> bool:
    """Whether a value is a list of items. In GraphQL, that is true of the nodes and not of the edges around them."""
    return path[-2:] == _GRAPHQL_LIST or (isinstance(value, list) and path[-1:] != _GRAPHQL_LIST[:1])


def _objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """Yields the objects that a value is or lists, also in a list of lists."""
    for member in members_in(value):
        yield from (one for one in members_in(member) if isinstance(one, dict))


def _fields(node: Any) -> dict[str, Any]:
    fields: dict[str, Any] = node.value if isinstance(node, Keyed) else node
    return fields


def _is_list_by_keys(node: dict[str, Any]) -> bool:
    """Whether an object is a list of objects by their codes, such as {"A1": {"price": 1}, "A2": {"price": 2}}."""
    if not node or not all(isinstance(member, dict) for member in node.values()):
        return False
    return len(node) >= _MANY_KEYS or all(any(map(str.isdigit, key)) for key in node)


def _likeness(path: Path, groups: dict[Path, list[Any]], lists: set[Path]) -> tuple[int, ...]:
    """Ranks a path as the place of products: by its name, as a list that lies in no other, and by its fields."""
    name = next((step.casefold() for step in reversed(path) if step not in (EVERY_KEY, *_GRAPHQL_LIST)), "")
    is_outermost_list = path in lists and not any(path[:length] in lists for length in range(len(path)))
    fields = {key.casefold() for node in groups[path] for key in _fields(node)}
    is_usual = name in _USUAL_LISTS or not fields.isdisjoint(_USUAL_FIELDS)
    return name == "products" and path in lists, is_outermost_list, is_usual, len(fields)
