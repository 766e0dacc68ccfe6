"""Finds the bookings that the shop has lost, as when it was restored from a backup.

The store numbers each post's bookings, and the post's ledger in the shop has the number of the last one that its stock
includes. Staff may have counted the stock since the restore, so a person decides whether a lost sale is booked again.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from shopsync.features.sales.concerns import SalesKind
from shopsync.runs.due_work import Work
from shopsync.runs.lease import Lease
from shopsync.stock.ledger import SalesLedger
from shopsync.stock.sales import Booking, Sale, Sales
from shopsync.stock.shop_stock import ShopStock, holder_of, ledgers_for
from shopsync.wordpress.rows import PostRow

# So many bookings are compared with the shop at a time.
_FIRST_LOOK, _LARGEST_LOOK = 10, 500


async def queue_lost_bookings(sales: Sales, shop_stock: ShopStock) -> None:
    """Has the job `booking` look at each product that lacks a booking.

    A restore loses the latest bookings, so this goes back only as far as the first that the shop still has.
    """
    lost, looked_at = set[int](), 0
    while latest := await sales.latest_bookings(min(_FIRST_LOOK + looked_at, _LARGEST_LOOK), skip=looked_at):
        looked_at += len(latest)
        posts = await shop_stock.read({booking.product_id for booking in latest})
        present = [booking for booking in latest if booking.post_id in posts]
        lacking = [booking for booking in present if _is_lacking(booking, posts)]
        lost.update(booking.product_id for booking in lacking)
        if len(lacking) < len(present):
            break
    if lost:
        # A product whose write has failed lacks that booking too, and is tried again at its own time.
        lost -= {task.item for task in await sales.to_book.find() if task.kind == SalesKind.UNBOOKED}
        await sales.to_book.put(Work(item=product_id) for product_id in sorted(lost))


async def reopen_lost_sales(sales: Sales, posts: Mapping[int, PostRow], lease: Lease) -> list[Sale]:
    """Makes the sales whose bookings these posts lack wait for a person's decision, and returns them."""
    numbers = {post_id: SalesLedger.of(post).number for post_id, post in posts.items()}
    behind = [post_id for post_id, noted in (await sales.last_numbers(posts)).items() if noted > numbers[post_id]]
    if not behind:
        return []
    orders = {(one.channel, one.order_id) for one in await sales.bookings_since(0, behind) if _is_lacking(one, posts)}
    lost = []
    for sale in await sales.placed_since(0, product_ids=posts):
        holder = holder_of(posts, sale)
        if not (holder and holder.id in behind and (sale.channel, sale.order_id) in orders):
            continue
        if sale.booked and not any(ledger.may_include(sale) for ledger in ledgers_for(posts, holder, sale)):
            lost.append(replace(sale, booked=0, needs_decision=True, shop_stock=None, shop_stock_at=0))
    async with lease.fenced() as connection:
        await sales.update(connection, lost, "booked", "needs_decision", "shop_stock", "shop_stock_at")
        await sales.forget_bookings(connection, {post_id: numbers[post_id] + 1 for post_id in behind})
    return lost


def _is_lacking(booking: Booking, posts: Mapping[int, PostRow]) -> bool:
    return booking.number > SalesLedger.of(posts[booking.post_id]).number
