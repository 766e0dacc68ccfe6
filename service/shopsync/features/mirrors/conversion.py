"""Converts mirrored products' measures and prices for the mirror, and keeps refused prices off them.

A price is *refused* if it would mean something else on the mirror, as in another currency, and no rule converts it. A
*plan* is a function that changes posts in memory, for the writer to store.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.field_conversion import SIGN_UP_FEE, SUBSCRIPTION_PRICE, ConvertedFields, FieldConversion
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.portion_prices import PRICED_IN, PortionPrices, basis_label
from shopsync.features.mirrors.record_changes import Record
from shopsync.features.mirrors.refusals import NumberRefusal, SiteSettings, knows_prices, refusal_of, with_assumptions
from shopsync.features.mirrors.settings_watch import read_site_settings
from shopsync.features.mirrors.staff_fields import keep_prices
from shopsync.pricing.pipeline import NoPriceError
from shopsync.wordpress.price_tag import TAG_KEYS
from shopsync.wordpress.records import Product
from shopsync.wordpress.units import PriceBasis, Units, converted, is_convertible
from shopsync.writer.applying import apply_changes
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange
from shopsync.writer.planner import Plan
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import is_copy

_DIMENSION_KEYS = ("_length", "_width", "_height")


class Conversion:
    """Adapts the weights, dimensions, tax classes and prices of a batch of records to the mirror's settings.

    It works within the writer's transaction, so it uses the settings that the mirror has at that moment. It always
    starts from the record's own number, so rounding errors never add up.
    """

    def __init__(
        self,
        parts: MirrorParts,
        collection: MirroredCollection,
        records: Iterable[Record],
        source_units: Units | None,
        priced_in: PriceBasis,
    ) -> None:
        """`source_units` are used for records that were stored before records carried their own units."""
        # The currency and tax basis of the mirror's prices: before this portion, and after what is planned so far.
        self.was_priced_in = self.priced_in = priced_in
        self._table = f"mirrors.{parts.name}"
        self._mirror, self._price_watch = parts.mirror, parts.prices
        self._record_key, self._variation_key = collection.source_meta_key, collection.keys.other("variation")
        self._are_prices_left_to_staff = "prices" in collection.mapping.staff_fields
        self._subscription_keys = {SUBSCRIPTION_PRICE, SIGN_UP_FEE} - collection.mapping.fields.keys()
        self._target, self._field_conversion = parts.target, FieldConversion(collection, self._table)
        # The fields that products with money in them are to have, by the record's ID.
        self._fields: dict[int, ConvertedFields] = {}
        # The prices that the mirror's rules give, if it has any and `read_price_inputs` has run.
        self.prices: PortionPrices | None = None
        # The records whose posts have prices that were made for another currency or tax basis than the mirror now has.
        self._in_former_basis: set[int] = set()
        self._products = {str(record.id): record for record in records if isinstance(record, Product)}
        self._source_units = source_units or Units()
        # The refusal, or None, for each record that has been planned, by its ID.
        self.refusals: dict[int, NumberRefusal | None] = {}
        self._known_answers: dict[Hashable, tuple[Units, NumberRefusal | None]] = {}

    async def read_price_inputs(self) -> None:
        """Reads what prices and money in fields need. Call it before the write, whose transaction must not wait."""
        if self._price_watch and (products := list(self._products.values())):
            units = {self._stated_units(product) for product in products}
            self.prices = await PortionPrices.read(self._price_watch, products, units)
        if with_money := [one for one in self._products.values() if self._field_conversion.names_in(one)]:
            site = (await read_site_settings(self._target)).units
            for product in with_money:
                self._convert_fields(product, site)

    def _convert_fields(self, product: Product, site: Units) -> None:
        stated = self._stated_units(product)
        shop = with_assumptions(stated, self._mirror.assume)
        if not (knows_prices(shop) or self.prices):
            return  # Nothing says that the two sites differ, and `/status` asks for the shop's currency.
        if shop.currency != site.currency or (shop.adds_tax != site.adds_tax and product.tax_status == "taxable"):
            convert = partial(self.prices.amount, product, stated, site) if self.prices else None
            self._fields[product.id] = self._field_conversion.fields_of(product, convert)

    def with_own_fields(self, record: Record) -> Record:
        """Returns the record with the money in its fields converted, or left out where that can't be done."""
        return replace(record, fields=self._fields[record.id].fields) if record.id in self._fields else record

    def may_lose_prices(self, record_id: int) -> bool:
        """Returns whether a product's prices may have to be removed from the mirror. It is True until it is checked."""
        if record_id not in self.refusals:
            return str(record_id) in self._products
        refusal = self.refusals[record_id]
        return bool(refusal and refusal.removes_prices) or record_id in self._in_former_basis

    def following(self, plan: Plan[PostChange]) -> Plan[PostChange]:
        """Returns a plan that runs the given plan, and then converts the numbers that it put on the posts."""

        async def converting_plan(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
            posts = await plan(batch, changes)
            for post, product, units, refusal in await self._check_products(batch, changes, posts):
                self._convert(batch, post, units, refusal)
                if self.prices or (refusal and refusal.refuses_prices) or not knows_prices(units):
                    _keep_stored_values(post, self._subscription_keys_of(product))
                if knows_prices(units) and not (refusal and refusal.removes_prices):
                    self._apply_price_rules(batch, post, product)
                if product.id in self._fields and (fault := self._fields[product.id].fault):
                    self.refusals[product.id] = self.refusals[product.id] or NumberRefusal(fault)
            return posts

        return converting_plan

    async def remove_prices(self, batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        """Removes refused prices and changes nothing else. It is the plan for products whose full update must wait.

        `changes` only identify the products, and carry no values. Returns the posts that they identify.
        """
        posts = await apply_changes(batch, changes)
        earlier = dict(self.refusals)
        for post, product, _, refusal in await self._check_products(batch, changes, posts):
            if (refusal and refusal.removes_prices) or product.id in self._in_former_basis:
                _remove_prices(post)
            self.refusals[product.id] = self.refusals[product.id] or earlier.get(product.id)
        return posts

    async def accepted(self, batch: Batch) -> set[int]:
        """Returns the IDs of the products of which nothing is refused, and whose prices need no whole write."""
        site = await SiteSettings.read(batch.sql, batch.site.units)
        products = [one for one in self._products.values() if one.id not in self._fields]
        if self.prices:
            products = [one for one in products if not self._subscription_keys_of(one)]
        if self._are_prices_left_to_staff:
            return {one.id for one in products if not self._units_and_refusal(one, site, copies_prices=False)[1]}
        if self.prices:
            products = [one for one in products if self.prices.are_plain(one, self._stated_units(one), site.units)]
        elif self.was_priced_in != PriceBasis.of(site.units):
            return set()  # Only a whole write brings `priced_in` up to date.
        return {one.id for one in products if not self._units_and_refusal(one, site, copies_prices=not self.prices)[1]}

    def convert_narrowly(self, batch: Batch, record_id: int, family: Mapping[str, SitePost]) -> None:
        """Replaces the shop's prices on the posts of an accepted product, which `family` has by the shop's IDs."""
        if self._are_prices_left_to_staff:
            for post in family.values():
                keep_prices(post)
        elif self.prices:
            product = self._products[str(record_id)]
            self.prices.put(batch, product, self._stated_units(product), family)

    def _apply_price_rules(self, batch: Batch, post: SitePost, product: Product) -> None:
        """Replaces the shop's prices on a product's posts with those that the mirror's rules give, if it has rules.

        If none can be made at all, as for lack of a rate, the posts keep what they have, provided that it was made for
        the mirror's present currency and tax basis.
        """
        if not self.prices:
            post.put(PRICED_IN, None)
            return
        basis = basis_label(PriceBasis.of(batch.site.units))
        copied_in = basis_label(self.was_priced_in) if self.was_priced_in.currency else basis
        is_in_former_basis = bool(post.stored_price) and (post.stored_meta.get(PRICED_IN) or copied_in) != basis
        if is_in_former_basis:
            self._in_former_basis.add(product.id)
        family = {one.meta.get(self._variation_key) or "": one for one in _written(post)[1:]} | {str(product.id): post}
        stated = self._stated_units(product)
        if not (fault := self.prices.fault(stated, batch.site.units)):
            fault = self.prices.put(batch, product, stated, family)
            self._price_subscription(self.prices, post, product)
            post.meta[PRICED_IN] = basis
        elif is_in_former_basis:
            _remove_prices(post)
        else:
            for one in family.values():
                keep_prices(one)
        is_up_to_staff = self._are_prices_left_to_staff and post.stored_price
        if fault and not is_up_to_staff:
            self.refusals[product.id] = NumberRefusal(f"prices are refused: {fault}", refuses_prices=True)
            if not (post.is_new or post.stored_meta.get(self._record_key)):
                _refuse_adoption(batch, post)

    def _subscription_keys_of(self, product: Product) -> set[str]:
        return {key for key in self._subscription_keys if product.fields.get(key)}

    def _price_subscription(self, prices: PortionPrices, post: SitePost, product: Product) -> None:
        keys = self._subscription_keys_of(product)
        if SUBSCRIPTION_PRICE in keys:
            post.put(SUBSCRIPTION_PRICE, post.meta.get("_regular_price"))
        if SIGN_UP_FEE in keys:
            with suppress(NoPriceError):  # The mirror keeps the fee that it has.
                fee = str(product.fields[SIGN_UP_FEE])
                post.meta[SIGN_UP_FEE] = prices.fee(product, self._stated_units(product), fee)

    async def _check_products(
        self, batch: Batch, changes: Sequence[PostChange], posts: Sequence[SitePost | None]
    ) -> list[tuple[SitePost, Product, Units, NumberRefusal | None]]:
        """Returns each product's post and record, with its units and the reason, if any, to refuse its numbers.

        It also saves those reasons in `refusals`. If a record has the mirror's currency and tax basis, `priced_in` is
        set to those.
        """
        if not self._products:
            return []
        site, checked = await SiteSettings.read(batch.sql, batch.site.units), []
        site_basis = PriceBasis.of(site.units)
        for change, post in zip(changes, posts, strict=True):
            if post and change.source_key and (product := self._products.get(change.source_key.value)):
                units, refusal = self._units_and_refusal(product, site, copies_prices=not self.prices)
                # Where staff set the prices, it is no fault that the shop's can't be copied.
                copies_prices = not (self.prices or self._are_prices_left_to_staff)
                self.refusals[product.id] = told = self._units_and_refusal(product, site, copies_prices=copies_prices)[
                    1
                ]
                if knows_prices(units) and PriceBasis.of(units) == site_basis:
                    self.priced_in = site_basis
                if change.id and told and told.refuses_prices and change.source_key.key not in post.stored_meta:
                    _refuse_adoption(batch, post)
                checked.append((post, product, units, refusal))
        return checked

    def _stated_units(self, product: Product) -> Units:
        return self._source_units if product.currency is None else Units.of(product)

    def _units_and_refusal(
        self, product: Product, site: SiteSettings, *, copies_prices: bool
    ) -> tuple[Units, NumberRefusal | None]:
        """Returns the units that a product's numbers are in, and why the mirror refuses them, if it does."""
        stated = self._stated_units(product)
        taxed = (product, *product.variations) if product.tax_status == "taxable" else ()
        classes = frozenset(self._mirror.tax_class_for(one.tax_class) for one in taxed)
        if (key := (stated, site, classes, copies_prices)) not in self._known_answers:
            units = with_assumptions(stated, self._mirror.assume)
            refusal = refusal_of(units, site, classes, self._table, self.was_priced_in, copies_prices=copies_prices)
            self._known_answers[key] = units, refusal
        return self._known_answers[key]

    def _convert(self, batch: Batch, product: SitePost, units: Units, refusal: NumberRefusal | None) -> None:
        wanted = batch.site.units
        if not refusal and units == wanted and not self._mirror.tax_classes:
            return
        written = _written(product)
        for post in written:
            _convert_measures(post, ["_weight"], units.weight_unit, str(wanted.weight_unit))
            _convert_measures(post, _DIMENSION_KEYS, units.dimension_unit, str(wanted.dimension_unit))
            if (renamed := self._mirror.tax_class_for(given := post.meta.get("_tax_class") or "")) != given:
                post.meta["_tax_class"] = renamed
        if refusal and refusal.removes_prices:
            _remove_prices(product)
        elif (refusal and refusal.refuses_prices) or not knows_prices(units):
            for post in written:
                keep_prices(post)


def _written(product: SitePost) -> list[SitePost]:
    """Returns a product, and then those of its variations that its record has."""
    return [product, *(one for one in product.variations if one.is_named and one.status == "publish")]


def _refuse_adoption(batch: Batch, post: SitePost) -> None:
    # The prices that an older sync gave it may well be right.
    batch.refuse(post, f"post {post.id} is not adopted while its prices are refused")


def _convert_measures(post: SitePost, keys: Iterable[str], unit: str | None, wanted: str) -> None:
    """Converts measures to the wanted unit, or removes them if that can't be done.

    If the shop's unit is not known, the measures stay as the mirror has them.
    """
    if not unit:
        _keep_stored_values(post, keys)
        return
    for key in keys:
        if amount := post.meta.get(key):
            post.meta[key] = converted(amount, unit, wanted) if is_convertible(unit, wanted) else None


def _keep_stored_values(post: SitePost, keys: Iterable[str]) -> None:
    """Sets these meta keys back to the values that the mirror has stored."""
    post.meta.update((key, post.stored_meta.get(key)) for key in keys)


def _remove_prices(product: SitePost) -> None:
    """Removes all prices from a product and its variations. WooCommerce then shows it, but does not sell it."""
    for post in (product, *product.variations):
        if post.status != "trash" and not is_copy(post):
            for key in TAG_KEYS:
                post.put(key, None)
            post.price_override = None
            post.is_named = post.is_repriced = post.is_price_refused = True
