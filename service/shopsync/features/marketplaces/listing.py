"""Defines a marketplace listing's values, and the state that shopsync stores for it.

The *channel* is the marketplace. A listing's *accepted* values are those that the channel has confirmed, and its
*wanted* values those that it should have. A set of fields is an `int`: a bit mask.
"""

import time

from msgspec import Struct, field
from msgspec.structs import replace

# A set of a listing's fields is a sum of these, in the order of `Listing`'s.
ON_SALE, QUANTITY, PRICE, OFFERS, SKU, VAT = _BITS = 1, 2, 4, 8, 16, 32
EVERY_FIELD = sum(_BITS)
# These stand for the offers of a listing that has just been linked. They differ from any that are derived, and are
# never sent.
UNKNOWN_OFFERS = ("", "")
# A channel's list lags behind its edits by up to this long.
LAG_SECONDS = 15 * 60


class Listing(Struct, array_like=True, frozen=True, gc=False):
    """The values of one listing that shopsync keeps current.

    They are stored whole rather than as a hash, so that a comparison tells which of them differ.
    """

    on_sale: bool = False
    # This is None for stock that is not counted.
    quantity: int | None = None
    price: str = ""
    # The lowest offer that is accepted automatically, and the highest that is rejected.
    offers: tuple[str, str] | None = None
    sku: str = ""
    vat_percent: str = ""

    def differing(self, other: "Listing") -> int:
        """Returns the set of fields in which the two listings differ."""
        if self == other:
            return 0
        return sum(bit for bit, name in _NAMES.items() if getattr(self, name) != getattr(other, name))

    def taking(self, other: "Listing", fields: int) -> "Listing":
        """Returns a copy that has the other listing's values in these fields."""
        return replace(self, **{name: getattr(other, name) for name in names_of(fields)})


_NAMES = dict(zip(_BITS, Listing.__struct_fields__, strict=True))


def names_of(fields: int) -> list[str]:
    return [name for bit, name in _NAMES.items() if fields & bit]


def in_words(fields: int) -> str:
    """Names a set of fields for a person: "whether it is on sale, quantity"."""
    labels = {"on_sale": "whether it is on sale", "sku": "SKU", "vat_percent": "VAT rate"}
    return ", ".join(labels.get(name, name) for name in names_of(fields))


def is_recent(moment: float) -> bool:
    """Whether the channel's list may not show yet what happened then. A time far ahead was left by a wrong clock."""
    return abs(time.time() - moment) < LAG_SECONDS


