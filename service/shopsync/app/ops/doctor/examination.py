"""Runs every check at once, and gathers the results in a fixed order."""

import asyncio
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from shopsync.app.ops.doctor import alerts, configuration, redis, store, tls
from shopsync.app.ops.doctor.masking import masked
from shopsync.app.runtime.features import FEATURES
from shopsync.core.errors import SettingsError
from shopsync.core.tasks import all_of
from shopsync.framework.doctor.check import SETTINGS_FIX, Check, CheckResult
from shopsync.settings import Settings, load_settings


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
        return DoctorReport(False, [CheckResult(configuration.SUBJECT, "load", "failed", str(error), SETTINGS_FIX)])
    settings, results = await configuration.with_saved(settings)
    results = await _run(_checks(settings), settings) + results
    return DoctorReport(all(result.verdict != "failed" for result in results), results)


async def examine_subject(settings: Settings, subject: str) -> list[CheckResult]:
    """Run the checks of one subject, such as "mirrors.blog"."""
    return await _run([check for check in _checks(settings) if check.subject == subject], settings)


def _checks(settings: Settings) -> list[Check]:
    own = (configuration.checks, tls.checks, store.checks, redis.checks)
    parts = (*own, *(feature.checks for feature in FEATURES), alerts.checks)
    return [check for checks in parts for check in checks(settings)]


async def _run(checks: list[Check], settings: Settings) -> list[CheckResult]:
    server_locks = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def run(check: Check) -> list[CheckResult]:
        async with server_locks[check.file_server] if check.file_server else nullcontext():
            return await check.run()

    found = await all_of(*map(run, checks))
    return masked([result for results in found for result in results], settings)
