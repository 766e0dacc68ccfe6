"""Checks the certificate that shopsync serves HTTPS with: that it matches its key, and when it expires."""

import ssl
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from cryptography import x509

from shopsync.core.errors import UnavailableError
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.settings import Settings

_NOTICE = timedelta(days=14)
_RENEW = "renew the certificate, and restart `shopsync serve`"


def checks(settings: Settings) -> Iterator[Check]:
    if certificate := settings.http.tls_certificate:
        yield Check("http", partial(_check, certificate, settings.http.tls_key))


async def _check(file: Path, key: Path | None, sheet: ResultSheet) -> None:
    fix = "give http.tls_certificate and http.tls_key a matching pair of readable PEM files, with no passphrase"
    with sheet.step("certificate", fix, is_vital=True):
        try:
            # Without a password, OpenSSL would ask for one.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(file, key, password="")
            own = x509.load_pem_x509_certificates(file.read_bytes())[0]
        except (OSError, ValueError) as error:
            raise UnavailableError(f"{file} and its key can't be loaded: {error}") from None
        sheet.ok(f"{file} matches its key")
    with sheet.step("expiry"):
        now, start, end = datetime.now(UTC), own.not_valid_before_utc, own.not_valid_after_utc
        if end < now:
            sheet.fail(f"it expired on {end:%Y-%m-%d}", _RENEW)
        elif start > now:
            sheet.fail(f"it is not valid before {start:%Y-%m-%d %H:%M} UTC", "check this machine's clock")
        # A short-lived certificate is warned of only in the last quarter of its life, or it always would be.
        elif end - now < min(_NOTICE, (end - start) / 4):
            sheet.warn(f"it expires on {end:%Y-%m-%d}", _RENEW)
        else:
            sheet.ok(f"it is valid until {end:%Y-%m-%d}")
