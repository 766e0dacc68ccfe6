"""Writes only prices and stock to a mirror, for the products of which nothing else has changed: see `digests`."""

from collections.abc import Iterable, Sequence

from pyroaring import BitMap64

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.staff_fields import UNFINISHED
from shopsync.features.mirrors.work import PortionWork
from shopsync.wordpress import php
from shopsync.writer.applying import apply_to
from shopsync.writer.aspects import PRICE_AND_STOCK, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import digest_of, is_copy


class NarrowPlan:
    """The function that the writer calls to put a portion's prices and stock on their posts. Its items are record IDs.

    It passes over a record unless the post is just as the record's last whole write left it, as far as the digest and
    the statuses tell.
    """

    def __init__(
        self, collection: MirroredCollection, work: PortionWork, held: BitMap64, *, keeps_prices: bool
    ) -> None:
        """`held` has the records that wait at the gate because they would overwrite their posts.

        `keeps_prices` says that prices belong to the mirror's staff.
        """
        self._record_key, self._variation_key = collection.source_meta_key, collection.keys.other("variation")
        self._work = work
        self._held = held
        self._keeps_prices = keeps_prices
        self._types = {record.id: getattr(record, "type", "") for record in work.portion.public}
        self._applied: set[int] = set()

    def item_of(self, record_id: int) -> int:
        """Returns a record's number for the gate, or 0 if it was passed over, so that the gate keeps its suspects."""
        return record_id if record_id in self._applied else 0

    async def __call__(self, batch: Batch, ids: Sequence[int]) -> list[SitePost | None]:
        batch.source_meta_keys.add(self._record_key)
        keys = (self._record_key, self._variation_key, *([UNFINISHED] if self._keeps_prices else []))
        declare(batch, PRICE_AND_STOCK, meta_keys=keys)
        accepted = await self._work.conversion.accepted(batch)
        index = await batch.source_key_index.of(batch.sql, self._record_key)
        post_ids = {id_: index.get(str(id_), 0) for id_ in ids if id_ in accepted and id_ not in self._held}
        await batch.posts.load(set(post_ids.values()) - {0})
        posts: dict[int, SitePost] = {}
        families: dict[int, dict[str, SitePost]] = {}
        targets: list[tuple[SitePost, PostChange]] = []
        for record_id, post_id in post_ids.items():
            post, changes = batch.posts.by_id.get(post_id), self._work.narrow_changes[record_id]
            if post and self._is_as_written(post, record_id):
                family = self._by_source_id(post, record_id)
                if family and family.keys() == changes.keys() and not self._awaits_a_price(family.values()):
                    posts[record_id], families[record_id] = post, family
                    targets += ((family[id_], change) for id_, change in changes.items())
        await apply_to(batch, targets)
        for record_id, family in families.items():
            self._work.conversion.convert_narrowly(batch, record_id, family)
        self._applied = set(posts)
        return list(map(posts.get, ids))

    def _awaits_a_price(self, family: Iterable[SitePost]) -> bool:
        """Whether one of these posts may be due its first price, which only a whole write gives it."""
        return self._keeps_prices and any("prices" in php.stored_array(post.meta.get(UNFINISHED)) for post in family)

    def _is_as_written(self, product: SitePost, record_id: int) -> bool:
        return (
            digest_of(product) == self._work.digests[record_id]
            and product.status == "publish"
            and product.product_type == self._types[record_id]
            and product.meta.get(self._record_key) == str(record_id)
            and not is_copy(product)
        )

    def _by_source_id(self, product: SitePost, record_id: int) -> dict[str, SitePost] | None:
        """Returns a product and its published variations by the shop's IDs, or None if two of them have the same."""
        variations = [one for one in product.variations if one.status == "publish" and not is_copy(one)]
        family = {str(record_id): product} | {one.meta.get(self._variation_key) or "": one for one in variations}
        return family if len(family) > len(variations) else None
