"""Unpacks gzip and zip files into a temporary file, up to a limit on size."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, listed
from shopsync.features.imports.read.records import Format
from shopsync.features.imports.read.signatures import HAS_A_PASSWORD

# A zip's list of files is read whole. This much holds about 80,000 names.
MAX_DIRECTORY_BYTES = 8 * 2**20
_BLOCK = 2**20
_DATA_SUFFIXES = {".csv", ".tsv", ".xml", ".yml", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods"}
# Files with these endings count only if there is none with one of the above.
_OTHER_SUFFIXES = {".txt", ".tab", ".dat", ".gz", ".zip", ""}
_NOTES = ("readme", "read me", "read_me", "license", "licence", "changelog", "manifest")
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"
_DOCUMENTS = {
    "xl/workbook.bin": "an .xlsb workbook: save it as .xlsx or CSV",
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers or Pages document: export it as .xlsx or CSV",
}


class _SmallReads:
    """A file that refuses a large read. zipfile makes one only for the list of files, and has no limit of its own."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if size > MAX_DIRECTORY_BYTES:
            raise BadFileError(f"is a zip whose list of files takes more than {MAX_DIRECTORY_BYTES // 2**20} MiB")
        return self._file.read(size)


@contextmanager
def open_zip(file: IO[bytes]) -> Iterator[ZipFile]:
    """Opens a zip, which may be a workbook. Damage that shows while it is read raises BadFileError."""
    try:
        archive = ZipFile(cast(IO[bytes], _SmallReads(file)))
    except (BadZipFile, ValueError, NotImplementedError):
        raise BadFileError("is cut short or damaged: it is not a whole zip or workbook") from None
    try:
        with archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise BadFileError("is a damaged zip or workbook") from None


def open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise BadFileError("is a zip with a password: unpack it, or ask for one without")
    # zipfile unpacks bzip2 and LZMA with no limit on memory.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadFileError("is a zip that is packed by another method than Deflate: unpack it, or pack it again")
    if member.header_offset < 0:
        raise BadZipFile
    return archive.open(member)


def workbook_format(file: IO[bytes]) -> Format | None:
    """Tells which workbook a zip is, or returns None for a plain zip. Raises BadFileError for other documents."""
    with open_zip(file) as archive:
        return _format_of(archive)


def _format_of(archive: ZipFile) -> Format | None:
    names = {name.replace("\\", "/") for name in archive.namelist()}
    if "xl/workbook.xml" in names:
        return "xlsx"
    if {"mimetype", "encrypted-package"} <= names:
        raise BadFileError(HAS_A_PASSWORD)
    if {"mimetype", "content.xml"} <= names:
        with open_member(archive, archive.getinfo("mimetype")) as mimetype:
            if mimetype.read(len(_ODS)) == _ODS:
                return "ods"
        raise BadFileError("is an OpenDocument file, but no spreadsheet")
    for name, document in _DOCUMENTS.items():
        if name in names:
            raise BadFileError(f"is {document}")
    return None


def _choose_member(archive: ZipFile, pattern: str | None) -> ZipInfo:
    files = [member for member in archive.infolist() if _is_visible(member)]
    if pattern:
        chosen = [member for member in files if _matches(member, pattern)]
    elif len(files) == 1:
        chosen = files
    else:
        chosen = _ending_in(files, _DATA_SUFFIXES) or _ending_in(files, _OTHER_SUFFIXES)
    if len(chosen) > 1:
        raise BadFileError(f"is a zip of several files, {_listed(chosen)}: name one in `member`")
    if not files:
        raise BadFileError("is an empty zip")
    if not chosen:
        wanted = quoted(pattern) if pattern else "CSV, workbook, XML or JSON"
        raise BadFileError(f"is a zip with no {wanted}; it has {_listed(files)}")
    return chosen[0]


def _path(member: ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/").casefold())


def _is_visible(member: ZipInfo) -> bool:
    """Whether a member is a file, and not one that macOS or Office leaves beside the real ones."""
    is_hidden = any(part.startswith((".", "__macosx", "~$")) for part in _path(member).parts if part != "..")
    return not (is_hidden or member.filename.endswith(("/", "\\")))


def _matches(member: ZipInfo, pattern: str) -> bool:
    names = str(_path(member)), _path(member).name
    return any(name == pattern.casefold() or fnmatchcase(name, pattern.casefold()) for name in names)


def _ending_in(files: list[ZipInfo], suffixes: set[str]) -> list[ZipInfo]:
    return [one for one in files if _path(one).suffix in suffixes and not _path(one).name.startswith(_NOTES)]


def _listed(files: list[ZipInfo]) -> str:
    return listed([member.filename for member in files])


def unzip(file: IO[bytes], pattern: str | None, into: IO[bytes], max_bytes: int) -> str:
    """Unpacks the file in a zip that matches `pattern`, or else the one with data. Returns its name."""
    with open_zip(file) as archive:
        member = _choose_member(archive, pattern)
        with open_member(archive, member) as packed:
            _copy(packed, into, max_bytes)
        return member.filename


def gunzip(file: IO[bytes], into: IO[bytes], max_bytes: int) -> None:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as packed:
            _copy(cast(IO[bytes], packed), into, max_bytes)
    except EOFError:
        raise BadFileError("is cut short: it is not a whole gzip file") from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadFileError("is a damaged gzip file") from None


def _copy(packed: IO[bytes], into: IO[bytes], max_bytes: int) -> None:
    while block := packed.read(_BLOCK):
        if into.tell() + len(block) > max_bytes:
            raise BadFileError(f"unpacks to more than max_bytes, which is {max_bytes:,}")
        into.write(block)
