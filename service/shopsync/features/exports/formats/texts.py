"""Makes plain text of a shop's HTML, and fits text and addresses into XML."""

import html
import re
from urllib.parse import quote

_TAG_END = r'(?:"[^"<]*+"|[^<>])*+>'
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|template)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
# These tags stand within a line of text. Any other parts the words on its two sides.
_INLINE_TAG = re.compile(
    rf"</?(?:a|abbr|b|code|del|em|font|i|ins|mark|s|small|span|strong|sub|sup|u)\b{_TAG_END}", re.I
)
_TAG = re.compile(rf"<[/!?]?[a-zA-Z]{_TAG_END}")
_SHORTCODE = re.compile(r"\[/?([a-z][\w-]*+)([\s/][^\[\]]*+)?\]")
_CLOSING_SHORTCODE = re.compile(r"\[/([a-z][\w-]*+)\]")
# What these enclose is an address or code, and no text.
_SHORTCODE_WITH_DATA = re.compile(r"\[(embed|video|audio|vc_raw_html|vc_raw_js)\b[^\[\]]*+\][^\[]*+\[/\1\]")
_BARE_SHORTCODES = frozenset(("gallery", "playlist", "products", "video", "audio"))
_TO_SPACES = bytes.maketrans(b"\t\n\x0b\x0c\r", b"     ")
_CONTROL_CHARACTERS = bytes([*range(9), *range(14, 32), 127])
_SPACES = re.compile("  +")
_NOT_IN_ADDRESS = re.compile(r"[^!#-;=?-\[\]_a-z~]")


def plain_line(markup: str) -> str:
    """Returns the words that a visitor sees of some HTML, on one line."""
    if "<" in markup:
        markup = markup.replace("<p>", " ").replace("</p>", " ")  # often all that there is, and quicker than a pattern
    if "<" in markup:
        markup = _TAG.sub(" ", _INLINE_TAG.sub("", _UNSEEN.sub("", markup)))
    if "&" in markup:
        markup = html.unescape(markup)
    if not markup.isascii():
        markup = markup.replace("\xa0", " ").replace("\ufffe", "").replace("\uffff", "")  # XML forbids the last two
    text = markup.encode().translate(_TO_SPACES, _CONTROL_CHARACTERS).strip().decode()
    return _SPACES.sub(" ", text) if "  " in text else text


def plain_description(markup: str) -> str:
    """Returns the words of a description, without its shortcodes. Brackets such as "[2 pack]" or "[new]" stay."""
    if "[" in markup:
        closed = set(_CLOSING_SHORTCODE.findall(markup))

        def without_shortcode(found: re.Match[str]) -> str:
            name, rest = found[1], found[2] or ""
            is_shortcode = name in closed or name in _BARE_SHORTCODES or "_" in name or "=" in rest
            return " " if is_shortcode or rest.endswith("/") else found[0]

        markup = _SHORTCODE.sub(without_shortcode, _SHORTCODE_WITH_DATA.sub(" ", markup))
    return plain_line(markup)


def xml_text(text: str, longest: int) -> str:
    """Escapes plain text for XML, after cutting it to `longest` characters, between two words if it can."""
    if len(text) > longest:
        start = text[: longest + 1].rpartition(" ")[0]
        text = start if len(start) > longest // 2 else text[:longest]
    if "&" in text or "<" in text or ">" in text:
        return html.escape(text, quote=False)
    return text


def web_address(address: str) -> str:
    """Percent-encodes what an address may not hold, such as spaces and Greek letters. Gives "" if it is not HTTP."""
    if not address.startswith(("https://", "http://")):
        return ""
    if not _NOT_IN_ADDRESS.search(address):
        return address
    scheme, _, host, *rest = address.split("/", 3)
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return ""
    return quote("/".join((scheme, "", host, *rest)), safe="%!#$&'()*+,/:;=?@[]")
