"""Works out a mirrored post's stock: the shop's figure, less a buffer and less what has sold here and not there.

The post counts its own sales, so a checkout whose order is yet to be read is never undone. `StockCount.unsold` is what
its stock would be if it had sold none of the units that the shop's figure lacks.
"""

from collections.abc import Mapping

from msgspec import Struct

from shopsync.wordpress.quantities import Quantity, read_quantity, tidy_quantity
from shopsync.writer.changes import OWN_PREFIX, UNSOLD_STOCK, PostChange, StockMode, StockTerms
from shopsync.writer.posts import SitePost

# This holds the reason why a mirrored product or variation can't work on the site. It is kept out of stock.
UNSELLABLE = f"{OWN_PREFIX}unsellable"
_WRITTEN_UNLESS_ZERO = ("included", "by_hand", "earlier", "by_hand_until", "own_until")


class StockCount(Struct, gc=False):
    """What a mirrored post notes beside its stock. It is stored as text, such as `19` or `17 figure=19 included=3`."""

    unsold: Quantity = 0
    # This is the figure that the shop last gave.
    figure: Quantity = 0
    # That figure includes so many of this mirror's sales in all, booked by shopsync and by people.
    included: Quantity = 0
    by_hand: Quantity = 0
    # So many units were sold before the stock was shared, and nobody has yet said whether the figure includes them.
    earlier: Quantity = 0
    # A person has booked the orders that were placed up to this Unix time.
    by_hand_until: Quantity = 0
    # Until this Unix time the post had a stock of its own, as before it was adopted. It is 0 if it never had.
    own_until: Quantity = 0

    @classmethod
    def of(cls, meta: Mapping[str, str | None]) -> "StockCount | None":
        first, *words = (meta.get(UNSOLD_STOCK) or "").split(" ")
        if (unsold := read_quantity(first)) is None:
            return None
        count = cls(unsold, unsold)
        for name, _, text in (word.partition("=") for word in words):
            if name in cls.__struct_fields__ and (number := read_quantity(text)) is not None:
                setattr(count, name, number)
        return count

    def __str__(self) -> str:
        words = [str(tidy_quantity(self.unsold))]
        if self.figure != self.unsold:
            words.append(f"figure={tidy_quantity(self.figure)}")
        others = {name: getattr(self, name) for name in _WRITTEN_UNLESS_ZERO}
        words += (f"{name}={tidy_quantity(number)}" for name, number in others.items() if number)
        return " ".join(words)


def stock_of(post: SitePost) -> Quantity | None:
    return read_quantity(post.meta.get("_stock"))


def put_stock(post: SitePost, quantity: Quantity | None) -> None:
    if quantity is None or quantity != stock_of(post):
        post.put("_stock", None if quantity is None else str(tidy_quantity(quantity)))


def has_own_stock(post: SitePost, change: PostChange) -> bool:
    """Whether the change must leave the post's stock and its settings alone. A stock that we withhold is given back."""
    return change.stock_mode is StockMode.KEEP and not (post.is_new or post.stored_meta.get(UNSELLABLE))


def apply_stock(post: SitePost, given: Quantity | None, change: PostChange, now: int) -> None:
    """Sets a post's stock from the figure that a change gives, in the change's mode. `now` is in Unix seconds."""
    if change.stock_mode is StockMode.SET:
        put_stock(post, given)
    elif change.stock_mode is StockMode.KEEP:
        withheld = StockCount.of(post.meta)
        post.put(UNSOLD_STOCK, None)
        put_stock(post, withheld.figure if withheld and given is not None else given)
    elif given is None:
        post.put(UNSOLD_STOCK, None)
        put_stock(post, None)
    else:
        _follow(post, given, change.stock_terms or StockTerms(), now, is_repair=change.stock_mode is StockMode.REPAIR)


def _follow(post: SitePost, figure: Quantity, terms: StockTerms, now: int, *, is_repair: bool) -> None:
    """Sets a post's stock to the shop's figure, less the buffer and the sales here that the figure lacks.

    Say the shop gave 10 and 3 have sold here, so 7 are left. A new figure of 8 makes that 5 while the sale waits to be
    booked, and 8 if it includes the sale.

    Neither the buffer nor the sales take the stock below 0. A figure of 2 makes the stock 0, and `unsold` 3, so the 3
    stay on record. The stock is negative only if the figure is, or if it already was.
    """
    count, stock = StockCount.of(post.meta), stock_of(post)
    if count is None:
        count, sold_here = StockCount(figure=figure, own_until=0 if post.is_new else now), terms.waiting
    elif stock is None:
        count, sold_here = StockCount(figure=figure, own_until=count.own_until), terms.waiting
    elif terms.included is not None:
        # The total by hand also falls when the store forgets old sales.
        sold_here = count.unsold - stock - (terms.included - count.included) - max(terms.by_hand - count.by_hand, 0)
    elif terms.is_figure_doubtful:
        sold_here = count.unsold - stock
    elif is_repair and not read_quantity(post.head.meta.get("total_sales")):
        sold_here = 0
    else:
        sold_here = max(count.unsold - stock, 0)
    if sold_here - terms.waiting == terms.to_forget:
        sold_here = terms.waiting
    terms.unexplained = tidy_quantity(sold_here - terms.waiting)
    if not terms.is_figure_doubtful:
        count.figure = figure
    if terms.included is not None:
        count.included, count.by_hand = terms.included, terms.by_hand
        count.earlier, count.by_hand_until = terms.earlier, terms.by_hand_until
    offered = max(count.figure - terms.buffer, min(count.figure, 0))
    quantity = max(offered - max(sold_here, terms.waiting), min(offered, stock or 0, 0))
    count.unsold = quantity + sold_here
    post.is_sold_down = terms.is_sold_down
    post.put(UNSOLD_STOCK, str(count))
    put_stock(post, quantity)


def withhold_stock(post: SitePost) -> None:
    """Keeps a post out of stock by giving it a counted stock of 0. What the site has sold stays on record.

    A mere status would be overwritten by a save in wp-admin, or by the status of a variation's product.
    """
    stock = stock_of(post) or 0
    count = StockCount.of(post.meta) or StockCount(stock, stock)
    count.unsold -= stock
    post.meta |= {"_manage_stock": "yes", "_backorders": "no", UNSOLD_STOCK: str(count)}
    put_stock(post, 0)
