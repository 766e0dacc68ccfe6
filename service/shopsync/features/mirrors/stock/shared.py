"""Keeps a mirror's figures right while its sales are booked on the shop.

A record does not say which sales its stock includes. So for a product that the mirror has sold, the stock is read from
the shop itself, together with its ledger. A *stock check* is a task to write a product's stock from such a read.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Container, Iterator
from typing import NamedTuple

import msgspec
from sqlalchemy import select

from shopsync.core.backoff import Backoff
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.loading import Portion
from shopsync.features.mirrors.stock.portion import PortionStock
from shopsync.features.mirrors.stock.sales import MirrorSales
from shopsync.framework.parts import Parts
from shopsync.runs.due_work import Work
from shopsync.stock.by_hand import HandBookings
from shopsync.stock.ledger import SalesLedger, take_from_ledgers
from shopsync.stock.posts import counted_stock, product_id_of, stock_holder
from shopsync.stock.sales import BOOKING, HandTotal, Sale, Sales
from shopsync.stock.shop_stock import holder_of, ledgers_for
from shopsync.store.dialect import among
from shopsync.store.tables import due_work, records
from shopsync.wordpress.quantities import read_quantity, tidy_quantity
from shopsync.wordpress.records import Product
from shopsync.wordpress.rows import PostRow
from shopsync.writer.changes import StockTerms
from shopsync.writer.target import Target

# A checkout moves the stock before its order can be read. A move that no order explains after this long is no sale.
UNEXPLAINED_SECONDS = 20
_SHOP_SECONDS = 20
_BACKOFF = Backoff(2, 300)


class _Unexplained(NamedTuple):
    """So many units, as text, have left a post's stock with no order to explain them, and since when."""

    post_id: int
    units: str
    since: float


