"""Lists the paths that XML items have, as a mapping would name them."""

from collections.abc import Iterable, Iterator

from shopsync.features.imports.read.xml_items import Element, local_name

# An element with one of these attributes is one of several that are told apart by it, as `<param name="Colour">` is.
_NAMING_ATTRIBUTES = ("name", "type", "key", "code", "lang")
_HTML_TAGS = {"p", "br", "b", "i", "strong", "em", "ul", "ol", "div", "span", "table", "h1", "h2", "h3"}


def xml_paths_in(items: Iterable[Element]) -> Iterator[str]:
    """Yields the path of each value in these items, as a mapping would name it."""
    for item in items:
        yield from _paths_in(item, "")


def _paths_in(element: Element, start: str, naming_attribute: str = "") -> Iterator[str]:
    yield from (f"{start}@{local_name(name)}" for name in element.attrib if name != naming_attribute)
    for child in element:
        path = start + ":".join(filter(None, [child.prefix, local_name(child.tag)]))
        has_fields = len(child) and not _is_html(child)
        naming = next((name for name in child.attrib if local_name(name).casefold() in _NAMING_ATTRIBUTES), "")
        if naming and "'" not in (label := child.get(naming)) and _has_namesake(child, naming):
            path += f"[@{local_name(naming)}='{label}']"
        else:
            naming = ""
        if has_fields:
            yield from _paths_in(child, f"{path}/", naming)
        else:
            yield path
            yield from (f"{path}/@{local_name(name)}" for name in child.attrib if name != naming)


def _is_html(element: Element) -> bool:
    return bool((element.text or "").strip()) or all(local_name(child.tag) in _HTML_TAGS for child in element)


def _has_namesake(element: Element, naming_attribute: str) -> bool:
    """Whether an element is likely one of several with its tag. A `<param name="…">` is, even where it stands alone."""
    if local_name(naming_attribute).casefold() == "name" and not len(element):
        return bool(element.text)
    neighbours = element.getprevious(), element.getnext()
    return any(one is not None and one.tag == element.tag for one in neighbours)
