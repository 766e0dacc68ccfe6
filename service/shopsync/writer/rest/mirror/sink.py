"""Writes a mirror's changes through REST, with as few requests as are safe.

A push of one change reads that post and saves it. The shadow, our local copy of the site, is trusted only to tell which
post is a record's, and it is refreshed first if another process has written to the site.
"""

import time
from collections.abc import Collection, Sequence

from shopsync.runs.lease import Lease
from shopsync.store.store import Store
from shopsync.wordpress.rest.api import Json
from shopsync.writer import journal
from shopsync.writer.batch import Batch
from shopsync.writer.changes import TIE, WriteResult
from shopsync.writer.planner import Draft, Item, Planner
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.media.library import RestLibrary
from shopsync.writer.rest.mirror.ledger import Ledger
from shopsync.writer.rest.mirror.losses import Losses
from shopsync.writer.rest.mirror.order import in_rounds
from shopsync.writer.rest.mirror.requests import mirrored_term_request, request_for, term_meta_edits
from shopsync.writer.rest.mirror.rows import POST_FIELDS
from shopsync.writer.rest.mirror.shadow import MirrorShadow
from shopsync.writer.rest.mirror.term_meta import KeptTermMeta
from shopsync.writer.rest.reliance import Reliance
from shopsync.writer.rest.sending import (
    add_term_links,
    attribute_requests,
    link_requests,
    refusals_in,
    send_attributes,
    send_posts,
    send_terms,
)
from shopsync.writer.rest.shadow_rows import ROW
from shopsync.writer.rest.sink import RestSink
from shopsync.writer.sink import EVERY_TAXONOMY
from shopsync.writer.term import SiteTerm
from shopsync.writer.uniqueness import assign_slugs
from shopsync.writer.writer import Writer

# A post that was read longer ago than this is read again before it is sent.
_FRESH_SECONDS = 5


