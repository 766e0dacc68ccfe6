"""Advice for each reason why a database server can't be reached, or refuses to let us in."""

import re

from sqlalchemy import URL

from shopsync.framework.doctor.check import SERVER_REFUSED, Fix, fix_by_message
from shopsync.store.sign_in import asks_for_tls, is_local

# The driver's own codes, such as 2003 for no connection, lie between the server's.
_ERROR_CODE = re.compile(r"\((\d{4}), ")
_DATABASE_DENIED = 1044


def tls_fix(key: str) -> str:
    """Return the advice for a server whose certificate can't be verified."""
    return (
        f"add ?ssl_ca=FILE to {key}, naming a copy of the server's authority:"
        " ca.pem in MySQL's data folder, or the file that the host offers"
    )


def password_fix(key: str) -> str:
    """Return the advice for a server that asks for the password over a connection that is not safe."""
    return f"{tls_fix(key)}; or, only if no one can intercept the traffic, add ?allow_public_key_retrieval=true"


def connection_fix(key: str, url: URL, database: str, privileges: str) -> Fix:
    """Build the function that picks advice for an error in connecting to the database URL in the setting `key`.

    `database` is the database's name, quoted for SQL. `privileges` are those that the advice says to grant.
    """
    by_code = _fixes_by_code(key, url, database, privileges)
    unreachable = f"check the host and port in {key}, that the server runs, and any firewall between"
    if "unix_socket" in url.query:
        unreachable = f"check unix_socket in {key}, that the server runs, and that this user may open the socket"
    without_code = fix_by_message(_tls_fixes(key), unreachable)

    def fix(message: str) -> str:
        code = int(found[1]) if (found := _ERROR_CODE.search(message)) else 2003
        if code == 2003 or (code == 3159 and "TLS failed" in message):
            return without_code(message)
        # Only this refusal names the account's own host. The others name our address, where the account may have "%".
        host = message.partition(f"'{url.username}'@'")[2].partition("'")[0] if code == _DATABASE_DENIED else ""
        return by_code.get(code, SERVER_REFUSED).replace("'HOST'", f"'{host or 'HOST'}'")

    return fix


def _tls_fixes(key: str) -> dict[str, str]:
    no_tls = f"switch TLS on in the server, or take ssl and ssl_ca out of {key}"
    other_name = (
        f"use the host name that the certificate has in {key};"
        " or, if the authority in ssl_ca signs for this server alone, add ssl_check_hostname=false"
    )
    return {
        "WRONG_VERSION_NUMBER": no_tls,
        "mismatch, certificate is not valid for": other_name,
        "certificate has expired": "renew the server's certificate",
        "certificate is not yet valid": "check the clocks of this machine and of the server",
        "CERTIFICATE_VERIFY_FAILED": tls_fix(key),
        "[SSL": "let the server use TLS 1.2 or later, with no client certificate",
        "closed at once": _hung_up(key),
    }


def _hung_up(key: str) -> str:
    return f"something answered, and hung up: check that the port in {key} is the database's, and read the server's log"


def _fixes_by_code(key: str, url: URL, database: str, privileges: str) -> dict[int, str]:
    account = f"'{url.username}'@'HOST'"
    sign_in = f"correct the user and password in {key} (percent-encoded), and check that it may sign in from here"
    if not (asks_for_tls(url) or is_local(url)):
        sign_in += "; an account with REQUIRE SSL also needs ?ssl_ca=FILE or ?ssl=true"
    sign_in += "; an account with REQUIRE X509 can't be used"
    new_password = f"ALTER USER {account} IDENTIFIED BY 'PASSWORD';"
    grant = f"GRANT {privileges} ON {database}.* TO {account};"
    create = f", or run: CREATE DATABASE {database};" if privileges == "ALL" else ""
    fixes = {
        (1045, 1698): sign_in,
        (_DATABASE_DENIED,): f"correct the database's name in {key}, or run: {grant}",
        (1049,): f"correct the database's name in {key}{create}",
        (1130,): f"create the user {url.username} for this machine's address",
        (1129,): "after too many broken connections, the server blocks this machine: run `mysqladmin flush-hosts`",
        (3118, 3955, 4151): f"run: ALTER USER {account} ACCOUNT UNLOCK;",
        (4150,): "after too many wrong passwords, the account is blocked: run: FLUSH PRIVILEGES;",
        (1820, 1862): f"the password has expired: put a new one in {key}, and run: {new_password}",
        (1251, 1524, 2059): "give the account a password of the server's default kind; on MySQL, run:"
        f" ALTER USER {account} IDENTIFIED WITH caching_sha2_password BY 'PASSWORD';",
        (1040, 1203, 1226): "raise the server's or the user's limit that this names",
        (3032,): "run: SET GLOBAL offline_mode = OFF;",
        (1184,): "correct the server's init_connect, which fails for this user",
        (1193,): "upgrade the server to MariaDB 10.4 or MySQL 8.0, or later",
        (2061,): password_fix(key),
        (3159,): f"take ssl=false out of {key}",
        (2006, 2013): _hung_up(key),
    }
    return {code: fix for codes, fix in fixes.items() for code in codes}
