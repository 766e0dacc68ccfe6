"""Pairs the shop's products with one marketplace's stored listings, and works out what those should be, in batches."""

from collections.abc import AsyncIterable, AsyncIterator, Collection
from operator import attrgetter

from shopsync.features.marketplaces.candidates import Appraiser, ListingCandidate
from shopsync.features.marketplaces.channel import Channel
from shopsync.features.marketplaces.derivation import Derivation
from shopsync.features.marketplaces.grouping import Stream, in_batches
from shopsync.features.marketplaces.linking import keys_of_family, keys_of_listing
from shopsync.features.marketplaces.listing import ListingState
from shopsync.features.marketplaces.sales import WaitingSales
from shopsync.features.marketplaces.stored_listings import StoredListings
from shopsync.pricing.inputs import PricingInputReader, ShopTables


class Deriver:
    """Reads the shop's products, and yields for each batch a `Derivation`: the values that its listings should have."""

    def __init__(
        self, channel: Channel, tables: ShopTables, appraiser: Appraiser, sales: WaitingSales, *, lists_everything: bool
    ) -> None:
        self._sales = sales
        self._channel = channel
        self._tables = tables
        self._appraiser = appraiser
        self.basis = appraiser.basis
        keys = [*appraiser.keys, *sales.meta_keys]
        self._reader = PricingInputReader(
            tables, keys, appraiser.labels, store=channel.store, with_naming=channel.has_items
        )
        self._lists_everything = lists_everything

    @property
    def warnings(self) -> list[str]:
        """The warnings about terms that the marketplace's rules name and the shop lacks. Read the products first."""
        return self._reader.warnings

    async def of_all(
        self, listings: StoredListings, corrected: AsyncIterable[list[ListingState]] | None = None
    ) -> AsyncIterator[Derivation]:
        """Yields the derivations of all products. A product and every listing that could be its own share a batch.

        `corrected` stands in for the stored listings, in a dry run.

        On a copy of the shop's tables, a first round finds the listings that would change. Their products are read from
        the shop again, so that no value is sent that only the copy has.
        """
        if self._tables.is_copy:
            changing: set[int] = set()
            async for derivation in self._round(listings.pages(), refreshes=True):
                changing |= derivation.changed_products()
            await self._tables.confirm(changing)
        async for derivation in self._round(corrected or listings.pages(), refreshes=False):
            yield derivation

    async def _round(self, stored: AsyncIterable[list[ListingState]], *, refreshes: bool) -> AsyncIterator[Derivation]:
        shop = Stream(list[ListingCandidate], self._families(None, refreshes=refreshes), keys_of_family)
        async for families, states in in_batches(shop, Stream(ListingState, stored, keys_of_listing)):
            yield self._derive(families, states, None)

    async def of_some(self, ids: Collection[int], listings: StoredListings) -> AsyncIterator[Derivation]:
        """Yields a single derivation for these products, so they must be few enough to fit in memory."""
        families = [family async for page in self._families(ids) for family in page]
        candidates = [candidate for family in families for candidate in family]
        products = {*ids, *(candidate.product_id for candidate in candidates)}
        skus, item_ids = [one.sku for one in candidates], [one.item_id for one in candidates]
        by_ref = await listings.matching(product_ids=products, skus=skus, refs=item_ids)
        yield self._derive(families, by_ref.values(), products)

    async def _families(
        self, ids: Collection[int] | None, *, refreshes: bool = True
    ) -> AsyncIterator[list[list[ListingCandidate]]]:
        async for page in self._reader.pages(ids, refreshes=refreshes):
            for product in page:
                self._sales.deduct_from(product)
            yield list(filter(None, map(self._appraiser.candidates_of, page)))

    def _derive(
        self, families: list[list[ListingCandidate]], states: Collection[ListingState], products: Collection[int] | None
    ) -> Derivation:
        # Of two listings with equal claims the first is linked, whichever kind of pass it is.
        by_ref = {one.ref: one for one in sorted(states, key=attrgetter("ref"))}
        derivation = Derivation(self._channel, by_ref, lists_everything=self._lists_everything)
        derivation.derive(families, products)
        return derivation
