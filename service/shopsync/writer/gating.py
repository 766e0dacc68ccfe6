"""Shows each batch of changes to the gate, and removes from the batch the products that must wait.

The gate limits bulk damage. A harm is one kind of damage, such as selling out, and a proposal describes one post's
change to the gate. A screening is one run's dealings with a gate. An item is one unit of the caller's input, such as a
row of a file.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

import msgspec

from shopsync.runs.gate.leaps import Leap
from shopsync.runs.gate.limits import Harm, Size
from shopsync.runs.gate.prices import HistoryRow
from shopsync.runs.gate.screening import Clearance, Proposal, Screening
from shopsync.runs.run import Difference
from shopsync.settings.values import short_digest
from shopsync.writer import journal
from shopsync.writer.batch import Batch
from shopsync.writer.changes import Fate, WriteResult
from shopsync.writer.harms import EXPOSING_HARMS, exposure, proposal_for
from shopsync.writer.posts import SitePost
from shopsync.writer.values import STOCK_KEYS

Item = TypeVar("Item")

# Every purchase changes these fields, so a hold that depended on them could never be approved in a busy shop.
_MOVED_BY_SALES = frozenset((*STOCK_KEYS, "product_visibility"))
_CODES = ("_sku", "_global_unique_id")


class Doubt(NamedTuple):
    """A caller's request that changes wait at the gate, even if the writer finds no harm in them."""

    # The harm is OVERWRITE to doubt only changes to posts that exist, or else one such as DOUBTED to doubt any.
    harm: Harm
    # An approval is valid only for this value. By default, that is a hash of the differences.
    value: str | None = None
    # These are the items in doubt. By default, all are.
    items: Container[int] | None = None


@dataclass(frozen=True)
class Gating(Generic[Item]):
    """The settings that say how the gate checks the items of one call to the writer."""

    screening: Screening
    # This gives the number by which the gate knows an item. By default, that is its post's ID.
    item_of: Callable[[Item], int] | None = None
    doubt: Doubt | None = None
    # This is set if the items are only the harmless parts of changes that wait.
    is_part: bool = False
    # This is a further doubt, with another harm.
    second_doubt: Doubt | None = None


@dataclass
class Screened:
    """The gate's answer for one batch."""

    clearance: Clearance
    proposals: dict[SitePost, Proposal]
    # This has the results of waiting items, by position in the batch. A result has no harms if its item waits only
    # because it shares a product with a harmful item.
    waiting: dict[int, WriteResult] = field(default_factory=dict)
    # This is set if a waiting item may have affected other posts or terms, so the batch must be redone without it.
    may_leave_traces: bool = False

    def history_after(self, posts: Collection[SitePost]) -> list[HistoryRow]:
        """Returns the rows that tell the gate that the prices of these posts have been written."""
        written = []
        for post in posts:
            if proposal := self.proposals.get(post):
                proposal.id = post.id  # A new post has its ID only now.
                written.append(proposal)
        return self.clearance.history_after(written)

    def leaps_among(self, posts: Collection[SitePost]) -> list[Leap]:
        """Returns the tenfold changes among the prices of these written posts."""
        priced = (post for post in posts if post in self.proposals and not post.is_new)
        leaps = (self.clearance.leap_of(self.proposals[post], post.columns["post_title"]) for post in priced)
        return list(filter(None, leaps))


def sizes_of(screening: Screening, target: int) -> dict[Harm, Size]:
    """Returns, for each harm, the two totals against which the gate measures it.

    One is `target`, the site's number of products and variations. The other is how many of the input's posts could
    suffer that harm. Call this only after the whole input has been screened.
    """
    return {harm: Size(target, len(screening.exposed[harm])) for harm in screening.gate.limits.by_harm}


