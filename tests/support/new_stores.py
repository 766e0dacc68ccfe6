"""Makes a test's new SQLite store from what the migrations gave the first time, which is twenty times as fast."""

from shopsync.store import migrate

_run_migrations = migrate._upgrade
_statements = []


def upgrade(connection):
    """In place of `migrate._upgrade`. A store on a server, or one that has tables, is migrated as usual."""
    run = connection.exec_driver_sql
    if connection.dialect.name != "sqlite" or run("SELECT 1 FROM sqlite_master").first():
        _run_migrations(connection)
    elif _statements:
        for statement in _statements:
            run(statement)
    else:
        _run_migrations(connection)
        _statements.extend(run("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'").scalars())
        _statements.append(f"INSERT INTO {migrate.VERSION_TABLE} VALUES ('{migrate.newest_format()}')")
