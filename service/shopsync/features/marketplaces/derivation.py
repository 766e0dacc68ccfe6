"""Works out (derives), in memory, what each of a batch of listings on a channel (marketplace) should be.

A listing's *accepted* values are those that the channel has, and its *wanted* values those that it should have. The
*gate* judges bulk changes, and holds risky ones for a person's approval.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator
from copy import copy
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shopsync.features.marketplaces.candidates import ListingCandidate
from shopsync.features.marketplaces.channel import Channel
from shopsync.features.marketplaces.client import shown
from shopsync.features.marketplaces.linking import ListingLinks
from shopsync.features.marketplaces.listing import (
    OFFERS,
    ON_SALE,
    PRICE,
    QUANTITY,
    UNKNOWN_OFFERS,
    Listing,
    ListingState,
    names_of,
)
from shopsync.features.marketplaces.stock import mixes_stocks, quantities
from shopsync.features.marketplaces.stored_listings import StatesByRef
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.prices import Price, PriceMove
from shopsync.runs.gate.screening import Proposal
from shopsync.runs.run import Difference
from shopsync.settings.pricing import Floor
from shopsync.writer.journal import FieldEdit, Revision

_HELD_FIELDS = {Harm.REMOVAL: ON_SALE | QUANTITY, Harm.PRICE: PRICE | OFFERS}


class ListingTrouble(NamedTuple):
    """A product or listing that is not in step with the channel, and why."""

    # The post's ID, or None for a listing that has no product.
    id: int | None
    sku: str
    listing: str | None
    reason: str


class Update(Struct, array_like=True):
    """One post's listings that would go off sale, return to sale or change in price, for the gate to judge."""

    post_id: int
    # A pair for each listing: its state as stored, and as it should be.
    listings: list[tuple[ListingState, ListingState]]

    def proposal(self, sold_out: Container[str]) -> Proposal:
        """Returns what the gate is to judge: a removal, a return to sale, or a move of the price.

        `sold_out` has the refs of the listings that sales have emptied. Ending those is no accident.
        """
        proposal = Proposal(self.post_id, self.post_id)
        for stored, state in self.listings:
            accepted, wanted = state.accepted, state.wanted
            if not wanted.on_sale:
                if state.ref not in sold_out:
                    proposal.harms[Harm.REMOVAL] = ""
                continue
            if not stored.wanted.on_sale:
                proposal.mends = (Harm.REMOVAL,)
            if _has_new_price(stored, state):
                full_price = stored.full_price if stored.wanted.price == accepted.price else ""
                proposal.price = PriceMove(_price(accepted, full_price), _price(wanted, state.full_price))
        return proposal

    @property
    def is_first_rise(self) -> bool:
        """Whether this only raises prices that shopsync has never set, which may be placeholders the seller typed."""
        return all(
            not one.sent_at and float(one.wanted.price or 0) > float(one.accepted.price or 0)
            for _, one in self.listings
        )

    def differences(self, carried: int) -> list[Difference]:
        """Returns the diff that a person sees if the gate holds this update. It has only the fields that are held.

        `carried` is the set of fields that the channel takes. The quantity of a listing that stays on sale is never
        held.
        """
        # A listing whose product was deleted has lost its link, and would be shown as a new product's.
        listings = (replace(one, post_id=self.post_id) for _, one in self.listings)
        return [
            difference
            for one in listings
            for difference in revision_of(
                one, one.pending(carried) & _HELD_FIELDS[Harm.PRICE if one.wanted.on_sale else Harm.REMOVAL]
            ).differences()
        ]

    def changes(self, held: Collection[Harm]) -> Iterator[ListingState]:
        """Yields the changed listings to store, less any removal or price change that is in `held`."""
        for stored, state in self.listings:
            if (harm := Harm.PRICE if state.wanted.on_sale else Harm.REMOVAL) in held:
                state.wanted = state.wanted.taking(state.accepted, _HELD_FIELDS[harm])
                state.full_price = stored.full_price
                if not state.post_id:  # keeps its product, or no later pass would look at it
                    state.post_id, state.product_id = stored.post_id, stored.product_id
            if state != stored:
                yield state


def _price(listing: Listing, full_price: str) -> Price:
    price = float(listing.price or 0)
    return Price(float(full_price), price) if full_price else Price(price)


