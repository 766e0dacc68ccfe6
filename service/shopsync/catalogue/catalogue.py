"""The entry point to the catalogue: opens edits of a collection, and answers questions about its records.

The catalogue is kept in the store (shopsync's own database). A collection is the records of one post type, the source
is where they are read from, and the feed serves their changes to other sites.
"""

import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager

from sqlalchemy import bindparam, select

from shopsync.catalogue.edit import CollectionEdit, Head, data_in, select_missing, select_with_entries
from shopsync.catalogue.named_terms import NamedTerms
from shopsync.catalogue.readings import MAX_ID, KnownRecord, PublicRecord, ReadingState
from shopsync.core.errors import ShopsyncError
from shopsync.settings import Collection
from shopsync.store.dialect import among
from shopsync.store.store import Store
from shopsync.store.tables import checks, collections, entries, histories, parts, records

_IS_IN_SOURCE_OR_FEED = (records.c.state != ReadingState.ABSENT.value) | records.c.fingerprint.is_not(None)
# Every edit or poll needs these, and to build a statement costs more than to run it.
_IS_NAMED = collections.c.name == bindparam("collection")
_SELECT_COLLECTION = select(collections).where(_IS_NAMED)
_LOCK_COLLECTION = _SELECT_COLLECTION.with_for_update()
_UPDATE_COLLECTION = collections.update().where(_IS_NAMED)
_SELECT_EXPIRED = (
    select(records.c.id)
    .where(records.c.collection == bindparam("collection"), records.c.expires_at <= bindparam("now"))
    .limit(bindparam("limit"))
)


class OutdatedSettingsError(ShopsyncError):
    """This process's settings for a collection differ from those that were last recorded in the store."""

    code = "outdated_settings"


