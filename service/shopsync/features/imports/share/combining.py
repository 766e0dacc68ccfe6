"""Turns the suppliers' offers for a product into its price and its stock.

An offer is a supplier's price or cost, with its stock, and is kept in that supplier's ledger on the product. Whichever
supplier's row is written works the outcome out afresh from all of them, so the order of the files does not matter.
"""

from dataclasses import dataclass, field

from pyroaring import BitMap64

from shopsync.features.imports.apply.ledger import OFFERS, CombinedOffers, Ledger
from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.features.imports.apply.stock import StockCalculator
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.layout import Fields
from shopsync.features.imports.map.rows import MISSING, REMOVED
from shopsync.features.imports.share.first_offers import start_offers
from shopsync.features.imports.share.offers import SALE_DATES, STATUS, OfferRules, SellingPrice, as_offered, best_status
from shopsync.features.imports.share.ownership import LedgersByImport
from shopsync.runs.gate.limits import Harm
from shopsync.wordpress.quantities import Quantity, read_quantity, tidy_quantity
from shopsync.writer.batch import Batch
from shopsync.writer.conventions import as_meta, from_meta, ledger_key
from shopsync.writer.mirrored_stock import stock_of


@dataclass
class Bargains:
    """What one run does about offers that are far cheaper than all the others for their product.

    The gate holds many collapsed prices, but takes a few for corrections. Here the other offers show them to be
    mistakes, so they are passed over.
    """

    # This is set once the gate has judged the run's prices, and holds none.
    have_passed_the_gate: bool = False
    # For these posts, the next best offer has given the price.
    passed_over: BitMap64 = field(default_factory=BitMap64)


