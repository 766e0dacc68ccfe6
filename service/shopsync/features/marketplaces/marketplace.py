"""Runs one marketplace's job: reads its listings, works out what they should be, and sends the difference.

The *channel* is the marketplace's API. A *check* reads the listings from it, and corrects those that shopsync has
stored. A *whole pass* covers every product. The *gate* judges bulk changes, and holds risky ones for approval.
"""

import asyncio
import time
from datetime import UTC, datetime

from msgspec.structs import replace
from sqlalchemy import func, select

from shopsync.catalogue.push import Backlog
from shopsync.core.errors import UnavailableError
from shopsync.features.marketplaces import drift, listing
from shopsync.features.marketplaces.candidates import Appraiser
from shopsync.features.marketplaces.channel import open_channel
from shopsync.features.marketplaces.deriver import Deriver
from shopsync.features.marketplaces.facts import CHECK, FORCE, SAVED_STATE_PREFIX, MarketplaceFacts
from shopsync.features.marketplaces.forcing import Forcing
from shopsync.features.marketplaces.late_calls import LateCalls
from shopsync.features.marketplaces.sales import SaleRecorder, WaitingSales
from shopsync.features.marketplaces.saved_products import SavedProducts
from shopsync.features.marketplaces.sender import Sender
from shopsync.features.marketplaces.sold_out import SoldOut
from shopsync.features.marketplaces.stored_listings import AT_ONCE, StoredListings
from shopsync.features.marketplaces.survey import ListingSurvey
from shopsync.features.marketplaces.unbooked import UnbookedSales
from shopsync.framework.parts import Parts
from shopsync.pricing.inputs import read_options
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm, Limit, Limits, Swing
from shopsync.runs.gate.screening import Screening
from shopsync.runs.job import Job, next_tick
from shopsync.runs.lease import Lease
from shopsync.settings import PRODUCTS
from shopsync.settings.marketplaces import DropGuard
from shopsync.stock.sales import BOOKING, Sales
from shopsync.store.findings import Finding, Kind, destination_subject, replace_findings
from shopsync.store.saved_state import SavedState
from shopsync.store.tables import collections, entries
from shopsync.wordpress.units import PriceBasis

_FIRST_RETRY_SECONDS = 5
# Past this many changes on the feed, reading everything is as quick.
_MOST_BY_ID = 10_000
# A step sends for about this long, and the next first looks for more urgent changes.
_SENDING_SECONDS = 1
_BEGUN = "begun"


def _limits(guard: DropGuard, cap_percent: float) -> Limits:
    """Returns the gate's limits for a marketplace.

    A `drop_percent` of 75 leaves a quarter of the price, so the gate counts a move by a factor of 4 either way: from
    100 to 25, or from 100 to 400. The factor for a rise is at least 2: with a `drop_percent` of 20, it counts moves
    from 100 to 80 and from 100 to 200. Ending a listing can't be undone and may cost a fee, so it counts as a removal
    whatever its cause.
    """
    fall = float(100 / (100 - guard.drop_percent))
    rise = max(fall, 2)
    drop, far = f"listings would drop in price by {guard.drop_percent:f}% or more", f"by a factor of {rise:g}"
    by_swing = {Swing.FALL: drop, Swing.RISE: f"listings would rise in price {far} or more"}
    prices = Limit(f"{drop}, or rise {far}", guard.percent, most=guard.count, what_by_swing=by_swing)
    return Limits({Harm.PRICE: prices, Harm.REMOVAL: Limit("listings would go off sale", cap_percent)}, fall, rise)


