"""Remembers which GTINs a site has. WooCommerce does not index them, so each query for one reads a whole table."""

import time
from collections.abc import Collection, Iterable

from shopsync.core.packed import PackedMap
from shopsync.writer.sql import SiteSql

_WORTH_REMEMBERING = 50
# A bulk write does not see a GTIN that someone else adds within this time.
_KEPT_SECONDS = 30


class KnownGtins:
    """A short-lived cache of a site's GTINs, which spares a bulk write most of its queries for them."""

    def __init__(self) -> None:
        self._known = PackedMap[str, int](int)
        self._read_at = -float("inf")

    async def possibly_taken(self, sql: SiteSql, wanted: Collection[str]) -> Collection[str]:
        """Returns those of the GTINs that may be in use, and so must be looked up. A short list is returned whole.

        The cache counts all of `wanted` as taken from now on, since the caller is about to write them.
        """
        if time.monotonic() > self._read_at + _KEPT_SECONDS:
            self._known = PackedMap(int)
            if len(wanted) < _WORTH_REMEMBERING:
                return wanted
            query = "SELECT global_unique_id FROM {wc_product_meta_lookup} WHERE global_unique_id <> ''"
            await sql.stream(lambda rows: self._remember(gtin for (gtin,) in rows), query)
            self._read_at = time.monotonic()
        taken = [gtin for gtin in wanted if gtin.casefold() in self._known]
        self._remember(wanted)
        return taken if len(wanted) >= _WORTH_REMEMBERING else wanted

    def _remember(self, gtins: Iterable[str]) -> None:
        for gtin in gtins:
            self._known.add(gtin.casefold(), 0)
