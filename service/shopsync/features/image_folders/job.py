"""Keeps each product's images equal to those in the folder that is named after its SKU.

Translations share a SKU, so they get the same images. A gallery is one folder's images. A gate holds removals for a
person's approval if there are too many.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked

from shopsync.core.display import quoted, readable_name
from shopsync.core.errors import UnreadableError
from shopsync.core.tasks import all_of
from shopsync.features.image_folders.folders import Gallery, content_of, digest_of, scan
from shopsync.framework.parts import Parts
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm, Limits, Size, cap
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import Difference
from shopsync.settings.import_files import ImageFolders
from shopsync.wordpress import php
from shopsync.writer.applying import apply_to
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX, Fate, PostChange, Values
from shopsync.writer.conventions import as_meta, from_meta, is_enriched, says_enriched
from shopsync.writer.media.attachments import Sizes
from shopsync.writer.media.library import UnknownUsesError
from shopsync.writer.posts import SitePost

NAME = "images"
_KEY = f"{OWN_PREFIX}images"
_SOURCE_KEY = f"{OWN_PREFIX}image_file"
_GALLERY = "_product_image_gallery"
_SKUS_AT_ONCE = 20
_LISTED_FOLDERS = 5

# These are the images that the job has given a product: for each file name, its stamp and its attachment's ID.
AttachedImages = dict[str, tuple[str, int]]


class _Update(NamedTuple):
    """The images that one product should have, from its folder."""

    post_id: int
    placed: AttachedImages


class ImageJob:
    """The job that attaches the folders' images to products, and removes those that are gone.

    Two gates cap the removals: one for products that lose their folder, and one for attachments that are deleted.
    """

    def __init__(self, parts: Parts, folders: ImageFolders) -> None:
        self._settings, self._store, self._shop = parts.settings, parts.store, parts.shop
        self._folders = folders
        self._media = self._shop.writer.media
        self._max_bytes = parts.settings.required_shop.max_image_bytes
        self.job = Job.of(
            self._settings.sync,
            NAME,
            self._step,
            folders.schedule,
            title="Taking images from folders",
            takes_requests=True,
        )
        self._lost_folder_gate = self._gate("products", "products have lost their folder")
        self._unused_gate = self._gate("attachments", "attachments are no longer used")
        self.gates = [self._lost_folder_gate, self._unused_gate]

    def _gate(self, kind: str, what: str) -> Gate:
        limits = Limits({Harm.REMOVAL: cap(what, self._settings.sync.removal_cap_percent, earlier_verb="did")})
        return Gate(self._store, f"{NAME}:{kind}", NAME, limits)

    async def _step(self, lease: Lease) -> bool:
        await self._shop.check()
        await self._shop.writer.sink.prepare(lease, with_products=True, taxonomies=())
        galleries = await asyncio.to_thread(scan, self._folders.folder, self._folders.settle_seconds)
        by_sku, placed = await self._read_products()
        attachments = dict(await self._media.by_source(_SOURCE_KEY, afresh=True))
        filled = {sku: one for sku, one in galleries.items() if one.stamps and sku in by_sku}
        if arriving := [one for one in filled.values() if not one.is_settled]:
            lease.progress.notes.append(f"files are still arriving in {_some_of(arriving)}")

        existing_ids, sizes = set(attachments.values()), await self._media.sizes()
        outdated = [
            (one, by_sku[sku])
            for sku, one in filled.items()
            if one.is_settled
            and not all(_is_current(placed.get(post_id, {}), one, existing_ids) for post_id in by_sku[sku])
        ]
        lease.progress.advance(NAME, len(filled))
        for some in chunked(outdated, _SKUS_AT_ONCE):
            await self._attach(some, placed, attachments, sizes, lease)
        # These come last, so that they can't crowd a broken file out of the run's list.
        for name in _names(galleries[sku] for sku in galleries.keys() - by_sku.keys()):
            lease.progress.skip(NAME, 0, f"no product has the SKU of the folder {quoted(name)}")
        without_folder = sorted(placed.keys() - {post_id for sku in filled for post_id in by_sku[sku]})
        images = {
            post_id: Difference("product", post_id, "", "images", ", ".join(placed[post_id]), None)
            for post_id in without_folder
        }
        async with self._removing(self._lost_folder_gate, images, len(placed), lease) as cleared:
            await self._write([_Update(post_id, {}) for post_id in cleared], lease)
        await self._delete_unused(set(attachments.values()), lease)
        if not lease.is_dry:
            await self._shop.upkeep.finish(lease)
        return False

    async def _read_products(self) -> tuple[dict[str, list[int]], dict[int, AttachedImages]]:
        """Returns the products by SKU, and the images that this job has given each product.

        A product that a product information manager (PIM) has flagged is left out of both. Its SKU remains as a key, so
        that its folder is not reported as having no product.
        """
        query = (
            "SELECT post_id, post_parent, meta_value FROM {postmeta} JOIN {posts} ON ID = post_id WHERE meta_key = ?"
            " AND post_type IN ('product', 'product_variation') AND post_status <> 'trash' AND meta_value <> ''"
        )
        by_sku: dict[str, list[int]] = {}
        async with self._shop.target.reading() as sql:
            flags = await sql.rows(query, flag) if (flag := self._settings.conventions.pim_flag) else ()
            enriched = {post_id for post_id, _, value in flags if says_enriched(value)}
            for post_id, parent, sku in await sql.rows(query, "_sku"):
                # A folder's name can't hold a slash.
                products = by_sku.setdefault(sku.strip().casefold().replace("/", "_"), [])
                if (parent or post_id) not in enriched:
                    products.append(post_id)
            lists = await sql.rows(query, _KEY)
        ours = ((post_id, stored) for post_id, parent, stored in lists if (parent or post_id) not in enriched)
        return by_sku, {post_id: from_meta(stored, AttachedImages) for post_id, stored in ours}

    async def _attach(
        self,
        outdated: list[tuple[Gallery, list[int]]],
        placed: dict[int, AttachedImages],
        attachments: dict[str, int],
        sizes: Sizes,
        lease: Lease,
    ) -> None:
        """Uploads the new and changed files of these galleries, and gives each product its gallery's images."""
        existing_ids, digests = set(attachments.values()), dict[Path, str]()
        ids: dict[Path, int] = {}
        faults: dict[Path, str] = {}
        for gallery, products in outdated:
            known = {(name, stamp): id_ for one in products for name, (stamp, id_) in placed.get(one, {}).items()}
            for name, stamp in gallery.stamps.items():
                file = gallery.files[name]
                if known.get((name, stamp)) in existing_ids:
                    ids[file] = known[name, stamp]
                    continue
                try:
                    digests[file] = await asyncio.to_thread(digest_of, file, self._max_bytes)
                except UnreadableError as error:
                    faults[file] = str(error)
        new = {digest: file for file, digest in digests.items() if digest not in attachments}
        failed = await self._upload(new, attachments, sizes, lease)
        ids |= {file: attachments[digest] for file, digest in digests.items() if digest in attachments}
        faults |= {file: failed[digest] for file, digest in digests.items() if digest in failed}

        updates = []
        for gallery, products in outdated:
            files = gallery.files
            for name, file in files.items():
                if file in faults:
                    lease.progress.skip(NAME, products[0], f"{quoted(f'{gallery.folder.name}/{name}')}: {faults[file]}")
            for post_id in products:
                # If a file is broken, the product keeps its last good version.
                earlier = {name: one for name, one in placed.get(post_id, {}).items() if one[1] in existing_ids}
                found = (
                    (name, (gallery.stamps[name], ids[file]) if file in ids else earlier.get(name))
                    for name, file in files.items()
                )
                updates.append(_Update(post_id, {name: one for name, one in found if one} or earlier))
        await self._write(updates, lease)
        await lease.save(lease.checkpoint)

    async def _upload(
        self, new: dict[str, Path], attachments: dict[str, int], sizes: Sizes, lease: Lease
    ) -> dict[str, str]:
        """Creates an attachment for each new file, adding it to `attachments`. Returns error messages by digest."""
        failed = {}

        async def make(digest: str, file: Path) -> PostChange | None:
            content = partial(asyncio.to_thread, content_of, file, self._max_bytes)
            try:
                name = readable_name(os.fsencode(f"{file.parent.name} {file.stem}"))
                source_key = self._media.source_key(_SOURCE_KEY, digest)
                return await self._shop.attachments.make(name, content, source_key, sizes)
            except UnreadableError as error:
                failed[digest] = str(error)
                return None

        changes = [] if lease.is_dry else list(filter(None, await all_of(*(make(*one) for one in new.items()))))
        for change, result in zip(changes, await self._media.attach(changes, lease), strict=True):
            assert change.source_key
            if result.reason:
                failed[change.source_key.value] = result.reason
            else:
                attachments[change.source_key.value] = result.post_id
        lease.progress.of(NAME).created += len(new) - len(failed)
        return failed

    async def _write(self, updates: list[_Update], lease: Lease) -> None:
        for update, result in zip(updates, await self._shop.writer.carry_out(self._plan, updates, lease), strict=True):
            lease.progress.of(NAME).changed += result.fate is Fate.CHANGED and result.overwrites
            if result.reason:
                lease.progress.skip(NAME, update.post_id, result.reason)

    async def _plan(self, batch: Batch, updates: Sequence[_Update]) -> list[SitePost | None]:
        await batch.posts.load([update.post_id for update in updates])
        posts = [batch.posts.by_id.get(update.post_id) for update in updates]
        pairs = zip(posts, updates, strict=True)
        ours = [(post, one) for post, one in pairs if post and not is_enriched(post, self._settings.conventions)]
        await apply_to(batch, [(post, _change(post, update.placed)) for post, update in ours])
        return posts

    async def _delete_unused(self, ours: set[int], lease: Lease) -> None:
        """Deletes the attachments that this job made and nothing uses any more, unless the gate holds their removal."""
        try:
            ids = sorted(await self._media.unmentioned_among(ours))
        except UnknownUsesError as error:
            lease.progress.notes.append(str(error))
            return
        files = {id_: Difference("attachment", id_, "", "exists", "yes", "no") for id_ in ids}
        async with self._removing(self._unused_gate, files, len(ours), lease) as cleared:
            lease.progress.of(NAME).removed += len(cleared)
            if lease.is_dry:
                return
            for some in chunked(cleared, 200):
                await self._media.delete(some, lease)

    @asynccontextmanager
    async def _removing(
        self, gate: Gate, removals: dict[int, Difference], size: int, lease: Lease
    ) -> AsyncIterator[list[int]]:
        """Has the gate judge these removals against a total of `size` items. Yields the IDs that may be removed."""
        if lease.checkpoint:
            await gate.approve(lease.checkpoint, written_by=lease.run_id)
        screening = Screening(gate, lease, is_whole=True)
        proposals = [Proposal(id_, id_, {Harm.REMOVAL: ""}) for id_ in removals]
        held = await screening.judge_at_once(proposals, lambda id_: [removals[id_]], {Harm.REMOVAL: Size(size)})
        yield [id_ for id_ in removals if id_ not in held.waiting]
        lease.progress.of(NAME).held += await screening.close()


