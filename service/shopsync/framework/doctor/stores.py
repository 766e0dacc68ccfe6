"""Opens the store (shopsync's own database) for `shopsync doctor`, without ever creating or migrating it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, make_url, text

from shopsync.core.errors import UnavailableError
from shopsync.settings import Settings
from shopsync.store.dialect import is_sqlite
from shopsync.store.migrate import VERSION_TABLE, newest_format
from shopsync.store.store import Store, store_url
from shopsync.store.tables import places

# How long a check that can do without the store waits for it.
_READY_TIMEOUT_SECONDS = 5


@asynccontextmanager
async def ready_store(settings: Settings) -> AsyncIterator[Store | None]:
    """Yield the open store if it answers and its schema is that of this release. Otherwise yield None."""
    async with AsyncExitStack() as stack:
        ready = None
        with suppress(UnavailableError, OSError):
            async with asyncio.timeout(_READY_TIMEOUT_SECONDS):
                if not (file := store_file(settings)) or await asyncio.to_thread(file.exists):
                    store = await stack.enter_async_context(aclosing(Store(store_url(settings))))
                    ready = store if await stored_format(store) == newest_format() else None
        yield ready


@asynccontextmanager
async def scratch_store() -> AsyncIterator[Store]:
    """Open a temporary store with only the table of saved states, for checking a client that requires a store."""
    with TemporaryDirectory(prefix="shopsync-") as folder:
        async with aclosing(Store(URL.create("sqlite", database=f"{folder}/store.db"))) as store:
            async with store.write() as connection:
                await connection.run_sync(places.create)
            yield store


def store_file(settings: Settings) -> Path | None:
    """Return the path of the store's SQLite file, or None if the store is on a server."""
    if not settings.store_url:
        return settings.data_dir / "store.db"
    url = make_url(settings.store_url.get_secret_value())
    return Path(url.database or "").absolute() if is_sqlite(url) else None


async def stored_format(store: Store) -> str:
    """Return the number of the store's last migration, or "" if it has had none."""
    return max((str(row[0]) for row in await store.rows(text(f"SELECT version_num FROM {VERSION_TABLE}"))), default="")
