"""Checks the settings, for mistakes that show only when the service starts, and for missing or weak secrets."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from shopsync.app.runtime.service import open_service
from shopsync.core.errors import SettingsError, UnavailableError
from shopsync.framework.doctor.check import SETTINGS_FIX, Check, ResultSheet
from shopsync.settings import Settings

SUBJECT = "settings"
_NEW_SECRET = "to the output of `openssl rand -hex 24`"


def checks(settings: Settings) -> Iterator[Check]:
    yield Check(SUBJECT, partial(_check, settings))


async def _check(settings: Settings, sheet: ResultSheet) -> None:
    with sheet.step("load", SETTINGS_FIX):
        await _try_start(settings)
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


async def _try_start(settings: Settings) -> None:
    """Build the service with a temporary SQLite database and no Redis, so that no server is contacted.

    Mappings, formulas and accounts are validated only when the service is built.
    """
    with TemporaryDirectory(prefix="shopsync-") as folder:
        isolated = settings.model_copy(update={"store_url": None, "redis_url": None, "data_dir": Path(folder)})
        try:
            async with open_service(isolated):
                pass
        except UnavailableError as error:  # such as a missing ssl_ca
            raise SettingsError(str(error)) from None
