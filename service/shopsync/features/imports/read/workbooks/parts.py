"""Reads the XML files that an XLSX or ODS workbook is a zip of, an element at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZipFile

from shopsync.features.imports.faults import BadFileError, faults_of
from shopsync.features.imports.read.archives import open_member, open_zip
from shopsync.features.imports.read.text import open_text
from shopsync.features.imports.read.workbooks.tabs import DAMAGED, MAX_UNPACKED_BYTES, UNPACKS_TO_TOO_MUCH
from shopsync.features.imports.read.xml_items import Element, xml_elements

BLOCK = 2**20


class Parts:
    """The files in a workbook's zip."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {member.filename.replace("\\", "/").casefold(): member for member in archive.infolist()}
        # zipfile never gives more than the size that is stated.
        if sum(member.file_size for member in self._members.values()) > MAX_UNPACKED_BYTES:
            raise BadFileError(UNPACKS_TO_TOO_MUCH)

    def open(self, name: str) -> IO[bytes]:
        if name.casefold() not in self._members:
            raise BadFileError(f"{DAMAGED}: a part of it is missing")
        return open_member(self._archive, self._members[name.casefold()])

    def elements(self, name: str, tags: list[str], until: str | None = None) -> Iterator[tuple[str, Element]]:
        """Yields a part's elements as `part_elements` does, and then checks that the part is whole."""
        with self.open(name) as part:
            yield from part_elements(part, tags, until)
            while part.read(BLOCK):  # the zip's checksum is tested at the part's end
                pass


@contextmanager
def open_parts(file: IO[bytes]) -> Iterator[Parts]:
    with open_zip(file) as archive:
        yield Parts(archive)


def part_elements(part: IO[bytes], tags: list[str], until: str | None = None) -> Iterator[tuple[str, Element]]:
    """Yields each element that has one of the tags, with that tag. It stops where an `until` element ends."""
    with faults_of(f"{DAMAGED}: a part of it"), open_text(part, "utf-8") as stream:
        for tag, element in xml_elements(stream, [*tags, until] if until else tags):
            if tag == until:
                return
            yield tag, element
