"""Writes an import's rows to the shop, a page at a time, once a `FileSurvey` has read them.

The gate judges changes that may do harm, such as a price collapse, and holds them for approval if they are too many.
Rows of existing products go first, since the gate can judge only those. Possibly harmful rows wait for its judgement.
Then come new products, and last the deferred rows, which set images, default options and links to other products,
and after them the images' alt texts.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.core.display import quoted
from shopsync.features.imports.apply.alt_texts import AltTexts
from shopsync.features.imports.apply.held_rows import HeldRows, item_of
from shopsync.features.imports.apply.images import ImportImages
from shopsync.features.imports.apply.ordering import by_product
from shopsync.features.imports.apply.plan import RowOutcome, RowPlan
from shopsync.features.imports.doubts import FileDoubts
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import IMAGES
from shopsync.features.imports.map.rows import Row, RowPages
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.features.imports.skip.skipper import RowSkipper
from shopsync.features.imports.tally import Tally
from shopsync.runs.gate.limits import Harm, Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.settings.fields import DEFAULT_ATTRIBUTE
from shopsync.stock.sales import BOOKING
from shopsync.writer.changes import Fate, WriteResult
from shopsync.writer.gating import Doubt, Gating
from shopsync.writer.shop import WritableShop

# A row may first wait for another of its product, and then turn out to be held itself.
_TRIES_AFTER_THE_JUDGEMENT = 3
_CHANGED_MEANWHILE = WriteResult(Fate.BUSY, reason="its product changed during the import")


@dataclass
class FileAtTheGate:
    """What is needed to have the gate judge one file's rows, or to write the rows that a person has approved."""

    screening: Screening
    doubts: FileDoubts
    held_rows: HeldRows
    digest: str
    # In a run that carries out an approval, these are the items that it covers, by harm. Nothing else is written.
    approved: Mapping[Harm, BitMap64] | None


