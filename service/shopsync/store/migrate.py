"""Creates the tables of the store (shopsync's database), or upgrades them to the current format with Alembic."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, text

from shopsync.core.errors import UnavailableError, UsageError
from shopsync.store.dialect import TABLE_OPTIONS, migration_lock
from shopsync.store.store import Store

VERSION_TABLE = "shopsync_version"
_SCRIPTS = Path(__file__).with_name("migrations")


@cache
def newest_format() -> str:
    """Returns the number of the latest migration, such as "0007"."""
    return max(script.name.partition("_")[0] for script in (_SCRIPTS / "versions").glob("[0-9]*.py"))


async def check_format(store: Store) -> bool:
    """Returns whether the store has this release's format. Raises UsageError if a newer release has migrated it."""
    for (version,) in await store.rows(text(f"SELECT version_num FROM {VERSION_TABLE}")):
        if version > newest_format():
            raise UsageError(f"the store (format {version}) was written by a newer shopsync; upgrade this one")
        return bool(version == newest_format())
    return False


async def migrate(store: Store) -> None:
    """Brings the store's tables up to date. Any number of processes may do so at once."""
    with suppress(UnavailableError):  # a new store has no such table
        if await check_format(store):
            return
    async with store.write() as connection, migration_lock(connection):
        await connection.run_sync(_upgrade)


def _upgrade(connection: Connection) -> None:
    # Alembic is imported only here, since most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    _prepare_version_table(connection)
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")


def _prepare_version_table(connection: Connection) -> None:
    """Creates Alembic's version table, or adds the primary key that it lacks in stores of format 0007 or older.

    Managed hosts insist on InnoDB and on a primary key.
    """
    version = Column("version_num", String(32), primary_key=True)
    Table(VERSION_TABLE, MetaData(), version, **TABLE_OPTIONS).create(connection, checkfirst=True)
    has_key = inspect(connection).get_pk_constraint(VERSION_TABLE)["constrained_columns"]
    if not has_key and connection.dialect.name != "sqlite":
        connection.execute(text(f"ALTER TABLE {VERSION_TABLE} ADD PRIMARY KEY (version_num)"))
