"""Takes a workbook's records out of the container in which Office 2003 keeps its documents."""

import shutil
from io import SEEK_END, StringIO
from typing import IO, Any

from xlrd.compdoc import SIGNATURE, CompDoc

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.signatures import HAS_A_PASSWORD

_HEADER_BYTES = 512
# Other documents come in the same container. These are the names of their contents.
_OTHER_DOCUMENTS = {
    "encryptedpackage": HAS_A_PASSWORD,
    "worddocument": "is a Word document",
    "powerpoint document": "is a PowerPoint presentation",
    "__properties_version1.0": "is an Outlook message: save its attachment",
}


class FileBytes:
    """A file that can be sliced as bytes can. That is all xlrd does with its input, so it need not be in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._length = file.seek(0, SEEK_END)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(self._length)
        self._file.seek(start)
        return self._file.read(max(stop - start, 0))


def copy_records(file: IO[bytes], into: IO[bytes]) -> None:
    """Copies a workbook's records in one piece. xlrd would join their sectors in memory. Raises EOFError if cut."""
    content = FileBytes(file)
    if content[: len(SIGNATURE)] != SIGNATURE:
        file.seek(0)
        shutil.copyfileobj(file, into)
        return
    container = CompDoc(content, logfile=StringIO())
    entry = _workbook_in(container)
    if entry.tot_size > len(content):
        raise EOFError
    if entry.tot_size < container.min_size_std_stream:  # a small one is kept in another way
        into.write(container.get_named_stream(entry.name))
        return
    sector = entry.first_SID
    while (left := entry.tot_size - into.tell()) > 0:
        start, size = _HEADER_BYTES + sector * container.sec_size, min(left, container.sec_size)
        if sector < 0 or into.write(content[start : start + size]) < size:
            raise EOFError
        sector = container.SAT[sector]


def _workbook_in(container: Any) -> Any:
    entries = {
        container.dirlist[index].name.casefold(): container.dirlist[index] for index in container.dirlist[0].children
    }
    if entry := entries.get("workbook") or entries.get("book"):
        return entry
    faults = (fault for name, fault in _OTHER_DOCUMENTS.items() if name in entries)
    raise BadFileError(next(faults, "is an Office file, but no workbook"))
