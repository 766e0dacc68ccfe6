"""Defines what a marketplace's job remembers between runs, and the two special requests that can start a run."""

from msgspec import Struct

# The saved state's name is this prefix and the channel's identity.
SAVED_STATE_PREFIX = "marketplace:"
# A run that starts with one of these as its checkpoint checks the channel first, or also sends everything again.
CHECK, FORCE = "check", "force"


class MarketplaceFacts(Struct):
    """The saved state of one marketplace's job: how far it has got, and what is due."""

    # The last of the catalogue's changes that is accounted for.
    cursor: int = 0
    derived_at: float = 0
    checked_at: float = 0
    # When to check the channel, if there is reason to do so before the schedule says.
    check_at: float | None = None
    # Why the last check failed, or "" if it did not.
    check_fault: str = ""
    # Whether the channel can't list what it has, so that every SKU counts as listed.
    lists_everything: bool = False
    # The signature of the exchange rates that the last whole pass used.
    rates: str = ""
    # How many listings were on sale, or about to be, after the last whole pass.
    on_sale: int = 0
    # The currency of the prices that the channel has been given, and whether tax comes on top of them.
    currency: str = ""
    net_prices: bool | None = None
    # The run that is sending everything by force, and whether the listings are yet to be flagged for that.
    forced_run: int = 0
    wants_force: bool = False
    # When they were flagged. The forced pass is complete once no listing has waited since then.
    forced_at: float = 0
    # Whether `book_sales` was on at the last check. Sales are booked from the counts of the first such check.
    books_sales: bool = False
    # The store's `copy_mark` when the listings' counts were last known to be the latest ones.
    store_mark: str = ""
    # Whether the account has left the settings, and a person has said that its listings need no updates.
    is_given_up: bool = False
