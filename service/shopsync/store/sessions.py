"""Opens sessions on MariaDB or MySQL, and sets each variable that shopsync relies on, whatever the defaults are."""

from contextlib import closing
from functools import partial
from typing import Any, Literal

from sqlalchemy import URL, Dialect, event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlalchemy.pool import ConnectionPoolEntry

from shopsync.store.charsets import explain_undecodable, use_charset
from shopsync.store.packets import PACKET_BYTES, execute_in_parts, explain_long_packet
from shopsync.store.sign_in import SignIn

STATEMENT_SECONDS = 120
# This key of a connection's `info` says whether its transactions read a snapshot, whichever level was asked for.
READS_A_SNAPSHOT = "reads a snapshot"
# The server drops a connection that is silent for this long, so a paused process can't keep its locks.
_IDLE_SECONDS = 20
_SETTINGS = (
    # The mode is strict, or the server would silently cut a value short; but WordPress's zero dates must pass.
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES', sql_safe_updates = 0, sql_auto_is_null = 0, completion_type = 0,"
    f" sql_select_limit = {2**64 - 1}, sql_big_selects = 1,"
    f" wait_timeout = {_IDLE_SECONDS}, lock_wait_timeout = {STATEMENT_SECONDS}"
    # MariaDB runs the first comment, MySQL the second.
    f" /*M! , max_statement_time = {STATEMENT_SECONDS}, in_predicate_conversion_threshold = 0 */"
    f" /*!50708 , max_execution_time = {STATEMENT_SECONDS * 1000} */"
    # MySQL sorts a row's JSON values along with it, and fails if they do not fit. It takes only the memory it needs.
    f" /*!80012 , sort_buffer_size = {64 * 2**20} */"
)
_SERVER_FACTS = "SELECT @@max_allowed_packet, @@log_bin AND @@binlog_format = 'STATEMENT'"

Isolation = Literal["READ COMMITTED", "REPEATABLE READ"]


def server_engine(url: URL, isolation: Isolation, *, prepares: bool, **options: Any) -> AsyncEngine:
    """Returns an engine for MariaDB or MySQL. With `prepares`, MariaDB takes a batch of rows in one binary call."""
    sign_in = SignIn(url)
    engine = create_async_engine(
        url.set(drivername="mysql+asyncmy").difference_update_query(url.query.keys() - {"unix_socket"}),
        connect_args={
            "charset": "utf8mb4",
            "read_timeout": STATEMENT_SECONDS + 10,
            "stmt_cache_size": 32 if prepares else 0,
            "init_command": _SETTINGS,  # before SQLAlchemy looks at sql_mode, to learn how names are quoted
        },
        hide_parameters=True,
        pool_pre_ping=True,
        pool_recycle=_IDLE_SECONDS - 5,
        **options,
    )
    event.listen(engine.sync_engine, "do_connect", partial(_open_session, sign_in, isolation))
    event.listen(engine.sync_engine, "do_executemany", execute_in_parts)
    event.listen(engine.sync_engine, "handle_error", explain_long_packet)
    if charset := url.normalized_query.get("charset", [None])[0]:
        event.listen(engine.sync_engine, "connect", partial(use_charset, charset))
        event.listen(engine.sync_engine, "handle_error", partial(explain_undecodable, charset))
    return engine


def _open_session(
    sign_in: SignIn,
    isolation: Isolation,
    dialect: Dialect,
    entry: ConnectionPoolEntry,
    arguments: list[Any],
    options: dict[str, Any],
) -> Any:
    """Connects, sets the isolation level, and notes the server's limits. It listens for `do_connect`."""
    connection = sign_in.connect(dialect, arguments, options)
    try:
        packet_bytes, logs_statements = _execute(connection, _SERVER_FACTS)[0]
        if logs_statements:
            # Such a server refuses every write at READ COMMITTED, and MariaDB also refuses batches in binary.
            isolation = "REPEATABLE READ"
            if options["stmt_cache_size"]:
                connection.close()
                connection = sign_in.connect(dialect, arguments, options | {"stmt_cache_size": 0})
        _execute(connection, f"SET SESSION TRANSACTION ISOLATION LEVEL {isolation}")
    except BaseException:
        dialect.do_terminate(connection)
        raise
    entry.info.update({PACKET_BYTES: packet_bytes, READS_A_SNAPSHOT: isolation == "REPEATABLE READ"})
    return connection


def _execute(connection: Any, statement: str) -> Any:
    with closing(connection.cursor()) as cursor:
        cursor.execute(statement)
        return cursor.fetchall()
