"""Reads the shop's stock together with the ledger of the sales that it includes, and the shop's own recent orders."""

import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

import msgspec

from shopsync.catalogue.edit import select_with_entries
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.settings import Settings
from shopsync.stock.book import OrderBook, OrderSelection
from shopsync.stock.database import DatabaseOrders
from shopsync.stock.ledger import SalesLedger
from shopsync.stock.posts import counted_stock, product_id_of, read_products, stock_holder
from shopsync.stock.sales import Sale
from shopsync.store.dialect import among
from shopsync.store.shop_pool import ShopPool
from shopsync.store.store import Store
from shopsync.store.tables import entries, records
from shopsync.wordpress.clues import clues_of, is_another_record
from shopsync.wordpress.loader import MetaKeys
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.conventions import ledger_key
from shopsync.writer.posts import PRODUCT, VARIATION
from shopsync.writer.shop import WritableShop

DAY = 86400
OWN_ORDERS_SECONDS = 21 * DAY
_KEYS = MetaKeys((SALES_LEDGER, "_sku"), [ledger_key("")])


class _Stocked(msgspec.Struct):
    """The fields of a product's or variation's record that tell its stock."""

    id: int = 0
    name: str = ""
    manage_stock: bool | str = False
    stock_quantity: int | float | None = None
    backorders: str = "no"
    variations: list["_Stocked"] = []


class _Item(msgspec.Struct):
    data: _Stocked


class ShopStock:
    """Reads the shop's stock. A follower has no way to the shop, and takes it from the catalogue."""

    def __init__(self, settings: Settings, store: Store, shop: WritableShop | None) -> None:
        self._settings, self._store, self._shop = settings, store, shop
        self._pool = ShopPool.of(settings.shop) if settings.shop and settings.shop.database_url else None
        self._orders: OrderBook | None = None
        self._orders_opened_at = 0.0

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.aclose()

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[SiteReader]:
        """Opens the shop's tables as the user who reads, or through REST their local copy."""
        assert self._shop
        if self._pool:
            async with self._pool.reading() as connection:
                yield SiteReader(connection, self._settings.required_shop.table_prefix)
        else:
            async with self._shop.target.reading() as sql:
                yield sql

    async def read(self, product_ids: Collection[int]) -> dict[int, PostRow]:
        """Returns these products and their variations as they are now, by ID."""
        if not self._shop:
            return await self._catalogued(product_ids)
        if self._shop.api:
            await self._shop.target.check()
            await self._shop.target.read_products(product_ids)
        async with self._reading() as sql:
            return await read_products(sql, product_ids, _KEYS)

    async def _catalogued(self, product_ids: Collection[int]) -> dict[int, PostRow]:
        found = {}
        for name, collection in self._settings.collections.items():
            if not (collection.holds_products and product_ids):
                continue
            query = select_with_entries(name, entries.c.item)
            query = query.where(among(records.c.id, product_ids), ~entries.c.is_removal)
            for product_id, item in await self._store.rows(query):
                product = msgspec.json.decode(item, type=_Item).data
                found[product_id] = _as_post(product_id, product, 0)
                found.update((one.id, _as_post(one.id, one, product_id)) for one in product.variations)
        return found

    async def own_orders(self) -> OrderBook | None:
        """Returns the orders that the shop itself has taken in the last three weeks, or None if they can't be read."""
        if not self._shop:
            return None
        if not self._orders or time.time() > self._orders_opened_at + DAY:
            self._orders_opened_at = time.time()
            selection = OrderSelection(time.time() - OWN_ORDERS_SECONDS)
            if self._shop.api:
                from shopsync.stock.rest import RestOrders  # slow to import

                self._orders = OrderBook(RestOrders(self._shop.api, selection))
            else:
                self._orders = OrderBook(DatabaseOrders(selection))
        try:
            async with self._reading() as sql:
                await self._orders.refresh(sql)
        except UnavailableError as error:
            log.info("orders.unread", reason=str(error))
            return None
        return self._orders


def holder_of(posts: Mapping[int, PostRow], sale: Sale) -> PostRow | None:
    """Returns the post whose stock a sale draws on, or None if the shop no longer has it."""
    product = posts.get(sale.product_id)
    if not product:
        return None
    if is_another_record(sale.clues, clues_of(product.date_gmt, product.title, product.slug, product.meta.get("_sku"))):
        return None
    holder = stock_holder(posts, sale.post_id)
    if holder and product_id_of(holder) == product.id:
        return holder
    return None if counted_stock(product) is None else product


def ledgers_for(posts: Mapping[int, PostRow], holder: PostRow, sale: Sale) -> list[SalesLedger]:
    """Returns the ledgers that may have a sale. Its variation may have begun or ceased to count its own stock."""
    ids = dict.fromkeys((holder.id, sale.post_id, sale.product_id))
    return [SalesLedger.of(posts[post_id]) for post_id in ids if post_id in posts]


def _as_post(post_id: int, record: _Stocked, parent_id: int) -> PostRow:
    meta: dict[str, str | None] = {"_stock": str(record.stock_quantity), "_backorders": record.backorders}
    meta["_manage_stock"] = "yes" if record.manage_stock is True else "no"
    return PostRow(post_id, VARIATION if parent_id else PRODUCT, "publish", 0, parent_id, title=record.name, meta=meta)
