"""Reads the allow-listed custom fields of a post, with ACF's repeaters, flexible content and groups put back together.

ACF flattens those into meta keys such as `hours_0_day` and `address_city`. Beside each value it stores a reference row,
such as `_address_city`, with the key of the field's definition.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php

MAX_ROWS = 10_000
_TYPES_WITH_ROWS = ("repeater", "flexible_content")

Meta = Mapping[str, Any]
# A selection has the wanted sub-fields by name. None selects the whole of a field.
Selection = dict[str, "Selection | None"]


class AcfLayout(NamedTuple):
    """An ACF field's definition in the database: its type, and the names of its sub-fields."""

    type: str
    sub_fields: tuple[str, ...]


@lru_cache(maxsize=1024)
def layout_type(definition: str) -> str | None:
    """Returns the type of an ACF field, given the content of its `acf-field` post."""
    kind = php.stored_array(definition).get("type")
    return str(kind) if kind else None


def select_fields(allow_list: Iterable[str]) -> Selection:
    """Converts an allow-list of dotted names into a tree.

    `["city", "address.street"]` becomes `{"city": None, "address": {"street": None}}`.
    """
    below: dict[str, list[str]] = {}
    for path in allow_list:
        name, _, rest = path.partition(".")
        below.setdefault(name, []).append(rest)
    return {name: select_fields(paths) if all(paths) else None for name, paths in below.items()}


class CustomFields(NamedTuple):
    """The allow-listed custom fields of a post: their values, their ACF types, and which have several meta rows."""

    values: dict[str, Any]
    # This has the ACF type and field key of each field whose type is known, by meta key.
    types: dict[str, tuple[str, str]]
    # These fields have several meta rows with one key. The value of each is the list of its rows' values.
    repeated: list[str]


def read_fields(
    meta: Meta,
    repeated: Mapping[str, list[Any]],
    selection: Selection,
    layouts: Mapping[str, AcfLayout],
    *,
    is_decoded: bool = False,
) -> CustomFields:
    """Reads the selected custom fields from a post's meta.

    `meta` has the value of each key's first row. `repeated` has all the values, in order, of the keys with several
    rows. `is_decoded` says that the values have been unserialised already.
    """
    fields = _FieldReader(meta, layouts, is_decoded)
    found = CustomFields(fields.named("", selection, depth=0), fields.types, [])
    for name, wanted in selection.items():
        # The row of a field with sub-fields only says how ACF is to read other keys, and ACF goes by the first.
        has_sub_fields = name in found.types and found.types[name][0] in (*_TYPES_WITH_ROWS, "group")
        if len(repeated.get(name, ())) > 1 and not has_sub_fields:
            found.values[name] = [pick_fields(fields.decoded(name, stored), wanted) for stored in repeated[name]]
            found.repeated.append(name)
    return found


class _FieldReader:
    """Reads fields from one post's meta, going into their sub-fields, and collects their ACF types in `types`."""

    def __init__(self, meta: Meta, layouts: Mapping[str, AcfLayout], is_decoded: bool) -> None:
        self._is_decoded = is_decoded
        self._meta = meta
        self._layouts = layouts
        self.types: dict[str, tuple[str, str]] = {}

    def named(self, prefix: str, selection: Selection, depth: int) -> dict[str, Any]:
        """Reads each field in `selection` from the meta key `prefix + name`."""
        if depth > php.MAX_NESTING:
            raise UnreadableError(f"a field is nested more than {php.MAX_NESTING} deep")
        return {name: self._value(prefix + name, wanted, depth + 1) for name, wanted in selection.items()}

    def decoded(self, key: str, stored: Any) -> Any:
        return stored if stored is None or self._is_decoded else php.unserialise(stored, f"the field {key}")

    def _value(self, key: str, wanted: Selection | None, depth: int) -> Any:
        """Reads one field: a list of rows for a repeater or flexible content, a dict for a group, or else its value."""
        value = self.decoded(key, self._meta.get(key))
        reference = str(self._meta.get(f"_{key}") or "")
        layout = self._layouts.get(reference)
        if layout:
            self.types[key] = layout.type, reference
        if layout and layout.sub_fields and wanted is None:
            wanted = dict.fromkeys(layout.sub_fields)
        if layout.type in _TYPES_WITH_ROWS if layout else reference.startswith("field_") and self._has_rows(key, value):
            self.types[key] = _TYPES_WITH_ROWS[isinstance(value, list)], reference
            return self._rows(key, value, wanted, depth)
        if wanted is None:
            # Without its definition a group can't be told from its neighbours: `website` must not
            # bring `website_password` along.
            return value
        if value:
            return pick_fields(value, wanted)
        group = self.named(f"{key}_", wanted, depth)
        if any(member is not None for member in group.values()):
            self.types[key] = "group", reference if reference.startswith("field_") else ""
        return group

    def _has_rows(self, key: str, value: Any) -> bool:
        """Guesses from the meta keys whether a field with no definition is a repeater or flexible content.

        Rows count from 0, so a number in `price` beside `price_30_min` is not mistaken for a repeater.
        """
        counts_rows = isinstance(value, list) or (isinstance(value, str) and value.isdecimal())
        if not counts_rows or not self._names_under(f"{key}_0_"):
            return False
        # A kind of flexible row may have no cells, but a repeater's last row has them all.
        return isinstance(value, list) or self._names_under(f"{key}_{php.intval(value) - 1}_") != []

    def _rows(self, key: str, value: Any, wanted: Selection | None, depth: int) -> list[dict[str, Any]]:
        """Reads a field's rows. `value` is a repeater's number of rows, or flexible content's list of row kinds."""
        kinds = value if isinstance(value, list) else None
        count = php.intval(value) if kinds is None else len(kinds)
        if count > MAX_ROWS:
            raise UnreadableError(f"the field {key} has more than {MAX_ROWS} rows")
        rows = []
        for index in range(count):
            prefix = f"{key}_{index}_"
            cells = self._cells(prefix) if wanted is None else wanted
            if kinds is None:
                rows.append(self.named(prefix, cells, depth))
            else:  # each kind of row has cells of its own
                present = {name: below for name, below in cells.items() if prefix + name in self._meta}
                rows.append({"acf_fc_layout": kinds[index], **self.named(prefix, present, depth)})
        return rows

    def _cells(self, prefix: str) -> Selection:
        """Selects the sub-fields of the row whose meta keys begin with `prefix`, without the keys of nested rows."""
        names = set(self._names_under(prefix))
        nested = {name for name in names if any(name[: row.start()] in names for row in re.finditer(r"_\d+_", name))}
        return dict.fromkeys(sorted(names - nested))

    def _names_under(self, prefix: str) -> list[str]:
        """Returns the meta keys that begin with `prefix` and have an ACF reference row, with the prefix removed."""
        return [key.removeprefix(prefix) for key in self._meta if key.startswith(prefix) and f"_{key}" in self._meta]


def pick_fields(value: Any, wanted: Selection | None) -> Any:
    """Cuts a field's value down to the wanted sub-fields. In a list, each member is cut down."""
    if wanted is None:
        return value
    if isinstance(value, list):
        return [pick_fields(member, wanted) for member in value]
    if isinstance(value, dict):
        return {name: pick_fields(value.get(name), below) for name, below in wanted.items()}
    return None
