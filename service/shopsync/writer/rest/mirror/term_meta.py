"""Keeps our meta of a mirror's terms in shopsync's database, for a site that lacks our plugin.

WooCommerce's API has no term meta. Without ours, a term would not follow when its source is renamed or moved. If this
copy is lost, terms are matched by slug and name again, so none is made twice.
"""

import msgspec
from sqlalchemy import select

from shopsync.settings.values import short_digest
from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import places
from shopsync.wordpress.rest.api import Json
from shopsync.writer.rest.shadow_rows import ROW
from shopsync.writer.rest.terms import ListedTerms

# A term is named by its taxonomy and slug, which are known before it is created. So a lost answer loses no meta.
TermAddress = tuple[str, str]


class KeptTermMeta:
    """The meta of one site's terms."""

    def __init__(self, store: Store, site_address: str) -> None:
        self._store = store
        self._prefix = f"term_meta:{site_address}:"

    def _name(self, term: TermAddress) -> str:
        return self._prefix + short_digest(" ".join(term))

    async def save(self, meta: dict[TermAddress, Json]) -> None:
        """Replaces all the meta of each of these terms."""
        rows = [(self._name(term), msgspec.json.encode(values).decode()) for term, values in meta.items()]
        async with self._store.write() as connection:
            await put_rows(connection, places, rows, replace=True)

    async def added_to(self, listed: ListedTerms) -> ListedTerms:
        """Returns a copy of the terms in which each has its meta, in the field that our plugin would give."""
        query = select(places.c.name, places.c.place).where(places.c.name.startswith(self._prefix, autoescape=True))
        saved = {row.name: row.place for row in await self._store.rows(query)}

        def with_meta(taxonomy: str, term: Json) -> Json:
            return term | {ROW: {"meta": msgspec.json.decode(saved.get(self._name((taxonomy, term["slug"])), "{}"))}}

        terms = {name: [with_meta(name, term) for term in own] for name, own in listed.by_taxonomy.items()}
        return ListedTerms(listed.attributes, terms)
