"""Writes a surveyed file to the shop a page at a time, and accounts for each row."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from pyroaring import BitMap64

from shopsync.imports.applying.plan import Outcome, RowPlan
from shopsync.imports.faults import BadRowError, quoted
from shopsync.imports.guards import Verdict, sale_price_in
from shopsync.imports.images import Images
from shopsync.imports.index import ProductIndex
from shopsync.imports.report import Report
from shopsync.imports.rows import EMPTY, MISSING, Row
from shopsync.imports.survey import IMAGES, Survey
from shopsync.runs.lease import Lease
from shopsync.runs.run import Remark, RowCounts
from shopsync.writer.changes import Fate, Result
from shopsync.writer.upkeep import Upkeep
from shopsync.writer.writer import Writer

_WHY_ARCHIVED = {MISSING: "the file lacks it", EMPTY: "it has neither stock nor price"}


class Walk:
    def __init__(
        self, writer: Writer, upkeep: Upkeep, lease: Lease, index: ProductIndex, survey: Survey, images: Images
    ) -> None:
        self._writer = writer
        self._upkeep = upkeep
        self._lease = lease
        self._index = index
        self._survey = survey
        self._images = images
        self._price_fields = survey.price_fields
        self._sold_out = BitMap64(survey.suspects.sold_out)
        self._to_archive = BitMap64(survey.suspects.to_archive)
        # Rows by number, of which a sequel must know.
        self._unwritten, self._unchanged = BitMap64(), BitMap64()
        self._imagined: set[str] = set()
        self.met_locks = False

    async def write(self, plan: RowPlan, verdict: Verdict, report: Report, counts: RowCounts) -> None:
        self._plan, self._verdict, self._report, self._counts = plan, verdict, report, counts
        survey, progress = self._survey, self._lease.progress
        counts.ignored += survey.ignored
        progress.total = progress.done + survey.products.count + survey.variations.count + survey.sequels.count
        for spool in (survey.products, survey.variations):
            for page in spool.pages():
                await self._write_page(page)
                await self._end_page(page)
        for page in survey.sequels.pages():
            await self._write_sequels([row for row in page if row.number not in self._unwritten])
            await self._end_page(page)

    async def _end_page(self, page: list[Row]) -> None:
        self._plan.outcomes.clear()
        self._lease.progress.done += len(page)
        await self._report.save()
        if not self._lease.is_dry:
            await self._upkeep.step(self._lease, is_busy=True)
        await self._lease.save(self._lease.place)

    async def _write_page(self, page: list[Row]) -> None:
        allowed, held = [], []
        for row in page:
            if fault := row.fault or self._survey.contradicted.get(row.number):
                self._reject(row, fault)
            elif row.is_ignored:
                self._counts.ignored += 1
                self._remark(row, "ignored", 0, "it matches no product" + (", and is empty" if row.reason else ""))
            elif self._lease.is_dry and not row.post_id and row.parent.casefold() in self._imagined:
                self._counts.created += 1  # its parent is yet to be made
            elif not self._verdict or (part := self._part_allowed(row)) is row:
                allowed.append(row)
            else:
                held.append(row)
                allowed += [part] if part else []
        waiting = {row.number for row in held}
        for row, result in zip(allowed, await self._carry_out(allowed), strict=True):
            if row.number not in waiting:
                self._account_for(row, result, self._plan.outcomes.get(row.number, Outcome()))
        # What is still to differ is what approval would write.
        for row, result in zip(held, await self._writer.rehearse(self._plan, held, self._lease), strict=True):
            if result.fate is Fate.UNCHANGED:
                self._counts.unchanged += 1
            elif fault := result.reason or self._plan.outcomes[row.number].fault:
                self._reject(row, fault)
            else:
                self._counts.held += 1
                self._unwritten.update([] if row.post_id else [row.number])
                self._remark(row, "held", row.post_id, _WHY_ARCHIVED.get(row.reason, "it waits for approval"))

    def _part_allowed(self, row: Row) -> Row | None:
        verdict = self._verdict
        if not row.post_id:
            return None if verdict.creation else row
        if verdict.archive and row.post_id in self._to_archive:
            return None
        held: list[str] = ["stock_quantity"] if verdict.stock and row.post_id in self._sold_out else []
        if verdict.prices and self._changes_price(row):
            if row.post_id in self._index.archived:
                return None  # or it would return at its old price
            held += self._price_fields
        return replace(row, owned={name: row.owned[name] for name in row.owned if name not in held}) if held else row

    def _changes_price(self, row: Row) -> bool:
        last = self._index.entries.get(row.post_id)
        given = row.owned.get("regular_price", last and last.price), sale_price_in(row.owned)
        return bool(row.line) and (not last or given != (last.price, last.sale))

    async def _carry_out(self, rows: Sequence[Row]) -> list[Result]:
        results = await self._writer.carry_out(self._plan, rows, self._lease)
        self.met_locks |= any(result.fate is Fate.BUSY for result in results)
        return results

    def _account_for(self, row: Row, result: Result, outcome: Outcome) -> None:
        counts = self._counts
        if fault := result.reason or outcome.fault:
            return self._reject(row, fault)
        post_id = max(result.post_id, 0)
        if result.fate is Fate.CREATED:
            counts.created += 1
            if self._lease.is_dry:
                self._unwritten.add(row.number)
                self._imagined.update(self._survey.references_to(row))
            elif outcome.post:
                self._index.note_created(outcome.post)
        elif outcome.movement == "archived":
            counts.archived += 1
            self._remark(row, "archived", post_id, _WHY_ARCHIVED.get(row.reason, ""))
        elif outcome.movement == "restored":
            counts.restored += 1
            self._remark(row, "restored", post_id, "no reason to archive it remains")
        elif _has_changed(result, outcome):
            counts.updated += 1
        elif row.line:
            counts.unchanged += 1
            self._unchanged.update([row.number] if self._survey.sequels.count else [])
        for warning in filter(None, (row.warning, *outcome.warnings)):
            self._warn(row, post_id, warning)
        return None

    async def _write_sequels(self, rows: list[Row]) -> None:
        await self._images.fetch((url for row in rows for url in row.owned.get(IMAGES, ())), self._lease)
        async with self._writer.target.transaction(is_dry=self._lease.is_dry) as sql:
            await self._index.catch_up(sql)
        rows = [replace(row, owned=dict(self._resolved(row))) for row in rows]
        rows = [row for row in rows if row.owned]
        for row, result in zip(rows, await self._carry_out(rows), strict=True):
            outcome = self._plan.outcomes.get(row.number, Outcome())
            if fault := result.reason or outcome.fault:
                self._warn(row, row.post_id, fault)
            elif row.number in self._unchanged and _has_changed(result, outcome):
                self._counts.unchanged -= 1
                self._counts.updated += 1

    def _resolved(self, row: Row) -> Iterator[tuple[str, list[int]]]:
        for field, members in row.owned.items():
            ids = [self._id_of(row, field, member) for member in members]
            # The second image must not take the place of the first.
            if ids[0] if field == IMAGES else any(ids):
                yield field, [post_id for post_id in ids if post_id]
            elif any(ids):
                self._warn(row, row.post_id, "images: the others wait for the first")

    def _id_of(self, row: Row, field: str, member: str) -> int:
        try:
            post_id = self._images.id_of(member) if field == IMAGES else self._index.referred_to(member, row.language)
            why = self._images.failures.get(member, "it is not in the shop")
        except BadRowError as error:
            post_id, why = 0, str(error)
        if not post_id:
            self._warn(row, row.post_id, f"{field}: {quoted(member.partition('?')[0])} is left out: {why}")
        return post_id

    def _reject(self, row: Row, fault: str) -> None:
        self._counts.rejected += 1
        self._unwritten.add(row.number)
        self._remark(row, "rejected", row.post_id, fault)

    def _warn(self, row: Row, post_id: int, warning: str) -> None:
        self._counts.warnings += 1
        self._remark(row, "warning", post_id, warning)

    def _remark(self, row: Row, outcome: Any, post_id: int, reason: str) -> None:
        reason = f"({row.language}) {reason}" if row.language else reason
        self._report.add(Remark(row.line, outcome, row.gtin, row.sku, post_id or None, reason))


def _has_changed(result: Result, outcome: Outcome) -> bool:
    """The writer answers for a whole family, of which this row's post may be the one that stays the same."""
    return result.overwrites and bool(outcome.post and (not outcome.post.parent or outcome.post.differs))
