"""Compares two values, ignoring the small changes that WordPress and WooCommerce make when they save one."""

import re

from shopsync.wordpress import php
from shopsync.wordpress.quantities import read_quantity

COST_KEY = "_cogs_total_value"
_TAG = re.compile("<[a-zA-Z/]")
_ENTITY_PADDING = re.compile(r"(?<=&#)0+(?=\d+;)")


def is_same_value(name: str, one: object, other: object) -> bool:
    """Whether two values of the column or meta key `name` are equal, apart from changes that saving makes.

    Saving escapes a bare `&`, pads `&#91;` to `&#091;`, trims a text, and stores the cost `12.50` as `12.5`. But
    `&lt;b&gt;` is not `<b>`, and `&copy` is not `©`.
    """
    first, second = ("" if value is None else str(value).strip() for value in (one, other))
    if first == second:
        return True
    if name == COST_KEY and (cost := read_quantity(first)) is not None:
        return bool(first and second) and cost == read_quantity(second)
    return _unescaped(first) == _unescaped(second) and len(_TAG.findall(first)) == len(_TAG.findall(second))


def _unescaped(text: str) -> str:
    return _ENTITY_PADDING.sub("", php.decode_special_characters(text))
