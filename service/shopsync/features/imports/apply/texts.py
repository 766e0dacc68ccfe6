"""Keeps scripts and shortcodes in a row's text from running, and leaves the shop's own shortcodes and blocks alone."""

import re

from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.sanitising import sanitised
from shopsync.features.imports.map.kinds import clean
from shopsync.features.imports.map.layout import AttributeCell, Fields
from shopsync.features.imports.map.rows import Row
from shopsync.settings.fields import FieldKind, ValueSpec, kind_of
from shopsync.settings.imports import Import
from shopsync.wordpress.inert import (
    as_local_option,
    markup_without_shortcodes,
    with_plain_brackets,
    without_blocks,
    without_embeds,
    without_shortcodes,
)
from shopsync.writer.attributes import declared_on
from shopsync.writer.posts import VARIATION, SitePost
from shopsync.writer.term import folded
from shopsync.writer.values import META

_TEXT_FIELDS = frozenset(("name", "button_text", "description", "short_description", "purchase_note"))
_COLUMNS = {"name": "post_title", "description": "post_content", "short_description": "post_excerpt"}
# A SKU is matched letter for letter, so it can't be escaped. This tells a shortcode from a code such as BOLT[M8].
_SHORTCODE_IN_A_SKU = re.compile(
    r"\[([a-z]+_[a-z]|[a-z][\w-]* +\w+=|(audio|caption|embed|gallery|playlist|products?|video)[\s\]])"
)


class TextGuard:
    """Makes the text fields of one import's rows safe to write, unless the settings trust their HTML."""

    def __init__(self, settings: Import) -> None:
        self._is_trusted = settings.trusted_html
        self._specs = settings.fields | settings.on_create
        self._specs_by_language = {
            language: self._specs | own.fields | own.on_create for language, own in settings.languages.items()
        }

    def made_inert(self, post: SitePost, row: Row, fields: Fields) -> Fields:
        """Returns the fields with scripts and shortcodes disabled. Raises UnreadableError if that can't be done."""
        specs = self._specs_by_language.get(row.language, self._specs)
        inert: Fields = {}
        for name, value in fields.items():
            if name in _TEXT_FIELDS:
                inert[name] = self._text(post, name, value, specs.get(name))
            elif name.startswith("attribute:") and not (option := AttributeCell(*value)).is_global:
                inert[name] = _local_option(post.head, option)
        sku = fields.get("sku", row.sku if post.is_new else "")
        if not self._is_trusted and _SHORTCODE_IN_A_SKU.search(sku) and sku != post.meta.get("_sku"):
            raise UnreadableError("its SKU holds a shortcode, which WordPress would run")
        return fields | inert if inert else fields

    def _text(self, post: SitePost, name: str, text: str, spec: ValueSpec | None) -> str:
        """Makes one field's text safe. Text that the post has already stays exactly as it is stored."""
        stored = _stored(post, name)
        if text == stored or text == clean(stored.replace("\r\n", "\n").strip()):
            return stored
        if self._is_trusted or (spec and spec.trusted_html):
            return text
        own = "\n".join([stored, *_operators_text(spec)])
        if kind_of(name) is FieldKind.TEXT:
            return without_shortcodes(text, own)
        try:
            markup = without_blocks(sanitised(text), own)
        except UnreadableError as error:
            raise UnreadableError(f"its {name} {error}") from None
        return without_embeds(markup_without_shortcodes(markup, own), own)


def _stored(post: SitePost, name: str) -> str:
    if name == "description" and post.type == VARIATION:
        return post.meta.get("_variation_description") or ""
    if name in _COLUMNS:
        return post.columns.get(_COLUMNS[name]) or ""
    return post.meta.get(META[name][0]) or ""


def _operators_text(spec: ValueSpec | None) -> list[str]:
    """Lists the texts that the import's settings themselves put into a field, whose shortcodes are trusted."""
    if not spec:
        return []
    given = (spec.template, spec.value, spec.default, *(spec.table or {}).values())
    return [text for text in given if isinstance(text, str)]


def _local_option(product: SitePost, option: AttributeCell) -> AttributeCell:
    """Makes a custom attribute's options safe. An existing option keeps the spelling that the variations use."""

    def inert(name: str) -> str:
        if "&" not in name:  # `term_name` has escaped any bracket that matters
            return name
        present = {folded(one) for declared in declared_on(product) for one in declared.values.split("|")}
        return with_plain_brackets(name) if folded(name) in present else as_local_option(name)

    return option._replace(names=list(map(inert, option.names)), default=inert(option.default))
