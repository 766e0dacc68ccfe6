"""Turns the shop's products into candidates for listing, each with its stock and price on one channel (marketplace)."""

import time
from decimal import Decimal
from functools import partial

from msgspec import Struct

from shopsync.core.errors import UnreadableError
from shopsync.features.marketplaces.channel import Channel
from shopsync.features.marketplaces.facts import MarketplaceFacts
from shopsync.features.marketplaces.price_basis import price_basis
from shopsync.features.marketplaces.stored_listings import LONGEST_KEY
from shopsync.pricing.inputs import PricingInput, ShopOptions
from shopsync.pricing.money import Money, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Quote
from shopsync.pricing.pricer import Pricer, Selector
from shopsync.settings.pricing import Pricing
from shopsync.wordpress.clues import clues_of
from shopsync.wordpress.price_tag import PRICE_KEYS, PriceTag
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import read_quantity

_NOT_SOLD = ("grouped", "external")
# Counts are cut to this, so that a mistyped stock still fits in the 64 bits that it is stored in.
_LARGEST_COUNT = 10**12
# A price with its VAT taken off keeps this many decimals, until the rules round it.
_NET_DIGITS = 6
_KEYS = ("_sku", "_manage_stock", "_stock", "_stock_status")


class ListingCandidate(Struct, array_like=True, gc=False):
    """A product or variation with the stock and price that a channel would get, whether or not it is listed there."""

    post_id: int
    product_id: int
    sku: str
    item_id: str
    # Why it is not for sale there whatever its stock: "hidden" or "excluded". It is empty otherwise.
    withheld: str
    # Its stock count, if it has one of its own.
    stock: int | None
    # Whether it is a variation that draws on its product's count.
    shares_stock: bool
    is_in_stock: bool
    has_language: bool
    vat_percent: str = ""
    price: str = ""
    offers: tuple[str, str] | None = None
    # Why it has no price.
    fault: str = ""
    # A digest of the product's date, name, slug and SKU, to detect when the shop reuses its ID. It is empty on a
    # channel that identifies listings by SKU.
    clues: str = ""
    # What its price would be without the shop's sale. It is empty if there is no sale.
    full_price: str = ""


