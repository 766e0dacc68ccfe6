"""What can be wrong with a file, and with one row of it."""

import json

from shopsync.display import visible
from shopsync.errors import ShopsyncError

_QUOTED_LENGTH = 60


class BadFileError(ShopsyncError):
    """The message goes on from the file's name."""

    code = "bad_file"


class BadRowError(ShopsyncError):
    code = "bad_row"


def quoted(text: str) -> str:
    """A file's text, fit for a message."""
    shortened = text[:_QUOTED_LENGTH] + "…" * (len(text) > _QUOTED_LENGTH)
    return visible(json.dumps(shortened, ensure_ascii=False))
