"""Keeps an index of a site's attachments in its shadow, shopsync's local copy of the site.

One request shows whether the index is current: the newest attachments, with the number of all of them.
"""

import asyncio
from collections.abc import Collection

import msgspec

from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.writer.rest import listing
from shopsync.writer.rest.media.slugs import SlugKey
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.sql import SiteSql

MEDIA = "wp/v2/media"
_FIELDS = ("id", "slug", "source_url")
_COLUMNS = ("id", "kind", "value", "url")
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS {media} (id INTEGER PRIMARY KEY, kind TEXT, value TEXT, url TEXT)",
    "CREATE INDEX IF NOT EXISTS media_by_source ON {media} (kind, value)",
)
_OPTION = "shopsync_media"
_FIRST_PAGE = 10
_LONGEST_SECONDS = 86400


class _Extent(msgspec.Struct):
    """How far the index goes: the site had `total` attachments, of which the newest was `highest`."""

    total: int = 0
    highest: int = 0
    # This is when all attachments were last listed, by the site's clock. It is 0 while that is needed.
    listed_at: float = 0


class MediaIndex:
    """The ID, source key and address of each of a site's attachments."""

    def __init__(self, shadow: Shadow) -> None:
        self._shadow = shadow
        self._lock = asyncio.Lock()
        self._has_table = False

    async def refresh(self) -> None:
        """Reads the attachments that are new. It lists them all if any has gone, and once a day."""
        async with self._lock:
            async with self._shadow.reading() as sql:
                known = await _read_extent(sql)
            newest = await self._shadow.api.list(MEDIA, per_page=_FIRST_PAGE, orderby="id", _fields=_FIELDS)
            extent = _Extent(newest.total, max((one["id"] for one in newest.body), default=0), known.listed_at)
            is_recent = known.listed_at <= newest.served_at < known.listed_at + _LONGEST_SECONDS
            if not (is_recent and await self._add_new(newest.body, known, extent)):
                await self._list_all(_Extent(extent.total, extent.highest, newest.served_at))

    async def open(self) -> None:
        """Makes the index's table if the shadow lacks it. Call it before the other methods."""
        await self._shadow.check()
        if not self._has_table:
            async with self._shadow.transaction() as sql:
                for statement in _SCHEMA:
                    await sql.execute(statement)
            self._shadow.save_on_closing()
            self._has_table = True

    async def _add_new(self, newest: list[Json], known: _Extent, extent: _Extent) -> bool:
        """Stores the attachments above the known ones. Returns False if they are not all that has changed."""
        offset = _FIRST_PAGE
        while offset < extent.total and all(one["id"] > known.highest for one in newest):
            query = {"per_page": PAGE_SIZE, "offset": offset, "orderby": "id"}
            newest = newest + (await self._shadow.api.list(MEDIA, _fields=_FIELDS, **query)).body
            offset += PAGE_SIZE
        rows = {one["id"]: _row(one) for one in newest}
        new = [row for id_, row in rows.items() if id_ > known.highest]
        old = {row[:3] for id_, row in rows.items() if id_ <= known.highest}
        async with self._shadow.reading() as sql:
            stored = await sql.rows_among("SELECT id, kind, value FROM {media} WHERE id IN", [row[0] for row in old])
        # A site that was restored from a backup gives the same IDs to other attachments.
        if extent.total != known.total + len(new) or old != set(map(tuple, stored)):
            return False
        if new:
            async with self._shadow.transaction() as sql:
                await sql.execute("DELETE FROM {media} WHERE id > ?", known.highest)
                await sql.insert("media", _COLUMNS, new)
                await _save_extent(sql, extent)
        return True

    async def _list_all(self, extent: _Extent) -> None:
        rows: list[tuple[int, str, str, str]] = []
        async for page in listing.pages(self._shadow.api, MEDIA, _FIELDS, context="view"):
            rows += map(_row, page)
        async with self._shadow.transaction() as sql:
            await sql.execute("DELETE FROM {media}")
            await sql.insert("media", _COLUMNS, rows)
            await _save_extent(sql, extent)

    async def forget(self, ids: Collection[int], *, were_counted: bool) -> None:
        """Drops attachments that are gone. Unless they are known to have been counted, all are listed again next."""
        async with self._lock, self._shadow.transaction() as sql:
            extent = await _read_extent(sql)
            query = "SELECT id FROM {media} WHERE id <= ? AND id IN"
            extent.total -= len(await sql.rows_among(query, ids, extent.highest))
            extent.listed_at = extent.listed_at if were_counted else 0
            await sql.execute_among("DELETE FROM {media} WHERE id IN", ids)
            await _save_extent(sql, extent)

    async def by_value(self, kind: str, among: Collection[str] | None = None) -> dict[str, int]:
        """Maps the values of one kind of source key to their attachments.

        If an upload that was given up for lost arrives after its repeat, two have one value. The later then has its ID
        after the value, so that nothing finds it but the search for unused images.
        """
        query, found = "SELECT id, value FROM {media} WHERE kind = ?", dict[str, int]()
        async with self._shadow.reading() as sql:
            if among is None:
                rows = await sql.rows(query, kind)
            else:
                rows = await sql.rows_among(f"{query} AND value IN", among, kind)
        for attachment_id, value in sorted(rows):
            found[f"{value} {attachment_id}" if value in found else value] = attachment_id
        return found

    async def keys_of(self, ids: Collection[int]) -> dict[int, SlugKey]:
        async with self._shadow.reading() as sql:
            rows = await sql.rows_among("SELECT id, kind, value FROM {media} WHERE id IN", ids)
        return {attachment_id: SlugKey(kind, value) for attachment_id, kind, value in rows}

    async def urls(self, among: Collection[int] | None = None) -> dict[int, str]:
        query = "SELECT id, url FROM {media}"
        async with self._shadow.reading() as sql:
            return dict(await (sql.rows(query) if among is None else sql.rows_among(f"{query} WHERE id IN", among)))


def _row(reply: Json) -> tuple[int, str, str, str]:
    return reply["id"], *SlugKey.read(reply.get("slug", "")), reply.get("source_url") or ""


async def _read_extent(sql: SiteSql) -> _Extent:
    return msgspec.json.decode((await sql.options([_OPTION])).get(_OPTION, "{}"), type=_Extent)


async def _save_extent(sql: SiteSql, extent: _Extent) -> None:
    query = "REPLACE INTO {options} (option_name, option_value) VALUES (?, ?)"
    await sql.execute(query, _OPTION, msgspec.json.encode(extent).decode())
