"""Searches a whole mirror for what a scheduled or manual push must tidy or report at its end.

The searches read every post's meta, and do not depend on what the push writes. So they run beside its writes, on a core
of the database server that would otherwise be idle.
"""

import asyncio
from typing import NamedTuple

from shopsync.core.tasks import stop
from shopsync.features.mirrors.orphans import AbandonedPosts, abandoned_posts
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.runs.lease import Lease
from shopsync.writer.source_keys import duplicates_among


class _Found(NamedTuple):
    """What one survey has found."""

    # The collections that have posts which staff have duplicated.
    with_duplicates: set[str]
    may_have_unused_images: bool
    has_abandoned_posts: bool


class Survey:
    """The searches of one mirror for one run at a time. A run that has not started them gets no answers in advance."""

    def __init__(self, parts: MirrorParts) -> None:
        self._parts = parts
        self._claim = 0, 0
        self._task: asyncio.Task[_Found] | None = None

    async def aclose(self) -> None:
        await stop(*filter(None, [self._task]))

    async def start(self, lease: Lease) -> None:
        await self.aclose()
        self._claim, self._task = (lease.run_id, lease.fence), asyncio.create_task(self._search())

    async def may_have_duplicates(self, collection: str, lease: Lease) -> bool:
        found = await self._found_for(lease)
        return not found or collection in found.with_duplicates

    async def may_have_unused_images(self, lease: Lease) -> bool:
        """Returns whether images may have been unused before the run. Its writes tell of those that they give up."""
        found = await self._found_for(lease)
        return not found or found.may_have_unused_images

    async def abandoned_posts(self, lease: Lease) -> AbandonedPosts:
        """Returns the posts of collections that are no longer mirrored, as far as they are still published."""
        found = await self._found_for(lease)
        return await abandoned_posts(self._parts) if not found or found.has_abandoned_posts else {}

    async def _found_for(self, lease: Lease) -> _Found | None:
        return await self._task if self._task and self._claim == (lease.run_id, lease.fence) else None

    async def _search(self) -> _Found:
        async with self._parts.target.reading() as sql:
            names = {one.name for one in self._parts.collections if await duplicates_among(sql, one.source_meta_key)}
        images = self._parts.images
        # Writes tell of no images unless they are copied, and the search spares those that due records await.
        is_doubtful = not images.are_copied or await self._parts.revisits.due(1)
        return _Found(names, bool(is_doubtful or await images.unused()), bool(await abandoned_posts(self._parts)))
