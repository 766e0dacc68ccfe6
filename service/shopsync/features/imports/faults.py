"""What can be wrong with a file, and with one row of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from shopsync.core.display import quoted
from shopsync.core.errors import ShopsyncError
from shopsync.formulas.cells import BadRowError

__all__ = ["BadFileError", "BadRowError", "faults_of"]


class BadFileError(ShopsyncError):
    """A whole file can't be used.

    The message usually continues a sentence that starts with the file's name, as in "is larger than max_bytes".
    """

    code = "bad_file"


def listed(names: Sequence[str], most: int = 8) -> str:
    """Lists names from a file in a message: the first few in quotes, and how many more there are."""
    first = ", ".join(map(quoted, names[:most]))
    return first if len(names) <= most else f"{first} and {len(names) - most:,} more"


@contextmanager
def faults_of(subject: str) -> Iterator[None]:
    """Puts `subject`, such as a file's quoted name, before the message of a BadFileError that is raised inside."""
    try:
        yield
    except BadFileError as error:
        error.args = (f"{subject} {error}",)
        raise