class MarketplaceJob:
    """The job `push:NAME` of a marketplace, which keeps its listings in step with the shop."""

    def __init__(self, parts: Parts, name: str) -> None:
        settings, store = parts.settings, parts.store
        self.name = name
        self._parts = parts
        self._settings = settings
        self._own = own = settings.marketplaces[name]
        self._store = store
        self._tables = parts.tables
        self._rates = parts.rates
        self.channel = open_channel(name, own, store)
        self.saved = SavedProducts(store, self.channel.identity)
        self._sales = Sales(store)
        self._recorder = SaleRecorder(self._sales, name, self.saved)
        recorder = self._recorder if own.book_sales else None
        self.unbooked = UnbookedSales(store, name)
        self.listings = StoredListings(store, self.channel.identity, self.channel.carried, self.unbooked, recorder)
        self.forcing = Forcing(store, self.channel, self.listings)
        self._late_calls = LateCalls(store, self.channel.identity, self.listings)
        self._sender = Sender(self.channel, self.listings, self._late_calls)
        sync, job_name = settings.sync, f"push:{name}"
        retry_seconds, inputs = min(sync.retry_seconds, _FIRST_RETRY_SECONDS), settings.digest_of("pricing", "rates")
        inputs += own.model_dump_json()
        self.job = Job(
            job_name,
            self.step,
            own.schedule,
            sync.time_zone,
            retry_seconds,
            inputs,
            self._has_work,
            True,
            title=f"Sending to {name}",
        )
        self.facts = SavedState(store, SAVED_STATE_PREFIX + self.channel.identity, MarketplaceFacts())
        limits = _limits(own.guard, sync.removal_cap_percent)
        self.gate = Gate(store, job_name, name, limits, target=self.channel.identity)

    async def _last_change(self) -> int:
        (row,) = await self._store.rows(select(collections.c.last_change).where(collections.c.name == PRODUCTS))
        return int(row.last_change)

    def is_check_due(self, facts: MarketplaceFacts) -> bool:
        own, sync = self._own, self._settings.sync
        if facts.check_fault and facts.check_at:
            return facts.check_at <= time.time()
        if own.book_sales != facts.books_sales:
            return True
        usual_schedule = own.schedule if own.book_sales else sync.reconcile_schedule
        due_at = next_tick(own.check_schedule or usual_schedule, sync.time_zone, facts.checked_at)
        return not facts.checked_at or min(due_at, facts.check_at or due_at) <= time.time()

    async def _has_work(self) -> bool:
        await self._late_calls.save()
        facts = await self.facts.load()
        is_behind = (facts.cursor, facts.rates) != (await self._last_change(), await self._rates.signature())
        is_due = is_behind or self.is_check_due(facts) or await self.saved.has_due()
        return is_due or bool(await self._sender.open_lanes()) or await self._late_calls.exist()

    async def backlog(self) -> Backlog:
        waiting, since = await self.listings.backlog()
        unseen = (entries.c.collection == PRODUCTS) & (entries.c.change_number > (await self.facts.load()).cursor)
        query = select(func.count(), func.min(entries.c.changed_at)).where(unseen)
        ((count, changed_at),) = await self._store.rows(query)
        oldest = min(filter(None, (since, changed_at)), default=time.time())
        return Backlog(waiting + count, round(time.time() - oldest, 1))

    async def _save_facts(self, lease: Lease, facts: MarketplaceFacts, **news: object) -> MarketplaceFacts:
        facts = replace(facts, **news)
        async with lease.fenced() as connection:
            await self.facts.put(connection, facts)
        return facts

    async def step(self, lease: Lease) -> bool:
        """Does one step of a run: checks the channel if that is due, works out the changes, and sends for a second.

        Returns whether more can be sent now.
        """
        facts = await self.facts.load()
        if self._own.book_sales and (mark := await self.listings.store_mark()) != facts.store_mark:
            # The store is restored. What the counts have fallen by since its backup may be booked already.
            await self.listings.distrust_counts(lease)
            facts = await self._save_facts(lease, facts, store_mark=mark, books_sales=False)
        if lease.checkpoint != _BEGUN:
            facts = await self._begin(lease, facts)
        if self.is_check_due(facts):
            facts = await self._check(lease, facts)
        self._pass_sales_on()
        saved = await self.saved.waiting()
        facts = await self._derive(lease, facts, saved.ids)
        await self.saved.forget(saved)
        self.channel.basis = PriceBasis(facts.currency, facts.net_prices)
        await self._late_calls.mark_unsure(lease)
        lease.progress.total = lease.progress.done + (await self.listings.backlog())[0]
        until = time.monotonic() + _SENDING_SECONDS
        try:
            while (lanes := await self._sender.open_lanes()) and time.monotonic() < until:
                for lane in lanes:
                    await self._sender.send_some(lease, lane)
                    await lease.save(_BEGUN)
                if self._pass_sales_on():
                    break  # The next step first works out what those listings have left.
        finally:
            if self._sender.wants_check and not facts.check_at:
                facts = await self._save_facts(lease, facts, check_at=time.time() + listing.LAG_SECONDS)
            self._sender.wants_check = False
        await lease.save(_BEGUN)
        if lanes:
            return True
        # A resync's run waits out the rate limit, so that it shows all the work and cancelling it stops the rest.
        # It ends if a person waits at a terminal, or has to approve something. The next run then goes on with it.
        if await self.forcing.is_under_way(facts) and not (lease.trigger.is_attended or await self.gate.hold()):
            await asyncio.sleep(_SENDING_SECONDS)
            return True
        await self._end(lease, facts)
        return False

    def _pass_sales_on(self) -> bool:
        """Wakes the job that books sales if any have been recorded since the last call, and returns whether so."""
        has_recorded, self._recorder.has_recorded = self._recorder.has_recorded, False
        if has_recorded:
            self._parts.wake(BOOKING)
        return has_recorded

    async def _begin(self, lease: Lease, facts: MarketplaceFacts) -> MarketplaceFacts:
        """Starts a run. If it was asked to check or to resend everything, that is saved, in case the run fails."""
        facts = await self.forcing.begin_run(lease, replace(facts, is_given_up=False))
        if lease.checkpoint in (CHECK, FORCE) or (facts.check_fault and lease.trigger.is_attended):
            facts = replace(facts, check_at=time.time())
        facts = await self._save_facts(lease, facts, derived_at=facts.derived_at if lease.trigger.is_partial else 0)
        await lease.save(_BEGUN)
        return facts

    async def _end(self, lease: Lease, facts: MarketplaceFacts) -> None:
        """Ends a run, noting what still waits for the rate limit. A manual run fails if its check failed."""
        if call_times := await self._sender.next_call_times():
            moment = datetime.fromtimestamp(min(call_times.values()), UTC)
            waiting = (await self.listings.backlog())[0]
            lease.progress.notes.append(f"{waiting} wait for the channel's rate limit, until {moment:%H:%M:%S} UTC")
        if facts.forced_run and not await self.forcing.is_under_way(facts):
            await self._save_facts(lease, facts, forced_run=0)
        if facts.check_fault and lease.trigger.is_attended:
            raise UnavailableError(f"changes were sent, but the check failed: {facts.check_fault}")

    async def appraiser(self) -> Appraiser:
        options = await read_options(self._tables)
        facts, money = await self.facts.load(), await self._rates.money(options)
        return Appraiser(self._settings.pricing, self.channel, options, money, facts)

    async def _check(self, lease: Lease, facts: MarketplaceFacts) -> MarketplaceFacts:
        """Corrects the stored listings from the channel. An outage fails the run only if no check has ever worked."""
        started, digits = time.time(), (await self.appraiser()).pricer.digits
        listed = self.channel.listed()
        try:
            async for found in drift.corrections(self.channel, self.listings.pages(), listed, digits):
                await self.listings.save(lease, found.changed, found.gone)
        except UnavailableError as error:
            if not facts.checked_at:
                raise
            # Sending what is sold out must not wait for a check that works.
            check_at = time.time() + listing.LAG_SECONDS
            return await self._save_facts(lease, facts, check_fault=str(error), check_at=check_at)
        news = {"checked_at": started, "check_at": None, "check_fault": "", "lists_everything": listed is None}
        return await self._save_facts(lease, facts, derived_at=0, books_sales=self._own.book_sales, **news)

    async def _derive(self, lease: Lease, facts: MarketplaceFacts, saved: set[int] | None) -> MarketplaceFacts:
        """Works out the listings' wanted values, has the gate judge them, and stores them.

        It covers only the products that have changed on the feed since the last time, and those in `saved`. It covers
        all if `saved` is None, a whole pass is due, or the gate asks for one.
        """
        started, last_change, rates = time.time(), await self._last_change(), await self._rates.signature()
        is_recent, ids = facts.derived_at and started < self.job.next_due(facts.derived_at), None
        if is_recent and saved is not None and facts.rates == rates and facts.cursor <= last_change:
            if facts.cursor == last_change and not saved:
                return facts
            later = (entries.c.collection == PRODUCTS) & (entries.c.change_number > facts.cursor)
            rows = await self._store.rows(select(entries.c.record_id).where(later).limit(_MOST_BY_ID))
            changed = saved.union(row.record_id for row in rows)
            ids = changed if max(len(rows), len(changed)) < _MOST_BY_ID else None
        deriver = await self.deriver(facts)
        facts = replace(facts, currency=deriver.basis.currency, net_prices=deriver.basis.adds_tax)
        with self.survey(lease, is_whole=ids is None) as survey:
            derivations = deriver.of_all(self.listings) if ids is None else deriver.of_some(ids, self.listings)
            async for derivation in derivations:
                await survey.add(derivation)
            if await survey.screening.needs_whole_pass():
                return await self._derive(lease, facts, None)
            if is_judged := ids is None or survey.screening.is_touched:
                await survey.judge(survey.on_sale if ids is None else facts.on_sale)
            for page in survey.changes.pages(AT_ONCE):
                await self.listings.save(lease, page)
        if is_judged:
            lease.progress.of(PRODUCTS).held = await survey.screening.close()
        if ids is not None:
            lease.progress.of(PRODUCTS).checked += survey.linked
            return await self._save_facts(lease, facts, cursor=last_change)
        findings = self.report(lease, survey, deriver.warnings)
        await replace_findings(self._store, destination_subject(self.name), self.job.name, findings)
        if facts.wants_force:
            await self.forcing.flag(lease, is_forced=True)
            facts = replace(facts, forced_at=time.time())
        news = {"cursor": last_change, "derived_at": started, "on_sale": survey.for_sale, "wants_force": False}
        return await self._save_facts(lease, facts, rates=rates, **news)

    def survey(self, lease: Lease, *, is_whole: bool) -> ListingSurvey:
        find_sold_out = SoldOut(self._sales, self._parts.shop_orders, self._own.stock_buffer).among
        return ListingSurvey(Screening(self.gate, lease, is_whole=is_whole), self.channel.carried, find_sold_out)

    async def deriver(self, facts: MarketplaceFacts) -> Deriver:
        appraiser, sales = await self.appraiser(), WaitingSales(await self._sales.waiting(channel=self.name))
        return Deriver(self.channel, self._tables, appraiser, sales, lists_everything=facts.lists_everything)

    def report(self, lease: Lease, survey: ListingSurvey, warnings: list[str]) -> list[Finding]:
        """Puts a whole pass's counts and warnings into its run, and returns the findings for `/status`."""
        lease.progress.notes = [*warnings]
        return [Finding(Kind.PUSH, f"{self.name}: {one}") for one in (*warnings, *survey.report(lease.progress))]
