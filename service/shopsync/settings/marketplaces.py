"""Settings that all marketplaces share. Each marketplace's adapter (its API client) checks its particular needs."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, SecretStr, model_validator

from shopsync.settings.fields import MetaKey
from shopsync.settings.pricing import ChannelRules, Currency, Percent, ProductSelection
from shopsync.settings.sections import Section
from shopsync.settings.values import Schedule, WebUrl


class SkuForm(Section):
    """A marketplace's `sku` table: how to turn the shop's SKU into the one that the marketplace uses."""

    remove_prefix: str = ""
    replace: dict[Annotated[str, Field(min_length=1)], str] = {}
    upper: bool = False
    prefix: str = ""
    suffix: str = ""

    def of(self, sku: str) -> str:
        """Returns the marketplace's SKU for one of the shop's, or "" if that is blank.

        With `remove_prefix = "WC-"`, `upper = true` and `suffix = "-EU"`, "WC-ab1" becomes "AB1-EU".
        """
        if not (sku := sku.strip().removeprefix(self.remove_prefix)):
            return ""
        for old, new in self.replace.items():
            sku = sku.replace(old, new)
        return f"{self.prefix}{sku.upper() if self.upper else sku}{self.suffix}"


class DropGuard(Section):
    """A marketplace's `guard` table: when price changes must wait for a person's approval.

    A fall of `drop_percent` or more is suspicious, as is a steep rise. Suspicious changes wait if their number exceeds
    `percent` of the listings, or exceeds `count`.
    """

    drop_percent: Percent = Decimal(50)
    percent: float = Field(10, ge=0, le=100)
    count: int = Field(500, ge=1)


class Marketplace(ProductSelection):
    """A `[marketplaces.NAME]` table: one marketplace's account, which products it gets, and at what prices."""

    # This names the adapter that talks to the marketplace.
    kind: str
    url: WebUrl | None = None
    account: dict[str, SecretStr] = {}
    # The default is the shop's currency, except on GunBroker, where it is dollars.
    currency: Currency | None = None
    # This says whether tax comes on top of the marketplace's prices. By default, it does if it does in the shop.
    net_prices: bool | None = None
    price: ChannelRules = Field(default_factory=ChannelRules)
    sku: SkuForm = Field(default_factory=SkuForm)
    item_id_key: MetaKey | None = None
    stock_buffer: int = Field(0, ge=0)
    # With this, the units that the marketplace shows to be sold are taken off the shop's stock.
    book_sales: bool = False
    # This holds the VAT rate of each tax class. The default class is called "standard".
    vat_percent: dict[str, Annotated[Decimal, Field(ge=0, lt=100)]] = {}
    relist: bool = False
    guard: DropGuard = Field(default_factory=DropGuard)
    schedule: Schedule = "*/15 * * * *"
    # The full check of the listings follows the reconciliation's schedule by default, or with `book_sales` the pass's.
    check_schedule: Schedule | None = None
    # The adapter has its own defaults for these two.
    calls_per_second: float | None = Field(None, gt=0, le=10_000)
    batch_size: int | None = Field(None, ge=1, le=100_000)

    @model_validator(mode="before")
    @classmethod
    def _gunbroker_takes_dollars(cls, given: Any) -> Any:
        """Sets GunBroker's default currency to USD.

        This is not left to the adapter, because the settings decide which exchange rates are fetched.
        """
        return {"currency": "USD"} | given if isinstance(given, dict) and given.get("kind") == "gunbroker" else given