class Catalogue:
    """The stored records of all collections. Every change to them goes through `edit`."""

    def __init__(
        self,
        store: Store,
        settings: Mapping[str, Collection],
        on_change: Callable[[str], None],
        before_edit: Callable[[], Awaitable[None]] | None = None,
        named_terms: Mapping[str, NamedTerms] | None = None,
    ) -> None:
        """Set up the catalogue with two callbacks.

        `on_change` gets a collection's name after a commit that changed its feed. `before_edit` runs before each edit,
        and raises if what the source says must not be stored. `named_terms`, by collection, is shown each record.
        """
        self._named_terms = named_terms or {}
        self._before_edit = before_edit
        self._on_change = on_change
        self._signatures = {name: collection.signature for name, collection in settings.items()}
        self._store = store
        # By collection, the change number and history ID at which this process last left it.
        self._last_written: dict[str, tuple[int, int]] = {}

    async def register(self, collection: str) -> None:
        """Create the collection's row in the store, unless it exists."""
        await self._store.add_if_missing(
            collections, name=collection, last_change=0, history=0, size=0, version=0, created_at=time.time()
        )

    async def adopt_settings(self) -> None:
        """Record this process's collection settings in the store as the current ones.

        From then on, a process with other settings can't write, since it might publish fields that are no longer
        allowed.
        """
        for name, signature in self._signatures.items():
            this_one = {"collection": name}
            if signature not in (row.allow_list for row in await self._store.rows(_SELECT_COLLECTION, this_one)):
                async with self._store.write() as connection:
                    await connection.execute(_UPDATE_COLLECTION, this_one | {"allow_list": signature})

    def check_settings(self, collection: str, adopted: str | None) -> None:
        """Raise if `adopted`, the store's signature of the collection's settings, differs from this process's."""
        if adopted not in (None, self._signatures[collection]):
            raise OutdatedSettingsError(
                f"{collection}: processes disagree on its settings; restart those that began before the change"
            )

    @asynccontextmanager
    async def edit(self, collection: str) -> AsyncIterator[CollectionEdit]:
        """Open a transaction that may change the collection, and commit it at the end of the block.

        Change numbers come from the collection's row, which stays locked until commit, so they become visible in order.
        """
        if self._before_edit:
            await self._before_edit()
        if named_terms := self._named_terms.get(collection):
            await named_terms.note_stored()
        this_one = {"collection": collection}
        async with self._store.write() as connection:
            row = (await connection.execute(_LOCK_COLLECTION, this_one)).one()
            self.check_settings(collection, row.allow_list)
            found = Head(row.last_change, row.history, row.size, row.version)
            # Unless the counter is as this process left it, the store may have been restored from a backup, and
            # the next numbers may have been issued before. A new random history ID tells the two apart.
            continues = (found.last_change, found.history) == self._last_written.get(collection)
            history = found.history if continues else secrets.randbits(63)
            next_head = found._replace(history=history, version=found.version + 1)
            edit = CollectionEdit(connection, collection, next_head, named_terms)
            yield edit
            head = edit.head
            if head.last_change == found.last_change:
                head = head._replace(history=found.history)
            else:
                self._last_written[collection] = head.last_change, history
                if not continues:
                    start = {"collection": collection, "first_change": found.last_change + 1, "history": history}
                    await connection.execute(histories.insert(), start)
            await connection.execute(_UPDATE_COLLECTION, this_one | head._asdict())
        if head.last_change != found.last_change:
            self._on_change(collection)

    async def version(self, collection: str) -> int:
        """Return the collection's version, which counts its edits.

        Code that reads the source must get the version first, even before it looks at the stored records. An edit
        compares versions so that an older read never overwrites a newer one.
        """
        rows = await self._store.rows(_SELECT_COLLECTION, {"collection": collection})
        return int(rows[0].version)

    async def known_after(
        self, collection: str, after: int, limit: int, through: int = MAX_ID
    ) -> dict[int, KnownRecord]:
        """Return up to `limit` records with IDs above `after`, except those gone from both the source and the feed."""
        rows = await self._store.rows(
            select(*(records.c[name] for name in KnownRecord.__struct_fields__))
            .where(
                records.c.collection == collection, records.c.id > after, records.c.id <= through, _IS_IN_SOURCE_OR_FEED
            )
            .order_by(records.c.id)
            .limit(limit)
        )
        return {row[0]: KnownRecord(*row) for row in rows}

    async def public_records(self, collection: str, ids: Iterable[int]) -> list[PublicRecord]:
        """Return those of these records that were public at their last read, and have a checksum."""
        query = select_with_entries(collection, entries.c.item, records.c.checksum, records.c.depends_on)
        # The state is tested here, or the database might search by it and not by ID.
        rows = await self._store.rows(query.add_columns(records.c.state).where(among(records.c.id, ids)))
        return [
            PublicRecord(record_id, data_in(item), checksum, depends_on)
            for record_id, item, checksum, depends_on, state in rows
            if state == ReadingState.PUBLIC and checksum is not None
        ]

    async def dependencies(self, collection: str) -> dict[int, bytes]:
        """Return each record's stored dependencies, such as its images, by ID. Records with none are left out."""
        query = select(records.c.id, records.c.depends_on).where(records.c.collection == collection)
        rows = await self._store.rows(query.where(records.c.depends_on.is_not(None)))
        return {row.id: row.depends_on for row in rows}

    async def unstamped(self, collection: str, since: int, limit: int) -> list[int]:
        """Return IDs of records on the feed that have not been stored again since the collection's version `since`."""
        is_unstamped = (records.c.version <= since) & records.c.fingerprint.is_not(None)
        query = select(records.c.id).where(records.c.collection == collection, is_unstamped)
        return [row.id for row in await self._store.rows(query.limit(limit))]

    async def collections_of(self, names: Iterable[str], ids: Iterable[int]) -> dict[int, str]:
        """Map each ID to a collection in `names` that has it. An ID that is unknown or absent is left out."""
        was_found = records.c.collection.in_(names) & (records.c.state != ReadingState.ABSENT.value)
        query = select(records.c.id, records.c.collection).where(was_found, among(records.c.id, ids))
        return {row[0]: row[1] for row in await self._store.rows(query)}

    async def missing(self, collection: str) -> list[int]:
        """Return the IDs of records that are absent from the source, but not yet removed from the catalogue's feed."""
        return [row.id for row in await self._store.rows(select_missing(collection))]

    async def expired(self, collection: str, limit: int) -> list[int]:
        """Return IDs of records that have expired and must be read again, as when a sale has started."""
        rows = await self._store.rows(_SELECT_EXPIRED, {"collection": collection, "now": time.time(), "limit": limit})
        return [row.id for row in rows]

    async def owners(self, part_ids: Iterable[int]) -> dict[int, int]:
        """Map the IDs of parts, such as variations, to the IDs of the records that contain them."""
        rows = await self._store.rows(select(parts).where(among(parts.c.id, part_ids)))
        return {row.id: row.record_id for row in rows}

    async def sizes(self) -> dict[str, int]:
        """Return how many records each collection has on the feed."""
        return {row.name: row.size for row in await self._store.rows(select(collections.c.name, collections.c.size))}

    async def is_filled(self) -> bool:
        """Return whether a scan has read each collection to its end at least once."""
        rows = await self._store.rows(select(collections.c.name).where(collections.c.verified_at.is_not(None)))
        return self._signatures.keys() <= {row.name for row in rows}

    async def mark_verified(self, collection: str, since: float, since_version: int) -> None:
        """Note that a scan has seen every change made in the source before the time `since`.

        `since_version` is the collection's version when that scan began.
        """
        since = min(since, time.time())  # the scan may have begun while the clock was ahead
        is_news = collections.c.verified_at.is_(None) | (collections.c.verified_at < since)
        async with self._store.write() as connection:
            query = collections.update().where(collections.c.name == collection, is_news)
            await connection.execute(query.values(verified_at=since))
            # That scan looked at every record again, so older checks add nothing.
            outdated = (checks.c.collection == collection) & (checks.c.version <= since_version)
            await connection.execute(checks.delete().where(outdated))
