"""Makes a test's new store from what the migrations gave the first time, which is many times as fast."""

from sqlalchemy import inspect

from shopsync.store import migrate

_run_migrations = migrate._upgrade
_statements_by_dialect = {}


def upgrade(connection):
    """In place of `migrate._upgrade`. A store that has tables is migrated as usual."""
    dialect = connection.dialect.name
    if inspect(connection).get_table_names():
        _run_migrations(connection)
    elif dialect in _statements_by_dialect:
        for statement in _statements_by_dialect[dialect]:
            connection.exec_driver_sql(statement)
    else:
        _run_migrations(connection)
        version = f"INSERT INTO {migrate.VERSION_TABLE} VALUES ('{migrate.newest_format()}')"
        _statements_by_dialect[dialect] = [*_definitions(connection), version]


def for_a_fork():
    """What `use` needs to make a forked process's new stores as this one's are made."""
    return _statements_by_dialect if migrate._upgrade is upgrade else {}


def use(statements_by_dialect):
    if statements_by_dialect:
        _statements_by_dialect.update(statements_by_dialect)
        migrate._upgrade = upgrade


def _definitions(connection):
    run = connection.exec_driver_sql
    if connection.dialect.name == "sqlite":
        return run("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'").scalars().all()
    return [run(f"SHOW CREATE TABLE `{table}`").one()[1] for table in inspect(connection).get_table_names()]
