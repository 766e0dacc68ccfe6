"""The texts of an Excel workbook, which its cells refer to by number."""

import os
from array import array
from tempfile import TemporaryFile

from shopsync.features.imports.faults import BadFileError

MAX_STRINGS = 10_000_000
_BYTES_IN_MEMORY = 4 * 2**20
_BYTES_OF_AN_EMPTY_STRING = 80


class SharedStrings:
    """A list of texts that keeps its first ones in memory, and the others in a temporary file.

    A workbook lists its texts as they first appear, so the ones that many cells share come early.
    """

    def __init__(self) -> None:
        self._first: list[str] = []
        self._room = _BYTES_IN_MEMORY
        self._overflow = TemporaryFile()  # noqa: SIM115 (see `close`)
        # Where each text in the file starts, and where the last one ends.
        self._starts = array("I", [0])

    def close(self) -> None:
        """Deletes the file, and frees the texts at once: a workbook refers to itself, and so lingers in memory."""
        self._overflow.close()
        del self._first[:], self._starts[1:]

    def __len__(self) -> int:
        return len(self._first) + len(self._starts) - 1

    def append(self, text: str) -> None:
        if self._room > 0:
            self._first.append(text)
            self._room -= _BYTES_OF_AN_EMPTY_STRING + 2 * len(text)
        elif len(self) >= MAX_STRINGS:
            raise BadFileError(f"has more than {MAX_STRINGS:,} different texts: save it as CSV")
        else:
            self._starts.append(self._starts[-1] + self._overflow.write(text.encode()))

    def finish(self) -> None:
        """Makes the texts ready to be read."""
        self._overflow.flush()

    def text_at(self, stored: str | int) -> str:
        """Returns the text whose number a cell has. Raises IndexError or ValueError if there is none."""
        index = int(stored)
        if 0 <= index < len(self._first):
            return self._first[index]
        if index < 0:
            raise IndexError(index)
        index -= len(self._first)
        start, end = self._starts[index], self._starts[index + 1]
        return os.pread(self._overflow.fileno(), end - start, start).decode()
