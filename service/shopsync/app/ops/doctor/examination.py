"""Runs every check at once, and gathers the results in a fixed order."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from shopsync.app.ops.doctor import (
    alerts,
    configuration,
    imports,
    marketplaces,
    mirrors,
    peers,
    rates,
    redis,
    shop_database,
    shop_rest,
    store,
    tls,
)
from shopsync.app.ops.doctor.check import Check, CheckResult
from shopsync.app.ops.doctor.masking import masked
from shopsync.core.errors import SettingsError
from shopsync.core.tasks import all_of
from shopsync.settings import Settings, load_settings

# Each gives the checks for its part of the settings, and none if that is not in use.
_PARTS: tuple[Callable[[Settings], Iterable[Check]], ...] = (
    configuration.checks,
    tls.checks,
    store.checks,
    redis.checks,
    shop_database.checks,
    shop_rest.checks,
    peers.checks,
    mirrors.checks,
    imports.checks,
    rates.checks,
    marketplaces.checks,
    alerts.checks,
)


class DoctorReport(Struct):
    """The results of all checks. It is `ok` if none failed, even with warnings."""

    ok: bool
    results: list[CheckResult]

    @property
    def has_bad_settings(self) -> bool:
        return any(one.subject == configuration.SUBJECT and one.verdict == "failed" for one in self.results)


async def examine_all(file: Path | None) -> DoctorReport:
    """Load the settings and run every check on them. Secrets are masked in the results."""
    try:
        settings = load_settings(file)
    except SettingsError as error:
        return DoctorReport(
            False, [CheckResult(configuration.SUBJECT, "load", "failed", str(error), configuration.FIX)]
        )
    server_locks = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def run(check: Check) -> list[CheckResult]:
        async with server_locks[check.file_server] if check.file_server else nullcontext():
            return await check.run()

    found = await all_of(*(run(check) for part in _PARTS for check in part(settings)))
    results = masked([result for results in found for result in results], settings)
    return DoctorReport(all(result.verdict != "failed" for result in results), results)