class ListingState(Struct, omit_defaults=True, gc=False):
    """The stored state of one listing: the values that the channel last `accepted`, and those that are `wanted`."""

    # What the channel calls the listing: an item ID, or the SKU.
    ref: str
    accepted: Listing = field(default_factory=Listing)
    wanted: Listing = field(default_factory=Listing)
    # These are 0 while the listing is linked to no product.
    post_id: int = 0
    product_id: int = 0
    # What is left of the accepted quantity, as far as is known.
    remaining: int | None = None
    # The highest quantity that the shop has had while sales on the channel may be unbooked, or else 0. It keeps a
    # cancelled order from counting as new stock.
    peak: int = 0
    # Fields that were sent with no answer.
    unsure: int = 0
    # Fields whose wanted values the channel has rejected.
    refused: int = 0
    fault: str = ""
    # Fields that a forced pass has yet to send.
    forced: int = 0
    # The shop's quantity when the channel itself ended the listing. Those units may have sold, so only a higher
    # quantity brings the listing back.
    ended_at_quantity: int | None = None
    # If this listing was in a request that was rejected whole: how many such listings one request may now have.
    # Otherwise it is 0.
    batch_limit: int = 0
    # Whether this listing's call failed while others got through.
    is_failing: bool = False
    waiting_since: float | None = None
    sent_at: float = 0
    # A digest of the linked product's date, name, slug and SKU, to detect when the shop reuses its ID.
    clues: str = ""
    # What the wanted price would be without the shop's sale, so that the gate can tell a sale from a collapse.
    full_price: str = ""
    # Whether a fall of the channel's count is booked as a sale. With `book_sales`, that begins once a count is known.
    books_sales: bool = False
    # Whether it offers the stocks of several variations as one count, so that a sale can't be booked on any of them.
    is_mixed: bool = False
    # Units that the channel has just been seen to have sold. They go to the shop's bookings when the state is stored.
    sold: int = 0
    # The same, for units that shopsync does not book. They go to the sales that wait for a person.
    unbooked: int = 0
    sold_seen_at: float = 0
    # The counts that were sent with no answer. The channel may have any of them.
    unanswered_counts: tuple[int, ...] = ()
    # The highest count that shopsync has lately raised, and when it last did. The channel's list may still show that.
    raised_from: int = 0
    raised_at: float = 0

    def pending(self, carried: int) -> int:
        """Returns the set of fields that are yet to be sent, among those that the channel takes (`carried`)."""
        accepted, wanted = self.accepted, self.wanted
        fields = accepted.differing(wanted)
        if doubted := self.unsure | self.forced:
            fields |= doubted & (EVERY_FIELD if wanted.on_sale else ON_SALE | QUANTITY)
        if not fields:
            return 0
        given: dict[int, object] = {PRICE: wanted.price, SKU: wanted.sku}
        given[VAT] = wanted.on_sale and wanted.vat_percent
        given[QUANTITY] = (wanted.quantity, accepted.quantity) != (None, None)
        given[OFFERS] = wanted.offers != UNKNOWN_OFFERS and (wanted.offers or accepted.offers or self.unsure & OFFERS)
        return fields & carried & ~self.refused & ~sum(bit for bit, value in given.items() if not value)

    @property
    def urgency(self) -> int:
        """The listing's rank for sending: 0 (first) to go off sale, 1 to lower its quantity, 2 for anything else."""
        if not self.wanted.on_sale:
            return 0
        return 1 if (self.wanted.quantity or 0) < (self.accepted.quantity or 0) else 2

    @property
    def may_oversell(self) -> bool:
        """Whether the channel may be offering units that the shop no longer has."""
        may_be_on_sale = self.accepted.on_sale or bool(self.unsure & ON_SALE)
        return may_be_on_sale and self.urgency < 2

    @property
    def is_bookable(self) -> bool:
        """Whether a fall of the channel's count would now be booked as a sale."""
        return self.books_sales and bool(self.post_id) and not self.is_mixed and self.accepted.on_sale

    def want(self, wanted: Listing) -> None:
        """Sets the wanted values. If they change a field that the channel has rejected, the rejection is cleared."""
        if self.refused and self.wanted.differing(wanted) & (EVERY_FIELD if self.refused & ON_SALE else self.refused):
            self.clear_rejection()
        self.wanted = wanted

    def clear_rejection(self) -> None:
        """Clears the channel's rejection, so that the rejected fields are sent again."""
        self.refused, self.fault = 0, ""

    def quantity_to_send(self) -> int | None:
        """Returns the count to send to the channel, without offering again the units that have sold there.

        The count rises only by as much as the shop's stock exceeds both the accepted quantity and `peak`. Say that the
        channel accepted 10 and has sold 3, which the shop does not know yet. While the shop has 10, the count stays 7.
        If the shop rises to 12, it becomes 9. If the shop falls to 5, it becomes 5.
        """
        wanted, accepted = self.wanted.quantity, self.accepted.quantity
        if wanted is None or accepted is None or self.remaining is None:
            return wanted
        return min(wanted, self.remaining + max(wanted - max(accepted, self.peak), 0))

    def give_quantity(self) -> int | None:
        """Returns `quantity_to_send` for a request, and notes that the channel may have that count from now on."""
        count = self.quantity_to_send()
        if count is not None and count not in self.unanswered_counts:
            self.unanswered_counts += (count,)
        return count

    def see_remaining(self, count: int | None) -> None:
        """Sets `remaining` to the count that the channel shows, and notes any sale.

        A higher count is ignored while a quantity that was sent is unconfirmed. It may already include the increase
        that was sent, which would then be added a second time.
        """
        if count is not None and self._note_sale(max(count, 0)):
            return
        if not (self.unsure & QUANTITY and (count or 0) > (self.remaining or 0)):
            self.remaining = count

    def see_replaced_count(self, count: int) -> None:
        """Notes the sale in a count that the channel had until it took the quantity that has just been sent."""
        self._note_rise(count)
        before = self.accepted, self.remaining, self.peak
        self._note_sale(max(count, 0))
        self.accepted, self.remaining, self.peak = before

    def _note_rise(self, had: int | None) -> None:
        """Notes that the channel has taken `quantity_to_send`, if that is more than it had, or may be."""
        count = self.quantity_to_send()
        if count is not None and (had is None or had < count):
            earlier = self.raised_from if is_recent(self.raised_at) else 0
            self.raised_from, self.raised_at = max(earlier, count if had is None else had), time.time()

    def _note_sale(self, count: int) -> bool:
        """Adds what the channel's count has fallen by to `sold`, or to `unbooked`. Returns whether it is to be booked.

        A booking lowers the shop's stock by as much, so the accepted quantity falls too: a channel that accepted 10 and
        shows 7 has sold 3, and is in step with a shop that has 7.

        If a count was sent with no answer, the smaller sale is assumed. A channel that had 10 and may have got 6 has
        sold 2 if it shows 8, and 1 if it shows 5.
        """
        if not (self.post_id and self.accepted.on_sale) or self.remaining is None or self.accepted.quantity is None:
            return False
        possible = [one for one in (self.remaining, *self.unanswered_counts) if one >= count]
        if not possible:
            return False
        if sold := min(possible) - count:
            self.sold_seen_at = time.time()
        if not self.is_bookable:
            self.unbooked += sold
            # Under doubt, `remaining` may not follow this count, and the same fall must not be noted again.
            self.unanswered_counts = (count,) if self.unanswered_counts else ()
            return False
        self.sold += sold
        change = count - self.remaining
        self.accepted = replace(self.accepted, quantity=max(self.accepted.quantity + change, 0))
        self.peak = max(self.peak + change, 0) if self.peak else 0
        self.remaining, self.unanswered_counts = count, ()
        return True

    def accept(self, fields: int) -> None:
        """Notes that the channel has accepted the wanted values of these fields."""
        if fields & QUANTITY:
            self._note_rise(self.remaining)
            self.unanswered_counts = ()
            self.remaining, shops = self.quantity_to_send(), self.wanted.quantity or 0
            self.peak = max(shops, self.accepted.quantity or 0, self.peak) if (self.remaining or 0) < shops else 0
        self.accepted = self.accepted.taking(self.wanted, fields)
        self.unsure &= ~fields
