"""Encrypts the secrets in the `source` of an import that is set up on the dashboard.

The key is made from the admin token, which is not in the store. So a backup of the store gives no supplier's password.
"""

import base64
import hashlib
from functools import lru_cache
from typing import Any

import msgspec
from pydantic import SecretStr

from shopsync.core.errors import SettingsError

Source = dict[str, Any]

_ENCRYPTED = "encrypted"


def without_encrypted(source: Source) -> Source:
    """Returns what can be read of a stored source with no key."""
    return {name: value for name, value in source.items() if name != _ENCRYPTED}


class SourceCipher:
    """Converts between a source and its stored form, in which the password and the address's query are encrypted."""

    def __init__(self, admin_token: SecretStr) -> None:
        self._token = admin_token.get_secret_value()

    def encrypt(self, source: Source) -> Source:
        url, _, query = source.get("url", "").partition("?")
        if not (query or "password" in source):
            return source
        from cryptography.fernet import Fernet  # slow to import

        encrypted = Fernet(_key(self._token)).encrypt(msgspec.json.encode(source)).decode()
        in_the_clear = {name: value for name, value in source.items() if name != "password"}
        return in_the_clear | {"url": url, _ENCRYPTED: encrypted}

    def decrypt(self, stored: Source) -> Source:
        """Returns the whole source. Raises SettingsError if the admin token is missing, or is another one."""
        if _ENCRYPTED not in stored:
            return stored
        if not self._token:
            raise SettingsError("its password or key is encrypted: give this process the service's admin_token")
        from cryptography.fernet import Fernet, InvalidToken  # slow to import

        try:
            return msgspec.json.decode(Fernet(_key(self._token)).decrypt(stored[_ENCRYPTED]), type=Source)
        except InvalidToken:
            raise SettingsError(
                "its password or key was encrypted under another admin token. Edit it, and type its address and any"
                " password again"
            ) from None


@lru_cache(maxsize=4)
def _key(token: str) -> bytes:
    """Makes the key. scrypt is slow on purpose, so that a short token can't be found by trying keys on a backup."""
    return base64.urlsafe_b64encode(hashlib.scrypt(token.encode(), salt=b"shopsync", n=2**14, r=8, p=1, dklen=32))
