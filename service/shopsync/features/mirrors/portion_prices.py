"""Puts the prices that a mirror's rules give on the posts of one portion (batch) of records."""

from collections.abc import Mapping, Sequence

from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.price_watch import PriceWatch
from shopsync.pricing.pipeline import NoPriceError
from shopsync.pricing.private_inputs import PrivateInputs
from shopsync.pricing.record_pricer import Prices, RecordPricer
from shopsync.wordpress.price_tag import PriceTag
from shopsync.wordpress.records import Product
from shopsync.wordpress.units import PriceBasis, Units
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

# The meta key that has the currency and tax basis for which the rules made a product's prices, as in "EUR gross".
PRICED_IN = f"{OWN_PREFIX}priced_in"


def basis_label(basis: PriceBasis) -> str:
    return f"{basis.currency} {'net' if basis.adds_tax else 'gross'}"


class PortionPrices:
    """The prices of one portion's products. Their inputs are read before the write, so that it need not wait."""

    def __init__(
        self, pricers: Mapping[Units, RecordPricer], private: PrivateInputs, version: str, outage: str = ""
    ) -> None:
        """`version` is the watch's when the inputs were read. `outage` says why they could not be."""
        self._pricers, self._private, self._outage = pricers, private, outage
        self.version = version
        # The records whose prices would change by a rate that looks upside down.
        self.doubted: set[int] = set()
        self._prices: dict[int, dict[str, Prices]] = {}

    @classmethod
    async def read(cls, watch: PriceWatch, products: Sequence[Product], units: set[Units]) -> "PortionPrices":
        try:
            version = await watch.version()
            await watch.sources.former_names.refresh()
            return cls(await watch.pricers(units), await watch.sources.private_inputs.of(products), version)
        except UnavailableError as error:  # removals and stock must go out all the same
            return cls({}, {}, "", f"their inputs can't be read: {error}")

    def fault(self, stated: Units, site: Units) -> str:
        """Returns why no product that states these units can be priced for the site, or ""."""
        if self._outage:
            return self._outage
        pricer = self._pricers[stated]
        is_current = (pricer.basis.currency, pricer.basis.adds_tax) == (site.currency, site.adds_tax)
        return pricer.fault if is_current else "the mirror's settings have just changed"

    def are_plain(self, product: Product, stated: Units, site: Units) -> bool:
        """Whether all of a product's prices can be made, and need no closer look than the gate's."""
        if self.fault(stated, site):
            return False
        pricer = self._pricers[stated]
        if pricer.staleness or pricer.has_doubtful_rate:
            return False
        return not any(prices.fault for prices in self._of(product, stated).values())

    def put(self, batch: Batch, product: Product, stated: Units, family: Mapping[str, SitePost]) -> str:
        """Replaces the shop's prices on a product's posts, given by the shop's IDs. Returns why any has none, or "".

        A stale rate makes no new price. An item keeps the prices that it has if its inputs still give them.
        """
        pricer, fault = self._pricers[stated], ""
        for item_id, prices in self._of(product, stated).items():
            post = family[item_id]
            if pricer.staleness and not prices.fault and not _has_already(post, prices):
                prices = Prices(fault=pricer.staleness)
            if pricer.has_doubtful_rate and not _has_already(post, prices):
                self.doubted.add(product.id)
            fault = fault or prices.fault
            _put(batch, post, prices)
        return fault

    def fee(self, product: Product, stated: Units, amount: str) -> str:
        return self._pricers[stated].fee(product, amount)

    def amount(self, product: Product, stated: Units, site: Units, amount: str) -> str:
        """Converts an amount in a custom field, as `fee` does. Raises NoPriceError if there is no rate to trust."""
        if fault := self.fault(stated, site) or self._pricers[stated].staleness:
            raise NoPriceError(fault)
        return self.fee(product, stated, amount)

    def _of(self, product: Product, stated: Units) -> dict[str, Prices]:
        if product.id not in self._prices:
            self._prices[product.id] = self._pricers[stated].prices(product, self._private)
        return self._prices[product.id]


def _has_already(post: SitePost, prices: Prices) -> bool:
    """Whether the post has these prices stored, apart from a sale that they end."""
    regular, sale = (post.stored_meta.get(key) or "" for key in ("_regular_price", "_sale_price"))
    is_charged = prices.current in ("", prices.regular, prices.sale, post.stored_price)
    return prices.regular in ("", regular) and prices.sale in ("", sale) and is_charged


def _put(batch: Batch, post: SitePost, prices: Prices) -> None:
    post.put("_regular_price", prices.regular)
    post.put("_sale_price", prices.sale)
    if prices.current == prices.regular and not prices.sale:
        post.price_override = None
    elif not post.parent:
        post.price_override = PriceTag.read(post.meta, batch.site).override(prices.current, batch.seconds)
