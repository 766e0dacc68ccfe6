"""Plugs the following of the shop's binary log into the worker, the status and the doctor."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Self

from shopsync.core.advice import Advice
from shopsync.core.wording import duration
from shopsync.features.binlog.state import saved_log_state
from shopsync.framework.details import Cell, Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.run import as_time
from shopsync.settings import Settings

if TYPE_CHECKING:
    from shopsync.features.binlog.follower import LogFollower

# The status tells of a gap, and the card of a scan, for this long.
_RECENT_SECONDS = 3600
_LEAST_SILENCE_SECONDS = 30
_FALLBACK = "so writes with no webhook wait for the next scan"


class _Kind(StrEnum):
    UNFOLLOWED = auto()
    GAP = auto()


class BinlogFeature(Feature):
    """`[shop] binlog = true`: turns the changed rows in the shop's binary log into hints."""

    subject, title, caption = "binlog", "Binary log", "Shop's database"

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._follower: LogFollower | None = None
        self.loops = {self.subject: self._follow}

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if _is_on(parts.settings) else []

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        if not _is_on(settings):
            return []
        from shopsync.features.binlog.doctor import checks

        return checks(settings.required_shop)

    async def _follow(self) -> bool:
        from shopsync.features.binlog.follower import LogFollower

        self._follower = self._follower or LogFollower(self.parts)
        return await self._follower.advance()

    async def inspect(self, sheet: StatusSheet) -> None:
        state, card = await saved_log_state(self.parts.store).load(), sheet.card
        silence = max(_LEAST_SILENCE_SECONDS, 2 * self.parts.settings.sync.lease_seconds)
        if not state.holder or sheet.now - state.seen_at > silence:
            card.idle_state = "not followed"
            sheet.warning(_Kind.UNFOLLOWED, f"no process is following the binary log, {_FALLBACK}")
        elif state.fault:
            advice = Advice("doctor", "says what it needs")
            sheet.alert(
                _Kind.UNFOLLOWED, f"the binary log can't be followed, {_FALLBACK}: {state.fault}", advice=advice
            )
        elif state.position:
            card.facts.append(f"read to {state.position.file}:{state.position.offset}")
            if (age := sheet.now - state.gap_at) < _RECENT_SECONDS:
                message = f"part of the binary log was missed {duration(age)} ago, and left to a scan: {state.gap}"
                sheet.warning(_Kind.GAP, message)
            if (age := sheet.now - state.scan_at) < _RECENT_SECONDS:
                card.facts.append(f"asked for a scan {duration(age)} ago: {state.scan_reason}")
        else:
            card.idle_state = "connecting"

    async def details(self, visit: Visit) -> list[Section]:
        state = await saved_log_state(self.parts.store).load()
        facts: list[tuple[str, Cell]] = [("Last seen following", as_time(state.seen_at or None))]
        if state.gap_at:
            facts += [("Last missed a part", as_time(state.gap_at)), ("Because", state.gap)]
        text = (
            "The shop's database logs every change. shopsync follows that log, and so notices changes within seconds."
        )
        return [Section("The log", text, facts)]

    async def aclose(self) -> None:
        if self._follower:
            await self._follower.aclose()


def _is_on(settings: Settings) -> bool:
    return bool(settings.shop and settings.shop.binlog)
