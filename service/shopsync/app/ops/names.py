"""Finds records by name in any case, and gives the names of records, whether or not they are on the feed."""

import asyncio
from collections.abc import Awaitable, Collection
from contextlib import aclosing, suppress
from html import escape, unescape
from typing import Any

import msgspec
from sqlalchemy import select

from shopsync.app.runtime.service import Service
from shopsync.core.errors import NotFoundError, ShopsyncError
from shopsync.framework.parts import open_tables
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.store.tables import entries
from shopsync.wordpress.sql import slots

_PAGE_SIZE = 500
_TIMEOUT_SECONDS = 10


class Names(msgspec.Struct, gc=False):
    """What a record or variation is known by."""

    id: int = 0
    name: str = ""
    title: str = ""
    sku: str = ""
    global_unique_id: str = ""
    variations: list["Names"] = []

    def has_code(self, query: str) -> bool:
        """Whether this is its own SKU in any case, or its GTIN with or without leading zeros."""
        gtin = self.global_unique_id.lstrip("0")
        return query.casefold() == self.sku.casefold() or (bool(gtin) and gtin == query.lstrip("0"))

    def fits(self, query: str) -> bool:
        """Whether it or a variation has this code, or all of these words in its name."""
        is_own = self.has_code(query) or _has_words(self.name or self.title, query)
        return is_own or any(one.fits(query) for one in self.variations)


class _Item(msgspec.Struct, gc=False):
    data: Names | None = None


_decode = msgspec.json.Decoder(_Item).decode


def _has_words(name: str, query: str) -> bool:
    name = unescape(name).casefold()
    return all(word in name for word in query.casefold().split())


async def products_on_the_feed(service: Service, ids: Collection[int]) -> dict[int, Names]:
    """Return the names and codes of those of these products and variations that are on the feed, by ID."""
    owners = await service.catalogue.owners(ids)
    found: dict[int, Names] = {}
    product_ids = {owners.get(id_, id_) for id_ in ids}
    for id_, collection in (await service.catalogue.collections_of(service.settings.collections, product_ids)).items():
        with suppress(NotFoundError):
            if product := _decode(await service.feed.item(collection, id_)).data:
                found |= {one.id: one for one in (product, *product.variations)}
    return found


async def ids_by_name(service: Service, collection: str, query: str, limit: int) -> list[int]:
    """Return the IDs of the first records, public or not, that have these words in their name.

    The feed is also searched for a SKU or GTIN. That reads all of it, so it is left out if the shop's database knows.
    """
    if not _has_database(service.settings):
        titles = await _ask_by_rest(service, collection, search=query)
        ids = [id_ for id_, title in titles.items() if _has_words(title, query)]
    elif ids := await _named_in_the_database(service.settings, collection, query, limit):
        return ids
    return list(dict.fromkeys([*await _found_on_the_feed(service.store, collection, query, limit), *ids]))[:limit]


async def names_in_the_shop(service: Service, collection: str, ids: list[int]) -> dict[int, str]:
    """Return the titles of these posts, by ID."""
    if not ids:
        return {}
    if not _has_database(service.settings):
        return await _ask_by_rest(service, collection, include=ids)
    sql = f"SELECT ID, post_title FROM {{posts}} WHERE ID IN {slots(ids)}"
    return dict(await _unless_down(_rows(service.settings, sql, *ids)))


async def _found_on_the_feed(store: Store, collection: str, query: str, limit: int) -> list[int]:
    number = entries.c.change_number
    page = select(number, entries.c.record_id, entries.c.item).where(entries.c.collection == collection)
    ids: list[int] = []
    after = 0
    while len(ids) < limit and (
        rows := await store.rows(page.where(number > after).order_by(number).limit(_PAGE_SIZE))
    ):
        ids += [row.record_id for row in rows if (names := _decode(row.item).data) and names.fits(query)]
        after = rows[-1].change_number
    return ids


async def _named_in_the_database(settings: Settings, collection: str, query: str, limit: int) -> list[int]:
    words = query.split()
    # WordPress may have stored an ampersand either way.
    has_words = " AND (LOCATE(?, post_title) OR LOCATE(?, post_title))" * len(words)
    spellings = [spelling for word in words for spelling in (word, escape(word, quote=False))]
    sql = f"SELECT ID FROM {{posts}} WHERE post_type = ?{has_words} ORDER BY ID LIMIT {limit}"
    rows = await _unless_down(_rows(settings, sql, settings.collection(collection).post_type, *spellings))
    return [row[0] for row in rows]


def _has_database(settings: Settings) -> bool:
    return bool(settings.shop and settings.shop.database_url)


async def _rows(settings: Settings, query: str, *values: object) -> list[Any]:
    async with aclosing(open_tables(settings)) as tables, tables.reading() as sql:
        return await sql.rows(query, *values)


async def _ask_by_rest(service: Service, collection: str, **query: object) -> dict[int, str]:
    """Return the titles of the posts that the shop lists for a query, by ID. A follower has no shop to ask."""
    from shopsync.sources.rest.source import RestSource  # slow to import

    if not isinstance(source := service.origin.source, RestSource):
        return {}
    return dict(await _unless_down(source.titles(collection, **query)))


async def _unless_down(asking: Awaitable[list[Any]]) -> list[Any]:
    """Return the shop's answer, or no rows if it gives none in time."""
    with suppress(ShopsyncError, TimeoutError):
        return await asyncio.wait_for(asking, _TIMEOUT_SECONDS)
    return []