class MirrorSink(RestSink):
    """Writes changes to a mirror through its REST API. It is a `Sink`."""

    target: MirrorShadow

    def __init__(self, store: Store, shadow: MirrorShadow) -> None:
        super().__init__(store, shadow)
        self._refresher = shadow.refresher
        self._ledger = Ledger(store, shadow)
        self._losses = Losses(store, shadow)
        shadow.kept_term_meta = self._term_meta = KeptTermMeta(store, shadow.address)
        # These are the requests for terms and attributes that the site has answered during the current write.
        self._answered: set[str] = set()

    def open_library(self, store: Store, writer: Writer) -> RestLibrary:
        return RestLibrary(writer, self.target, self.target.read_changes)

    async def warnings(self) -> list[str]:
        return await self._losses.warnings()

    async def prepare(
        self,
        lease: Lease,
        *,
        with_products: bool,
        taxonomies: Collection[str] = EVERY_TAXONOMY,
        with_default_category: bool = False,
        afresh: bool = False,
    ) -> None:
        """Brings the shadow up to date, unless the run only passes on a change and so must not wait."""
        await super().prepare(lease, with_products=False, taxonomies=())
        shadow, reliance = self.target, self._reliances[lease]
        await shadow.check()
        await self._clear_up(lease)
        has_listed = await self._ledger.follow_others(afresh=afresh, insists=not lease.trigger.is_partial)
        if has_listed and shadow.has_products:
            await shadow.find_default_category()
        if has_listed and not lease.trigger.is_partial:
            reliance.trust_listing()

    async def write(self, planner: Planner[Item], items: Sequence[Item]) -> list[WriteResult]:
        if not items:
            return []
        if planner.lease not in self._reliances:
            await self.prepare(planner.lease, with_products=False)
        await self._clear_up(planner.lease)
        await self._ledger.follow_others()
        self._reliances[planner.lease].start_over()
        self._answered.clear()
        return await super().write(planner, items)

    async def _clear_up(self, lease: Lease) -> None:
        """Waits for a batch that is under way, and recovers from it if it broke off. It may have created posts."""
        if not lease.is_dry and await self._ledger.has_batch_under_way():
            async with self._lock.taken(lease):
                await self._ledger.recover()

    async def _read_again(self, reliance: Reliance, foreseen: list[WriteResult], follows_a_break: bool) -> None:
        await self._ledger.recover()
        await self._ledger.follow_others()
        if time.monotonic() > reliance.since + _FRESH_SECONDS:
            await self.target.read_posts([one.post_id for one in foreseen if one.post_id > 0])

    async def _let_settle(self) -> None:
        if self.target.has_products:
            await super()._let_settle()
        else:
            await self.target.read_terms()

    async def _bodies(self, batch: Batch) -> dict[SitePost, Json]:
        await assign_slugs(batch)
        if any(not term.stored and term.taxonomy == "product_type" for term in batch.terms.changed):
            await batch.terms.links_in(["product_type"])
        for number, post in enumerate(batch.new_posts, 1):
            post.id = -number
        differing = [post for post in batch.all_posts if post.differs]
        return {post: body for post in differing if (body := request_for(batch, post, self.target))}

    def _needing_own_values(self, batch: Batch, bodies: dict[SitePost, Json]) -> set[int]:
        return set() if self.target.has_rows else super()._needing_own_values(batch, bodies)

    async def _send_terms(self, planner: Planner[Item], draft: Draft) -> bool:
        """Sends one round of terms or attributes. What the site has once declined to keep is noted, and left."""
        batch, shadow = draft.batch, self.target
        if attributes := [one for one in attribute_requests(batch) if self._is_unanswered(one)]:
            await send_attributes(shadow, attributes)
            self._answered.update(repr(one) for one in attributes if "id" in one)
            return True
        terms = {*batch.terms.changed, *batch.translations.new_originals}
        terms = {term for term in terms if term.parent >= 0 and term.taxonomy != "product_type"}
        wanted = {term: mirrored_term_request(batch, term, shadow) for term in terms}
        add_term_links(batch, wanted)
        bodies = {term: body for term, body in wanted.items() if body and self._is_unanswered((term.id, body))}
        if edited := [journal.revision_of_term(term) for term in bodies if term.looks_different]:
            await planner.commit(draft, edited)
        keeps_meta = not shadow.has_rows and await self._keep_term_meta(batch, terms)
        await self._losses.note(
            {_named(term): _lost(term) if wanted[term] and term not in bodies else "" for term in wanted}
        )
        if bodies:
            await send_terms(shadow, batch, bodies, self._terms_at_once)
            self._answered.update(repr((term.id, body)) for term, body in bodies.items() if term.stored)
        elif keeps_meta:
            await shadow.read_terms(())
        return bool(bodies or keeps_meta)

    def _is_unanswered(self, request: object) -> bool:
        return repr(request) not in self._answered

    async def _keep_term_meta(self, batch: Batch, terms: set[SiteTerm]) -> bool:
        """Saves the terms' meta in shopsync's database. Returns whether any has changed."""
        listed = self.target.state.terms.by_taxonomy.values()
        stored = {one["id"]: one.get(ROW, {}).get("meta", {}) for own in listed for one in own}
        meta, has_changed = {}, False
        for term in terms:
            edits = term_meta_edits(batch, term)
            has_changed |= bool(edits)
            values = {key: value for key, value in (stored.get(term.id, {}) | edits).items() if value is not None}
            # The site may keep the old slug, or the request may be lost.
            for slug in {term.slug, term.stored.get("slug", term.slug)}:
                meta[term.taxonomy, slug] = values
        await self._term_meta.save(meta)
        return has_changed

    async def _send_posts(
        self, batch: Batch, bodies: dict[SitePost, Json], relinked: set[SitePost]
    ) -> dict[SitePost, str]:
        if not (bodies or relinked):
            return {}
        shadow, new = self.target, {post.id: post for post in bodies if post.is_new}
        row = await self._ledger.begin([*bodies, *relinked], batch.source_meta_keys)
        if not shadow.has_rows and (claimed := [post for post in bodies if _becomes_ours(post)]):
            options = await shadow.product_options.for_new_products()
            for post in claimed:
                bodies[post].setdefault("meta_data", []).extend(options)
        replies: dict[SitePost, Json] = {}
        try:
            for some in in_rounds(bodies):
                replies |= await send_posts(shadow, {post: self._member(post, one, row) for post, one in some.items()})
            links = link_requests(batch, relinked, {former: post.id for former, post in new.items()})
            await send_posts(shadow, {post: self._member(post, one, row) for post, one in links.items()})
        finally:
            shadow.note_sent(post.id for post in (*bodies, *relinked) if post.id > 0)
        refusals = refusals_in(shadow, replies)
        await self._read_back({post: reply for post, reply in replies.items() if post.id > 0}, relinked)
        await self._losses.compare(replies.keys() - refusals.keys())
        await self._ledger.end([*bodies.values(), *links.values()])
        return refusals

    def _member(self, post: SitePost, body: Json, row: Json) -> Json:
        """Returns a post's request with what each needs: the fields to answer with, and the ledger's token."""
        shadow = self.target
        fields = (
            ("id",) if post.parent or post.has_parts else shadow.product_fields if post.is_merchandise else POST_FIELDS
        )
        member = body | {"_fields": ",".join(fields)}
        if shadow.has_rows:
            member[ROW] = body.get(ROW, {}) | row
        return member

    async def _read_back(self, replies: dict[SitePost, Json], relinked: set[SitePost]) -> None:
        """Puts written posts into the shadow. A family with variations is read, since it changes after each save."""
        shadow = self.target
        whole = {
            post: reply
            for post, reply in replies.items()
            if "error" not in reply and not (post.parent or post in relinked or post.has_parts)
        }
        await shadow.put(list(whole.values()), (), shadow.now())
        unread = [post.head for post in (*replies, *relinked) if post not in whole and post.head.id > 0]
        await shadow.read_products({post.id for post in unread if post.is_merchandise})
        await shadow.read_posts({post.id for post in unread if not post.is_merchandise})

    async def _read_created(self) -> None:
        """Does nothing, since `_send_posts` has read all that it wrote."""


def _becomes_ours(post: SitePost) -> bool:
    """Whether a product is being created or adopted."""
    return bool(not post.parent and post.meta.get(TIE) and not post.stored_meta.get(TIE))


def _named(term: SiteTerm) -> str:
    return f"the term {term.slug[:40]} of {term.taxonomy}"


def _lost(term: SiteTerm) -> str:
    """Returns the names of a term's values that still differ, although they have been sent."""
    return ", ".join(term.edits("name", "slug", "parent", "description"))
