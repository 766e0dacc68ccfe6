"""Shows what a marketplace's job would send, and which listings are not in step. It changes no listing."""

from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from shopsync.core.advice import Advice, Button
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.features.marketplaces import drift
from shopsync.features.marketplaces.derivation import Derivation, ListingTrouble, revision_of
from shopsync.features.marketplaces.listing import ListingState, in_words
from shopsync.features.marketplaces.marketplace import MarketplaceJob
from shopsync.features.marketplaces.stock import why_not_offered
from shopsync.features.marketplaces.stored_listings import AT_ONCE
from shopsync.runs.lease import Lease
from shopsync.runs.spool import Spool
from shopsync.settings import PRODUCTS
from shopsync.writer import journal


class Preview:
    """Works one marketplace's listings out as its job does, for a dry run, a look-up or `shopsync listings`."""

    def __init__(self, job: MarketplaceJob) -> None:
        self._job = job

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        """Does a dry run, in a single step. It reads from the channel only if a real run would."""
        facts, stored = await self._job.facts.load(), self._job.listings.pages()
        if force or self._job.is_check_due(facts):
            listed, digits = self._job.channel.listed(), (await self._job.appraiser()).pricer.digits
            corrections = drift.corrections(self._job.channel, stored, listed, digits)
            stored = (list(one.by_ref.values()) async for one in corrections)
            facts = replace(facts, lists_everything=listed is None)
        deriver = await self._job.deriver(facts)
        with self._job.survey(lease, is_whole=True) as survey, Spool(ListingState) as waiting:
            async for derivation in deriver.of_all(self._job.listings, stored):
                await survey.add(derivation)
                for urgency, states in self._waiting(derivation, lease.only, force=force).items():
                    waiting.add(states, urgency)
            self._job.report(lease, survey, deriver.warnings)
            await survey.judge(survey.on_sale)
            counts = lease.progress.of(PRODUCTS)
            for page in waiting.pages(AT_ONCE):
                counts.changed += sum(one.wanted.on_sale for one in page)
                await self._show(lease, page)
            counts.taken_off_sale = len(waiting) - counts.changed
        return False

    def _waiting(self, derivation: Derivation, only: frozenset[int], *, force: bool) -> dict[int, list[ListingState]]:
        """Returns the listings that a dry run shows as due to be sent, grouped by `ListingState.urgency`."""
        found = defaultdict(list)
        for one in derivation.result():
            one.forced |= self._job.forcing.fields_of(one) if force else 0
            if one.pending(self._job.channel.carried) and (not only or {one.post_id, one.product_id} & only):
                found[one.urgency].append(one)
        return found

    async def _show(self, lease: Lease, states: list[ListingState]) -> None:
        """Adds these listings' unsent changes to the diff of a dry run."""
        revisions = [revision_of(one, one.pending(self._job.channel.carried)) for one in states]
        lease.progress.add_differences(difference for revision in revisions for difference in revision.differences())
        async with lease.fenced() as connection:
            await journal.note(connection, lease.run_id, self._job.name, "", revisions, is_written=False)

    async def _held(self) -> dict[int, int]:
        """Returns, for each post whose change is held, the ID of the run that holds it."""
        return dict.fromkeys(hold.ids, hold.run_id) if (hold := await self._job.gate.hold()) else {}

    async def describe(self, product_id: int) -> str:
        reasons: dict[int, str] = {}
        with suppress(ShopsyncError):  # What the channel last accepted is known even while the shop is down.
            reasons = await self._why_off_sale(product_id)
        return await self._job.listings.describe(product_id, await self._held(), reasons)

    async def _why_off_sale(self, product_id: int) -> dict[int, str]:
        """Returns, by post ID, what keeps a product or its variations off sale now. It calls no channel."""
        deriver, buffer = await self._job.deriver(await self._job.facts.load()), self._job.channel.settings.stock_buffer
        reasons: dict[int, str] = {}
        async for derivation in deriver.of_some([product_id], self._job.listings):
            listed = {one.post_id for one in derivation.result()}
            reasons |= {one.id: one.reason for one in derivation.troubles if one.id and one.listing}
            for family in derivation.families:
                reasons |= why_not_offered(family, listed, buffer)
        return reasons

    async def troubles(self) -> list[ListingTrouble]:
        """Returns the listings and products that differ between shop and channel, with why. It calls no channel."""
        if not (facts := await self._job.facts.load()).checked_at:
            advice = Advice(f"push {self._job.name}", "reads them", Button("Read them now", "run", self._job.job.name))
            raise UsageError(f"the listings of {self._job.name} have not been read yet", advice=advice)
        deriver, held = await self._job.deriver(facts), await self._held()
        of_listings, of_products = list[ListingTrouble](), list[ListingTrouble]()
        async for derivation in deriver.of_all(self._job.listings):
            of_products += derivation.troubles
            for one in derivation.result():
                if one.refused:
                    reason = f"rejected: {one.fault}"
                elif fields := in_words(one.pending(self._job.channel.carried)):
                    state = f"held by run {held[one.post_id]}" if one.post_id in held else "not sent yet"
                    reason = f"{state}: {fields}"
                elif one.ref in derivation.strays:
                    reason = "it has no product"
                else:
                    continue
                of_listings.append(ListingTrouble(one.post_id or None, one.accepted.sku, one.ref, reason))
        return of_listings + of_products
