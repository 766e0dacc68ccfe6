"""Connects features to the service: each import, the previews of uploaded files, and the ERPs that imports call.

An import keeps copies of its files in shopsync's database. A file whose import keeps crashing the worker is set aside,
which means that it is skipped until someone retries it.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise
from typing import IO, TYPE_CHECKING, Self

import msgspec
from sqlalchemy import ColumnElement, and_, select

from shopsync.core.advice import Advice, Button, Link
from shopsync.core.errors import UsageError
from shopsync.core.wording import duration
from shopsync.features.imports.report import remarks_of
from shopsync.framework.details import Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import WRITES_TO_THE_SHOP, Feature, NamedFeature, RunRequest
from shopsync.framework.health import ErpStatus, ImportStatus, SetAside
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import DAY, Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.deaths import SET_ASIDE
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import PREVIEW, Progress, Run, RunState, as_time, in_state
from shopsync.settings import Settings
from shopsync.settings.suppliers import FORMER_OFFERS, REFRESH_PREFIX
from shopsync.store.findings import Kind
from shopsync.store.tables import (
    erp_calls,
    erp_pages,
    import_file_parts,
    import_files,
    import_receipts,
    import_reports,
    journal,
    places,
    runs,
)

if TYPE_CHECKING:
    from shopsync.pricing.breakdowns import PriceBreakdown

# An import's job, its saved state and its subject in the status are all named by this and the import's name.
_PREFIX = "import:"
# A daily file may come a little later than yesterday's.
_LEAST_SILENCE_SECONDS = 26 * 3600
_FILE_ID = runs.c.progress[("imported", "file_id")].as_integer()
_TOOK_A_FILE = _FILE_ID > 0


def has_report(run: Run) -> bool:
    """Say whether a run is an import or a dry run of one, even if that import has since left the settings."""
    return run.job.startswith((_PREFIX, PREVIEW, FORMER_OFFERS, REFRESH_PREFIX))


def import_job(name: str) -> str:
    return _PREFIX + name


def file_of(request: RunRequest) -> int | None:
    """Return the ID of the kept file that a request asks an import to take, if it does."""
    return request.checkpoint.get("file_id") if isinstance(request.checkpoint, dict) else None


class ImportFeature(NamedFeature):
    """One `[imports.NAME]`: writes the rows of a file, or of an ERP's answer, into the shop."""

    noun = "import"
    wording = WRITES_TO_THE_SHOP._replace(retry="Take the file again")
    does_upkeep = True

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.imports.importer import Importer

        super().__init__(parts, name)
        self.subject, own = _PREFIX + name, parts.settings.imports[name]
        self.caption = ("Supplier" if own.supplier else "Import") + (
            f" from the ERP {own.query.erp}" if own.query else ""
        )
        self.importer = importer = Importer(parts, name)
        self.jobs, self.gates, self.files = [importer.job], [importer.gate], importer.files

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        return settings.imports

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.imports.doctor import checks

        return checks(settings)

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        """Delete old reports and stored copies of files, even those of imports that the settings no longer have."""
        for one in parts.features.of(cls):
            await one.importer.prune_files()
        # A saved import that is left out for a fault, as under a new admin token, may soon be mended.
        is_orphan = import_files.c.import_name.not_in([*parts.settings.imports, *parts.saved_imports])
        orphans = select(import_files.c.id, import_files.c.import_name).where(is_orphan)
        for file_id, name in await parts.store.rows(orphans.where(import_files.c.kept_at < pruning.history_from)):
            await pruning.delete(places, places.c.name == _PREFIX + name)
            await pruning.delete(import_receipts, import_receipts.c.import_name == name)
            await pruning.delete(import_file_parts, import_file_parts.c.file_id == file_id)
            await pruning.delete(import_files, import_files.c.id == file_id)
        await pruning.delete(import_reports, import_reports.c.noted_at < pruning.undo_from)

    async def price_breakdowns(self, ids: list[int]) -> list["PriceBreakdown"]:
        from shopsync.features.imports.share.description import break_down_margins

        return await break_down_margins(self.parts, self.name, ids)

    async def approve(self, run: Run) -> RunRequest:
        return RunRequest(self.job.name, msgspec.to_builtins(await self.importer.approval(run)))

    def looks_again(self, job: str) -> ColumnElement[bool]:
        return and_(runs.c.job == job, _TOOK_A_FILE)

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        return await self.replay(None, is_audit=True)

    async def retry(self, job: str) -> RunRequest:
        file = await self.files.latest_if_set_aside()
        return await self.replay(file.id if file else None)

    async def replay(self, file_id: int | None, *, is_audit: bool = False, preview_id: int = 0) -> RunRequest:
        """Return a request to import a kept file again, by default the last one. The file is no longer set aside.

        With `preview_id`, the file is written only if it would still do what that dry run showed.
        """
        from shopsync.features.imports.file_import import ImportRequest

        if not (file := await (self.files.get(file_id) if file_id else self.importer.last_file())):
            raise UsageError(f"{self.name} has had no file yet")
        if file.is_set_aside:
            await self.files.update(file.id, fault=None)
        request = ImportRequest(file.id, is_audit=is_audit, preview_id=preview_id)
        return RunRequest(self.job.name, msgspec.to_builtins(request))

    async def preview(self, file: IO[bytes], file_name: str) -> RunRequest:
        """Keep an uploaded file, and return a request for a dry run of it."""
        kept = await self.importer.keep_upload(file, file_name)
        return RunRequest(PREVIEW, {"name": self.name, "file_id": kept.id})

    async def set_aside(self, limit: int) -> list[SetAside]:
        """Return the file that a retry takes, if it is set aside, and otherwise the rows that its last run rejected."""
        store, job = self.parts.store, self.job.name
        if deadly := await self.files.latest_if_set_aside():
            return [SetAside(job, deadly.name, None, f"it is {SET_ASIDE}", deadly.name, deadly.id)]
        if not (file := await self.importer.last_file()):
            return []
        took_it = runs.c.job == job, in_state(RunState.DONE, RunState.HELD, RunState.FAILED), file.id == _FILE_ID
        return [
            SetAside(
                job, f"line {one.line} {one.sku or one.gtin}".strip(), one.product_id, one.reason, file.name, file.id
            )
            for (run_id,) in await store.rows(select(runs.c.id).where(*took_it).order_by(runs.c.id.desc()).limit(1))
            async for one in remarks_of(store, run_id)
            if one.outcome == "rejected"
        ][:limit]

    async def inspect(self, sheet: StatusSheet) -> None:
        if deadly := await self.files.latest_if_set_aside():
            message = f"{self.name}: {deadly.name} is {SET_ASIDE}"
            sheet.problem(Kind.DEADLY, message, "file", advice=Advice.to_retry_a_file(self.job.name))
        await self._check_arrivals(sheet)
        file, card, holds = await self.importer.last_file(), sheet.card, sheet.held_runs(*self.gates)
        if file:
            card.resync_question = f"Import {file.name} again? All its rows are written, even if it was undone."
            card.resync_file_id = file.id
        if self.importer.recheck and (problem := await self.importer.recheck.problem()):
            button = Button(
                self.wording.retry, "resync", self.job.name, card.resync_question, str(file.id if file else "")
            )
            advice = Advice(f"resync {self.job.name}", "does that", button)
            sheet.problem(Kind.IMPORT, f"{self.name}: {problem}", "unchecked", advice=advice)
        sheet.status.imports[self.name] = ImportStatus(
            file.name if file else None, as_time(file.exported_at if file else None), holds
        )
        card.facts.append(file.name if file else "no file yet")
        card.lag_name, card.lag_seconds = "Age of the last file", sheet.now - file.exported_at if file else None
        card.idle_state = "" if file else "no file yet"
        card.links.append(Link("Upload a file", f"/admin/imports/{self.name}"))
        if self.name in self.parts.saved_imports.keys() - self.parts.saved_import_faults.keys():
            card.links.append(Link("Edit", f"/admin/imports#{self.name}"))

    async def details(self, visit: Visit) -> list[Section]:
        own, sections = self.parts.settings.imports[self.name], []
        if own.supplier:
            text = "Find a product under “Look up” to see each supplier's offer, and which one gives the price."
            days = own.max_offer_days
            lasting = f"{days:g} days after its last file" if days else "when a file no longer has them"
            sections.append(Section("Offers", text, [("Its offers end", lasting)]))
        if own.query and (erp := visit.status.erps.get(own.query.erp)):
            allowed = "any number" if erp.daily_calls is None else str(erp.daily_calls)
            sections.append(
                Section("The ERP", facts=[("Calls today", str(erp.calls_today)), ("Allowed a day", allowed)])
            )
        return sections

    async def _check_arrivals(self, sheet: StatusSheet) -> None:
        """Report a problem if the import has had no new file for too long.

        Unless `max_silence_hours` is set, the limit is twice the longest gap between arrivals, and at least 26 hours.
        So the limit is 48 hours for daily files, and 26 for hourly ones.
        """
        settings = self.parts.settings.imports[self.name]
        if not settings.source or settings.max_silence_hours == 0:
            return
        first_look = select(runs.c.created_at).where(runs.c.job == self.job.name).order_by(runs.c.id).limit(1)
        arrivals = sorted(one.kept_at for one in await self.files.all() if one.rows)
        if not (arrivals := arrivals or [row.created_at for row in await self.parts.store.rows(first_look)]):
            return
        usual = max([_LEAST_SILENCE_SECONDS, *(2 * (later - earlier) for earlier, later in pairwise(arrivals))])
        if (silence := sheet.now - arrivals[-1]) > ((settings.max_silence_hours or 0) * 3600 or usual):
            sheet.problem(Kind.SILENCE, f"{self.name}: no new file has come for {duration(silence)}")


