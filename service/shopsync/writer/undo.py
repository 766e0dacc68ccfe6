"""Undoes a run: puts back each value that the run replaced, unless someone has changed it again since.

The journal is shopsync's log of writes. It has an entry for each batch, with a revision for each changed post or term.
A price tag is a post's regular price, sale price and sale dates.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace
from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.core.errors import UnreadableError, UsageError
from shopsync.runs.gate.limits import Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.settings.pricing import CURRENCY_MARK, REPRICE
from shopsync.store.store import Store
from shopsync.store.tables import runs
from shopsync.wordpress.clues import is_another_record, is_dated_from
from shopsync.wordpress.languages import LANGUAGE
from shopsync.wordpress.price_tag import PRICE_KEYS, TAG_KEYS, PriceTag
from shopsync.writer.batch import Batch
from shopsync.writer.changes import (
    KEEPS_SLUG,
    OWN_PREFIX,
    STOCK_UNDONE,
    TIE,
    UNSOLD_STOCK,
    WITHDRAWN,
    Fate,
    WriteResult,
)
from shopsync.writer.deleted_variations import recreate
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.gating import Gating
from shopsync.writer.journal import (
    TERM,
    TITLE_LENGTH,
    FieldEdit,
    JournalEntry,
    Revision,
    clues_of_post,
    entries_of,
    title_of_term,
)
from shopsync.writer.media.library import ALT_KEY
from shopsync.writer.mirrored_stock import StockCount
from shopsync.writer.posts import VARIATION, SitePost
from shopsync.writer.sink import Sink
from shopsync.writer.terms import SiteTerm
from shopsync.writer.ties import drop_digest, proof_of, without_digest
from shopsync.writer.undone_prices import mark_if_undone, report_undone_prices
from shopsync.writer.upkeep import Upkeep
from shopsync.writer.values import STOCK_KEYS
from shopsync.writer.writer import Writer

_FILE_FIELDS = ("post_status", "_wp_attached_file")

# This raises if the site with the given name must not be written to.
CheckSite = Callable[[str], Awaitable[None]]


class Undo:
    """The job that undoes a run from its journal, last batch first."""

    def __init__(self, store: Store, sites: Mapping[str, tuple[Writer, Upkeep]], check_site: CheckSite) -> None:
        self._check_site = check_site
        self._store = store
        self._sites = sites

    async def check(self, run_id: int) -> None:
        """Raises unless the run has written something that can still be undone, on a site that may be written to."""
        async for entry in entries_of(self._store, run_id, last_first=True):
            if entry.is_written:
                self._site_of(entry)
                await self._check_site(entry.site)
                return
        raise UsageError(f"run {run_id} wrote nothing to a site, or is older than sync.undo_days")

    def _site_of(self, entry: JournalEntry) -> tuple[Writer, Upkeep]:
        site = self._sites.get(entry.site)
        if not site or site[0].target.address != entry.site_address:
            raise UsageError(f"the settings no longer have the database that was written as {entry.site}")
        return site

    async def step(self, lease: Lease) -> bool:
        """Undoes all the journal entries that are left, and returns False since no further step is needed.

        The checkpoint holds the ID of the run to undo, and that of the last entry that is done.
        """
        run_id, done = lease.checkpoint
        await self.check(run_id)
        was_repricing = bool(
            await self._store.rows(select(runs.c.id).where(runs.c.id == run_id, runs.c.job == REPRICE))
        )
        upkeep, relabelled = None, defaultdict[Writer, BitMap64](BitMap64)
        async for entry in entries_of(self._store, run_id, last_first=True):
            if entry.is_written:
                writer, upkeep = self._site_of(entry)
                relabelled[writer].update(one.id for one in entry.revisions if _edits_alt_text(one))
                if not done or entry.id < done:
                    restoration = _Restoration(writer.sink, entry, was_repricing=was_repricing)
                    await _undo_entry(writer, entry, restoration, lease)
                    if restoration.has_marked_prices and not lease.is_dry:
                        await report_undone_prices(self._store, are_any=True)
                    await lease.save([run_id, entry.id])
        for writer, image_ids in relabelled.items():
            await writer.announce_alt_texts(image_ids, lease)
        if upkeep and not lease.is_dry:
            await upkeep.finish(lease)
        return False


async def _undo_entry(writer: Writer, entry: JournalEntry, restoration: "_Restoration", lease: Lease) -> None:
    """Undoes one batch, and reports the posts that could not be restored in full."""
    # Images and terms that were added stay.
    revisions = [one for one in entry.revisions if not (one.is_new and one.type in (TERM, "attachment"))]
    revisions = [one for one in revisions if lease.includes(one.id) and not _moves_files(one)]
    revisions = await writer.media.undo(revisions, lease)
    # A person has asked for exactly these values, so no limit applies. The gate still notes the prices.
    gating = Gating[Revision](Screening(writer.gate_for("undo", "undo", Limits({})), lease))
    results = await writer.carry_out(restoration, revisions, lease, gating=gating)
    progress = lease.progress
    progress.advance(writer.name, len(revisions))
    for revision, result in zip(revisions, results, strict=True):
        if revision.type != TERM and (reason := restoration.why_not_restored(revision.id, result)):
            progress.skip(writer.name, revision.id, reason)
        progress.of(writer.name).changed += result.fate in (Fate.CHANGED, Fate.CREATED)


def _edits_alt_text(revision: Revision) -> bool:
    return not revision.is_new and any(edit.name == ALT_KEY for edit in revision.edits)


def _moves_files(revision: Revision) -> bool:
    """Whether the revision withdrew an image or brought one back. Undo skips that, as it can't move the files."""
    return revision.type == "attachment" and any(edit.name in _FILE_FIELDS for edit in revision.edits)


