"""Brings the shadow, shopsync's local copy of a shop, up to date by reading only what has changed.

A silent change leaves a post's modified time as it was, as plain SQL does. The shadow learns of one from the news of
the catalogue, or from its next listing of every product, which is at most a day away.
"""

import asyncio
from typing import Any

from shopsync.wordpress.rest.api import Answer, gmt
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS, VARIATIONS, modified_after
from shopsync.writer.rest import listing
from shopsync.writer.rest.news import NewsPosition
from shopsync.writer.rest.shadow import Shadow

_LONGEST_SECONDS = 86400
# WooCommerce stamps a post, to the second, before it writes the rest. A read within this time may have missed some.
SAVING_SECONDS = 30
# Each pass reads this many of the latest modified products again, and as many from all over the shop.
_SAMPLE_SIZE = 10


class ShadowRefresher:
    """Refreshes one shadow's products, one pass at a time."""

    def __init__(self, shadow: Shadow) -> None:
        self._shadow = shadow
        self._news = shadow.keeping.news
        self._lock = asyncio.Lock()

    async def refresh(self, *, afresh: bool = False) -> bool:
        """Reads what has changed. With `afresh`, or if that can't be told, it lists every product and term.

        Returns whether it listed everything.
        """
        shadow = self._shadow
        async with self._lock:
            await shadow.check()
            shadow.save_on_closing()
            news = await self._news.position() if self._news else NewsPosition()
            state, counted = shadow.state, await self._count_products()
            if lists_all := afresh or not await self._read_changes(news, counted):
                await self._list_everything(counted.served_at)
            state.news, state.refreshed_at = news, counted.served_at
            if lists_all:
                await shadow.save()
            return lists_all

    async def _list_everything(self, now: float) -> None:
        shadow, state, options_digest = self._shadow, self._shadow.state, self._shadow.options_digest
        state.listed_at = 0
        await shadow.read_terms()
        await shadow.read_all_products()
        state.unshown = (await self._count_products()).total - len(await self._product_ids())
        state.listed_at, state.options_digest = now, options_digest

    async def _read_changes(self, news: NewsPosition, counted: Answer) -> bool:
        """Reads the products that have changed. Returns False if that is not enough to make the shadow current."""
        shadow, state, now = self._shadow, self._shadow.state, counted.served_at
        is_in_time = state.refreshed_at - SAVING_SECONDS <= now < state.listed_at + _LONGEST_SECONDS
        if not is_in_time or state.options_digest != shadow.options_digest:
            return False
        told = await self._news.ids_between(state.news, news) if self._news else set()
        if told is None:
            return False
        known = await self._product_ids()
        # Hints also name posts of other types. A new product is found by its ID.
        changed = await shadow.products_of(told) & set(known) | await shadow.products_of(state.sent)
        if len(changed) > len(known) / 2 or len(changed := changed | await self._modified()) > len(known) / 2:
            return False  # A listing is as quick, and puts the next one off.
        sample = await self._sample(known, now)
        await shadow.read_products(changed)
        # A restored shop, or SQL on many products, shows in the sample.
        silently_changed = shadow.silently_changed
        await shadow.read_products(sample - changed)
        if shadow.silently_changed > silently_changed or not state.listed_at:
            return False
        await shadow.catch_up()
        present = await self._product_ids()
        if counted.total != len(present) + state.unshown or sample.difference(present):
            await self._compare_ids()
        return bool(state.listed_at)

    async def _modified(self) -> set[int]:
        """Returns the products that were saved since the last pass, or one of whose variations was."""
        state, fields = self._shadow.state, ("id", "parent_id", "date_modified_gmt")
        # A save can commit well after the time that it stamps on the post.
        since = state.refreshed_at - max(self._shadow.keeping.look_back_seconds, SAVING_SECONDS)
        query: dict[str, Any] = modified_after(since) | EVERY_STATUS
        found, unsettled_from = set(), gmt(state.refreshed_at - SAVING_SECONDS)
        for route in (PRODUCTS, VARIATIONS):
            replies = await listing.everything(self._shadow.api, route, fields, **query)
            times = await self._modified_times([reply["id"] for reply in replies])
            for reply in replies:
                modified = reply["date_modified_gmt"] or ""
                if modified != times.get(reply["id"]) or modified >= unsettled_from:
                    found.add(reply["parent_id"] if route == VARIATIONS else reply["id"])
        return found - {0}

    async def _sample(self, known: list[int], now: float) -> set[int]:
        """Returns the products that were last modified, which a restore would take back, and some of all the others."""
        query = (
            "SELECT ID FROM {posts} WHERE post_type IN ('product', 'product_variation') AND post_modified_gmt <= ?"
            " ORDER BY post_modified_gmt DESC, ID DESC LIMIT ?"
        )
        async with self._shadow.reading() as sql:
            latest = [row[0] for row in await sql.rows(query, gmt(now), _SAMPLE_SIZE)]
        return await self._shadow.products_of(latest) | set(known[:: len(known) // _SAMPLE_SIZE + 1])

    async def _compare_ids(self) -> None:
        """Lists every product's ID and modified time, and reads those that differ. A deletion leaves no other trace."""
        shadow = self._shadow
        known = await self._modified_times(await self._product_ids())
        listed = await listing.everything(shadow.api, PRODUCTS, ("id", "date_modified_gmt"), **EVERY_STATUS)
        times = {reply["id"]: reply["date_modified_gmt"] or "" for reply in listed}
        await shadow.read_products({post_id for post_id, _ in known.items() ^ times.items()})
        shadow.state.unshown = (await self._count_products()).total - len(await self._product_ids())
        # A restored shop issues IDs again.
        async with shadow.reading() as sql:
            ((highest,),) = await sql.rows("SELECT COALESCE(MAX(ID), 0) FROM {posts}")
        shadow.state.listed_up_to = min(shadow.state.listed_up_to, highest)

    async def _count_products(self) -> Answer:
        """Returns an answer that has the number of the shop's products, and the time by its clock."""
        return await self._shadow.api.list(PRODUCTS, per_page=1, _fields="id", **EVERY_STATUS)

    async def _product_ids(self) -> list[int]:
        async with self._shadow.reading() as sql:
            return [row[0] for row in await sql.rows("SELECT ID FROM {posts} WHERE post_type = 'product' ORDER BY ID")]

    async def _modified_times(self, ids: list[int]) -> dict[int, str]:
        async with self._shadow.reading() as sql:
            return dict(await sql.rows_among("SELECT ID, post_modified_gmt FROM {posts} WHERE ID IN", ids))
