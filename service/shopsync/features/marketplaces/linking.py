"""Decides which of a marketplace's listings belongs to which product. Such a pairing is called a link."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from operator import attrgetter

from shopsync.features.marketplaces.candidates import ListingCandidate
from shopsync.features.marketplaces.listing import ListingState
from shopsync.features.marketplaces.stored_listings import StatesByRef
from shopsync.wordpress.clues import is_another_record, is_dated_from


def keys_of_family(family: list[ListingCandidate]) -> list[int | str]:
    """Returns the keys that can link a family (a product with its variations) to listings: post IDs, SKUs, item IDs.

    A family can't be linked to a listing with which it shares no key, so the two may be in different batches.
    """
    keys: list[int | str] = []
    for candidate in family:
        keys += candidate.post_id, candidate.sku, candidate.item_id
    return keys


def keys_of_listing(state: ListingState) -> set[int | str]:
    return {state.post_id, state.accepted.sku, state.ref}


def _is_of_another_product(state: ListingState, candidate: ListingCandidate) -> bool:
    """Returns whether the listing's product has been replaced by another with the same post ID, as after a restore."""
    if state.clues:
        return is_another_record(state.clues, candidate.clues)
    # A listing that has no clues yet knows only its SKU, and that its product was there when it was last sent.
    has_other_sku = bool(candidate.sku) and candidate.sku != state.accepted.sku
    return has_other_sku and bool(state.sent_at) and is_dated_from(candidate.clues, state.sent_at + 1)


class ListingLinks:
    """The links between one batch's products and listings.

    A product gets the listing whose ID is in its meta, or else the listing that it had before, or else the listing with
    its SKU. It has at most one listing. If two products share a SKU, neither is linked by it, unless they are
    translations or only one of them is offered.
    """

    def __init__(
        self, candidates: list[ListingCandidate], by_ref: StatesByRef, covered: Container[int] | None, has_items: bool
    ) -> None:
        """`covered` has the IDs of the products read, or is None for all. Other products' listings are left alone."""
        # The linked listings, by post ID.
        self.of: dict[int, ListingState] = {}
        # The IDs of the posts that could not be linked, because another has the same SKU or item ID.
        self.ambiguous: set[int] = set()
        self._free = {
            ref: one for ref, one in by_ref.items() if covered is None or not one.post_id or one.product_id in covered
        }
        self._earlier = {one.post_id: one for one in self._free.values() if one.post_id}
        for candidate in candidates:
            if (earlier := self._earlier.get(candidate.post_id)) and _is_of_another_product(earlier, candidate):
                del self._earlier[candidate.post_id]
        # A live listing wins over an ended one, as when the seller has listed the product anew.
        rounds = ({True}, {False}) if has_items else ({True, False},)
        for on_sale_values in rounds:
            if has_items:
                self._link_by_unique_key(candidates, attrgetter("item_id"), attrgetter("ref"), on_sale_values)
            for candidate in candidates:
                earlier = self._earlier.get(candidate.post_id)
                is_still_its_own = earlier and (has_items or earlier.ref == candidate.sku)
                if earlier and is_still_its_own and earlier.accepted.on_sale in on_sale_values:
                    self._link(candidate, earlier)
            self._link_by_unique_key(candidates, attrgetter("sku"), attrgetter("accepted.sku"), on_sale_values)

    @property
    def orphans(self) -> list[ListingState]:
        """The listings whose product is deleted, or now has another listing or SKU."""
        return [one for one in self._free.values() if one.post_id]

    @property
    def unlinked(self) -> list[ListingState]:
        """The listings that were linked to no product before, and still are not."""
        return [one for one in self._free.values() if not one.post_id]

    def spare(self) -> dict[str, list[ListingState]]:
        """Returns the unlinked listings that are on sale, by SKU."""
        found = defaultdict(list)
        for one in self.unlinked:
            if one.accepted.on_sale and one.accepted.sku:
                found[one.accepted.sku].append(one)
        return found

    def earlier(self, candidate: ListingCandidate) -> ListingState | None:
        """Returns the listing that is stored as this product's, from an earlier linking, or None."""
        return self._earlier.get(candidate.post_id)

    def _link(self, candidate: ListingCandidate, state: ListingState) -> None:
        if candidate.post_id not in self.of and state.ref in self._free:
            self.of[candidate.post_id] = self._free.pop(state.ref)
            self.ambiguous.discard(candidate.post_id)

    def _link_by_unique_key(
        self,
        candidates: Iterable[ListingCandidate],
        key: Callable[[ListingCandidate], str],
        listed_key: Callable[[ListingState], str],
        on_sale_values: set[bool],
    ) -> None:
        """Links each unlinked listing to the product that has its SKU or item ID, if only one product qualifies."""
        free = {listed_key(one): one for one in reversed(self._free.values()) if one.accepted.on_sale in on_sale_values}
        if not free:
            return
        by_key = defaultdict(list)
        for candidate in candidates:
            if candidate.post_id not in self.of and (own := key(candidate)) and own in free:
                by_key[own].append(candidate)
        for own, found in by_key.items():
            rivals = [candidate for candidate in found if not candidate.withheld] or found
            # Translations are one product.
            if len(rivals) == 1 or all(candidate.has_language for candidate in rivals):
                self._link(rivals[0], free[own])
            else:
                self.ambiguous.update(candidate.post_id for candidate in rivals)