def _is_another_post(post: SitePost, revision: Revision, noted_at: float) -> bool:
    """Whether the revision's ID has gone to another post.

    That happens if the batch never committed, or if the site was restored from a backup.
    """
    if post.type != revision.type:
        return True
    if revision.marks:
        return False
    if revision.token and revision.token != proof_of(post):
        return True
    if revision.clues:
        return is_another_record(revision.clues, clues_of_post(post))
    # An older journal has only the title. A post that an import has created also bears that import's keys.
    is_foreign = revision.is_new and not any(key.startswith(OWN_PREFIX) for key in post.meta)
    is_younger = is_dated_from(clues_of_post(post), noted_at + 1)
    return is_foreign or (is_younger and post.columns["post_title"][:TITLE_LENGTH] != revision.title)


class _Restoration:
    """The function that the writer calls to revert one journal entry. It notes the fields that it can't restore."""

    def __init__(self, sink: Sink, entry: JournalEntry, *, was_repricing: bool) -> None:
        self._sink = sink
        self._was_repricing = was_repricing
        self.has_marked_prices = False
        self._noted_at = entry.noted_at
        self._new_products = {one.id for one in entry.revisions if one.is_new and one.type == "product"}
        # This has, by post ID, the fields that have changed since the run.
        self._kept: dict[int, list[str]] = {}
        # These IDs now belong to other posts.
        self._reused: set[int] = set()
        # These mirrored posts keep the lower stock that the run gave them.
        self._sold_down: set[int] = set()

    async def __call__(self, batch: Batch, revisions: Sequence[Revision]) -> list[SitePost | None]:
        """Reverts the revisions in memory."""
        batch.details_new_posts = True
        await batch.posts.load([one.deleted_from or one.id for one in revisions if one.type != TERM])
        term_edits = [edit for one in revisions for edit in one.edits if edit.part == "terms"]
        links = [link for edit in term_edits for link in (*edit.before, *edit.after)]
        terms = await batch.terms.load([*links, *(one.id for one in revisions if one.type == TERM)])
        return [self._restore(batch, revision, terms) for revision in revisions]

    def why_not_restored(self, post_id: int, result: WriteResult) -> str | None:
        """Returns why a post was not restored in full, or None if it was."""
        if post_id in self._reused:
            return "its ID now belongs to another post"
        if result.reason:
            return result.reason
        if kept := self._kept.get(post_id):
            return f"{', '.join(kept)} changed since"
        if post_id in self._sold_down:
            return "_stock stays, since it fell with the shop's"
        return "it is deleted or no longer mirrored" if result.fate is Fate.ABSENT else None

    def _restore(self, batch: Batch, revision: Revision, terms: Mapping[int, SiteTerm]) -> SitePost | None:
        """Reverts one revision. Returns its post, or None if the revision is a term's or the post no longer exists."""
        batch.source_meta_keys |= revision.marks.keys()
        if revision.deleted_from:
            return recreate(batch, revision, terms)
        if revision.type == TERM:
            if revision.id in terms:
                _restore_term(terms[revision.id], revision)
            return None
        post = batch.posts.by_id.get(revision.id)
        if post and _is_another_post(post, revision, self._noted_at):
            self._reused.add(revision.id)
            return None
        if not post or any(post.meta.get(key) != value for key, value in revision.marks.items()):
            return None
        drop_digest(post.head)  # So a mirror writes the whole record at its next change.
        if not revision.is_new:
            if _follows_a_fall_in_the_shop(revision):
                revision = self._without_stock(revision)
            batch.compared[post].update(edit.name for edit in revision.edits)
            self._kept[post.id] = _restore_post(post, revision, terms, self._sink)
            _restore_override(batch, post, revision, self._noted_at)
            if self._was_repricing:
                self.has_marked_prices |= mark_if_undone(post)
        elif not (post.parent and post.head.id in self._new_products):  # Variations go with their new product.
            _withdraw(post)
        return post

    def _without_stock(self, revision: Revision) -> Revision:
        if any(edit.name == "_stock" for edit in revision.edits):
            self._sold_down.add(revision.id)
        return replace(revision, edits=[edit for edit in revision.edits if edit.name not in ("_stock", UNSOLD_STOCK)])