@dataclass
class ImportWalk:
    """Hands the rows of one file to the writer, and counts the outcome of each."""

    shop: WritableShop
    lease: Lease
    survey: FileSurvey
    images: ImportImages
    plan: RowPlan
    file: FileAtTheGate
    tally: Tally
    skipper: RowSkipper
    # This is set if the rows of different products can't affect each other, so that their order does not matter.
    may_reorder: bool

    def __post_init__(self) -> None:
        # Variations use these references for parents that a dry run or a hold has kept from being created.
        self._not_created: set[str] = set()
        self.held: set[Harm] = set()
        self.needs_retry = False

    async def write(self) -> None:
        survey, file, tally, progress = self.survey, self.file, self.tally, self.lease.progress
        tally.counts.ignored += survey.ignored
        progress.total = progress.done + sum(spool.count for spool in survey.spools)
        await self._write_known_products()
        if holds_new_rows := file.approved is None and file.doubts.holds_new_rows(self.held):
            file.screening.hold_too(Harm.DOUBTED, "")
        for spool in (survey.new_products, survey.new_variations):
            for page in spool.pages():
                await self._write_page(page, is_doubted=holds_new_rows)
                await self._end_page(len(page))
        for page in survey.deferred_rows.pages():
            if self.lease.is_dry:
                await self.images.note_refused_hosts(_image_urls(page), self.lease)
            await self._write_deferred_rows([row for row in page if row.number not in tally.unwritten])
            await self._end_page(len(page))
        alt_texts = AltTexts(self.shop.writer, self.images, tally)
        for page in survey.alt_texts.pages():
            rows = [row for row in page if row.number not in tally.unwritten]
            await alt_texts.write(await self.plan.sharing.without_fields_of_others(self.shop.target, rows), self.lease)
            await self._end_page(len(page))
        await alt_texts.finish(self.lease)

    async def _write_known_products(self) -> None:
        """Writes the harmless rows of existing products, has the gate judge the rest, and writes what passes."""
        file, is_approval = self.file, self.file.approved is not None
        is_doubted = bool(file.doubts.reason_to_hold_all) and not (is_approval or self.lease.is_dry)
        with closing(RowPages()) as products, closing(RowPages()) as variations, closing(RowPages()) as waiting:
            await asyncio.to_thread(self._sort_out, self.survey.products, products)
            await asyncio.to_thread(self._sort_out, self.survey.variations, variations)
            seen = 0
            for page in chain(products.pages(), variations.pages()):
                seen += len(page)
                self.skipper.expose(file.screening, seen / (products.count + variations.count))
                for row in (rows := await self._write_page(page, is_doubted=is_doubted)):
                    waiting.add(row)
                await self._end_page(len(page) - len(rows))
            self.skipper.expose(file.screening, 1)
            objections = {} if is_approval else file.doubts.objections(file.screening)
            self.held = await file.screening.judge(file.doubts.sizes(file.screening), objections)
            bargains = self.plan.sharing.bargains
            bargains.have_passed_the_gate = not (is_approval or Harm.PRICE in self.held)
            for page in waiting.pages():
                await self._write_after_judgement(page)
                await file.screening.revoke_passes(Harm.PRICE, bargains.passed_over)
                bargains.passed_over.clear()
                await self._end_page(len(page))

    def _sort_out(self, spool: RowPages, to_plan: RowPages) -> None:
        """Counts the skipped rows as unchanged, and adds the others to `to_plan`. It blocks, so call it in a thread."""
        rows = self._not_skipped(spool)
        for row in by_product(rows, self.survey.index) if self.may_reorder and spool.has_many_pages else rows:
            to_plan.add(row)
        self.lease.progress.done += spool.count - to_plan.count

    def _not_skipped(self, spool: RowPages) -> Iterator[Row]:
        for row in chain.from_iterable(spool.pages()):
            if row.post_id in self.skipper.skipped:
                self.tally.unchanged(row)
            else:
                yield row

    async def _end_page(self, done: int) -> None:
        """Saves the report and the progress after a page, and does some queued work, such as term recounts."""
        self.plan.outcomes.clear()
        self.lease.progress.done += done
        await self.tally.report.save()
        if not self.lease.is_dry:
            await self.shop.upkeep.step(self.lease, is_busy=True)
        await self.lease.save(self.lease.checkpoint)

    async def _write_page(self, page: list[Row], *, is_doubted: bool) -> list[Row]:
        """Writes a page of rows, and returns those that must wait for the gate's judgement."""
        rows, waiting = list(self._rows_to_write(page)), []
        if is_doubted:
            rows = await self._hold_what_differs(rows)
        written = list(zip(rows, await self._carry_out(rows), strict=True))
        self.skipper.note(written, self.plan.outcomes)
        for row, result in written:
            if result.fate is not Fate.WAITING:
                self._account_for(row, result)
            elif row.post_id:
                waiting.append(replace(row, harms=set(result.harms)))
            else:  # another import has created it since the file was read
                self._give_up(row)
        return waiting

    def _rows_to_write(self, page: list[Row]) -> Iterator[Row]:
        """Yields the rows, or approved parts of rows, that go to the writer. The other rows are added to the tally."""
        tally, approved = self.tally, self.file.approved
        for row in page:
            if fault := row.fault or self.survey.contradicted.get(row.number):
                tally.rejected(row, fault)
            elif row.is_ignored:
                tally.ignored(row)
            elif not row.post_id and row.parent.casefold() in self._not_created:
                tally.unwritten.add(row.number)
                if self.lease.is_dry:
                    tally.counts.created += 1
                else:
                    tally.held(row)
            elif approved is None:
                yield row
            else:
                if (part := self.file.held_rows.approved_part(row, approved)) is not row:
                    tally.unwritten.add(row.number)
                if part:
                    yield part
                else:
                    tally.unchanged(row)

    async def _hold_what_differs(self, rows: list[Row]) -> list[Row]:
        """Holds each row that would change anything, because the whole file is in doubt. Returns the other rows."""
        gating = Gating(self.file.screening, item_of, Doubt(Harm.DOUBTED, self.file.digest))
        rest = []
        for row, result in zip(rows, await self.shop.writer.propose(self.plan, rows, self.lease, gating), strict=True):
            if result.harms:
                self.tally.held(row)
                self._leave_unwritten(row)
                self.skipper.note_waiting(row)
            else:
                rest.append(row)
        return rest

    async def _write_after_judgement(self, page: list[Row]) -> None:
        """Writes the waiting rows that the gate has passed, and counts the rest as held."""
        pending = page
        for _ in range(_TRIES_AFTER_THE_JUDGEMENT):
            pending = await self._write_allowed_parts(pending)
        for row in pending:
            if not row.harms & self.held:
                self._give_up(row)
        # What still differs is what an approval would write, and the gate keeps that as its diff.
        held, gating = [row for row in page if row.harms & self.held], Gating(self.file.screening, item_of)
        for row, result in zip(held, await self.shop.writer.propose(self.plan, held, self.lease, gating), strict=True):
            if result.fate is not Fate.WAITING:
                self._account_for(row, result)
                continue
            self.tally.held(row)
            if row.edits:  # An approval looks only at the held cells, so this is the one chance to tell of the others.
                for warning in self.plan.outcomes[row.number].warnings:
                    self.tally.warn(row, row.post_id, warning)
            if not self.file.held_rows.allowed_part(row, row.harms & self.held):
                self.tally.unwritten.add(row.number)

    async def _write_allowed_parts(self, rows: list[Row]) -> list[Row]:
        """Writes the fields of each row that are not held. Returns the rows that must wait for a new reason."""
        allowed_part, again = self.file.held_rows.allowed_part, []
        parts = [(row, part) for row in rows if (part := allowed_part(row, row.harms & self.held))]
        results = await self._carry_out([part for _, part in parts], is_part=True)
        whole = [(row, result) for (row, part), result in zip(parts, results, strict=True) if part is row]
        self.skipper.note(whole, self.plan.outcomes)
        for (row, part), result in zip(parts, results, strict=True):
            if result.fate is not Fate.WAITING:
                if part is row:
                    self._account_for(row, result)
            elif not result.harms & row.harms & self.held:
                row.harms |= result.harms
                again.append(row)
        return again

    async def _carry_out(self, rows: Sequence[Row], *, is_part: bool = False) -> list[WriteResult]:
        gating = Gating(self.file.screening, item_of, is_part=is_part)
        results = await self.shop.writer.carry_out(self.plan, rows, self.lease, gating=gating)
        self.needs_retry |= any(result.fate is Fate.BUSY for result in results)
        if self.shop.api and not self.lease.is_dry:
            written = zip(rows, results, strict=True)
            await self._subtract_late_orders([row for row, result in written if result.fate is Fate.CHANGED])
        return results

    async def _subtract_late_orders(self, written: list[Row]) -> None:
        """Writes again the rows whose products were ordered while their new stock was on its way through REST.

        That stock may have overwritten the sale. If it has not, the row now changes nothing.
        """
        rows = [row for row in written if row.post_id and "stock_quantity" in row.owned]
        outcomes = self.plan.outcomes.copy()
        # These rows have passed the gate, and what is sold is gone, however many products that sells out.
        gating = Gating[Row](Screening(self.shop.writer.gate_for(BOOKING, BOOKING, Limits({})), self.lease))
        while rows:
            ordered = await self.plan.sales.look_again(self.shop.target)
            rows = [row for row in rows if self.survey.index.product_of(row.post_id) in ordered]
            results = await self.shop.writer.carry_out(self.plan, rows, self.lease, gating=gating)
            rows = [row for row, result in zip(rows, results, strict=True) if result.fate is Fate.CHANGED]
        self.plan.outcomes |= outcomes

    def _account_for(self, row: Row, result: WriteResult) -> None:
        """Tallies the writer's result for a row, and adds a product that it created to the index."""
        outcome = self.plan.outcomes.get(row.number, RowOutcome())
        self.tally.written(row, result, outcome)
        if self.lease.is_dry and outcome.post and outcome.post.product_type != outcome.post.stored_product_type:
            self._not_created.update(self.survey.references_to(row))  # It is not yet a product that can have them.
        if result.fate is Fate.CREATED and self.lease.is_dry:
            self._leave_unwritten(row)
        elif result.fate is Fate.CREATED and outcome.post:
            self.survey.index.note_created(outcome.post)

    def _leave_unwritten(self, row: Row) -> None:
        self.tally.unwritten.add(row.number)
        if not row.post_id:
            self._not_created.update(self.survey.references_to(row))

    def _give_up(self, row: Row) -> None:
        """Rejects a row that became harmful after the gate's judgement, and has the file imported again."""
        self.needs_retry = True
        self._account_for(row, _CHANGED_MEANWHILE)

    async def _write_deferred_rows(self, rows: list[Row]) -> None:
        """Fetches the images of deferred rows, and writes their images and links."""
        rows = await self.plan.sharing.without_fields_of_others(self.shop.target, rows)
        await self.images.fetch(_image_urls(rows), self.lease)
        async with self.shop.writer.target.transaction(is_dry=self.lease.is_dry) as sql:
            await self.survey.index.catch_up(sql)
        rows = [replace(row, owned=dict(self._resolved(row)), incomplete=self._incomplete(row)) for row in rows]
        rows = [row for row in rows if row.owned]
        for row, result in zip(rows, await self._carry_out(rows, is_part=True), strict=True):
            self.tally.deferred_written(row, result, self.plan.outcomes.get(row.number, RowOutcome()))

    def _incomplete(self, row: Row) -> tuple[str, ...]:
        """Returns the awaited fields of a deferred row that name an image or a product which the shop lacks."""
        naming = (field for field in row.awaited if field in row.owned and not field.startswith(DEFAULT_ATTRIBUTE))
        return tuple(
            field for field in naming if not all(self._look_up(row, field, one)[0] for one in row.owned[field])
        )

    def _resolved(self, row: Row) -> Iterator[tuple[str, object]]:
        """Yields each field of a deferred row with its addresses or SKUs replaced by IDs. Unknown ones are left out."""
        for field, members in row.owned.items():
            if field.startswith(DEFAULT_ATTRIBUTE):
                yield field, members
                continue
            ids = [self._id_of(row, field, member) for member in members]
            # The second image must not take the place of the first.
            if ids[0] if field == IMAGES else any(ids):
                yield field, [post_id for post_id in ids if post_id]
            elif any(ids):
                self.tally.warn(row, row.post_id, "images: the others wait for the first")

    def _look_up(self, row: Row, field: str, member: str) -> tuple[int, str]:
        """Returns the ID of an image or a linked product, and the reason to give if that is 0."""
        try:
            post_id = self.survey.id_of(field, member, row.language)
        except BadRowError as error:
            return 0, str(error)
        return post_id, self.images.failures.get(member, "it is not in the shop")

    def _id_of(self, row: Row, field: str, member: str) -> int:
        post_id, why = self._look_up(row, field, member)
        if not post_id:
            self.tally.warn(row, row.post_id, f"{field}: {quoted(member.partition('?')[0])} is left out: {why}")
        return post_id


def _image_urls(rows: Sequence[Row]) -> Iterator[str]:
    return (url for row in rows for url in row.owned.get(IMAGES, ()))
