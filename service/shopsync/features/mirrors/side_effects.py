"""Handles the side effects of writing records to a mirror: unused images, links to retired posts, and freed slugs.

A post is *retired* when the shop has reused its record's ID for something else. The new record then gets a new post,
the *successor*.
"""

import time
from collections.abc import Mapping, Sequence

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.links import CONTENT_REPORT
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.revisits import Revisit
from shopsync.runs.lease import Lease
from shopsync.wordpress import php
from shopsync.wordpress.slugs import numbered
from shopsync.writer.applying import apply_changes
from shopsync.writer.batch import Batch
from shopsync.writer.changes import Fate, PostChange, WriteResult
from shopsync.writer.media.shown import gives_up_an_image, images_in
from shopsync.writer.posts import SitePost

_LINKS = (
    "SELECT source_id.meta_value, link.meta_value FROM {postmeta} link JOIN {postmeta} source_id USING (post_id)"
    " WHERE link.meta_key IN ('_upsell_ids', '_crosssell_ids', '_children') AND source_id.meta_key = ?"
)
_WITH_SLUG = "SELECT meta_value FROM {posts} JOIN {postmeta} ON post_id = ID WHERE meta_key = ? AND post_name IN"
_WITH_KEY = "SELECT post_id FROM {postmeta} WHERE meta_key = ? AND post_id IN"


class SideEffects:
    """Notes what writing one collection's records does to other posts, and has those written again.

    The notes are kept in memory. If a crash loses some, the daily reconciliation repairs those posts.
    """

    def __init__(self, parts: MirrorParts, collection: MirroredCollection) -> None:
        self._target, self._images, self._revisits = parts.target, parts.images, parts.revisits
        self._collection, self._source_meta_key = collection.name, collection.source_meta_key
        # The ID of the post that is retired, by the ID of the record that gets a new one.
        self._retired: dict[int, int] = {}
        # How many batches have made terms or attributes, which some record's content may be waiting for.
        self.batches_with_terms = 0
        # Whether `/status` is behind: what was taken out of posts' content has changed, or a new language has come.
        self.has_news = False
        self._languages: set[str] = set()
        # Slugs such as "care-2", whose posts may now get them without the number.
        self._numbered_slugs: set[str] = set()

    async def plan(self, batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
        """Applies records' changes to the posts of the writer's batch, in memory, and notes their side effects.

        Returns the posts that the changes were applied to.
        """
        posts = await apply_changes(batch, changes)
        if batch.is_dry:
            return posts
        if any(not term.stored for term in batch.terms.changed) or None in batch.former_attributes.values():
            self.batches_with_terms += 1
        languages = {change.language.code for change in changes if change.language and change.language.code}
        self.has_news |= not languages <= self._languages or await _changes_content_reports(batch)
        self._languages |= languages
        if self._images.are_copied and any(map(gives_up_an_image, batch.posts.by_id.values())):
            self._images.may_be_unused = True
            await self._images.replaced.note(batch.posts.by_id.values())
        self._images.may_be_unused |= any(term.gives_up_an_image for term in batch.terms.changed)
        for post in batch.posts.by_id.values():
            if post.stored_columns.get("post_status") == "publish" and post.status == "draft":
                self._numbered_slugs.add(numbered(post.stored_columns["post_name"], 2))
            elif post.changes_column("post_parent"):
                # All pages whose parent is missing are at the top level, so many there may share one slug.
                self._numbered_slugs.update(numbered(post.stored_columns["post_name"], one) for one in range(2, 10))
        for retired, successor in batch.successors.items():
            self._retired[int(successor.meta[self._source_meta_key] or 0)] = retired.id
            _leave_out_images(successor, images_in(retired.meta))
        return posts

    async def revisit_retired(self, results: Mapping[int, WriteResult], lease: Lease) -> None:
        """Queues records to be written again: those whose post was just retired, and those that link to such a post."""
        noted = {record_id: self._retired.pop(record_id) for record_id in self._retired.keys() & results.keys()}
        retired = {id_: post_id for id_, post_id in noted.items() if results[id_].fate is Fate.CREATED}
        if not retired:
            return
        await self._images.withdraw_unused(lease)
        ids, post_ids = set(retired), set(retired.values())
        async with self._target.reading() as sql:
            for record_id, stored in await sql.rows(_LINKS, self._source_meta_key):
                if not post_ids.isdisjoint(php.stored_ids(stored)):
                    ids.add(php.intval(record_id))
        await self._write_again(ids, lease)

    async def revisit_freed_slugs(self, lease: Lease) -> None:
        """Queues records with a numbered slug, such as "boots-2", to be written again if "boots" may now be free."""
        slugs, self._numbered_slugs = self._numbered_slugs, set()
        if not slugs:
            return
        async with self._target.reading() as sql:
            rows = await sql.rows_among(_WITH_SLUG, slugs, self._source_meta_key)
        if rows:
            await self._write_again({php.intval(record_id) for (record_id,) in rows}, lease)

    async def _write_again(self, ids: set[int], lease: Lease) -> None:
        async with lease.fenced() as connection:
            due = [Revisit(record_id, due_at=time.time()) for record_id in ids]
            await self._revisits.replace(connection, self._collection, (), due)


async def _changes_content_reports(batch: Batch) -> bool:
    """Whether a batch changes a post's report on its content, or the status of a post that has such a report."""
    if any(post.footprint.has_key(CONTENT_REPORT) and post.changes(CONTENT_REPORT) for post in batch.all_posts):
        return True
    # A withdrawal does not load the report, so the site is asked.
    ids = [post.id for post in batch.posts.by_id.values() if post.changes_column("post_status")]
    return bool(await batch.sql.rows_among(_WITH_KEY, ids, CONTENT_REPORT))


def _leave_out_images(successor: SitePost, retired_images: set[int]) -> None:
    """Removes the successor's main image or gallery if the retired post showed any of the same attachments.

    The shop may have reused an image's ID too, for another file of the same name. The retired post's unused images are
    then deleted, so the successor's next write downloads the right ones.
    """
    for key in ("_thumbnail_id", "_product_image_gallery"):
        if not retired_images.isdisjoint(images_in({key: successor.meta.get(key)})):
            successor.put(key, None)