def _follows_a_fall_in_the_shop(revision: Revision) -> bool:
    """Whether the revision gave a mirrored post a lower figure from the shop. Undoing that would offer sold units."""
    for edit in revision.edits:
        if (edit.part, edit.name) == ("meta", UNSOLD_STOCK):
            before, after = (StockCount.of({UNSOLD_STOCK: note}) for note in (edit.before, edit.after))
            return before is not None and after is not None and after.figure < before.figure
    return False


def _restore_term(term: SiteTerm, revision: Revision) -> None:
    if revision.title != title_of_term(term):
        return  # The term has been renamed since, or its ID has gone to another term.
    for edit in revision.edits:
        if edit.name != "language" and getattr(term, edit.name) == edit.after:
            setattr(term, edit.name, edit.before)


def _withdraw(post: SitePost) -> None:
    """Unpublishes a post that the run created: a variation goes to the trash, and any other post becomes a draft."""
    if post.status == "publish" or (post.status == "draft" and post.meta.get(AWAITS_PRICE)):
        post.put(AWAITS_PRICE, None)
        post.columns["post_status"] = "trash" if post.type == VARIATION else "draft"
        post.put(WITHDRAWN, None if post.parent else "1")
        post.is_named = post.is_repriced = post.is_restocked = True


def _restore_post(post: SitePost, revision: Revision, terms: Mapping[int, SiteTerm], sink: Sink) -> list[str]:
    """Reverts a post's edits. Returns the names of the fields that it leaves alone because they have changed since."""
    post.is_named = True
    kept: list[str] = []
    for edit in sorted(map(_without_digests, revision.edits), key=lambda edit: edit.is_bookkeeping):
        post.is_repriced |= edit.name in (*PRICE_KEYS, "post_status", "product_type")
        post.is_restocked |= edit.name in (*STOCK_KEYS, "post_status", "product_type")
        # A variation must not come back under a product that is still not variable.
        post.head.is_retyped |= edit.name == "product_type" or (edit.name == "post_status" and bool(post.parent))
        # A post that keeps some of what it was given must stay ours, or no removal would reach it.
        claims = (*revision.marks, KEEPS_SLUG, TIE)
        must_stay = "_stock" in kept if edit.name == UNSOLD_STOCK else kept and edit.name in claims
        # An amount that stays keeps its currency.
        must_stay = must_stay or (edit.name.startswith(CURRENCY_MARK) and edit.name.removeprefix(CURRENCY_MARK) in kept)
        if edit.part == "terms":
            kept += [] if _restore_terms(post, edit, terms) else [edit.name]
        elif edit.part == "rows" or (edit.part == "meta" and edit.name in post.repeated_keys):
            kept += [] if _restore_rows(post, edit) else [edit.name]
        elif edit.part != "list" and not must_stay:
            holder = post.columns if edit.part == "column" else post.meta
            if not any(sink.is_same_value(edit.name, holder.get(edit.name), one) for one in (edit.after, edit.before)):
                kept.append(edit.name)
            elif edit.name == "post_name" and edit.before:
                post.wanted_slug = edit.before
            else:
                holder[edit.name] = edit.before
    if post.changes("_stock") and any(name.startswith(OWN_PREFIX) and name != UNSOLD_STOCK for name in kept):
        post.meta[STOCK_UNDONE] = "1"
    return [name for name in kept if not name.startswith(OWN_PREFIX)]