class SharedStock:
    """One mirror's share in the shop's stock."""

    def __init__(self, parts: Parts, name: str, target: Target) -> None:
        mirror = parts.settings.mirrors[name]
        self.collection = parts.settings.product_collections_on(mirror)[0]
        self.sales = MirrorSales(parts, name, target, MirroredCollection(parts.settings, mirror, self.collection))
        self._parts, self._name, self._buffer = parts, name, mirror.stock_buffer
        self._shop_stock, self._stored = parts.shop_stock, Sales(parts.store)
        self._channels = parts.settings.selling_channels
        # A task's item is the shop's ID of a product, and its details are the product's `_Unexplained` moves.
        self.checks = self._stored.stock_checks(name)

    async def catalogued(self, ids: Collection[int]) -> list[int]:
        """Returns those of the IDs that have a public record."""
        is_public = records.c.collection == self.collection, records.c.fingerprint.is_not(None)
        query = select(records.c.id).where(*is_public, among(records.c.id, ids)).order_by(records.c.id)
        return [row.id for row in await self._parts.store.rows(query)]

    async def look_up(self, portion: Portion) -> PortionStock:
        """Finds what the stock of a portion's products depends on. Call it after loading their records."""
        products = [one for one in portion.public if isinstance(one, Product)]
        if not (products and (start := await self.sales.record.in_store())):
            return PortionStock(self._buffer, [])
        ids = [one.id for one in products]
        stock = PortionStock(self._buffer, await self.checks.find(among(due_work.c.item, ids)))
        if any(check.details for check in stock.checks) and await self.sales.is_up_to_date():
            due = (move for move in _moves_in(stock.checks) if time.time() >= move.since + self._patience)
            stock.to_forget = {move.post_id: read_quantity(move.units) or 0 for move in due}
        totals = await self._stored.booked_by_hand(self._name, ids, start.last_order_time)
        if totals or stock.checks:
            await self._add_sales(stock, totals, start.last_order_time)
        family = (one for product in products for one in (product, *product.variations))
        figures = {one.id: stock.figures.get(one.id, one.stock_quantity) for one in family}
        low = [post_id for post_id, figure in figures.items() if figure is not None and figure < self._buffer + 1]
        stock.sold_down = await self._stored.sold_down([*low, *stock.figures])
        return stock

    @property
    def _patience(self) -> float:
        return max(UNEXPLAINED_SECONDS, 2 * self.sales.poll_seconds)

    async def _add_sales(self, stock: PortionStock, totals: list[HandTotal], since: float) -> None:
        """Reads the shop's stock of products that are sold here or due a check, and which sales that includes."""
        product_ids = {*(total.product_id for total in totals), *(check.item for check in stock.checks)}
        waiting = [sale for sale in await self._stored.waiting(product_ids) if sale.channel in self._channels]
        if any(sale.shop_stock_at for sale in waiting):  # The booking may have found one of them booked by hand.
            totals = await self._stored.booked_by_hand(self._name, product_ids, since)
        try:
            async with asyncio.timeout(_SHOP_SECONDS):
                posts = await self._shop_stock.read(product_ids)
        except (UnavailableError, TimeoutError) as error:
            log.warning("stock.unread", ids=sorted(product_ids), reason=str(error))
            stock.unread = product_ids
            return
        for post in posts.values():
            if (figure := counted_stock(post)) is not None:
                stock.figures[post.id] = figure
                stock.terms[post.id] = StockTerms(included=SalesLedger.of(post).totals.get(self._name, 0))
        for total in totals:
            if (holder := stock_holder(posts, total.post_id)) and (terms := stock.terms.get(holder.id)):
                terms.by_hand += total.units
                terms.by_hand_until = max(terms.by_hand_until, total.until)
        by_holder = defaultdict[int, list[Sale]](list)
        for sale in waiting:
            if (holder := holder_of(posts, sale)) and holder.id in stock.terms:
                take_from_ledgers(sale, ledgers_for(posts, holder, sale), self._channels)
                by_holder[holder.id] += [sale] if sale.waiting else []
        for post_id, sales in by_holder.items():
            await self._add_waiting(stock, posts, posts[post_id], sales)

    async def _add_waiting(
        self, stock: PortionStock, posts: dict[int, PostRow], post: PostRow, sales: list[Sale]
    ) -> None:
        """Adds a post's waiting sales to its terms, except for what a person has only just booked."""
        by_hand = {}
        if noted := [sale for sale in sales if sale.shop_stock_at]:
            finder = HandBookings(self._parts.store, posts, await self._shop_stock.own_orders())
            is_locked_out = not all(sale.needs_decision for sale in noted)
            by_hand = {sale.line: units for sale, units in await finder.find(post, sales, is_locked_out=is_locked_out)}
            stock.to_settle.add(product_id_of(post))
        terms = stock.terms[post.id]
        for sale in sales:
            if sale.channel == self._name:
                booked = by_hand.get(sale.line, 0)
                terms.by_hand += booked
                terms.waiting += sale.waiting - booked
                terms.earlier += sale.waiting - booked if sale.needs_decision and not sale.order_id else 0

    async def note_written(self, stock: PortionStock, written: Container[int]) -> None:
        """Finishes the checks of the products that were written, and queues a later one for each that is unsettled."""
        now, moves = time.time(), defaultdict(list)
        done = [check for check in stock.checks if check.item in written]
        first_seen = {(move.post_id, move.units): move.since for move in _moves_in(done)}
        for post_id, terms in stock.terms.items():
            if terms.unexplained:
                units = str(tidy_quantity(terms.unexplained))
                moves[stock.product_of[post_id]].append(
                    _Unexplained(post_id, units, first_seen.get((post_id, units), now))
                )
        attempts, later = {check.item: check.attempts for check in done}, []
        # The shop's stock may go back to what the record says before the catalogue has seen it change.
        for product_id in sorted({*moves, *stock.ahead, *stock.unread}):
            attempt = attempts.get(product_id, 0) + 1
            times = [move.since + self._patience for move in moves[product_id]]
            if not times or min(times) <= now or product_id in stock.ahead | stock.unread:
                times = [*(one for one in times if one > now), now + _BACKOFF.after(attempt)]
            if product_id in written:
                later.append(Work("", moves[product_id], min(times), product_id, attempt))
        if later and not await self.sales.record.in_store():
            later = []  # With no orders to go by, all that has left the stock stays sold.
        if done or later or stock.to_settle:
            async with self._parts.store.write() as connection:
                await self.checks.finish(done, connection)
                await self.checks.add(connection, later)
                await self._stored.to_book.add(connection, (Work(item=id_) for id_ in sorted(stock.to_settle)))
        if stock.to_settle:
            self._parts.wake(BOOKING)


def _moves_in(checks: list[Work]) -> Iterator[_Unexplained]:
    for check in checks:
        yield from msgspec.convert(check.details or [], list[_Unexplained])