class PreviewFeature(Feature):
    """The job that makes dry runs of uploaded files, for all imports, and of imports that are being set up."""

    # Whoever uploads a bad file is told on the spot.
    reports_failures = False

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        usage = "a preview needs a file", Advice("import NAME FILE --dry-run", "makes one")
        self.jobs = [
            Job.of(
                parts.settings.sync,
                PREVIEW,
                self._step,
                None,
                title="Dry run of a file",
                takes_requests=True,
                missing_request=usage,
            )
        ]

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if parts.settings.shop else []

    async def _step(self, lease: Lease) -> bool:
        async with self.parts.store.write() as connection:  # in case it is resumed
            for table in (journal, import_reports):
                await connection.execute(table.delete().where(table.c.run_id == lease.run_id))
        lease.is_dry, lease.progress = True, Progress()
        if setup_id := lease.checkpoint.get("setup"):
            from shopsync.features.imports.saved.dry_run import dry_run_setup

            return await dry_run_setup(self.parts, lease, setup_id, lease.checkpoint["digest"])
        importer = self.parts.features.named(ImportFeature, lease.checkpoint["name"]).importer
        return await importer.dry_run(lease, path=None, file_id=lease.checkpoint["file_id"], is_preview=True)


async def previewed_import(parts: Parts, run: Run) -> str | None:
    """Return the name of the import that a finished preview was made for. For any other run, return None."""
    if run.job != PREVIEW or run.state != RunState.DONE:
        return None
    file_id = run.progress.imported and run.progress.imported.file_id
    rows = await parts.store.rows(select(import_files.c.import_name).where(import_files.c.id == file_id))
    return rows[0].import_name if rows else None


