"""Notices when a mirror through REST can take a taxonomy that it could not, whose terms its posts therefore lack."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.writer.target import Target


class _Seen(Struct, frozen=True):
    taxonomies: frozenset[str] | None = None


class TaxonomyWatch:
    """Has every record written again when the site's API shows a new taxonomy."""

    def __init__(self, store: Store, name: str, target: Target) -> None:
        self._target = target
        self._seen = SavedState(store, f"mirror_taxonomies:{name}", _Seen())

    async def look(self, write_all_again: Callable[[], Awaitable[None]]) -> None:
        schema = self._target.schema
        if not schema or schema.taxonomies is None:
            return
        if (seen := await self._seen.load()).taxonomies != schema.taxonomies:
            if seen.taxonomies is not None and schema.taxonomies - seen.taxonomies:
                await write_all_again()
            await self._seen.move(seen, _Seen(schema.taxonomies))
