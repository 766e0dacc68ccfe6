"""Finds the terms that the settings name by slug or name, in a collection's records, and has them remembered."""

from collections.abc import AsyncGenerator, Iterable

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.catalogue.scope import Label, mapping_label, matches_in, price_labels, wanted_labels
from shopsync.catalogue.term_memory import TermMatch, recall, remember
from shopsync.settings import Settings
from shopsync.settings.values import short_digest
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store
from shopsync.store.tables import entries

_PAGE_SIZE = 500


class _Search(Struct, frozen=True):
    """A digest of the names that the stored records were last searched for."""

    names: str = ""


def labels_in_settings(settings: Settings, collection: str) -> set[tuple[str, Label]]:
    """Return each label that a collection's scopes or a mirror's `mapping.terms` name, with the setting's key."""
    in_scopes = {
        (f"{key}.{kind}.{collection}", label)
        for key, scope in settings.scopes.items()
        for kind, rules in (("include", scope.include), ("exclude", scope.exclude))
        if collection in rules
        for label in wanted_labels(rules[collection])
    }
    return in_scopes | {
        (f"mirrors.{name}.mapping.{collection}.terms", mapping_label(taxonomy, old))
        for name, mirror in settings.mirrors.items()
        for taxonomy, renames in mirror.mapping_of(collection).terms.items()
        for old in renames
    }


def _labels_in_price_rules(settings: Settings) -> set[Label]:
    """Return each label that the prices of mirrors, exports and imports go by."""
    rules = [
        *settings.priced_mirrors.values(),
        *(export.price for export in settings.priced_exports),
        *(one.price for one in settings.imports.values() if one.price),
    ]
    return {label for one in rules for label in price_labels(settings.pricing, one)}


async def stored_items(store: Store, collection: str) -> AsyncGenerator[list[bytes]]:
    """Yield the collection's feed items, page by page."""
    query = select(entries.c.change_number, entries.c.item).where(entries.c.collection == collection)
    query, after = query.order_by(entries.c.change_number).limit(_PAGE_SIZE), 0
    while page := await store.rows(query.where(entries.c.change_number > after)):
        yield [row.item for row in page]
        after = page[-1].change_number


class NamedTerms:
    """Notes which terms in one collection's records have a slug or name that the settings mention."""

    def __init__(self, store: Store, settings: Settings, collection: str) -> None:
        self._store, self._collection = store, collection
        labels = {label for _, label in labels_in_settings(settings, collection)}
        if settings.collection(collection).holds_products:
            labels |= _labels_in_price_rules(settings)
        self._names = {label for label in labels if isinstance(label[1], str)}
        self._last_search = SavedState(store, f"term_search:{collection}", _Search())
        self._is_searched = False

    async def note_stored(self) -> None:
        """Go through the stored records if the names in the settings have changed. Call it before each edit."""
        if self._is_searched:
            return
        search = _Search(short_digest(str(sorted(self._names))) if self._names else "")
        if await self._last_search.load() != search:
            found: set[TermMatch] = set()
            if self._names:
                async for items in stored_items(self._store, self._collection):
                    found |= self._matches(items)
            found -= await recall(self._store)
            async with self._store.write() as connection:
                await remember(connection, found)
                await self._last_search.put(connection, search)
        self._is_searched = True

    async def note(self, connection: AsyncConnection, items: Iterable[bytes]) -> None:
        """Go through new feed items, in the transaction that stores them."""
        if self._names:
            await remember(connection, self._matches(items))

    def _matches(self, items: Iterable[bytes]) -> set[TermMatch]:
        return {one for item in items for one in matches_in(item) if (one.group, one.name) in self._names}
