"""Fits one import's rows in with the other imports' on the same products, at each step of planning a batch.

A ledger is what one import remembers of one product. Rivals are imports that may want the same field.
"""

from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import partial

from msgspec.structs import replace

from shopsync.features.imports.apply.archive import Archive
from shopsync.features.imports.apply.ledger import OFFERS, Ledger
from shopsync.features.imports.apply.row_changes import PlannedRow, RowConverter
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.map.layout import Fields
from shopsync.features.imports.map.rows import MISSING, REMOVED, Row
from shopsync.features.imports.share.combining import Bargains, OfferCombiner
from shopsync.features.imports.share.margins import Margins, TermLabels
from shopsync.features.imports.share.offers import OfferRules
from shopsync.features.imports.share.ownership import Ownership
from shopsync.pricing.money import Money
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.wordpress.sql import slots
from shopsync.writer.batch import Batch
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.conventions import PRICED_BY_OFFER, as_meta, from_meta, ledger_key
from shopsync.writer.posts import SitePost
from shopsync.writer.target import Target


def names_with_margins(settings: Settings, name: str) -> list[str]:
    """Returns the imports whose `price` rules a run of this one may need. A supplier needs those of any winner."""
    is_supplier = settings.imports[name].supplier
    imports = settings.imports.items()
    return [other for other, one in imports if one.price and (other == name or (is_supplier and one.supplier))]


