"""Replaces each block that refers to a synced pattern (a reusable block) with that pattern's content."""

import html
import re
from collections.abc import Mapping
from typing import Any

from shopsync.wordpress import php
from shopsync.wordpress.content.blocks import Block, blocks_in

MAX_DEPTH = 8
# This limits the total length of the patterns in one text, each counted as often as it is used.
MAX_LENGTH = 1_000_000

# A use of a pattern may override these attributes of these blocks. Each has the HTML tag that shows it, and the
# attribute of that tag, where None stands for the tag's content.
_OVERRIDABLE: dict[str, dict[str, tuple[str, str | None]]] = {
    "paragraph": {"content": ("p", None)},
    "heading": {"content": ("h[1-6]", None)},
    "list-item": {"content": ("li", None)},
    "button": {"text": ("a|button", None), "url": ("a", "href"), "linkTarget": ("a", "target"), "rel": ("a", "rel")},
    "image": {"url": ("img", "src"), "alt": ("img", "alt"), "title": ("img", "title"), "caption": ("figcaption", None)},
}
# WordPress shows what an unknown block holds, but leaves it out of an automatic excerpt, as it does with a pattern.
_WRAPPER = "<!-- wp:shopsync/pattern -->{}<!-- /wp:shopsync/pattern -->"
_IMAGE_CLASS = re.compile(r"\bwp-image-\d+")


class PatternExpansion:
    """A text with its synced patterns expanded. The result is in `text`.

    `patterns` has the content of the public patterns, by ID. A pattern is left out if it is not in `patterns`, if it
    includes itself, or if it would exceed `MAX_DEPTH` or `MAX_LENGTH`.
    """

    def __init__(self, text: str, patterns: Mapping[int, str]) -> None:
        self._patterns = patterns
        self._length_left = MAX_LENGTH
        # These are the IDs of every pattern that was looked for, and of those that were left out of the text.
        self.sought: set[int] = set()
        self.left_out: set[int] = set()
        self.text = self._expanded(text, ())

    def _expanded(self, text: str, within: tuple[int, ...]) -> str:
        """Expands the patterns in a text. `within` has the IDs of the patterns that the text is nested in."""
        if "wp:block" not in text and "wp:core/block" not in text:
            return text
        parts, position = list[str](), 0
        for block in blocks_in(text):
            if block.name == "block" and block.start >= position:
                parts += text[position : block.start], self._content(block.attributes(), within)
                position = block.block_end
        return "".join([*parts, text[position:]])

    def _content(self, attributes: dict[str, Any], within: tuple[int, ...]) -> str:
        """Returns the expanded content for one `wp:block` block, given that block's attributes."""
        if (pattern_id := php.intval(attributes.get("ref"))) <= 0:
            return ""
        content = None
        if pattern_id not in within and len(within) < MAX_DEPTH and self._length_left > 0:
            self.sought.add(pattern_id)
            content = self._patterns.get(pattern_id)
        if content is not None:
            content = self._overridden(content, php.as_array(attributes.get("content")))
        if content is None or self._length_left < 0:
            self.left_out.add(pattern_id)
            return ""
        content = self._expanded(content, (*within, pattern_id))
        return content if within else _WRAPPER.format(content)

    def _overridden(self, content: str, overrides: dict[str, Any]) -> str:
        """Applies overrides to a pattern's content, and counts the result towards `MAX_LENGTH`.

        `overrides` has new attributes for the pattern's blocks, by the names that its author gave those blocks.
        """
        self._length_left -= len(content)
        if not overrides or self._length_left < 0:
            return content
        blocks, parts, position = blocks_in(content), list[str](), 0
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if self._length_left >= 0 and (values := _overrides_of(block, overrides)):
                end = min(block.block_end, following.start) if following else block.block_end
                parts += content[position : block.start], _with_values(block, content[block.end : end], values)
                self._length_left -= len(parts[-1])
                position = end
        return "".join([*parts, content[position:]])


def _overrides_of(block: Block, overrides: dict[str, Any]) -> dict[str, Any]:
    """Returns the overrides that are meant for this block, and that it allows."""
    if block.name not in _OVERRIDABLE:
        return {}
    metadata = php.as_array(block.attributes().get("metadata"))
    bindings = php.as_array(metadata.get("bindings"))
    bound = {name for name, to in bindings.items() if php.as_array(to).get("source") == "core/pattern-overrides"}
    values = php.as_array(overrides.get(str(metadata.get("name"))))
    return {name: value for name, value in values.items() if name in bound or "__default" in bound}


def _with_values(block: Block, markup: str, values: dict[str, Any]) -> str:
    """Returns a block's opening comment and markup, with the overriding values put in."""
    comment = block.before + block.json + block.after
    if block.name == "image" and (image_id := php.intval(values.get("id"))):
        comment = block.comment_with(block.attributes() | {"id": image_id})
        markup = _IMAGE_CLASS.sub(f"wp-image-{image_id}", markup)
    for name, (tags, attribute) in _OVERRIDABLE[block.name].items():
        if isinstance(value := values.get(name), str) and (tag := re.search(rf"<({tags})(?=[\s>])[^<>]*+>", markup)):
            markup = _with_attribute(tag, attribute, value) if attribute else _with_content(tag, value)
    return comment + markup


def _with_content(tag: re.Match[str], content: str) -> str:
    """Returns the markup in which `tag` was found, with that element's content replaced."""
    markup = tag.string
    end = markup.find(f"</{tag[1]}>", tag.end())
    return markup[: tag.end()] + content + (markup[end:] if end >= 0 else "")


def _with_attribute(tag: re.Match[str], name: str, value: str) -> str:
    """Returns the markup in which `tag` was found, with an attribute of that tag set."""
    others = re.sub(rf'\s{name}="[^"]*+"', "", tag.string[tag.end(1) : tag.end()])
    return f'{tag.string[: tag.end(1)]} {name}="{html.escape(value)}"{others}{tag.string[tag.end() :]}'
