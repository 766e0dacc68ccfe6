"""Finds the values at paths in an XML item. A name matches in any namespace, unless the path gives a prefix."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from lxml import etree

from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.items import ITSELF
from shopsync.features.imports.read.xml_items import NAME, PREFIXED_NAME, Element, local_name
from shopsync.features.imports.read.xml_text import MAX_GAP
from shopsync.formulas.cells import VALUE_SEPARATOR

_STEP = re.compile(rf"""(?:({NAME}):)?({NAME})(?:\[@({NAME}) *= *(?:'([^']*)'|"([^"]*)")\])?""")
_PLAIN_PATH = re.compile(rf"(?P<steps>(?:{_STEP.pattern}(?:/(?!$)|$))*)(?:@(?P<attribute>{NAME}))?")
_LOOKS_OUTSIDE = re.compile(r"\.\.|(^|[^\w\]*.)/])/|ancestor|parent::|preceding|following")
_XPATH_TOKEN = re.compile(
    rf"""(?P<value>"[^"]*"|'[^']*'|[\d.]+|[\])])|(?P<name>(?>{PREFIXED_NAME})|\*)(?P<call>\s*(?:\(|::))?|\S"""
)
_TOO_LONG = f"has an item whose values come to more than {MAX_GAP // 2**20} MiB"

# Elements and texts, each with the position of the path that leads to it.
_Found = list[tuple[int, Element]]


class XmlSyntax:
    """Follows plain paths, such as `Price/@currency` and `param[@name='Colour']`, and any other XPath. See `Syntax`."""

    separator = "/"

    def cell_reader(self, paths: Sequence[str]) -> Callable[[Element], dict[int, str]]:
        search = _searcher(paths)

        def read(element: Element) -> dict[int, str]:
            cells: dict[int, list[str]] = {}
            length = 0
            for cell, node in search(element):
                text = node if isinstance(node, str) else _content(node)
                length += len(text)
                if length > MAX_GAP:  # XPath can give the same text many times over
                    raise BadFileError(_TOO_LONG)
                cells.setdefault(cell, []).append(text.strip())
            return {cell: VALUE_SEPARATOR.join(filter(None, texts)) for cell, texts in cells.items()}

        return read

    def node_finder(self, path: str) -> Callable[[Element], list[Element]]:
        search = _searcher([path])
        return lambda element: [node for _, node in search(element) if not isinstance(node, str)]

    def line_of(self, node: Element) -> int | None:
        line: int | None = node.sourceline
        return line


def looks_outside(path: str) -> bool:
    """Whether a path may lead out of its item, as `../Name` does."""
    return not _PLAIN_PATH.fullmatch(path) and bool(_LOOKS_OUTSIDE.search(path))


@dataclass(slots=True)
class _Branch:
    """A node in the tree of wanted paths. One walk over an item finds every path, several times faster than XPath."""

    cells: list[int] = field(default_factory=list)
    attributes: dict[str, list[int]] = field(default_factory=dict)
    # By local name.
    children: dict[str, "_Branch"] = field(default_factory=dict)
    # These go on from the same element, if it has a prefix, or an attribute with a value.
    by_prefix: dict[str, "_Branch"] = field(default_factory=dict)
    by_attribute: dict[tuple[str, str], "_Branch"] = field(default_factory=dict)
    is_leaf: bool = True

    def add(self, cell: int, steps: str, attribute: str | None) -> None:
        branch = self
        for prefix, name, tested, *quoted in _STEP.findall(steps):
            branch = branch._grow(branch.children, name.casefold())
            if prefix:
                branch = branch._grow(branch.by_prefix, prefix.casefold())
            if tested:
                branch = branch._grow(branch.by_attribute, (tested.casefold(), "".join(quoted)))
        if attribute:
            branch.is_leaf = False
            branch.attributes.setdefault(attribute.casefold(), []).append(cell)
        else:
            branch.cells.append(cell)

    def _grow(self, branches: dict[Any, "_Branch"], key: object) -> "_Branch":
        self.is_leaf = False
        return branches.setdefault(key, _Branch())

    def walk(self, element: Element, found: _Found) -> None:
        """Adds to `found` what this branch's paths lead to from an element."""
        for cell in self.cells:
            found.append((cell, element))
        if self.is_leaf:
            return
        if self.by_prefix and (branch := self.by_prefix.get((element.prefix or "").casefold())):
            branch.walk(element, found)
        if self.attributes or self.by_attribute:
            for name, value in element.items():
                folded = _folded_name(name)
                if folded in self.attributes:
                    found += [(cell, value) for cell in self.attributes[folded]]
                if branch := self.by_attribute.get((folded, value)):
                    branch.walk(element, found)
        if self.children:
            for child in element:
                if branch := self.children.get(_folded_name(child.tag)):
                    branch.walk(child, found)


def _searcher(paths: Sequence[str]) -> Callable[[Element], _Found]:
    """Makes the function that finds what each path leads to from an element."""
    tree, queries = _Branch(), {}
    for cell, path in enumerate(paths):
        if plain := _PLAIN_PATH.fullmatch("" if path == ITSELF else path):
            tree.add(cell, plain["steps"], plain["attribute"])
        else:
            queries[cell] = _compile(path)

    def search(element: Element) -> _Found:
        found: _Found = []
        tree.walk(element, found)
        for cell, query in queries.items():
            try:
                found += [(cell, node) for node in _as_nodes(query(element))]
            except etree.XPathError as error:
                raise SettingsError(f"the XPath {paths[cell]}: {error}") from None
        return found

    return search


def _compile(path: str) -> etree.XPath:
    try:
        return etree.XPath(_without_namespaces(path), smart_strings=False, regexp=False)
    except etree.XPathError:
        raise SettingsError(f"{path} is neither a plain path nor XPath") from None


def _without_namespaces(path: str) -> str:
    """Rewrites an XPath to compare names as the file writes them: `price` becomes `*[local-name()='price']`.

    As in XPath's grammar, a name or `*` that follows an operand is an operator, such as `and`.
    """
    follows_operand = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal follows_operand
        name = token["name"]
        is_node = bool(name) and not (token["call"] or follows_operand)
        follows_operand = is_node or bool(token["value"])
        if not is_node or name == "*":
            return token[0]
        return f"*[name()='{name}']" if ":" in name else f"*[local-name()='{name}']"

    return _XPATH_TOKEN.sub(rewrite, path)


def _as_nodes(result: Any) -> Iterable[Element]:
    if isinstance(result, list):
        return result
    return [f"{result:.15g}" if isinstance(result, float) else str(result)]


@lru_cache(maxsize=1024)
def _folded_name(tag: str) -> str:
    return local_name(tag).casefold()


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
