"""Makes the follow-ups that tell the catalogue and the features which of the shop's products a batch has written."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from shopsync.wordpress.products import PRICE_AND_STOCK_KEYS
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.posts import SitePost


class Announcement(Struct):
    """The `details` of such a follow-up: products that one job has written in the same way."""

    job: str
    ids: set[int]
    # If their price or stock was written and otherwise only meta, these are the keys of that meta. Else it is None.
    other_keys: frozenset[str] | None = None


def announcements(job: str, touched: Iterable[SitePost], *, edits_terms: bool) -> list[FollowUp]:
    """Returns the follow-ups for the products among the `touched` posts. A variation stands for its product."""
    keys_by_product = defaultdict[int, set[str]](set)
    changed_otherwise = set()
    for post in touched:
        if not post.is_merchandise:
            continue
        keys = keys_by_product[product_id := post.head.id]
        keys.update(post.changed_keys(), post.changed_lists(), post.new_rows)
        if edits_terms or post.columns != post.stored_columns or post.terms != post.stored_terms:
            changed_otherwise.add(product_id)
    groups = defaultdict[frozenset[str] | None, set[int]](set)
    for product_id, keys in keys_by_product.items():
        is_whole = product_id in changed_otherwise or keys.isdisjoint(PRICE_AND_STOCK_KEYS)
        groups[None if is_whole else frozenset(keys - PRICE_AND_STOCK_KEYS)].add(product_id)
    return [FollowUp(FollowUpKind.ANNOUNCE, Announcement(job, ids, keys)) for keys, ids in groups.items()]
