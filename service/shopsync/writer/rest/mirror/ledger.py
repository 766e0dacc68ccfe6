"""Notes in shopsync's database which batch is on its way to a mirror, and clears up after one that broke off.

PHP goes on after our request has timed out or our process has died, and may itself be stopped in the middle of a post.
Nothing more may be sent until such a batch has ended and the shadow, our local copy of the site, shows what it did.
"""

import asyncio
import secrets

from msgspec import Struct
from msgspec.structs import replace

from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.wordpress.rest.products import EVERY_STATUS, PRODUCTS
from shopsync.writer.changes import TIE
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.rest import listing, sink
from shopsync.writer.rest.batches import send_members
from shopsync.writer.rest.mirror.description import PLUGIN_ROUTE
from shopsync.writer.rest.mirror.shadow import MirrorShadow
from shopsync.writer.rest.shadow_rows import ROW

_LONGEST_SETTLING_ROUNDS = 100
# A request with only these fields leaves true all that another process takes from its shadow without asking the site.
_PRICE_AND_STOCK = frozenset(
    {"regular_price", "sale_price", "date_on_sale_from_gmt", "date_on_sale_to_gmt", "stock_status", "inventory_delta"}
)
_WITHOUT_TIE = (
    "SELECT ID, post_type, post_date_gmt, post_title FROM {posts} WHERE ID > ?"
    " AND NOT EXISTS (SELECT 1 FROM {postmeta} WHERE post_id = ID AND meta_key = ?) ORDER BY ID"
)


class _Creation(Struct, frozen=True, array_like=True):
    """A post that a batch creates: what its own row will show, and the meta that makes it ours."""

    post_type: str
    date_gmt: str
    title: str
    meta: dict[str, str]


class _Batch(Struct, frozen=True):
    """A batch that has been sent, or is about to be."""

    post_ids: list[int]
    creations: list[_Creation]
    # Every post that the batch creates gets a higher ID than this.
    highest_id: int


class _Entry(Struct, frozen=True):
    """What all processes know about the writes to one mirror."""

    # Our plugin refuses a request that has another token than the last that it was given.
    token: str = ""
    # This changes with each write that other processes must read into their shadows.
    version: str = ""
    under_way: _Batch | None = None


