"""Finds and rewrites the texts in a record's custom fields that may have the shop's IDs in them."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from shopsync.features.mirrors.record_changes import Record
from shopsync.wordpress.content.rewriting import may_refer
from shopsync.wordpress.field_types import with_members

# Elementor, Beaver Builder, SiteOrigin, Bricks, Oxygen and Breakdance keep a page's layout under these meta keys, with
# IDs in forms of their own.
_LAYOUT_KEYS = (
    *("_elementor_data", "_fl_builder_data", "_fl_builder_draft", "panels_data", "_bricks_page_content_2"),
    *("ct_builder_json", "ct_builder_shortcodes", "_ct_builder_json", "_ct_builder_shortcodes", "_breakdance_data"),
)
_START_OF_JSON = re.compile(r'\s*(\{\s*"|\[\s*["{])')


def _is_markup(value: Any) -> bool:
    """Whether a value is a text with HTML, blocks or shortcodes. A JSON text is not, since an edit could break it."""
    if not isinstance(value, str) or _START_OF_JSON.match(value):
        return False
    return ("<" in value or "[" in value) and may_refer(value)


def field_texts(record: Record) -> Iterator[str]:
    return (value for _, value in with_members(record.fields) if _is_markup(value))


def layout_keys(record: Record, exempt: Collection[str]) -> list[str]:
    """Returns the names of a record's fields that are a page builder's layout, except those that are `exempt`."""
    return [key for key in _LAYOUT_KEYS if record.fields.get(key) and key not in exempt]


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """Returns a field's value with each of its texts passed through `rewrite`."""
    if isinstance(value, dict):
        return {name: rewritten(member, rewrite) for name, member in value.items()}
    if isinstance(value, list):
        return [rewritten(member, rewrite) for member in value]
    return rewrite(value) if _is_markup(value) else value
