"""Reads the private inputs of prices: the shop's costs and advertised minimums, which records lack."""

import zlib
from collections.abc import Collection, Mapping, Sequence

from shopsync.pricing.inputs import ShopTables
from shopsync.settings.pricing import Pricing
from shopsync.wordpress.records import Product
from shopsync.wordpress.sql import Row, slots

# The values by post ID and meta key.
PrivateInputs = Mapping[tuple[int, str], str | None]
# Products fall into this many groups by their IDs, and the private inputs of each group have one checksum.
GROUPS = 256
# A copy of a shop that is read through REST is refreshed for up to this many products by ID, and otherwise by date.
_MOST_BY_ID = 100


class PrivateInputReader:
    """Reads advertised minimums, and costs if the rules use them. With no tables, as on a follower, it finds none."""

    def __init__(self, pricing: Pricing, tables: ShopTables | None, *, uses_cost: bool) -> None:
        self._keys = [pricing.advertised_key, *(pricing.cost_keys if uses_cost else [])]
        self._tables = tables

    async def of(self, products: Sequence[Product]) -> PrivateInputs:
        """Returns the private inputs of these products and their variations."""
        if not (self._tables and products):
            return {}
        product_ids = [product.id for product in products]
        await self._tables.refresh(product_ids if len(products) <= _MOST_BY_ID else None, ())
        ids = [*product_ids, *(one.id for product in products for one in product.variations)]
        query = f"SELECT meta_id, post_id, meta_key, meta_value FROM {{postmeta}} WHERE meta_key IN {slots(self._keys)}"
        async with self._tables.reading() as sql:
            rows = await sql.rows_among(f"{query} AND post_id IN", ids, *self._keys)
        # Of several rows with one key, the first counts.
        return {(post_id, key): value for _, post_id, key, value in sorted(rows, reverse=True)}

    async def checksums(self) -> list[int]:
        """Returns a checksum of the private inputs of each group of products."""
        sums = [0] * GROUPS
        if not self._tables:
            return sums

        def add(rows: Collection[Row]) -> None:
            for product_id, *row in rows:
                sums[product_id % GROUPS] += zlib.crc32(repr(row).encode())

        await self._tables.refresh(None, ())
        async with self._tables.reading() as sql:
            await sql.stream(
                add,
                "SELECT CASE post_type WHEN 'product_variation' THEN post_parent ELSE ID END, ID, meta_key, meta_value"
                f" FROM {{postmeta}} JOIN {{posts}} ON ID = post_id WHERE meta_key IN {slots(self._keys)}",
                *self._keys,
            )
        return sums
