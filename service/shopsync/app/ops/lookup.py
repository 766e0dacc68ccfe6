"""Finds a record by ID, SKU or GTIN, and reports its state on the feed and at each destination, such as a mirror."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import aclosing, suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import func, select

from shopsync.app.ops.names import ids_by_name
from shopsync.app.runtime.service import Service
from shopsync.catalogue.readings import MAX_ID
from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.errors import NotFoundError, ShopsyncError, UsageError
from shopsync.features.imports.share.reports import OfferReport
from shopsync.framework.destination import DestinationFeature
from shopsync.framework.parts import open_tables
from shopsync.runs.run import as_time
from shopsync.settings import PRODUCTS
from shopsync.store.dialect import AnyRow
from shopsync.store.tables import entries, last_hints, records

LONGEST_QUERY = 200
MOST_MATCHES = 20
_TIMEOUT_SECONDS = 10
_GTIN_LENGTHS = (8, 12, 13, 14)
# A GTIN may be shorter than 8 digits here, since a spreadsheet may have dropped its leading zeros.
_GTIN = re.compile(r"[0-9]{6,14}")


class RecordReport(Struct):
    """All that shopsync knows of one record: its last read, its entry on the feed, and each destination's copy."""

    collection: str
    id: int
    on_feed: bool
    # What the last read found: public, hidden, absent or unreadable.
    state: str
    reason: str | None
    read_at: datetime | None
    read_by: str
    next_read_at: datetime | None
    waiting_hints: int
    data: Any
    last_hint_at: datetime | None
    # When its entry on the feed was made.
    changed_at: datetime | None
    # By destination, a description of what it has of the record.
    destinations: dict[str, str]
    # The suppliers' offers for the product and its variations, or why the shop could not be asked for them.
    offers: list[OfferReport] = []
    offers_fault: str | None = None


async def search(
    service: Service, query: str, only: str | None = None, *, refresh: bool = False, by_name: bool = False
) -> list[RecordReport]:
    """Report on the records that have this ID, SKU or GTIN. A variation's ID, SKU or GTIN finds its parent product.

    `only` limits the search to one collection. With `refresh`, the records are first read from the source again.
    With `by_name`, a query that is no ID and no code in the shop is looked for in names, and in the feed's codes.
    """
    if not 0 < len(query := query.strip()) <= LONGEST_QUERY:
        raise UsageError(f"give an ID, SKU or GTIN of up to {LONGEST_QUERY} characters")
    collections = {only: service.settings.collection(only)} if only else service.settings.collections
    by_id = [int(query)] if query.isascii() and query.isdecimal() and query[0] != "0" and int(query) <= MAX_ID else []
    if refresh and by_id and not only:
        await service.catalogue.adopt_settings()
        await service.origin.on_hints({("", by_id[0])})
    found = await _reports(service, list(collections), by_id, refresh=refresh and bool(only))
    names = [name for name, one in collections.items() if one.holds_products or name == PRODUCTS]
    if names and not (only and any(one.state != "absent" or one.changed_at for one in found)):
        ids = await (_bearers_in_the_shop(service, query) if by_name else bearers(service, names, query))
        by_code = await _reports(service, names, ids, refresh=refresh)
        found = by_code + [one for one in found if not (only and by_code) and one not in by_code]
    return await _by_name(service, list(collections), query) if by_name and not found else found


async def _by_name(service: Service, collections: list[str], query: str) -> list[RecordReport]:
    found: list[RecordReport] = []
    for name in collections:
        if (room := MOST_MATCHES - len(found)) > 0:
            found += await _reports(service, [name], await ids_by_name(service, name, query, room), refresh=False)
    return found


async def bearers(service: Service, collections: list[str], code: str) -> list[int]:
    """Return the IDs of the products or variations that have this SKU or GTIN, on the feed or in the shop.

    Both are searched: the feed may still have what the shop has deleted, and only the shop has what is not public.
    """
    gtins = (b'"global_unique_id":"%b"' % one.encode() for one in _spellings_as_gtin(code))
    wanted = [b'"sku":' + msgspec.json.encode(code), *gtins]
    has_code = sum(func.instr(entries.c.item, one) for one in wanted) > 0
    query = select(entries.c.record_id).where(entries.c.collection.in_(collections), has_code)  # type: ignore[arg-type]
    ids = [row.record_id for row in await service.store.rows(query.limit(MOST_MATCHES))]
    return ids + await _bearers_in_the_shop(service, code, must_answer=not ids)


async def _bearers_in_the_shop(service: Service, code: str, *, must_answer: bool = False) -> list[int]:
    ids: list[int] = []
    if service.settings.shop:
        with suppress(*(() if must_answer else (ShopsyncError, TimeoutError))):
            async with asyncio.timeout(_TIMEOUT_SECONDS), aclosing(open_tables(service.settings)) as tables:
                ids += await tables.ids_with_sku(code)
                if gtins := _spellings_as_gtin(code):
                    ids += await tables.ids_with_gtin(gtins, service.settings.conventions.gtin_key)
    return ids


