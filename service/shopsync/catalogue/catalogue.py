import secrets
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from sqlalchemy import select

from shopsync.catalogue.edit import Edit, Head, select_missing
from shopsync.catalogue.readings import Known, State
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import collections, histories, parts, records


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._left_at: dict[str, Head] = {}

    async def register(self, collection: str) -> None:
        await self._store.add_if_missing(
            collections, name=collection, last_change=0, history=0, size=0, created_at=time.time()
        )

    @asynccontextmanager
    async def edit(self, collection: str) -> AsyncIterator[Edit]:
        """Change numbers come from a row that stays locked until commit, so they become visible in order."""
        this_one = collections.c.name == collection
        async with self._store.write() as connection:
            query = select(*(collections.c[name] for name in Head._fields)).where(this_one).with_for_update()
            found = Head(*(await connection.execute(query)).one())
            # Unless the counter is as this process left it, the store may have been restored from a backup, and
            # the next numbers may have been issued before. A new random mark tells the two histories apart.
            continues = found == self._left_at.get(collection)
            edit = Edit(connection, collection, found if continues else found._replace(history=secrets.randbits(63)))
            yield edit
            if edit.head.last_change == found.last_change:
                return
            if not continues:
                await connection.execute(
                    histories.insert(),
                    {"collection": collection, "first_change": found.last_change + 1, "history": edit.head.history},
                )
            await connection.execute(collections.update().where(this_one), edit.head._asdict())
            self._left_at[collection] = edit.head

    async def versions(self, collection: str, ids: Iterable[int]) -> dict[int, int]:
        query = select(records.c.id, records.c.version).where(records.c.collection == collection)
        return {row.id: row.version for row in await self._store.rows(query.where(among(records.c.id, ids)))}

    async def known_after(self, collection: str, after: int, limit: int) -> dict[int, Known]:
        """The next records, but for those that are gone from both the source and the feed."""
        matters = (records.c.state != State.ABSENT.value) | records.c.fingerprint.is_not(None)
        rows = await self._store.rows(
            select(*(records.c[name] for name in Known.__struct_fields__))
            .where(records.c.collection == collection, records.c.id > after, matters)
            .order_by(records.c.id)
            .limit(limit)
        )
        return {row[0]: Known(*row) for row in rows}

    async def missing(self, collection: str) -> list[int]:
        return [row.id for row in await self._store.rows(select_missing(collection))]

    async def expired(self, collection: str, limit: int) -> list[int]:
        query = select(records.c.id).where(records.c.collection == collection, records.c.expires_at <= time.time())
        return [row.id for row in await self._store.rows(query.limit(limit))]

    async def owners(self, part_ids: Iterable[int]) -> dict[int, int]:
        return {
            row.id: row.record_id for row in await self._store.rows(select(parts).where(among(parts.c.id, part_ids)))
        }

    async def sizes(self) -> dict[str, int]:
        return {row.name: row.size for row in await self._store.rows(select(collections.c.name, collections.c.size))}

    async def mark_verified(self, collection: str, since: float) -> None:
        """Every change made in the source before `since` has been seen."""
        is_news = collections.c.verified_at.is_(None) | (collections.c.verified_at < since)
        async with self._store.write() as connection:
            query = collections.update().where(collections.c.name == collection, is_news)
            await connection.execute(query.values(verified_at=since))