class Ledger:
    """The entry of one mirror. Only the holder of the site's lock may call the methods that change it."""

    def __init__(self, store: Store, shadow: MirrorShadow) -> None:
        self._store = store
        self._shadow = shadow
        self._saved = SavedState(store, f"ledger:{shadow.address}:{shadow.mirror.source or ''}", _Entry())
        self._option = f"shopsync_token_{shadow.mirror.source or ''}".rstrip("_")
        self._entry = _Entry()
        self._seen_version: str | None = None

    async def has_batch_under_way(self) -> bool:
        return bool((await self._saved.load()).under_way)

    async def follow_others(self, *, afresh: bool = False, insists: bool = False) -> bool:
        """Refreshes the shadow if another process has written since, or if asked to. Returns whether it read all."""
        version = (await self._saved.load()).version
        if version == self._seen_version and not (afresh or insists):
            return False
        has_listed = await self._shadow.read_changes(afresh=afresh)
        self._seen_version = version
        return has_listed

    async def begin(self, posts: list[SitePost], source_meta_keys: set[str]) -> Json:
        """Notes that these posts are about to be sent. Returns what each request's row must have, to be accepted."""
        self._entry = await self._saved.load()
        if self._shadow.has_rows and not self._entry.token:
            await self._shut_out_earlier_requests()
        async with self._shadow.reading() as sql:
            ((highest,),) = await sql.rows("SELECT COALESCE(MAX(ID), 0) FROM {posts}")
        creations = [_creation_of(post, source_meta_keys) for post in posts if post.is_new and not post.parent]
        ids = sorted({post.head.id for post in posts if not post.head.is_new})
        await self._save(under_way=_Batch(ids, creations, highest))
        return {"token": [self._option, self._entry.token]}

    async def end(self, bodies: list[Json]) -> None:
        """Notes that the batch has been carried out, and that the shadow shows it."""
        is_news = any(body.keys() - {"meta_data", ROW} - _PRICE_AND_STOCK or _has_tie(body) for body in bodies)
        await self._close(is_news=is_news)

    async def recover(self) -> None:
        """Waits for the end of a batch that broke off, reads what it did, and finishes the posts that it began."""
        shadow, self._entry = self._shadow, await self._saved.load()
        if not (batch := self._entry.under_way):
            return
        if shadow.has_rows:
            await self._shut_out_earlier_requests()
        else:
            await self._let_settle(batch)
        await self.follow_others(insists=True)
        await shadow.read_posts(batch.post_ids)
        await self._claim_unfinished(batch)
        await self._close(is_news=True)

    async def _shut_out_earlier_requests(self) -> None:
        """Gives our plugin a new token. It answers when no request with an earlier one is saving a post any more."""
        token = secrets.token_hex(8)
        await self._shadow.api.write("PUT", f"{PLUGIN_ROUTE}/options", {"options": {self._option: token}})
        await self._save(token=token)

    async def _let_settle(self, batch: _Batch) -> None:
        """Waits until no more posts appear, and the batch's products stop changing."""
        api, before = self._shadow.api, None
        for _ in range(_LONGEST_SETTLING_ROUNDS):
            products = await by_ids(api, PRODUCTS, batch.post_ids, ("id", "date_modified_gmt"), **EVERY_STATUS)
            now = products, await listing.ids_after(api, batch.highest_id), await listing.last_saved_variation(api)
            if now == before:
                return
            before = now
            await asyncio.sleep(sink.SETTLING_SECONDS)

    async def _claim_unfinished(self, batch: _Batch) -> None:
        """Gives our meta to each post that PHP inserted before it was stopped. Otherwise it would get a twin."""
        shadow, expected = self._shadow, list(batch.creations)
        async with shadow.reading() as sql:
            bare = await sql.rows(_WITHOUT_TIE, batch.highest_id, TIE)
        for post_id, post_type, date_gmt, title in bare:
            alike = (one for one in expected if one.post_type == post_type and one.date_gmt in ("", date_gmt))
            if not (found := next((one for one in alike if one.title == _start_of(title)), None)):
                continue
            expected.remove(found)
            body: Json = {ROW: {"meta": {key: [value] for key, value in found.meta.items()}}}
            if post_type == PRODUCT:
                body = {"meta_data": [{"key": key, "value": value} for key, value in found.meta.items()]}
            await send_members(shadow.api, shadow.route_of_type(post_type), [body | {"id": post_id}])
            await shadow.read_posts([post_id])

    async def _close(self, *, is_news: bool) -> None:
        is_current = self._seen_version == self._entry.version
        await self._save(under_way=None, version=secrets.token_hex(8) if is_news else self._entry.version)
        if is_current:
            self._seen_version = self._entry.version

    async def _save(self, **values: object) -> None:
        self._entry = replace(self._entry, **values)
        async with self._store.write() as connection:
            await self._saved.put(connection, self._entry)


def _creation_of(post: SitePost, source_meta_keys: set[str]) -> _Creation:
    meta = {key: value for key in (*source_meta_keys, TIE) if (value := post.meta.get(key))}
    return _Creation(post.type, post.columns.get("post_date_gmt", ""), _start_of(post.columns["post_title"]), meta)


def _start_of(title: str) -> str:
    """Returns a title's first letters and digits, which stay the same when WordPress escapes the rest."""
    return "".join(filter(str.isalnum, title.replace("&amp;", "")))[:40]


def _has_tie(body: Json) -> bool:
    """Whether a request says whose post it is, or is for a post that is no product."""
    row = body.get(ROW, {})
    return any(entry["key"] == TIE for entry in body.get("meta_data", ())) or bool(row.keys() - {"inventory_delta"})