class OfferCombiner:
    """Replaces the price and stock in one batch of a supplier's rows with what all the suppliers' offers come to."""

    def __init__(self, rules: OfferRules, name: str, batch: Batch, sales: WebSales, bargains: Bargains) -> None:
        self._bargains = bargains
        self._rules = rules
        self._name = name
        self._batch = batch
        self._stocks = StockCalculator(batch, sales, OFFERS)

    def combine(self, planned: PlannedRow, selling_price: SellingPrice, *, owns_stock: bool) -> None:
        """Notes the row's offer in its ledger, and gives the row the winner's prices and the summed stock."""
        post, ledger, rules = planned.post, planned.ledger, self._rules
        ledgers = planned.rivals | {self._name: ledger}
        stored = post.meta.get(OFFERS)
        combined = from_meta(stored, CombinedOffers) if stored else start_offers(rules, self._batch, post, ledgers)
        old_figure = ledger.stock
        is_about_a_former_supplier = planned.row.leaves == REMOVED
        if not (is_about_a_former_supplier or planned.row.is_refresh):
            self._note_offer(planned)
        offers = rules.live(ledgers)
        offered = planned.row.owned.keys() & rules.fields
        planned.fields = {name: value for name, value in planned.fields.items() if name not in offered}

        if owns_stock:
            has_new_figure = combined.winner == self._name and old_figure != ledger.stock
            winners_old_figure = (old_figure or 0) if has_new_figure else 0
            self._settle_stock(planned, rules.giving_stock(offers), combined, winners_old_figure)
        else:
            combined.stock = None
        had_winner = bool(combined.winner)
        combined.winner = planned.priced_by = self._winner(planned, offers, selling_price)
        if combined.winner:
            planned.fields |= self._prices(offers[combined.winner].offer or {}, combined)
        elif offers and had_winner:  # It stays on sale, but the last winner's sale is over.
            planned.fields |= self._prices({}, combined)
            planned.warnings.append("no offer has a price any more, so it keeps its last regular price")
        if stored or combined.winner or combined.stock is not None or combined.has_status:
            post.meta[OFFERS] = as_meta(combined)

    def _winner(self, planned: PlannedRow, offers: LedgersByImport, selling_price: SellingPrice) -> str:
        """Returns the supplier whose offer gives the price, or ""."""
        winner, is_too_cheap = self._rules.winner(offers, selling_price)
        if not is_too_cheap:
            return winner
        warning = f"the offer of {winner} is under a tenth of every other"
        if not (self._bargains.have_passed_the_gate and Harm.PRICE in planned.row.harms):
            planned.warnings.append(warning)
            return winner
        planned.warnings.append(f"{warning}, and does not give the price")
        self._bargains.passed_over.add(planned.row.post_id)
        return self._rules.winner({name: one for name, one in offers.items() if name != winner}, selling_price).name

    def clear(self, planned: PlannedRow) -> None:
        """Drops all the offers for a product that is made variable. Each supplier's next row is about a variation."""
        meta = planned.post.meta
        planned.ledger.offer, planned.ledger.stock = {}, None
        for name, ledger in self._rules.live(planned.rivals).items():
            ledger.offer, ledger.stock, ledger.left = None, None, MISSING
            meta[ledger_key(name)] = as_meta(ledger)
        planned.post.put(OFFERS, None)

    def _note_offer(self, planned: PlannedRow) -> None:
        """Updates this supplier's offer from its row. What the row leaves blank stays as it was."""
        ledger, given = planned.ledger, planned.row.owned
        if ledger.left:
            ledger.offer = ledger.stock = None
            return
        if ledger.offer is None:
            ledger.offer, ledger.stock = {}, None
        self._forget_unmapped(ledger)
        for name in self._rules.price_fields:
            if name in given and (value := as_offered(name, given[name])):
                ledger.offer[name] = value
            elif name in given:
                ledger.offer.pop(name, None)
        is_counted = given.get("manage_stock", True)
        if is_counted and "stock_quantity" in given:
            ledger.stock = read_quantity(given["stock_quantity"]) or 0
            ledger.offer.pop(STATUS, None)
        elif given.get(STATUS) or not is_counted:
            ledger.stock, ledger.offer[STATUS] = None, given.get(STATUS) or "instock"

    def _forget_unmapped(self, ledger: Ledger) -> None:
        """Takes out of an offer what the supplier's mapping no longer gives, as no row would ever correct that."""
        mapped = self._rules.mapped_by(self._name)
        kept = mapped | {STATUS} if "manage_stock" in mapped else mapped
        if ledger.offer and not kept.issuperset(ledger.offer):
            ledger.offer = {name: value for name, value in ledger.offer.items() if name in kept}
        if "stock_quantity" not in mapped:
            ledger.stock = None

    def _prices(self, offer: Fields, combined: CombinedOffers) -> Fields:
        """Returns the winner's prices, with a blank for each that an earlier winner gave and this one lacks."""
        prices = {name: value for name, value in offer.items() if name != STATUS}
        lacking = [name for name in combined.given if name not in prices]
        if self._rules.source_sale in lacking:
            lacking.append("sale_price")
        combined.given = sorted(prices.keys() - {"regular_price"})
        return {name: None if name in SALE_DATES else "" for name in lacking} | prices

    def _settle_stock(
        self, planned: PlannedRow, offers: LedgersByImport, combined: CombinedOffers, winners_old_figure: Quantity
    ) -> None:
        """Gives the row the sum of the figures or, if no units are counted, the best status that an offer has."""
        counted = self._rules.counted(offers)
        status = "" if counted else best_status(offers)
        was_summed = combined.stock is not None
        has_figures = any(one.stock is not None for one in offers.values())
        if planned.fields.get("type", planned.post.product_type) == "variable" and not has_figures:
            planned.fields |= {"manage_stock": False} if was_summed else {}  # Its variations have the stock.
            combined.stock = None
        elif status in ("instock", "onbackorder"):
            planned.fields |= {STATUS: status, "manage_stock": False}
            combined.stock, combined.has_status = None, True
        elif was_summed or has_figures:
            planned.summed_stock = self._summed_stock(planned, counted, combined, winners_old_figure)
            combined.has_status = False
        elif status or combined.has_status:
            planned.fields |= {STATUS: "outofstock", "manage_stock": False}
            combined.has_status = True

    def _summed_stock(
        self, planned: PlannedRow, counted: dict[str, Quantity], combined: CombinedOffers, winners_old_figure: Quantity
    ) -> Quantity:
        """Returns the stock for the sum of the figures, which is treated like the figure of a single source.

        But one supplier's new figure says nothing of what another has shipped. If A has 5 and B has 3, a completed
        order of 2 leaves 6. B's new figure of 4 then makes that 7, and not 9. The 2 stop being taken off when the sum
        has fallen by as many, or when the winner, which is likely to have shipped them, has a new figure.
        `winners_old_figure` is 0 unless this row brings that.
        """
        post, twins = planned.post, planned.translations.values()
        total, before, current = sum(counted.values()), combined.stock, stock_of(post)
        of_others = total - counted.get(self._name, 0)
        still_sold: Quantity = 0
        if of_others and before is not None and before != total and current is not None and current < before:
            sold = self._stocks.gone_since_figure(post, combined, twins)
            accounted_for = max(before - total, winners_old_figure, 0)
            still_sold = max(min(sold - accounted_for, of_others), 0)
        return tidy_quantity(self._stocks.to_write(post, total, combined, twins, still_sold) or 0)
