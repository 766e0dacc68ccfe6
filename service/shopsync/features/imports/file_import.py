"""Imports one file into the shop: reads all of it, and then writes its rows.

The rows pass through the gate, which holds bulk changes that look harmful until a person approves them.
"""

import asyncio
import time
from itertools import chain
from typing import IO, TYPE_CHECKING, Protocol, cast

from msgspec import Struct, field
from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.core.display import quoted
from shopsync.core.tasks import all_of
from shopsync.features.imports.apply.held_rows import HeldRows
from shopsync.features.imports.apply.images import ImportImages
from shopsync.features.imports.apply.inheritance import Ledgers, find_inheritance
from shopsync.features.imports.apply.plan import RowPlan, is_price_or_stock
from shopsync.features.imports.apply.sales import find_web_sales
from shopsync.features.imports.apply.taxes import TaxClasses, load_tax_classes
from shopsync.features.imports.apply.walk import FileAtTheGate, ImportWalk
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.cuts import CutCheck, load_outline, save_outline
from shopsync.features.imports.doubts import FileDoubts
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.fetch.kept import KeptFile, KeptFiles, digest_of
from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.known import import_for, layout_of
from shopsync.features.imports.map.layout import IMAGES, Layout
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.features.imports.memory import ImportMemory, ImportState, UncheckedFile
from shopsync.features.imports.preparation import notation_of, prepare_shop
from shopsync.features.imports.report import ImportReport
from shopsync.features.imports.resuming import EarlierWrites, FileStart, earlier_writes, file_start
from shopsync.features.imports.share.made_rows import AddRows
from shopsync.features.imports.share.sharing import Sharing
from shopsync.features.imports.share.skus import SupplierSkus
from shopsync.features.imports.share.staleness import note_former_suppliers
from shopsync.features.imports.skip.checksums import has_checksums
from shopsync.features.imports.skip.skipper import RowSkipper
from shopsync.features.imports.tally import Tally
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.screening import Screening
from shopsync.runs.gate.suspects import WAITING, Suspects, SuspectState
from shopsync.runs.lease import Lease
from shopsync.runs.run import ImportProgress
from shopsync.settings import Settings
from shopsync.stock.orders import CompletedOrders
from shopsync.stock.sales import Sales
from shopsync.store.clock import trusted_time
from shopsync.wordpress.rest.api import gmt
from shopsync.writer.shop import WritableShop

if TYPE_CHECKING:
    from shopsync.writer.rest.shadow import Shadow

_AUDIT_SECONDS = 86400

_NO_PASSWORDS = (
    "WooCommerce's export does not tell which products have a password, so such a product is created public:"
    ' to look the new products over first, set create_as = "draft"'
)


class ImportRequest(Struct):
    """What an import's run is asked to do. It is saved with the run, so that the run can be resumed.

    An empty request means that the run fetches the next new file from the import's source.
    """

    file_id: int = 0
    # This is set if the run asked the source for the file, and was not given one.
    is_fetched: bool = False
    # This is the ID of the run whose held changes are to be written.
    approves: int = 0
    # This is set once rows are being written, so that a run knows when it is resumed.
    has_begun: bool = False
    start: FileStart = field(default_factory=FileStart)
    # This is the ID of the dry run that a person has applied. The file is written only if it would still do that.
    preview_id: int = 0
    # This asks for an audit: no row is skipped, and all of WooCommerce's rules are checked for each row's product.
    is_audit: bool = False
    # This is set if the rows may be compared with the copy of a shop that is reached through REST: see `recheck`.
    trusts_copy: bool = False
    # This asks for a sweep, which drops a supplier's stale offers, in place of a file.
    sweeps: bool = False


class FileImport(Protocol):
    """The import of one file, of products or of terms. Call `read`, then `write`, then `close`."""

    # This is known only after `write`, since some faults, such as a parent that the shop lacks, show only then.
    has_rejected_every_row: bool

    async def read(self, file: IO[bytes], lease: Lease, request: ImportRequest) -> int:
        """Reads and checks the whole file without writing any of its rows, and returns how many it has."""

    async def write(self, lease: Lease, progress: ImportProgress, request: ImportRequest) -> bool:
        """Writes the rows. Returns False if the file must be tried again, as when a product was locked."""

    def close(self) -> None: ...