def _without_digests(edit: FieldEdit) -> FieldEdit:
    """Takes the digests out of an edit of a tie. They are never put back, and a new one is not a later edit."""
    if (edit.part, edit.name) != ("meta", TIE):
        return edit
    return FieldEdit(edit.part, edit.name, *(one and without_digest(one) for one in (edit.before, edit.after)))


def _restore_override(batch: Batch, post: SitePost, revision: Revision, noted_at: float) -> None:
    """Keeps or brings back a `_price` that did not come from the price tag.

    The rules would otherwise work `_price` out from the restored tag.
    """
    if post.parent or post.has_parts or not post.is_repriced:
        return
    edits = {edit.name: edit for edit in revision.edits}
    is_tag_restored = all(post.meta.get(key) == edits[key].before for key in TAG_KEYS if key in edits)
    edit, stored_prices = edits.get("_price"), ", ".join(post.stored_lists.get("_price", ()))
    with suppress(UnreadableError):  # The rules then work the price out anew, or refuse the product.
        if edit and is_tag_restored and (edit.after or "") == stored_prices:
            earlier = batch.site.decimal((edit.before or "").partition(", ")[0])
            post.price_override = PriceTag.read(post.meta, batch.site).override(earlier, noted_at)
        elif post.product_type == post.stored_product_type:
            current = batch.site.decimal(post.stored_price)
            post.price_override = PriceTag.read(post.stored_meta, batch.site).override(current, batch.seconds)


def _restore_rows(post: SitePost, edit: FieldEdit) -> bool:
    """Reverts a meta key that had several rows, or has several now. Returns False if it has changed since."""
    stored = post.stored_values(edit.name)
    if edit.part == "rows" and stored in (edit.after, edit.before):
        post.put_rows(edit.name, edit.before)
        return True
    if edit.part == "meta" and set(stored) in ({edit.after}, {edit.before}):  # All of its rows were given one value.
        post.meta[edit.name] = edit.before
        return True
    return False


def _restore_terms(post: SitePost, edit: FieldEdit, terms: Mapping[int, SiteTerm]) -> bool:
    """Reverts a post's terms in one taxonomy. Returns False if they have changed since."""
    if edit.name == LANGUAGE:  # The language is kept, since the post's translations stay linked to it.
        return True
    linked = {term.link for term in post.terms_in(edit.name)}
    # Visibility terms are reverted one by one, since a purchase may have changed `outofstock` alone.
    if edit.name != "product_visibility" and linked not in (edit.after.keys(), edit.before.keys()):
        return False
    for link in (edit.before.keys() ^ edit.after.keys()) & terms.keys():
        if terms[link].taxonomy == edit.name:
            post.link(terms[link], link in edit.before)
    return True
