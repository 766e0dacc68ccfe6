"""Keeps the table of exchange rates that is in force (in use), and has a job fetch new ones.

The *gate* holds a new table for a person's approval if a rate in it would jump too far.
"""

import zlib
from collections.abc import Awaitable, Callable
from datetime import UTC, date, datetime
from itertools import combinations

from msgspec import Struct
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import UnavailableError
from shopsync.pricing.inputs import ShopOptions, ShopTables, read_options
from shopsync.pricing.money import Money
from shopsync.pricing.providers import RateTable, fetch_table
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.holds import stand_in_id
from shopsync.runs.gate.limits import Harm, Limit, Limits
from shopsync.runs.gate.prices import Price, PriceHistory, PriceMove, save_history
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.runs.run import Difference, Run
from shopsync.settings import Settings
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store

RATES = "rates"


class _SavedTables(Struct):
    """The tables of rates that are saved in shopsync's database."""

    in_force: RateTable | None = None
    # A newer table that waits for approval.
    held: RateTable | None = None


class _Use(Struct, frozen=True):
    """The currencies between which a mirror's prices are converted. The sites tell them, and not the settings."""

    currencies: list[str] = []


def _today() -> date:
    return datetime.now(UTC).date()


class ExchangeRates:
    """Gives the exchange rates in force, and runs the job that fetches new ones and passes them through a gate."""

    def __init__(self, settings: Settings, store: Store, shop: ShopTables | None) -> None:
        """`shop` is None on a follower."""
        self._settings = rates = settings.rates
        self._currencies = settings.foreign_currencies
        self._store = store
        self._shop = shop
        self._saved = SavedState(store, RATES, _SavedTables())
        # Every price depends on the rates, so a jump in a single rate is enough to hold the table.
        factor = float(1 + rates.max_jump_percent / 100)
        self.gate = Gate(store, RATES, "", Limits({Harm.PRICE: Limit("rates would jump", 0, 0)}, factor, factor))
        self._uses = {name: SavedState(store, f"{RATES}:{name}", _Use()) for name in settings.priced_mirrors}
        self._askers: list[Callable[[], Awaitable[None]]] = []
        self.job: Job | None = None
        if (self._currencies or self._uses) and rates.provider != "fixed":
            inputs = f"{rates.model_dump_json()} {sorted(self._currencies)}"
            sync = settings.sync
            has_work = self._is_awaited if self._uses else None
            self.job = Job(
                RATES,
                self.step,
                rates.schedule,
                sync.time_zone,
                sync.retry_seconds,
                inputs,
                has_work,
                title="Fetching exchange rates",
                waits_for_schedule=True,
            )

    def ask_before_fetching(self, asker: Callable[[], Awaitable[None]]) -> None:
        """Has each fetch begin by calling `asker`, which finds out a mirror's currencies and calls `note_use`."""
        self._askers.append(asker)

    async def note_use(self, mirror: str, currencies: list[str]) -> None:
        """Saves which currencies a mirror needs, so that they are known even while it does not answer."""
        if (known := await self._uses[mirror].load()).currencies != currencies:
            await self._uses[mirror].move(known, _Use(currencies))

    async def _of_mirrors(self) -> set[str]:
        return {currency for use in self._uses.values() for currency in (await use.load()).currencies}

    async def _is_awaited(self) -> bool:
        """Returns whether a mirror has come to need rates, and there are none yet."""
        return bool(await self._of_mirrors()) and not await self.in_force()

    async def in_force(self) -> RateTable | None:
        if self._settings.provider == "fixed":
            return RateTable("fixed", _today(), self._settings.fixed)
        return (await self._saved.load()).in_force

    async def signature(self) -> str:
        """Returns a text that changes whenever another fetched table comes into force, or "" if there is none."""
        table = await self.in_force() if self.job else None
        return f"{table.date} {sum(table.rates.values())}" if table else ""

    async def money(self, options: ShopOptions) -> Money:
        table = await self.in_force()
        return Money(options.currency, options.digits, table.rates if table else {})

    def staleness(self, table: RateTable) -> str | None:
        """Returns words that tell the table's age if it is older than `max_age_days`, or else None."""
        if (age := (_today() - table.date).days) > self._settings.max_age_days:
            return f"is from {table.date}, {age} days ago"
        return None

    async def step(self, lease: Lease) -> bool:
        """Fetches the provider's table and puts it in force, unless it is faulty or the gate holds it."""
        for asker in self._askers:
            await asker()
        in_force = (await self._saved.load()).in_force
        needed = await self._needed(in_force)
        # A table that a mirror once needed is kept fresh, or the status would call it stale.
        if len(needed) <= 1 and not (await self._of_mirrors() or (in_force and self._uses)):
            lease.progress.notes.append("no rate is needed: the settings name only the shop's currency")
            return False
        table = await fetch_table(self._settings)
        if fault := self.fault_of(table, in_force, needed):
            standing = f"that of {in_force.date} stays in force" if in_force else "none is in force"
            raise UnavailableError(f"the provider's table {fault}; {standing}")
        async with self._store.write() as connection:
            if await self._offer(table, in_force, needed, lease, connection):
                lease.progress.notes.append(f"the table of {table.date} is in force")
        return False

    async def _offer(
        self, table: RateTable, in_force: RateTable | None, needed: list[str], lease: Lease, connection: AsyncConnection
    ) -> bool:
        """Puts the table in force, unless the gate holds it. Returns whether it is now in force."""
        moves = _moves(in_force, table, needed)
        proposals = [Proposal(id_, id_, price=move) for id_, (move, _) in moves.items()]
        screening = Screening(self.gate, lease, is_whole=True, connection=connection)
        clearance = await screening.propose(proposals, moves, lambda id_: [moves[id_][1]])
        jumps = (moves[id_][1] for id_ in clearance.waiting)
        reasons = (f"{one.title} would go from {one.before} to {one.after} {one.field}" for one in jumps)
        reason = f"{next(reasons, '')}, which is over max_jump_percent within 24 hours"
        is_held = bool(await screening.judge({}, {Harm.PRICE: reason}))
        if not is_held:
            await screening.note_written(clearance, proposals)
        await self._saved.put(connection, _SavedTables(in_force, table) if is_held else _SavedTables(table))
        await screening.close()
        return not is_held

    def fault_of(self, table: RateTable, in_force: RateTable | None, needed: list[str]) -> str | None:
        """Returns why a fetched table can't be used, such as "lacks PLN", or None if it can be."""
        fault = self.staleness(table)
        if lacking := [currency for currency in needed if currency not in table.rates]:
            fault = f"lacks {lacking[0]}"
        elif (table.date - _today()).days > 1:
            fault = f"is dated {table.date}, in the future"
        elif not fault and in_force and table.date < in_force.date:
            fault = f"is from {table.date}, before the one in force"
        return fault

    async def approve(self, run: Run) -> None:
        """Puts in force the table of rates that the gate held in this run."""
        tables = await self._saved.load()
        if not (tables.held and await self.gate.is_held_by(run)):
            raise run.nothing_held_error()
        needed = [currency for currency in await self._needed(tables.in_force) if currency in tables.held.rates]
        moves = _moves(tables.in_force, tables.held, needed)
        message = f"approved: the table of {tables.held.date} is in force"
        async with self._store.write() as connection:
            if not await self.gate.approve(run.id, message, connection=connection, is_final=True):
                raise run.nothing_held_error()
            history = PriceHistory(self.gate.target, self.gate.limits)
            await history.load(connection, moves)
            rows = history.rows_after({id_: move for id_, (move, _) in moves.items()}, approved=moves)
            await save_history(connection, rows)
            await self._saved.put(connection, _SavedTables(tables.held))

    async def _needed(self, in_force: RateTable | None) -> list[str]:
        """Returns the currencies that a table must have: those that the settings name, the shop's, and the mirrors'.

        A mirror's counts only once a table has had it, so that a currency with no rate holds up no other.
        """
        needed = await self._of_mirrors() & in_force.rates.keys() if in_force else set()
        if self._currencies and self._shop:
            needed |= {*self._currencies, (await read_options(self._shop)).currency}
        return sorted(needed)


def _moves(old: RateTable | None, new: RateTable, needed: list[str]) -> dict[int, tuple[PriceMove, Difference]]:
    """Returns the change in each currency pair's rate, under a made-up ID: a move to judge, and a diff to show."""
    moves = {}
    for one, other in combinations([currency for currency in needed if old and currency in old.rates], 2):
        before, after = (float(table.rates[other] / table.rates[one]) for table in (old or new, new))
        if before != after:
            shown = Difference("rate", None, f"1 {one}", other, f"{before:.6g}", f"{after:.6g}")
            moves[stand_in_id(zlib.crc32(f"{one}{other}".encode()))] = PriceMove(Price(before), Price(after)), shown
    return moves
