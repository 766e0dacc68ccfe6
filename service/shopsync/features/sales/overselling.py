"""Names the orders that have together sold more of a product than there was."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from shopsync.core.errors import one_line
from shopsync.features.sales.concerns import name_order
from shopsync.stock.book import OrderBook
from shopsync.stock.posts import counted_stock, order_lines_of, stock_holder
from shopsync.stock.sales import RECENT_SECONDS, Sale
from shopsync.wordpress.quantities import Quantity, tidy_quantity
from shopsync.wordpress.rows import PostRow
from shopsync.writer.shop import NAME as SHOP

_MOST_NAMED = 10
_LONGEST_TITLE = 80


class _Purchase(NamedTuple):
    placed_at: float
    site: str
    order_id: str
    units: Quantity


def shortage(post: PostRow, unbooked: Quantity = 0) -> Quantity:
    """Returns by how many units a post is oversold. What may be backordered never is."""
    stock = counted_stock(post)
    if stock is None or post.meta.get("_backorders") in ("yes", "notify"):
        return 0
    return tidy_quantity(max(unbooked - stock, 0))


def describe_overselling(
    posts: dict[int, PostRow], post: PostRow, short: Quantity, sales: Iterable[Sale], own_orders: OrderBook | None
) -> str | None:
    """Returns a message that names the last orders of an oversold post, or None if only the shop has sold it lately.

    Those are the orders for which there was nothing left, the one that got the last unit, and one of a second site.
    """
    purchases = [
        _Purchase(sale.placed_at, sale.channel, sale.order_id, sale.units)
        for sale in sales
        if sale.units > 0 and stock_holder(posts, sale.post_id) is post
    ]
    if not purchases:
        return None
    for order, line in order_lines_of(own_orders, posts, post):
        if order.sold(line) > 0 and order.modified_at > time.time() - RECENT_SECONDS:
            purchases.append(_Purchase(order.created_at, SHOP, str(order.id), order.sold(line)))
    named: list[_Purchase] = []
    for purchase in sorted(purchases, reverse=True):
        is_first_of_second_site = len({one.site for one in named}) == 1 and purchase.site != named[0].site
        if sum(one.units for one in named) <= short or is_first_of_second_site:
            named.append(purchase)
    orders = list(dict.fromkeys(name_order(one.site, one.order_id) for one in reversed(named)))
    if len(orders) > _MOST_NAMED:
        orders = [f"{len(orders) - _MOST_NAMED} earlier orders", *orders[-_MOST_NAMED:]]
    return f"{one_line(post.title, _LONGEST_TITLE)} (ID {post.id}) is oversold by {short}: {', '.join(orders)}"
