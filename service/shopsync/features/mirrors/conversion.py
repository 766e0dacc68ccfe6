"""Converts mirrored products' weights and dimensions to the mirror's units, and keeps refused prices off them.

A price is *refused* if it would mean something else on the mirror, as in another currency. A *plan* is a function that
changes posts in memory, for the writer to store.
"""

from collections.abc import Iterable, Sequence

from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.record_changes import Record
from shopsync.features.mirrors.refusals import NumberRefusal, SiteSettings, knows_prices, refusal_of, with_assumptions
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
        self, parts: MirrorParts, records: Iterable[Record], source_units: Units | None, priced_in: PriceBasis
    ) -> None:
        """`source_units` are used for records that were stored before records carried their own units."""
        # The currency and tax basis of the mirror's prices: before this portion, and after what is planned so far.
        self.was_priced_in = self.priced_in = priced_in
        self._table = f"mirrors.{parts.name}"
        self._mirror = parts.mirror
        self._products = {str(record.id): record for record in records if isinstance(record, Product)}
        self._source_units = source_units or Units()
        # The refusal, or None, for each record that has been planned, by its ID.
        self.refusals: dict[int, NumberRefusal | None] = {}
        self._known_answers: dict[tuple[Units, SiteSettings, frozenset[str]], tuple[Units, NumberRefusal | None]] = {}

    def may_lose_prices(self, record_id: int) -> bool:
        """Returns whether a product's prices may have to be removed from the mirror. It is True until it is checked."""
        if record_id not in self.refusals:
            return str(record_id) in self._products
        refusal = self.refusals[record_id]
        return bool(refusal and refusal.removes_prices)

    def following(self, plan: Plan[PostChange]) -> Plan[PostChange]:
        """Returns a plan that runs the given plan, and then converts the numbers that it put on the posts."""

        async def converting_plan(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
            posts = await plan(batch, changes)
            for post, units, refusal in await self._check_products(batch, changes, posts):
                self._convert(batch, post, units, refusal)
            return posts

        return converting_plan

    async def remove_prices(self, batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        """Removes refused prices and changes nothing else. It is the plan for products whose full update must wait.

        `changes` only identify the products, and carry no values. Returns the posts that they identify.
        """
        posts = await apply_changes(batch, changes)
        for post, _, refusal in await self._check_products(batch, changes, posts):
            if refusal and refusal.removes_prices:
                _remove_prices(post)
        return posts

    async def accepted(self, batch: Batch) -> set[int]:
        """Returns the IDs of the products whose prices can go to the mirror as they are, with nothing refused."""
        site = await SiteSettings.read(batch.sql, batch.site.units)
        if self.was_priced_in != PriceBasis.of(site.units):
            return set()  # Only a whole write brings `priced_in` up to date.
        return {product.id for product in self._products.values() if not self._units_and_refusal(product, site)[1]}

    async def _check_products(
        self, batch: Batch, changes: Sequence[PostChange], posts: Sequence[SitePost | None]
    ) -> list[tuple[SitePost, Units, NumberRefusal | None]]:
        """Returns each product's post, with the units of its record and the reason, if any, to refuse its numbers.

        It also saves those reasons in `refusals`. If a record has the mirror's currency and tax basis, `priced_in` is
        set to those.
        """
        if not self._products:
            return []
        site, checked = await SiteSettings.read(batch.sql, batch.site.units), []
        site_basis = PriceBasis.of(site.units)
        for change, post in zip(changes, posts, strict=True):
            if post and change.source_key and (product := self._products.get(change.source_key.value)):
                units, refusal = self._units_and_refusal(product, site)
                self.refusals[product.id] = refusal
                if knows_prices(units) and PriceBasis.of(units) == site_basis:
                    self.priced_in = site_basis
                if change.id and refusal and refusal.refuses_prices and change.source_key.key not in post.stored_meta:
                    # The prices that an older sync gave it may well be right.
                    batch.refuse(post, f"post {post.id} is not adopted while its prices are refused")
                checked.append((post, units, refusal))
        return checked

    def _units_and_refusal(self, product: Product, site: SiteSettings) -> tuple[Units, NumberRefusal | None]:
        """Returns the units that a product's numbers are in, and why the mirror refuses them, if it does."""
        stated = self._source_units if product.currency is None else Units.of(product)
        taxed = (product, *product.variations) if product.tax_status == "taxable" else ()
        classes = frozenset(self._tax_class(one.tax_class) for one in taxed)
        if (key := (stated, site, classes)) not in self._known_answers:
            units = with_assumptions(stated, self._mirror.assume)
            self._known_answers[key] = units, refusal_of(units, site, classes, self._table, self.was_priced_in)
        return self._known_answers[key]

    def _tax_class(self, slug: str) -> str:
        """Returns the mirror's slug for one of the shop's tax classes. The standard class's slug is empty."""
        renamed = self._mirror.tax_classes.get(slug or "standard", slug)
        return "" if renamed == "standard" else renamed

    def _convert(self, batch: Batch, product: SitePost, units: Units, refusal: NumberRefusal | None) -> None:
        wanted = batch.site.units
        if not refusal and units == wanted and not self._mirror.tax_classes:
            return
        written = [product, *(one for one in product.variations if one.is_named and one.status == "publish")]
        for post in written:
            _convert_measures(post, ["_weight"], units.weight_unit, str(wanted.weight_unit))
            _convert_measures(post, _DIMENSION_KEYS, units.dimension_unit, str(wanted.dimension_unit))
            if (renamed := self._tax_class(given := post.meta.get("_tax_class") or "")) != given:
                post.meta["_tax_class"] = renamed
        if refusal and refusal.removes_prices:
            _remove_prices(product)
        elif (refusal and refusal.refuses_prices) or not knows_prices(units):
            for post in written:
                _keep_stored_values(post, TAG_KEYS)
                post.price_override = post.stored_price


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
