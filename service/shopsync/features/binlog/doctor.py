"""Checks that the shop's server keeps a binary log of rows, and that our database user may read it."""

from contextlib import aclosing
from functools import partial

from sqlalchemy import make_url

from shopsync.features.binlog.follower import SECOND_READ_SECONDS
from shopsync.features.binlog.server import NEEDED_SETTINGS, LogServer, MissingPrivilegeError, ServerSettings
from shopsync.features.binlog.stream import receive_events
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.database import Database
from shopsync.settings import Shop


def checks(shop: Shop) -> list[Check]:
    return [Check("shop.binlog", partial(_check, shop))]


async def _check(shop: Shop, sheet: ResultSheet) -> None:
    assert shop.database_url
    with sheet.step("connection", "correct ssl_ca in shop.database_url", is_vital=True):
        server = LogServer(shop)
    async with aclosing(server):
        database = Database("shop.database_url", make_url(shop.database_url.get_secret_value()), server.pool.reading)
        await database.check_connection(sheet, "connection", "SELECT")
        with sheet.step("settings"):
            settings = await server.settings()
            grant = f"GRANT REPLICATION SLAVE, {settings.monitor_privilege} ON *.* TO {database.account};"
            if settings.fault:
                sheet.fail(settings.fault, _settings_fix(settings))
            else:
                sheet.ok("the server logs whole rows")
            with sheet.step("privileges"):
                if "log_bin" in settings.wrong:
                    sheet.warn("they can't be tested while the log is off", f"make sure of them: {grant}")
                else:
                    await _check_reading(sheet, server, settings, grant)
            _check_pitfalls(sheet, settings)


def _settings_fix(settings: ServerSettings) -> str:
    needed = {name: NEEDED_SETTINGS[name] for name in settings.wrong}
    lines = ", ".join("`log_bin`" if name == "log_bin" else f"`{name} = {value}`" for name, value in needed.items())
    if "log_bin" in needed:
        if not settings.is_mariadb:
            lines += " in place of any `skip-log-bin`"
        return f"put {lines} under [mysqld] in the server's configuration, and restart it"
    if not settings.is_mariadb:
        return "run: " + " ".join(f"SET PERSIST {name} = '{value}';" for name, value in needed.items())
    statements = " ".join(f"SET GLOBAL {name} = '{value}';" for name, value in needed.items())
    return f"put {lines} under [mysqld] in the server's configuration, and restart it or run: {statements}"


async def _check_reading(sheet: ResultSheet, server: LogServer, settings: ServerSettings, grant: str) -> None:
    try:
        files = await server.files(settings)
        async with aclosing(receive_events(server.pool, files.end)) as packets:
            await anext(packets)
    except MissingPrivilegeError as error:
        sheet.fail(str(error), grant)
        return
    sheet.ok(f"the log can be read, and ends at {files.end.file}:{files.end.offset}")
    with sheet.step("filters"):
        if files.leaves_shop_out:
            fix = "take binlog_do_db and binlog_ignore_db out of the server's configuration, and restart it"
            sheet.fail("the log leaves the shop's database out", fix)


def _check_pitfalls(sheet: ResultSheet, settings: ServerSettings) -> None:
    """Warns of settings with which the log can be followed, but may bring changes late or not at all."""
    variables = settings.variables
    with sheet.step("commits"):
        if not settings.is_mariadb and not variables["gtid_mode"].startswith("ON"):
            sheet.warn(
                f"MySQL can't tell when a change is visible, so each is read again after {SECOND_READ_SECONDS} s",
                "put `gtid_mode = ON`, `enforce_gtid_consistency = ON` under [mysqld], and restart the server",
            )
    with sheet.step("replica"):
        name = "log_replica_updates" if "log_replica_updates" in variables else "log_slave_updates"
        if variables["read_only"] != "OFF" and variables[name] == "OFF":
            message = "the server seems to be a replica, and does not log what it copies"
            sheet.warn(message, f"put `{name} = ON` under [mysqld], and restart the server")
