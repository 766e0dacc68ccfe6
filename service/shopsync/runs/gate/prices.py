"""Keeps each product's prices of the last 24 hours, and uses them to tell whether a new price may be an accident.

The history is kept for each target, which is a site or marketplace that prices are written to. The gate, which checks
bulk changes, counts such suspect prices. A placeholder is the provisional price that a new product gets from a source
that is not in charge of its price.
"""

import time
from collections.abc import Collection, Container, Mapping, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.gate.limits import WINDOW_SECONDS, Limits, Swing
from shopsync.settings.values import short_digest
from shopsync.store.dialect import among, put_rows
from shopsync.store.tables import past_prices

# Of the prices that are replaced within this time, only the first is kept.
_RESOLUTION_SECONDS = 3600
_CLOSE_FACTOR = 1.25
# A price that replaces a placeholder is suspect only if it is this much lower, as when a decimal point has slipped.
_PLACEHOLDER_FACTOR = 10


class Price(NamedTuple):
    """One product's prices, as the gate compares them."""

    # The regular price, or 0 if there is none.
    regular: float = 0
    # The price of a sale that is running or planned.
    sale: float | None = None
    # The price that is charged, if the other two do not give it. It is 0 if the product can't be bought.
    override: float | None = None

    @property
    def charged(self) -> list[float]:
        """The amounts that a buyer pays, now or once a sale has started or ended."""
        if self.override is not None:
            return [self.override]
        return [self.regular] if self.sale is None else [self.regular, self.sale]


class PriceMove(NamedTuple):
    """A change of one product's prices."""

    before: Price
    after: Price
    # Whether this is a new product's first price, from a source that does not own its price.
    is_placeholder: bool = False


class PastPrices(msgspec.Struct, array_like=True, gc=False):
    """One product's price history on one target."""

    # The last price that shopsync wrote. To write it again is a repair, whatever the target has by then.
    written: Price | None = None
    # Earlier prices, each with the time at which it was replaced, the oldest first.
    replaced: list[tuple[int, Price]] = []
    # The price that a person has approved, with the time. Later prices may stay near it.
    approved: tuple[int, Price] | None = None
    # When `written` was given to a new product as a placeholder for its real price, or 0.
    placeholder_at: int = 0


# A row of `past_prices`.
HistoryRow = tuple[str, int, bytes]
_NO_PAST = PastPrices()
_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(PastPrices).decode


def is_recent(moment: float, now: float) -> bool:
    """Whether `moment` is less than 24 hours before or after `now`. A time further ahead comes from a wrong clock."""
    return abs(now - moment) < WINDOW_SECONDS


def _is_close(one: Price, other: Price) -> bool:
    """Whether two regular prices are within a factor of 1.25 of each other."""
    return one.regular / _CLOSE_FACTOR <= other.regular <= one.regular * _CLOSE_FACTOR


async def save_history(connection: AsyncConnection, rows: Sequence[HistoryRow]) -> None:
    await put_rows(connection, past_prices, rows, replace=True)


