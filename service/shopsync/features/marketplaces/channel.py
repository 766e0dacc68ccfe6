"""Defines `Channel`, the interface through which shopsync talks to a marketplace.

Each module of `adapters` has one subclass, named `Adapter`. A set of a listing's fields is an `int`: a bit mask.
"""

import pkgutil
import zlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Container, Mapping, Sequence
from importlib import import_module
from typing import Annotated, ClassVar, NamedTuple, TypeVar

from msgspec import Meta
from pydantic import BaseModel, ValidationError

from shopsync.core.errors import SettingsError, ShopsyncError
from shopsync.features.marketplaces import adapters
from shopsync.features.marketplaces.client import RateLimitedClient
from shopsync.features.marketplaces.listing import ListingState
from shopsync.settings.loading import plain_message
from shopsync.settings.marketplaces import Marketplace
from shopsync.store.store import Store
from shopsync.wordpress.units import PriceBasis

Account = TypeVar("Account", bound=BaseModel)


class RejectedError(ShopsyncError):
    """The channel rejected a whole request because of something in it."""

    code = "rejected"

    def __init__(self, message: str, named: Container[str] = ()) -> None:
        """`named` has the IDs of the listings that the answer mentions. Each of those is then sent again by itself."""
        super().__init__(message)
        self.named = named


class NotGrantedError(ShopsyncError):
    """The account is valid, but lacks permission for a call that is needed to update listings."""

    code = "not_granted"


class Lane(NamedTuple):
    """One kind of request to a channel, with a rate limit of its own."""

    client: RateLimitedClient
    # The set of a listing's fields that this kind of request can change.
    fields: int
    batch_size: int


# A quantity in a channel's answer. It is stored in 64 bits.
Count = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class ChannelListing(NamedTuple):
    """A fixed-price listing as the channel shows it. A value is None if the channel does not show it."""

    ref: str
    sku: str
    on_sale: bool = True
    quantity: int | None = None
    price: str | None = None


class ListingChange(NamedTuple):
    """One listing to send, with the set of its fields that are to be sent."""

    # An adapter notes here what it learns on the way, such as the listing's `remaining` count or a new `ref`.
    state: ListingState
    fields: int


class Ended(NamedTuple):
    """The outcome of a change whose listing the channel has ended by itself."""


class Again(NamedTuple):
    """The outcome of a change that was not sent. It is tried again after the listing's updated state is stored."""


# The outcomes of a request, by each change's position in it. A string is the reason for a rejection, and a change that
# has no entry was accepted.
Outcomes = Mapping[int, str | Ended | Again]


class Channel(ABC):
    """The base class of adapters. It reads and changes the listings of one account on one marketplace."""

    # Whether listings have IDs of their own. If so, taking one off sale ends it, and putting it back makes a new one.
    has_items: ClassVar[bool] = False
    # Whether the channel can be told that stock is no longer counted.
    drops_counts: ClassVar[bool] = False
    # Whether the channel's prices include VAT, whose rate it must be told with every change but a quantity's.
    needs_vat: ClassVar[bool] = False
    default_url: ClassVar[str] = ""
    # Whether it shows how many units a listing has left, which is how its sales are known.
    shows_counts = False
    # The seller whose listings these are, where several sellers share an address.
    seller = ""
    # The fields that the channel changes by itself without showing it. A forced push leaves them out, since sending
    # them again would undo that.
    unforced_fields: int = 0
    lanes: list[Lane]
    # The currency and tax basis of the prices given to `send`. The job sets it.
    basis: PriceBasis

    def __init__(self, name: str, settings: Marketplace, store: Store) -> None:
        self.name = name
        self.settings = settings
        self.store = store
        self.url = (settings.url or self.default_url).rstrip("/")
        self._clients: list[RateLimitedClient] = []
        if not self.url:
            raise SettingsError(f"marketplaces.{name}.url: required")
        self.connect()
        if settings.book_sales and not self.shows_counts:
            raise SettingsError(
                f"marketplaces.{name}.book_sales: this marketplace shows no counts, so its sales can't be known"
                " (one of the kind json needs account.listings_url)"
            )

    @abstractmethod
    def connect(self) -> None:
        """Reads the account's settings and sets `lanes`. It makes no call to the channel."""

    @abstractmethod
    def listed(self) -> AsyncIterator[list[ChannelListing]] | None:
        """Returns an iterator over all the channel's listings, page by page.

        It returns None if the channel has no way to list them. Every SKU in the shop is then assumed to be listed.
        """

    @abstractmethod
    async def send(self, lane: Lane, changes: Sequence[ListingChange]) -> Outcomes:
        """Sends a batch of changes, and returns the outcomes of those that were not accepted, by position."""

    async def would_spend_first_token(self) -> bool:
        """Whether signing in would use up a token from the settings, whose successor only this store would have."""
        return False

    @abstractmethod
    async def probe(self) -> bool:
        """Tries the account with a call that changes nothing. Returns False if there is no such call."""

    def account(self, model: type[Account]) -> Account:
        """Returns the `account` settings as this model. Raises `SettingsError` if they do not fit it."""
        try:
            return model.model_validate({key: one.get_secret_value() for key, one in self.settings.account.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, ("marketplaces", self.name, "account", *problem["loc"])))
            raise SettingsError(f"{key}: {plain_message(problem)}") from None

    def client(self, name: str, calls_per_second: float) -> RateLimitedClient:
        """Makes a client with a rate limit of its own. The `calls_per_second` setting overrides the given rate."""
        seconds = 1 / (self.settings.calls_per_second or calls_per_second)
        self._clients.append(RateLimitedClient(self.store, self.name, name, self.url, seconds))
        return self._clients[-1]

    @property
    def identity(self) -> str:
        """The key under which this channel's listings are stored.

        It changes with the marketplace's kind, URL and seller, so that the listings of a sandbox or of another seller
        are never mistaken for this account's.
        """
        return f"{self.name}:{zlib.crc32(f'{self.settings.kind} {self.url} {self.seller}'.encode()):08x}"

    @property
    def carried(self) -> int:
        """The set of fields that the channel accepts, as a bit mask. The lanes' masks never overlap, so they add up."""
        return sum(lane.fields for lane in self.lanes)

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()


def open_channel(name: str, settings: Marketplace, store: Store) -> Channel:
    """Makes the adapter that the settings' `kind` names."""
    kinds = [module.name for module in pkgutil.iter_modules(adapters.__path__)]
    if settings.kind not in kinds:
        raise SettingsError(f"marketplaces.{name}.kind must be one of {', '.join(kinds)}")
    channel: Channel = import_module(f"{adapters.__name__}.{settings.kind}").Adapter(name, settings, store)
    return channel
