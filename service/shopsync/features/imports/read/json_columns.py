"""Lists the paths that a JSON item has, as a mapping would name them."""

from collections.abc import Iterator
from typing import Any

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.json_paths import HALF_A_CHARACTER, KEY, Keyed
from shopsync.features.imports.read.json_text import MAX_DEPTH, TOO_DEEP

# An object with one of these keys is one of several that are told apart by it: {"name": "Colour", "value": "Red"}.
_NAMING_KEYS = ("name", "key", "attribute_code", "code", "type")
_VALUE_KEYS = ("value", "values", "option", "options")


def json_paths_in(value: Any, path: str = "", depth: int = 0) -> Iterator[str]:
    """Yields the path of each value in an item, as a mapping would name it."""
    if depth > MAX_DEPTH:
        raise BadFileError(TOO_DEEP)
    if isinstance(value, Keyed):
        yield KEY
        yield from json_paths_in(value.value)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from json_paths_in(member, f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list):
        for member in value:
            yield from _named_value_paths(member, path) or json_paths_in(member, path, depth + 1)
    elif path and not HALF_A_CHARACTER.search(path):
        yield path


def _named_value_paths(member: Any, path: str) -> list[str]:
    """For a list's member such as {"name": "Colour", "value": "Red"}, returns `path[name='Colour'].value`."""
    if not isinstance(member, dict):
        return []
    names = [key for key in _NAMING_KEYS if isinstance(member.get(key), str) and "'" not in member[key]]
    return [f"{path}[{name}='{member[name]}'].{key}" for name in names[:1] for key in _VALUE_KEYS if key in member]