class PriceHistory:
    """The recent prices of a batch of products on one target, against which their new prices are checked."""

    def __init__(self, target: str, limits: Limits) -> None:
        self._target = short_digest(target)
        self._limits = limits
        self._now = int(time.time())
        self._pasts: dict[int, PastPrices] = {}

    async def load(self, connection: AsyncConnection, ids: Collection[int]) -> None:
        query = select(past_prices.c.id, past_prices.c.past).where(past_prices.c.target == self._target)
        rows = await connection.execute(query.where(among(past_prices.c.id, ids)))
        self._pasts = {id_: _decode(past) for id_, past in rows.all()}

    def last_written(self) -> dict[int, Price]:
        """Returns the last price that shopsync wrote, for each of the loaded products that has had one."""
        return {id_: past.written for id_, past in self._pasts.items() if past.written}

    def is_suspect(self, id_: int, move: PriceMove) -> bool:
        """Whether a new price may be an accident.

        A price is suspect if it is far from every trusted price. The trusted prices are the product's oldest of the
        last 24 hours, and any that a person approved in that time. With the gate's factor at 2, 100 to 60 passes, but a
        further fall to 40 that day is suspect.

        A price that is far from the current price is suspect too, unless it is within a factor of 1.25 of a trusted
        one: 60 to 150 is then suspect, and 60 to 120 is not. A regular price that replaces a recent placeholder only
        has to be above a tenth of the placeholder.
        """
        past, before, after = self._pasts.get(id_, _NO_PAST), move.before, move.after
        if after == past.written:
            return False
        if not before.regular and past.written:  # as on a mirror that has refused prices for a while
            before = past.written
        if self._is_placeholder(past, before) and after.regular * _PLACEHOLDER_FACTOR > before.regular:
            return self._is_far(Price(after.regular), after)  # by its sale price
        trusted = [next((price for until, price in past.replaced if is_recent(until, self._now)), before)]
        if past.approved and is_recent(past.approved[0], self._now):
            trusted.append(past.approved[1])
        # A single leap is suspect too, unless it leads back to a price that is trusted.
        is_leap = self._is_far(before, after)
        return all(self._is_far(price, after) or (is_leap and not _is_close(price, after)) for price in trusted)

    def swing(self, id_: int, move: PriceMove) -> Swing:
        """Returns which way a suspect price moves: from the current price or, if that is near, from an earlier one."""
        past, after = self._pasts.get(id_, _NO_PAST), move.after
        if not after.regular or after.override == 0:
            return Swing.VANISH
        earlier = (move.before, past.written, *(price for _, price in past.replaced))
        old = next((price for price in earlier if price and self._is_far(price, after)), move.before)
        if self._is_near(old.regular, after.regular):
            return Swing.RISE if min(after.charged) > min(old.charged) else Swing.FALL
        return Swing.RISE if after.regular > old.regular else Swing.FALL

    def _is_placeholder(self, past: PastPrices, price: Price) -> bool:
        """Whether the price is a placeholder from the last 24 hours, and so only a rough guide to the real one."""
        return price == past.written and is_recent(past.placeholder_at, self._now)

    def _is_far(self, old: Price, new: Price) -> bool:
        """Whether the regular, charged or sale price moves by the gate's factor or more.

        A sale price may fall further, by the factor squared. With a factor of 2 and a regular price of 100, a new sale
        at 25 is not far, and one at 24 is. If `old` has no regular price, the answer is always False.
        """
        if not old.regular:
            return False
        fall = self._limits.fall_factor
        if not self._is_near(old.regular, new.regular):
            return True
        if old.override != new.override:
            charged_before = old.charged if old.override else old._replace(override=None).charged
            if not any(self._is_near(before, after) for before in charged_before for after in new.charged):
                return True
        if new.sale is None or (old.sale is not None and new.sale * fall >= old.sale):
            return False
        # Half price is an ordinary promotion, so a sale may fall twice as far.
        return new.sale * fall**2 < old.regular

    def _is_near(self, old: float, new: float) -> bool:
        return old / self._limits.fall_factor < new < old * self._limits.rise_factor

    def rows_after(self, moves: Mapping[int, PriceMove], approved: Container[int]) -> list[HistoryRow]:
        """Returns the history's rows once these changes are written. `approved` has the IDs that a person approved."""
        return [
            (self._target, id_, _encode(self._past_after(id_, move, is_approved=id_ in approved)))
            for id_, move in moves.items()
        ]

    def _past_after(self, id_: int, move: PriceMove, *, is_approved: bool) -> PastPrices:
        """Returns what a product's price history becomes once this price change has been written."""
        before, after, is_placeholder = move
        if is_placeholder:
            return PastPrices(after, placeholder_at=self._now)
        past, now = self._pasts.get(id_, _NO_PAST), self._now
        replaced = [one for one in past.replaced if is_recent(one[0], now)]
        is_news = not (replaced and now - replaced[-1][0] < _RESOLUTION_SECONDS)
        if before.regular and is_news and not self._is_placeholder(past, before):
            replaced.append((now, before))
        approved = past.approved
        if is_approved:
            # No price is far from a missing one, so to trust that would let every price pass.
            approved = (now, after) if after.regular else None
        elif approved and (self._is_far(approved[1], after) or self._is_far(after, approved[1])):
            # An approval that is undone must not let the same file in again. Both directions are tested, since the end
            # of a sale is never far.
            approved = None
        return PastPrices(after, replaced, approved)
