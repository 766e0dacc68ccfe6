"""Reads and writes stored values as PHP and WordPress do."""

import html
import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

import phpserialize

from shopsync.core.errors import UnreadableError

MAX_NESTING = 32

# This is the test that WordPress's is_serialized() applies, widened to arrays that were cut short.
_SERIALISED = re.compile(r'N;|a:\d+:\{.*|[aOE]:\d+:.*[;}]|s:\d+:.*"[;}]|[bid]:[0-9.E+-]+;', re.DOTALL | re.ASCII)
_TRIMMED = " \t\n\r\0\x0b"
_LEADING_NUMBER = re.compile(r"\s*([+-]?\d{1,18})")
_SPECIAL_CHARACTER = re.compile(r"&(amp|lt|gt|quot|#0*(3[489]|6[02])|#x0*2[267]);")


def unserialise(stored: str, what: str) -> Any:
    """Decodes a PHP-serialised value into lists, dicts and scalars. Plain text comes back as it is.

    A damaged value raises UnreadableError, whose message names it by `what`.
    """
    text = stored.strip(_TRIMMED)
    if not _SERIALISED.fullmatch(text):
        return stored
    try:
        value = phpserialize.loads(text.encode(), errors="strict", decode_strings=True, object_hook=_public_members)
        return _as_json(value, MAX_NESTING)
    except RecursionError:
        raise UnreadableError(f"{what} is nested more than {MAX_NESTING} deep") from None
    except (ValueError, TypeError, OverflowError):
        raise UnreadableError(f"{what} is not valid PHP-serialised data") from None


def to_stored(value: Any) -> str:
    """Encodes a value as WordPress stores it in a meta row or an option.

    Text that looks serialised is serialised once more, or WordPress would unserialise it when reading.
    """
    if isinstance(value, str) and not _SERIALISED.fullmatch(value.strip(_TRIMMED)):
        return value
    if isinstance(value, str | list | dict):
        return str(phpserialize.dumps(value).decode())
    return ("1" if value else "") if isinstance(value, bool) else str(value)


def _public_members(_class_name: object, members: dict[Any, Any]) -> dict[Any, Any]:
    """Converts a PHP object into a dict, without its private and protected members, whose names begin with NUL."""
    return {name: value for name, value in members.items() if not str(name).startswith("\0")}


def _as_json(value: Any, levels_left: int) -> Any:
    """Converts PHP arrays: one with the keys 0, 1, 2 and so on becomes a list, and any other a dict with text keys."""
    if not isinstance(value, dict):
        return value
    if not levels_left:
        raise RecursionError
    if not {int, str}.issuperset(map(type, value)):
        raise TypeError
    if list(value) == list(range(len(value))):
        return [_as_json(member, levels_left - 1) for member in value.values()]
    return {str(key): _as_json(member, levels_left - 1) for key, member in value.items()}


def as_array(value: Any) -> dict[str, Any]:
    """Converts a value as PHP's `(array)` cast does, except that an empty value gives an empty array."""
    if isinstance(value, dict):
        return value
    members = value if isinstance(value, list) else [value] if value else []
    return {str(index): member for index, member in enumerate(members)}


def intval(value: object) -> int:
    """Reads the integer at the start of a value, as PHP does: "12 pcs" is 12, and "none" is 0."""
    if isinstance(value, str) and len(value) < 19 and value.isdecimal():
        return int(value)
    match = _LEADING_NUMBER.match(str(value))
    return int(match[1]) if match else int(value is True)


def truthy(value: object) -> bool:
    """Whether PHP treats the value as true. Unlike Python, it treats "0" as false."""
    return bool(value) and value != "0"


def stored_array(stored: str | None) -> dict[str, Any]:
    """Decodes a PHP-serialised array into a dict. A damaged one gives an empty dict, as it does in WordPress.

    `unserialise` raises instead, which keeps the whole post from being read. Use this for values that are not worth
    that.
    """
    try:
        return as_array(unserialise(stored, "")) if stored else {}
    except UnreadableError:
        return {}


def stored_ids(stored: str | None) -> list[int]:
    """Decodes a stored array of IDs, in order, without zeros or repeats."""
    if not stored:
        return []
    ids = (abs(intval(member)) for member in stored_array(stored).values())
    return [post_id for post_id in dict.fromkeys(ids) if post_id]


@lru_cache(maxsize=4096)
def urlencode(text: str) -> str:
    return quote_plus(text).replace("~", "%7E")


def decode_special_characters(text: str) -> str:
    """Undoes PHP's htmlspecialchars(). Unlike `html.unescape`, it leaves alone the `&copy` in a URL's `&copy=1`."""
    return _SPECIAL_CHARACTER.sub(lambda entity: html.unescape(entity[0]), text)
