"""The pool of connections to the shop's database, which keeps a whole process within `shop.connections`."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from typing import Literal
from weakref import WeakValueDictionary

from sqlalchemy import make_url
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from shopsync.settings import Shop
from shopsync.store.dialect import is_sqlite, reporting_outage, shop_engine, site_engine
from shopsync.store.sessions import STATEMENT_SECONDS

_Use = Literal["reading", "writing"]

# This has each pool that is in use, by the `id()` of its settings.
_POOLS = WeakValueDictionary[int, "ShopPool"]()


@asynccontextmanager
async def _turn_at(semaphore: asyncio.Semaphore) -> AsyncIterator[None]:
    """Holds a semaphore, after waiting in line for it no longer than a statement may take."""
    try:
        async with asyncio.timeout(STATEMENT_SECONDS):
            await semaphore.acquire()
    except TimeoutError:
        raise PoolTimeoutError from None
    try:
        yield
    finally:
        semaphore.release()


class _Slot:
    """Room for one connection, which is open either for reading or for writing."""

    def __init__(self) -> None:
        # Each engine is asked for one connection at a time, and only that of `use` may have one open.
        self.engines: dict[_Use, AsyncEngine] = {}
        self.use: _Use | None = None

    async def empty(self) -> None:
        if self.use:
            await self.engines[self.use].dispose()
        self.use = None


class ShopPool:
    """Lends connections to everything in a process that reads or writes the shop's database. Get it with `of`.

    Reading and writing need different sessions, and may sign in as different users. So when the pool is full, an idle
    connection of one kind is closed to make room for one of the other.

    A task may hold only one connection at a time. Two tasks that each waited for another connection could wait for
    ever.

    Writers never take the last connection, since a writer may hold a connection for long, as when it indexes all
    products. The read that follows a webhook then waits only for other short reads.
    """

    def __init__(self, shop: Shop) -> None:
        assert shop.database_url
        self._shop = shop
        self._read_url = make_url(shop.database_url.get_secret_value())
        self._write_url = make_url((shop.write_database_url or shop.database_url).get_secret_value())
        self._free = [_Slot() for _ in range(shop.connections)]
        self._free_count = asyncio.Semaphore(shop.connections)
        self._spared = 0
        self._holders: set[asyncio.Task[object] | None] = set()
        # SQLite takes one writer at a time, and a second would poll the file's lock.
        self._writer_count = asyncio.Semaphore(1 if is_sqlite(self._write_url) else shop.connections - 1)
        self._engine(self._free[0], "reading")  # This raises at once if `ssl_ca` can't be read.

    @staticmethod
    def of(shop: Shop) -> "ShopPool":
        """Returns the pool for this settings object, and creates it on first use. A process loads its settings once."""
        return _POOLS.get(id(shop)) or _POOLS.setdefault(id(shop), ShopPool(shop))

    async def aclose(self) -> None:
        """Closes the idle connections. The pool stays usable, so each of its users may call this when finished."""
        for _ in range(len(self._free)):
            if self._free_count.locked():
                return
            async with self._slot(lambda slot: bool(slot.use)) as slot:
                await slot.empty()

    def can_spare(self, count: int) -> bool:
        """Says whether this many connections could be spared, and still leave one for writing and one for reading."""
        return self._shop.connections - self._spared - count >= 2

    @asynccontextmanager
    async def sparing(self, count: int) -> AsyncIterator[None]:
        """Does without this many connections during the block, so that they may be opened elsewhere."""
        async with AsyncExitStack() as stack:
            for _ in range(count):
                if not is_sqlite(self._write_url):  # writers must still leave one
                    await stack.enter_async_context(_turn_at(self._writer_count))
                slot = await stack.enter_async_context(self._slot(lambda slot: not slot.use))
                await slot.empty()
            self._spared += count
            try:
                yield
            finally:
                self._spared -= count

    @asynccontextmanager
    async def streaming(self) -> AsyncIterator[AsyncConnection]:
        """Opens a connection as the reading user, for a reply that never ends. It is closed when the block ends."""
        with reporting_outage("the shop's database"):
            engine = shop_engine(self._read_url)
            async with self.sparing(1), engine.connect() as connection:
                try:
                    yield connection
                finally:
                    await connection.invalidate()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        """Lends a connection that reads one snapshot and can't write. A driver's error becomes UnavailableError."""
        with reporting_outage(f"the shop's database (table_prefix {self._shop.table_prefix})"):
            async with self._lend("reading") as connection:
                yield connection

    def writing(self) -> AbstractAsyncContextManager[AsyncConnection]:
        """Lends a connection that can write. The driver's errors are passed on unchanged, for the caller to handle."""
        return self._lend("writing")

    @asynccontextmanager
    async def _lend(self, use: _Use) -> AsyncIterator[AsyncConnection]:
        task = asyncio.current_task()
        assert task not in self._holders, "this task already holds a connection to the shop"
        writers_turn = _turn_at(self._writer_count) if use == "writing" else nullcontext()
        # The best slot has such a connection already, and the next best has none that must be closed.
        async with writers_turn, self._slot(lambda slot: 2 if slot.use == use else not slot.use) as slot:
            if slot.use != use:
                await slot.empty()
            engine, slot.use = self._engine(slot, use), use
            self._holders.add(task)
            try:
                async with engine.connect() as connection:
                    yield connection
            finally:
                self._holders.remove(task)

    @asynccontextmanager
    async def _slot(self, rank: Callable[[_Slot], int]) -> AsyncIterator[_Slot]:
        """Waits in line for a free slot, and holds the one that ranks highest."""
        async with _turn_at(self._free_count):
            self._free.remove(slot := max(self._free, key=rank))
            try:
                yield slot
            finally:
                self._free.insert(0, slot)

    def _engine(self, slot: _Slot, use: _Use) -> AsyncEngine:
        if use not in slot.engines:
            prefix = self._shop.table_prefix
            slot.engines[use] = (
                shop_engine(self._read_url, prefix) if use == "reading" else site_engine(self._write_url)
            )
        return slot.engines[use]
