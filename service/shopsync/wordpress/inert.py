"""Keeps text from being run by WordPress, while it looks the same to a shopper.

WordPress runs three things that it finds in content: shortcodes, blocks, and an address that stands alone, which it
embeds. WooCommerce does the same in short descriptions and variations' descriptions, and runs shortcodes in purchase
notes. A page's shortcodes are run after its blocks, and so also in any name or term that one of those blocks prints.

`own` is text that the shop has already, or that its operator wrote. Whatever is in there may go on running.
"""

import html
import re

# Spelled as wp_kses leaves it, so that a text is stored alike by SQL and through REST.
_BRACKET = "&#091;"
_COLON = "&#058;"
# With a word joiner, which can't be seen, for where entities are decoded.
_BROKEN_BRACKET = "[\u2060"

# A bracket before a space or a bare number, as in "[2 pack]", names no shortcode. Any other may, for some plugin.
_SHORTCODE = re.compile(r"\[(?!\u2060|[\d.,]*+[\s\]])[^\[\]]*+\]?")
_ESCAPED_BRACKET = re.compile(r"&(#0*91|#x0*5b|lbrack|lsqb);", re.IGNORECASE)
# wpautop can turn a tag on either side into the edge of a paragraph.
_LONE_ADDRESS = re.compile(r'(?:^|(?<=>))[^\S\n]*+(https?://[^\s<>"]++)(?=[^\S\n]*+(?:$|<(?!/a>)))', re.I | re.M)
_TAG = re.compile(r"<[a-z][^<>]*+>")
_ATTRIBUTE = re.compile(r' ([\w-]++)="[^"]*+"')
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BLOCK_START = re.compile(r"<!--\s+wp:.*(?<!/)-->", re.DOTALL)
_BLOCK_END = re.compile(r"<!--\s+/wp:")


def without_shortcodes(text: str, own: str = "") -> str:
    return _with_brackets_as(_BRACKET, text, _shortcodes_in(own)) if "[" in text else text


def markup_without_shortcodes(markup: str, own: str = "") -> str:
    """`markup` must be sanitised. wp_kses decodes an entity in an attribute, so a bracket there needs another form."""
    if "[" not in markup:
        return markup
    allowed = _shortcodes_in(own)

    def in_attribute(found: re.Match[str]) -> str:
        return _with_brackets_as("%5B" if found[1] in ("href", "src", "cite") else _BROKEN_BRACKET, found[0], allowed)

    markup = _TAG.sub(lambda tag: _ATTRIBUTE.sub(in_attribute, tag[0]), markup)
    return _with_brackets_as(_BRACKET, markup, allowed)


def _shortcodes_in(own: str) -> set[str]:
    return set(map(html.unescape, _SHORTCODE.findall(own)))


def _with_brackets_as(bracket: str, text: str, allowed: set[str]) -> str:
    return _SHORTCODE.sub(
        lambda found: found[0] if html.unescape(found[0]) in allowed else bracket + found[0][1:], text
    )


def with_plain_brackets(text: str) -> str:
    return _ESCAPED_BRACKET.sub("[", text)


def as_local_option(text: str) -> str:
    """An option of a product's own attribute. WooCommerce decodes the entities in those."""
    return _with_brackets_as(_BROKEN_BRACKET, with_plain_brackets(text), set())


def without_embeds(text: str, own: str = "") -> str:
    if "://" not in text:
        return text
    allowed = set(map(html.unescape, _LONE_ADDRESS.findall(own)))
    return _LONE_ADDRESS.sub(
        lambda found: found[0] if html.unescape(found[1]) in allowed else found[0].replace(":", _COLON, 1), text
    )


def without_blocks(markup: str, own: str = "") -> str:
    """Blocks are comments, so those are dropped, and what stands between them stays. `markup` must be sanitised."""
    if "<!--" not in markup:
        return markup
    allowed = set(_COMMENT.findall(own[: own.rfind("-->") + len("-->")]))
    # For each block that is open, whether its start was kept. Its end must share that fate.
    open_blocks: list[bool] = []

    def kept(comment: re.Match[str]) -> str:
        is_kept = comment[0] in allowed
        if _BLOCK_END.match(comment[0]):
            is_kept = bool(open_blocks) and open_blocks.pop() and is_kept
        elif _BLOCK_START.fullmatch(comment[0]):
            open_blocks.append(is_kept)
        return comment[0] if is_kept else ""

    return _COMMENT.sub(kept, markup)
