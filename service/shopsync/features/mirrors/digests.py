"""Makes the digests by which a mirror tells that nothing but a product's prices and stock has changed.

A digest covers the rest of the record, the settings that turn it into a post, and its *revisits*: the notes of what it
waits for or points at. A whole write stores it on the post, in the post's own transaction, so it is still true after a
crash or a restore of the site. If shopsync's database loses or changes a revisit, the digest no longer matches.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from shopsync.features.mirrors.record_changes import Record
from shopsync.features.mirrors.revisits import Revisit
from shopsync.settings.sites import MirrorSettings
from shopsync.wordpress.records import Product
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange
from shopsync.writer.planner import Plan
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import proof_of, tie

# A narrow write sends these fields, or others that they follow from. Any other field is part of the digest.
_WITHOUT_PRICES_AND_STOCK: dict[str, Any] = dict.fromkeys(
    (
        *("price", "regular_price", "sale_price", "on_sale", "purchasable"),
        *("date_on_sale_from", "date_on_sale_from_gmt", "date_on_sale_to", "date_on_sale_to_gmt"),
        *("manage_stock", "stock_quantity", "stock_status", "backorders", "backorders_allowed", "backordered"),
    )
)
_LENGTH = 16
_encode = msgspec.json.Encoder().encode


class Digests:
    """Works out the digests of one collection's products, under one mirror's settings."""

    def __init__(self, mirror: MirrorSettings, collection: str) -> None:
        self._settings = f"{mirror.signature(collection)} {mirror.number_settings}"

    def of(self, records: Iterable[Record], revisits: Iterable[Revisit]) -> dict[int, str]:
        """Returns a digest for each of these products, by ID. A group gets none, as it depends on its members."""
        noted = defaultdict(set)
        for revisit in revisits:
            noted[revisit.record_id].add(repr(revisit))
        return {
            record.id: self._digest(record, sorted(noted.get(record.id, ())))
            for record in records
            if isinstance(record, Product) and record.type != "grouped"
        }

    def _digest(self, product: Product, revisits: list[str]) -> str:
        variations = [replace(one, **_WITHOUT_PRICES_AND_STOCK) for one in product.variations]
        rest = replace(product, variations=variations, **_WITHOUT_PRICES_AND_STOCK)
        return hashlib.sha256(_encode((self._settings, revisits, rest))).hexdigest()[:_LENGTH]


def storing_digests(plan: Plan[PostChange], digests: Mapping[int, str]) -> Plan[PostChange]:
    """Returns a plan that runs the given one, and then puts each record's digest on its post."""

    async def storing_plan(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        posts = await plan(batch, changes)
        if not batch.schema.allows_narrow:  # Through REST a write can break off in the middle, after its digest.
            return posts
        # A post that succeeds a retired one may lack its images until it is written again.
        unfinished = set(batch.successors.values())
        for post, change in zip(posts, changes, strict=True):
            if post and change.source_key and post not in unfinished:
                tie(post, proof_of(post), digests.get(int(change.source_key.value), ""))
        return posts

    return storing_plan
