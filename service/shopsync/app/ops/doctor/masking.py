"""Hides the settings' secrets in the doctor's results.

Our own messages hold no secrets, but they quote servers, and a server may repeat what it was sent.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace
from pydantic import SecretStr

from shopsync.framework.doctor.check import CheckResult
from shopsync.settings import Settings
from shopsync.settings.values import values_in

# Masking a shorter secret would hide ordinary words, and so give it away.
_SHORTEST = 6


def masked(results: list[CheckResult], settings: Settings) -> list[CheckResult]:
    """Return the results with *** in place of secrets, and spaces in place of control characters."""
    secrets = sorted({one for one in _secrets(settings) if len(one) >= _SHORTEST}, key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, secrets)) or '(?!)'})(?!\w)")

    def shown(result: CheckResult) -> str:
        """Clean one message. Only warnings and failures quote a server, so only those are searched for secrets."""
        message = result.message if result.verdict == "ok" else pattern.sub("***", result.message)
        return "".join(one if one.isprintable() else " " for one in message)

    return [replace(result, message=shown(result)) for result in results]


def _secrets(settings: Settings) -> Iterator[str]:
    """Yield every secret in the settings, and the password within each secret that is a URL."""
    for value in values_in(settings):
        if isinstance(value, SecretStr):
            yield (text := value.get_secret_value())
            with suppress(ValueError):
                yield unquote(urlsplit(text).password or "")
