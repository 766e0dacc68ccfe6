"""Works out, in memory, what each listing of a batch should be."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from copy import copy
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shopsync.destinations.marketplaces.book import Book
from shopsync.destinations.marketplaces.channel import Channel
from shopsync.destinations.marketplaces.line import shown
from shopsync.destinations.marketplaces.linking import Links
from shopsync.destinations.marketplaces.listing import (
    OFFERS,
    ON_SALE,
    PRICE,
    QUANTITY,
    UNKNOWN_OFFERS,
    Listing,
    Standing,
    names_of,
)
from shopsync.destinations.marketplaces.stock import quantities
from shopsync.destinations.marketplaces.wares import Ware
from shopsync.gate.limits import Harm
from shopsync.gate.prices import Move, Price
from shopsync.gate.screening import Proposal
from shopsync.runs.run import Difference
from shopsync.settings.pricing import Floor
from shopsync.writer.journal import Edit, Revision

NO_LISTING = "it has no listing"
_HELD_FIELDS = {Harm.REMOVAL: ON_SALE | QUANTITY, Harm.PRICE: PRICE | OFFERS}


class Trouble(NamedTuple):
    # None for a listing that has no product.
    id: int | None
    sku: str
    listing: str | None
    reason: str


class Update(Struct, array_like=True):
    """A post's listings that would go off sale, come back or change in price, of which the gate must know."""

    post_id: int
    # Each as it is stored, and as it should be.
    listings: list[tuple[Standing, Standing]]

    def proposal(self) -> Proposal:
        proposal = Proposal(self.post_id, self.post_id)
        for stored, standing in self.listings:
            accepted, wanted = standing.accepted, standing.wanted
            if not wanted.on_sale:
                proposal.harms[Harm.REMOVAL] = ""
                continue
            if not stored.wanted.on_sale:
                proposal.mends = (Harm.REMOVAL,)
            if _has_new_price(stored, standing):
                full_price = stored.full_price if stored.wanted.price == accepted.price else ""
                proposal.price = Move(_price(accepted, full_price), _price(wanted, standing.full_price))
        return proposal

    @property
    def is_first_rise(self) -> bool:
        """Whether it raises a price that the seller typed, who may have left a token one for shopsync to replace."""
        return all(
            not one.sent_at and float(one.wanted.price or 0) > float(one.accepted.price or 0)
            for _, one in self.listings
        )

    def differences(self, carried: int) -> list[Difference]:
        """Only what a hold would keep back: the quantity of a listing that stays on sale is sent all the same."""
        # A listing whose product was deleted has lost its link, and would be shown as a new product's.
        listings = (replace(one, post_id=self.post_id) for _, one in self.listings)
        return [
            difference
            for one in listings
            for difference in revision_of(
                one, one.pending(carried) & _HELD_FIELDS[Harm.PRICE if one.wanted.on_sale else Harm.REMOVAL]
            ).differences()
        ]

    def changes(self, held: Collection[Harm]) -> Iterator[Standing]:
        for stored, standing in self.listings:
            if (harm := Harm.PRICE if standing.wanted.on_sale else Harm.REMOVAL) in held:
                standing.wanted = standing.wanted.taking(standing.accepted, _HELD_FIELDS[harm])
                standing.full_price = stored.full_price
                if not standing.post_id:  # or no later pass would come back to it
                    standing.post_id, standing.product_id = stored.post_id, stored.product_id
            if standing != stored:
                yield standing


def _price(listing: Listing, full_price: str) -> Price:
    price = float(listing.price or 0)
    return Price(float(full_price), price) if full_price else Price(price)


def _has_new_price(stored: Standing, standing: Standing) -> bool:
    """One that is neither on the channel nor on its way there, having passed the gate before."""
    return standing.wanted.price not in ("", standing.accepted.price, stored.wanted.price)


