"""The job of one import: it gets a file, writes the file's rows into the shop, and cleans up afterwards.

A kept file is a copy of an import's file in the store (shopsync's database). The gate judges each file's changes, and
holds those that look harmful until a person approves them. A sweep is a run that drops all of a supplier's offers.
"""

import asyncio
import os
import time
from collections.abc import Collection
from contextlib import ExitStack, closing, suppress
from datetime import tzinfo
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import msgspec
from pyroaring import BitMap64

from shopsync.core.advice import Advice, Link
from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError, UnavailableError, UsageError
from shopsync.core.logs import log
from shopsync.features.imports.apply.tree import TreeFileImport, TreeLayout
from shopsync.features.imports.doubts import import_limits
from shopsync.features.imports.edits.recognition import checked_layout, stamps_heading_in
from shopsync.features.imports.edits.sheet_import import SheetImport
from shopsync.features.imports.faults import BadFileError, faults_of
from shopsync.features.imports.fetch.dating import FileVersion, time_of_given_file
from shopsync.features.imports.fetch.erp.fetch import SPAN_SECONDS, ErpFetch
from shopsync.features.imports.fetch.intake import ErpIntake, FileIntake, Intake
from shopsync.features.imports.fetch.kept import KeptFile, KeptFiles
from shopsync.features.imports.fetch.locations.folder import check_size
from shopsync.features.imports.file_import import FileImport, ImportRequest, ProductFileImport
from shopsync.features.imports.map.known import layout_of
from shopsync.features.imports.map.layout import Layout
from shopsync.features.imports.memory import ImportMemory, ImportState, UncheckedFile
from shopsync.features.imports.preparation import prepare_shop
from shopsync.features.imports.preview_check import PreviewCheck
from shopsync.features.imports.recheck import Recheck
from shopsync.features.imports.share.made_rows import add_stale_rows
from shopsync.features.imports.share.sharing import Sharing, names_with_margins
from shopsync.features.imports.share.staleness import Staleness
from shopsync.framework.parts import Parts
from shopsync.pricing.inputs import shop_options
from shopsync.runs.deaths import SET_ASIDE
from shopsync.runs.gate.gate import Gate
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.runs.run import ImportProgress, Run
from shopsync.settings import Settings
from shopsync.store.findings import Finding, Kind, replace_findings
from shopsync.writer.sink import StaleTargetError

_LISTED_WARNINGS = 5
_FEW_ROWS = 9


