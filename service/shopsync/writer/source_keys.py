"""Finds posts by their source keys, the meta rows that hold their IDs at their source.

WordPress does not index meta values, so an index is kept in memory. A writer that adds a source key also changes a
serial number on the site, in the same transaction. So the index is complete as long as that number is unchanged.
"""

import secrets
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from shopsync.core.packed import PackedMap
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.posts import SitePost
from shopsync.writer.sql import SiteSql
from shopsync.writer.ties import copies_on

# Its value is the serial number. After a signed transaction, a space and the signature follow.
_LOCK_OPTION = "shopsync_lock"
_SET_OPTION = "UPDATE {options} SET option_value = ? WHERE option_name = ?"


def is_signed_by(installation: str, option_name: str, option_value: str) -> bool:
    """Tells whether a row of the options table is the site's lock, with this installation's signature."""
    return option_name == _LOCK_OPTION and option_value.partition(" ")[2].startswith(f"{installation}:")


class _Bearers(NamedTuple):
    """The posts that have one source key."""

    # This has the ID of the original post for each of the key's values.
    originals: PackedMap[str, int]
    duplicates: set[int]
    # So many of the values are only on posts whose `_shopsync_post` meta names another post.
    lost_originals: int


async def _bearers(sql: SiteSql, key: str) -> _Bearers:
    """Reads the posts that have a meta key.

    If several posts have one value and their `_shopsync_post` meta does not show which is the copy, the one with the
    lowest ID is the original.
    """
    earliest, later, copied = PackedMap[str, int](int), set(), set()
    copies = await copies_on(sql)

    def note(rows: Sequence[Row]) -> None:
        for value, post_id in rows:
            if post_id in copies:
                later.add(post_id)
                copied.add(value)
            elif (rival := earliest.setdefault(value, post_id)) != post_id:
                earliest[value] = min(rival, post_id)
                later.add(max(rival, post_id))

    # With ORDER BY, the server would scan the whole meta table.
    await sql.stream(
        note, "SELECT meta_value, post_id FROM {postmeta} JOIN {posts} ON ID = post_id WHERE meta_key = ?", key
    )
    return _Bearers(earliest, later, sum(value not in earliest for value in copied))


async def duplicates_among(sql: SiteSql, key: str) -> list[int]:
    """Returns the IDs of the posts that repeat another post's source key, as after WooCommerce's Duplicate action."""
    return sorted((await _bearers(sql, key)).duplicates)


class SourceKeyIndex:
    """The in-memory index from source keys to post IDs for one site. It also takes the site's lock."""

    def __init__(self) -> None:
        self._serial: str | None = None
        self._by_key: dict[str, PackedMap[str, int]] = {}
        self._lost_originals: dict[str, int] = {}

    async def lock_site(self, sql: SiteSql) -> None:
        """Locks the site against every other shopsync writer, until the transaction ends.

        The lock's row holds the serial number, so the index is dropped here if another writer has changed the number.
        """
        rows = await sql.locked_rows("SELECT option_value FROM {options} WHERE option_name = ?", _LOCK_OPTION)
        serial = rows[0][0].partition(" ")[0] if rows else None
        if not rows:
            await sql.insert("options", ("option_name", "option_value", "autoload"), [(_LOCK_OPTION, "", "no")])
        if serial is None or serial != self._serial:
            self._serial, self._by_key = serial, {}

    async def of(self, sql: SiteSql, key: str, *, afresh: bool = False) -> PackedMap[str, int]:
        """Returns a map from each value of this meta key to its post's ID. Duplicated posts are left out."""
        if afresh or key not in self._by_key:
            self._by_key[key], _, self._lost_originals[key] = await _bearers(sql, key)
        return self._by_key[key]

    async def lost_originals(self, sql: SiteSql, key: str) -> int:
        """Returns how many of a meta key's values are only on duplicates. Any count but 0 is read afresh."""
        await self.of(sql, key, afresh=bool(self._lost_originals.get(key)))
        return self._lost_originals[key]

    async def announce(self, sql: SiteSql, posts: Iterable[SitePost], keys: set[str]) -> None:
        """Adds the posts' changed source keys to the index, and tells other writers by changing the serial number.

        Call it last in a transaction. If the commit then fails, the site's serial is not ours, and the index is read
        again.
        """
        changed = [(post, key) for key in keys for post in posts if post.meta.get(key) != post.stored_meta.get(key)]
        if not changed or sql.is_dry:
            return
        self._serial = secrets.token_hex(8)
        for post, key in changed:
            if (index := self._by_key.get(key)) is not None:
                if former := post.stored_meta.get(key):
                    index.discard(former)
                if value := post.meta[key]:
                    index[value] = post.id
        await sql.execute(_SET_OPTION, self._serial, _LOCK_OPTION)

    @asynccontextmanager
    async def following(self, sql: SiteSql, post_ids: Collection[int]) -> AsyncIterator[None]:
        """Keeps the index true while the block replaces these posts' rows, in a site's local copy."""
        keys = list(self._by_key)
        query = f"SELECT meta_key, meta_value, post_id FROM {{postmeta}} WHERE meta_key IN {slots(keys)} AND post_id IN"

        async def source_keys() -> set[Row]:
            return set(map(tuple, await sql.rows_among(query, post_ids, *keys))) if keys else set()

        before = await source_keys()
        yield
        after = await source_keys()
        is_contested = any(self._by_key[key].setdefault(value, id_) != id_ for key, value, id_ in after - before)
        if is_contested or before - after:
            self._by_key = {}

    async def forget(self, sql: SiteSql) -> None:
        """Has every writer read its index again, since posts were deleted. Call it last in a transaction."""
        self._serial, self._by_key = secrets.token_hex(8), {}
        await sql.execute(_SET_OPTION, self._serial, _LOCK_OPTION)

    async def sign(self, sql: SiteSql, installation: str) -> None:
        """Marks the transaction in the site's binary log as this installation's own. Call it after `announce`."""
        signature = f"{installation}:{secrets.token_hex(4)}"  # a row that stays the same is not logged
        await sql.execute(_SET_OPTION, f"{self._serial or ''} {signature}", _LOCK_OPTION)
