"""Takes scripts, frames and the like out of a supplier's HTML."""

import re
from collections import defaultdict

import nh3

from shopsync.core.errors import UnreadableError

MAX_TAGS = 20_000
MAX_DEPTH = 500
_MAX_WORDS_IN_A_TAG = 5000
_MAX_COPIED_BYTES = 20 * 2**20
_BYTES_OF_AN_ELEMENT = 100
# A text this short, with no more tags than MAX_DEPTH, is quick whatever it holds.
_SHORT = 20_000
_TAG = re.compile(r"<(/?)([a-z][^\s/<>]*+)[^<>]*+", re.IGNORECASE)
_EMPTY_STYLE = ' style=""'
_EMPTY = frozenset(("br", "img", "hr", "wbr", "col", "area", "input", "meta", "link", "source", "param"))
# These need no end tag: the next of their kind in the same list or table ends them.
_ITEMS = frozenset(("p", "li", "dt", "dd", "tr", "td", "th", "option"))
_CONTAINERS = frozenset(("ul", "ol", "dl", "table"))
# One of these that is left open is copied into each paragraph that follows it.
_FORMATTING = frozenset(
    ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
)

_CLEANER = nh3.Cleaner(
    attributes={**nh3.ALLOWED_ATTRIBUTES, "*": {"class", "style", "title", "lang", "dir"}},
    filter_style_properties={"color", "background-color", "text-align", "font-weight", "font-style", "font-size"},
    link_rel=None,
    strip_comments=False,  # the shop's own blocks are comments
)


def sanitised(text: str) -> str:
    """Removes unsafe markup from HTML. Raises UnreadableError for HTML that would be too costly to parse."""
    if not (tags := text.count("<")):
        return text
    if tags > MAX_TAGS:
        raise UnreadableError(f"has more than {MAX_TAGS:,} HTML tags")
    if tags > MAX_DEPTH or len(text) > _SHORT:
        _check_nesting(text, tags)
    cleaned = _CLEANER.clean(text)
    # WordPress drops a style that nh3 has emptied. Through REST, each run would then find a change and send it again.
    if _EMPTY_STYLE in cleaned:
        return _TAG.sub(lambda tag: tag[0].replace(_EMPTY_STYLE, ""), cleaned)
    return cleaned


def _check_nesting(text: str, tags: int) -> None:
    """Refuses HTML that is nested too deeply, has a huge tag, or leaves too many tags open.

    For each tag, an HTML parser goes through all the open elements, and nh3 has no limit of its own on that work.
    """
    stack: list[str] = []
    unclosed = defaultdict[str, list[str]](list)
    for tag in _TAG.finditer(text):
        name, is_end = tag[2].lower(), bool(tag[1])
        if tag[0].count("=") + tag[0].count(" ") > _MAX_WORDS_IN_A_TAG:
            raise UnreadableError(f"has an HTML tag of more than {_MAX_WORDS_IN_A_TAG:,} words")
        if (is_end or name in _ITEMS) and name in stack:
            position = len(stack) - 1 - stack[::-1].index(name)
            if is_end or _CONTAINERS.isdisjoint(stack[position:]):
                del stack[position:]
        if is_end:
            del unclosed[name][-1:]
        elif name not in _EMPTY:
            stack.append(name)
            if name in _FORMATTING:
                unclosed[name].append(tag[0])
        if len(stack) > MAX_DEPTH:
            raise UnreadableError(f"has HTML that is nested more than {MAX_DEPTH} deep")
    copied = {tag for of_one_name in unclosed.values() for tag in of_one_name}
    if sum(len(tag) + _BYTES_OF_AN_ELEMENT for tag in copied) * tags > _MAX_COPIED_BYTES:
        raise UnreadableError("has too many HTML tags that are never closed")
