"""The value types that settings use, with their checks. No error message here quotes a value that may be secret."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from ipaddress import IPv6Address, ip_address
from typing import Annotated, TypeVar
from urllib.parse import SplitResult, urlsplit

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, BeforeValidator, SecretStr, StringConstraints
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

Item = TypeVar("Item")

STANDARD_SECRET_PREFIX = "whsec_"
# A host's name or IP address, with or without a port.
HOST_PATTERN = r"^(\[[0-9a-f:]+\]|[^\s/:@*]+)(:\d{1,5})?$"
# A random token of this many characters can't be guessed by trying.
SAFE_TOKEN_LENGTH = 16
# This maps MySQL's name to Python's for each character set that old WordPress sites have.
SINGLE_BYTE_CHARSETS = {
    "latin1": "cp1252",
    "latin2": "iso8859_2",
    "latin5": "iso8859_9",
    "cp1250": "cp1250",
    "cp1251": "cp1251",
    "greek": "iso8859_7",
}
_CHARSETS = ("utf8mb4", "utf8mb3", "utf8", *SINGLE_BYTE_CHARSETS)
_DATABASE_SWITCHES = ("ssl", "ssl_check_hostname", "allow_public_key_retrieval")
_DATABASE_OPTIONS = {"charset", "ssl_ca", "unix_socket", *_DATABASE_SWITCHES}


def _check_database_url(secret: SecretStr) -> SecretStr:
    shape = "must be mysql://user:password@host/database or sqlite:///file"
    try:
        url = make_url(secret.get_secret_value())
    except (ArgumentError, ValueError):
        raise ValueError(shape) from None
    if url.get_backend_name() not in ("mysql", "mariadb", "sqlite") or not url.database:
        raise ValueError(shape)
    # With a second @, part of the password would be read as the host, and be quoted in errors.
    if url.host and secret.get_secret_value().count("@") > 1:
        raise ValueError("must have any @ in the user or password written as %40")
    if not _DATABASE_OPTIONS.issuperset(url.query):
        raise ValueError(f"takes only the options {', '.join(sorted(_DATABASE_OPTIONS))}")
    if any(url.query.get(switch, "true") not in ("true", "false") for switch in _DATABASE_SWITCHES):
        raise ValueError(f"takes true or false for {', '.join(_DATABASE_SWITCHES)}")
    if "ssl_check_hostname" in url.query and "ssl_ca" not in url.query:
        raise ValueError("takes ssl_check_hostname only together with ssl_ca")
    if url.query.get("charset", "utf8mb4") not in _CHARSETS:
        raise ValueError(f"takes as its charset one of {', '.join(_CHARSETS)}")
    return secret


def charset_of(database_url: SecretStr) -> str | None:
    """Returns the database URL's `charset` option (WordPress's DB_CHARSET), or None if it is unset."""
    return make_url(database_url.get_secret_value()).normalized_query.get("charset", [None])[0]


def _check_redis_url(secret: SecretStr) -> SecretStr:
    with suppress(ValueError):
        url = urlsplit(secret.get_secret_value())
        if url.scheme in ("redis", "rediss", "unix") and url.port != 0:
            return secret
    raise ValueError("must be redis://host, rediss://host or unix:///path, with any password percent-encoded")


def server_url(text: str, *schemes: str) -> SplitResult | None:
    """Splits a URL into its parts. Returns None unless it has one of these schemes, a host, and no invalid port."""
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in schemes and url.hostname and url.port != 0:
            return url
    return None


def check_web_url(text: str, *, takes_query: bool = False) -> str:
    url = server_url(text, "http", "https") if text.isprintable() and " " not in text else None
    if not url or "@" in url.netloc or url.fragment or (url.query and not takes_query):
        forbidden = "password" if takes_query else "password or query"
        raise ValueError(f"must be an address like https://host/folder, with no {forbidden}")
    return text


def _check_secret_web_url(secret: SecretStr) -> SecretStr:
    check_web_url(secret.get_secret_value(), takes_query=True)
    return secret


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback


def tables_address(database_url: SecretStr, table_prefix: str) -> str:
    """Returns text that identifies a site's tables, without the URL's credentials and options, which may change."""
    return f"{database_url.get_secret_value().rpartition('@')[2].partition('?')[0]} {table_prefix}"


def values_in(setting: object) -> Iterator[object]:
    """Yields every plain value within a setting, at any depth."""
    if isinstance(setting, BaseModel | dict):
        yield from values_in(list(dict(setting).values()))
    elif isinstance(setting, list):
        for member in setting:
            yield from values_in(member)
    else:
        yield setting


def short_digest(text: str) -> str:
    """Returns a digest of the text, 32 characters long, for noticing when the text changes."""
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def is_same_database(one: SecretStr, other: SecretStr) -> bool:
    """Tells whether two URLs have the same host, port, socket and database. All loopback hosts count as one."""

    def identity(secret: SecretStr) -> tuple[object, ...]:
        url = make_url(secret.get_secret_value())
        host = (url.host or "localhost").lower()
        return is_loopback(host) or host, url.port or 3306, url.query.get("unix_socket"), url.database

    return identity(one) == identity(other)


def is_secure_url(url: str) -> bool:
    """Tells whether a request to this URL is safe from eavesdropping: it uses HTTPS, or stays on this machine."""
    parts = urlsplit(url)
    return parts.scheme == "https" or is_loopback(parts.hostname or "")


def _check_private_url(url: str) -> str:
    if not is_secure_url(check_web_url(url, takes_query=True)):
        raise ValueError("must be https://, unless it is on loopback")
    return url


def _check_schedule(expression: str) -> str:
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        raise ValueError("must be a cron expression such as '*/15 * * * *'") from None
    return expression


def _check_token(secret: SecretStr) -> SecretStr:
    token = secret.get_secret_value().strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("must be printable ASCII, to fit in an HTTP header")
    return SecretStr(token)


def standard_webhooks_key(secret: str) -> bytes:
    """Returns a secret's signing key. `whsec_` plus base64 is decoded, and any other secret is used as it is."""
    if secret.startswith(STANDARD_SECRET_PREFIX):
        return base64.b64decode(secret.removeprefix(STANDARD_SECRET_PREFIX) + "==")
    return secret.encode()


def _check_webhook_secret(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    with suppress(ValueError):
        if not text or standard_webhooks_key(text):
            return secret
    raise ValueError(f"must be base64 after {STANDARD_SECRET_PREFIX}")


OneOrMore = Annotated[list[Item], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_check_database_url)]
RedisUrl = Annotated[SecretStr, AfterValidator(_check_redis_url)]
Schedule = Annotated[str, AfterValidator(_check_schedule)]
Token = Annotated[SecretStr, AfterValidator(_check_token)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_check_webhook_secret)]
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]
PostType = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_-]{1,20}$")]
TablePrefix = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]*$")]
WebUrl = Annotated[str, AfterValidator(check_web_url)]
PrivateUrl = Annotated[str, AfterValidator(_check_private_url)]
SecretWebUrl = Annotated[SecretStr, AfterValidator(_check_secret_web_url)]
Host = Annotated[str, StringConstraints(pattern=HOST_PATTERN)]
