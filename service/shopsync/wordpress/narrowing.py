"""Cuts a finished record down to a collection's allow-lists."""

import msgspec

from shopsync.settings import Collection
from shopsync.wordpress.fields import Selection, pick, select


def narrow(data: bytes, collection: Collection, *, only_if_set: bool) -> bytes:
    """With `only_if_set`, a list that the settings don't mention allows everything."""
    allowed: dict[str, Selection] = {}
    if "fields" in collection.model_fields_set or not only_if_set:
        allowed["fields"] = select(collection.fields)
    if "taxonomies" in collection.model_fields_set or not only_if_set:
        allowed["terms"] = dict.fromkeys(collection.taxonomies)
    if not allowed:
        return data
    record = msgspec.json.decode(data)
    for part, wanted in allowed.items():
        if part in record:
            record[part] = {name: pick(value, wanted[name]) for name, value in record[part].items() if name in wanted}
    return msgspec.json.encode(record)
