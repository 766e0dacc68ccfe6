"""Sends what differs to the shop in small batches, which shrink when the host times out. Each is safe to repeat."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from shopsync.core.errors import RejectedValueError
from shopsync.core.logs import log
from shopsync.network.outbound import InternalServerError, TransientError
from shopsync.runs.lease import Lease
from shopsync.settings import Shop
from shopsync.store.store import Store
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer import journal
from shopsync.writer.batch import Batch
from shopsync.writer.changes import BADGE, Fate, WriteResult
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.gating import Screened
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.posts import SitePost
from shopsync.writer.rest import listing
from shopsync.writer.rest.deletions import goes_with_its_type, revisions_of_deletions
from shopsync.writer.rest.requests import post_request, take_wanted_slugs
from shopsync.writer.rest.sending import MAX_MEMBERS, send_posts, send_terms
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.shop_lock import ShopLock
from shopsync.writer.rest.variations import being_undone, needing_own_values, read_own_values
from shopsync.writer.sales import schedule_sales
from shopsync.writer.writer import Item, Writer, WriteTask, results_of

FIRST_SIZE, LARGEST_SIZE = 20, 50
SETTLING_SECONDS = 3.0
_QUICK_SECONDS = 5
_TRIES_ALONE = 3
# After this many quick batches in a row, a size that once timed out is tried again.
_QUICK_IN_A_ROW = 20
# Terms take one round for attributes, one for each level of a tree, and one for the links between translations.
_ROUNDS_OF_TERMS = 16


@dataclass
class _Sending(WriteTask[Item]):
    """A task whose batches are sent to the shop. Any other task only works out what would differ."""

    # This has the expected outcome of each item whose request got no answer, and so may have been carried out. The key
    # is the item's `id()`.
    unanswered: dict[int, Fate]


class _Draft(NamedTuple):
    """One batch as it has been worked out on the shadow, with the request for each post that differs."""

    batch: Batch
    targets: list[SitePost | None]
    bodies: dict[SitePost, Json]
    relinked: set[SitePost]
    sales: dict[int, list[int]]
    unanswered: dict[SitePost, Fate]
    screened: Screened


class RestWriter(Writer):
    """A writer that works changes out on a shadow of the shop, and sends the differences through the REST API."""

    target: Shadow

    def __init__(self, store: Store, name: str, shop: Shop) -> None:
        super().__init__(store, name, Shadow(name, shop), is_the_source=True)
        self._shop_lock = ShopLock(store, self.target.address)
        self._size = FIRST_SIZE
        self._largest = LARGEST_SIZE
        self._quick_ones = 0
        self._terms_at_once = MAX_MEMBERS
        # This has, for each run, the IDs of the posts that it has read from the shop and not written since.
        self._fresh: WeakKeyDictionary[Lease, set[int]] = WeakKeyDictionary()

    async def prepare_target(self, lease: Lease, *, with_products: bool) -> None:
        """Fills the shadow with the shop's settings and terms and, if asked, with all of its products."""
        self._largest, self._terms_at_once = LARGEST_SIZE, MAX_MEMBERS
        await self.target.check()
        await self.target.read_terms()
        self._fresh[lease] = await self.target.read_all_products() if with_products else set()

    async def _in_batches(self, task: WriteTask[Item], items: Sequence[Item]) -> list[WriteResult]:
        """Works all the items out on the shadow, and then sends those that differ in small batches.

        A batch that gets no answer is halved and sent again.
        """
        if items and task.lease not in self._fresh:
            await self.prepare_target(task.lease, with_products=False)
        results = await super()._in_batches(task, items)
        waiting = [at for at, one in enumerate(results) if one.fate in (Fate.CREATED, Fate.CHANGED) and not task.is_dry]
        sending, failures = _Sending(task.plan, task.lease, False, task.guard, task.gating, {}), 0
        sent_again: set[int] = set()
        while waiting:
            positions, started = waiting[: self._size], time.monotonic()
            try:
                sent = await self._send(sending, [items[at] for at in positions], [results[at] for at in positions])
            except TransientError as error:
                log.warning("batch.unanswered", size=len(positions), reason=str(error))
                sending.unanswered |= {id(items[at]): results[at].fate for at in positions}
                self._quick_ones = 0
                self._size = self._largest = max(len(positions) // 2, 1)
                if len(positions) > 1 or (failures := failures + 1) < _TRIES_ALONE:
                    continue
                if not isinstance(error, InternalServerError):
                    raise
                sent = [WriteResult(Fate.REFUSED, reason=f"{error}, each time that it was sent")]
                self._largest = FIRST_SIZE
            for at, result in zip(positions, sent, strict=True):
                is_unanswered = id(items[at]) in sending.unanswered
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

    def _grow(self) -> None:
        """Makes batches about a quarter larger after a quick one, up to the largest size that is thought safe."""
        self._quick_ones += 1
        larger = min(self._size + self._size // 4 + 1, LARGEST_SIZE)
        if self._quick_ones >= _QUICK_IN_A_ROW:
            self._largest = max(self._largest, larger)
        self._size = min(larger, self._largest)

    async def _send(self, task: _Sending[Item], items: list[Item], looked: list[WriteResult]) -> list[WriteResult]:
        """Sends one batch under the shop's lock. `looked` has the results of working the items out before.

        The items are worked out again on what the shop has now, so that a purchase since the listing is not undone.
        """
        async with self._shop_lock.taken(task.lease) as follows_a_break:
            if follows_a_break:
                await self._let_settle()
            fresh = self._fresh[task.lease]
            if follows_a_break or any(result.fate is Fate.CREATED for result in looked):
                fresh |= await self.target.catch_up()
            fresh |= await self.target.read_products([one.post_id for one in looked if one.post_id > 0])
            return await super()._in_batches(task, items)

    async def _let_settle(self) -> None:
        """Waits until no more products appear on the shop, and then reads its terms again.

        PHP goes on after its caller has gone, and what it creates must be seen before anything is sent again.
        """
        seen = None
        while seen != (seen := await listing.ids_after(self.target.api, self.target.listed_up_to)):
            await asyncio.sleep(SETTLING_SECONDS)
        await self.target.read_terms()

    async def _draft(self, task: WriteTask[Item], items: list[Item]) -> _Draft:
        """Works a batch out on the shadow. It starts over whenever it first has to read more from the shop."""
        schema, fresh = await self.target.check(), self._fresh[task.lease]
        # `exact` has the variations whose own values are in the shadow, and `inexact` those for which they must be
        # read.
        exact, inexact = set[int](), set[int]()
        while True:
            self._gtins = KnownGtins()
            async with self.target.transaction(is_dry=True) as sql:
                batch = await Batch.begin(sql, schema, self.target.source_key_index, locks_stock=False)
                with closing(batch):
                    targets = await self._work_out(task, batch, items)
                    if not (unread := batch.posts.asked_for - fresh):
                        screened = await self._screen(task, batch, items, targets)
                        await take_wanted_slugs(batch)
                        for number, post in enumerate(batch.new_posts, 1):
                            post.id = -number
                        bodies = {
                            post: body
                            for post in batch.all_posts
                            if post.differs and (body := self._request(batch, post))
                        }
                        if not (inexact := (needing_own_values(bodies) | being_undone(items, targets)) - exact):
                            lost = _unanswered(task, items, targets)
                            sales = await schedule_sales(
                                batch, [post for post in bodies | lost if post.meta.get(BADGE)]
                            )
                            relinked = await batch.translations.link_posts()
                            return _Draft(batch, targets, bodies, relinked, sales, lost, screened)
            if unread:
                fresh |= await self.target.read_products(unread)
                exact.clear()
            else:
                await read_own_values(self.target, inexact)
                exact |= inexact

    def _request(self, batch: Batch, post: SitePost) -> Json:
        shop = self.target
        return post_request(batch, post, shop.namesakes, keeps_costs=shop.keeps_costs, has_plugin=shop.has_plugin)

    async def _persist(self, task: WriteTask[Item], items: list[Item]) -> list[WriteResult]:
        """Drafts one batch.

        It is sent if the task is a `_Sending`; otherwise the results only say what would change.
        """
        draft = await (self._draft if task.is_dry else self._draft_with_terms)(task, items)
        if isinstance(task, _Sending):
            return await self._deliver(task, draft)
        revisions = _revisions(draft, draft.bodies, details_new=task.is_dry)
        noted = [*map(journal.revision_of_term, draft.batch.terms.changed), *revisions.values()]
        if task.is_dry and noted:
            await self._commit_to_store(task, noted, [], draft.screened, ())
        results = results_of(draft.targets, {*draft.bodies, *draft.relinked}, revisions, draft.relinked)
        return draft.screened.with_waiting(results)

    async def _draft_with_terms(self, task: WriteTask[Item], items: list[Item]) -> _Draft:
        """Drafts a batch, and first sends its new and changed terms, since the posts' requests need their IDs."""
        rounds = 0
        while rounds < _ROUNDS_OF_TERMS:
            draft = await self._draft(task, items)
            await task.lease.renew()
            try:
                if not await send_terms(self.target, draft.batch, self._terms_at_once):
                    return draft
                rounds += 1
            except TransientError:
                self._terms_at_once = min(self._terms_at_once, len(draft.batch.terms.changed)) // 2
                if not self._terms_at_once:
                    self._terms_at_once = 1
                    raise
                await self._let_settle()
        raise RejectedValueError("the shop does not keep one of its terms as it is sent")

    async def _deliver(self, task: WriteTask[Item], draft: _Draft) -> list[WriteResult]:
        """Sends a draft's requests, and stores its journal and follow-ups."""
        batch, bodies = draft.batch, {post: body for post, body in draft.bodies.items() if not goes_with_its_type(post)}
        deleted = [post for post in draft.bodies if post not in bodies and not post.is_new]
        new = {post.id: post for post in bodies if post.is_new}
        # Edits are journalled before they are sent, in case the answer is lost. New posts are journalled afterwards,
        # since only the answer has their IDs.
        revisions = _revisions(draft, [post for post in bodies if not post.is_new], details_new=False)
        revisions |= await revisions_of_deletions(self.target, deleted)
        await self._commit_to_store(task, list(revisions.values()), [], draft.screened, revisions)
        refusals = await send_posts(self.target, bodies)
        real_ids = {temporary_id: post.id for temporary_id, post in new.items()}
        await self._link(draft, real_ids)

        written = {post for post in (*bodies, *draft.relinked) if post not in refusals}
        heads = {post.head.id for post in {*written, *draft.unanswered} - refusals.keys()}
        follow_ups = [
            FollowUp(FollowUpKind.SALE, [real_ids.get(id_, id_) for id_ in ids], at) for at, ids in draft.sales.items()
        ]
        follow_ups += [FollowUp(FollowUpKind.ANNOUNCE, heads)] if heads else []
        created = [
            journal.creation_of(post, batch.source_meta_keys)
            for post in {*written, *draft.unanswered} - refusals.keys()
            if post.is_new or draft.unanswered.get(post) is Fate.CREATED
        ]
        await self._commit_to_store(
            task, created, follow_ups, draft.screened, [post for post in written if post.is_new]
        )
        self._fresh[task.lease] -= {post.id for post in written}
        self._fresh[task.lease] |= await self.target.catch_up() if new else set()
        results = draft.screened.with_waiting(results_of(draft.targets, written, revisions, draft.relinked))
        reasons = [refusals.get(post) or refusals.get(post.head) if post else None for post in draft.targets]
        return [
            WriteResult(Fate.REFUSED, reason=why) if why else one for one, why in zip(results, reasons, strict=True)
        ]

    async def _link(self, draft: _Draft, real_ids: dict[int, int]) -> None:
        """Sends the changed groups of translations.

        `real_ids` maps the new posts' temporary IDs to those from the shop.
        """
        by_id, links = {post.id: post for post in draft.relinked}, {}
        for group in draft.batch.translations.of_posts.changed:
            members = {key: id_ for key, own in group.translations.items() if (id_ := real_ids.get(own, own)) > 0}
            if len(members) > 1 and (post := next(filter(None, map(by_id.get, members.values())), None)):
                links[post] = {PLUGIN_FIELD: {"translations": members}}
        await send_posts(self.target, links)


def _unanswered(task: WriteTask[Item], items: list[Item], targets: list[SitePost | None]) -> dict[SitePost, Fate]:
    """Returns the expected outcome for each post whose earlier request got no answer."""
    fates = task.unanswered if isinstance(task, _Sending) else {}
    return {post: fates[id(item)] for item, post in zip(items, targets, strict=True) if post and id(item) in fates}


def _revisions(draft: _Draft, posts: Collection[SitePost], *, details_new: bool) -> dict[SitePost, journal.Revision]:
    return {
        post: journal.revision_of_post(post, draft.batch.source_meta_keys, details_new=details_new) for post in posts
    }