class Sharing:
    """What one file's rows may write, given the other imports, and what they come to as offers and by margin rules."""

    def __init__(
        self, settings: Settings, store: Store, name: str, money: Money | None, former: Collection[str] = ()
    ) -> None:
        """`money` is needed if `names_with_margins` has any. `former` are the suppliers whose offers the rows drop."""
        self._settings = settings
        self._former = former
        self._name, self._key = name, ledger_key(name)
        self.is_supplier = settings.imports[name].supplier
        self._archives_missing = MISSING in settings.imports[name].archive
        self.rules = OfferRules(settings)
        self._ownership = Ownership(settings, name, self.rules.fields)
        self.rivals = list(self._ownership.keys)
        # If this is set, the gate is to take each offer that the file drops for a removal.
        self.doubts_dropped_offers = False
        self.bargains = Bargains()
        self._shares_selling = bool(self.is_supplier or self._ownership.other_sellers)
        self._margins = {one: Margins(settings, one, money) for one in names_with_margins(settings, name) if money}
        self._labels = TermLabels(store, (label for one in self._margins.values() for label in one.labels))
        # The key of each amount's currency mark, by the amount's field.
        self.currency_marks = {f"meta:{key}": mark for key, mark in settings.pricing.currency_marks.items()}
        # Prices depend on this text, which changes with the exchange rates.
        self.basis = " ".join(one.basis for one in self._margins.values())

        # A batch must load these fields, meta keys and taxonomies, besides those that its rows have.
        self.fields = {"regular_price"} if self._margins else set[str]()
        self.meta_keys = {*self._ownership.keys.values(), *(key for one in self._margins.values() for key in one.keys)}
        self.taxonomies = self._labels.taxonomies
        if self._margins or self.is_supplier:
            self.meta_keys.update(self.currency_marks.values(), settings.pricing.currency_marks)
        if self.is_supplier:
            self.fields.update(self.rules.fields)
            self.meta_keys.update((OFFERS, PRICED_BY_OFFER), map(ledger_key, former))

    def with_source_prices(self, row: Row) -> Row:
        """Returns a row whose prices, if the import has margin rules, are the amounts that those start from.

        Raises BadRowError for an offer that can't be compared with others.
        """
        if self.is_supplier:
            self.rules.check(row.owned)
        if not (margins := self._margins.get(self._name)):
            return row
        return replace(row, owned=margins.as_sources(row.owned), at_creation=margins.as_sources(row.at_creation))

    async def settle_fields(self, batch: Batch, planned_rows: Sequence[PlannedRow], sales: WebSales) -> None:
        """Leaves each row only the fields that it may write, with the offers combined if it is a supplier's."""
        combiner = None
        if self.is_supplier:
            combiner = OfferCombiner(self.rules, self._name, batch, sales, self.bargains)
            await self._labels.load(batch)
        is_alone = not (self._ownership.keys or combiner or self._margins)
        for planned in planned_rows:
            if is_alone:
                planned.ledger.left = ""
                self._mark_currency(planned, self._name)
            else:
                self._join(planned)
                self._settle_row(planned, combiner)

    def _join(self, planned: PlannedRow) -> None:
        """Reads the rivals' ledgers, and notes in this import's whether it still lists the product."""
        row, post, ledger = planned.row, planned.post, planned.ledger
        planned.rivals = self._ownership.ledgers_in(post.meta)
        if row.is_deferred or row.is_refresh:
            return
        if row.leaves == REMOVED:
            self._drop_former_offers(planned)
        elif row.leaves:
            ledger.left = row.leaves
        else:
            if self.is_supplier and post.meta.get(WITHDRAWN):
                self._forget_creator(planned)
            if ledger.key and not post.meta.get(self._key) and not _was_renamed(planned):
                ledger.key, ledger.terms, ledger.group = "", {}, None
            self._ownership.take_turn(ledger, planned.rivals, left=row.reason if self._shares_selling else "")

    def _drop_former_offers(self, planned: PlannedRow) -> None:
        """Takes the offers out of the former suppliers' ledgers. One that is now a plain import stays listed."""
        meta = planned.post.meta
        if not meta.get(self._key):
            planned.ledger.left = REMOVED  # This import does not list the product. The row does not save its ledger.
        for name in self._former:
            if (ledger := from_meta(meta.get(ledger_key(name)), Ledger)).offer is not None:
                ledger.offer = None
                if name not in self._settings.imports:
                    ledger.left, ledger.stock = REMOVED, None
                meta[ledger_key(name)] = as_meta(ledger)

    def _forget_creator(self, planned: PlannedRow) -> None:
        """Takes over a product whose creation by another supplier was undone, since that one's offer was too."""
        for name in self._ownership.suppliers.intersection(planned.rivals):
            if not planned.rivals[name].first_turn:
                del planned.rivals[name]
                planned.post.meta[ledger_key(name)] = None
                planned.fields = {"status": self._settings.imports[self._name].create_as or "publish", **planned.fields}

    def _settle_row(self, planned: PlannedRow, combiner: OfferCombiner | None) -> None:
        row, ledger = planned.row, planned.ledger
        if combiner and not row.is_deferred:
            self._combine(planned, combiner)
        elif self._margins and (row.is_refresh or not planned.fields.keys().isdisjoint(self.rules.price_fields)):
            planned.priced_by = self._name
        giver = planned.priced_by or self._name

        lost = self._ownership.owners(planned.fields, row.language, ledger, planned.rivals)
        # A price from margin rules, and a summed stock, are not among the fields.
        if planned.priced_by in self._margins and (owner := self._rival_owning(planned, "regular_price")):
            lost["regular_price"], planned.priced_by = owner, ""
        if combiner and "stock_quantity" in row.owned and (owner := self._rival_owning(planned, "stock_quantity")):
            lost["stock_quantity"] = owner
        if lost:
            self._give_up(planned, lost)
        self._mark_currency(planned, giver)

        if combiner and planned.priced_by:  # An offer of only a cost leaves the price to repricing.
            gives_price = planned.priced_by in self._margins or "regular_price" in planned.fields
            planned.post.put(PRICED_BY_OFFER, "1" if gives_price else None)

    def _mark_currency(self, planned: PlannedRow, giver: str) -> None:
        """Sets or removes the currency mark of each amount that a row writes. They come from the import `giver`."""
        for field, mark in self.currency_marks.items():
            if field in planned.fields:
                amount = planned.fields[field]
            elif self._refreshes(planned, field):
                amount = planned.post.meta.get(field.removeprefix("meta:"))
            else:
                continue
            planned.post.put(mark, "1" if amount and self._settings.imports[giver].in_shop_currency else None)

    def _refreshes(self, planned: PlannedRow, field: str) -> bool:
        """Whether a row is the refresh of an amount that this import's file has left. A supplier's has its fields."""
        if not planned.row.is_refresh or self.is_supplier or not (margins := self._margins.get(self._name)):
            return False
        return field in margins.given_fields and not self._rival_owning(planned, field)

    def _rival_owning(self, planned: PlannedRow, field: str) -> str:
        return self._ownership.rival_owning(field, planned.row.language, planned.ledger, planned.rivals)

    def _combine(self, planned: PlannedRow, combiner: OfferCombiner) -> None:
        if _gets_variations(planned) and not self._rival_owning(planned, "type"):
            combiner.clear(planned)
        else:
            owns_stock = not self._rival_owning(planned, "stock_quantity")
            combiner.combine(planned, partial(self._selling_price, planned.post), owns_stock=owns_stock)

    def _give_up(self, planned: PlannedRow, lost: dict[str, str]) -> None:
        """Takes the fields that rivals own out of a row. `lost` has the owner of each."""
        planned.fields = {name: value for name, value in planned.fields.items() if name not in lost}
        if planned.row.line and not planned.row.is_deferred:
            planned.warnings += self._warnings(lost)
        if "stock_quantity" in lost and not self.is_supplier:
            planned.ledger.stock = None  # The stock no longer comes from its last figure.

    def _selling_price(self, post: SitePost, supplier: str, offer: Fields) -> Decimal:
        margins = self._margins.get(supplier)
        return margins.price_of_offer(offer, post, self._labels.of(post.head)) if margins else Decimal(0)

    def _warnings(self, lost: dict[str, str]) -> list[str]:
        """Says which import keeps which fields. Among suppliers that is as intended, and no cause for a warning."""
        expected = self._ownership.suppliers if self.is_supplier else ()
        return [
            f"{', '.join(field for field in lost if lost[field] == owner)}: not taken, since the import {owner} had"
            " this product first"
            for owner in dict.fromkeys(lost.values())
            if owner not in expected
        ]

    async def apply_margins(self, batch: Batch, planned_rows: Sequence[PlannedRow], converter: RowConverter) -> None:
        """Prices the rows' posts by margin rules. Call it once the rows are applied, since their terms may count."""
        priced = [one for one in planned_rows if one.priced_by in self._margins and one.post.head not in batch.refusals]
        if priced:
            await self._labels.load(batch)
        for planned in priced:
            post = planned.post
            if post.has_parts and not post.parent:
                continue
            try:
                prices = self._margins[planned.priced_by].prices(post, self._labels.of(post.head))
            except NoPriceError as error:
                planned.warnings.append(f"no price can be made for it: {error}")
                continue
            if self._rival_owning(planned, "sale_price"):
                prices.pop("sale_price", None)
            converter.apply_prices(planned, prices)

    def settle_archive(self, planned_rows: Sequence[PlannedRow], archive: Archive) -> None:
        """Keeps a post out of the archive while any import that sells it lists it. Call it once the ledgers are saved.

        A product counts as listed while one of its variations is.
        """
        if not self._shares_selling:
            return
        sellers = {self._name, *self._ownership.other_sellers}
        rows = [one for one in planned_rows if (one.row.key or one.row.leaves) and not one.row.is_deferred]
        for planned in rows:
            post = planned.post
            if not (planned.row.leaves or planned.ledger.left):
                archive.withdraw_reasons(post, sellers)
                archive.withdraw_reasons(post.head, sellers, only=MISSING)
            elif self._is_listed(post, sellers):
                archive.set_reason(post, self._name, "")
        for head in {one.post.parent for one in rows if one.post.parent and (one.row.leaves or one.ledger.left)}:
            was_listed = any(head.meta.get(ledger_key(name)) for name in sellers)
            if self._archives_missing and was_listed and not self._is_listed(head, sellers):
                archive.set_reason(head, self._name, MISSING)

    def mark_doubted_drops(self, planned_rows: Sequence[PlannedRow]) -> None:
        """Has the gate see a removal in each dropped offer, if those are in doubt. Call it after archiving."""
        if self.doubts_dropped_offers:
            for planned in planned_rows:
                planned.post.is_removed |= bool(planned.row.leaves)

    @staticmethod
    def _is_listed(post: SitePost, sellers: set[str]) -> bool:
        members = (one for one in (post, *post.variations) if one.status != "trash")
        stored = (member.meta.get(ledger_key(name)) for member in members for name in sellers)
        return any(not from_meta(one, Ledger).left for one in stored if one)

    async def without_fields_of_others(self, target: Target, rows: list[Row]) -> list[Row]:
        """Takes the fields that rivals own out of deferred rows, so that no image is fetched only to be left out."""
        if not (self._ownership.keys and (ids := {row.post_id for row in rows} - {0})):
            return rows
        keys = [self._key, *self._ownership.keys.values()]
        query = f"SELECT post_id, meta_key, meta_value FROM {{postmeta}} WHERE meta_key IN {slots(keys)} AND post_id IN"
        metas: dict[int, dict[str, str | None]] = {row.post_id: {} for row in rows}
        async with target.reading() as sql:
            for post_id, key, value in await sql.rows_among(query, ids, *keys):
                metas[post_id][key] = value
        kept = []
        for row in rows:
            meta = metas[row.post_id]
            ledger, rivals = from_meta(meta.get(self._key), Ledger), self._ownership.ledgers_in(meta)
            self._ownership.take_turn(ledger, rivals)  # A dry run has not saved its turn.
            lost = self._ownership.owners(row.owned, row.language, ledger, rivals)
            kept.append(replace(row, owned={name: value for name, value in row.owned.items() if name not in lost}))
        return kept


def _gets_variations(planned: PlannedRow) -> bool:
    """Whether a row makes a product variable that had a price and stock of its own."""
    return planned.fields.get("type") == "variable" and not (planned.post.is_new or planned.post.has_parts)


def _was_renamed(planned: PlannedRow) -> bool:
    """Whether a ledger that is inherited from a removed import is this one's own, from under its old name.

    It is if the row has the same SKU as that import's had, and no rival has taken its place.
    """
    ledger = planned.ledger
    has_same_sku = planned.row.sku == (ledger.sku or planned.post.meta.get("_sku") or "")
    return has_same_sku and all(rival.first_turn != ledger.first_turn for rival in planned.rivals.values())