def _names(galleries: Iterable[Gallery]) -> list[str]:
    return sorted(readable_name(os.fsencode(one.folder.name)) for one in galleries)


def _some_of(galleries: list[Gallery]) -> str:
    names = _names(galleries)
    return f"{len(names)} of the folders: {', '.join(map(quoted, names[:_LISTED_FOLDERS]))}"


def _is_current(placed: AttachedImages, gallery: Gallery, existing_ids: set[int]) -> bool:
    """Tells whether a product has exactly the gallery's files, in order, and their attachments still exist."""
    stamps = [(name, stamp) for name, (stamp, id_) in placed.items() if id_ in existing_ids]
    return stamps == list(gallery.stamps.items())


def _change(post: SitePost, placed: AttachedImages) -> PostChange:
    """Returns the change that gives a post these images. Any images that staff added are kept, and come last."""
    earlier = {attachment for _, attachment in from_meta(post.meta.get(_KEY), AttachedImages).values()}
    shown = [php.intval(part) for part in (post.meta.get("_thumbnail_id"), *(post.meta.get(_GALLERY) or "").split(","))]
    staffs = [id_ for id_ in shown if id_ > 0 and id_ not in earlier]
    ids = list(dict.fromkeys([*(id_ for _, id_ in placed.values()), *staffs]))
    values = Values(image_id=ids[0] if ids else None, gallery_ids=ids[1:])
    return PostChange(values=values, meta={_KEY: as_meta(placed) if placed else None})
