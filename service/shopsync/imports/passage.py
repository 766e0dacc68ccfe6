"""One file's way into the shop: read it whole, judge it, then write it."""

import asyncio
from typing import IO, Protocol

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shopsync.imports.applying.plan import RowPlan
from shopsync.imports.applying.taxes import TAX_CLASS, TaxClasses
from shopsync.imports.faults import BadFileError
from shopsync.imports.guards import Guards, Verdict
from shopsync.imports.images import Images
from shopsync.imports.index import ProductIndex
from shopsync.imports.inheritance import inherited_ledgers
from shopsync.imports.kept import digest_of
from shopsync.imports.mapping.layout import Layout
from shopsync.imports.memory import Memory
from shopsync.imports.report import Report
from shopsync.imports.shop import WritableShop
from shopsync.imports.survey import IMAGES, Survey
from shopsync.imports.walk import Walk
from shopsync.runs.lease import Lease
from shopsync.runs.run import ImportProgress, RowCounts
from shopsync.settings import Settings
from shopsync.store.store import Store


class Order(Struct):
    """A run's place. An empty one takes what is new at the source."""

    file_id: int = 0
    is_fetched: bool = False
    approves: int = 0
    # Once the file has been judged, so that a resumed run does not spend the cap twice.
    verdict: Verdict | None = None


class Passage(Protocol):
    async def read(self, file: IO[bytes], lease: Lease) -> int:
        """Gives the number of rows."""

    async def write(self, lease: Lease, progress: ImportProgress, order: Order) -> bool:
        """Says whether every row had its turn, and none was locked."""

    def close(self) -> None: ...


class ProductPassage:
    def __init__(
        self, settings: Settings, store: Store, name: str, shop: WritableShop, layout: Layout, memory: Memory
    ) -> None:
        self._settings = settings
        self._import = one = settings.imports[name]
        self._store = store
        self._name = name
        self._shop = shop
        self._memory = memory
        self._index = ProductIndex(settings, name)
        self._images = Images(shop.writer, shop.attachments)
        self._survey = Survey(one, layout, self._index, self._images.id_of)
        self._digest = ""
        self._inherited: dict[int, str] = {}
        self._taxes = TaxClasses({})

    def close(self) -> None:
        self._survey.is_called_off = True  # its thread can't be cancelled
        self._survey.close()

    async def read(self, file: IO[bytes], lease: Lease) -> int:
        one, survey = self._import, self._survey
        notation = await self._shop.prepare(one, lease)
        await self._index.load(self._shop.target, is_dry=lease.is_dry)
        if not one.match or IMAGES in one.all_fields:
            await self._images.load()
        if not one.match or TAX_CLASS in one.all_fields:
            self._taxes = TaxClasses(await self._shop.tax_classes())
        facts = await self._memory.load()
        if facts.may_inherit:
            async with self._shop.target.reading() as sql:
                self._inherited = await inherited_ledgers(sql, self._settings, self._name, self._index.entries)
            survey.suspects.inherit(self._inherited)
        self._digest = await asyncio.to_thread(digest_of, file)
        survey.must_end_its_line = facts.ended_its_line or facts.doubted == self._digest
        await asyncio.to_thread(survey.read, file, notation)
        survey.suspects.nameless_before = facts.nameless_rows
        if survey.ends_in_mid_line and survey.absent and survey.must_end_its_line:
            raise BadFileError(
                f"seems cut short: unlike the last file it ends in mid-line, and it lacks {len(survey.absent)}"
                " of the products. If it is whole, end it with a line break"
            )
        if one.source and not one.source.every_file and not survey.suspects.missing:
            survey.suspects.absent = survey.absent
        return survey.count

    async def write(self, lease: Lease, progress: ImportProgress, order: Order) -> bool:
        """After a crash it starts from the top, and finds unchanged what it had written."""
        report, counts, verdict = Report(self._store, lease, progress), progress.rows, order.verdict
        if verdict is None:
            verdict = await (self._foretell(lease) if lease.is_dry else self._judge(lease, order))
        else:
            counts = progress.rows = RowCounts(counts.created, counts.updated, 0, counts.archived, counts.restored)
            counts.unchanged = -counts.created - counts.updated - counts.restored
            progress.remarks, lease.progress.done = [], 0
            await report.start_over()
        walk = Walk(self._shop.writer, self._shop.upkeep, lease, self._index, self._survey, self._images)
        plan = RowPlan(self._settings, self._name, self._index, self._survey, self._taxes)
        plan.inherited = self._inherited
        await walk.write(plan, verdict, report, counts)
        counts.unchanged = max(counts.unchanged, 0)
        return not walk.met_locks

    async def _foretell(self, lease: Lease) -> Verdict:
        async with self._store.read() as connection:
            guards = Guards(connection, self._name, self._survey.suspects, self._settings.sync.removal_cap_percent)
            lease.progress.notes += [f"it would be held: {reason}" for reason in await guards.objections()]
        return Verdict()

    async def _judge(self, lease: Lease, order: Order) -> Verdict:
        facts, suspects = await self._memory.load(), self._survey.suspects
        async with self._store.write() as connection:
            guards = Guards(connection, self._name, suspects, self._settings.sync.removal_cap_percent)
            verdict = await guards.judge(lease.run_id, order.approves, facts.held_digest)
            place = msgspec.to_builtins(replace(order, verdict=verdict))
            await lease.check(connection, place=place)
            nameless_rows = facts.nameless_rows if verdict.archive else len(suspects.nameless_lines)
            news = replace(facts, held_digest=suspects.digest, nameless_rows=nameless_rows)
            news.may_inherit = bool(self._inherited)
            news.ended_its_line = not self._survey.ends_in_mid_line
            news.doubted = self._digest if self._survey.must_end_its_line and not news.ended_its_line else ""
            await self._memory.put(connection, news)
        lease.place = place
        return verdict
