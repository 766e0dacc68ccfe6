"""Hands records to the copier of their collection, if the mirror can take that collection.

A *review* shows the gate what a new mapping would overwrite, and must come before any write under that mapping.
"""

from collections.abc import AsyncIterator, Sequence
from functools import partial

from shopsync.catalogue.push import Push
from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.review import Review
from shopsync.features.mirrors.work import WriteMode
from shopsync.runs.lease import Lease
from shopsync.writer.changes import TIE
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.upkeep import Upkeep

# Fewer posts than this may well be staff's duplicates, whose originals they have deleted.
_FEWEST_NEW_IDS = 3


class Copiers:
    """One mirror's copiers and reviews, one of each for a collection."""

    def __init__(self, parts: MirrorParts, push: Push, upkeep: Upkeep) -> None:
        self._parts, self._push, self._upkeep = parts, push, upkeep
        self.by_collection = {one.name: Copier(parts, one) for one in parts.collections}
        self.reviews = {name: Review(parts, copier) for name, copier in self.by_collection.items()}
        self._of_products = {one.name for one in parts.collections if one.holds_products}

    async def review(self, lease: Lease, *, is_by_hand: bool) -> None:
        """Carries out the review of each mapping that is new."""
        for collection, review in self.reviews.items():
            if await self.site_supports(collection):
                await review.carry_out(lease, partial(self._public_ids, collection), is_by_hand=is_by_hand)

    async def is_ready(self, collection: str) -> bool:
        return not self.fault(collection) and await self.reviews[collection].is_possible()

    def fault(self, collection: str) -> str | None:
        """Returns why the site can't take this collection, as last checked, or None. The others are still written."""
        if not (schema := self._parts.target.schema):
            return None
        if collection not in self._of_products:
            return schema.type_faults.get(self.by_collection[collection].collection.post_type)
        return schema.products_fault if schema.has_woocommerce or self._parts.mirror.collections else None

    async def site_supports(self, collection: str) -> bool:
        """Returns whether the site can take a collection. Products need a working WooCommerce."""
        schema = await self._parts.target.check()
        return not (schema.products_fault if collection in self._of_products else self.fault(collection))

    async def can_write(self, collection: str, lease: Lease) -> bool:
        """Returns whether a collection may be written, first carrying out the review of its mapping if that is due."""
        if not await self.site_supports(collection):
            return False
        await self._refuse_new_ids(collection)
        if lease.is_dry or await (review := self.reviews[collection]).is_done():
            return True
        # The catalogue may have been filled since the run began.
        await review.carry_out(lease, partial(self._public_ids, collection), is_by_hand=False)
        return await review.is_done()

    async def _refuse_new_ids(self, collection: str) -> None:
        """Raises if the site's posts have been given new IDs. They would pass for duplicates, and be made again."""
        target, key = self._parts.target, self.by_collection[collection].collection.source_meta_key
        async with target.transaction(is_dry=True) as sql:
            count = await target.source_key_index.lost_originals(sql, key)
        if count >= _FEWEST_NEW_IDS:
            raise UnsafeSiteError(
                f"{count} posts of {collection} have new IDs on {target.what}, as after a move by WordPress's exporter."
                f" To keep them as the mirrored posts, delete every row with the meta key {TIE} from its postmeta table"
                " and run a reconciliation. If they are duplicates that staff have made, delete their other _shopsync_"
                " rows instead"
            )

    async def _public_ids(self, collection: str) -> AsyncIterator[list[int]]:
        async for changes in self._push.changes(collection, 0, force=True):
            yield [change.id for change in changes if not change.is_removal]

    async def copy(self, collection: str, ids: list[int], lease: Lease, may_be_narrow: Sequence[int] = ()) -> None:
        """Copies these records to the mirror or, if their collection can't be written, deletes their revisits.

        For those in `may_be_narrow`, only prices and stock are written if nothing else has changed.
        """
        if await self.can_write(collection, lease):
            copier = self.by_collection[collection]
            between = None if lease.is_dry else partial(self._between_portions, lease)
            done = await copier.copy_narrowly(may_be_narrow, lease, between)
            await copier.copy([id_ for id_ in ids if id_ not in done], lease, WriteMode(), between)
        elif not lease.is_dry:
            async with self._parts.store.write() as connection:
                await self._parts.revisits.replace(connection, collection, ids, [])

    async def _between_portions(self, lease: Lease) -> None:
        """Advances image downloads and follow-ups between the batches of a long write, and saves the run's progress."""
        await self._parts.images.step(lease)
        await self._upkeep.step(lease, is_busy=True)
        await lease.save_writes()