class Appraiser:
    """Builds listing candidates from the shop's products, and prices each by the marketplace's rules."""

    def __init__(
        self, pricing: Pricing, channel: Channel, options: ShopOptions, money: Money, facts: MarketplaceFacts
    ) -> None:
        self._settings = settings = channel.settings
        self._site = options.site
        self._now = time.time()
        self._cost_key = pricing.cost_key if settings.price.base == "cost" else None
        self.basis, basis_fault = price_basis(settings, options, facts, needs_vat=channel.needs_vat)
        self._converts_vat = not self._cost_key and self.basis.adds_tax != options.has_net_prices and not basis_fault
        base_currency = pricing.source_currency if self._cost_key else None
        self.pricer = Pricer(pricing, settings.price, money, base_currency, settings.currency)
        self.pricer.no_price_reason = basis_fault or self.pricer.no_price_reason
        self._selector = Selector(settings)
        self.labels = self.pricer.labels | self._selector.labels
        self.keys = [*_KEYS, *self.pricer.keys, *([self._cost_key] if self._cost_key else PRICE_KEYS)]
        if settings.item_id_key:
            self.keys.append(settings.item_id_key)
        if settings.vat_percent:
            self.keys += "_tax_class", "_tax_status"

    def candidates_of(self, product: PricingInput) -> list[ListingCandidate]:
        """Returns the candidates for a product and then its variations. A grouped or external product has none."""
        if product.traits.type in _NOT_SOLD:
            return []
        return [self._candidate(post, product) for post in (product, *product.variations)]

    def _candidate(self, post: PricingInput, product: PricingInput) -> ListingCandidate:
        meta, settings, counts = post.meta.get, self._settings, self._site.manages_stock
        has_count = counts and meta("_manage_stock") in YES
        sku = settings.sku.of(meta("_sku") or "")
        candidate = ListingCandidate(
            post.id,
            post.product_id,
            sku if len(sku) <= LONGEST_KEY else "",
            (meta(settings.item_id_key) or "").strip() if settings.item_id_key else "",
            self._why_withheld(post),
            _count(meta("_stock")) if has_count else None,
            not has_count and counts and product.meta.get("_manage_stock") in YES,
            meta("_stock_status") != "outofstock",
            post.traits.has_language,
        )
        if post.naming:
            created, name, slug = post.naming
            candidate.clues = clues_of(created, name, slug, meta("_sku"))
        try:
            candidate.vat_percent = self._vat_percent(post, product) if settings.vat_percent else ""
            quote = self._quote(post, product)
            candidate.price = f"{quote.price:f}"
            candidate.offers = quote.offers and (f"{quote.offers.accept:f}", f"{quote.offers.reject:f}")
            if not self._cost_key and any(one.meta.get("_sale_price") for one in (post, *post.variations)):
                full_price = self._quote(post, product, with_sale=False).price
                candidate.full_price = f"{full_price:f}" if full_price > quote.price else ""
        except (NoPriceError, UnreadableError) as error:
            candidate.fault = str(error)
        return candidate

    def _vat_percent(self, post: PricingInput, product: PricingInput) -> str:
        if product.meta.get("_tax_status") in ("none", "shipping"):
            return "0"
        own = post.meta.get("_tax_class", "parent")
        tax_class = (product.meta.get("_tax_class") if own == "parent" else own) or "standard"
        if tax_class not in self._settings.vat_percent:
            raise NoPriceError(f"vat_percent lacks its tax class, {tax_class!r}")
        return f"{self._settings.vat_percent[tax_class]:f}"

    def _why_withheld(self, post: PricingInput) -> str:
        if not post.is_public or post.traits.is_unlisted:
            return "hidden"
        return "" if self._selector.admits(post) else "excluded"

    def explain(self, post: PricingInput, product: PricingInput) -> list[Quote]:
        """Returns one quote, with each stage of a post's price. Raises `NoPriceError` if it is not for sale."""
        if product.traits.type in _NOT_SOLD:
            raise NoPriceError(f"{product.traits.type} products are not listed")
        if withheld := self._why_withheld(post):
            raise NoPriceError(f"it is {withheld}")
        return [self._quote(post, product)]

    def _quote(self, post: PricingInput, product: PricingInput, *, with_sale: bool = True) -> Quote:
        """Prices one post. A variable product gets the highest of its public variations' prices."""
        what, base_of = "cost" if self._cost_key else "price", partial(self._base, with_sale=with_sale)
        if not post.variations:
            return self._checked_quote(post, product, base_of(post, product), what)
        # A buyer may pick any variation, so no lower price is safe.
        shared = (base_of(product, product) or "") if self._cost_key else ""
        parts = (part for part in post.variations if part.is_public)
        bases = [(part, base) for part in parts if (base := base_of(part, product) or shared)]
        quotes = (self._checked_quote(part, product, base, what) for part, base in bases or [(product, shared)])
        return max(quotes, key=lambda quote: quote.price)

    def _checked_quote(self, post: PricingInput, product: PricingInput, base: str | None, what: str) -> Quote:
        """Prices a post from its base. Raises `NoPriceError` if the VAT in the price would turn a gain into a loss.

        At 23%, a cost of 100 with 20% on top gives 120, of which the seller keeps only 97.56.
        """
        quote = self.pricer.quote(post, product, base, what, self._cost_key)
        if self.basis.adds_tax is False and self._settings.vat_percent and self._settings.price.uses_cost:
            # If the base is the cost, the stage `currency` has that in the price's currency.
            cost = quote.currency if self._cost_key else self.pricer.floor_cost(post, product)
            vat = self._vat_percent(post, product)
            if cost <= quote.price < cost * (100 + Decimal(vat)) / 100:
                raise NoPriceError(f"less its {vat}% VAT, its price is below its cost: raise the markup or the floor")
        return quote

    def _base(self, post: PricingInput, product: PricingInput, *, with_sale: bool) -> str | None:
        """Returns the amount that the price rules start from: the cost, or the shop's price on the channel's tax basis.

        At 23% VAT, a gross 123 becomes 100 for a channel with net prices, and a net 100 becomes 123 for one with gross
        prices.
        """
        base = post.meta.get(self._cost_key) if self._cost_key else self._current_price(post, with_sale=with_sale)
        if not (base and self._converts_vat):
            return base
        price, with_vat = stored_amount(base, "price"), 100 + Decimal(self._vat_percent(post, product))
        return f"{round(price * 100 / with_vat, _NET_DIGITS) if self.basis.adds_tax else price * with_vat / 100:f}"

    def _current_price(self, post: PricingInput, *, with_sale: bool) -> str:
        """Returns what the shop charges, except that a sale starts and ends on time even if WP-Cron is late."""
        tag, stored = PriceTag.read(post.meta, self._site), self._site.decimal(post.meta.get("_price"))
        override = tag.override(stored, self._now) if post.id == post.product_id else None
        if override is None:
            return tag.price_at(self._now) if with_sale else tag.regular
        return override if with_sale or not tag.has_price(override) else tag.regular


def _count(stored: str | None) -> int:
    """Returns a stored stock in whole units, since no channel sells part of one. A negative stock gives 0."""
    return min(max(int(read_quantity(stored) or 0), 0), _LARGEST_COUNT)
