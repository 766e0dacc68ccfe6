"""Holds back the changes of a file that looks wrong as a whole, until a person approves or a better file comes."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.imports.ledger import Entry, recall
from shopsync.imports.mapping.layout import PROMOTION
from shopsync.imports.rows import EMPTY, Row
from shopsync.runs.cap import Allowance, Cap
from shopsync.runs.run import RunState
from shopsync.settings.imports import Guard

PRICES, STOCK, ARCHIVE, NEW = SUBJECTS = "prices", "stock", "archive", "new"
PRICE_FIELDS = ("regular_price", "sale_price", "sale_from", "sale_to", PROMOTION)
# Fewer than these are never "many".
_FEWEST_JUMPS = 5
_FEWEST_SOLD_OUT = _FEWEST_REPLACED = 10


def subject_of(import_name: str, kind: str) -> str:
    return f"import:{import_name}:{kind}"


def sale_price_in(fields: Mapping[str, object]) -> str:
    offer = fields.get(PROMOTION)
    return str(offer[0] if isinstance(offer, tuple | list) else fields.get("sale_price", ""))


class Suspects:
    """Compares rows with what this same import last wrote."""

    def __init__(self, guard: Guard, entries: Mapping[int, Entry]) -> None:
        self._guard = guard
        self._entries = entries
        self._inherited: Mapping[int, str] = {}
        self.jumps: list[int] = []
        self.sold_out: list[int] = []
        self.empty: list[int] = []
        self.missing: list[int] = []
        # Those that a whole file lacks, where that archives nothing.
        self.absent: list[int] = []
        self.priced = self.stocked = self.managed = self.new = 0
        # Of the prices that jump and the new rows, so that an approval can't pass to another file's.
        self.digest = 0
        # Rows that are about no product that we can name, and how many the last accepted file had.
        self.nameless_lines: list[int] = []
        self.nameless_before = 0

    def inherit(self, ledgers: Mapping[int, str]) -> None:
        self._inherited = ledgers

    def note_new(self, row: Row) -> None:
        self.new += 1
        self.digest += crc32(row.key.encode())

    def weigh(self, row: Row, *, is_archived: bool) -> None:
        if row.reason == EMPTY:
            self.empty += [] if is_archived else [row.post_id]
        if row.reason:
            return
        last = self._entries.get(row.post_id) or recall(self._inherited.get(row.post_id), Entry)
        price, sale = row.owned.get("regular_price"), sale_price_in(row.owned)
        if (last.price or last.sale) and (price or sale or price == ""):
            self.priced += 1
            if self._jumps(last, price, sale):
                self.jumps.append(row.post_id)
                self.digest += int.from_bytes(sha256(f"{row.post_id} {price} {sale}".encode()).digest()[:5])
        if (last.stock or 0) > 0 and "stock_quantity" in row.owned:
            self.stocked += 1
            self.sold_out += [row.post_id] if row.owned["stock_quantity"] <= 0 else []

    def _jumps(self, last: Entry, price: str | None, sale: str) -> bool:
        factor, before = self._guard.price_factor, float(last.price or last.sale)
        if last.price and price not in (None, last.price):
            after = float(price or 0)
            if after != before and not before / factor < after < before * factor:
                return True
        # Half price is an ordinary promotion.
        return bool(sale) and sale != last.sale and float(sale) * factor**2 < before

    @property
    def to_archive(self) -> list[int]:
        return sorted([*self.missing, *self.empty])

    def price_refusal(self) -> str | None:
        count, guard = len(self.jumps), self._guard
        if count > guard.price_count or (count >= _FEWEST_JUMPS and count * 100 > self.priced * guard.price_percent):
            return f"{count} of {self.priced} prices would fall or rise by a factor of {guard.price_factor:g} or more"
        return None

    def stock_refusal(self) -> str | None:
        count = len(self.sold_out)
        if count >= _FEWEST_SOLD_OUT and count * 100 > self.stocked * self._guard.sold_out_percent:
            return f"{count} of {self.stocked} products in stock would sell out at once"
        return None

    def creation_refusal(self) -> str | None:
        count = len(self.absent)
        if count >= _FEWEST_REPLACED and count * 2 > self.managed and self.new * 2 > count:
            return f"it may be another shop's file: it lacks {count} of {self.managed} products, and has {self.new} new"
        return None

    def archive_refusal(self, allowance: Allowance, percent: float) -> str | None:
        if self.missing and len(self.nameless_lines) > self.nameless_before:
            lines = ", ".join(map(str, self.nameless_lines[:5]))
            return (
                f"{len(self.missing)} products seem to be missing, but may be in rows that can't be read: line {lines}"
            )
        refusal = allowance.refusal(len(self.to_archive), percent)
        return refusal and refusal.replace("are absent", "would be archived").replace(" left in", " were in")


class Verdict(Struct):
    """What is held."""

    prices: bool = False
    stock: bool = False
    archive: bool = False
    creation: bool = False

    def __bool__(self) -> bool:
        return self.prices or self.stock or self.archive or self.creation


class _Charge(NamedTuple):
    kind: str
    ids: list[int]
    allowance: Allowance
    refusal: str | None


class Guards:
    def __init__(self, connection: AsyncConnection, import_name: str, suspects: Suspects, cap_percent: float) -> None:
        self._name = import_name
        self._caps = {kind: Cap(connection, subject_of(import_name, kind)) for kind in SUBJECTS}
        self._suspects = suspects
        self._cap_percent = cap_percent

    async def objections(self) -> list[str]:
        """For a dry run."""
        return [charge.refusal for charge in self._charges(await self._allowance()) if charge.refusal]

    async def judge(self, run_id: int, approved_run: int, held_digest: int) -> Verdict:
        """Makes or lifts each hold, and spends the cap on what is let through."""
        held, suspects = set(), self._suspects
        for kind, ids, allowance, refusal in self._charges(await self._allowance()):
            cap = self._caps[kind]
            if kind in (PRICES, NEW) and suspects.digest != held_digest:
                await cap.lift_hold(RunState.CANCELLED, f"superseded by run {run_id}")
            hold = await cap.current_hold()
            if hold and approved_run in hold.found_by and set(hold.ids).issuperset(ids):
                await cap.lift_hold(RunState.DONE, f"approved, and written as run {run_id}")
            elif refusal:
                await cap.hold(run_id, ids, allowance, f"{self._name}: {refusal}")
                held.add(kind)
            else:
                await cap.lift_hold(RunState.CANCELLED, f"superseded by run {run_id}, which found nothing to hold")
                if kind == ARCHIVE and ids:
                    await cap.spend(len(ids), allowance)
        # New products have no earlier price to be judged by. And if most old ones are gone, these may be their twins.
        is_foreign = NEW in held or (ARCHIVE in held and 2 * len(suspects.missing) > suspects.managed)
        return Verdict(PRICES in held, STOCK in held, ARCHIVE in held, PRICES in held or is_foreign)

    async def _allowance(self) -> Allowance:
        suspects = self._suspects
        size = max(suspects.managed, len(suspects.to_archive))
        return await self._caps[ARCHIVE].allowance(size) if suspects.to_archive else Allowance(0, 0, 0)

    def _charges(self, allowance: Allowance) -> Iterator[_Charge]:
        suspects, unlimited = self._suspects, Allowance(0, 0, 0)
        yield _Charge(PRICES, sorted(suspects.jumps), unlimited, suspects.price_refusal())
        yield _Charge(STOCK, sorted(suspects.sold_out), unlimited, suspects.stock_refusal())
        yield _Charge(NEW, suspects.absent, unlimited, suspects.creation_refusal())
        yield _Charge(ARCHIVE, suspects.to_archive, allowance, suspects.archive_refusal(allowance, self._cap_percent))
