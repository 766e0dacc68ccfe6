"""Reads the shared texts of an XLS workbook one at a time. xlrd's own reader holds them all in memory, twice over."""

from collections.abc import Iterator

# The table begins with two counts, which some programs get wrong.
_COUNTS_BYTES = 8
# A text's flags: whether it takes two bytes a character, and is followed by a phonetic guide and by runs of fonts.
_IS_WIDE, _HAS_GUIDE, _HAS_RUNS = 1, 4, 8
_BYTES_OF_A_RUN = 4


def strings_in(records: Iterator[bytes]) -> Iterator[str]:
    """Yields the texts of an SST record and of the CONTINUE records after it. Raises EOFError if they are cut."""
    table = _Table(records)
    table.take(_COUNTS_BYTES)
    while table.has_more():
        length, flags = table.number(2), table.number(1)
        runs = table.number(2) if flags & _HAS_RUNS else 0
        guide_bytes = table.number(4) if flags & _HAS_GUIDE else 0
        yield table.text(length, flags)
        table.take(runs * _BYTES_OF_A_RUN + guide_bytes)


class _Table:
    """A position in bytes that run on from one record into the next."""

    def __init__(self, records: Iterator[bytes]) -> None:
        self._records = filter(None, records)
        self._record, self._position = b"", 0

    def has_more(self) -> bool:
        if self._position == len(self._record):
            self._record, self._position = next(self._records, b""), 0
        return bool(self._record)

    def take(self, size: int) -> bytearray:
        taken = bytearray()
        while len(taken) < size:
            if not self.has_more():
                raise EOFError
            taken += self._take_from_record(size - len(taken))
        return taken

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self, length: int, flags: int) -> str:
        """Reads a text's characters. Where they run on into the next record, that begins with their flags again."""
        wide = bytearray()
        while True:
            left = length - len(wide) // 2
            if flags & _IS_WIDE:
                wide += self._take_from_record(2 * left)
            else:
                wide += self._take_from_record(left).decode("latin-1").encode("utf-16-le")
            if len(wide) >= 2 * length:
                return wide.decode("utf-16-le", "ignore")  # Excel may cut a long text within an emoji
            flags = self.number(1)

    def _take_from_record(self, size: int) -> bytes:
        taken = self._record[self._position : self._position + size]
        self._position += len(taken)
        return taken
