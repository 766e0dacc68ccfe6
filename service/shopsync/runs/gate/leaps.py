"""Tells people of a *leap*: a price that has fallen to a tenth or less, or risen tenfold, and was not held.

A handful of corrections must pass the gate, and a slipped decimal point looks like one of them.
"""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.advice import Advice, Link
from shopsync.core.display import quoted
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.prices import PriceMove
from shopsync.runs.lease import Lease
from shopsync.settings.values import short_digest
from shopsync.store.findings import SERVICE, Finding, replace_findings_in
from shopsync.store.tables import findings

_FACTOR = 10
# One run's further leaps share an alert.
_MOST_NAMED = 10


class LeapKind(StrEnum):
    """The concern about a leap."""

    PRICE_LEAP = auto()


class Leap(NamedTuple):
    """One product's leap. If it is not suspect, as when it takes an earlier leap back, it ends that one's alert."""

    id: int
    name: str
    amounts: tuple[float, float]
    is_suspect: bool


def leaping_amounts(move: PriceMove) -> tuple[float, float] | None:
    """Returns the price before and after a move if it is a leap, whether of the regular price or of what is charged."""
    before, after = move.before, move.after
    pairs = (before.regular, after.regular), (min(before.charged), min(after.charged))
    # 1.10 times 10 is a little over 11 in floating point.
    return next((pair for pair in pairs if max(pair) and round(min(pair) * _FACTOR, 6) <= max(pair)), None)


class LeapAlerts:
    """Saves the alerts of one run at one gate. Each lasts for a day, or until its price leaps back."""

    def __init__(self, gate: Gate, lease: Lease) -> None:
        self._gate, self._run_id = gate, lease.run_id
        self._named: set[int] = set()

    async def save(self, connection: AsyncConnection, leaps: Iterable[Leap]) -> None:
        target = short_digest(self._gate.target)
        if not (by_topic := {f"leap:{target}:{leap.id}": leap for leap in leaps}):
            return
        # An approval may let thousands of prices leap, and hardly any of them has an alert to end.
        alerted = set(await connection.scalars(select(findings.c.topic).where(findings.c.topic.like("leap:%"))))
        for topic, leap in by_topic.items():
            if leap.is_suspect or topic in alerted:
                await replace_findings_in(connection, SERVICE, topic, [self._alert(leap)] if leap.is_suspect else [])

    def _alert(self, leap: Leap) -> Finding:
        run = " ".join(filter(None, (f"run {self._run_id}", self._gate.label and f"({self._gate.label})")))
        advice = Advice(
            f"diff {self._run_id}", "shows what it wrote", link=Link("Open the run", f"/admin/runs/{self._run_id}")
        )
        if len(self._named) < _MOST_NAMED:
            self._named.add(leap.id)
        if leap.id not in self._named:
            message = f"{run} changed more prices by a factor of {_FACTOR} or more"
            return Finding(LeapKind.PRICE_LEAP, message, "alert", str(self._run_id), advice)
        product = f"{quoted(leap.name)} (ID {leap.id})" if leap.name else f"ID {leap.id}"
        before, after = (f"{amount:.12g}" if amount else "none" for amount in leap.amounts)
        message = f"{run} changed the price of {product} from {before} to {after}"
        return Finding(LeapKind.PRICE_LEAP, message, "alert", f"{self._run_id}:{leap.id}", advice)