def _has_new_price(stored: ListingState, state: ListingState) -> bool:
    """Returns whether the wanted price is new: the channel does not have it, nor is it already waiting to be sent."""
    return state.wanted.price not in ("", state.accepted.price, stored.wanted.price)


class Derivation:
    """Links one batch of products to their stored listings, and works out the values that each listing should have.

    Changes are made on copies of the stored listings. `lists_everything` is for a channel that can't report its
    listings: every SKU is then assumed to have one.
    """

    def __init__(self, channel: Channel, by_ref: StatesByRef, *, lists_everything: bool) -> None:
        self._channel = channel
        self._stored = by_ref
        rules = channel.settings.price
        # Offer thresholds that the seller set by hand are kept, unless the rules set them or have a lowest price that
        # they might undercut.
        self._keeps_own_offers = not (rules.offers or rules.min_price or rules.floor != Floor())
        self._lists_everything = lists_everything
        # Copies of the listings that are to be stored anew.
        self.changed: StatesByRef = {}
        self.families: list[list[ListingCandidate]] = []
        self.troubles: list[ListingTrouble] = []
        # These are the troubles that only say that a product has no listing.
        self.unlisted: set[ListingTrouble] = set()
        # By post ID, the listings that the gate must know of, each as stored and as it should be.
        self._updates: defaultdict[int, list[tuple[ListingState, ListingState]]] = defaultdict(list)
        # The IDs of the posts whose listings were derived, whether or not they changed.
        self.looked_at: set[int] = set()
        # The refs of the listings that are on sale and have no product.
        self.strays: set[str] = set()
        # How many listings have a product, how many are on sale, and how many are or will be on sale.
        self.linked = self.on_sale = self.for_sale = 0

    def derive(self, families: list[list[ListingCandidate]], product_ids: Collection[int] | None) -> None:
        """Derives the listings of these families. A family is a product followed by its variations.

        `product_ids` has the products that were read from the shop, or is None if all products were.
        """
        self.families = families
        channel, candidates = self._channel, list(chain.from_iterable(families))
        if self._lists_everything:
            for candidate in candidates:
                if candidate.sku and candidate.sku not in self._stored:
                    # It may be on sale there already. For a withheld product, not even the SKU is sent.
                    blank, unsure = Listing(sku=candidate.sku), 0 if candidate.withheld else ON_SALE
                    self._stored[candidate.sku] = ListingState(candidate.sku, blank, blank, unsure=unsure)
        links = ListingLinks(candidates, self._stored, product_ids, channel.has_items)
        listed_skus = {one.sku for one in candidates if one.has_language and one.post_id in links.of}
        spare = links.spare()
        self.strays = {one.ref for one in links.unlinked if one.wanted.on_sale}
        for family in families:
            shares = quantities(family, links.of, channel.settings.stock_buffer)
            for candidate in family:
                if state := links.of.get(candidate.post_id):
                    if state.post_id != candidate.post_id or state.ended_at_quantity is not None:
                        state = self._editable_copy(state)
                        self._carry_over_state(candidate, state, shares[candidate.post_id], links.earlier(candidate))
                    is_mixed = state.books_sales and candidate is family[0] and mixes_stocks(family, links.of)
                    if state.is_mixed != is_mixed:
                        state = self._editable_copy(state)
                        state.is_mixed = is_mixed
                    self._derive_listing(candidate, state, shares[candidate.post_id])
                    for second in spare.pop(candidate.sku, ()):
                        self._handle_second_listing(candidate, second, shares[candidate.post_id])
                elif not (candidate.withheld or shares[candidate.post_id] == 0 or candidate.sku in listed_skus):
                    self._note_unlisted(candidate, family, links)
        for state in links.orphans:
            self._set_wanted(state, replace(state.accepted, on_sale=False), None)
        self.linked = len(links.of)

    def changed_products(self) -> set[int]:
        """Returns the products that the changed listings have, or had until now."""
        states = (*self.changed.values(), *(self._stored[ref] for ref in self.changed))
        return {state.product_id for state in states if state.product_id}

    def _handle_second_listing(self, candidate: ListingCandidate, second: ListingState, quantity: int | None) -> None:
        """Takes a product's duplicate listing off sale if the product is not for sale, and otherwise reports it."""
        self.strays.discard(second.ref)
        if candidate.withheld or quantity == 0:
            state = self._editable_copy(second)
            state.want(replace(second.accepted, on_sale=False))
            self._note_update(candidate.post_id, state)
        else:
            reason = "this is its second listing, which is not kept current: end one of them"
            self.troubles.append(ListingTrouble(candidate.post_id, candidate.sku, second.ref, reason))

    def _note_unlisted(self, candidate: ListingCandidate, family: list[ListingCandidate], links: ListingLinks) -> None:
        """Reports a product or variation that should have a listing and has none.

        A variable product may be listed either whole or by its variations.
        """
        product, *variations = family
        if product.post_id in links.of:
            return
        is_listed_by_variations = any(one.post_id in links.of for one in variations)
        needs_a_listing = not is_listed_by_variations if candidate is product else is_listed_by_variations
        if not needs_a_listing:
            return
        reason = "it has no listing" if candidate.sku else "it has no listing, and no SKU"
        if is_ambiguous := candidate.post_id in links.ambiguous:
            reason = "another product has the same SKU or item ID"
        if candidate.item_id:
            reason += f"; {shown(candidate.item_id)} is none of the seller's fixed-price items"
        self.troubles.append(trouble := ListingTrouble(candidate.post_id, candidate.sku, None, reason))
        if not is_ambiguous:
            self.unlisted.add(trouble)

    def _derive_listing(self, candidate: ListingCandidate, state: ListingState, quantity: int | None) -> None:
        """Sets a listing's wanted values from its product, and adds to `troubles` any reason why they can't match."""
        accepted = state.accepted
        if candidate.withheld or quantity == 0:
            wanted = replace(accepted, on_sale=False)
            is_counted = candidate.stock is not None or candidate.shares_stock or accepted.quantity
            if quantity == 0 and is_counted and (accepted.on_sale or accepted.price):
                wanted = replace(wanted, quantity=0)
        else:
            priced = accepted if candidate.fault else candidate
            price, offers = priced.price, priced.offers
            if accepted.offers == UNKNOWN_OFFERS and self._keeps_own_offers:
                offers = UNKNOWN_OFFERS
            if quantity is None and not self._channel.drops_counts:
                quantity = accepted.quantity or (1 if self._channel.has_items else accepted.quantity)
            wanted = Listing(True, quantity, price, offers, candidate.sku or accepted.sku)
            stays_off = "" if accepted.on_sale else candidate.fault or self._why_not_relisted(state)
            if reason := stays_off or candidate.fault or _why_fewer(state, quantity):
                self.troubles.append(ListingTrouble(candidate.post_id, candidate.sku, state.ref, reason))
            wanted = accepted if stays_off else wanted
        self._set_wanted(state, wanted, candidate)

    def _carry_over_state(
        self, candidate: ListingCandidate, state: ListingState, quantity: int | None, earlier: ListingState | None
    ) -> None:
        """Adjusts the accepted values of a listing that is newly linked, or that the channel has ended.

        Say that the channel ended a listing while the shop had 3. Those may have sold there, so it stays off sale until
        the shop has more than 3, or has gone down to 0 and been restocked.
        """
        if state.post_id != candidate.post_id and state.accepted.on_sale:
            if self._channel.has_items or self._channel.settings.price.offers:
                state.accepted = replace(state.accepted, offers=UNKNOWN_OFFERS)
            # The channel has relisted what a sale left, and the shop may not know of that sale yet.
            if earlier and (figure := earlier.ended_at_quantity or earlier.accepted.quantity):
                state.accepted = replace(state.accepted, quantity=max(figure, state.accepted.quantity or 0))
        if (figure := state.ended_at_quantity) is not None and quantity is not None:
            state.ended_at_quantity = None if quantity > figure or not quantity else figure
            state.accepted = replace(state.accepted, quantity=min(figure, quantity))

    def _why_not_relisted(self, state: ListingState) -> str:
        """Returns why a listing that is off sale must stay so, or "" if it may return."""
        if state.ended_at_quantity is not None:
            return "the channel ended its listing, which may have sold; it returns when its stock rises"
        if self._channel.has_items and not self._channel.settings.relist:
            return "its listing has ended, and a new one may cost a fee: relist it, or set relist = true"
        return ""

    def _editable_copy(self, state: ListingState) -> ListingState:
        if state.ref not in self.changed:
            self.changed[state.ref] = copy(state)
        return self.changed[state.ref]

    def _set_wanted(self, state: ListingState, wanted: Listing, candidate: ListingCandidate | None) -> None:
        """Sets a listing's wanted values and its product, and counts it. `candidate` is None if it has no product."""
        post_id, product_id, vat_percent = (
            (candidate.post_id, candidate.product_id, candidate.vat_percent) if candidate else (0, 0, "")
        )
        # The VAT rate is kept even when the listing is off sale or its product is gone, since a channel may need it
        # with any change.
        if vat_percent := vat_percent or state.wanted.vat_percent or state.accepted.vat_percent:
            wanted = replace(wanted, vat_percent=vat_percent)
        elif self._channel.needs_vat and state.accepted.on_sale and not wanted.on_sale:
            wanted = replace(wanted, quantity=0)  # nothing else can stop its sales
        accepted, subject = state.accepted, post_id or state.post_id
        self.looked_at.add(subject)
        self.on_sale += accepted.on_sale
        self.for_sale += accepted.on_sale or wanted.on_sale
        link = (post_id, product_id, candidate.clues if candidate else state.clues)
        if state.wanted != wanted or (state.post_id, state.product_id, state.clues) != link:
            state = self._editable_copy(state)
            state.want(wanted)
            state.post_id, state.product_id, state.clues = link
        if candidate and candidate.price == wanted.price and candidate.full_price != state.full_price:
            state = self._editable_copy(state)
            state.full_price = candidate.full_price
        self._note_update(subject, state)

    def _note_update(self, post_id: int, state: ListingState) -> None:
        """Notes a listing for the gate if it goes off sale, comes back or has a new price."""
        stored = self._stored[state.ref]
        if state.wanted.on_sale:
            concerns_the_gate = not stored.wanted.on_sale or _has_new_price(stored, state)
        else:
            concerns_the_gate = state.accepted.on_sale and stored.wanted.on_sale
        if concerns_the_gate:
            self._updates[post_id].append((stored, state))

    def updates(self) -> list[Update]:
        """Returns the changes that the gate must see, by post."""
        return [Update(post_id, listings) for post_id, listings in self._updates.items()]

    def other_changes(self) -> list[ListingState]:
        """Returns the changed listings that the gate need not see."""
        updated = {one.ref for listings in self._updates.values() for _, one in listings}
        return [one for ref, one in self.changed.items() if ref not in updated and one != self._stored[ref]]

    def result(self) -> Iterator[ListingState]:
        """Yields every listing of the batch as derived, whether or not it has changed."""
        return (self.changed.get(ref, one) for ref, one in self._stored.items())


