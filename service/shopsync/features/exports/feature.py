"""Plugs an export's jobs, status and checks into the application."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote

from sqlalchemy import select

from shopsync.framework.details import SHOW_SECRETS, Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import RESYNC_QUESTION, NamedFeature, RunRequest, Wording
from shopsync.framework.health import SetAside
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import DAY, Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import Job
from shopsync.settings import Settings
from shopsync.store.tables import export_blocks, places

if TYPE_CHECKING:
    from shopsync.features.exports.blocks import Edition
    from shopsync.features.exports.download import Download


class ExportFeature(NamedFeature):
    """One `[exports.NAME]`: a file of the catalogue's products that is kept current, served and uploaded."""

    noun = "export"
    wording = Wording("Approving puts this into the file, and whoever fetches it next gets it.", resync=RESYNC_QUESTION)

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.exports.exporter import Exporter

        super().__init__(parts, name)
        settings, sync = parts.settings, parts.settings.sync
        self.export = settings.exports[name]
        self.subject, self.caption = f"export:{name}", f"Export: {self.export.format}"
        self.exporter = exporter = Exporter(parts, name)
        self.gates = [exporter.gate]
        options = {"inputs": exporter.inputs, "has_work": exporter.has_work, "takes_requests": True}
        self.jobs = [
            Job.of(sync, self.subject, exporter.step, sync.incremental_schedule, title=f"Exporting {name}", **options)
        ]
        self.uploader = None
        if upload := self.export.upload:
            from shopsync.features.exports.upload import Uploader

            self.uploader = uploader = Uploader(parts, name, exporter)
            options = {"inputs": upload.model_dump_json(), "has_work": uploader.has_work}
            self.jobs.append(
                parts.moves.guard(
                    Job.of(sync, f"upload:{name}", uploader.step, upload.schedule, title=f"Uploading {name}", **options)
                )
            )
        if name == next(iter(settings.exports)):  # one watch serves them all
            self.loops = {"storefront": exporter.watch.look_if_due}

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        return settings.exports

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.exports.doctor import checks

        return checks(settings)

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        """Deletes the files of exports that the settings no longer have, a day after their last run."""
        from shopsync.features.exports.blocks import SAVED_STATE_PREFIX, StoredFile

        for (key,) in await parts.store.rows(select(places.c.name).where(places.c.name.startswith(SAVED_STATE_PREFIX))):
            name = key.removeprefix(SAVED_STATE_PREFIX)
            if name in parts.settings.exports:
                continue
            # Until then, it may be a process with newer settings that has the export.
            if (await StoredFile(parts.store, name).state.load()).finished_at < pruning.now - DAY:
                await pruning.delete(places, places.c.name.in_([key, f"upload:{name}"]))
                await pruning.delete(export_blocks, export_blocks.c.export_name == name)

    async def edition(self) -> "Edition":
        """Returns what is known of the file that is served, or raises NotReadyError."""
        from shopsync.features.exports.download import published_edition

        return await published_edition(self.exporter.stored, self.name)

    async def download(self) -> "Download":
        """Returns a copy of the file that is served, or raises NotReadyError. The caller closes it."""
        from shopsync.features.exports.download import open_download

        return await open_download(self.parts.settings, self.name, self.exporter.stored)

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        from shopsync.features.exports.exporter import EVERYTHING

        if job != self.job.name:
            return RunRequest(job)
        await self.parts.runs.cancel_active(job)
        return RunRequest(job, EVERYTHING)

    async def set_aside(self, limit: int) -> list[SetAside]:
        """Returns up to `limit` items that are left out, and then up to as many that lack something."""
        found: list[SetAside] = []
        if edition := (await self.exporter.stored.state.load()).edition:
            for is_included, what in ((False, "left out"), (True, "in the file")):
                most = len(found) + limit
                async for one in self.exporter.stored.with_reasons(edition.version, is_included=is_included):
                    found.append(SetAside(self.job.name, f"item {one.id}, {what}", one.id, one.reason))
                    if len(found) == most:
                        break
        return found

    async def inspect(self, sheet: StatusSheet) -> None:
        from shopsync.features.exports.concerns import inspect_export

        await inspect_export(sheet, self.parts.store, self.name, self.export, self.exporter, self.job)
        if self.uploader:
            await self.uploader.inspect(sheet, self.jobs[1])

    async def details(self, visit: Visit) -> list[Section]:
        status, token = visit.status.exports.get(self.name), self.export.token.get_secret_value()
        file = Section("The file", facts=[("Last changed", (status and status.modified_at) or "never")])
        if not token:
            return [file, Section("Its address", "It has none, since its settings have no token.")]
        address = f"{visit.address}/exports/{self.name}?token={quote(token, safe='') if visit.shows_secrets else '…'}"
        text = "Give this to whoever fetches the file, such as Google. Anyone who has it can read the file."
        links = [] if visit.shows_secrets else [SHOW_SECRETS]
        return [file, Section("Its address", text, [("Address", address)], links=links)]

    def on_catalogue_change(self, collection: str) -> None:
        if collection == self.export.collection:
            self.parts.wake(self.job.name)

    async def aclose(self) -> None:
        await self.exporter.aclose()
