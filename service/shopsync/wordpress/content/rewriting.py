"""Replaces the IDs and URLs in a post's content, so that content from one site (the source) works on another.

A `Resolver` supplies the replacements. An `IdRule` says what the IDs in an attribute name. Rewriting takes linear time.
"""

import re
from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from shopsync.wordpress.content import rules
from shopsync.wordpress.content.blocks import Block, blocks_in
from shopsync.wordpress.content.rules import IdRule, ReferenceKind
from shopsync.wordpress.slugs import slugify

# An HTML attribute with none of these has no reference.
_SIGNS_IN_ATTRIBUTES = ("wp-image-", "wp-att-", "data-", "attachment_", '"/', "'/", "=/", "(/", '"?', "'?")

# WordPress shows at most this many images in a dynamic gallery.
_DYNAMIC_GALLERY_SIZE = 100

_SHORTCODE = re.compile(
    r"\[(?P<escape>\[?)"
    rf"(?:(?P<known>{'|'.join(rules.SHORTCODES)})(?![\w-])(?P<known_attributes>[^\]]*+)"
    r"|(?P<name>[\w-]++)(?P<attributes>\s[^\[\]]*+))"
    r"\](?P<escape_end>\]?)"
)
_SHORTCODE_END = re.compile(r"\[/([\w-]++)\]")
_ATTRIBUTE = re.compile(
    r"""(?P<space>\s?)(?<![\w-])(?P<name>[\w-]++)\s*+=\s*+"""
    r"""(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|(?P<bare>(?:[^\s'"/>]|/(?!>|$))++))"""
)
_TAG_OR_ADDRESS = re.compile(r"""<(?P<tag>[a-z][\w-]*+)\s[^<>]*+>|https?://[^\s"'<>()\[\]]++""", re.IGNORECASE)
# This finds, in an attribute's value, an address with a host, or a relative one that starts a list's member or a url().
_ADDRESS = re.compile(r"""(?:https?://|(?:^|(?<=[\s,('"]))/|^\?)[^\s"'<>()\[\]]*+""", re.IGNORECASE)
_HOLDS_ADDRESSES = re.compile("href|src|url|link|poster|style|action|^data$", re.IGNORECASE)
_IMAGE_CLASS = re.compile(
    r"(?P<before> ?)\b(?P<label>wp-image-|wp-att-|attachment_)(?P<id>\d{1,18})\b(?P<size> size-[\w-]+)?"
)
_ID_LIST = re.compile(r"\s*+\d{1,9}+(?:\s*+,\s*+\d{1,9}+)*+[\s,]*+", re.ASCII)
_MEMBER = re.compile(r"(?<![\s,])([\s,]*+)([^\s,]++)")


class Reference(NamedTuple):
    """An ID that was found in content, with the kind of thing that it names."""

    kind: ReferenceKind
    id: int
    taxonomy: str = ""


class Resolver(Protocol):
    """Tells a `Rewriter` what to put in place of each of the source's IDs and addresses."""

    def own_id(self, reference: Reference) -> int | None:
        """Returns the ID that replaces a source ID, or None if there is no counterpart and the ID must be removed."""

    def attached_images(self, post_id: int) -> list[int]:
        """Returns the source IDs of the images uploaded to a post. A `post_id` of 0 means the post being rewritten."""

    def own_address(self, address: str) -> str:
        """Returns the address to use in place of the source's."""


class _Lost(Enum):
    """Marks a value whose IDs were all removed, and says whether the thing that contains the value must go too."""

    # Only the value is removed.
    VALUE = auto()
    # The object, block or shortcode that holds the value would mean something else without it, and is removed too.
    WITH_HOLDER = auto()


def may_refer(text: str) -> bool:
    """Whether a text may contain an ID or URL. This is a quick test, so True does not prove that there is one."""
    # Single characters are looked for first, since that is much the fastest.
    if "[" in text or "{" in text or (":" in text and ("://" in text or "legacy-widget" in text)):
        return True
    return "=" in text and any(sign in text for sign in _SIGNS_IN_ATTRIBUTES)


