"""Names the collection that carries a member directory's definition, which comes with `directory = true`.

The plugin shopsync-directory keeps the definition in a post of its own. As a record, that post reaches a showcase by
the same way as the profiles do.
"""

from typing import Any

DEFINITIONS = "directory"
DEFINITION_TYPE = "shopsync_directory"
DEFINITION_KEY = "definition"


def is_directory(table: object) -> bool:
    """Tells whether a `[collections.NAME]` table, not yet checked, has `directory = true`. A variable gives text."""
    return isinstance(table, dict) and str(table.get("directory")).lower() == "true"


def with_definitions(tables: dict[str, Any]) -> dict[str, Any]:
    """Returns the collections' tables with that of the definition in front, if any of them is a directory."""
    if not any(map(is_directory, tables.values())):
        return tables
    if tables.get(DEFINITIONS):
        raise ValueError(f"collections.{DEFINITIONS} comes with directory = true: give yours another name")
    others = {name: table for name, table in tables.items() if name != DEFINITIONS}
    return {DEFINITIONS: {"post_type": DEFINITION_TYPE, "fields": [DEFINITION_KEY]}} | others
