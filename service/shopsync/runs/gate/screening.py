"""Takes one run's changes through a gate, the check that stops bulk changes which look like an accident.

The run proposes its changes and writes the harmless ones at once. A change that would do a harm, such as selling a
product out, is stored as a suspect and waits. The run then has the suspects judged, proposes them again, and writes
those that passed. Closing the screening puts the rest in a hold, where they stay until a person approves them.

An item is what the run proposes as a whole, such as a product with its variations. The target is the site, marketplace
or feed being changed. A whole pass is a run that proposes every change that its job wants.
"""

import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from msgspec import Struct
from pyroaring import BitMap64
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.logs import log
from shopsync.runs.gate.gate import Gate, OnRelease
from shopsync.runs.gate.holds import Hold, end_hold, hold_of, put_hold
from shopsync.runs.gate.judgement import Judgement
from shopsync.runs.gate.leaps import Leap, LeapAlerts, leaping_amounts
from shopsync.runs.gate.limits import HANDFUL, Harm, Size, Swing
from shopsync.runs.gate.prices import HistoryRow, PriceHistory, PriceMove, save_history
from shopsync.runs.gate.suspects import WAITING, Suspect, SuspectCount, Suspects, SuspectState, pack
from shopsync.runs.lease import Lease
from shopsync.runs.run import MAX_LISTED_DIFFERENCES, SUPERSEDED, Difference, RunState
from shopsync.store.clock import trusted_time

# A callback that lists all that would change about an item.
Describe = Callable[[int], list[Difference]]
# A callback that makes a held run for a hold that no run has found. It is given the hold's items and reason.
MakeRun = Callable[[AsyncConnection, list[int], str], Awaitable[int]]

_UNCOUNTED = (Harm.OTHER_PRICE, Harm.DOUBTED)
# A shorter gap in time is believed, as between the runs of a monthly import. A longer one means a wrong clock.
_LONGEST_PAUSE_SECONDS = 100 * 86400


class Proposal(Struct, gc=False):
    """A change that a caller wants to make to one post or record on the target, with the harms that it would do."""

    id: int
    # What the caller proposes again if this has to wait, such as the record that a variation belongs to.
    item: int
    # The harms, each with a value that tells this change from another of its kind. The gate works out those of `price`.
    harms: dict[Harm, str] = {}
    price: PriceMove | None = None
    # The harms that the change takes back, as a restock does. They no longer count towards the day's limit.
    mends: tuple[Harm, ...] = ()


@dataclass
class Clearance:
    """The gate's answer to a batch of proposals. Every item that is not in `waiting` may be written."""

    history: PriceHistory
    # The items that must wait, each with the harms that it waits for.
    waiting: dict[int, set[Harm]] = field(default_factory=dict)
    # The IDs whose new price a person has approved.
    approved: set[int] = field(default_factory=set)
    # The IDs whose new price is suspect. Unless it waits, it has passed or was approved.
    suspect_prices: set[int] = field(default_factory=set)

    def leap_of(self, written: Proposal, name: str = "") -> Leap | None:
        """Describes a written price if it has moved tenfold."""
        if not (written.price and (amounts := leaping_amounts(written.price))):
            return None
        return Leap(written.id, name, amounts, written.id in self.suspect_prices and written.id not in self.approved)

    def history_after(self, written: Iterable[Proposal]) -> list[HistoryRow]:
        """Returns the rows that add the written prices to the target's price history."""
        return self.history.rows_after({one.id: one.price for one in written if one.price}, self.approved)


