"""Defines a marketplace listing's values, and the state that shopsync stores for it.

The *channel* is the marketplace. A listing's *accepted* values are those that the channel has confirmed, and its
*wanted* values those that it should have. A set of fields is an `int`: a bit mask.
"""

from msgspec import Struct, field
from msgspec.structs import replace

# A set of a listing's fields is a sum of these, in the order of `Listing`'s.
ON_SALE, QUANTITY, PRICE, OFFERS, SKU, VAT = _BITS = 1, 2, 4, 8, 16, 32
EVERY_FIELD = sum(_BITS)
# These stand for the offers of a listing that has just been linked. They differ from any that are derived, and are
# never sent.
UNKNOWN_OFFERS = ("", "")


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

    def see_remaining(self, count: int | None) -> None:
        """Sets `remaining` to the count that the channel shows.

        A higher count is ignored while a quantity that was sent is unconfirmed. It may already include the increase
        that was sent, which would then be added a second time.
        """
        if not (self.unsure & QUANTITY and (count or 0) > (self.remaining or 0)):
            self.remaining = count

    def accept(self, fields: int) -> None:
        """Notes that the channel has accepted the wanted values of these fields."""
        if fields & QUANTITY:
            self.remaining, shops = self.quantity_to_send(), self.wanted.quantity or 0
            self.peak = max(shops, self.accepted.quantity or 0, self.peak) if (self.remaining or 0) < shops else 0
        self.accepted = self.accepted.taking(self.wanted, fields)
        self.unsure &= ~fields