class Derivation:
    def __init__(self, channel: Channel, book: Book, *, lists_everything: bool) -> None:
        self._channel = channel
        self._book = book
        rules = channel.settings.price
        # Thresholds that were set by hand stand, unless there is a limit that they may lie below.
        self._keeps_own_offers = not (rules.offers or rules.min_price or rules.floor != Floor())
        self._lists_everything = lists_everything
        # Copies of the listings that are to be stored anew.
        self.changed: Book = {}
        self.troubles: list[Trouble] = []
        # By post ID, the listings that the gate must know of.
        self._updates: defaultdict[int, list[Standing]] = defaultdict(list)
        self.looked_at: set[int] = set()
        # The refs of those that are on sale and have no product.
        self.strays: set[str] = set()
        # How many are on sale, and how many are or will be.
        self.linked = self.on_sale = self.for_sale = 0

    def derive(self, families: list[list[Ware]], product_ids: Collection[int] | None) -> None:
        """A family is a product and then its variations. `product_ids` are those that the pass looks at."""
        channel, wares = self._channel, list(chain.from_iterable(families))
        for ware in wares if self._lists_everything else ():
            if ware.sku and ware.sku not in self._book:
                # It may be on sale there already. Of what is not public, not even the SKU is sent.
                blank = Listing(sku=ware.sku)
                self._book[ware.sku] = Standing(ware.sku, blank, blank, unsure=0 if ware.withheld else ON_SALE)
        links = Links(
            wares,
            self._book,
            lambda one: product_ids is None or one.product_id in product_ids,
            has_items=channel.has_items,
        )
        listed_skus = {ware.sku for ware in wares if ware.has_language and ware.post_id in links.of}
        spare = links.spare()
        self.strays = {one.ref for one in links.unlinked if one.wanted.on_sale}
        for family in families:
            shares = quantities(family, links.of, channel.settings.stock_buffer)
            for ware in family:
                if standing := links.of.get(ware.post_id):
                    if standing.post_id != ware.post_id or standing.ended_at_quantity is not None:
                        standing = self._own_copy(standing)
                        self._settle_in(ware, standing, shares[ware.post_id], links.earlier(ware))
                    self._follow(ware, standing, shares[ware.post_id])
                    for twin in spare.pop(ware.sku, ()):
                        self._watch_twin(ware, twin, shares[ware.post_id])
                elif not (ware.withheld or shares[ware.post_id] == 0 or ware.sku in listed_skus):
                    self._note_unlisted(ware, family, links)
        for standing in links.orphans:
            self._change(standing, replace(standing.accepted, on_sale=False), None)
        self.linked = len(links.of)

    def _watch_twin(self, ware: Ware, twin: Standing, quantity: int | None) -> None:
        self.strays.discard(twin.ref)
        if ware.withheld or quantity == 0:
            standing = self._own_copy(twin)
            standing.want(replace(twin.accepted, on_sale=False))
            self._note_update(ware.post_id, standing)
        else:
            reason = "this is its second listing, which is not kept current: end one of them"
            self.troubles.append(Trouble(ware.post_id, ware.sku, twin.ref, reason))

    def _note_unlisted(self, ware: Ware, family: list[Ware], links: Links) -> None:
        """A variable product is listed either whole or by its variations."""
        product, *variations = family
        if ware is product and any(one.post_id in links.of for one in variations):
            return
        if ware is product or (product.post_id not in links.of and any(one.post_id in links.of for one in variations)):
            reason = links.faults.get(ware.post_id) or NO_LISTING + ("" if ware.sku else ", and no SKU")
            reason += f"; {shown(ware.item_id)} is none of the seller's fixed-price items" if ware.item_id else ""
            self.troubles.append(Trouble(ware.post_id, ware.sku, None, reason))

    def _follow(self, ware: Ware, standing: Standing, quantity: int | None) -> None:
        accepted = standing.accepted
        if ware.withheld or quantity == 0:
            is_counted = quantity == 0 and (ware.stock is not None or ware.shares_stock or bool(accepted.quantity))
            is_known = accepted.on_sale or bool(accepted.price)
            wanted = replace(accepted, on_sale=False, quantity=0 if is_counted and is_known else accepted.quantity)
        else:
            price, offers = (accepted.price, accepted.offers) if ware.fault else (ware.price, ware.offers)
            if accepted.offers == UNKNOWN_OFFERS and self._keeps_own_offers:
                offers = UNKNOWN_OFFERS
            if quantity is None and not self._channel.drops_counts:
                quantity = accepted.quantity or (1 if self._channel.has_items else accepted.quantity)
            wanted = Listing(True, quantity, price, offers, ware.sku or accepted.sku)
            stays_off = "" if accepted.on_sale else ware.fault or self._why_not_relisted(standing)
            if reason := stays_off or ware.fault or _why_fewer(standing, quantity):
                self.troubles.append(Trouble(ware.post_id, ware.sku, standing.ref, reason))
            wanted = accepted if stays_off else wanted
        self._change(standing, wanted, ware)

    def _settle_in(self, ware: Ware, standing: Standing, quantity: int | None, earlier: Standing | None) -> None:
        if standing.post_id != ware.post_id and standing.accepted.on_sale:
            if self._channel.has_items or self._channel.settings.price.offers:
                standing.accepted = replace(standing.accepted, offers=UNKNOWN_OFFERS)
            # The channel has relisted what a sale left, and the shop may not know of that sale yet.
            if earlier and (figure := earlier.ended_at_quantity or earlier.accepted.quantity):
                standing.accepted = replace(standing.accepted, quantity=max(figure, standing.accepted.quantity or 0))
        if (figure := standing.ended_at_quantity) is not None and quantity is not None:
            standing.ended_at_quantity = None if quantity > figure or not quantity else figure
            standing.accepted = replace(standing.accepted, quantity=min(figure, quantity))

    def _why_not_relisted(self, standing: Standing) -> str:
        if standing.ended_at_quantity is not None:
            return "the channel ended its listing, which may have sold; it returns when its stock rises"
        if self._channel.has_items and not self._channel.settings.relist:
            return "its listing has ended, and a new one may cost a fee: relist it, or set relist = true"
        return ""

    def _own_copy(self, standing: Standing) -> Standing:
        if standing.ref not in self.changed:
            self.changed[standing.ref] = copy(standing)
        return self.changed[standing.ref]

    def _change(self, standing: Standing, wanted: Listing, ware: Ware | None) -> None:
        post_id, product_id, vat_percent = (ware.post_id, ware.product_id, ware.vat_percent) if ware else (0, 0, "")
        # Off sale too, and when its product is gone: a channel may need it with any change.
        if vat_percent := vat_percent or standing.wanted.vat_percent or standing.accepted.vat_percent:
            wanted = replace(wanted, vat_percent=vat_percent)
        elif self._channel.needs_vat and standing.accepted.on_sale and not wanted.on_sale:
            wanted = replace(wanted, quantity=0)  # nothing else can stop its sales
        accepted, subject = standing.accepted, post_id or standing.post_id
        self.looked_at.add(subject)
        self.on_sale += accepted.on_sale
        self.for_sale += accepted.on_sale or wanted.on_sale
        link = (post_id, product_id, ware.clues if ware else standing.clues)
        if standing.wanted != wanted or (standing.post_id, standing.product_id, standing.clues) != link:
            standing = self._own_copy(standing)
            standing.want(wanted)
            standing.post_id, standing.product_id, standing.clues = link
        if ware and ware.price == wanted.price and ware.full_price != standing.full_price:
            standing = self._own_copy(standing)
            standing.full_price = ware.full_price
        self._note_update(subject, standing)

    def _note_update(self, post_id: int, standing: Standing) -> None:
        stored = self._book[standing.ref]
        if standing.wanted.on_sale:
            is_news = not stored.wanted.on_sale or _has_new_price(stored, standing)
        else:
            is_news = standing.accepted.on_sale and stored.wanted.on_sale
        if is_news:
            self._updates[post_id].append(standing)

    def updates(self) -> list[Update]:
        return [
            Update(post_id, [(self._book[one.ref], one) for one in standings])
            for post_id, standings in self._updates.items()
        ]

    def other_changes(self) -> list[Standing]:
        updated = {one.ref for standings in self._updates.values() for one in standings}
        return [one for ref, one in self.changed.items() if ref not in updated and one != self._book[ref]]

    def result(self) -> Iterator[Standing]:
        return (self.changed.get(ref, one) for ref, one in self._book.items())


