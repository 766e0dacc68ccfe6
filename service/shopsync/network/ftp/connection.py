"""One connection to an FTP server: signing in, TLS, and transfers."""

import ftplib
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO
from urllib.parse import SplitResult, unquote_to_bytes

from pydantic import SecretStr

from shopsync.core.errors import UnavailableError

IMPLICIT_TLS_PORT = 990
# A server may be silent for this long: before it greets, before it starts to send a file, and at any other time.
GREETING_SECONDS, LOCK_SECONDS, SILENCE_SECONDS = 20.0, 20.0, 60.0
_TLS_CLOSING_SECONDS = 10
BLOCK_BYTES = 2**18
# ftplib takes text, and names are bytes. In this encoding, each character stands for one byte.
WIRE_ENCODING = "latin-1"


class LockedFileError(UnavailableError):
    """The server did not start to send a file in time. vsftpd, for one, waits while the file is being uploaded."""


class FtpConnection(ftplib.FTP):
    """One connection to an FTP server. Its calls block, and its paths are relative to the folder in its URL.

    ftplib's own FTP_TLS is not used: it has no implicit TLS, and does not resume the TLS session for a transfer, as
    servers demand.
    """

    def __init__(self) -> None:
        super().__init__(encoding=WIRE_ENCODING)
        self._tls: ssl.SSLContext | None = None
        self._data: socket.socket | None = None
        self._is_interrupted = False

    def sign_in(self, url: SplitResult, password: SecretStr | None) -> None:
        """Connects, starts TLS for an ftps:// URL, logs in, and enters the URL's folder."""
        self._tls = ssl.create_default_context() if url.scheme == "ftps" else None
        self.host, self.port, self.timeout = url.hostname or "", url.port or ftplib.FTP_PORT, GREETING_SECONDS
        self.sock = socket.create_connection((self.host, self.port), self.timeout)
        self.af, self.file = self.sock.family, self.sock.makefile("r", encoding=WIRE_ENCODING)
        if self._tls and self.port == IMPLICIT_TLS_PORT:
            self._start_tls(self._tls)
        self.voidresp()
        if self._tls and self.port != IMPLICIT_TLS_PORT:
            self.voidcmd("AUTH TLS")
            self._start_tls(self._tls)
        self.sock.settimeout(SILENCE_SECONDS)
        secret = password.get_secret_value().encode() if password else b""
        self.login(unquote_to_bytes(url.username or "").decode(WIRE_ENCODING), secret.decode(WIRE_ENCODING))
        if self._tls:
            self.voidcmd("PBSZ 0")
            self.voidcmd("PROT P")
        with suppress(ftplib.error_perm, ftplib.error_temp):
            self.sendcmd("OPTS UTF8 ON")  # or a server on Windows sends "?" for letters that its code page lacks
        self.voidcmd("TYPE I")
        if folder := unquote_to_bytes(url.path).strip(b"/"):
            self._enter(folder)

    def _start_tls(self, tls: ssl.SSLContext) -> None:
        assert self.sock
        assert self.file
        self.file.close()
        self.sock = tls.wrap_socket(self.sock, server_hostname=self.host)
        self.file = self.sock.makefile("r", encoding=WIRE_ENCODING)

    def _enter(self, folder: bytes) -> None:
        """Changes to the folder, trying it first as an absolute path and then as one within the user's home.

        The second try is for servers that do not confine users to their home, so that "/" is the machine's own root.
        """
        try:
            self.voidcmd(command_for("CWD", b"/" + folder))
        except ftplib.error_perm:
            self.voidcmd(command_for("CWD", folder))

    def interrupt(self) -> None:
        """Makes the call that another thread is blocked in fail at once."""
        self._is_interrupted = True
        for one in filter(None, (self.sock, self._data)):
            with suppress(OSError):
                socket.socket.shutdown(one, socket.SHUT_RDWR)  # beneath TLS, whose state belongs to that thread

    def getline(self) -> str:
        if self._is_interrupted:  # while it was connecting, and had no socket to shut down
            raise ConnectionAbortedError
        return super().getline()

    def is_alive(self) -> bool:
        try:
            self.voidcmd("NOOP")
        except ftplib.all_errors:
            return False
        return True

    def download(self, name: bytes, write: Callable[[bytes], None]) -> None:
        # Telnet's rule, that the byte 255 is sent twice, holds for ProFTPD but not for vsftpd.
        if b"\xff" in name and self._size(doubled := name.replace(b"\xff", b"\xff\xff")) is not None:
            name = doubled
        with self.transfer(command_for("RETR", name), may_be_locked=True) as data:
            while block := data.recv(BLOCK_BYTES):
                write(block)

    def upload_once(self, path: bytes, partial: bytes, content: IO[bytes], mode: int = 0) -> None:
        """Uploads `content` to `path`, unless a file of the same size is there already.

        An equal size is proof enough, since callers put a digest of the content in the name.
        """
        if self._size(path) != content.seek(0, 2):
            self.upload(path, partial, content, mode)

    def upload(self, path: bytes, partial: bytes, content: IO[bytes], mode: int = 0) -> None:
        """Uploads `content` under the name `partial`, and renames it to `path` when it is complete."""
        size = content.seek(0, 2)
        content.seek(0)
        try:
            with self.transfer(command_for("STOR", partial)) as data:
                while block := content.read(BLOCK_BYTES):
                    data.sendall(block)
            if self._size(partial) not in (size, None):
                raise ValueError("the upload was cut short")
            if mode:
                self._set_mode(partial, mode)
            if partial != path:
                self._rename_over(partial, path)
        except (ftplib.Error, ConnectionError, ssl.SSLError, ValueError):
            with suppress(*ftplib.all_errors):
                self.remove(partial)
            raise

    def _rename_over(self, old: bytes, new: bytes) -> None:
        """Renames a file, in place of any that has the new name."""
        source, target = old.decode(WIRE_ENCODING), new.decode(WIRE_ENCODING)
        try:
            self.rename(source, target)
        except ftplib.error_perm:
            # Some servers overwrite nothing. Deleting the file first would lose it on one that renames nothing.
            self.rename(target, f"{source}.old")
            self.rename(source, target)
            self.remove(old + b".old")

    def remove(self, path: bytes) -> None:
        """Deletes a file. It is not an error if the file is gone already."""
        try:
            self.voidcmd(command_for("DELE", path))
        except ftplib.error_perm:
            if self._size(path) is not None:  # the reply is the same for a file that is gone already
                raise

    def make_folder(self, path: bytes, mode: int) -> None:
        """Creates a folder, unless it exists.

        The server's reply is the same for "it exists" as for a refusal, so a refusal only shows when an upload into the
        folder fails.
        """
        with suppress(ftplib.error_perm):
            self.voidcmd(command_for("MKD", path))
            self._set_mode(path, mode)

    def _set_mode(self, path: bytes, mode: int) -> None:
        with suppress(ftplib.error_perm):  # some servers have no modes, or set them themselves
            self.voidcmd(command_for(f"SITE CHMOD {mode:o}", path))

    def _size(self, path: bytes) -> int | None:
        """Returns the file's size, or None if there is no such file or the server will not tell."""
        with suppress(ftplib.error_perm):
            return self.size(path.decode(WIRE_ENCODING))
        return None

    def makepasv(self) -> tuple[str, int]:
        """Returns the host and port for a passive transfer, asking by EPSV if the server refuses PASV.

        The host is always that of the control connection. The host that a server names in its reply is ignored, since
        it is often a private address behind NAT.
        """
        assert self.sock
        try:
            return super().makepasv()
        except ftplib.error_perm:
            return ftplib.parse229(self.sendcmd("EPSV"), self.sock.getpeername())

    @contextmanager
    def transfer(self, command: str, *, may_be_locked: bool = False) -> Iterator[socket.socket]:
        """Sends a command and yields the socket for its data. On exit, raises unless the server confirms the transfer.

        With `may_be_locked`, this raises LockedFileError if the server does not start the transfer in time.
        """
        try:
            self._data = socket.create_connection(self.makepasv(), GREETING_SECONDS)
        except OSError as error:
            raise ConnectionError(f"its passive port can't be reached: {error}") from None
        try:
            self._data.settimeout(SILENCE_SECONDS)
            self._begin(command, may_be_locked)
            if self._tls and isinstance(self.sock, ssl.SSLSocket):
                self._data = self._tls.wrap_socket(self._data, server_hostname=self.host, session=self.sock.session)
            yield self._data
            if isinstance(self._data, ssl.SSLSocket):
                self._data.settimeout(_TLS_CLOSING_SECONDS)
                with suppress(OSError):  # not every server answers the end of TLS with its own
                    self._data.unwrap()
        except (ConnectionError, ssl.SSLError):
            self._data.close()
            self.voidresp()  # it tells why the server broke off, as when its disk is full
            raise
        finally:
            self._data.close()
        self.voidresp()

    def _begin(self, command: str, may_be_locked: bool) -> None:
        """Sends a transfer's command, and waits for the reply that says that the transfer is starting."""
        assert self.sock
        self.sock.settimeout(LOCK_SECONDS if may_be_locked else SILENCE_SECONDS)
        try:
            reply = self.sendcmd(command)
        except TimeoutError:
            if may_be_locked:
                raise LockedFileError(f"FTP to {self.host}: it does not start to send the file") from None
            raise
        finally:
            self.sock.settimeout(SILENCE_SECONDS)
        if not reply.startswith("1"):
            raise ftplib.error_reply(reply)


def command_for(verb: str, path: bytes) -> str:
    """Builds the FTP command that applies a verb to a path, such as "DELE old.csv"."""
    return f"{verb} {path.decode(WIRE_ENCODING)}"
