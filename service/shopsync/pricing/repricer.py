"""The job that keeps the shop's prices at what their source prices come to."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.errors import UnavailableError
from shopsync.logs import log
from shopsync.pricing.goods import Goods, GoodsReader, ShopOptions, Tables, read_options
from shopsync.pricing.pipeline import NoPriceError
from shopsync.pricing.rates import ExchangeRates
from shopsync.pricing.retagging import Retag, Retagger
from shopsync.runs.brake import Brake, Limit
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import Progress
from shopsync.runs.spool import Spool
from shopsync.settings import PRODUCTS, Settings
from shopsync.settings.pricing import REPRICE
from shopsync.store.dialect import among, put_rows
from shopsync.store.findings import Finding, replace_findings
from shopsync.store.places import SavedPlace
from shopsync.store.store import Store
from shopsync.store.tables import saved_products
from shopsync.writer.changes import Fate
from shopsync.writer.upkeep import Upkeep
from shopsync.writer.writer import Writer

OPTIONS_SECONDS = 30
_PAGE_SIZE = 2000
_SAVED_AT_ONCE = 10_000
_FEW_JUMPS = 4
_LISTED_IDS = 20


class _LastPass(Struct):
    # Of the last that began.
    basis: str = ""
    # The number of products that have a source price.
    size: int = 0
    # Of the settings that the last whole pass with nothing held had.
    rules: str = ""


class Repricer:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        tables: Tables,
        rates: ExchangeRates,
        site: tuple[Writer, Upkeep],
        owners: Mapping[str, str],
    ) -> None:
        assert settings.repricing
        self._settings = settings
        self._own = own = settings.repricing
        self._store = store
        self._tables = tables
        self._rates = rates
        self._writer, self._upkeep = site
        self._owners = owners
        self._last_pass = SavedPlace(store, REPRICE, _LastPass())
        self._options: ShopOptions | None = None
        self._options_until = 0.0
        self._rules = settings.digest_of("pricing", "repricing", "rates")
        guard, sync = own.guard, settings.sync
        jumps = f"prices would fall or rise by a factor of {guard.factor:f} or more"
        self.brake = Brake(store, REPRICE, "jumps", Limit(_FEW_JUMPS, guard.percent, guard.count), jumps)
        self.job = Job(REPRICE, self.step, own.schedule, sync.time_zone, sync.retry_seconds, has_work=self._has_work)

    async def note_saved(self, ids: Iterable[int]) -> None:
        async with self._store.write() as connection:
            await put_rows(connection, saved_products, [(None, id_) for id_ in sorted(ids)], replace=True)

    async def retagger(self, *, afresh: bool = True) -> Retagger:
        if afresh or not self._options or time.monotonic() > self._options_until:
            self._options, self._options_until = await read_options(self._tables), time.monotonic() + OPTIONS_SECONDS
        return Retagger(self._settings.pricing, self._own, await self._rates.money(self._options), self._owners)

    def _basis(self, retagger: Retagger) -> str:
        return f"{self._rules} {retagger.pricer.basis}"

    async def _has_work(self) -> bool:
        # With no shop or no rate, it is for the scheduled pass to fail and say so.
        with suppress(UnavailableError):
            if self._basis(await self.retagger(afresh=False)) != (await self._last_pass.load()).basis:
                return True
            return bool(await self._store.rows(select(saved_products.c.id).limit(1)))
        return False

    async def step(self, lease: Lease) -> bool:
        """One table serves from start to end. After a crash it starts again, with the table in force by then."""
        retagger, last = await self.retagger(), await self._last_pass.load()
        is_whole = lease.started_by != "change" or bool(lease.place) or self._basis(retagger) != last.basis
        retagger.doubts_rules = last.rules != self._rules
        retagger.doubts_firsts = lease.started_by != "command" or last.size > 0
        query = select(saved_products).order_by(saved_products.c.id.desc())
        saved = await self._store.rows(query.limit(1 if is_whole else _SAVED_AT_ONCE))
        is_seen_to = (
            saved_products.c.id <= saved[0].id
            if is_whole and saved
            else among(saved_products.c.id, (row.id for row in saved))
        )
        if is_whole and not lease.is_dry:
            await lease.save("whole")
            await self._note_pass(lease, replace(last, basis=self._basis(retagger)))
        lease.progress.counts.clear()
        lease.progress.skips.clear()

        ids = lease.only or (None if is_whole else {row.post_id for row in saved})
        with Spool(Retag) as retags:
            held = await self._survey(lease, retagger, ids, last, retags)
            again = await self._write(lease, retagger, retags, held)
        if not lease.is_dry:
            async with self._store.write() as connection:
                await lease.check(connection)
                await connection.execute(saved_products.delete().where(is_seen_to))
                await put_rows(connection, saved_products, [(None, id_) for id_ in again], replace=True)
            await self._upkeep.finish(lease)
            lease.progress.notes += [finding.message for finding in self._upkeep.trouble]
        return False

    async def _note_pass(self, lease: Lease, last: _LastPass) -> None:
        async with self._store.write() as connection:
            await lease.check(connection)
            await self._last_pass.put(connection, last)

    async def _survey(
        self, lease: Lease, retagger: Retagger, ids: Collection[int] | None, last: _LastPass, retags: Spool[Retag]
    ) -> BitMap64:
        """Fills `retags`, and gives the posts that are held."""
        reader = GoodsReader(self._tables, retagger.keys, retagger.labels)
        counts, looked_at = lease.progress.of(PRODUCTS), set(ids or ())
        with Spool(Retag) as jumps:
            async for page in reader.pages(ids):
                parts = [(goods, product) for product in page for goods in retagger.parts(product)]
                counts.checked += len(parts)
                looked_at.update(goods.id for goods, _ in (parts if ids else ()))
                retags.add(found := list(_retags(retagger, parts, lease.progress)))
                jumps.add([retag for retag in found if retag.is_jump])
            values = ({one.post_id: f"{one.taken} {self._rules}" for one in some} for some in jumps.pages(_PAGE_SIZE))
            size = counts.checked if ids is None else last.size
            held = await self.brake.judge(lease, values, None if ids is None else looked_at, size)
            await self._report(lease, retagger, reader, held, is_whole=ids is None)
            if ids is None and not lease.is_dry:
                rules = last.rules if held else self._rules
                await self._note_pass(lease, _LastPass(self._basis(retagger), size, rules))
            if held and (hold := await self.brake.hold()) and hold.run_id == lease.run_id:
                counts.held = len(held)
                for some in jumps.pages(_PAGE_SIZE):
                    await self._writer.rehearse(retagger, [retag for retag in some if retag.post_id in held], lease)
        return held

    async def _report(
        self, lease: Lease, retagger: Retagger, reader: GoodsReader, held: BitMap64, *, is_whole: bool
    ) -> None:
        progress, counts = lease.progress, lease.progress.of(PRODUCTS)
        warnings = reader.warnings
        for ids, what in (
            (retagger.ended_sales - held, "set by staff are removed, being no lower than the new regular price"),
            (retagger.low_sales, "set by staff are below the advertised minimum"),
            (retagger.expired_sales, "from source sale prices are not charged, since the sale's dates are past"),
        ):
            listed = ", ".join(map(str, islice(ids, _LISTED_IDS)))
            warnings += [f"{len(ids)} sale prices {what}: {listed}"] if ids else []
        if is_whole and not counts.checked:
            warnings.append(f"no product has a source price in {retagger.keys[0]}")
        progress.notes += warnings
        if progress.skips:
            first = progress.skips[0]
            warnings.append(f"{counts.skipped} left as they are, such as {first.id}: {first.reason}")
        if is_whole and not lease.is_dry:
            await replace_findings(self._store, REPRICE, [Finding(f"{REPRICE}: {one}") for one in warnings])

    async def _write(self, lease: Lease, retagger: Retagger, retags: Spool[Retag], held: BitMap64) -> BitMap64:
        """Gives the posts that need another look."""
        progress, counts, busy = lease.progress, lease.progress.of(PRODUCTS), BitMap64()
        progress.done, progress.total = 0, len(retags) - len(held)
        for some in retags.pages(_PAGE_SIZE):
            if not (page := [retag for retag in some if retag.post_id not in held]):
                continue
            for retag, result in zip(page, await self._writer.carry_out(retagger, page, lease), strict=True):
                counts.changed += result.overwrites
                if result.reason:
                    progress.skip(PRODUCTS, retag.post_id, result.reason)
                if result.fate is Fate.BUSY:
                    busy.add(retag.post_id)
            progress.done += len(page)
            await lease.save(lease.place)
            if not lease.is_dry:
                await self._upkeep.step(lease, is_busy=True)
                log.info("record.repriced", ids=[retag.post_id for retag in page])
        return busy | retagger.overtaken


def _retags(retagger: Retagger, parts: list[tuple[Goods, Goods]], progress: Progress) -> Iterator[Retag]:
    for goods, product in parts:
        try:
            if retag := retagger.retag(goods, product):
                yield retag
        except NoPriceError as error:
            progress.skip(PRODUCTS, goods.id, str(error))
