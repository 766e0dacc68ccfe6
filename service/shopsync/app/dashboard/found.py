"""Prepares what the page "Look up" shows of each record that was found."""

from typing import Any, NamedTuple

from shopsync.app.ops.lookup import RecordReport, search
from shopsync.app.ops.names import names_in_the_shop
from shopsync.app.runtime.service import Service


class Found(NamedTuple):
    """A record, with its name even if it is hidden."""

    record: RecordReport
    name: str
    # These are the variations that the query names, or else all of them.
    variations: list[dict[str, Any]]


async def find(service: Service, query: str) -> list[Found]:
    records = await search(service, query, by_name=True)
    hidden = await names_in_the_shop(service.settings, [one.id for one in records if not one.data])
    return [_found(one, hidden.get(one.id, ""), query.strip()) for one in records]


def _found(record: RecordReport, hidden_name: str, query: str) -> Found:
    data = record.data or {}
    variations = data.get("variations", [])
    named = [one for one in variations if _is_named(one, query)]
    return Found(record, data.get("name") or data.get("title") or hidden_name, named or variations)


def _is_named(variation: dict[str, Any], query: str) -> bool:
    gtin = variation.get("global_unique_id", "").lstrip("0")
    has_gtin = bool(gtin) and gtin == query.lstrip("0")
    return has_gtin or query.casefold() in (str(variation["id"]), variation.get("sku", "").casefold())
