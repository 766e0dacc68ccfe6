"""Tidies the posts of a mirror that a push of changed records would never reach.

Those are copies made by staff, an older sync tool's leftovers, orphans, posts with no language or with terms that are
no longer written, posts to erase, and unused images.
"""

from weakref import WeakSet

from shopsync.catalogue.push import Push
from shopsync.features.mirrors.copiers import Copiers
from shopsync.features.mirrors.dropped_taxonomies import clear_dropped_taxonomies
from shopsync.features.mirrors.eraser import Eraser
from shopsync.features.mirrors.languages import records_to_label
from shopsync.features.mirrors.orphans import Orphans
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.survey import Survey
from shopsync.features.mirrors.work import WriteMode
from shopsync.runs.lease import Lease


class Tidying:
    """What each scheduled or manual push does once, after it has written the changes."""

    def __init__(self, parts: MirrorParts, copiers: Copiers, push: Push, survey: Survey, eraser: Eraser) -> None:
        self._parts, self._target, self._images = parts, parts.target, parts.images
        self.orphans = Orphans(parts, push)
        self._copiers, self._survey, self._eraser = copiers, survey, eraser
        self._done: WeakSet[Lease] = WeakSet()

    async def carry_out(self, lease: Lease) -> None:
        """Tidies the mirror, unless this run has done so already."""
        if lease.only or lease in self._done:
            return
        adoptions = []
        for collection, copier in self._copiers.by_collection.items():
            if await self._copiers.is_ready(collection) and await self._copiers.can_write(collection, lease):
                if await self._survey.may_have_duplicates(collection, lease):
                    await copier.disown_duplicates(lease)
                await copier.withdraw_leftovers(lease, WriteMode())
                adoptions.append(copier.memory(lease).adoption)
                await clear_dropped_taxonomies(self._parts, copier, lease)
                await self._eraser.sweep(collection, lease)
                if not lease.is_dry and (unlabelled := await records_to_label(self._target, copier.collection)):
                    await copier.copy(unlabelled, lease, WriteMode())
        await self.orphans.withdraw(await self._survey.abandoned_posts(lease), adoptions, lease)
        if not lease.is_dry:
            self._images.may_be_unused |= await self._survey.may_have_unused_images(lease)
            if not self._images.may_be_unused:
                await self._images.remove_withdrawn_files(lease)
        self._done.add(lease)
