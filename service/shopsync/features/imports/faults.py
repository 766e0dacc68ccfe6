"""What can be wrong with a file, and with one row of it."""

import json

from shopsync.core.display import visible
from shopsync.core.errors import ShopsyncError

_QUOTED_LENGTH = 60


class BadFileError(ShopsyncError):
    """A whole file can't be used.

    The message usually continues a sentence that starts with the file's name, as in "is larger than max_bytes".
    """

    code = "bad_file"


class BadRowError(ShopsyncError):
    """One row can't be used. It is rejected with this message, and the other rows are still imported."""

    code = "bad_row"


def quoted(text: str) -> str:
    """Returns text from a file as a message shows it: shortened, in quotes, and with invisible characters escaped."""
    shortened = text[:_QUOTED_LENGTH] + "…" * (len(text) > _QUOTED_LENGTH)
    return visible(json.dumps(shortened, ensure_ascii=False))
