"""Finds the silent changes that a read has brought into the shadow, shopsync's local copy of the shop.

A silent change leaves a post's modified time as it was, as plain SQL does. Asking what was modified never finds one.
"""

from collections.abc import Collection
from typing import NamedTuple

from shopsync.wordpress.sql import slots
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.sql import SiteSql


class SilentChanges(NamedTuple):
    """What a read has found that the modified times did not announce."""

    # This many posts have another value for a watched key, and `recoded` of them another code, such as a SKU.
    changed: int
    recoded: int
    # This is set if a modified time is earlier than it was, as after the shop is restored from a backup.
    has_gone_back: bool


class WatchedValues(NamedTuple):
    """Some posts' modified times, codes, prices and stock in the shadow, by post ID."""

    keeping: Keeping
    times: dict[int, str]
    meta: dict[int, dict[str, str]]

    @classmethod
    async def read(cls, sql: SiteSql, ids: Collection[int], keeping: Keeping) -> "WatchedValues":
        times = dict(await sql.rows_among("SELECT ID, post_modified_gmt FROM {posts} WHERE ID IN", ids))
        keys = [*keeping.code_keys, *keeping.value_keys]
        query = f"SELECT post_id, meta_key, meta_value FROM {{postmeta}} WHERE meta_key IN {slots(keys)} AND post_id IN"
        meta: dict[int, dict[str, str]] = {post_id: {} for post_id in times}
        for post_id, key, value in await sql.rows_among(query, times, *keys):
            meta[post_id][key] = value
        return cls(keeping, times, meta)

    async def compare(self, sql: SiteSql) -> SilentChanges:
        """Compares these values with those that the shadow has now."""
        now = await self.read(sql, self.times, self.keeping)
        unsaved = [(self.meta[id_], now.meta[id_]) for id_, time in now.times.items() if time == self.times[id_]]
        changed = [(old, new) for old, new in unsaved if old != new]
        recoded = sum(any(old.get(key) != new.get(key) for key in self.keeping.code_keys) for old, new in changed)
        return SilentChanges(len(changed), recoded, any(time < self.times[id_] for id_, time in now.times.items()))
