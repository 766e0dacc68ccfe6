"""What can be wrong with a file, and with one row of it."""

import msgspec

from shopsync.errors import ShopsyncError

_QUOTED_LENGTH = 60


class BadFileError(ShopsyncError):
    """The message goes on from the file's name."""

    code = "bad_file"


class BadRowError(ShopsyncError):
    code = "bad_row"


def quoted(text: str) -> str:
    """As JSON, so that no text from a file can steer a terminal."""
    return msgspec.json.encode(text[:_QUOTED_LENGTH] + "…" * (len(text) > _QUOTED_LENGTH)).decode()
