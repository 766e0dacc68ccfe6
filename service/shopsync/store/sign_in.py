"""Signing in to MariaDB or MySQL: when TLS is used, and who may be given the password.

With MySQL's default sign-in, the server needs the password itself once after each restart. The password is given only
to a server that has a valid certificate, is on this machine, or is trusted by an option of the URL.
A connection to another machine is encrypted if the server offers TLS, whether or not its certificate can be checked.
"""

import re
import ssl
from typing import Any

from asyncmy.connection import Connection
from asyncmy.constants import CLIENT
from asyncmy.errors import MySQLError, OperationalError
from sqlalchemy import URL, Dialect

from shopsync.settings.values import is_loopback

# MySQL makes this authority at its first start, for that one server. The certificate that it signs names no host.
_MYSQLS_OWN_AUTHORITY = re.compile(r"MySQL_Server_.*_Auto_Generated_CA_Certificate")
_ACCESS_DENIED, _NO_CONNECTION, _PASSWORD_WITHHELD, _TLS_REQUIRED = 1045, 2003, 2061, 3159


def asks_for_tls(url: URL) -> bool:
    return "ssl_ca" in url.query or url.query.get("ssl") == "true"


def is_local(url: URL) -> bool:
    """Tells whether the address is a Unix socket or a loopback host."""
    return "unix_socket" in url.query or is_loopback((url.host or "localhost").lower())


def trusts_the_network(url: URL) -> bool:
    """Tells whether whoever answers at the address may be trusted to be the server, without a certificate."""
    if "allow_public_key_retrieval" in url.query:
        return url.query["allow_public_key_retrieval"] == "true"
    return is_local(url)


def may_give_password(url: URL) -> bool:
    """Tells whether the URL's host and options allow the password to be sent when the server asks for it."""
    return asks_for_tls(url) or "unix_socket" in url.query or trusts_the_network(url)


class _EncryptedIfOffered(Connection):
    """A connection that uses TLS if the server's greeting offers it, with no check of the certificate.

    That keeps the traffic from a listener, but proves nothing about the server. So the driver must sign in as it would
    in the clear, and not send the password itself. The driver has no option for either.
    """

    server_capabilities: int
    _client_flag: int

    @classmethod
    async def open(cls, **options: Any) -> Connection:
        connection = cls(**options)
        await connection.connect()
        return connection

    @property
    def _secure(self) -> bool:
        return False

    @_secure.setter
    def _secure(self, _: bool) -> None:
        pass

    async def _request_authentication(self) -> None:
        if self.server_capabilities & CLIENT.SSL:
            self._ssl_context = _unchecked_tls()
            self._client_flag |= CLIENT.SSL
        await super()._request_authentication()  # type: ignore[misc]


class SignIn:
    """Opens one engine's connections, and switches to checked TLS automatically if the server needs the password."""

    def __init__(self, url: URL) -> None:
        self._url = url
        self._tls = _checking_tls(url) if asks_for_tls(url) else None
        self._server_wants_tls = False

    def connect(self, dialect: Dialect, arguments: list[Any], options: dict[str, Any]) -> Any:
        """Returns a new connection of the driver's. The arguments are those of SQLAlchemy's `do_connect` event."""
        options = options | {
            "password": (self._url.password or "").encode(),  # the driver would encode it as latin1
            "allow_public_key_retrieval": trusts_the_network(self._url),
        }
        if asks_for_tls(self._url) or self._server_wants_tls:
            try:
                return _connect(dialect, arguments, options | {"ssl": self._tls})
            except MySQLError:
                self._server_wants_tls = False
                raise
        may_be_overheard = not trusts_the_network(self._url) and self._url.query.get("ssl") != "false"
        opener = {"async_creator_fn": _EncryptedIfOffered.open} if may_be_overheard else {}
        try:
            return _connect(dialect, arguments, options | opener)
        except MySQLError as error:
            if not self._may_tls_help(error):
                raise
            refusal = error
        self._tls = self._tls or (_unchecked_tls() if trusts_the_network(self._url) else _checking_tls(self._url))
        try:
            connection = _connect(dialect, arguments, options | {"ssl": self._tls})
        except MySQLError as error:
            if error.args[0] != _NO_CONNECTION:  # TLS was set up, so this is the server's last word
                raise
            raise _with_tls_failure(refusal, error) from None
        self._server_wants_tls = True
        return connection

    def _may_tls_help(self, refusal: MySQLError) -> bool:
        """Tells whether a sign-in that was refused without TLS is worth trying with it."""
        if self._url.query.get("ssl") == "false" or "unix_socket" in self._url.query:
            return False
        # An account with REQUIRE SSL gets the same error as a wrong password. Only a local server is tried again,
        # since a server blocks a remote machine whose handshakes keep failing.
        if refusal.args[0] == _ACCESS_DENIED:
            return is_local(self._url)
        return refusal.args[0] in (_PASSWORD_WITHHELD, _TLS_REQUIRED)


def _connect(dialect: Dialect, arguments: list[Any], options: dict[str, Any]) -> Any:
    try:
        return dialect.connect(*arguments, **options)
    except RuntimeError as error:  # asyncmy's answer to a server that hangs up at once, as one does while it stops
        raise ConnectionResetError(f"the connection was closed at once ({error})") from None


def _with_tls_failure(refusal: MySQLError, failure: MySQLError) -> MySQLError:
    """Returns the error to raise when the server refused a plain sign-in, and TLS then failed too."""
    code = refusal.args[0]
    if code == _ACCESS_DENIED:
        return refusal
    reason = (
        "the server asks for the password itself, which takes TLS" if code == _PASSWORD_WITHHELD else refusal.args[1]
    )
    return OperationalError(code, f"{reason.rstrip('.')}; and TLS failed: {failure.__cause__ or failure.args[1]}")


def _checking_tls(url: URL) -> ssl.SSLContext:
    """Returns a TLS context that verifies the server's certificate, against `ssl_ca` if the address names one."""
    authority_file = url.normalized_query.get("ssl_ca", [None])[0]
    context = ssl.create_default_context(cafile=authority_file)
    if authority_file and (url.query.get("ssl_check_hostname") == "false" or _trusts_only_mysqls_own(context)):
        context.check_hostname = False
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 asks for extensions that MySQL leaves out
    return context


def _trusts_only_mysqls_own(context: ssl.SSLContext) -> bool:
    """Tells whether every trusted authority is one that a MySQL server generated for itself."""
    authorities: list[dict[str, Any]] = context.get_ca_certs()
    names = [dict(part[0] for part in one["subject"]).get("commonName", "") for one in authorities]
    return bool(names) and all(_MYSQLS_OWN_AUTHORITY.fullmatch(name) for name in names)


def _unchecked_tls() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
