"""Keeps statements within a server's max_allowed_packet."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.engine.interfaces import DBAPICursor, ExecutionContext
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.errors import RejectedValueError

# This key of a connection's `info` holds the server's limit.
PACKET_BYTES = "max_allowed_packet"
# A server that meets too long a packet hangs up, so that its explanation often fails to arrive.
_SIGNS_OF_A_LONG_PACKET = (1153, 2006, 2013)
_BYTES_BESIDE_A_VALUE = 4096
_pack = msgspec.msgpack.Encoder(enc_hook=str).encode


def longest_value(connection: AsyncConnection) -> int:
    """Returns how many bytes a value may have and still fit in a packet, even if every byte must be escaped."""
    return int(connection.info.get(PACKET_BYTES, sys.maxsize)) // 2 - _BYTES_BESIDE_A_VALUE


def execute_in_parts(cursor: DBAPICursor, statement: str, rows: Sequence[Any], context: ExecutionContext) -> bool:
    """Sends the rows of an `executemany` in parts that each fit in a packet. It listens for `do_executemany`.

    The driver would otherwise send MariaDB all the rows in one packet. Returns True, which tells SQLAlchemy that the
    rows have been sent.
    """
    for some in _parts(rows, context.root_connection.info[PACKET_BYTES]):
        cursor.executemany(statement, some)
    return True


def explain_long_packet(failure: ExceptionContext) -> None:
    """Raises RejectedValueError if a statement failed for being too long. It listens for `handle_error`.

    The failure would otherwise look like an outage, and be retried.
    """
    code = next(iter(failure.original_exception.args), None)
    if code not in _SIGNS_OF_A_LONG_PACKET or not failure.execution_context:
        return
    connection = failure.execution_context.root_connection
    rows: Any = failure.parameters if failure.execution_context.executemany else [failure.parameters]
    try:
        limit = None if connection.invalidated else connection.info.get(PACKET_BYTES)
    except NotImplementedError:  # The connection on which SQLAlchemy first asks for the server's version has no `info`.
        return
    if limit and len(failure.statement or "") + max(map(_most_bytes, rows)) > limit:
        failure.is_disconnect, failure.invalidate_pool_on_disconnect = True, False
        raise RejectedValueError(f"a value is too long for the database server's max_allowed_packet of {limit} bytes")


def _parts(rows: Sequence[Any], limit: int) -> Iterator[Sequence[Any]]:
    """Halves the rows until each part fits within `limit` bytes, or is a single row."""
    if len(rows) == 1 or _most_bytes(rows) < limit:
        yield rows
    else:
        half = len(rows) // 2
        yield from _parts(rows[:half], limit)
        yield from _parts(rows[half:], limit)


def _most_bytes(values: object) -> int:
    """Returns the most bytes that the values can take in a statement, where each byte may need escaping."""
    return 2 * len(_pack(values))
