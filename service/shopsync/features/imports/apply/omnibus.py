"""Works out the prior price that EU law requires a sale to show: the lowest of the 30 days before it starts.

A product costs 100, apart from a week at 80 that ended ten days ago. A sale at 70 that starts today must show 80 as its
prior price. If that week had ended 31 days ago, the sale would show 100. A price tag is a product's regular price
together with its sale price and sale dates.
"""

from shopsync.features.imports.apply.ledger import ChargedPrices
from shopsync.wordpress.price_tag import PriceTag
from shopsync.writer.former_prices import ALWAYS_KEPT, WINDOW_SECONDS


def is_same_reduction(before: PriceTag, after: PriceTag, now: int) -> bool:
    """Whether the product is on sale now at the same sale price, both before and after a change of its prices.

    Such a sale keeps its prior price: the lowest price of the 30 days before it started.
    """
    return before.is_on_sale(now) and after.is_on_sale(now) and float(before.sale) == float(after.sale)


def updated_history(history: ChargedPrices | None, before: PriceTag, after: PriceTag, now: int) -> ChargedPrices:
    """Returns a product's price history once its price tag has changed from `before` to `after`.

    `before` is the tag that the shop has now. If it differs from the history's last tag, either may have been charged
    meanwhile, so both count. Only prices that could still be the lowest are kept: after 100, 80 and 90, those are 80
    and 90.
    """
    if not history:
        return ChargedPrices(now, after, now, [])
    if history.tagged_at > now:  # the clock was ahead then
        earlier = [(min(until, now), price) for until, price in history.lows]
        history = ChargedPrices(min(history.since, now), history.tag, now, earlier)
    if before == after == history.tag:
        return history
    charged = _charged(before, history.tagged_at, now)
    if before != history.tag:
        charged += _charged(history.tag, history.tagged_at, now)
    lows: list[tuple[int, str]] = []
    for until, price in sorted(charged + history.lows, reverse=True):
        is_wanted = until > now - WINDOW_SECONDS or len(lows) < ALWAYS_KEPT
        if is_wanted and (not lows or float(price) < float(lows[-1][1])):
            lows.append((until, price))
    return ChargedPrices(history.since, after, now, lows)


def _charged(tag: PriceTag, since: int, now: int) -> list[tuple[int, str]]:
    """Lists the prices that a price tag charged between `since` and `now`, each with the time when it ended."""
    if tag.is_reduction and (starts := max(tag.starts or since, since)) <= (ends := min(tag.ends or now, now)):
        around = [(now if ends < now else starts, tag.regular)] if ends < now or starts > since else []
        return [(ends, tag.sale), *around]
    return [(now, tag.regular)] if tag.regular else []


def prior_price(history: ChargedPrices, former_prices: list[tuple[int, str]]) -> str | None:
    """Returns the lowest price of the 30 days before the product's sale starts: the EU's "prior price".

    The sale is the one last written, in `history.tag`. Returns None if the history does not cover all 30 days.
    """
    tag = history.tag
    # A sale that was dated back began in this shop only when it was written.
    starts = max(tag.starts or 0, history.tagged_at)
    if history.since > starts - WINDOW_SECONDS:
        return None
    prices = [price for until, price in history.lows + former_prices if until > starts - WINDOW_SECONDS]
    return min([*prices, tag.regular] if starts > history.tagged_at else prices, key=float, default=None)


def lowered_prior_price(figure: str, starts: int, former_prices: list[tuple[int, str]]) -> str:
    """Lowers a planned sale's prior price, if a lower price was charged after the run that worked it out.

    A run notes 100 for a sale next week. Staff then charge 90 for a day, so the prior price becomes 90.
    """
    return min([figure, *(price for until, price in former_prices if starts - WINDOW_SECONDS < until)], key=float)
