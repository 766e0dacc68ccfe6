"""Opens a file by its layout, and gives one record for each product or variation that it is about."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from typing import IO, NamedTuple

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.configured import ConfiguredLayout, RowMapper
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import Layout, Mapper
from shopsync.features.imports.map.variants.products import GroupProducts
from shopsync.features.imports.map.variants.records import GroupedMapper
from shopsync.features.imports.map.variants.shop import ShopLookup
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import FileRecord, Sheet, checked_records
from shopsync.settings.imports import Import

_ROWS_TO_LEARN_FROM = 500
_CHARACTERS_TO_LEARN_FROM = 4 * 2**20
_LAYOUTS_WITHOUT_CURRENCY = ("shopify", "magento")


class MappedSheet(NamedTuple):
    """An open file, with the mapper that reads its records."""

    sheet: Sheet
    mapper: Mapper
    # These are the first of the records, which have been read ahead.
    first: list[FileRecord]
    records: Iterator[FileRecord]


@contextmanager
def open_mapped(file: IO[bytes], settings: Import, layout: Layout, notation: Notation) -> Iterator[MappedSheet]:
    if settings.format in _LAYOUTS_WITHOUT_CURRENCY and (currency := notation.numbers.currency):
        notation.note(f"the file names no currency, so its prices are taken as {currency}")
    aligned = []
    if isinstance(layout, ConfiguredLayout):
        layout, aligned = layout.with_trees_of(file), layout.aligned
    with open_sheet(file, settings, layout, aligned) as sheet, closing(sheet.records):
        mapper, records = layout.fit(sheet.header, notation), checked_records(sheet)
        first = _first_records(records)
        _learn_decimal_mark(mapper, first)
        yield MappedSheet(sheet, mapper, first, chain(first, records))


def product_records(
    records: Iterable[FileRecord], mapper: Mapper, settings: Import, shop: ShopLookup
) -> tuple[Mapper, Iterable[FileRecord]]:
    """Turns a file's records into one for each product and variation. Returns those, with their mapper."""
    if settings.variants and isinstance(mapper, RowMapper):
        return GroupedMapper(), GroupProducts(mapper, settings, settings.variants, shop).records(records)
    return mapper, mapper.merged(records, shop.id_of)


def _first_records(records: Iterator[FileRecord]) -> list[FileRecord]:
    """Takes the first records, from which the file's decimal mark and the origin of its IDs are learnt.

    They are all in memory at once, so fewer are taken if they are long.
    """
    first, length = [], 0
    for record in islice(records, _ROWS_TO_LEARN_FROM):
        first.append(record)
        length += sum(map(len, record.cells))
        if length > _CHARACTERS_TO_LEARN_FROM:
            break
    return first


def _learn_decimal_mark(mapper: Mapper, records: list[FileRecord]) -> None:
    """Has the mapper parse the first records, so that it knows the decimal mark even for a 1,234 in the first row."""
    for record in records:
        if record.fault:
            continue
        for read in (mapper.owned, mapper.at_creation):
            with suppress(BadRowError):
                read(record.cells, "")