class Screening:
    """One run's use of a gate: `propose` the changes, `judge` them, `propose` those that waited, and `close`."""

    def __init__(
        self,
        gate: Gate,
        lease: Lease | None,
        *,
        is_whole: bool = False,
        connection: AsyncConnection | None = None,
        prices_go_together: bool = False,
    ) -> None:
        """Starts a screening. `is_whole` means a whole pass, so waiting suspects that it does not propose are dropped.

        With `connection`, everything happens in the caller's transaction. With `prices_go_together`, once too many
        prices are suspect, the run's ordinary price changes wait too.
        """
        self.gate = gate
        self.is_whole = is_whole
        self._lease = lease
        self._connection = connection
        self._is_dry = bool(lease and lease.is_dry)
        self._limits = gate.limits.by_harm
        self._leap_alerts = LeapAlerts(gate, lease) if lease else None
        # A partial run looks only at what webhooks named. It neither ends a hold on what is left, nor takes one over.
        self.is_partial = bool(lease and lease.trigger.is_partial and not is_whole)
        self._prices_go_together = prices_go_together
        # IDs by harm: those that the input could have harmed, and those that it would.
        self.exposed: defaultdict[Harm, BitMap64] = defaultdict(BitMap64)
        self.found: defaultdict[Harm, BitMap64] = defaultdict(BitMap64)
        # Which way each suspect price moves, by ID. Those that were passed or approved earlier are left out.
        self._swings: dict[int, Swing] = {}
        # The items that this screening has found waiting, by harm, and those that it has found approved.
        self._waiting: defaultdict[Harm, BitMap64] = defaultdict(BitMap64)
        self._approved = BitMap64()
        self._writes_approved_prices = False
        # Whether any proposal so far is suspect, or affects a suspect that is stored.
        self.is_touched = False
        # The harms that are held, with the reasons. It is None until `judge` has run.
        self._refusals: dict[Harm, str] | None = None

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[AsyncConnection]:
        if self._connection:
            yield self._connection
        else:
            async with self.gate.store.read() as connection:
                yield connection

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[AsyncConnection]:
        async with self.gate.locked(self._connection) as connection:
            if self._lease:
                await self._lease.check(connection)
            yield connection

    async def propose(
        self, proposals: Sequence[Proposal], looked_at: Collection[int], describe: Describe, *, is_part: bool = False
    ) -> Clearance:
        """Checks some changes, stores the suspect ones, and returns which items must wait.

        `looked_at` has the proposals' items, and any other items that turned out to need no change. With `is_part`, the
        proposals are only the harmless parts of items that already wait, so those items' suspects are kept.
        """
        clearance = Clearance(PriceHistory(self.gate.target, self.gate.limits))
        async with self._reading() as connection:
            if priced := [one.id for one in proposals if one.price]:
                await clearance.history.load(connection, priced)
            known = await Suspects(connection, self.gate.name).of_items(looked_at)
        found, mended = self._find_harms(proposals, clearance.history)
        self.is_touched |= bool(found)
        clearance.suspect_prices = {id_ for harm, id_ in found if harm is Harm.PRICE}
        if self._is_dry or not (found or known):
            return clearance
        if not found and all(one.state == SuspectState.PASSED and key not in mended for key, one in known.items()):
            return clearance
        self.is_touched = True
        async with self._writing() as connection:
            suspects = Suspects(connection, self.gate.name)
            known = await suspects.of_items(looked_at)
            await suspects.put(self._decide_what_waits(found, known, clearance, describe, is_part=is_part))
            # A change that waits is not written, so the harm that it would take back still counts.
            unwritten = {one.id for one in proposals if one.item in clearance.waiting}
            mended = {(harm, id_) for harm, id_ in mended if id_ not in unwritten}
            rest = [(key, one) for key, one in known.items() if key not in found and not is_part]
            self._approved.update(one.item for _, one in rest if one.state == SuspectState.APPROVED)
            await suspects.delete([one for key, one in rest if one.state in WAITING or key in mended])
        return clearance

    async def note_written(self, clearance: Clearance, written: Sequence[Proposal]) -> None:
        """Adds written prices to the price history, in a transaction of its own."""
        if not self._is_dry and any(one.price for one in written):
            async with self._writing() as connection:
                await save_history(connection, clearance.history_after(written))
                await self.report_leaps(connection, filter(None, map(clearance.leap_of, written)))

    async def report_leaps(self, connection: AsyncConnection, leaps: Iterable[Leap]) -> None:
        if self._leap_alerts:
            await self._leap_alerts.save(connection, leaps)

    async def forget(self, items: Collection[int]) -> None:
        """Drops the waiting suspects of items that need no change after all."""
        if items:
            await self.propose([], items, lambda _: [])

    async def revoke_passes(self, harm: Harm, items: BitMap64) -> None:
        """Drops the passed suspects of items that the caller has not written after all, so that they wait again."""
        if items:
            async with self._writing() as connection:
                await Suspects(connection, self.gate.name).delete_all([SuspectState.PASSED], [harm], items)

    def _find_harms(
        self, proposals: Sequence[Proposal], history: PriceHistory
    ) -> tuple[dict[tuple[Harm, int], tuple[int, str]], set[tuple[Harm, int]]]:
        """Returns the harms that the proposals would do, and the earlier harms that they would undo.

        Each is identified by (harm, ID). The first result maps that to the proposal's item and new value.
        """
        found: dict[tuple[Harm, int], tuple[int, str]] = {}
        mended, ordinary = set(), []
        for one in proposals:
            for harm, value in one.harms.items():
                if harm in self._limits or harm in _UNCOUNTED:
                    found[harm, one.id] = one.item, value
            for harm in one.mends:
                mended.add((harm, one.id))
            if one.price and Harm.PRICE in self._limits and history.is_suspect(one.id, one.price):
                found[Harm.PRICE, one.id] = one.item, str(tuple(one.price.after))
                self._swings[one.id] = history.swing(one.id, one.price)
            elif one.price:
                mended.add((Harm.PRICE, one.id))
                ordinary.append((one.id, one.item, one.price.after))
        for harm, id_ in found:
            self.found[harm].add(id_)
        if self._do_all_prices_wait():
            found |= {(Harm.OTHER_PRICE, id_): (item, str(tuple(price))) for id_, item, price in ordinary}
        return found, mended

    def _do_all_prices_wait(self) -> bool:
        """Whether so many prices are suspect that the run's ordinary price changes must wait too."""
        if not self._prices_go_together:
            return False
        if self._refusals is not None:
            return Harm.PRICE in self._refusals
        return self._limits[Harm.PRICE].is_exceeded(len(self.found[Harm.PRICE]), len(self.exposed[Harm.PRICE]))

    def _decide_what_waits(
        self,
        found: Mapping[tuple[Harm, int], tuple[int, str]],
        known: Mapping[tuple[str, int], Suspect],
        clearance: Clearance,
        describe: Describe,
        *,
        is_part: bool,
    ) -> list[Suspect]:
        """Marks each harmful change as waiting, unless it passed or was approved. Returns the suspects to store."""
        rows, now = [], time.time()
        for (harm, id_), (item, value) in found.items():
            earlier = known.get((harm, id_))
            is_same = earlier and earlier.value in (value, None)
            if earlier and is_same and earlier.state not in WAITING:
                if harm is Harm.PRICE:
                    self._swings.pop(id_, None)
                if earlier.state == SuspectState.APPROVED:
                    self._approved.add(item)
                    if harm is Harm.PRICE:
                        self._writes_approved_prices = True
                        clearance.approved.add(id_)
                continue
            harms = clearance.waiting.setdefault(item, set())
            differences = None if harm in harms else pack(describe(item))
            harms.add(harm)
            self._waiting[harm].add(item)
            if not (earlier and is_same):
                size = earlier.size if earlier else None
                rows.append(Suspect(harm, id_, item, value, SuspectState.NEW, size, now, differences))
            elif not is_part and (earlier.value, earlier.differences) != (value, differences):
                rows.append(earlier._replace(value=value, noted_at=now, differences=differences))
        return rows

    async def needs_whole_pass(self) -> bool:
        """Whether to make a whole pass before judging, because the new suspects may be the first of many.

        Otherwise an accident that arrives one webhook at a time would pass change by change, until the limit is
        reached.
        """
        if self.is_whole or self._is_dry or not self.is_touched:
            return False
        async with self._reading() as connection:
            counts = await Suspects(connection, self.gate.name).counts()
        may_be_many = any(count.new > (0 if harm is Harm.PRICE else HANDFUL) for harm, count in counts.items())
        return may_be_many and not any(count.held for count in counts.values())

    async def judge(
        self, sizes: Mapping[Harm, Size], objections: Mapping[Harm, str] = {}, *, on_release: OnRelease | None = None
    ) -> set[Harm]:
        """Decides for each harm whether all its waiting changes pass or all are held. Returns the harms that are held.

        `objections` are the caller's own reasons to hold a harm's changes, however few they are.
        """
        self._refusals = refusals = {harm: reason for harm, reason in objections.items() if harm in _UNCOUNTED}
        swings = Counter(self._swings.values())
        judgement = Judgement(
            self.gate.limits, sizes, objections, self.is_partial, self._writes_approved_prices, swings
        )
        if self._is_dry:
            await self._note_what_would_be_held(judgement)
            return set()
        clock_leap = time.time() - await trusted_time(self.gate.store)
        async with self._writing() as connection:
            suspects = Suspects(connection, self.gate.name, clock_leap if clock_leap > _LONGEST_PAUSE_SECONDS else 0)
            await suspects.delete_expired()
            await self._drop_what_was_not_found(suspects, self._limits)
            for harm, count in (await suspects.counts()).items():
                if harm in _UNCOUNTED or not (count.new or count.held):
                    continue
                if refusal := judgement.refusal(harm, count):
                    refusals[harm] = refusal
                    await suspects.update(WAITING, [harm], size=judgement.baseline(harm, count))
                    continue
                if on_release:
                    await on_release(connection, await suspects.items(WAITING, [harm]))
                # This is not the baseline, or one removal a day would carry a small shop's size forward for ever.
                size = judgement.size(harm, count)
                await suspects.update(WAITING, [harm], state=SuspectState.PASSED, size=size, noted_at=time.time())
        if Harm.PRICE in refusals and self._prices_go_together:
            refusals.setdefault(Harm.OTHER_PRICE, "")
        return set(refusals)

    def reason_for_prices(self, count: int, size: int) -> str:
        """Words a caller's own objection to `count` suspect prices among `size`."""
        swings = Counter(self._swings.values())
        is_known = len(swings) == 1 or swings.total() == count
        return self._limits[Harm.PRICE].about(swings if is_known else {}).reason(count, 0, size)

    async def judge_at_once(
        self,
        proposals: Sequence[Proposal],
        describe: Describe,
        sizes: Mapping[Harm, Size],
        objections: Mapping[Harm, str] = {},
    ) -> Clearance:
        """Proposes and judges in one call, for a caller with a single batch. Items left in `waiting` are held."""
        items = [one.item for one in proposals]
        clearance = await self.propose(proposals, items, describe)
        held = await self.judge(sizes, objections)
        clearance.waiting = {item: harms for item, harms in clearance.waiting.items() if harms & held}
        return clearance

    async def _note_what_would_be_held(self, judgement: Judgement) -> None:
        """Notes in a dry run's report why a real run would be held. Nothing is actually held."""
        async with self._reading() as connection:
            counts = await Suspects(connection, self.gate.name).counts()
        reasons = [judgement.objections.get(Harm.DOUBTED)]
        for harm, ids in self.found.items():
            if ids and harm in self._limits:
                count = SuspectCount(len(ids), passed=counts[harm].passed)
                reasons.append(judgement.refusal(harm, count))
        assert self._lease
        self._lease.progress.notes += [f"it would be held: {reason}" for reason in dict.fromkeys(reasons) if reason]

    def hold_too(self, harm: Harm, reason: str) -> None:
        """Holds all changes proposed with `harm`, which must be OTHER_PRICE or DOUBTED. Call this after `judge`."""
        assert self._refusals is not None
        self._refusals.setdefault(harm, reason)

    async def _drop_what_was_not_found(self, suspects: Suspects, harms: Iterable[Harm]) -> None:
        """After a whole pass, deletes the waiting suspects that the job no longer proposes."""
        if self.is_whole and await suspects.exist(*WAITING):
            for harm in harms:
                gone = await suspects.items(WAITING, [harm]) - self._waiting[harm]
                await suspects.delete_all(WAITING, [harm], gone)

    async def close(self, make_run: MakeRun | None = None) -> int:
        """Creates, updates or ends the gate's hold, and returns how many items are held in this screening's run.

        Call this after writing all the changes that passed.
        """
        if self._is_dry:
            return 0
        refusals = self._refusals or {}
        async with self._writing() as connection:
            suspects, earlier = Suspects(connection, self.gate.name), await hold_of(connection, self.gate.name)
            # An approval serves once, or the same mistake could come again after its undo.
            await suspects.delete_all([SuspectState.APPROVED], None, self._approved)
            await self._drop_what_was_not_found(suspects, _UNCOUNTED)
            await suspects.delete_all(WAITING, [harm for harm in _UNCOUNTED if harm not in refusals])
            has_grown = bool(await suspects.update([SuspectState.NEW], refusals, state=SuspectState.HELD))
            items, counts = list(await suspects.items([SuspectState.HELD])), await suspects.counts()
            if earlier and not items:
                by = f"run {self._lease.run_id}" if self._lease else "a later look"
                message = f"{SUPERSEDED} by {by}, which found nothing to hold"
                await end_hold(connection, earlier, RunState.CANCELLED, message)
            reasons = dict.fromkeys(why for harm, why in refusals.items() if why and counts[harm].held)
            if not reasons:
                return 0
            reason = ": ".join(filter(None, (self.gate.label, "; ".join(reasons))))
            has_seen_no_held_price = Harm.PRICE in refusals and not self._swings
            if earlier and has_seen_no_held_price and not has_grown and items == earlier.items:
                reason = earlier.reason  # that run saw which way the prices move, and this one has not
            if self._lease and (has_grown or not self.is_partial):
                run_id = self._lease.run_id
                _show(self._lease, await suspects.differences(items[:MAX_LISTED_DIFFERENCES]))
            elif make_run and not self._lease and (has_grown or not earlier):
                run_id = await make_run(connection, items, reason)
            elif earlier:
                run_id = earlier.run_id
            else:
                return 0  # a person has rejected the hold, and only a run that sees everything may renew it
            # An earlier run can still be approved as long as it has shown all that is held.
            found_by = list(dict.fromkeys([*earlier.found_by, run_id])) if earlier and not has_grown else [run_id]
            await put_hold(connection, hold := Hold(self.gate.name, run_id, found_by, items, reason), earlier)
        if has_grown:
            log.warning("record.held", gate=hold.gate, ids=hold.ids, reason=reason, run=run_id)
        return len(items) if self._lease and self._lease.run_id == run_id else 0


def _show(lease: Lease, differences: list[Difference]) -> None:
    """Adds field changes to a run's report, unless they are listed already: several screenings may report one hold."""
    lease.progress.add_differences([one for one in differences if one.abridged() not in lease.progress.differences])
