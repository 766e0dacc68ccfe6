"""Prepares what the page "Look up" shows of each record that was found."""

from typing import Any, NamedTuple

import msgspec

from shopsync.app.ops.lookup import RecordReport, search
from shopsync.app.ops.names import Names, names_in_the_shop
from shopsync.app.runtime.service import Service


class Found(NamedTuple):
    """A record, with its name even if it is hidden."""

    record: RecordReport
    name: str
    # These are the variations that the query names, or else all of them.
    variations: list[dict[str, Any]]


async def find(service: Service, query: str) -> list[Found]:
    records = await search(service, query, by_name=True)
    hidden: dict[int, str] = {}
    for collection in service.settings.collections:
        ids = [one.id for one in records if one.collection == collection and not one.data]
        hidden |= await names_in_the_shop(service, collection, ids)
    return [_found(one, hidden.get(one.id, ""), query.strip()) for one in records]


def _found(record: RecordReport, hidden_name: str, query: str) -> Found:
    data = record.data or {}
    variations = data.get("variations", [])
    named = [one for one in variations if query == str(one["id"]) or msgspec.convert(one, Names).has_code(query)]
    return Found(record, data.get("name") or data.get("title") or hidden_name, named or variations)
