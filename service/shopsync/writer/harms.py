"""Works out what harm a change does to a product, by comparing the stored post with the changed one.

A harm is a kind of damage, such as hiding a product or selling it out. The gate, which holds bulk damage back for
approval, gets these results. Only outcomes are compared, so a harm is found whichever field or rule caused it.
"""

from collections.abc import Mapping

from shopsync.core.errors import UnreadableError
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.prices import Price, PriceMove
from shopsync.runs.gate.screening import Proposal
from shopsync.wordpress.price_tag import PriceTag
from shopsync.wordpress.products import HIDING_FLAGS, YES
from shopsync.writer.aspects import PRICE
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm

_NO_PRICE = Price()
EXPOSING_HARMS = (Harm.PRICE, Harm.SELL_OUT, Harm.HIDING)


def proposal_for(batch: Batch, post: SitePost, item: int) -> Proposal | None:
    """Describes a post's change for the gate: its old and new price, and the harms that it causes or reverses.

    Returns None if the change has nothing for the gate to judge.
    """
    if post.goes_with_type:
        return None
    price = _price_move(batch, post) if post.footprint.has(PRICE) and not post.is_price_refused else None
    if post.is_new:
        return Proposal(0, item, price=price) if price else None
    if post.head.is_removed:
        return Proposal(post.id, item, {Harm.REMOVAL: ""}, price) if post.is_removed else None
    harms: dict[Harm, str] = {}
    mends: tuple[Harm, ...] = ()
    if post.is_removed:
        harms[Harm.REMOVAL] = ""
    elif (was_listed := _is_listed(post.stored_columns, post.stored_terms)) != _is_listed(post.columns, post.terms):
        if not was_listed:
            mends += (Harm.HIDING, Harm.REMOVAL)
        else:
            harms[Harm.REMOVAL if post.parent and post.status == "trash" else Harm.HIDING] = ""
    # A new type takes all of a product's variations away by one decision, so they count as one harm.
    if post.is_retyped and any(one.goes_with_type for one in post.variations):
        harms[Harm.HIDING] = ""
    if (was_in_stock := is_in_stock(post.stored_meta)) != is_in_stock(post.meta) and _has_own_stock(post):
        if not was_in_stock:
            mends += (Harm.SELL_OUT,)
        elif not (post.is_sold_down or post.head.is_sold_down):
            harms[Harm.SELL_OUT] = ""
    return Proposal(post.id, item, harms, price, mends) if harms or price or mends else None


def exposure(
    meta: Mapping[str, str | None], lists: Mapping[str, list[str]], columns: Mapping[str, object]
) -> tuple[bool, bool, bool]:
    """Tells which of `EXPOSING_HARMS` a post could suffer: whether it is priced, in stock, and published."""
    return "_price" in lists, is_in_stock(meta), columns["post_status"] == "publish"


def is_in_stock(meta: Mapping[str, str | None]) -> bool:
    return meta.get("_stock_status") not in ("outofstock", "onbackorder")


def _has_own_stock(post: SitePost) -> bool:
    return not post.has_parts or post.meta.get("_manage_stock") in YES


def _is_listed(columns: Mapping[str, object], terms: Mapping[str, frozenset[SiteTerm]]) -> bool:
    """Whether shoppers can find the post: it is published, and not hidden from both the shop's listings and search."""
    flags = terms.get("product_visibility", ())
    return columns["post_status"] == "publish" and (len(flags) < 2 or not {t.slug for t in flags} >= HIDING_FLAGS)


def _price_move(batch: Batch, post: SitePost) -> PriceMove | None:
    """Returns the post's price before and after the change, or None if there is no move for the gate to judge."""
    stored, meta = post.stored_meta.get, post.meta.get
    if (
        stored("_regular_price") == meta("_regular_price")
        and stored("_sale_price") == meta("_sale_price")
        and stored("_sale_price_dates_to") == meta("_sale_price_dates_to")
        and post.stored_lists.get("_price") == post.lists.get("_price")
    ):
        return None
    # A variable or grouped product only repeats the prices of its parts, which are judged themselves.
    if post.has_parts and (post.is_new or post.product_type == post.stored_product_type):
        return None
    before = _NO_PRICE if post.is_new else _price(batch, post, post.stored_meta, post.stored_lists)
    after = _price(batch, post, post.meta, post.lists)
    tag_prices = after.regular, _amount(batch, meta("_sale_price"))
    if before.override in tag_prices and before._replace(override=None) == after:
        return None  # Its sale only starts or ends, however late.
    return PriceMove(before, after, post.has_placeholder_price) if before != after else None


def _price(batch: Batch, post: SitePost, meta: Mapping[str, str | None], lists: Mapping[str, list[str]]) -> Price:
    """Reads a post's price as the gate compares it, from either its stored or its changed meta."""
    stored = batch.site.decimal(next(iter(lists.get("_price", ())), None))
    try:
        tag = PriceTag.read(meta, batch.site)
        override = None if post.parent else tag.override(stored, batch.seconds)
    except UnreadableError:  # The change mends the price tag: the writer refuses to leave one unreadable.
        return Price(_amount(batch, meta.get("_regular_price") or stored))
    sale = _amount(batch, tag.sale) if tag.sale and not tag.has_ended(batch.seconds) else None
    if not tag.regular:  # Other importers leave products with nothing but `_price`.
        return Price(_amount(batch, stored), sale)
    return Price(_amount(batch, tag.regular), sale, None if override is None else _amount(batch, override))


def _amount(batch: Batch, stored: str | None) -> float:
    """Parses a stored price.

    Returns 0 for a price that WooCommerce would not charge, such as an empty or negative one.
    """
    try:
        amount = float(batch.site.decimal(stored) or 0)
    except ValueError:
        return 0
    return amount if amount > 0 else 0
