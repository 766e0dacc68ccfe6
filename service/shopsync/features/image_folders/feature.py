"""Connects the image folders to the service: their job, their approvals, and their check for `shopsync doctor`."""

import asyncio
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import select

from shopsync.core.advice import SET_ASIDE_PAGE, Advice
from shopsync.framework.details import Section, Visit
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.feature import Feature, RunRequest, Wording
from shopsync.framework.health import SetAside
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.run import WENT_THROUGH, Run, Skip
from shopsync.settings import Settings
from shopsync.store.findings import Kind
from shopsync.store.tables import runs


class ImageFoldersFeature(Feature):
    """`[images]`: gives each product the images in the folder that is named after its SKU."""

    subject, title, caption = "images", "Images", "Folders by SKU"
    wording = Wording("Approving removes these from the shop. Deleted attachments can't be brought back.")

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.image_folders.job import ImageJob

        super().__init__(parts)
        assert parts.settings.images
        self.images = ImageJob(parts, parts.settings.images)
        # This job is guarded because it deletes files, and a copy's settings name the live shop's uploads folder.
        self.jobs, self.gates = [parts.moves.guard(self.images.job)], self.images.gates

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.images else []

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        return [Check("images", partial(_check_folder, settings.images.folder))] if settings.images else []

    async def _skips(self) -> list[Skip]:
        """Return what the last complete run could not attach. Each run tries all of that again."""
        query = select(runs).where(runs.c.job == self.job.name, WENT_THROUGH).order_by(runs.c.id.desc()).limit(1)
        return [skip for row in await self.parts.store.rows(query) for skip in Run.from_row(row).progress.skips]

    async def set_aside(self, limit: int) -> list[SetAside]:
        skips = (await self._skips())[:limit]
        return [SetAside(self.job.name, "image" if one.id else "folder", one.id or None, one.reason) for one in skips]

    async def inspect(self, sheet: StatusSheet) -> None:
        if skips := await self._skips():
            message = f"an image from a folder is not attached: {skips[0].reason}"
            advice = Advice("set-aside", "lists the others", link=SET_ASIDE_PAGE) if skips[1:] else None
            sheet.warning(Kind.SET_ASIDE, message, advice=advice)

    async def details(self, visit: Visit) -> list[Section]:
        assert self.parts.settings.images
        text = "Put a product's images into a folder that is named after its SKU. The next run attaches them."
        return [Section("Folders", text, [("They are in", str(self.parts.settings.images.folder))])]

    async def approve(self, run: Run) -> RunRequest:
        """Request a new run that carries out the removals which `run` held for approval. Raise if it holds none."""
        if not any([await gate.is_held_by(run) for gate in self.gates]):
            raise run.nothing_held_error()
        return RunRequest(self.job.name, run.id)


async def _check_folder(folder: Path, sheet: ResultSheet) -> None:
    from shopsync.features.image_folders.folders import scan
    from shopsync.framework.doctor.folders import access_fix, is_usable

    with sheet.step("folder", access_fix(folder, "rX")):
        if not await is_usable(sheet, "images.folder", folder, is_written=False):
            return
        galleries = await asyncio.to_thread(scan, folder, 0)
        if count := sum(bool(gallery.stamps) for gallery in galleries.values()):
            sheet.ok(f"{folder} has images for {count} SKU{'s' * (count > 1)}")
        else:
            fix = "put each product's images in a folder named after its SKU, or correct images.folder"
            sheet.warn(f"{folder} has no folder with images", fix)
