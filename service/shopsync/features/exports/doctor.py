"""The doctor's checks of exports: that their prices can be worked out, and that their files can be handed over."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path

from shopsync.core.errors import UnavailableError
from shopsync.features.exports.format import ShopName
from shopsync.features.exports.formats import open_format
from shopsync.features.exports.prices import tax_change
from shopsync.features.exports.storefront import Storefront, needs_tables, read_storefront
from shopsync.framework.doctor.check import SETTINGS_FIX, Check, ResultSheet
from shopsync.framework.doctor.folders import is_usable
from shopsync.framework.doctor.uploads import server_check
from shopsync.framework.parts import open_tables
from shopsync.settings import Settings
from shopsync.sources.origin import open_source


def checks(settings: Settings) -> Iterator[Check]:
    for name, export in settings.exports.items():
        table = f"exports.{name}"
        yield Check(table, partial(_check_file, settings, name))
        if not (upload := export.upload):
            continue
        if server := upload.sftp or upload.ftp:
            key = f"{table}.upload.sftp" if upload.sftp else f"{table}.upload.ftp"
            yield server_check(table, key, server, is_of_wordpress=False)
        elif upload.folder:
            yield Check(table, partial(_check_folder, f"{table}.upload.folder", upload.folder))


async def _check_file(settings: Settings, name: str, sheet: ResultSheet) -> None:
    export = settings.exports[name]
    with sheet.step("format", SETTINGS_FIX):
        open_format(settings, name, ShopName())
        sheet.ok(
            f"{export.format}, " + (f"served at /exports/{name}" if export.token else "not served: it has no token")
        )
    if not export.changes_prices:
        return
    with sheet.step("prices", "correct what it names, once the source's own checks pass"):
        async with AsyncExitStack() as stack:
            source = await stack.enter_async_context(aclosing(open_source(settings)))
            tables = (
                await stack.enter_async_context(aclosing(open_tables(settings))) if needs_tables(settings) else None
            )
            units = await source.units(export.collection)
            storefront = await read_storefront(settings, tables) if settings.shop else Storefront()
        if not units:
            sheet.ok("the source has no products yet")
        elif not units.currency:
            raise UnavailableError("the source does not tell its currency: let its user read WooCommerce's settings")
        else:
            basis = "and the shop has taxes off"
            if units.taxes_enabled:
                basis = "with tax" if tax_change(export.tax_basis, units, storefront).includes_tax else "without tax"
            sheet.ok(f"in {export.currency or units.currency}, {basis}")


async def _check_folder(key: str, folder: Path, sheet: ResultSheet) -> None:
    with sheet.step("uploads"):
        if await is_usable(sheet, key, folder, is_written=True):
            sheet.ok(f"{folder} can be written")
