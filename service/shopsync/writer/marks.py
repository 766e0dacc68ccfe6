"""Which post bears which mark. WordPress does not index meta values, so this is kept in memory.

Whoever adds a mark also changes a serial number on the site, in the same transaction. While that number is the
one we know, the index lacks nothing.
"""

import secrets
from collections.abc import Iterable, Sequence

from shopsync.packed import Packed
from shopsync.writer.posts import Post
from shopsync.writer.sql import Row, SiteSql
from shopsync.writer.ties import copies_on

_LOCK_OPTION = "shopsync_lock"


async def _bearers(sql: SiteSql, key: str) -> tuple[Packed[str, int], set[int]]:
    """The post for each value, and the copies. Of posts that have no tie to tell, the earliest is the original."""
    earliest, later = Packed[str, int](int), set()
    copies = await copies_on(sql)

    def note(rows: Sequence[Row]) -> None:
        for value, post_id in rows:
            if post_id in copies:
                later.add(post_id)
            elif (rival := earliest.setdefault(value, post_id)) != post_id:
                earliest[value] = min(rival, post_id)
                later.add(max(rival, post_id))

    # With ORDER BY, the planner would walk all the meta there is.
    await sql.stream(
        note, "SELECT meta_value, post_id FROM {postmeta} JOIN {posts} ON ID = post_id WHERE meta_key = ?", key
    )
    return earliest, later


async def duplicates_among(sql: SiteSql, key: str) -> list[int]:
    """The posts that bear another post's mark, as WooCommerce's Duplicate leaves them."""
    return sorted((await _bearers(sql, key))[1])


class Marks:
    def __init__(self) -> None:
        self._serial: str | None = None
        self._by_key: dict[str, Packed[str, int]] = {}

    async def enter(self, sql: SiteSql) -> None:
        """Lock the site against every other shopsync writer, until the transaction ends."""
        rows = await sql.locked_rows("SELECT option_value FROM {options} WHERE option_name = ?", _LOCK_OPTION)
        serial = rows[0][0] if rows else None
        if not rows:
            await sql.insert("options", ("option_name", "option_value", "autoload"), [(_LOCK_OPTION, "", "no")])
        if serial is None or serial != self._serial:
            self._serial, self._by_key = serial, {}

    async def of(self, sql: SiteSql, key: str, *, afresh: bool = False) -> Packed[str, int]:
        """The posts by the value of their mark. A copy that someone has made of one is not among them."""
        if afresh or key not in self._by_key:
            self._by_key[key], _ = await _bearers(sql, key)
        return self._by_key[key]

    async def announce(self, sql: SiteSql, posts: Iterable[Post], keys: set[str]) -> None:
        """Call last. If the commit then fails, the site's serial is not ours, and the index is read again."""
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
        await sql.execute("UPDATE {options} SET option_value = ? WHERE option_name = ?", self._serial, _LOCK_OPTION)
