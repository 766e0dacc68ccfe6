"""Keeps an import's new products as drafts until they have a price."""

from contextlib import suppress

from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.pricing.money import stored_amount
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings import Settings
from shopsync.settings.imports import Import
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.posts import PRODUCT


class PriceWait:
    """Makes a draft of each new product that would be public with no price.

    It does nothing if the import maps no price and the shop has no repricing, since such a shop is only a catalogue.
    """

    def __init__(self, settings: Settings, one: Import) -> None:
        pricing, repricing = settings.pricing, settings.repricing
        keys = (pricing.source_key, pricing.source_sale_key, pricing.cost_key)
        price_fields = {"regular_price", "sale_price", *(f"meta:{key}" for key in keys)}
        self._expects_prices = bool(repricing or one.price or one.promotion or price_fields & one.all_fields.keys())
        # The meta key that repricing starts from.
        self._base_key = repricing and (pricing.cost_key if repricing.base == "cost" else pricing.source_key)

    def hold_back(self, planned: PlannedRow) -> None:
        """Makes the row's product a draft if it is new and has no price. The writer publishes it once it has a price.

        Call this once the row is applied.
        """
        post = planned.post
        is_returning = post.stored_meta.get(WITHDRAWN) and post.changes_column("post_status")
        if not (self._expects_prices and post.type == PRODUCT and (post.is_new or is_returning)):
            return
        if post.status != "publish" or post.product_type == "grouped" or post.meta.get("_regular_price"):
            return
        post.columns["post_status"], post.meta[AWAITS_PRICE] = "draft", "1"
        if post.product_type != "variable" and not self._can_be_repriced(planned):
            planned.warnings.append("it has no price, and stays a draft until it gets one")

    def _can_be_repriced(self, planned: PlannedRow) -> bool:
        with suppress(NoPriceError):
            return bool(self._base_key and stored_amount(planned.post.meta.get(self._base_key), "base"))
        return False
