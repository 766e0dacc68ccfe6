"""Stock that a file gives for each warehouse, summed for each product."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from shopsync.imports.faults import BadRowError
from shopsync.imports.mapping.barcodes import gtin_number
from shopsync.imports.mapping.layout import Cells, Header, Mapper, Offer
from shopsync.imports.mapping.values import Reader, cell_reader
from shopsync.imports.reading.records import Record
from shopsync.settings.imports import Warehouses


@dataclass(slots=True)
class _Balance:
    """One product's rows."""

    first: Record
    # Whether it has a row in a warehouse that counts. Its rows in other warehouses then say nothing about it.
    is_counted: bool = False
    total: Decimal | None = None
    # Rows that differ from the first in more than their warehouse and their figure, by the cells that differ.
    others: dict[tuple[str, ...], Record] = field(default_factory=dict)


def _plain(code: object) -> str:
    """A spreadsheet makes 1 of 01."""
    return str(code).casefold().lstrip("0")


class Balances:
    def __init__(self, settings: Warehouses, header: Header, figure: Reader, other_columns: Iterable[str]) -> None:
        """`other_columns` are those that fields other than the stock are read from."""
        self._codes = None if settings.codes is None else set(map(_plain, settings.codes))
        self._warehouse = cell_reader(header, settings.column)
        self._figure = figure
        self._other_cells = [cell_reader(header, column) for column in other_columns]
        # Of the record that `summed` gave last.
        self._current: _Balance | None = None

    def total(self, cells: Cells) -> int | None:
        """The current product's stock. None if all of its figures are blank."""
        self._figure(cells)  # so that the file's decimal mark is learnt from it
        if not self._current:
            return None
        total = self._current.total if self._current.is_counted else 0
        return None if total is None else int(total)

    def agreed(self, name: str, read: Reader, *, is_number: bool) -> Reader:
        """A reader of the value that all of the current product's rows give. A blank contradicts nothing."""

        def read_all(cells: Cells) -> Any:
            value = read(cells)
            if not self._current:
                return value
            line = self._current.first.line
            for record in self._current.others.values():
                try:
                    other = read(record.cells)
                except BadRowError as error:
                    raise BadRowError(f"on line {record.line}, {error}") from None
                if value is None:
                    value, line = other, record.line
                elif other is not None and _meaning(other, is_number) != _meaning(value, is_number):
                    raise BadRowError(f"lines {line} and {record.line} are summed, but disagree on {name}")
            return value

        return read_all

    def summed(self, records: Iterable[Record], mapper: Mapper) -> Iterator[Record]:
        """One record for each product."""
        balances: dict[object, _Balance] = {}
        # By each code that may be among the cells of a row that can't be read.
        unread: dict[object, int] = {}
        for record in records:
            key: object = object()
            try:
                if not record.fault and mapper.admits(record.cells):
                    identity = mapper.identify(record.cells)
                    key = int(identity.gtins[0]) if identity.gtins else identity.sku.casefold() or key
                    self._add(balances.setdefault(key, _Balance(record)), record)
            except BadRowError as error:
                # A sum that lacks a part is no figure.
                record = record._replace(fault=str(error))
                balances[key] = _Balance(record, is_counted=True)
            if record.fault and not isinstance(key, int | str):
                for cell in record.cells:
                    unread[gtin_number(cell)] = unread[cell.strip('" ').casefold()] = record.line
            if key not in balances:
                balances[key] = _Balance(record)
        for key, self._current in balances.items():
            record = self._current.first
            yield record._replace(fault=f"its sum may lack line {unread[key]}") if key in unread else record

    def _add(self, balance: _Balance, record: Record) -> None:
        if self._codes is None or _plain(self._warehouse(record.cells)) in self._codes:
            if not balance.is_counted:
                balance.first, balance.others, balance.is_counted = record, {}, True
            if (figure := self._figure(record.cells)) is not None:
                balance.total = (balance.total or 0) + figure
        elif balance.is_counted:
            return
        if record is not balance.first and (cells := self._rest_of(record)) != self._rest_of(balance.first):
            balance.others.setdefault(cells, record)

    def _rest_of(self, record: Record) -> tuple[str, ...]:
        return tuple(read(record.cells) for read in self._other_cells)


def _meaning(value: Any, is_number: bool) -> Any:
    """By which 10 and 10.00 are the same price."""
    if isinstance(value, Offer):
        return _meaning(value.price, True), _meaning(value.prior_price, True), value.starts, value.ends, value.badge
    return Decimal(value) if is_number and value else value
