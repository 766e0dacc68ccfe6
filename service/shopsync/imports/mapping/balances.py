"""Stock that a file gives for each warehouse, summed for each product."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from shopsync.imports.faults import BadRowError
from shopsync.imports.mapping.barcodes import gtin_number
from shopsync.imports.mapping.layout import Cells, Header, Mapper
from shopsync.imports.mapping.values import Reader, cell_reader
from shopsync.imports.reading.records import Record
from shopsync.settings.imports import Warehouses


def _plain(code: object) -> str:
    """A spreadsheet makes 1 of 01."""
    return str(code).casefold().lstrip("0")


class Balances:
    def __init__(self, settings: Warehouses, header: Header, figure: Reader) -> None:
        self._codes = None if settings.codes is None else set(map(_plain, settings.codes))
        self._warehouse = cell_reader(header, settings.column)
        self._figure = figure
        self._total: Decimal | None = None

    def total(self, cells: Cells) -> int | None:
        """Of the record that `summed` gave last. None if all of its figures are blank."""
        self._figure(cells)  # so that the file's decimal mark is learnt from it
        return None if self._total is None else int(self._total)

    def summed(self, records: Iterable[Record], mapper: Mapper) -> Iterator[Record]:
        """Each product's first record. A product that is only in other warehouses has none."""
        firsts: dict[object, Record] = {}
        totals: dict[object, Decimal | None] = {}
        # By each code that may be among the cells of a row that can't be read.
        unread: dict[object, int] = {}
        for record in records:
            key: object = object()
            try:
                if not record.fault and mapper.admits(record.cells):
                    identity = mapper.identify(record.cells)
                    key = int(identity.gtins[0]) if identity.gtins else identity.sku.casefold() or key
                    if self._codes is None or _plain(self._warehouse(record.cells)) in self._codes:
                        figure, so_far = self._figure(record.cells), totals.get(key)
                        totals[key] = so_far if figure is None else (so_far or 0) + figure
            except BadRowError as error:
                firsts[key] = record = record._replace(fault=str(error))  # a sum that lacks a part is no figure
            for cell in record.cells if record.fault and not isinstance(key, int | str) else ():
                unread[gtin_number(cell)] = unread[cell.strip('" ').casefold()] = record.line
            firsts.setdefault(key, record)
        for key, record in firsts.items():
            self._total = totals.get(key, Decimal(0))
            yield record._replace(fault=f"its sum may lack line {unread[key]}") if key in unread else record
