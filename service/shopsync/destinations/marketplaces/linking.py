"""Decides which listing is which product's. Each has at most one, and a SKU that two products bear links neither."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter

from shopsync.destinations.marketplaces.book import Book
from shopsync.destinations.marketplaces.listing import Standing
from shopsync.destinations.marketplaces.wares import Ware
from shopsync.wordpress.clues import is_another_record, is_dated_from


def keys_of_family(family: list[Ware]) -> list[int | str]:
    """All that a link can rest on: families and listings that share no key have no bearing on each other."""
    keys: list[int | str] = []
    for ware in family:
        keys += ware.post_id, ware.sku, ware.item_id
    return keys


def keys_of_listing(standing: Standing) -> set[int | str]:
    return {standing.post_id, standing.accepted.sku, standing.ref}


def _is_of_another_product(standing: Standing, ware: Ware) -> bool:
    """Whether the ware has only been given the ID of the listing's product, as after the shop was restored."""
    if standing.clues:
        return is_another_record(standing.clues, ware.clues)
    # A listing that has no clues yet knows only its SKU, and that its product was there when it was last sent.
    has_other_sku = bool(ware.sku) and ware.sku != standing.accepted.sku
    return has_other_sku and bool(standing.sent_at) and is_dated_from(ware.clues, standing.sent_at + 1)


class Links:
    def __init__(self, wares: list[Ware], book: Book, is_looked_at: Callable[[Standing], bool], *, has_items: bool):
        """A listing that is linked to a product outside this pass stays that one's."""
        self.of: dict[int, Standing] = {}
        self.faults: dict[int, str] = {}
        self._free = {ref: one for ref, one in book.items() if not one.post_id or is_looked_at(one)}
        self._earlier = {one.post_id: one for one in self._free.values() if one.post_id}
        for ware in wares:
            if (earlier := self._earlier.get(ware.post_id)) and _is_of_another_product(earlier, ware):
                del self._earlier[ware.post_id]
        # A live listing wins over an ended one, as when the seller has listed the product anew.
        for states in ({True}, {False}) if has_items else ({True, False},):
            if has_items:
                self._by_unique_key(wares, attrgetter("item_id"), attrgetter("ref"), states)
            for ware in wares:
                earlier = self._earlier.get(ware.post_id)
                if earlier and earlier.accepted.on_sale in states and (has_items or earlier.ref == ware.sku):
                    self._link(ware, earlier)
            self._by_unique_key(wares, attrgetter("sku"), attrgetter("accepted.sku"), states)

    @property
    def orphans(self) -> list[Standing]:
        """Those whose product is deleted, or has another listing or SKU now."""
        return [one for one in self._free.values() if one.post_id]

    @property
    def unlinked(self) -> list[Standing]:
        """Those that never had a product."""
        return [one for one in self._free.values() if not one.post_id]

    def spare(self) -> dict[str, list[Standing]]:
        """By SKU, the unlinked that are on sale."""
        found = defaultdict(list)
        for one in self.unlinked:
            if one.accepted.on_sale and one.accepted.sku:
                found[one.accepted.sku].append(one)
        return found

    def earlier(self, ware: Ware) -> Standing | None:
        return self._earlier.get(ware.post_id)

    def _link(self, ware: Ware, standing: Standing) -> None:
        if ware.post_id not in self.of and standing.ref in self._free:
            self.of[ware.post_id] = self._free.pop(standing.ref)
            self.faults.pop(ware.post_id, None)

    def _by_unique_key(
        self,
        wares: Iterable[Ware],
        key: Callable[[Ware], str],
        listed_key: Callable[[Standing], str],
        states: set[bool],
    ) -> None:
        free = {listed_key(one): one for one in reversed(self._free.values()) if one.accepted.on_sale in states}
        bearers = defaultdict(list)
        for ware in wares if free else ():
            if ware.post_id not in self.of and (own := key(ware)) and own in free:
                bearers[own].append(ware)
        for own, found in bearers.items():
            rivals = [ware for ware in found if not ware.withheld] or found
            # Translations are one product.
            if len(rivals) == 1 or all(ware.has_language for ware in rivals):
                self._link(rivals[0], free[own])
            else:
                self.faults |= {ware.post_id: "another product has the same SKU or item ID" for ware in rivals}