class Importer:
    """One `[imports.NAME]` of the settings, with its job, its gate, and the copies that it keeps of its files."""

    def __init__(self, parts: Parts, name: str, settings: Settings | None = None) -> None:
        """`settings` are needed only for an import that is not in those of the `parts`."""
        self.name = name
        self._settings = settings = settings or parts.settings
        self._import = one = settings.imports[name]
        self._store, self._shop, self._moves = parts.store, parts.shop, parts.moves
        self._source, self._completed_orders = parts.origin.source, parts.completed_orders
        zone, retry_seconds = one.time_zone or settings.sync.time_zone, settings.sync.retry_seconds
        job = f"import:{name}"
        upload = Advice(f"import {name} FILE", "imports a file", link=Link("Upload a file", f"/admin/imports/{name}"))
        self.gate = self._shop.writer.gate_for(job, name, import_limits(settings, name))
        self._memory = ImportMemory(self._store, job, ImportState())
        # Only a shop that is reached through REST has a copy, and its terms are listed on every pass.
        self.recheck = Recheck(self.gate, job, self._memory) if self._shop.api and not one.terms else None
        self.job = Job(
            job,
            self.step,
            one.effective_schedule,
            zone,
            retry_seconds,
            has_work=self.recheck.is_due if self.recheck else None,
            waits_for_schedule=True,
            takes_requests=True,
            set_aside_input=self._set_aside,
            missing_request=None if one.effective_schedule else (f"{job} has no source", upload),
            keeps_runs_with_results=True,
            title=f"Importing {name}",
        )
        self.files = KeptFiles(self._store, name, one)
        self.staleness = Staleness(self._store, name, one.max_offer_days) if one.supplier else None
        self._rates = parts.rates if names_with_margins(settings, name) else None
        self._takes_every_file = bool(one.source and one.source.every_file)
        try:
            self._layout = self._make_layout()
        except SettingsError as error:
            raise SettingsError(f"imports.{name}.{error}") from None

    def _make_layout(self) -> Layout | TreeLayout:
        one = self._import
        if one.terms:
            return TreeLayout(one, one.terms)
        return layout_of(one)

    async def _new_file_import(self, file: IO[bytes]) -> FileImport:
        heading = await asyncio.to_thread(stamps_heading_in, file, self._settings, self.name)
        if heading and (layout := checked_layout(heading, self._import, await self._home())):
            return SheetImport(
                self._settings, self.gate, self.name, self._shop, self._completed_orders, self._memory, heading, layout
            )
        if isinstance(self._layout, TreeLayout):
            return TreeFileImport(self._import, self._store, self._shop, self._layout)
        return await self.new_product_import(self.gate)

    async def new_product_import(self, gate: Gate, former: Collection[str] = ()) -> ProductFileImport:
        """Returns what writes one run's rows through `gate`. `former` are the suppliers whose offers those drop."""
        assert not isinstance(self._layout, TreeLayout)
        money = await self._rates.money(shop_options(await self._shop.options())) if self._rates else None
        sharing = Sharing(self._settings, self._store, self.name, money, former)
        return ProductFileImport(
            self._settings, gate, self.name, self._shop, self._completed_orders, self._layout, self._memory, sharing
        )

    def _intake(self) -> Intake:
        store, one = self._store, self._import
        if one.query:
            return ErpIntake(store, self.files, self._memory, ErpFetch(self._settings, store, one.query), self.job)
        if not one.source:
            raise UsageError(f"imports.{self.name} has no source: give a file")
        return FileIntake(store, self.files, self._memory, one.source, self._zone, self.gate)

    async def _home(self) -> str:
        """Returns the shop's address, as an export names it."""
        shop = self._settings.required_shop
        return shop.home_url or await self._source.home() or shop.url or ""

    async def _zone(self) -> tzinfo:
        return self._import.time_zone or await self._shop.zone()

    async def keep(self, path: Path) -> ImportRequest:
        """Copies a local file into the store, and returns the request that imports it."""
        with self._opened(path) as file:
            exported_at = time_of_given_file(path.name, os.fstat(file.fileno()).st_mtime, await self._zone())
            return ImportRequest((await self.files.add(file, path.name, exported_at)).id)

    async def keep_upload(self, file: IO[bytes], name: str) -> KeptFile:
        """Copies an uploaded file into the store, without importing it."""
        with faults_of(quoted(name)):
            check_size(file.seek(0, os.SEEK_END), self._import.max_bytes)
        await self.prune_files()
        exported_at = time_of_given_file(name, None, await self._zone())
        return await self.files.add(file, name, exported_at, is_arrival=False)

    async def prune_files(self) -> None:
        """Deletes old kept files, except one that is still to be imported and the last one that the gate judged."""
        facts = await self._memory.load()
        await self.files.prune({facts.pending_id, facts.judged_id, facts.unchecked.file_id if facts.unchecked else 0})

    def _opened(self, path: Path) -> IO[bytes]:
        try:
            if path.exists() and not path.is_file():
                raise UsageError(f"{path} is not a file")
            with faults_of(quoted(path.name)):
                check_size(path.stat().st_size, self._import.max_bytes)
            return path.open("rb")
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None

    async def approval(self, run: Run) -> ImportRequest:
        """Returns the request that writes the changes held for approval in `run`. Raises if `run` has none."""
        if not await self.gate.is_held_by(run):
            raise run.nothing_held_error()
        return ImportRequest(approves=run.id)

    async def last_file(self) -> KeptFile | None:
        """Returns the last file that the gate has judged, if there is one."""
        judged_id = (await self._memory.load()).judged_id
        return await self.files.get(judged_id) if judged_id else None

    async def step(self, lease: Lease) -> bool:
        """Imports one file: the kept file that the run names, or else the next file from the import's source.

        A run that finds no file does the recheck, if that is due. One that `has_work` has started looks for none.
        Returns True if the run should look for another file, which happens only with `every_file`.
        """
        request, warnings = msgspec.convert(lease.checkpoint or {}, ImportRequest), list[str]()
        try:
            if self.staleness and (request.sweeps or (request.approves and await self.staleness.is_swept())):
                await self._sweep_if_stale(self.staleness, request, lease)
                return False
            if request.approves and not request.file_id:
                request.file_id = (await self._memory.load()).judged_id
            elif not request.file_id and not lease.trigger.is_partial:
                if self._import.query:  # no call is spent on a shop that can't take the rows
                    await self._shop.check(self._import.language_names, self._import.taxonomies)
                request.is_fetched = True
                request.file_id = await self._intake().next_file(lease, warnings)
            if request.file_id:
                await self._import_file(await self.files.get(request.file_id), request, lease)
            elif self.recheck and await self.recheck.is_due():
                lease.progress.notes.append("no newer file has come, so the last is checked against the shop itself")
                await prepare_shop(self._shop, self._import, lease, afresh=True)
                await self._recheck_rows(self.recheck, lease, await self.recheck.unchecked_ids())
            await self._shop.upkeep.finish(lease)
        except StaleTargetError:
            return True  # The next step starts the file again, as after a crash.
        finally:
            await self._clean_up(lease, request, warnings)
        if more := bool(request.is_fetched and request.file_id and self._takes_every_file):
            await lease.save(None)
        return more and not (await self._memory.load()).pending_id

    async def _sweep_if_stale(self, staleness: Staleness, request: ImportRequest, lease: Lease) -> None:
        if not await staleness.is_stale():  # A file has come since the run was queued.
            return
        await staleness.note_sweep(lease, is_complete=False)
        if self.recheck:  # The last file must not bring the offers back.
            await self.recheck.note_rechecked(lease, missed=BitMap64())
        with closing(await self.new_product_import(self.gate)) as sweep:
            is_complete = await sweep.write_without_file(lease, request, "stale offers", add_stale_rows)
        await staleness.note_sweep(lease, is_complete=is_complete)

    async def _set_aside(self, lease: Lease) -> str | None:
        """Marks the run's file, if any, to be skipped because it has crashed workers. Returns its quoted name."""
        file_id = msgspec.convert(lease.checkpoint or {}, ImportRequest).file_id
        return quoted((await self.files.set_aside(file_id)).name) if file_id else None

    async def _import_file(self, kept: KeptFile, request: ImportRequest, lease: Lease) -> None:
        """Reads a kept file and writes its rows. If the file can't be used, the reason is saved with it."""
        if kept.is_set_aside:
            raise BadFileError(f"{quoted(kept.name)} is {SET_ASIDE}", advice=Advice.to_retry_a_file(self.job.name))
        check = PreviewCheck(self._store, self._shop.target, lease, request.preview_id)
        if request.preview_id and not request.has_begun:
            await check.before_writing(partial(self._try_file, path=None, file_id=kept.id, is_preview=True))
        progress = lease.progress.imported or ImportProgress("", None)
        progress.file, progress.file_id, lease.progress.imported = kept.name, kept.id, progress
        request.trusts_copy = not (request.is_audit or request.approves) and await self._may_trust_copy()
        await lease.save(request)
        with ExitStack() as stack:
            try:
                with TemporaryFile() as file, faults_of(quoted(kept.name)):
                    await self.files.copy(kept, file)
                    file_import = stack.enter_context(closing(await self._new_file_import(file)))
                    rows = await file_import.read(file, lease, request)
            except BadFileError as error:
                await self.files.update(kept.id, fault=str(error))
                raise
            await self.files.update(kept.id, rows=rows, fault=None)
            if self.recheck and isinstance(file_import, ProductFileImport) and not request.approves:
                await self._replace_unchecked(self.recheck, file_import, request, lease)
            await self._note_judged(kept, request, lease)
            is_complete = await file_import.write(lease, progress, request)
            if file_import.has_rejected_every_row:
                fault = _why_no_row_was_used(progress)
                if is_complete:  # rows that were only locked are tried again
                    await self.files.update(kept.id, fault=fault)
                raise BadFileError(fault)
            if is_complete:
                is_the_pending = (await self._memory.load()).pending_id == kept.id
                if is_the_pending or not self._takes_every_file:
                    await self._memory.note(lease, pending_id=0)
        if request.preview_id:
            await check.after_writing(file_import)
        log.info("import.written", file=kept.id, **msgspec.structs.asdict(progress.rows))

    async def _may_trust_copy(self) -> bool:
        return self.recheck is not None and await self.recheck.may_trust_copy()

    async def _replace_unchecked(
        self, recheck: Recheck, new: ProductFileImport, request: ImportRequest, lease: Lease
    ) -> None:
        """Puts a file that has been read in place of the last, once the rows that only the last has are rechecked."""
        copied_at, (matched, lacking) = new.shop_copy.state.refreshed_at, await new.coverage()
        if request.is_audit:  # A resync is how a person says that the missed products have been seen to.
            lacking.clear()
        if dropped := await recheck.unchecked_ids() & lacking:
            if request.trusts_copy:
                await new.shop_copy.read_products(await new.shop_copy.products_of(set(dropped)))
            await self._recheck_rows(recheck, lease, dropped)
            if await self.gate.hold():  # The new file is about to supersede it, so nobody can approve it.
                await recheck.note_rechecked(lease, missed=dropped)
        unchecked = UncheckedFile(request.file_id, lease.run_id, copied_at, matched.serialize())
        await recheck.note_file(lease, unchecked if request.trusts_copy else None, lacking=lacking)

    async def _recheck_rows(self, recheck: Recheck, lease: Lease, ids: BitMap64) -> None:
        """Rechecks the last file's rows for these posts, which the run has read from the shop, or notes a miss."""
        is_done = False
        if unchecked := await recheck.allowed_file():
            with TemporaryFile() as file, suppress(BadFileError):  # as after a change of the settings
                await self.files.copy(await self.files.get(unchecked.file_id), file)
                with closing(await self._new_file_import(file)) as old:
                    is_done = isinstance(old, ProductFileImport) and await old.recheck(file, lease, unchecked, ids)
        await recheck.note_rechecked(lease, missed=BitMap64() if is_done else ids)

    async def _note_judged(self, kept: KeptFile, request: ImportRequest, lease: Lease) -> None:
        """Remembers this file as the last one judged and, if it is dated later than all before it, as the newest."""
        facts = await self._memory.load()
        newest = facts.newest
        if kept.exported_at < newest.exported_at and not (request.approves or request.has_begun):
            lease.progress.notes.append(f"this file is older than {quoted(newest.name)}, which came before it")
        elif newest.exported_at < kept.exported_at <= time.time() and kept.is_dated and not self._takes_every_file:
            newest = FileVersion(kept.exported_at, kept.exported_at, kept.name, kept.size)
        also: dict[str, int] = {}
        if request.approves and not facts.pending_id:
            # Judging lifts the hold, so if this run then fails, only the next can bring the file back.
            also = {"pending_id": kept.id, "pending_run": lease.run_id}
        await self._memory.note(lease, judged_id=kept.id, newest=newest, **also)
        if self.staleness and not request.approves:
            await self.staleness.note_file(lease)

    async def _clean_up(self, lease: Lease, request: ImportRequest, warnings: list[str]) -> None:
        """Ends a step, even a failed one: uploads and prunes kept files, and saves the warnings for `/status`."""
        try:
            if self._import.upload_to:
                await self._moves.check()  # a copy of the shop must not upload to the live one's folder
            await self.files.upload()
        except UnavailableError as error:
            warnings.append(f"kept files are not uploaded yet: {error}")
        lease.progress.notes += [*warnings, *(finding.message for finding in self._shop.upkeep.trouble)]
        findings = [Finding(Kind.IMPORT, f"{self.name}: {warning}") for warning in warnings[:_LISTED_WARNINGS]]
        await replace_findings(self._store, self.job.name, self.job.name, findings)
        if (imported := lease.progress.imported) and imported.file_id:
            rows = imported.rows
            is_most = rows.rejected > max(rows.created + rows.updated + rows.unchanged + rows.held, _FEW_ROWS)
            message = f"{self.name}: run {lease.run_id} rejected {rows.rejected} of its rows"
            finding = Finding(Kind.IMPORT, message, "problem" if is_most else "warning", "rows")
            found = [finding] if rows.rejected else []
            await replace_findings(self._store, self.job.name, f"{self.job.name}:rows", found)
        await self.prune_files()
        facts = await self._memory.load()
        # Runs that were asked for before `settled_at` share this fetch, so an old fetch must not move that time.
        if request.is_fetched and self._import.query and time.time() < facts.fetched_at + SPAN_SECONDS:
            with suppress(LeaseLostError):
                await self._memory.note(lease, settled_at=time.time())

    async def dry_run(self, lease: Lease, *, path: Path | None, file_id: int | None, is_preview: bool = False) -> bool:
        """Does a dry run, which shows all that the file would change, whether the gate would hold it or not.

        It reads the file at `path`, or the kept file with `file_id`. If both are None, it fetches the source's latest.
        An upload's preview trusts the copy of the shop as its import would, since every upload gets a preview.
        """
        await self._try_file(lease, path=path, file_id=file_id, is_preview=is_preview)
        return False

    async def _try_file(self, lease: Lease, *, path: Path | None, file_id: int | None, is_preview: bool) -> FileImport:
        request = ImportRequest(trusts_copy=is_preview and await self._may_trust_copy())
        with self._opened(path) if path else TemporaryFile() as file, ExitStack() as stack:
            if file_id:
                await self.files.copy(kept := await self.files.get(file_id), file)
            elif self._import.query and not path:
                await self._shop.check(self._import.language_names, self._import.taxonomies)
            name = path.name if path else kept.name if file_id else await self._intake().sample(lease, file)
            lease.progress.imported = progress = ImportProgress(name, file_id)
            with faults_of(quoted(name)):
                file_import = stack.enter_context(closing(await self._new_file_import(file)))
                await file_import.read(file, lease, request)
            await file_import.write(lease, progress, request)
            if file_import.has_rejected_every_row:
                raise BadFileError(_why_no_row_was_used(progress))
        return file_import


def _why_no_row_was_used(progress: ImportProgress) -> str:
    message = f"{quoted(progress.file)} has no row that can be used"
    rejections = [remark for remark in progress.remarks if remark.outcome == "rejected" and remark.line]
    if not rejections:  # the run lists only its first remarks, which may all be about products that the file lacks
        return message
    first = min(rejections, key=lambda remark: remark.line or 0)
    return f"{message}; on line {first.line}, {first.reason}"
