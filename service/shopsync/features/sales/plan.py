"""The writer's plan that takes sales off the shop's stock, and enters them in the same posts' ledgers."""

import time
from collections.abc import Awaitable, Callable, Container, Sequence
from copy import copy
from dataclasses import dataclass, field

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.stock.ledger import SalesLedger, take_from_ledgers
from shopsync.stock.sales import Booking, Sale, Sales
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import tidy_quantity
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.aspects import STOCK, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import SALES_LEDGER
from shopsync.writer.conventions import as_meta
from shopsync.writer.mirrored_stock import put_stock, stock_of
from shopsync.writer.posts import SitePost


@dataclass(eq=False)
class Account:
    """A post in the shop that holds stock, as it was read, and the unsettled sales that draw on it, oldest first."""

    post: PostRow
    sales: list[Sale] = field(default_factory=list)

    @property
    def waiting(self) -> list[Sale]:
        return [sale for sale in self.sales if sale.waiting]

    @property
    def bookable(self) -> list[Sale]:
        return [sale for sale in self.waiting if not sale.needs_decision]


class BookingPlan:
    """Books the sales of each `Account`. The writer may call it several times for one, so it works on copies."""

    def __init__(self, sales: Sales, channels: Container[str]) -> None:
        self._sales = sales
        self._channels = channels
        # By post ID, these are the post and its sales as they are once the write has been committed.
        self._outcomes: dict[int, tuple[SitePost, list[Sale]]] = {}
        self._bookings: list[Booking] = []
        # If this is set, it is called whenever the accounts' stock has been read.
        self.after_reading: Callable[[SiteReader, Sequence[Account]], Awaitable[None]] | None = None

    async def __call__(self, batch: Batch, accounts: Sequence[Account]) -> list[SitePost | None]:
        declare(batch, [STOCK])
        await batch.posts.load([account.post.id for account in accounts])
        if self.after_reading:
            await self.after_reading(batch.sql, accounts)
        self._bookings = []
        posts = [batch.posts.by_id.get(account.post.id) for account in accounts]
        for account, post in zip(accounts, posts, strict=True):
            if post:
                sales = list(map(copy, account.sales))
                self._outcomes[post.id] = post, sales
                self._book(post, sales)
        return posts

    def _book(self, post: SitePost, sales: list[Sale]) -> None:
        ledger, now = SalesLedger.of(post), time.time()
        # As in WooCommerce, a post that counts no stock gives and takes nothing.
        stock = (stock_of(post) or 0) if post.meta.get("_manage_stock") in YES else None
        number = ledger.number
        for sale in sales:
            take_from_ledgers(sale, [ledger], self._channels)
            if sale.needs_decision or not (units := sale.waiting):
                continue
            ledger.enter(sale)
            if stock is not None:
                origin = post.head.id, sale.channel, sale.order_id
                self._bookings.append(Booking(post.id, ledger.number, *origin, -units, stock, now))
                stock = tidy_quantity(stock - units)
        if ledger.number == number:
            return
        ledger.shorten(spared={sale.line for sale in sales})
        post.meta[SALES_LEDGER], post.is_named = as_meta(ledger), True
        if stock is not None:
            put_stock(post, stock)
            post.is_restocked = True

    def pass_outcome_to(self, account: Account) -> None:
        """Updates an account in memory, once its write has been committed."""
        post, sales = self._outcomes[account.post.id]
        account.post.meta |= {key: post.meta.get(key) for key in ("_stock", SALES_LEDGER)}
        for sale, outcome in zip(account.sales, sales, strict=True):
            sale.base, sale.booked = outcome.base, outcome.booked
            if not sale.waiting:
                sale.shop_stock, sale.shop_stock_at = None, 0

    async def note_bookings(self, connection: AsyncConnection) -> None:
        """Saves the bookings of the batch that the writer is about to commit."""
        await self._sales.note_bookings(connection, self._bookings)
