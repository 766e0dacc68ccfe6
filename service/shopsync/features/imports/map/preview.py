"""Maps a file's rows without a shop, to show what an import would make of them."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.known import layout_of
from shopsync.features.imports.map.layout import Fields, Identity
from shopsync.features.imports.map.opening import open_mapped, product_records
from shopsync.features.imports.map.variants.shop import ShopLookup
from shopsync.settings.imports import Import


class MappedRow(NamedTuple):
    """A product or variation as a file gives it. A variation's `identity.parent` is its product's SKU."""

    line: int
    identity: Identity
    # These are all the fields that a new product would get, in the import's first language.
    fields: Fields
    # This says why the row is rejected, if it is.
    fault: str = ""


def mapped_rows(file: IO[bytes], settings: Import, notation: Notation) -> Iterator[MappedRow]:
    """Yields the rows that the import does not ignore, with a product before its variations if it has `variants`.

    It blocks, and raises BadFileError for a file that can't be read. With `variants` it reads the whole file first.
    """
    language = next(iter(settings.languages), "")
    with open_mapped(file, settings, layout_of(settings), notation) as sheet:
        mapper, records = product_records(sheet.records, sheet.mapper, settings, ShopLookup())
        for line, cells, fault in records:
            identity = Identity([], "")
            try:
                if fault:
                    raise BadRowError(fault)
                if mapper.admits(cells):
                    identity = mapper.identify(cells)
                    yield MappedRow(line, identity, mapper.at_creation(cells, language) | mapper.owned(cells, language))
            except BadRowError as error:
                yield MappedRow(line, identity, {}, str(error))
