"""Shares a product's stock out among its listings, so that together they offer no more than there is."""

from collections.abc import Container, Sequence

from shopsync.features.marketplaces.candidates import ListingCandidate

_WITHHELD = {"hidden": "it is hidden in the shop", "excluded": "the rules to include and exclude products leave it out"}


def quantities(family: Sequence[ListingCandidate], listed: Container[int], buffer: int) -> dict[int, int | None]:
    """Returns the quantity to offer for a product and each variation, by post ID. None means in stock, uncounted.

    `family` has the product first, and `listed` has the IDs of the posts that have a listing. With a `buffer` of 2:

    A product or variation with its own stock of 5 offers 3.

    Three listed variations that share their product's stock of 10 divide 8, and offer 3, 3 and 2.

    Unlisted variations with stocks of 4 and 3 are sold through the product's listing, which offers 5.
    """
    product, *variations = family
    if not variations:
        return {product.post_id: _own_quantity(product, buffer)}
    shares = {one.post_id: _own_quantity(one, buffer) for one in variations}
    offered = [one for one in variations if not one.withheld]
    # Variations that have no listing of their own are sold through the product's.
    rest = [one for one in offered if one.post_id not in listed]
    sharers = [one for one in offered if one.shares_stock and one.post_id in listed]
    if product.post_id in listed and not product.withheld and any(one.shares_stock for one in rest):
        sharers.insert(0, product)
    counted = [one.stock for one in rest if one.stock is not None]
    shares[product.post_id] = max(sum(max(stock, 0) for stock in counted) - buffer, 0)
    pool = max((product.stock or 0) - buffer, 0)
    for position, one in enumerate(sharers):
        share = pool // len(sharers) + (position < pool % len(sharers))
        shares[one.post_id] = share + (shares[product.post_id] or 0 if one is product else 0)
    if not shares[product.post_id] and any(_own_quantity(one, buffer) is None for one in rest):
        shares[product.post_id] = None
    return shares


def why_not_offered(family: Sequence[ListingCandidate], listed: Container[int], buffer: int) -> dict[int, str]:
    """Returns, by post ID, why each of the family's posts that has nothing to offer is off sale."""
    shares, unbuffered = quantities(family, listed, buffer), quantities(family, listed, 0)
    reasons = {}
    for one in family:
        if one.withheld:
            reasons[one.post_id] = _WITHHELD[one.withheld]
        elif shares[one.post_id] != 0 or one.post_id not in listed:
            continue
        elif unbuffered[one.post_id]:
            reasons[one.post_id] = f"the stock buffer of {buffer} keeps back all that is left"
        elif one.shares_stock and family[0].stock:
            reasons[one.post_id] = "the stock that it shares is all offered by the product's other listings"
        else:
            reasons[one.post_id] = "it is sold out"
    return reasons


def mixes_stocks(family: Sequence[ListingCandidate], listed: Container[int]) -> bool:
    """Returns whether the product's own listing would offer units from the stock of any of its variations."""
    return any(one.stock is not None and not one.withheld and one.post_id not in listed for one in family[1:])


def _own_quantity(candidate: ListingCandidate, buffer: int) -> int | None:
    """Returns a post's own stock less the buffer, or None if it is in stock and not counted."""
    if candidate.stock is not None:
        return max(candidate.stock - buffer, 0)
    return None if candidate.is_in_stock and not candidate.shares_stock else 0
