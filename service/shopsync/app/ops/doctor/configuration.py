"""Checks the settings, for mistakes that show only when the service starts, and for missing or weak secrets."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from shopsync.app.runtime.service import Service, open_service
from shopsync.core.errors import SettingsError, UnavailableError
from shopsync.features.imports.saved.feature import with_saved_imports
from shopsync.framework.doctor.check import SETTINGS_FIX, Check, CheckResult, ResultSheet
from shopsync.framework.doctor.stores import ready_store
from shopsync.settings import Settings
from shopsync.store.saved_imports import SavedImport, SavedImports

SUBJECT = "settings"
_NEW_SECRET = "to the output of `openssl rand -hex 24`"


def checks(settings: Settings) -> Iterator[Check]:
    yield Check(SUBJECT, partial(_check, settings))


async def with_saved(settings: Settings) -> tuple[Settings, list[CheckResult]]:
    """Return the settings with the imports that were saved on the dashboard, and a result for each that is left out."""
    saved: dict[str, SavedImport] = {}
    with suppress(UnavailableError):  # the store has a check of its own
        async with ready_store(settings) as store:
            saved = await SavedImports(store, settings.admin_token).all() if store else {}
    if not saved:
        return settings, []
    try:
        async with _isolated_service(settings) as service:
            parts = await with_saved_imports(service.parts, settings, saved)
    except SettingsError:  # the check of the settings reports it
        return settings, []
    fix = "edit or delete it on the dashboard"
    faults = parts.saved_import_faults.items()
    return parts.settings, [CheckResult("saved imports", name, "failed", fault, fix) for name, fault in faults]


async def _check(settings: Settings, sheet: ResultSheet) -> None:
    with sheet.step("load", SETTINGS_FIX):
        async with _isolated_service(settings):
            sheet.ok("they are valid")
    for key in settings.short_tokens:
        with sheet.step(key):
            sheet.warn("it is short enough to be guessed", f"set {key} {_NEW_SECRET}")
    with sheet.step("admin_token"):
        if not settings.admin_token:
            sheet.warn("there is none, so /status and the dashboard admit no one", f"set admin_token {_NEW_SECRET}")
        elif "admin_token" not in settings.short_tokens:
            sheet.ok("it is set")
    with sheet.step("webhook_secret"):
        table = "shop" if settings.shop else "upstream"
        if settings.source.webhook_secret:
            sheet.ok("it is set")
        else:
            fix = f"set {table}.webhook_secret {_NEW_SECRET}, and give it to whatever sends the webhooks"
            sheet.warn("there is none, so a change waits for the next scan or poll", fix)


@asynccontextmanager
async def _isolated_service(settings: Settings) -> AsyncIterator[Service]:
    """Build the service with a temporary SQLite database and no Redis, so that no server is contacted.

    Mappings, formulas and accounts are validated only when the service is built.
    """
    with TemporaryDirectory(prefix="shopsync-") as folder:
        isolated = settings.model_copy(update={"store_url": None, "redis_url": None, "data_dir": Path(folder)})
        try:
            async with open_service(isolated) as service:
                yield service
        except UnavailableError as error:  # such as a missing ssl_ca
            raise SettingsError(str(error)) from None
