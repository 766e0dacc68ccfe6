"""Cuts a finished record down to a collection's allow-lists."""

import msgspec

from shopsync.settings import Collection
from shopsync.wordpress.fields import Selection, pick, select


def narrow(data: bytes, collection: Collection) -> bytes:
    record = msgspec.json.decode(data)
    allowed: dict[str, Selection] = {"fields": select(collection.fields), "terms": dict.fromkeys(collection.taxonomies)}
    for part, wanted in allowed.items():
        if part in record:
            record[part] = {name: pick(value, wanted[name]) for name, value in record[part].items() if name in wanted}
    return msgspec.json.encode(record)
