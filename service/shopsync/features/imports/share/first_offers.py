"""Gives a product its first offers, where an import had it before that import became a supplier.

Such an import's price and stock stand as its offer until its next file. Otherwise another supplier's file would sell
the product out meanwhile, and the units that were sold before would come back afterwards.
"""

from contextlib import suppress

from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.ledger import ARCHIVED, STOCK_PARTS, CombinedOffers
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import Fields
from shopsync.features.imports.share.offers import OfferRules, as_offered
from shopsync.features.imports.share.ownership import LedgersByImport
from shopsync.wordpress.price_tag import PriceTag
from shopsync.writer.batch import Batch
from shopsync.writer.conventions import as_meta, ledger_key
from shopsync.writer.posts import SitePost


def start_offers(rules: OfferRules, batch: Batch, post: SitePost, ledgers: LedgersByImport) -> CombinedOffers:
    """Returns the outcome to start from, for a post whose offers have never been combined. It updates the ledgers."""
    earlier = {name: one for name, one in ledgers.items() if one.key and one.offer is None and not one.left}
    counting = [one for one in earlier.values() if one.stock is not None]
    combined = CombinedOffers(**{part: getattr(counting[0], part) for part in STOCK_PARTS} if counting else {})
    if post.stored_meta.get(ARCHIVED) or post.head.stored_meta.get(ARCHIVED):
        return combined
    for name in filter(rules.is_supplier, earlier):
        mapped = rules.mapped_by(name)
        if rules.source in mapped:  # Its price stands even if its margin rules are new, and it has no source price yet.
            mapped |= {"regular_price"}
        offer = {field: value for field, value in _amounts_of(rules, batch, post).items() if value and field in mapped}
        earlier[name].offer = offer
        post.meta[ledger_key(name)] = as_meta(earlier[name])
        combined.given = sorted({*combined.given, *offer} - {"regular_price"})
    return combined


def _amounts_of(rules: OfferRules, batch: Batch, post: SitePost) -> Fields:
    """Returns a post's prices, sale dates, cost and source prices as an offer has them, less any that is unreadable."""
    amounts: Fields = {}
    with suppress(UnreadableError):
        tag = PriceTag.read(post.meta, batch.site)
        amounts = {"regular_price": tag.regular, "sale_price": tag.sale, "sale_from": tag.starts, "sale_to": tag.ends}
    for field in (rules.cost, rules.source, rules.source_sale):
        with suppress(BadRowError):
            amounts[field] = as_offered(field, post.meta.get(field.removeprefix("meta:")))
    return amounts