class Rewriter:
    """Replaces the IDs and addresses in a text's blocks, shortcodes and HTML tags by what a resolver gives.

    An ID with no replacement is removed. So is its whole block or shortcode, if that would show something else without
    the ID. `exempt` names the plugin blocks and shortcodes whose IDs are left as they are.
    """

    def __init__(self, resolver: Resolver, exempt: Collection[str] = ()) -> None:
        self._resolver = resolver
        self._exempt = exempt
        # This describes for a person each thing that was taken out, such as "gallery ids 12".
        self.taken_out: list[str] = []
        # This is the name of the block, shortcode or tag that is being rewritten.
        self._name = ""
        # These shortcodes have a closing tag somewhere in the text, such as [/tabs].
        self._enclosing: set[str] = set()

    def rewrite(self, text: str) -> str:
        self._enclosing = set(_SHORTCODE_END.findall(text))
        parts, position, last_block = [], 0, ""
        for block in blocks_in(text):
            if block.start < position:  # within one that was taken out
                continue
            parts.append(self._markup(text[position : block.start], last_block))
            if block.name == "gallery" and block.attributes().get("dynamicContent"):
                parts.append(self._markup(self._dynamic_gallery(block, text[block.end : block.block_end])))
                position = block.block_end
                continue
            comment = self._block(block)
            parts.append(comment)
            position, last_block = block.end if comment else block.block_end, block.name
        return "".join([*parts, self._markup(text[position:], last_block)])

    def _block(self, block: Block) -> str:
        """Returns a block's opening comment, rewritten, or an empty text if the whole block must go."""
        self._name = f"wp:{block.name}"
        if self._name in rules.NEVER_COPIED:
            self.taken_out.append(self._name)
            return ""
        attributes = block.attributes()
        own = self._json(block, attributes, (), attributes)
        if isinstance(own, _Lost):
            return ""
        return block.before + block.json + block.after if own == attributes else block.comment_with(own)

    def _dynamic_gallery(self, block: Block, markup: str) -> str:
        """Converts a dynamic gallery block into a shortcode that lists its images by ID.

        Such a block shows the images that were uploaded to its post, newest first unless it says otherwise.
        """
        attributes = block.attributes()
        source = php.as_array(attributes["dynamicContent"])
        order = php.as_array(source.get("args"))
        is_ascending = str(order.get("order")).lower() == "asc"
        uploads = self._resolver.attached_images(0) if source.get("source") == "core/attached-media" else []
        if not (ids := sorted(uploads, reverse=not is_ascending)[:_DYNAMIC_GALLERY_SIZE]):
            self.taken_out.append("wp:gallery")
            return ""
        options = {
            "ids": ",".join(map(str, ids)),
            "columns": php.intval(attributes.get("columns")) or 3,
            "size": slugify(str(attributes.get("sizeSlug", "large"))),
            "link": {"media": "file", "attachment": "post"}.get(str(attributes.get("linkTo")), "none"),
        }
        if order.get("orderBy") == "title":
            options |= {"orderby": "title", "order": "ASC" if is_ascending else "DESC"}
        listed = " ".join(f'{name}="{value}"' for name, value in options.items())
        caption = markup.partition("<!--")[0].strip()
        return f"<!-- wp:shortcode -->[gallery {listed}]{caption}<!-- /wp:shortcode -->"

    def _json(self, block: Block, value: Any, path: tuple[str, ...], holder: Mapping[str, Any]) -> Any:
        """Rewrites the part of a block's attributes at `path`. `holder` is the nearest JSON object around it."""
        if len(path) > php.MAX_NESTING:
            raise UnreadableError(f"a block's attributes are nested more than {php.MAX_NESTING} deep")
        if isinstance(value, dict):
            members = {name: self._json(block, member, (*path, name), value) for name, member in value.items()}
            if any(member is _Lost.WITH_HOLDER for member in members.values()):
                return _Lost.WITH_HOLDER
            return {name: member for name, member in members.items() if member is not _Lost.VALUE}
        if isinstance(value, list):
            items = [self._json(block, item, (*path, ""), holder) for item in value]
            kept = [item for item in items if not isinstance(item, _Lost)]
            return _Lost.WITH_HOLDER if not kept and _Lost.WITH_HOLDER in items else kept
        names = [name for name in path if name]
        if value is None or isinstance(value, bool) or not names:
            return value
        if rule := self._rule_in_block(block, names, str(value), holder):
            own = self._ids(str(value), rule, names[-1], holder)
            if isinstance(own, _Lost) or isinstance(value, str):
                return own
            return value if own == str(value) else int(own)
        return self._text_in_block(value, names[-1]) if isinstance(value, str) else value

    def _rule_in_block(self, block: Block, names: list[str], value: str, holder: Mapping[str, Any]) -> IdRule | None:
        """Returns the rule for the block attribute at the path `names`, or None if the attribute holds no IDs."""
        known = rules.rules_of_block(block.name)
        if known is None:
            # A block with markup of its own still shows that without the ID.
            return self._guess(block.name, names[-1], value, may_go=block.is_void and len(names) == 1)
        rule = known.get(".".join(names)) or known.get(".".join([*names[:-1], "*"]))
        if rule and holder.get("kind") == "taxonomy":  # a menu's link to a term
            return rule._replace(kind=ReferenceKind.TERM, taxonomy_in="type")
        return rule

    def _guess(self, owner: str, attribute: str, value: str, *, may_go: bool) -> IdRule | None:
        """Guesses the `IdRule` for an attribute of the plugin block or shortcode `owner`. None means it holds no IDs.

        `may_go` allows the whole block or shortcode to be removed if none of the attribute's IDs has a replacement.
        """
        if owner in self._exempt or not _ID_LIST.fullmatch(value) or not (rule := rules.guess_rule(attribute)):
            return None
        return rule._replace(is_essential=rule.is_essential and may_go)

    def _text_in_block(self, text: str, attribute: str) -> str:
        """Rewrites a block attribute that holds no IDs of its own, but may hold addresses or markup."""
        if not may_refer(text) and not text.startswith(("/", "?")):
            return text
        if _HOLDS_ADDRESSES.search(attribute) and "<" not in text:
            return self._addresses(text)
        name = self._name
        text, self._name = self._markup(text), name
        return text

    def _ids(self, value: str, rule: IdRule, attribute: str, holder: Mapping[str, Any]) -> str | _Lost:
        """Rewrites a value that is one ID, or several between commas. Anything else, such as a slug, stays."""
        taxonomy = _taxonomy(rule, attribute, holder)
        kept: list[str] = []
        has_lost = False
        for separator, member in _MEMBER.findall(value):
            label = "attachment_" if member.startswith("attachment_") else ""
            is_slug = rule.kind is ReferenceKind.TERM and not member.isdecimal()
            if not is_slug and (source_id := abs(php.intval(member.removeprefix(label)))):
                if not (own := self._own_id(Reference(rule.kind, source_id, taxonomy), attribute)):
                    has_lost = True
                    continue
                member = f"{label}{own}"
            kept.append(separator + member if kept else member)
        if has_lost and not any(php.intval(one.lstrip(", ")) or rule.kind is ReferenceKind.TERM for one in kept):
            return _Lost.WITH_HOLDER if rule.is_essential else _Lost.VALUE
        return "".join(kept) or value

    def _own_id(self, reference: Reference, attribute: str) -> int | None:
        """Returns the resolver's replacement for an ID. If there is none, notes the loss in `taken_out`."""
        own = None if reference.kind is ReferenceKind.OTHER else self._resolver.own_id(reference)
        if not own:
            self.taken_out.append(f"{self._name} {attribute} {reference.id}")
        return own

    def _markup(self, text: str, block: str = "") -> str:
        """Rewrites the shortcodes, tags and addresses in the text between two blocks' opening comments.

        `block` is the name of the block whose opening comment comes just before the text.
        """
        if not may_refer(text):
            return text
        # After the last bracket no shortcode can end, and each that begins there would search all the rest.
        end = text.rfind("]") + 1
        text = _SHORTCODE.sub(self._shortcode, text[:end]) + text[end:]
        return _TAG_OR_ADDRESS.sub(lambda one: self._tag(one, block) if one["tag"] else self._address(one), text)

    def _shortcode(self, found: re.Match[str]) -> str:
        if found["escape"] and found["escape_end"]:
            return found[0]
        self._name = name = found["known"] or found["name"]
        attributes = found["known_attributes"] or found["attributes"] or ""
        values = {one["name"].lower(): _value(one) for one in _ATTRIBUTE.finditer(attributes)}
        own: str | None
        if name in rules.NEVER_COPIED:
            self.taken_out.append(name)
            own = None
        elif name == "gallery" and not any(php.truthy(values.get(key)) for key in ("ids", "include")):
            own = self._gallery_of_a_post(attributes, values)
        else:
            own = self._shortcode_attributes(name, attributes, values)
        return found["escape"] + ("" if own is None else f"[{name}{own}]") + found["escape_end"]

    def _shortcode_attributes(self, name: str, attributes: str, values: Mapping[str, str]) -> str | None:
        """Returns a shortcode's attributes, rewritten, or None if the whole shortcode must go."""
        known, parts, position = rules.SHORTCODES.get(name), list[str](), 0
        for found in _ATTRIBUTE.finditer(attributes):
            attribute, value = found["name"].lower(), _value(found)
            if known is None:
                rule = self._guess(name, attribute, value, may_go=name not in self._enclosing)
            else:
                rule = known.get(attribute)
            if rule:
                if (own := self._ids(value, rule, attribute, values)) is _Lost.WITH_HOLDER:
                    return None
                parts += attributes[position : found.start()], _with_value(found, own)
                position = found.end()
        return "".join([*parts, attributes[position:]])

    def _gallery_of_a_post(self, attributes: str, values: Mapping[str, str]) -> str | None:
        """Adds `ids` to the attributes of a `[gallery]` that lacks them. Returns None if the gallery has no images.

        Such a gallery shows the images attached to a post. On the other site the copied images are attached to no post,
        so they must be listed.
        """
        excluded = {php.intval(member) for _, member in _MEMBER.findall(values.get("exclude", ""))}
        attached = self._resolver.attached_images(abs(php.intval(values.get("id"))))
        shown = [image_id for image_id in attached if image_id not in excluded]
        if values.get("order", "").upper() == "DESC" and "orderby" not in values:
            shown.reverse()
        if not shown:
            self.taken_out.append("gallery")
            return None
        replaced = ("id", "ids", "include", "exclude")
        others = _ATTRIBUTE.sub(lambda found: "" if found["name"].lower() in replaced else found[0], attributes)
        return self._shortcode_attributes("gallery", f' ids="{",".join(map(str, shown))}"{others}', values)

    def _tag(self, tag: re.Match[str], block: str) -> str:
        """Rewrites the IDs and addresses in the attributes of one HTML tag."""
        self._name = tag["tag"].lower()
        values = {one["name"].lower(): _value(one) for one in _ATTRIBUTE.finditer(tag[0])}

        def rewritten(found: re.Match[str]) -> str:
            name, value = found["name"].lower(), _value(found)
            if rule := _rule_in_tag(self._name, name, values):
                return _with_value(found, self._ids(value, rule, name, values))
            if name in ("class", "rel", "id"):
                own = _IMAGE_CLASS.sub(lambda one: self._image_class(one, block), value)
                return _with_value(found, own if own == value else own.strip() or _Lost.VALUE)
            if _HOLDS_ADDRESSES.search(name) or "://" in value:
                return _with_value(found, self._addresses(value))
            return found[0]

        return _ATTRIBUTE.sub(rewritten, tag[0])

    def _image_class(self, found: re.Match[str], block: str) -> str:
        """Rewrites a name that has an image's ID in it, such as the class `wp-image-12`, or removes it."""
        size = found["size"] or ""
        if own := self._own_id(Reference(ReferenceKind.IMAGE_LABEL, int(found["id"])), found["label"].rstrip("-_")):
            return f"{found['before']}{found['label']}{own}{size}"
        # The editor expects a Media & Text block to have the size's class only with an ID.
        return "" if block == "media-text" else size

    def _addresses(self, value: str) -> str:
        return _ADDRESS.sub(self._address, value)

    def _address(self, found: re.Match[str]) -> str:
        address = found[0].rstrip(".,;:!")  # as at the end of a sentence
        return self._resolver.own_address(address) + found[0][len(address) :]


