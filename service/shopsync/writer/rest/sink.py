"""Writes changes through the REST API, in small batches that shrink when the host times out and are safe to repeat.

The planner first works each batch out on the shadow, a local SQLite copy of the site. The result is called a draft. The
journal records the changes for undo, and follow-ups are the work that a write leaves for later.
"""

import asyncio
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from shopsync.core.errors import RejectedValueError
from shopsync.core.logs import log
from shopsync.network.outbound import InternalServerError, TransientError
from shopsync.runs.lease import Lease
from shopsync.store.store import Store
from shopsync.wordpress import saved_values
from shopsync.wordpress.rest.api import Json
from shopsync.writer import journal
from shopsync.writer.batch import Batch
from shopsync.writer.changes import BADGE, Fate, WriteResult
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.planner import Draft, Item, Planner
from shopsync.writer.posts import SitePost
from shopsync.writer.rest import listing, sending
from shopsync.writer.rest.batches import MAX_MEMBERS, TOO_MANY_REQUESTS, BlockedError
from shopsync.writer.rest.deletions import goes_with_its_type, revisions_of_deletions
from shopsync.writer.rest.erasing import erase_posts
from shopsync.writer.rest.fitting import keep_descriptions
from shopsync.writer.rest.media.library import RestLibrary
from shopsync.writer.rest.refreshing import ShadowRefresher
from shopsync.writer.rest.reliance import Reliance, UnreadError
from shopsync.writer.rest.requests import post_request, take_wanted_slugs, term_request
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.site_lock import SiteLock
from shopsync.writer.rest.variations import needing_own_values, read_own_values
from shopsync.writer.sales import changes_sale, sale_follow_ups
from shopsync.writer.sink import EVERY_TAXONOMY, NoteErasure
from shopsync.writer.writer import Writer

FIRST_SIZE, LARGEST_SIZE = 20, 50
SETTLING_SECONDS = 3.0
_QUICK_SECONDS = 5
_TRIES_ALONE = 3
# After this many quick batches in a row, a size that once timed out is tried again.
_QUICK_IN_A_ROW = 20
# Terms take one round for attributes, one for each level of a tree, and one for the links between translations.
_ROUNDS_OF_TERMS = 16


class _Requests(NamedTuple):
    """A worked-out batch, with the API request for each post that it changes."""

    draft: Draft
    bodies: dict[SitePost, Json]
    relinked: set[SitePost]


