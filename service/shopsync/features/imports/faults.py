"""What can be wrong with a file, and with one row of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from shopsync.core.errors import ShopsyncError
from shopsync.formulas.cells import BadRowError

__all__ = ["BadFileError", "BadRowError", "faults_of"]


class BadFileError(ShopsyncError):
    """A whole file can't be used.

    The message usually continues a sentence that starts with the file's name, as in "is larger than max_bytes".
    """

    code = "bad_file"


@contextmanager
def faults_of(subject: str) -> Iterator[None]:
    """Puts `subject`, such as a file's quoted name, before the message of a BadFileError that is raised inside."""
    try:
        yield
    except BadFileError as error:
        raise BadFileError(f"{subject} {error}") from None
