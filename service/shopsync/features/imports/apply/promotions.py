"""Applies the promotions in a point-of-sale file: each sale's badge and its prior price.

A badge is an attribute term that marks a product on offer. The prior price is the lowest price of the 30 days before
the sale, which EU law requires the shop to show.
"""

from collections.abc import Sequence

from shopsync.features.imports.apply import omnibus
from shopsync.features.imports.apply.attribute_labels import taxonomy_called
from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.features.imports.map.layout import Offer
from shopsync.settings.import_mapping import Promotion
from shopsync.wordpress.price_tag import PriceTag
from shopsync.writer.attributes import put_global_attribute
from shopsync.writer.batch import Batch
from shopsync.writer.changes import BADGE, AttributeChange, TermName
from shopsync.writer.former_prices import former_prices, start_noting_prices
from shopsync.writer.global_attributes import register_attributes
from shopsync.writer.languages import translation_of
from shopsync.writer.posts import SitePost

_NO_HISTORY = "the file has no prior price, and the history is under 30 days: none is claimed"


def tag_of(batch: Batch, post: SitePost) -> PriceTag:
    """Reads a post's prices and sale dates. A non-numeric price is ignored, and so are dates without a sale price."""
    tag = PriceTag.read(post.meta, batch.site)
    regular, sale = _price(batch, tag.regular), _price(batch, tag.sale)
    return PriceTag(regular, sale, tag.starts, tag.ends) if tag.sale else PriceTag(regular)


def _price(batch: Batch, stored: str | None) -> str:
    """A stored price as plain decimal text, or an empty string if it is not a number."""
    if stored and stored.replace(".", "", 1).isdecimal():
        return stored
    price = batch.site.decimal(stored)
    return price if price.replace(".", "", 1).isdecimal() else ""


class Promotions:
    """Sets the badges, price histories and prior prices of one batch's posts.

    A badge is a term that marks a product on offer. A prior price is the lowest of the 30 days before a sale.
    """

    def __init__(self, batch: Batch, settings: Promotion) -> None:
        self._batch = batch
        self._settings = settings
        self._taxonomy = taxonomy_called(batch, settings.attribute)
        self._now = batch.seconds
        self._links: dict[tuple[str, str], int] = {}

    async def prepare_badges(self, planned_rows: Sequence[PlannedRow]) -> None:
        """Finds or makes the term for each row's badge, in the row's language. Call it before `settle`."""
        if self._settings.symbol:  # Taking a badge off edits the product's attributes.
            await self._batch.posts.widen([one.post for one in planned_rows if one.post.terms_in(self._taxonomy)])
        badges = {(one.offer.badge, one.row.language) for one in planned_rows if one.offer and one.offer.badge}
        if wanted := {slug: (self._taxonomy, (TermName(slug, slug),)) for slug, _ in badges}:
            label = self._settings.attribute.removeprefix("pa_")
            await register_attributes(self._batch, [AttributeChange(label, [], self._taxonomy)])
            await self._batch.terms.resolve(wanted.values())
        for slug, language in badges:
            term = await translation_of(self._batch, self._batch.terms.resolved[wanted[slug]], language)
            self._links[slug, language] = term.link

    def settle(self, planned: PlannedRow, offer: Offer, before: PriceTag) -> str | None:
        """Updates a post's badge, history and prior price, once it has its new prices. Returns a warning, or None."""
        post, ledger = planned.post, planned.ledger
        if self._settings.symbol and not post.parent:
            post.put(BADGE, str(self._links[offer.badge, planned.row.language]) if offer.badge else None)
            if not offer.badge and post.terms_in(self._taxonomy):
                put_global_attribute(self._batch, post, self._taxonomy, [])
        now, key, after = self._now, self._settings.prior_price_key, tag_of(self._batch, post)
        if after.sale and not after.is_reduction:
            after = PriceTag(after.regular)  # the writer drops such a sale price, as WooCommerce does
        ledger.history = omnibus.updated_history(ledger.history, before, after, now)
        start_noting_prices(post)
        former = former_prices(post)
        if override := before.override(_price(self._batch, post.stored_price), now):
            former.append((now, override))
            post.is_price_recorded = False  # the history has only the tag's prices
        if not after.sale or after.has_ended(now):
            post.put(key, None)
            return None
        if offer.prior_price or not omnibus.is_same_reduction(before, after, now):
            post.put(key, offer.prior_price or omnibus.prior_price(ledger.history, former))
        elif after.starts and (figure := _price(self._batch, post.meta.get(key))):
            post.put(key, omnibus.lowered_prior_price(figure, after.starts, former))
        return None if post.meta.get(key) else _NO_HISTORY
