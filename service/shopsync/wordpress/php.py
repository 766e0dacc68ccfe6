"""Stored values, read as PHP and WordPress read them."""

import html
import re
from typing import Any
from urllib.parse import quote_plus

import phpserialize

from shopsync.errors import UnreadableError

MAX_NESTING = 32

# The test that WordPress's is_serialized() applies, widened to arrays that were cut short.
_SERIALISED = re.compile(r'N;|a:\d+:\{.*|[aOE]:\d+:.*[;}]|s:\d+:.*"[;}]|[bid]:[0-9.E+-]+;', re.DOTALL | re.ASCII)
_TRIMMED = " \t\n\r\0\x0b"
_LEADING_NUMBER = re.compile(r"\s*([+-]?\d{1,18})")
_SPECIAL_CHARACTER = re.compile(r"&(amp|lt|gt|quot|#0*(3[489]|6[02])|#x0*2[267]);")


def unserialise(stored: str, what: str) -> Any:
    """Plain text comes back as it is. `what` names the value in an error."""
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
    """Text that looks serialised is serialised once more, or WordPress would make objects of it."""
    if isinstance(value, str) and not _SERIALISED.fullmatch(value.strip(_TRIMMED)):
        return value
    if isinstance(value, str | list | dict):
        return str(phpserialize.dumps(value).decode())
    return ("1" if value else "") if isinstance(value, bool) else str(value)


def _public_members(_class_name: object, members: dict[Any, Any]) -> dict[Any, Any]:
    return {name: value for name, value in members.items() if not str(name).startswith("\0")}


def _as_json(value: Any, levels_left: int) -> Any:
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
    """PHP's `(array)` cast, except that an empty value gives an empty array."""
    if isinstance(value, dict):
        return value
    members = value if isinstance(value, list) else [value] if value else []
    return {str(index): member for index, member in enumerate(members)}


def intval(value: object) -> int:
    if isinstance(value, str) and len(value) < 19 and value.isdecimal():
        return int(value)
    match = _LEADING_NUMBER.match(str(value))
    return int(match[1]) if match else int(value is True)


def truthy(value: object) -> bool:
    return bool(value) and value != "0"


def stored_array(stored: str | None) -> dict[str, Any]:
    """A damaged one is empty, as it is to WordPress. For values too slight to hold a record back for."""
    try:
        return as_array(unserialise(stored, "")) if stored else {}
    except UnreadableError:
        return {}


def stored_ids(stored: str | None) -> list[int]:
    if not stored:
        return []
    ids = (abs(intval(member)) for member in stored_array(stored).values())
    return [post_id for post_id in dict.fromkeys(ids) if post_id]


def urlencode(text: str) -> str:
    return quote_plus(text).replace("~", "%7E")


def decode_special_characters(text: str) -> str:
    """Undo htmlspecialchars(). `html.unescape` would also turn `&copy=1` into a sign."""
    return _SPECIAL_CHARACTER.sub(lambda entity: html.unescape(entity[0]), text)
