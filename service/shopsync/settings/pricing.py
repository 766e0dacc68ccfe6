"""Settings for calculating prices, for exchange rates, and for the job that reprices the shop's products.

A source price is a product's price before any markup or currency conversion. The shop keeps it in a meta key.
"""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from shopsync.settings.fields import MetaKey
from shopsync.settings.sections import Rules, Section
from shopsync.settings.values import Schedule, WebUrl

LARGEST_AMOUNT = 10**12
# This is the name of the repricing job.
REPRICE = "reprice"
# A post with a meta row of this prefix and an amount's key, a *currency mark*, has that amount in the shop's currency.
CURRENCY_MARK = "_shopsync_in_shop_currency:"

Currency = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=r"^[A-Za-z]{3}$")]
Amount = Annotated[Decimal, Field(gt=0, lt=LARGEST_AMOUNT, decimal_places=12)]
Percent = Annotated[Decimal, Field(gt=0, lt=100)]
TermNames = list[int | str]


class Markup(Section):
    """What is added to a base price: either `percent` of the base or a `margin`, and then a `fixed` amount.

    A margin is the share of the resulting price that is profit. On a base of 80, `percent = 25` and `margin = 20` both
    give 100, and `fixed = 2` then makes that 102.
    """

    percent: Decimal = Field(Decimal(0), gt=-100, le=100_000)
    margin: Decimal = Field(Decimal(0), ge=0, le=99)
    fixed: Decimal = Field(Decimal(0), gt=-LARGEST_AMOUNT, lt=LARGEST_AMOUNT)

    @model_validator(mode="after")
    def _has_one_share(self) -> Self:
        if self.percent and self.margin:
            raise ValueError("takes either percent or margin")
        return self


class MarkupRule(Markup):
    """A markup for only the products in certain categories or of certain brands."""

    categories: TermNames = []
    brands: TermNames = []

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.categories or self.brands):
            raise ValueError("names no categories or brands")
        return self


class Rounding(Section):
    """How a price is rounded: to a multiple of `step`, plus `ending`.

    `ending = 0.99` alone implies a step of 1, so 12.30 goes up to 12.99, or down to 11.99, which is also the nearest.
    With `step = 10` and `ending = 9`, 123 goes up to 129.
    """

    step: Amount | None = None
    ending: Amount | None = None
    direction: Literal["up", "down", "nearest"] = "nearest"

    @model_validator(mode="after")
    def _ending_fits_the_step(self) -> Self:
        if self.step and self.ending and self.ending >= self.step:
            raise ValueError("ending must be below step")
        if not self.step and self.ending and self.ending >= 1:
            raise ValueError("for prices like 12.99 write ending = 0.99; an ending of 1 or more needs a step")
        return self


class Floor(Section):
    """The least that a price may be: a fixed `amount`, or the cost plus a percentage, whichever is higher.

    With `amount = 5` and `over_cost_percent = 10`, a cost of 20 gives a floor of 22, and a cost of 2 gives 5.
    """

    amount: Amount | None = None
    over_cost_percent: Decimal | None = Field(None, gt=-100, le=100_000)


class Offers(Section):
    """The limits at which a marketplace automatically accepts or rejects an offer, as percentages of the price.

    With 90 and 70 on a price of 200, the limit for accepting is 180, and that for rejecting is 140.
    """

    accept_percent: Percent
    reject_percent: Percent

    @model_validator(mode="after")
    def _leave_a_gap(self) -> Self:
        if self.reject_percent <= 1:
            raise ValueError("takes percentages of the price: 90, not 0.9")
        if self.reject_percent >= self.accept_percent:
            raise ValueError("reject_percent must be below accept_percent")
        return self


class PriceRules(Section):
    """The rules that turn a product's source price or cost into a selling price: markup, rounding and floor."""

    base: Literal["price", "cost"] = "price"
    markup: Markup = Markup()
    # The first of these that a product matches is used instead of `markup`.
    markups: list[MarkupRule] = []
    rounding: Rounding = Rounding()
    floor: Floor = Floor()

    @property
    def uses_cost(self) -> bool:
        return self.base == "cost" or self.floor.over_cost_percent is not None


