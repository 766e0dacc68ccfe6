"""Collects the changes to a marketplace's listings from one pass over the products, until the gate has judged them.

The *gate* holds risky bulk changes, such as many price drops, for a person's approval. A `Derivation` has the changes
of one batch, and an `Update` those of one post that the gate must see.
"""

from collections.abc import Awaitable, Callable, Collection
from contextlib import ExitStack

from shopsync.features.marketplaces.derivation import Derivation, ListingTrouble, Update
from shopsync.features.marketplaces.listing import ListingState
from shopsync.runs.gate.limits import Harm, Size
from shopsync.runs.gate.screening import Screening
from shopsync.runs.run import MAX_LISTED_SKIPS, Progress
from shopsync.runs.spool import Spool
from shopsync.settings import PRODUCTS

_AT_ONCE = 5000
# Returns the refs of those listings that sales have emptied.
FindSoldOut = Callable[[list[ListingState]], Awaitable[set[str]]]


class _Troubles:
    """Counts the products or listings that have a problem, and keeps the first few as examples."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[ListingTrouble] = []

    def add(self, trouble: ListingTrouble) -> None:
        self.count += 1
        if self.count <= MAX_LISTED_SKIPS:
            self.first.append(trouble)


class ListingSurvey(ExitStack):
    """Collects one pass's changes and counts, and takes them through the gate.

    The changes wait in temporary files, which leaving the `with` block deletes. After `judge`, `changes` has all the
    states to store.
    """

    def __init__(self, screening: Screening, carried: int, find_sold_out: FindSoldOut) -> None:
        """`carried` is the set of fields that the channel takes."""
        super().__init__()
        self.screening = screening
        self._carried = carried
        self._find_sold_out = find_sold_out
        self.changes = self.enter_context(Spool(ListingState))
        self._waiting = self.enter_context(Spool(Update))
        # How many risky price changes count even on a channel with few listings: all that are not `is_first_rise`.
        self._count_against_a_few = 0
        self.linked = self.on_sale = self.for_sale = self._strays = 0
        self._stuck, self._unlisted = _Troubles(), _Troubles()

    async def add(self, derivation: Derivation) -> None:
        """Adds one batch's derivation, and proposes its updates to the gate."""
        self.changes.add(derivation.other_changes())
        await self._propose(derivation.updates(), derivation.looked_at, is_judged=False)
        self.linked += derivation.linked
        self.on_sale += derivation.on_sale
        self.for_sale += derivation.for_sale
        self._strays += len(derivation.strays)
        for trouble in derivation.troubles:
            if trouble in derivation.unlisted:
                self._unlisted.add(trouble)
            else:
                self._stuck.add(trouble)

    async def judge(self, on_sale: int) -> None:
        """Has the gate judge the updates that were put aside, and adds them to `changes`, less any held fields."""
        limit, objections = self.screening.gate.limits.by_harm[Harm.PRICE], {}
        if self._count_against_a_few <= limit.few and limit.is_majority(self._count_against_a_few, on_sale):
            objections[Harm.PRICE] = self.screening.reason_for_prices(self._count_against_a_few, on_sale)
        await self.screening.judge(dict.fromkeys((Harm.PRICE, Harm.REMOVAL), Size(on_sale)), objections)
        for page in self._waiting.pages(_AT_ONCE):
            await self._propose(page, (), is_judged=True)

    async def _propose(self, updates: list[Update], looked_at: Collection[int], *, is_judged: bool) -> None:
        """Proposes updates to the gate, and adds those that it lets through to `changes`.

        Before `judge`, an update that the gate finds risky is put aside. Afterwards (`is_judged`), it is added without
        the fields that the gate holds.
        """
        sold_out = await self._find_sold_out([state for update in updates for _, state in update.listings])
        by_id, proposals = {one.post_id: one for one in updates}, [one.proposal(sold_out) for one in updates]
        clearance = await self.screening.propose(
            proposals, {*by_id, *looked_at}, lambda post_id: by_id[post_id].differences(self._carried)
        )
        waiting = clearance.waiting
        await self.screening.note_written(clearance, [one for one in proposals if one.id not in waiting])
        if not is_judged:
            priced = (by_id[post_id] for post_id, harms in waiting.items() if Harm.PRICE in harms)
            self._count_against_a_few += sum(not update.is_first_rise for update in priced)
            self._waiting.add([by_id.pop(post_id) for post_id in waiting])
        self.changes.add([one for update in by_id.values() for one in update.changes(waiting.get(update.post_id, ()))])

    def report(self, progress: Progress) -> list[str]:
        """Puts the pass's counts and skipped products into the run's progress, and returns warnings for `/status`."""
        stuck, unlisted, counts = self._stuck, self._unlisted, progress.of(PRODUCTS)
        progress.skips = []
        for trouble in (*stuck.first, *unlisted.first):
            progress.skip(PRODUCTS, trouble.id or 0, trouble.reason)
        counts.checked, counts.skipped = self.linked, stuck.count + unlisted.count
        return [
            *(f"listings that need a look: {stuck.count}, such as {one.id}: {one.reason}" for one in stuck.first[:1]),
            *(f"products with no listing: {unlisted.count}, such as {one.id}" for one in unlisted.first[:1]),
            *([f"listings with no product, which are left alone: {self._strays}"] if self._strays else []),
        ]
