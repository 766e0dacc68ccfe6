"""Which of an import's new products must wait for a price before they are public."""

from contextlib import suppress

from shopsync.imports.applying.translation import Step
from shopsync.pricing.money import stored_amount
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings import Settings
from shopsync.settings.imports import Import
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.posts import PRODUCT


class PriceWait:
    """An import that maps no price of any kind, into a shop with no repricing, fills a catalogue: nothing waits."""

    def __init__(self, settings: Settings, one: Import) -> None:
        pricing, repricing = settings.pricing, settings.repricing
        keys = (pricing.source_key, pricing.source_sale_key, pricing.cost_key)
        price_fields = {"regular_price", "sale_price", *(f"meta:{key}" for key in keys)}
        self._expects_prices = bool(repricing or one.promotion or price_fields & one.all_fields.keys())
        # The meta key that repricing starts from.
        self._base_key = repricing and (pricing.cost_key if repricing.base == "cost" else pricing.source_key)

    def hold_back(self, step: Step) -> None:
        """Call it once the row is applied. The writer publishes the product when it gets a price."""
        post = step.post
        is_returning = post.stored_meta.get(WITHDRAWN) and post.changes_column("post_status")
        if not (self._expects_prices and post.type == PRODUCT and (post.is_new or is_returning)):
            return
        if post.status != "publish" or post.product_type == "grouped" or post.meta.get("_regular_price"):
            return
        post.columns["post_status"], post.meta[AWAITS_PRICE] = "draft", "1"
        if post.product_type != "variable" and not self._can_be_repriced(step):
            step.warnings.append("it has no price, and stays a draft until it gets one")

    def _can_be_repriced(self, step: Step) -> bool:
        with suppress(NoPriceError):
            return bool(self._base_key and stored_amount(step.post.meta.get(self._base_key), "base"))
        return False
