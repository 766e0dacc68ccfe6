"""What can be wrong with a file, and with one row of it."""

from shopsync.core.display import quoted as quoted
from shopsync.core.errors import ShopsyncError


class BadFileError(ShopsyncError):
    """A whole file can't be used.

    The message usually continues a sentence that starts with the file's name, as in "is larger than max_bytes".
    """

    code = "bad_file"


class BadRowError(ShopsyncError):
    """One row can't be used. It is rejected with this message, and the other rows are still imported."""

    code = "bad_row"