class MarginRules(PriceRules):
    """An import's `price` table: the price rules, plus the currency that its file's amounts are in."""

    # Without this, they are in `pricing.source_currency`.
    in_shop_currency: bool = False


class ChannelRules(PriceRules):
    """A marketplace's `price` table: the price rules, plus limits on offers and on the price itself."""

    offers: Offers | None = None
    min_price: Amount | None = None
    max_price: Amount | None = None

    @model_validator(mode="after")
    def _limits_leave_room(self) -> Self:
        if self.min_price and self.max_price and self.min_price > self.max_price:
            raise ValueError("min_price is above max_price")
        return self


class ProductSelection(Section):
    """Chooses products: those that match `include`, or all if it is not given, less those that match `exclude`."""

    include: Rules | None = None
    exclude: Rules | None = None


class JumpGuard(Section):
    """Repricing's `guard` table: when new prices must wait for a person's approval.

    A fall or rise by `factor` or more is suspicious. Suspicious changes wait if their number exceeds `percent` of the
    prices, or exceeds `count`.
    """

    factor: Decimal = Field(Decimal(2), gt=1)
    percent: float = Field(10, ge=0, le=100)
    count: int = Field(500, ge=1)


class Repricing(PriceRules, ProductSelection):
    """The `[repricing]` table: which of the shop's products are repriced, by what rules, and when."""

    schedule: Schedule = "*/15 * * * *"
    guard: JumpGuard = Field(default_factory=JumpGuard)


class Pricing(Section):
    """The `[pricing]` table: the shop's meta keys for source prices, costs and minimum advertised prices."""

    source_key: MetaKey = "_source_price"
    source_sale_key: MetaKey = "_source_sale_price"
    cost_key: MetaKey = "_cost"
    advertised_key: MetaKey = "_minimum_advertised_price"
    # Source prices and costs are in this currency, unless they have a currency mark. The default is the shop's.
    source_currency: Currency | None = None
    # This holds a minimum advertised price, in the shop's currency, for each brand's slug or name.
    advertised_by_brand: dict[str, Amount] = {}

    @model_validator(mode="after")
    def _sale_has_its_own_key(self) -> Self:
        if self.source_sale_key == self.source_key:
            raise ValueError("source_sale_key is also source_key")
        return self

    @property
    def private_keys(self) -> set[str]:
        """The meta keys that reveal what the shop pays, and so must stay off the feed."""
        return {self.source_key, self.source_sale_key, self.cost_key}

    @property
    def currency_marks(self) -> dict[str, str]:
        """The key of each amount's currency mark, by the amount's key. With no source currency, none is needed."""
        return {key: CURRENCY_MARK + key for key in sorted(self.private_keys)} if self.source_currency else {}

    @property
    def cost_keys(self) -> list[str]:
        """The meta keys that say what a product costs, and in which currency."""
        return [self.cost_key, CURRENCY_MARK + self.cost_key] if self.source_currency else [self.cost_key]

    @property
    def meta_keys(self) -> set[str]:
        """Every meta key that prices are made from."""
        return {*self.private_keys, self.advertised_key, *self.currency_marks.values()}


class Rates(Section):
    """The `[rates]` table: where exchange rates come from, how old they may be, and how far they may jump."""

    provider: Literal["ecb", "frankfurter", "fixed"] = "ecb"
    url: WebUrl | None = None
    # These amounts are all worth the same, as in {EUR = 1, PLN = 4.25}, so the shop may be in any of the currencies.
    fixed: dict[Currency, Amount] = {}
    schedule: Schedule = "17 * * * *"
    # Over Easter the ECB publishes nothing from Thursday to Tuesday.
    max_age_days: int = Field(6, ge=1, le=3650)
    max_jump_percent: Decimal = Field(Decimal(10), gt=0)

    @model_validator(mode="after")
    def _table_goes_with_its_provider(self) -> Self:
        if self.provider == "fixed" and len(self.fixed) < 2:
            raise ValueError("fixed needs amounts of equal worth in two currencies or more, like {EUR = 1, PLN = 4.25}")
        if self.fixed and self.provider != "fixed":
            raise ValueError('a fixed table needs provider = "fixed"')
        return self