class ErpFeature(Feature):
    """One `[erps.NAME]`: counts the calls that imports make to it against its daily quota."""

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.imports.fetch.erp.budget import CallBudget

        super().__init__(parts)
        self._name, self._budget = name, CallBudget(parts.settings, parts.store, name)

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts, name) for name in parts.settings.erps] if parts.settings.writes_to_shop else []

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        first_day = datetime.fromtimestamp(pruning.history_from - DAY, UTC).date().isoformat()
        await pruning.delete(erp_pages, erp_pages.c.fetched_at < pruning.now - 7 * DAY)
        await pruning.delete(erp_calls, erp_calls.c.day < first_day)

    async def inspect(self, sheet: StatusSheet) -> None:
        name, spent, quota = self._name, await self._budget.spent(), self._budget.daily_calls
        sheet.status.erps[name] = ErpStatus(spent, quota)
        sheet.card.facts.append(f"ERP {name}: {spent} calls today")
        if quota is not None and spent >= quota:
            sheet.alert(Kind.QUOTA, f"the ERP {name} has had today's {quota} calls", name)

    async def on_clock_set_back(self, was_ahead: bool) -> None:
        """Count as today's any calls that were recorded under future dates while the clock was ahead."""
        if was_ahead:
            await self._budget.take_over_future_calls()
