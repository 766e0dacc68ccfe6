"""Limits the calls that are made to an ERP each day. Each call is counted in shopsync's database before it is made."""

from datetime import datetime

from sqlalchemy import select

from shopsync.core.errors import UnavailableError
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.store.tables import erp_calls


class CallBudget:
    """One ERP's daily quota of calls, which all imports and processes share."""

    def __init__(self, settings: Settings, store: Store, erp: str) -> None:
        self._store = store
        self._erp = erp
        self.daily_calls = settings.erps[erp].daily_calls
        self._zone = settings.erps[erp].time_zone or settings.sync.time_zone

    def _today(self) -> str:
        return datetime.now(self._zone).date().isoformat()

    async def spent(self) -> int:
        """Returns how many calls have been counted today, in the ERP's time zone."""
        today = (erp_calls.c.erp == self._erp) & (erp_calls.c.day == self._today())
        return sum(row.calls for row in await self._store.rows(select(erp_calls.c.calls).where(today)))

    async def take_over_future_calls(self) -> None:
        """Counts as today's any calls that a wrong clock recorded under future dates, as the ERP may have done."""
        ours, today = erp_calls.c.erp == self._erp, self._today()
        await self._store.add_if_missing(erp_calls, erp=self._erp, day=today, calls=0)
        async with self._store.write() as connection:
            from_today = select(erp_calls.c.calls).where(ours, erp_calls.c.day >= today).with_for_update()
            calls = sum(await connection.scalars(from_today))
            await connection.execute(erp_calls.delete().where(ours, erp_calls.c.day > today))
            await connection.execute(erp_calls.update().where(ours, erp_calls.c.day == today), {"calls": calls})

    async def spend(self) -> None:
        """Counts one call, or raises UnavailableError if today's calls are used up."""
        day = self._today()
        await self._store.add_if_missing(erp_calls, erp=self._erp, day=day, calls=0)
        allowed = (erp_calls.c.erp == self._erp) & (erp_calls.c.day == day)
        if self.daily_calls is not None:
            allowed &= erp_calls.c.calls < self.daily_calls
        async with self._store.write() as connection:
            counted = await connection.execute(erp_calls.update().where(allowed).values(calls=erp_calls.c.calls + 1))
        if not counted.rowcount:
            raise UnavailableError(f"the ERP {self._erp} has had today's {self.daily_calls} calls: see daily_calls")
