"""Works out a product's new prices, and applies them to its post unless their inputs have changed meanwhile.

The *source price* is the amount in a product's meta, such as a supplier's price or a cost, that the rules start from.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from msgspec import Struct
from pyroaring import BitMap64

from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.pricing.inputs import PricingInput
from shopsync.pricing.money import Money, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Quote
from shopsync.pricing.pricer import Pricer, Selector
from shopsync.settings.pricing import Pricing, Repricing
from shopsync.wordpress.price_tag import PRICE_KEYS, SALE_DATE_KEYS, PriceTag
from shopsync.wordpress.site import Site
from shopsync.writer.aspects import PRICE, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import REPRICED_FROM
from shopsync.writer.conventions import from_meta
from shopsync.writer.posts import SitePost
from shopsync.writer.undone_prices import PRICE_UNDONE, UndonePrice


class PriceUpdate(Struct, array_like=True, gc=False):
    """The new prices for one product or variation."""

    post_id: int
    # A hash of the meta that the prices were worked out from.
    digest: int
    price: str
    # The new sale price. None leaves it to the staff, and an empty one removes it.
    sale: str | None
    # The new value of `REPRICED_FROM`.
    taken: str
    # Whether the product has no price yet.
    is_first: bool


def _shop_amount(stored: str | None) -> Decimal:
    """Parses a price that the shop has stored. A non-numeric one counts as 0."""
    with suppress(NoPriceError):
        return stored_amount(stored, "price")
    return Decimal(0)


class PriceUpdater:
    """Works out price updates for one run. The writer calls the instance to apply them to a batch of posts."""

    def __init__(
        self, pricing: Pricing, settings: Repricing, money: Money, site: Site, owners: Mapping[str, str]
    ) -> None:
        """`owners` has the names of the imports that set prices, by the meta key that marks each one's products."""
        by_cost = settings.base == "cost"
        self._source_key, self._what = (pricing.cost_key, "cost") if by_cost else (pricing.source_key, "source price")
        self._sale_key = pricing.source_sale_key
        self._site = site
        self._owners = owners
        self._selector = Selector(settings)
        self.pricer = Pricer(pricing, settings, money, pricing.source_currency, None)
        if self.pricer.no_price_reason:
            raise UnavailableError(self.pricer.no_price_reason)
        self._inputs = [self._source_key, self._sale_key, *self.pricer.keys, *owners, PRICE_UNDONE]
        self.keys = [*self._inputs, REPRICED_FROM, *PRICE_KEYS]
        self.labels = self.pricer.labels | self._selector.labels
        # The posts whose inputs had changed by the time that their prices were to be written.
        self.overtaken = BitMap64()
        # The posts whose sale price, set by staff, is no longer below the regular price, or is below the advertised
        # minimum.
        self.ended_sales = BitMap64()
        self.low_sales = BitMap64()
        # The posts whose source sale price is not charged, because the staff's sale dates are past.
        self.expired_sales = BitMap64()
        # Prices that were undone after this time are not written again from the same source prices.
        self.keeps_undone_from = 0.0
        self.kept_undone = BitMap64()

    def parts(self, product: PricingInput) -> Iterable[PricingInput]:
        """Picks what to price: the variations that have a source price, or else the product itself if it has one."""
        priced = list(filter(self._has_source, product.variations)) if product.variations else []
        if not priced and self._has_source(product):
            priced = [product]
        return filter(self._selector.admits, priced) if self._selector.labels else priced

    def _has_source(self, item: PricingInput) -> bool:
        return bool(item.meta.get(self._source_key) or item.meta.get(REPRICED_FROM))

    def quotes(self, item: PricingInput, product: PricingInput) -> tuple[Quote, Quote | None]:
        """Returns a quote for the regular price, and one for the sale price if there is a source sale price."""
        if item is product and (kind := product.traits.type) != "simple":
            if "variable" in kind:
                raise NoPriceError(f"it is variable, and its variations have no {self._what}")
            if kind == "grouped":
                raise NoPriceError("a grouped product has no price of its own")
        for key, name in self._owners.items():
            if item.meta.get(key):
                raise NoPriceError(f"its price belongs to the import {name}")
        price = self.pricer.quote(item, product, item.meta.get(self._source_key), self._what, self._source_key)
        if not ((source := item.meta.get(self._sale_key)) and stored_amount(source, "source sale price")):
            return price, None
        return price, self.pricer.quote(item, product, source, "source sale price", self._sale_key)

    def explain(self, item: PricingInput, product: PricingInput) -> list[Quote]:
        """Returns the quotes that show how an item's prices are worked out. A product with variations gives none."""
        if item.variations:
            return []
        if not self._selector.admits(item):
            raise NoPriceError("it is excluded")
        return list(filter(None, self.quotes(item, product)))

    def update(self, item: PricingInput, product: PricingInput) -> PriceUpdate | None:
        """Works out the update that a product or variation needs, or None if its prices are right already."""
        meta, (regular, reduced) = item.meta, self.quotes(item, product)
        before = (meta.get(REPRICED_FROM) or "").split()
        price, sale = f"{regular.price:f}", "" if before[1:] else None
        sources = [regular.base]
        if reduced and reduced.price < regular.price:
            sale, sources = f"{reduced.price:f}", [regular.base, reduced.base]
            if len(before) != 1 and self._has_expired(meta):
                self.expired_sales.add(item.id)
        if sale is None and meta.get("_sale_price"):
            self._check_staff_sale(item, product, regular.price)
        is_right = price == meta.get("_regular_price") and sale in (None, meta.get("_sale_price") or "")
        if is_right and self._is_charged(meta) and len(before) == len(sources):
            return None
        taken = f"{sources[0]:f} {sources[1]:f}" if len(sources) > 1 else f"{sources[0]:f}"
        if self._stays_undone(meta, taken):
            self.kept_undone.add(item.id)
            return None
        is_first = not (meta.get("_regular_price") or meta.get("_price"))
        return PriceUpdate(item.id, self._digest(meta, product.meta), price, sale, taken, is_first)

    def _stays_undone(self, meta: Mapping[str, str | None], sources: str) -> bool:
        if not (mark := meta.get(PRICE_UNDONE)):
            return False
        undone = from_meta(mark, UndonePrice)
        return undone.sources == sources and undone.undone_at > self.keeps_undone_from

    def _has_expired(self, meta: Mapping[str, str | None]) -> bool:
        try:
            return PriceTag.read(meta, self._site).has_ended(time.time())
        except UnreadableError:  # the writer refuses it, and says why
            return False

    def _is_charged(self, meta: Mapping[str, str | None]) -> bool:
        """Returns whether `_price` agrees with the regular and sale prices, rather than being set by something else."""
        try:
            return PriceTag.read(meta, self._site).override(self._site.decimal(meta.get("_price")), time.time()) is None
        except UnreadableError:
            return False

    def _check_staff_sale(self, item: PricingInput, product: PricingInput, price: Decimal) -> None:
        """Notes a warning if a sale price set by staff is at least the new `price`, or under the advertised minimum."""
        if (sale := _shop_amount(item.meta["_sale_price"])) >= price:
            if f"{price:f}" != item.meta.get("_regular_price"):  # only a new price removes it
                self.ended_sales.add(item.id)
        elif 0 < sale < self.pricer.advertised_minimum(item, product):
            self.low_sales.add(item.id)

    def _digest(self, meta: Mapping[str, str | None], of_product: Mapping[str, str | None]) -> int:
        """Hashes the meta that a price depends on, to tell later whether that has changed."""
        inherited = () if meta is of_product else map(of_product.get, self.pricer.keys)
        return hash((*map(meta.get, self._inputs), *inherited))

    async def __call__(self, batch: Batch, updates: Sequence[PriceUpdate]) -> list[SitePost | None]:
        """Applies the updates to their posts in the writer's batch. A post that has gone or changed gives None."""
        declare(batch, [PRICE], meta_keys=self.keys)
        await batch.posts.load([update.post_id for update in updates])
        await batch.terms.load_flags()
        return [self._apply(update, batch.posts.by_id.get(update.post_id)) for update in updates]

    def _apply(self, update: PriceUpdate, post: SitePost | None) -> SitePost | None:
        if not post or not post.is_merchandise:
            return None
        if self._digest(post.meta, post.head.meta) != update.digest:
            self.overtaken.add(post.id)
            return None
        # The dates of an earlier sale would keep a new one from ever starting.
        if update.sale and len((post.meta.get(REPRICED_FROM) or "").split()) == 1 and self._has_expired(post.meta):
            post.meta |= dict.fromkeys(SALE_DATE_KEYS)
        post.meta["_regular_price"], post.meta[REPRICED_FROM] = update.price, update.taken
        post.put(PRICE_UNDONE, None)
        if update.sale is not None:
            post.put("_sale_price", update.sale)
        post.is_named = post.is_repriced = True
        return post