async def screen(batch: Batch, gating: Gating[Item], items: Sequence[Item], targets: list[SitePost | None]) -> Screened:
    """Shows the gate what a batch would do, and reverts in memory each product that has to wait.

    Call it when the batch has been changed in memory. `targets` has the post of each item.
    """
    numbers = list(map(gating.item_of, items)) if gating.item_of else [post.id if post else 0 for post in targets]
    item_of = _items_by_post(batch, targets, numbers)
    proposals = {
        post: proposal
        for post, item in item_of.items()
        if (post.is_merchandise or post.is_removed) and (proposal := proposal_for(batch, post, item))
    }
    _note_exposed(gating.screening, batch)
    describe = _describer(batch, item_of)
    every = [proposal for post, proposal in proposals.items() if not post.is_new]
    for doubt in filter(None, (gating.doubt, gating.second_doubt)):
        every += _doubted(doubt, dict(zip(numbers, targets, strict=True)), describe)
    looked_at = {*numbers, *(proposal.item for proposal in every)} - {0}
    screened = Screened(await gating.screening.propose(every, looked_at, describe, is_part=gating.is_part), proposals)
    if harms := screened.clearance.waiting:
        heads = {post.head for post, item in item_of.items() if item in harms}
        for position, (post, item) in enumerate(zip(targets, numbers, strict=True)):
            if post and post.head in heads:
                screened.waiting[position] = WriteResult(Fate.WAITING, post.id, harms=frozenset(harms.get(item, ())))
        screened.may_leave_traces = _may_leave_traces(batch, heads)
        batch.put_back(heads)
    return screened


def _may_leave_traces(batch: Batch, heads: set[SitePost]) -> bool:
    """Whether reverting these products may leave some of their effects in the batch.

    Examples are a new category, a SKU that was freed for another product, and a price that a grouped product has
    copied.
    """
    return (
        bool(batch.terms.changed or batch.former_attributes)
        or any(product.product_type == "grouped" for product in batch.named_products)
        or any(post.changes(key) for post in batch.wide_posts if post.head in heads for key in _CODES)
    )


def _items_by_post(batch: Batch, targets: list[SitePost | None], numbers: list[int]) -> dict[SitePost, int]:
    """Maps each post to its item's number. A post with no item of its own gets the first item of its product."""
    named: dict[SitePost, int] = {}
    of_product: dict[SitePost, int] = {}
    for post, number in zip(targets, numbers, strict=True):
        if post:
            named.setdefault(post, number)
            of_product.setdefault(post.head, number)
    # A post is retired only if its successor is written.
    of_product |= {retired: of_product[successor] for retired, successor in batch.successors.items()}
    return {post: named.get(post) or of_product.get(post.head, post.head.id) for post in batch.all_posts}


def _note_exposed(screening: Screening, batch: Batch) -> None:
    """Tells the screening which of the items' posts could suffer each harm: those priced, in stock, or published."""
    named = [post for post in batch.posts.by_id.values() if post.is_named and post.is_merchandise]
    ids = [post.id for post in named]
    exposures = [exposure(post.stored_meta, post.stored_lists, post.stored_columns) for post in named]
    for at, harm in enumerate(EXPOSING_HARMS):
        screening.exposed[harm].update(compress(ids, map(itemgetter(at), exposures)))


def _describer(batch: Batch, item_of: dict[SitePost, int]) -> Callable[[int], list[Difference]]:
    """Returns a function that lists the fields that an item changes. Each list is computed on first use."""

    @cache
    def posts_by_item() -> dict[int, list[SitePost]]:
        found = defaultdict(list)
        for post, item in item_of.items():
            found[item].append(post)
        return found

    @cache
    def describe(item: int) -> list[Difference]:
        changed = (post for post in posts_by_item()[item] if post.differs)
        revisions = (journal.revision_of_post(post, batch.source_meta_keys, details_new=True) for post in changed)
        return [difference for revision in revisions for difference in revision.differences()]

    return describe


def _doubted(
    doubt: Doubt, targets: dict[int, SitePost | None], describe: Callable[[int], list[Difference]]
) -> list[Proposal]:
    """Returns a proposal for each item that `doubt` covers and that would change something."""
    proposals = []
    for item, post in targets.items():
        if not post or (doubt.items is not None and item not in doubt.items):
            continue
        if (doubt.harm is Harm.OVERWRITE and post.is_new) or not (differences := describe(item)):
            continue
        value = doubt.value
        if value is None:
            lasting = sorted(msgspec.json.encode(one) for one in differences if one.field not in _MOVED_BY_SALES)
            value = short_digest(b"".join(lasting).decode())
        proposals.append(Proposal(item, item, {doubt.harm: value}))
    return proposals
