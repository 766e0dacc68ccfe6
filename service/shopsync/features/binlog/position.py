"""Names a place in a database server's binary log."""

from msgspec import Struct

from shopsync.core.errors import UnavailableError


class Position(Struct, frozen=True):
    """A place between two transactions in the binary log."""

    file: str
    offset: int
    # When the file was begun, and by which server. A replaced or reset server uses the same file names again.
    # It is empty until the file has been opened.
    origin: str = ""

    def is_beyond(self, other: "Position") -> bool:
        # A file's number gains a digit after 999999.
        return (len(self.file), self.file, self.offset) > (len(other.file), other.file, other.offset)


class LostPositionError(UnavailableError):
    """The log can't be read on from where it was left, so the changes since then are unknown."""