def _spellings_as_gtin(code: str) -> list[str]:
    digits = code.lstrip("0") if _GTIN.fullmatch(code) else ""
    return sorted({code, digits, *map(digits.zfill, _GTIN_LENGTHS)}) if digits else []


async def _reports(service: Service, collections: list[str], ids: list[int], *, refresh: bool) -> list[RecordReport]:
    """Report on each of these IDs that shopsync has read. A variation's ID gives a report on its parent product."""
    if not ids:
        return []
    found = []
    for collection in collections:
        owners = await service.catalogue.owners(ids) if service.settings.collection(collection).holds_products else {}
        record_ids = sorted({owners.get(id_, id_) for id_ in ids})[:MOST_MATCHES]
        if refresh:
            await service.catalogue.adopt_settings()
            await service.origin.hinted.refresh(collection, record_ids, "command")
        query = select(records).where(records.c.collection == collection, records.c.id.in_(record_ids))
        found += [await _report(service, row) for row in await service.store.rows(query)]
    return found


async def look_up(service: Service, collection: str, query: str, *, refresh: bool) -> RecordReport:
    """Report on the one record in the collection with this ID, SKU or GTIN. Raise if there are none or several."""
    found = await search(service, query, collection, refresh=refresh)
    if not found:
        raise NotFoundError(f"no ID, SKU or GTIN {query} has been read into {collection}; --refresh asks the shop now")
    if found[1:]:
        raise UsageError(f"{query} is on several records: give one of {', '.join(str(one.id) for one in found)}")
    return found[0]


async def _report(service: Service, row: AnyRow) -> RecordReport:
    rows, collection = service.store.rows, row.collection
    item = await service.feed.item(collection, row.id) if row.fingerprint else None
    data = msgspec.json.decode(item)["data"] if item else None
    ids = [row.id, *(variation["id"] for variation in (data or {}).get("variations", ()))]
    hints = await service.hints.backlog_for(ids)
    ((taken_at,),) = await rows(select(func.max(last_hints.c.taken_at)).where(last_hints.c.record_id.in_(ids)))
    entry = entries.c.collection == collection, entries.c.change_number == row.change_number
    changed_at = next((one.changed_at for one in await rows(select(entries.c.changed_at).where(*entry))), None)
    report = RecordReport(
        collection=collection,
        id=row.id,
        on_feed=bool(row.fingerprint),
        state=row.state,
        reason=row.reason,
        read_at=as_time(row.read_at),
        read_by=row.read_by,
        next_read_at=as_time(row.expires_at),
        waiting_hints=hints.size,
        data=data,
        last_hint_at=as_time(hints.last_at or taken_at),
        changed_at=as_time(changed_at),
        destinations=await _ask_destinations(service, collection, row.id, row.change_number or 0),
    )
    if item:
        await _add_rules(service, report, item)
    if service.settings.suppliers and service.settings.collection(collection).holds_products:
        await _add_offers(service, report)
    return report


async def _add_rules(service: Service, report: RecordReport, item: bytes) -> None:
    """Add to each site's description the rule that keeps the record from it, if there is one."""
    for name, scope in (*service.settings.mirrors.items(), *service.settings.subscribers.items()):
        rules = ScopeFilter(scope, report.collection)
        await rules.follow_renames(service.store)
        if name in report.destinations and (rule := rules.objection(item)):
            report.destinations[name] += f"; {rule}"


async def _add_offers(service: Service, report: RecordReport) -> None:
    from shopsync.features.imports.share.description import offers_for  # slow to import

    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS), aclosing(open_tables(service.settings)) as tables:
            report.offers = await offers_for(service.settings, tables, report.id)
    except (ShopsyncError, TimeoutError) as error:
        report.offers_fault = str(error) or "the shop does not answer"


async def _ask_destinations(service: Service, collection: str, record_id: int, change_number: int) -> dict[str, str]:
    """Ask all destinations at once to describe their copy of a record. Return the answers by destination name."""
    asked = {
        one.name: _answer(one.describe(collection, record_id, change_number))
        for one in service.features.of(DestinationFeature)
    }
    return {name: answer for name, answer in zip(asked, await asyncio.gather(*asked.values()), strict=True) if answer}


async def _answer(asking: Awaitable[str | None]) -> str | None:
    """Wait for a destination's answer. If it fails or takes too long, return a message that says so."""
    try:
        return await asyncio.wait_for(asking, _TIMEOUT_SECONDS)
    except (ShopsyncError, TimeoutError) as error:
        return f"can't be asked: {str(error) or 'it does not answer'}"