def _why_fewer(standing: Standing, quantity: int | None) -> str:
    if quantity == 0:
        return "its stock is no longer counted, and the channel still has a count of 0: clear that there"
    if quantity and standing.remaining is not None and standing.remaining < quantity == standing.accepted.quantity:
        advice = "book its sales in the shop, or if that is done, raise the quantity there"
        return f"the channel has {standing.remaining} left and the shop {quantity}: {advice}"
    return ""


def revision_of(standing: Standing, fields: int) -> Revision:
    def text(listing: Listing, name: str) -> str | None:
        value = getattr(listing, name)
        if isinstance(value, tuple):
            return "accept from {}, reject up to {}".format(*value) if all(value) else "not known"
        return ("yes" if value else "no") if isinstance(value, bool) else None if value in ("", None) else str(value)

    accepted, wanted = standing.accepted, standing.wanted
    if fields & QUANTITY:
        accepted = accepted if standing.remaining is None else replace(accepted, quantity=standing.remaining)
        wanted = replace(wanted, quantity=standing.quantity_to_send())
    edits = [Edit("column", name, text(accepted, name), text(wanted, name)) for name in names_of(fields)]
    for edit in edits:
        if edit.name == "offers" and not wanted.offers:
            edit.after = "none are taken"
    return Revision(standing.post_id, "listing of", accepted.sku or standing.ref, {}, False, edits)