class ProductFileImport:
    """The import of one file of products."""

    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        name: str,
        shop: WritableShop,
        completed_orders: CompletedOrders,
        layout: Layout,
        memory: ImportMemory,
        sharing: Sharing,
    ) -> None:
        self._sharing = sharing
        self._gate = gate
        self._store = gate.store
        self._name = name
        self._shop, self._completed_orders = shop, completed_orders
        self._memory = memory
        self._images = ImportImages(shop, settings.imports[name])
        self._use(settings, layout)
        self._is_audit = self._may_skip = False
        self._digest = ""
        self._inherited: Ledgers = {}
        self._taxes = TaxClasses({})
        # These are the orders that `write` has taken into account.
        self.sales = WebSales()
        self.has_rejected_every_row = False

    def _use(self, settings: Settings, layout: Layout) -> None:
        """Makes the parts that depend on the import's mapping."""
        self._settings, self._import = settings, settings.imports[self._name]
        self._index = ProductIndex(settings, self._name, self._sharing.rivals)
        self._survey = self._new_survey(layout, SupplierSkus(settings, self._name, self._index))
        self._skipper = RowSkipper(settings, self._name, self._store, self._shop.target, self._survey)

    def _new_survey(self, layout: Layout, skus: SupplierSkus) -> FileSurvey:
        return FileSurvey(self._import, layout, self._index, self._images.id_of, skus)

    def _new_plan(self, sales: WebSales) -> RowPlan:
        return RowPlan(self._settings, self._name, self._survey, self._taxes, sales, self._inherited, self._sharing)

    async def _recognise(self, file: IO[bytes]) -> None:
        """Gives an import that has no mapping that of the file's layout, as if its settings had named the layout."""
        one = await asyncio.to_thread(import_for, file, self._import)
        if one is not self._import:
            self._survey.close()
            imports = self._settings.imports | {self._name: one}
            self._use(self._settings.model_copy(update={"imports": imports}), layout_of(one))

    def close(self) -> None:
        self._survey.close()

    async def read(self, file: IO[bytes], lease: Lease, request: ImportRequest) -> int:
        await self._recognise(file)
        facts = await self._memory.load()
        is_audit_due = facts.audited_at and abs(time.time() - facts.audited_at) >= _AUDIT_SECONDS
        self._is_audit = bool(request.is_audit or is_audit_due) and not request.approves
        self._may_skip = not (self._is_audit or request.approves) and has_checksums(self._settings)
        afresh = self._is_audit or not request.trusts_copy
        await prepare_shop(self._shop, self._import, lease, afresh=afresh)
        checks = [self._skipper.check_shop(self._sharing.basis)] if self._may_skip else []
        await all_of(*checks, self._survey_file(file, lease, facts))
        return self._survey.count

    async def _survey_file(self, file: IO[bytes], lease: Lease, facts: ImportState) -> None:
        one, survey = self._import, self._survey
        await self._index.load(self._shop.target, is_dry=lease.is_dry)
        if not one.match or IMAGES in one.all_fields:
            await self._images.load()
        self._taxes = TaxClasses(await load_tax_classes(self._shop.target, one))
        if facts.may_inherit:
            async with self._shop.target.reading() as sql:
                self._inherited, former = await find_inheritance(sql, self._settings, self._name, self._index.entries)
            if one.supplier and not lease.is_dry:
                await note_former_suppliers(self._store, former)
        self._digest = await asyncio.to_thread(digest_of, file)
        self._cuts = cuts = CutCheck(
            await load_outline(self._store, self._name),
            lists_everything=one.lists_everything,
            expects_line_end=facts.ended_its_line or facts.doubted == self._digest,
            had_line_end=facts.ended_its_line or bool(facts.doubted),
        )
        notation = await notation_of(self._shop, one)
        await asyncio.to_thread(survey.read, file, notation, cuts)
        lease.progress.notes += [note for note in notation.notes if note not in lease.progress.notes]
        shape = survey.shape
        if lease.is_dry and shape.new_rows and not (one.match or one.create_as):
            lease.progress.notes.append(_NO_PASSWORDS)
        if cuts.ends_in_mid_line and cuts.had_line_end and shape.absent:
            raise BadFileError(
                f"seems cut short: unlike the last file it ends in mid-line, and it lacks {shape.absent}"
                " of the products. If it is whole, end it with a line break"
            )
        shape.unidentified_before = facts.nameless_rows
        # Archiving has a cap of its own, which a much shorter file meets anyway.
        shape.cut = cuts.reason(self._settings.sync.removal_cap_percent if one.warehouses else None)

    async def write(self, lease: Lease, progress: ImportProgress, request: ImportRequest) -> bool:
        """Writes the rows through the gate. Returns False if some products were locked, and the file must be retried.

        After a crash it starts again from the first row. Rows that were already written then change nothing.
        """
        progress.encoding = self._survey.encoding
        sales = self.sales = await self._web_sales(lease, progress)
        tally = await self._new_tally(lease, progress, request)
        await self._choose_rows_to_skip(sales)
        walk = await self._walk(lease, request, sales, tally)
        await tally.add_earlier_writes_without_rows(has_file=True)
        self.has_rejected_every_row = tally.rejected_in_file >= self._survey.row_count and not self._survey.ignored
        if not lease.is_dry:
            await self._skipper.save(lease)
            await self._remember(lease, is_whole=walk.held.isdisjoint((Harm.REMOVAL, Harm.DOUBTED)))
        return not walk.needs_retry

    async def _new_tally(self, lease: Lease, progress: ImportProgress, request: ImportRequest) -> Tally:
        """Returns what counts the rows. If the run is resumed, its counts and report go back to the file's start."""
        report, earlier = ImportReport(self._store, lease, progress, self._survey.tabs), EarlierWrites()
        if request.has_begun:
            start = request.start
            progress.rows, lease.progress.done = replace(start.rows), start.done
            del progress.remarks[start.listed_remarks :]
            await report.start_over(start.report_parts)
            earlier = await earlier_writes(self._store, lease.run_id, start)
        elif not lease.is_dry:
            await lease.save(replace(request, has_begun=True, start=await file_start(self._store, lease)))
        return Tally(report, progress.rows, earlier)

    async def _walk(
        self, lease: Lease, request: ImportRequest, sales: WebSales, tally: Tally, spares_saves_from: str = ""
    ) -> ImportWalk:
        """Takes the rows through the gate to the writer, and returns the finished walk."""
        plan = self._new_plan(sales)
        plan.is_audit, plan.spares_saves_from = self._is_audit, spares_saves_from
        file = await self._start_screening(lease, request)
        self._sharing.doubts_dropped_offers = bool(file.doubts.reason_to_keep_offers)
        may_reorder = bool(self._import.match) and all(map(is_price_or_stock, self._import.fields))
        may_reorder &= not self._index.first_language
        walk = ImportWalk(self._shop, lease, self._survey, self._images, plan, file, tally, self._skipper, may_reorder)
        await walk.write()
        await file.screening.close()
        return walk

    async def write_without_file(self, lease: Lease, request: ImportRequest, title: str, add_rows: AddRows) -> bool:
        """Writes the rows that `add_rows` makes up, in place of `read` and `write`. Returns False if any was locked."""
        lease.progress.imported = progress = ImportProgress(title, None)
        await prepare_shop(self._shop, self._import, lease, afresh=True)
        await self._index.load(self._shop.target, is_dry=False)
        await add_rows(self._survey, self._import)
        report = ImportReport(self._store, lease, progress, self._survey.tabs)
        await report.start_over(0)  # in case the run is resumed
        lease.progress.done = 0
        tally = Tally(report, progress.rows, await earlier_writes(self._store, lease.run_id, FileStart()))
        walk = await self._walk(lease, request, await self._web_sales(lease, progress), tally)
        await tally.add_earlier_writes_without_rows(has_file=False)
        await self._shop.upkeep.finish(lease)
        return not walk.needs_retry

    async def coverage(self) -> tuple[BitMap64, BitMap64]:
        """Returns the shop's posts that the file has a usable row for, and all the others. Call it after `read`."""
        matched = await asyncio.to_thread(self._survey.matched_ids)
        return matched, self._index.live - matched

    @property
    def shop_copy(self) -> "Shadow":
        """The copy of the shop, if that is reached through REST."""
        return cast("Shadow", self._shop.target)

    async def recheck(self, file: IO[bytes], lease: Lease, unchecked: UncheckedFile, ids: BitMap64) -> bool:
        """Writes an imported file's rows for these posts again, but for those saved since. It creates nothing.

        Call it in place of `read` and `write`, once the run has read the posts from the shop. Returns False if some
        products were locked.
        """
        # The run's own counts are those of the file that it imports, if any.
        progress = ImportProgress((await self._kept(unchecked.file_id)).name, unchecked.file_id)
        await self._recognise(file)
        await self._survey_file(file, lease, await self._memory.load())
        sales = await self._web_sales(lease, progress)
        await asyncio.to_thread(self._survey.keep_only, ids)
        tally = Tally(ImportReport(self._store, lease, progress, self._survey.tabs), counts := progress.rows)
        walk = await self._walk(lease, ImportRequest(), sales, tally, gmt(unchecked.copied_at))
        if written := counts.updated + counts.archived + counts.restored:
            lease.progress.notes.append(f"the recheck of {quoted(progress.file)} has put {written} of its rows right")
        return not walk.needs_retry

    async def _kept(self, file_id: int) -> KeptFile:
        return await KeptFiles(self._store, self._name, self._import).get(file_id)

    async def _choose_rows_to_skip(self, sales: WebSales) -> None:
        # A translation depends on its twins, and the stock in the shop's own export on when the export was made.
        if not self._may_skip or self._index.first_language or sales.own_export:
            return
        # Even a harmless row has work to do at the gate, if it is to clear a suspect that an earlier file left.
        async with self._store.read() as connection:
            suspects = await Suspects(connection, self._gate.name).items((*WAITING, SuspectState.APPROVED))
        await asyncio.to_thread(self._skipper.choose, chain(suspects, sales.ordered_ids, self._inherited))

    async def _web_sales(self, lease: Lease, progress: ImportProgress) -> WebSales:
        saved_at = time.time()
        if progress.file_id:
            saved_at = (await self._kept(progress.file_id)).exported_at
        # By a clock that has leapt ahead, every open order would look too old to count.
        now = await trusted_time(self._store)
        channels = Sales(self._store)
        sales = await find_web_sales(
            self._shop, self._completed_orders, channels, self._import, self._survey, progress.file, saved_at, now
        )
        if sales.own_export and sales.own_export.outdated and sales.own_export.note not in lease.progress.notes:
            lease.progress.notes.append(sales.own_export.note)
        return sales

    async def _start_screening(self, lease: Lease, request: ImportRequest) -> FileAtTheGate:
        """Prepares the gate to judge this file. If the run carries out an approval, it first records the approval."""
        approved = None
        if request.approves:
            await self._gate.approve(request.approves, written_by=lease.run_id)
            approved = {harm: await self._gate.items(harm, SuspectState.APPROVED) for harm in Harm}
            if not any(approved.values()):
                lease.progress.notes.append(f"nothing was written: a later file has superseded run {request.approves}")
        screening = Screening(self._gate, lease, is_whole=not request.approves, prices_go_together=True)
        doubts = FileDoubts(self._settings, self._name, self._survey.shape)
        held_rows = HeldRows(self._import, self._index.archived, self._index.parents, self._sharing.rules)
        return FileAtTheGate(screening, doubts, held_rows, self._digest, approved)

    async def _remember(self, lease: Lease, *, is_whole: bool) -> None:
        """Saves the facts about this file that help to detect whether the next file is truncated.

        `is_whole` is false if the gate holds the file because rows seem to be missing. The saved summary of the last
        whole file is then not replaced.
        """
        facts, cuts = await self._memory.load(), self._cuts
        updated = replace(facts, may_inherit=bool(self._inherited), ended_its_line=not cuts.ends_in_mid_line)
        updated.doubted = self._digest if cuts.has_doubted_last_row and cuts.had_line_end else ""
        if self._is_audit or not facts.audited_at:
            updated.audited_at = time.time()
        async with self._store.write() as connection:
            await lease.check(connection)
            if is_whole:
                updated.nameless_rows = len(self._survey.shape.unidentified_lines)
                await save_outline(connection, self._name, cuts.outline)
            await self._memory.put(connection, updated)
