"""Opens SFTP sessions, for WordPress's uploads folder and for the files of imports."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import SplitResult, unquote

import asyncssh

from shopsync.core.errors import UnavailableError
from shopsync.settings.import_files import FileLocation
from shopsync.settings.sections import Sftp

SftpSession = tuple[asyncssh.SSHClientConnection, asyncssh.SFTPClient]


async def open_sftp(url: SplitResult, credentials: Sftp | FileLocation) -> SftpSession:
    """Connects and signs in with these credentials alone, ignoring the user's SSH configuration, agent and keys."""
    options: dict[str, Any] = {"config": None, "agent_path": None, "client_keys": None, "login_timeout": 30}
    options |= {"connect_timeout": 60, "keepalive_interval": 20}
    if credentials.key_file:
        options["client_keys"] = [credentials.key_file]
    if credentials.password:
        options["password"] = options["passphrase"] = credentials.password.get_secret_value()
    if credentials.host_key:
        options["known_hosts"] = ([asyncssh.import_public_key(credentials.host_key)], [], [])
    user = unquote(url.username or "")
    connection = await asyncssh.connect(url.hostname or "", url.port or 22, username=user, **options)
    try:
        return connection, await connection.start_sftp_client()
    except BaseException:
        connection.abort()
        raise


@contextmanager
def reporting_sftp_failure(url: SplitResult) -> Iterator[None]:
    """Turns an SFTP or network failure inside the block into an UnavailableError that names the host."""
    try:
        yield
    except (asyncssh.Error, OSError, ValueError) as error:
        advice = "; check host_key" if isinstance(error, asyncssh.HostKeyNotVerifiable) else ""
        raise UnavailableError(f"SFTP to {url.hostname}: {str(error) or 'no answer'}{advice}") from None
