"""Lets async code use an FTP connection, whose calls block, and puts its failures into plain words."""

import asyncio
import ftplib
import re
import ssl
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar
from urllib.parse import SplitResult

from pydantic import SecretStr

from shopsync.core.errors import UnavailableError, one_line
from shopsync.network.ftp.connection import WIRE_ENCODING, FtpConnection

Result = TypeVar("Result")

# A router may forget a connection that is idle for longer, and tell neither end.
_IDLE_SECONDS = 30


class FtpSession:
    """Runs calls on a connection, one at a time and each in a thread. It signs in again whenever that is needed."""

    def __init__(self, url: SplitResult, password: SecretStr | None, deadline_seconds: float) -> None:
        self._url = url
        self._password = password
        self._deadline_seconds = deadline_seconds
        self._lock = asyncio.Lock()
        self._idle: FtpConnection | None = None
        self._idle_since = 0.0

    def close(self) -> None:
        if self._idle:
            self._idle.close()
            self._idle = None

    async def check(self) -> None:
        """Raises unless it is possible to sign in and enter the folder."""
        await self.run(lambda _: None)

    async def run(self, work: Callable[[FtpConnection], Result]) -> Result:
        """Calls `work` with a signed-in connection, in a thread and within the deadline, and returns its result."""
        async with self._lock:
            with self._reporting_failure():
                async with asyncio.timeout(self._deadline_seconds):
                    if not (connection := await self._connection_if_alive()):
                        connection = FtpConnection()
                        await _in_thread(connection, lambda new: new.sign_in(self._url, self._password))
                    result = await _in_thread(connection, work)
            self._idle, self._idle_since = connection, time.monotonic()
            return result

    async def _connection_if_alive(self) -> FtpConnection | None:
        """Takes the idle connection for reuse, if it was used lately and still answers. Otherwise closes it."""
        connection, self._idle = self._idle, None
        if not connection:
            return None
        if time.monotonic() - self._idle_since < _IDLE_SECONDS and await _in_thread(connection, FtpConnection.is_alive):
            return connection
        connection.close()
        return None

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (ftplib.Error, OSError, EOFError, ValueError) as error:
            raise UnavailableError(f"FTP to {self._url.hostname}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """Puts a failure into plain words, with advice where the remedy is known."""
    if isinstance(error, ftplib.Error):
        reply = one_line(str(error).encode(WIRE_ENCODING, "replace").decode(errors="replace"), 200)
        needs_tls = re.search(r"must use encryption|(SSL|TLS) required", reply)
        return f"it answered {reply}" + ("; write ftps:// in the url" if needs_tls else "")
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"{error}; SSL_CERT_FILE names a private authority"
    if isinstance(error, ssl.SSLError):
        return f"its TLS connection broke off: {error}"
    if isinstance(error, EOFError):
        return "it closed the connection"
    return "no answer" if isinstance(error, TimeoutError) else str(error)


async def _in_thread(connection: FtpConnection, work: Callable[[FtpConnection], Result]) -> Result:
    """Runs `work` on the connection in a new thread. A failure or a cancellation closes the connection.

    The thread is a daemon, so that it never delays an exit.
    """
    outcome = Future[Result]()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(work(connection))
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=call, daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    except BaseException:
        connection.interrupt()
        outcome.add_done_callback(lambda _: connection.close())
        raise
