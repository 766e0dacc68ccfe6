"""Finds which of the shop's products and variations a mirror's posts are copies of."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.wordpress import php
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.wordpress.sql import slots
from shopsync.writer.changes import TIE, UNSOLD_STOCK
from shopsync.writer.mirrored_stock import StockCount
from shopsync.writer.posts import VARIATION
from shopsync.writer.target import Target
from shopsync.writer.ties import names_another_post, proof_in


class Origin(NamedTuple):
    """What a mirrored product or variation is in the shop, and the stock that it draws on here."""

    product_id: int
    post_id: int
    # These are the product's: see `wordpress.clues`.
    clues: str
    stock: Quantity | None
    noted: StockCount | None


class Origins:
    """Reads the origins of one collection's posts from a mirror."""

    def __init__(self, target: Target, collection: MirroredCollection) -> None:
        self._target = target
        self._product_key, self._variation_key = collection.source_meta_key, collection.keys.other("variation")

    async def of(self, post_ids: Collection[int]) -> dict[int, Origin]:
        """Returns the origins by the mirror's IDs. A post that is the mirror's own has none."""
        if not post_ids:
            return {}
        await self._target.post_ids_by_source(self._product_key)  # This fills a local copy of the site.
        parents = await self._parents(post_ids)
        if unknown := set(post_ids) - parents.keys():
            await self._target.read_products(unknown)
            parents = await self._parents(post_ids)
        meta = await self._meta({*parents, *parents.values()})
        origins = {}
        for post_id, parent_id in parents.items():
            own, product = meta[post_id], meta[parent_id]
            product_id = php.intval(product.get(self._product_key))
            source_id = product_id if post_id == parent_id else php.intval(own.get(self._variation_key))
            holder = own if own.get("_manage_stock") in YES else product
            if names_another_post(own.get(TIE), post_id) or not source_id:
                # Staff's own variation of a mirrored product sells the shop's units only if the product counts them.
                source_id = product_id if holder is product else 0
            if product_id and source_id and not names_another_post(product.get(TIE), parent_id):
                stock = read_quantity(holder.get("_stock"))
                origins[post_id] = Origin(
                    product_id, source_id, proof_in(product.get(TIE)), stock, StockCount.of(holder)
                )
        return origins

    async def with_sales(self) -> list[Origin]:
        """Returns the origins of the posts whose stock is not just the figure that shopsync last gave them."""
        query = (
            "SELECT post_id FROM {postmeta} noted JOIN {postmeta} stock USING (post_id)"
            " WHERE noted.meta_key = ? AND stock.meta_key = '_stock' AND noted.meta_value <> stock.meta_value"
        )
        await self._target.post_ids_by_source(self._product_key)
        async with self._target.reading() as sql:
            post_ids = list(await sql.ids(query, UNSOLD_STOCK))
        return list({origin.post_id: origin for origin in (await self.of(post_ids)).values()}.values())

    async def _parents(self, post_ids: Collection[int]) -> dict[int, int]:
        """Returns the ID of each post's product. A product's is its own."""
        async with self._target.reading() as sql:
            rows = await sql.rows_among("SELECT ID, post_type, post_parent FROM {posts} WHERE ID IN", post_ids)
        return {post_id: parent_id if kind == VARIATION else post_id for post_id, kind, parent_id in rows}

    async def _meta(self, post_ids: Collection[int]) -> defaultdict[int, dict[str, str | None]]:
        keys = (self._product_key, self._variation_key, TIE, UNSOLD_STOCK, "_stock", "_manage_stock")
        query = f"SELECT post_id, meta_key, meta_value FROM {{postmeta}} WHERE meta_key IN {slots(keys)} AND post_id IN"
        meta = defaultdict[int, dict[str, str | None]](dict)
        async with self._target.reading() as sql:
            for post_id, key, value in await sql.rows_among(query, post_ids, *keys):
                meta[post_id].setdefault(key, value)
        return meta
