"""Writes an import's settings as TOML that can be pasted into the settings file."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import Item

# These can be long, so each gets a heading of its own. Other tables are written on one line.
_SECTIONS = ("source", "variants", "fields", "on_create")


def import_toml(name: str, table: Mapping[str, Any]) -> str:
    own = tomlkit.table()
    own.update({key: _on_one_line(value) for key, value in table.items() if key not in _SECTIONS})
    for key in _SECTIONS:
        if table.get(key):
            own[key] = {inner: _on_one_line(value) for inner, value in table[key].items()}
    imports = tomlkit.table(is_super_table=True)
    imports[name] = own
    return tomlkit.dumps({"imports": imports})


def _on_one_line(value: Any) -> Item:
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _on_one_line(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_on_one_line, value))
        return array
    item: Item = tomlkit.item(value)
    return item
