"""Finds records by name in any case, and names those that are not on the feed."""

import asyncio
from contextlib import aclosing, suppress
from html import escape, unescape
from typing import Any

import msgspec
from sqlalchemy import select

from shopsync.core.errors import ShopsyncError
from shopsync.framework.parts import open_tables
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.store.tables import entries
from shopsync.wordpress.sql import slots

_PAGE_SIZE = 500
_TIMEOUT_SECONDS = 10


class _Names(msgspec.Struct, gc=False):
    """The fields of a record or variation that are searched."""

    name: str = ""
    title: str = ""
    sku: str = ""
    variations: list["_Names"] = []

    def fits(self, query: str) -> bool:
        """Whether it has this SKU, or all of these words in its name. `query` is case-folded."""
        name = unescape(self.name or self.title).casefold()
        is_own = query == self.sku.casefold() or all(word in name for word in query.split())
        return is_own or any(one.fits(query) for one in self.variations)


class _Item(msgspec.Struct, gc=False):
    data: _Names | None = None


_decode = msgspec.json.Decoder(_Item).decode


async def named_on_the_feed(store: Store, collection: str, query: str, limit: int) -> list[int]:
    """Return the IDs of the first records on the feed that have this SKU or these words in their name, in any case."""
    number, query = entries.c.change_number, query.casefold()
    page = select(number, entries.c.record_id, entries.c.item).where(entries.c.collection == collection)
    ids: list[int] = []
    after = 0
    while len(ids) < limit and (
        rows := await store.rows(page.where(number > after).order_by(number).limit(_PAGE_SIZE))
    ):
        ids += [row.record_id for row in rows if (names := _decode(row.item).data) and names.fits(query)]
        after = rows[-1].change_number
    return ids[:limit]


async def named_in_the_shop(settings: Settings, post_type: str, query: str, limit: int) -> list[int]:
    """Return the IDs of the first posts, public or not, that have these words in their title."""
    words = query.split()
    # WordPress may have stored an ampersand either way.
    has_words = " AND (LOCATE(?, post_title) OR LOCATE(?, post_title))" * len(words)
    spellings = [spelling for word in words for spelling in (word, escape(word, quote=False))]
    sql = f"SELECT ID FROM {{posts}} WHERE post_type = ?{has_words} ORDER BY ID LIMIT {limit}"
    return [row[0] for row in await _ask_the_shop(settings, sql, post_type, *spellings)]


async def names_in_the_shop(settings: Settings, ids: list[int]) -> dict[int, str]:
    """Return the titles of these posts, by ID."""
    sql = f"SELECT ID, post_title FROM {{posts}} WHERE ID IN {slots(ids)}"
    return dict(await _ask_the_shop(settings, sql, *ids)) if ids else {}


async def _ask_the_shop(settings: Settings, query: str, *values: object) -> list[Any]:
    """Run a query on the shop's database. It gives no rows if there is none, or if it does not answer."""
    if settings.shop and settings.shop.database_url:
        with suppress(ShopsyncError, TimeoutError):
            async with (
                asyncio.timeout(_TIMEOUT_SECONDS),
                aclosing(open_tables(settings)) as tables,
                tables.reading() as sql,
            ):
                return await sql.rows(query, *values)
    return []