class RestSink:
    """Writes changes to a site through its REST API. It is a `Sink`.

    Changes are worked out on a shadow, which is a local copy of the site, and the differences are sent.
    """

    turns_sales = False

    def __init__(self, store: Store, shadow: Shadow) -> None:
        self.target = shadow
        self._refresher = ShadowRefresher(self.target)
        self._lock = SiteLock(store, self.target.address)
        self._size = FIRST_SIZE
        self._largest = LARGEST_SIZE
        self._quick_ones = 0
        self._terms_at_once = MAX_MEMBERS
        self._reliances: WeakKeyDictionary[Lease, Reliance] = WeakKeyDictionary()

    async def prepare(
        self,
        lease: Lease,
        *,
        with_products: bool,
        taxonomies: Collection[str] = EVERY_TAXONOMY,
        with_default_category: bool = False,
        afresh: bool = False,
    ) -> None:
        self._largest, self._terms_at_once = LARGEST_SIZE, MAX_MEMBERS
        reliance = self._reliances[lease] = Reliance(self.target, self._refresher)
        if with_products:
            await reliance.refresh_products(afresh=afresh)
        await reliance.read_terms(taxonomies)
        if with_default_category:
            await self.target.find_default_category()

    def open_library(self, store: Store, writer: Writer) -> RestLibrary:
        return RestLibrary(writer, self.target, self._refresher.refresh)

    async def warnings(self) -> list[str]:
        return []

    def is_same_value(self, name: str, stored: object, written: object) -> bool:
        """Whether two values are equal, allowing for the trimming and escaping that WordPress does when it saves."""
        return saved_values.is_same_value(name, stored, written)

    async def write(self, planner: Planner[Item], items: Sequence[Item]) -> list[WriteResult]:
        """Works all the items out on the shadow, and then sends those that differ in small batches.

        A batch that gets no answer is halved and sent again.
        """
        if not items:
            return []
        if planner.lease not in self._reliances:
            await self.prepare(planner.lease, with_products=False)
        results = await planner.in_batches(items, partial(self._foresee, planner))
        if planner.is_dry:
            return results
        reliance = self._reliances[planner.lease]
        if any(one.fate is Fate.CREATED for one in results):
            await reliance.rule_out_twins()
        waiting = [at for at, one in enumerate(results) if one.fate in (Fate.CREATED, Fate.CHANGED)]
        # This has the expected outcome of each item whose request got no answer, and so may have been carried out. The
        # key is the item's `id()`.
        unanswered: dict[int, Fate] = {}
        sent_again, failures = set[int](), 0
        while waiting:
            positions, started = waiting[: self._size], time.monotonic()
            try:
                async with self._lock.taken(planner.lease) as follows_a_break:
                    await self._read_again(reliance, [results[at] for at in positions], follows_a_break)
                    send = partial(self._send, planner, unanswered)
                    sent = await planner.in_batches([items[at] for at in positions], send)
            except TransientError as error:
                if error.status == TOO_MANY_REQUESTS:  # Smaller batches would only make more requests.
                    raise
                log.warning("batch.unanswered", size=len(positions), reason=str(error))
                unanswered |= {id(items[at]): results[at].fate for at in positions}
                self._quick_ones = 0
                self._size = self._largest = max(len(positions) // 2, 1)
                if len(positions) > 1 or (failures := failures + 1) < _TRIES_ALONE:
                    continue
                if not isinstance(error, InternalServerError | BlockedError):
                    raise
                sent = [WriteResult(Fate.REFUSED, reason=f"{error}, each time that it was sent")]
                self._largest = FIRST_SIZE
            for at, result in zip(positions, sent, strict=True):
                is_unanswered = id(items[at]) in unanswered
                if is_unanswered and result.fate in (Fate.UNCHANGED, Fate.CHANGED):
                    results[at] = results[at]._replace(post_id=result.post_id)
                elif is_unanswered and result.reason and not failures and at not in sent_again:
                    # The first request may have been slow to arrive, and have taken the SKU only now.
                    sent_again.add(at)
                    waiting.append(at)
                else:
                    results[at] = result
            waiting, failures = waiting[len(positions) :], 0
            if time.monotonic() < started + _QUICK_SECONDS:
                self._grow()
        return results

    async def erase(self, post_ids: Collection[int], lease: Lease, note: NoteErasure) -> set[int]:
        async with self._lock.taken(lease):
            return await erase_posts(self.target, post_ids, lease)

    def _grow(self) -> None:
        """Makes batches about a quarter larger after a quick one, up to the largest size that is thought safe."""
        self._quick_ones += 1
        larger = min(self._size + self._size // 4 + 1, LARGEST_SIZE)
        if self._quick_ones >= _QUICK_IN_A_ROW:
            self._largest = max(self._largest, larger)
        self._size = min(larger, self._largest)

    async def _read_again(self, reliance: Reliance, foreseen: list[WriteResult], follows_a_break: bool) -> None:
        """Reads the posts again just before they are sent, so that stock sold in the meantime is not put back."""
        if follows_a_break:
            await self._let_settle()
        if follows_a_break or any(result.fate is Fate.CREATED for result in foreseen):
            await self.target.catch_up()
        await reliance.read_to_send([one.post_id for one in foreseen if one.post_id > 0])

    async def _let_settle(self) -> None:
        """Waits until no more products appear on the site, and then reads its terms again.

        PHP keeps running after our request has timed out, and what it creates must be seen before anything is sent
        again.
        """
        seen = None
        while seen != (seen := await listing.ids_after(self.target.api, self.target.state.listed_up_to)):
            await asyncio.sleep(SETTLING_SECONDS)
        await self.target.read_terms()

    async def _foresee(self, planner: Planner[Item], items: list[Item]) -> list[WriteResult]:
        """Returns what sending one batch would do, and sends no post. A dry run's journal is made here."""
        draft, bodies, relinked = await self._requests_after_terms(planner, items)
        revisions = draft.revisions(bodies)
        if planner.is_dry and (noted := [*draft.term_revisions(), *revisions.values()]):
            await planner.commit(draft, noted)
        return draft.results({*bodies, *relinked}, revisions, relinked)

    async def _send(self, planner: Planner[Item], unanswered: dict[int, Fate], items: list[Item]) -> list[WriteResult]:
        """Works one batch out afresh, sends its requests, and commits its journal and follow-ups."""
        draft, differing, relinked = await self._requests_after_terms(planner, items)
        bodies = {post: body for post, body in differing.items() if not goes_with_its_type(post)}
        deleted = [post for post in differing if post not in bodies and not post.is_new]
        # Edits are journalled before they are sent, in case the answer is lost. New posts are journalled afterwards,
        # since only the answer has their IDs.
        revisions = draft.revisions(post for post in bodies if not post.is_new)
        revisions |= await revisions_of_deletions(self.target, deleted)
        await planner.commit(draft, list(revisions.values()), revisions)
        refusals = await self._send_posts(draft.batch, bodies, relinked)

        written = {*bodies, *relinked} - refusals.keys()
        posts = zip(items, draft.targets, strict=True)
        lost = {post: unanswered[id(item)] for item, post in posts if post and id(item) in unanswered}
        touched = {*written, *lost} - refusals.keys()
        keys = draft.batch.source_meta_keys
        created = [journal.creation_of(post, keys) for post in touched if post.is_new or lost.get(post) is Fate.CREATED]
        # The site starts and ends its own sales, but only we move a badge. A lost request may have set its dates.
        badged = [post for post in touched if post.meta.get(BADGE) and (changes_sale(post) or post in lost)]
        follow_ups = sale_follow_ups(draft.batch, badged)
        await planner.commit(draft, created, [post for post in written if post.is_new], touched, follow_ups)
        if any(post.is_new for post in bodies):
            await self._read_created()
        results = draft.results(written, revisions, relinked)
        # The batch is closed, so its products no longer list their variations.
        of_variations = {post.parent: reason for post, reason in refusals.items() if post.parent and post.is_named}
        for at, post in enumerate(draft.targets):
            if post and (reason := refusals.get(post) or refusals.get(post.head) or of_variations.get(post)):
                results[at] = WriteResult(Fate.REFUSED, reason=reason)
        return results

    async def _send_posts(
        self, batch: Batch, bodies: dict[SitePost, Json], relinked: set[SitePost]
    ) -> dict[SitePost, str]:
        """Sends the posts' requests and their translations. Returns the reason for each post that was refused."""
        new = {post.id: post for post in bodies if post.is_new}
        try:
            replies = await sending.send_posts(self.target, bodies)
            real_ids = {former: post.id for former, post in new.items()}
            await sending.send_posts(self.target, sending.link_requests(batch, relinked, real_ids))
        finally:  # A request that got no answer may have been carried out too.
            self.target.note_sent(post.id for post in (*bodies, *relinked) if post.id > 0)
        return sending.refusals_in(self.target, replies)

    async def _read_created(self) -> None:
        await self.target.catch_up()

    async def _send_terms(self, planner: Planner[Item], draft: Draft) -> bool:
        """Sends one round of new attributes or changed terms, and returns whether there was anything to send.

        A term that needs an ID which is not known yet, such as the child of a new term, is left for a later round.
        """
        batch = draft.batch
        if attributes := sending.attribute_requests(batch):
            await sending.send_attributes(self.target, attributes)
            return True
        bodies = {term: term_request(batch, term) for term in batch.terms.changed if term.parent >= 0}
        sending.add_term_links(batch, bodies)
        if bodies:
            await sending.send_terms(self.target, batch, bodies, self._terms_at_once)
        return bool(bodies)

    async def _requests_after_terms(self, planner: Planner[Item], items: list[Item]) -> _Requests:
        """Returns a batch's requests. They need their terms' IDs, so new and changed terms are sent first."""
        if planner.is_dry:
            return await self._requests(planner, items)
        rounds = 0
        while rounds < _ROUNDS_OF_TERMS:
            requests = await self._requests(planner, items)
            batch = requests.draft.batch
            await planner.lease.renew()
            try:
                if not await self._send_terms(planner, requests.draft):
                    return requests
                rounds += 1
            except TransientError as error:
                if error.status == TOO_MANY_REQUESTS:
                    raise
                self._terms_at_once = min(self._terms_at_once, len(batch.terms.changed)) // 2
                if not self._terms_at_once:
                    self._terms_at_once = 1
                    if isinstance(error, BlockedError):
                        raise RejectedValueError(f"for one of its terms, {error}") from None
                    raise
                await self._let_settle()
        raise RejectedValueError(f"{self.target.what} does not keep one of its terms as it is sent")

    async def _requests(self, planner: Planner[Item], items: list[Item]) -> _Requests:
        """Drafts a batch and returns its requests.

        Starts again whenever the draft needs data not yet read from the site.
        """
        reliance = self._reliances[planner.lease]
        # This has the variations whose own values are in the shadow.
        exact: set[int] = set()
        while True:
            try:
                async with planner.draft(items, KnownGtins(), is_dry=True, check_loaded=reliance.check) as draft:
                    bodies = await self._bodies(draft.batch)
                    if not (inexact := self._needing_own_values(draft.batch, bodies) - exact):
                        return _Requests(draft, bodies, await draft.batch.translations.link_posts())
            except UnreadError as unread:
                await reliance.read(unread)
                exact.clear()
            else:
                await read_own_values(self.target, inexact)
                exact |= inexact

    def _needing_own_values(self, batch: Batch, bodies: dict[SitePost, Json]) -> set[int]:
        return needing_own_values(batch, bodies)

    async def _bodies(self, batch: Batch) -> dict[SitePost, Json]:
        """Returns the request for each changed post. New posts get negative IDs until the site assigns real IDs."""
        await take_wanted_slugs(batch)
        for number, post in enumerate(batch.new_posts, 1):
            post.id = -number
        bodies = {
            post: body for post in batch.all_posts if post.differs and (body := post_request(batch, post, self.target))
        }
        await keep_descriptions(batch.sql, bodies)
        return bodies
