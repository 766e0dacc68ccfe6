"""Keeps WordPress from running code in a text, without changing how the text looks to a shopper.

WordPress runs three things that it finds in content: shortcodes, blocks, and an address that stands alone, which it
embeds. WooCommerce does the same in short descriptions and variations' descriptions, and runs shortcodes in purchase
notes. A page's shortcodes are run after its blocks, and so also in any name or term that one of those blocks prints.

The parameter `own` is trusted text: the shop has it already, or its operator wrote it. A shortcode, block or address
that also occurs in `own` is left as it is, and may go on running.
"""

import html
import re

# These entities are spelled as wp_kses leaves them, so that a text is stored alike by SQL and through REST.
_BRACKET = "&#091;"
_COLON = "&#058;"
# Where entities are decoded, an invisible word joiner after the bracket breaks the shortcode instead.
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
    """Disables the shortcodes in a text, by writing their opening brackets as entities."""
    return _with_brackets_as(_BRACKET, text, _shortcodes_in(own)) if "[" in text else text


def markup_without_shortcodes(markup: str, own: str = "") -> str:
    """Disables the shortcodes in HTML, which must have been sanitised.

    A `[` is normally written as an entity. But wp_kses decodes entities in attributes, so there it is percent-encoded
    in a URL, and otherwise followed by an invisible word joiner (U+2060).
    """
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
    """Replaces the opening bracket of each shortcode that is not in `allowed` by `bracket`."""
    return _SHORTCODE.sub(
        lambda found: found[0] if html.unescape(found[0]) in allowed else bracket + found[0][1:], text
    )


def with_plain_brackets(text: str) -> str:
    """Converts the entities for an opening bracket back into the character."""
    return _ESCAPED_BRACKET.sub("[", text)


def as_local_option(text: str) -> str:
    """Disables shortcodes in an option of a non-global attribute, by putting an invisible U+2060 after each `[`.

    An entity would not do, since WooCommerce decodes the entities in such options.
    """
    return _with_brackets_as(_BROKEN_BRACKET, with_plain_brackets(text), set())


def without_embeds(text: str, own: str = "") -> str:
    """Keeps WordPress from embedding an address that stands alone, by writing its colon as an entity."""
    if "://" not in text:
        return text
    allowed = set(map(html.unescape, _LONE_ADDRESS.findall(own)))
    return _LONE_ADDRESS.sub(
        lambda found: found[0] if html.unescape(found[1]) in allowed else found[0].replace(":", _COLON, 1), text
    )


def without_blocks(markup: str, own: str = "") -> str:
    """Disables the blocks in HTML, which must have been sanitised.

    A block is marked by HTML comments, so the comments are dropped, and the markup between them stays.
    """
    if "<!--" not in markup:
        return markup
    allowed = set(_COMMENT.findall(own[: own.rfind("-->") + len("-->")]))
    # This says for each open block whether its opening comment was kept. Its closing one must be treated alike.
    open_blocks: list[bool] = []

    def kept(comment: re.Match[str]) -> str:
        is_kept = comment[0] in allowed
        if _BLOCK_END.match(comment[0]):
            is_kept = bool(open_blocks) and open_blocks.pop() and is_kept
        elif _BLOCK_START.fullmatch(comment[0]):
            open_blocks.append(is_kept)
        return comment[0] if is_kept else ""

    return _COMMENT.sub(kept, markup)
