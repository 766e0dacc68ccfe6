"""Prices a row's product by an import's own `price` rules, in the same write that gives it its cost or source price."""

from collections.abc import Iterable
from decimal import Decimal

from shopsync.catalogue.scope import Label, term_labels
from shopsync.catalogue.term_memory import FormerNames
from shopsync.core.errors import UnavailableError
from shopsync.features.imports.map.layout import Fields
from shopsync.pricing.inputs import PricingInput, Traits
from shopsync.pricing.money import Money, stored_amount
from shopsync.pricing.pipeline import NoPriceError, Quote
from shopsync.pricing.pricer import Pricer
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.products import TERM_LISTS
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm


class Margins:
    """One import's `price` rules, at one table of exchange rates."""

    def __init__(self, settings: Settings, name: str, money: Money) -> None:
        one = settings.imports[name]
        assert one.price
        pricing = settings.pricing
        self._pricer = Pricer(pricing, one.price, money, one.amounts_currency(pricing), None)
        if self._pricer.no_price_reason:
            raise UnavailableError(self._pricer.no_price_reason)
        self._base_key = one.price_base_key(pricing)
        self._what = "cost" if self._base_key == pricing.cost_key else "source price"
        self._sale_key = pricing.source_sale_key
        self._offered_keys = pricing.cost_key, pricing.source_key, self._sale_key
        self._renamed = {"regular_price": f"meta:{pricing.source_key}", "sale_price": f"meta:{self._sale_key}"}
        # The currency marks that the amounts in the import's files get.
        self.marks = dict.fromkeys(pricing.currency_marks.values(), "1" if one.in_shop_currency else None)
        # The import's files give these fields, once their prices are renamed.
        mapped = one.fields if one.match else self._renamed
        self.given_fields = {f"meta:{self._base_key}", *(self._renamed.get(name, name) for name in mapped)}
        # Prices depend on these, besides the settings: the rates, and these meta keys and terms of the product.
        self.basis = self._pricer.basis
        self.keys = [self._base_key, self._sale_key, *self._pricer.keys]
        self.labels = self._pricer.labels

    def as_sources(self, fields: Fields) -> Fields:
        """Returns a row's fields with its regular and sale price renamed to the source price and source sale price."""
        if self._renamed.keys().isdisjoint(fields):
            return fields
        return {self._renamed.get(name, name): value for name, value in fields.items()}

    def quotes(self, item: PricingInput, product: PricingInput) -> list[Quote]:
        """Returns the quote for the regular price, and one for a source sale price. Raises NoPriceError."""
        quotes = [self._pricer.quote(item, product, item.meta.get(self._base_key), self._what, self._base_key)]
        if (source := item.meta.get(self._sale_key)) and stored_amount(source, "source sale price"):
            quotes.append(self._pricer.quote(item, product, source, "source sale price", self._sale_key))
        return quotes

    def prices(self, post: SitePost, labels: frozenset[Label]) -> Fields:
        """Returns the prices for a post as it is in memory. Raises NoPriceError.

        A sale price that the rules did not make is the staff's, and is left out.
        """
        regular, *reduced = self.quotes(*_inputs(post, post.meta, labels))
        prices = {"regular_price": f"{regular.price:f}"}
        if reduced or post.stored_meta.get(self._sale_key):
            sale = reduced[0].price if reduced else Decimal(0)
            prices["sale_price"] = f"{sale:f}" if 0 < sale < regular.price else ""
        return prices

    def price_of_offer(self, offer: Fields, post: SitePost, labels: frozenset[Label]) -> Decimal:
        """Returns what a post would sell for if this offer won, or 0 if the rules can make no price of it."""
        offered = {key: offer.get(f"meta:{key}") for key in self._offered_keys} | self.marks
        try:
            return min(quote.price for quote in self.quotes(*_inputs(post, {**post.meta, **offered}, labels)))
        except NoPriceError:
            return Decimal(0)


def _inputs(post: SitePost, meta: dict[str, str | None], labels: frozenset[Label]) -> tuple[PricingInput, PricingInput]:
    """Returns a post with this meta, and its product, in the form that price rules take."""
    item = PricingInput(post.id, post.head.id, True, meta, [], Traits(labels=labels))
    return item, PricingInput(post.head.id, post.head.id, True, post.head.meta, []) if post.parent else item


def _own_labels(term: SiteTerm) -> tuple[Label, ...]:
    return term_labels(TERM_LISTS[term.taxonomy], term.id, term.slug, term.name)


class TermLabels:
    """Finds which of the categories and brands that price rules name a product is in, directly or through a child."""

    def __init__(self, store: Store, wanted: Iterable[Label]) -> None:
        self._wanted = frozenset(wanted)
        self._former_names = FormerNames(store, self._wanted)
        groups = {group for group, _ in self._wanted}
        self.taxonomies = [taxonomy for taxonomy, group in TERM_LISTS.items() if group in groups]
        self._terms: dict[int, SiteTerm] = {}
        self._labels: dict[SiteTerm, frozenset[Label]] = {}

    async def load(self, batch: Batch) -> None:
        """Loads the terms for a batch. Call it once the batch has made its new ones."""
        if self.taxonomies:
            await batch.terms.links_in(self.taxonomies)
            self._terms = {term.id: term for term in batch.terms.by_link.values() if term.taxonomy in self.taxonomies}
            self._labels = {}
            # A term that this batch has made may never be written, and its ID may go to another.
            stored = (term for term in self._terms.values() if term.stored)
            await self._former_names.refresh((term.id, label) for term in stored for label in _own_labels(term))

    def of(self, product: SitePost) -> frozenset[Label]:
        terms = (term for taxonomy in self.taxonomies for term in product.terms_in(taxonomy))
        return frozenset().union(*map(self._of_term, terms))

    def _parent_of(self, term_id: int) -> int | None:
        return self._terms[term_id].parent if term_id in self._terms else None

    def _of_term(self, term: SiteTerm) -> frozenset[Label]:
        if term not in self._labels:
            above = ancestor_ids(term.id, term.parent, self._parent_of)
            lineage, group = [term, *filter(None, map(self._terms.get, above))], TERM_LISTS[term.taxonomy]
            labels = (label for one in lineage for label in (*_own_labels(one), *self._former_names.of(group, one.id)))
            self._labels[term] = self._wanted.intersection(labels)
        return self._labels[term]