def _why_fewer(state: ListingState, quantity: int | None) -> str:
    """Returns a warning if the channel offers fewer units than the shop's `quantity`, or else ""."""
    if quantity == 0:
        return "its stock is no longer counted, and the channel still has a count of 0: clear that there"
    is_in_step = quantity == state.accepted.quantity
    if quantity and is_in_step and state.remaining is not None and state.remaining < quantity:
        advice = "book its sales in the shop, or if that is done, raise the quantity there"
        return f"the channel has {state.remaining} left and the shop {quantity}: {advice}"
    return ""


def revision_of(state: ListingState, fields: int) -> Revision:
    """Returns the change of these fields, from the accepted values to the wanted, for showing as a diff."""

    def text(listing: Listing, name: str) -> str | None:
        value = getattr(listing, name)
        if isinstance(value, tuple):
            return "accept from {}, reject up to {}".format(*value) if all(value) else "not known"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return None if value in ("", None) else str(value)

    accepted, wanted = state.accepted, state.wanted
    if fields & QUANTITY:
        accepted = accepted if state.remaining is None else replace(accepted, quantity=state.remaining)
        wanted = replace(wanted, quantity=state.quantity_to_send())
    edits = [FieldEdit("column", name, text(accepted, name), text(wanted, name)) for name in names_of(fields)]
    for edit in edits:
        if edit.name == "offers" and not wanted.offers:
            edit.after = "none are taken"
    return Revision(state.post_id, "listing of", accepted.sku or state.ref, {}, False, edits)
