"""Receives the events of the shop's binary log, as a replica does.

The library mysql-replication decodes the events. Its own connections are not used: they block, and would need a second
copy of shopsync's rules for TLS and signing in.
"""

import asyncio
import secrets
import socket
import struct
import time
from collections.abc import AsyncGenerator
from typing import Any

from asyncmy.constants.COMMAND import COM_BINLOG_DUMP
from asyncmy.errors import MySQLError

from shopsync.core.errors import UnavailableError
from shopsync.features.binlog.position import LostPositionError, Position
from shopsync.features.binlog.server import MissingPrivilegeError
from shopsync.store.shop_pool import ShopPool

_HEARTBEAT_NANOSECONDS = 10**9
# MariaDB reads the names with "master", and newer MySQL those with "source". Naming a checksum only says that we know
# of checksums: each file tells whether its events have them.
_PREPARATION = (
    "SET @mariadb_slave_capability = 4, @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',"
    f" @master_heartbeat_period = {_HEARTBEAT_NANOSECONDS}, @source_heartbeat_period = {_HEARTBEAT_NANOSECONDS}"
)
_ACCESS_DENIED, _LACKS_PRIVILEGE, _UNREADABLE_LOG = 1045, 1227, 1236
_SECONDS_BETWEEN_YIELDS = 0.005
_SOCKET_BYTES = 2**18


async def receive_events(pool: ShopPool, start: Position) -> AsyncGenerator[bytes, None]:
    """Yields the packet of each event from `start` on, without end. An idle server sends a heartbeat every second."""
    async with pool.streaming() as connection:
        await connection.exec_driver_sql(_PREPARATION)
        driver: Any = (await connection.get_raw_connection()).driver_connection
        # The driver takes all that the socket holds, and the system would let that grow to tens of megabytes.
        driver._transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BYTES)
        try:
            request = struct.pack("<IHI", start.offset, 0, _new_server_id()) + start.file.encode()
            await driver._execute_command(COM_BINLOG_DUMP, request)
            yield_at = 0.0
            while not (packet := await driver.read_packet()).is_eof_packet():
                yield packet.get_all_data()
                if time.monotonic() > yield_at:
                    await _let_others_run(driver._transport)
                    yield_at = time.monotonic() + _SECONDS_BETWEEN_YIELDS
        except MySQLError as error:
            raise _explained(error) from None
    raise UnavailableError("the server has stopped sending it")


def _new_server_id() -> int:
    """Returns a server ID for one connection. A server drops a replica when another connects with the same ID.

    It is drawn from two billion high numbers, so two installations, or a paused process and its successor, can't take
    turns at throwing each other out.
    """
    return 2**31 + secrets.randbelow(2**31 - 1)


async def _let_others_run(transport: asyncio.Transport) -> None:
    """Gives the event loop a turn with the socket unread, or the driver would buffer all that the server can send."""
    transport.pause_reading()
    await asyncio.sleep(0)
    if not transport.is_closing():
        transport.resume_reading()


def _explained(error: MySQLError) -> UnavailableError:
    if error.args[0] in (_ACCESS_DENIED, _LACKS_PRIVILEGE):
        return MissingPrivilegeError("REPLICATION SLAVE")
    if error.args[0] == _UNREADABLE_LOG:
        return LostPositionError(f"the server can't send it: {error.args[1]}")
    return UnavailableError(f"the shop's database: {error}")
