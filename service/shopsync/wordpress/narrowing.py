"""Removes from a finished record the custom fields and taxonomies that its collection's settings do not list."""

from typing import Any

import msgspec

from shopsync.settings import Collection
from shopsync.wordpress.field_types import with_members
from shopsync.wordpress.fields import Selection, pick_fields, select_fields


def narrow(data: bytes, collection: Collection, *, only_if_set: bool) -> bytes:
    """Removes from a record's JSON the custom fields and taxonomies that the collection's settings do not allow.

    With `only_if_set`, nothing is removed for a setting (`fields` or `taxonomies`) that the user has left unset.
    """
    allowed: dict[str, Selection] = {}
    if "fields" in collection.model_fields_set or not only_if_set:
        allowed["fields"] = select_fields(collection.fields)
    if "taxonomies" in collection.model_fields_set or not only_if_set:
        allowed["terms"] = dict.fromkeys(collection.taxonomies)
    if not allowed:
        return data
    record = msgspec.json.decode(data)
    for part, wanted in allowed.items():
        if part in record:
            record[part] = {
                name: pick_fields(value, wanted[name]) for name, value in record[part].items() if name in wanted
            }
    if "fields" in allowed:
        _narrow_descriptions(record)
    return msgspec.json.encode(record)


def _narrow_descriptions(record: dict[str, Any]) -> None:
    """Removes the entries of `field_types` and `repeated_fields` for fields that the record no longer has."""
    keys = {key for key, _ in with_members(record.get("fields", {}))}
    kept = {
        "field_types": {key: described for key, described in record.get("field_types", {}).items() if key in keys},
        "repeated_fields": [key for key in record.get("repeated_fields", ()) if key in keys],
    }
    for part, remaining in kept.items():
        if remaining:
            record[part] = remaining
        else:
            record.pop(part, None)