def _taxonomy(rule: IdRule, attribute: str, holder: Mapping[str, Any]) -> str:
    """Returns the taxonomy of an attribute's term IDs: from `rule`, a sibling attribute, or the attribute's name."""
    if rule.kind is not ReferenceKind.TERM or rule.taxonomy:
        return rule.taxonomy
    named = str(holder.get(rule.taxonomy_in, "")) if rule.taxonomy_in else attribute
    # WooCommerce's shortcodes take an attribute with or without its prefix.
    return f"pa_{named.removeprefix('pa_')}" if rule.taxonomy_in == "attribute" else named


def _rule_in_tag(tag: str, attribute: str, values: Mapping[str, str]) -> IdRule | None:
    """Returns the rule for an attribute of an HTML tag, or None if the attribute holds no IDs."""
    if attribute != "data-id":
        return rules.HTML_ATTRIBUTES.get(attribute)
    # The editor notes on a link what it leads to. Any other data-id is some script's own.
    kind = values.get("data-type") if tag == "a" else None
    if tag == "img" or kind == "attachment":
        return IdRule(ReferenceKind.IMAGE_LABEL)
    if not kind or not values["data-id"].isdecimal():
        return None
    return IdRule(ReferenceKind.POST if kind in ("post", "page", "product") else ReferenceKind.OTHER)


def _value(attribute: re.Match[str]) -> str:
    """Returns the value of a matched attribute, without its quotes."""
    return attribute[attribute.lastgroup or 0]


def _with_value(attribute: re.Match[str], value: str | _Lost) -> str:
    """Returns a matched attribute's text with `value` inside the same quotes, or "" if `value` is a `_Lost`."""
    if isinstance(value, _Lost):
        return ""
    start, end = attribute.span(attribute.lastgroup or 0)
    return attribute.string[attribute.start() : start] + value + attribute.string[end : attribute.end()]
