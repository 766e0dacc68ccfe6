"""Turns a record's custom fields into meta rows, laid out as ACF would and with the mirror's own IDs in them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from shopsync.wordpress.field_types import as_id, members
from shopsync.wordpress.records import Post, Product
from shopsync.writer.changes import OWN_PREFIX, MetaRows
from shopsync.writer.sql import SiteSql

_LAYOUT = "acf_fc_layout"


async def acf_keys(sql: SiteSql) -> dict[str, str]:
    """Returns the keys of the ACF fields that the site defines in its database, by dotted name ("sizes.width").

    A name that several fields share is left out.
    """
    fields = await sql.rows(
        "SELECT ID, post_parent, post_excerpt, post_name FROM {posts}"
        " WHERE post_type = 'acf-field' AND post_status = 'publish'"
    )
    parents = {id_: (parent, name) for id_, parent, name, _ in fields}
    keys = []
    for _, parent, name, key in fields:
        above = set()
        while parent in parents and parent not in above:
            above.add(parent)
            parent, outer = parents[parent]
            name = f"{outer}.{name}"
        keys.append((name, key))
    uses = Counter(name for name, _ in keys)
    return {name: key for name, key in keys if uses[name] == 1}


class FieldMeta:
    """Builds the meta rows for one record's custom fields, and keeps them in `rows`.

    `renames` has the mirror's names for fields that the settings rename. `ids` has the mirror's IDs by the shop's, and
    `keys` is the result of `acf_keys`.
    """

    def __init__(
        self, record: Product | Post, renames: Mapping[str, str], ids: Mapping[int, int], keys: Mapping[str, str]
    ) -> None:
        self._types = record.field_types
        self._repeated = record.repeated_fields
        self._ids = ids
        self._acf_keys = keys
        self.rows: dict[str, Any] = {}
        for key, value in record.fields.items():
            if (name := renames.get(key, key)) and not name.lower().startswith(OWN_PREFIX):
                self._add(key, name, name, value)

    def _add(self, source_key: str, key: str, name: str, value: Any) -> None:
        """Adds the rows of one field and its subfields.

        `source_key` is its meta key on the shop, `key` its meta key on the mirror, and `name` its dotted name.
        """
        field = self._types.get(source_key)
        kind = field.type if field else None
        if source_key in self._repeated and isinstance(value, list):
            self.rows[key] = self._repeated_rows(source_key, value)
        elif kind in ("repeater", "flexible_content") and isinstance(value, list):
            layouts = [dict(members(row)).get(_LAYOUT) for row in value]
            self.rows[key] = (len(value) if kind == "repeater" else layouts) or ""
            for index, row in enumerate(value):
                self._add_members(f"{source_key}_{index}", f"{key}_{index}", name, row)
        elif kind == "group":
            self.rows[key] = ""
            self._add_members(source_key, key, name, value)
        else:
            is_missing = isinstance(value, dict) and all(member is None for member in value.values())
            self.rows[key] = None if is_missing else self._with_own_ids(source_key, value)
        if self.rows[key] is not None and (reference := self._acf_keys.get(name) or (field and field.key)):
            self.rows[f"_{key}"] = reference

    def _repeated_rows(self, source_key: str, values: list[Any]) -> MetaRows:
        """Returns the rows of a meta key that the post has several times."""
        if source_key not in self._types:
            return MetaRows(self._with_own_ids(source_key, values))
        # A row whose ID has no counterpart on the mirror is left out.
        return MetaRows([own for value in values if (own := self._with_own_ids(source_key, value))])

    def _add_members(self, source_key: str, key: str, name: str, value: Any) -> None:
        for label, member in members(value):
            if label != _LAYOUT:
                self._add(f"{source_key}_{label}", f"{key}_{label}", f"{name}.{label}", member)

    def _with_own_ids(self, source_key: str, value: Any) -> Any:
        """Returns a field's value with the mirror's IDs in it. IDs of terms and users are dropped."""
        field = self._types.get(source_key)
        if field and field.type in ("image", "related"):
            if isinstance(value, list):
                return [own for member in value if (own := self._own_id(member))] or ""
            return self._own_id(value)
        if field and field.type in ("taxonomy", "user"):
            return ""  # the same number would name something else here
        if isinstance(value, list):
            return [self._with_own_ids(f"{source_key}_{index}", member) for index, member in enumerate(value)]
        if isinstance(value, dict):
            return {label: self._with_own_ids(f"{source_key}_{label}", member) for label, member in value.items()}
        return value

    def _own_id(self, value: Any) -> Any:
        if not (source_id := as_id(value)):
            return value
        return type(value)(self._ids[source_id]) if source_id in self._ids else ""
