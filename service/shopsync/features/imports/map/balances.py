"""Sums the stock of each product, in a file that has a row for each product and warehouse.

A warehouse counts if the import's `warehouses.codes` lists it, or if that setting is not given.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.barcodes import gtin_number
from shopsync.features.imports.map.layout import Cells, Code, FindProduct, Header, Identity, Mapper, Offer
from shopsync.features.imports.map.values import Reader, cell_reader
from shopsync.features.imports.read.records import FileRecord, line_name
from shopsync.settings.import_mapping import Warehouses
from shopsync.wordpress.quantities import plain_quantity


@dataclass(slots=True)
class _Balance:
    """One product's rows, and the sum of their stock figures."""

    first: FileRecord
    identity: Identity | None
    # The product's GTIN as a number, then its SKU, as far as it has them.
    codes: tuple[Code, ...]
    # Whether the product has a row in a warehouse that counts. Its rows in other warehouses are then ignored.
    is_counted: bool = False
    total: Decimal | None = None
    # Rows that differ from the first in more than their warehouse and their figure, by the cells that differ.
    others: dict[tuple[str, ...], FileRecord] = field(default_factory=dict)
    # Whether it has been added to another balance of the same product.
    is_joined: bool = False


def _warehouse_key(code: object) -> str:
    """Normalises a warehouse's code for comparison. It drops leading zeros, since a spreadsheet turns 01 into 1."""
    return str(code).casefold().lstrip("0")


class Balances:
    """Merges a file's rows into one record for each product, and gives that product's total stock.

    With 3 units in warehouse A, 4 in B and 9 in C, and only A and B counted, the stock is 7. The current product is the
    one whose record `summed` yielded last.
    """

    def __init__(self, settings: Warehouses, header: Header, figure: Reader, other_columns: Iterable[str]) -> None:
        """`figure` reads a row's stock. `other_columns` names the columns that all other fields are read from."""
        self._codes = None if settings.codes is None else set(map(_warehouse_key, settings.codes))
        self._warehouse = cell_reader(header, settings.column)
        self._figure = figure
        self._other_cells = [cell_reader(header, column) for column in other_columns]
        # The balance of the record that `summed` yielded last.
        self._current: _Balance | None = None

    def total(self, cells: Cells) -> float | None:
        """The current product's stock: 0 if no counted warehouse lists it, and None if its figures are blank."""
        self._figure(cells)  # so that the file's decimal mark is learnt from it
        if not self._current:
            return None
        total = self._current.total if self._current.is_counted else 0
        return None if total is None else plain_quantity(total)

    def agreed(self, name: str, read: Reader, *, is_number: bool) -> Reader:
        """Wraps a field's reader so that it raises if one product's rows give different values. Blanks are ignored."""

        def read_all(cells: Cells) -> Any:
            value = read(cells)
            if not self._current:
                return value
            line = self._current.first.line
            for record in self._current.others.values():
                try:
                    other = read(record.cells)
                except BadRowError as error:
                    raise BadRowError(f"on {line_name(record.line)}, {error}") from None
                if value is None:
                    value, line = other, record.line
                elif other is not None and _comparable(other, is_number) != _comparable(value, is_number):
                    raise BadRowError(
                        f"{line_name(line)} and {line_name(record.line)} are summed, but disagree on {name}"
                    )
            return value

        return read_all

    def summed(self, records: Iterable[FileRecord], mapper: Mapper, find_product: FindProduct) -> Iterator[FileRecord]:
        """Reads all records, and yields one per product. `total` and `agreed` apply to the product last yielded."""
        # The balances are keyed by their rows' codes. A row that has none stands alone.
        balances: dict[object, _Balance] = {}
        # The line of a row that can't be used, by each code that may be among its cells.
        unread: dict[object, int] = {}
        for record in records:
            identity = None
            try:
                if not record.fault and mapper.admits(record.cells):
                    identity = mapper.identify(record.cells)
                    balance = self._balance_of(record, identity)
            except BadRowError as error:
                record = record._replace(fault=str(error))
            if record.fault or not identity:
                # A sum that lacks one of its rows would be wrong.
                balance = _Balance(record, identity, identity.codes if identity else (), is_counted=True)
            if record.fault and not balance.codes:
                for cell in record.cells:
                    unread[gtin_number(cell)] = unread[cell.strip('" ').casefold()] = record.line
            if (known := balances.setdefault(balance.codes or object(), balance)) is not balance:
                self._add(known, balance)
        self._join_by_product(balances.values(), find_product, unread)
        for self._current in filter(lambda balance: not balance.is_joined, balances.values()):
            record = self._current.first
            lines = [unread[code] for code in self._current.codes if code in unread]
            yield record._replace(fault=f"its sum may lack {line_name(lines[0])}") if lines else record

    def _balance_of(self, record: FileRecord, identity: Identity) -> _Balance:
        is_counted = self._codes is None or _warehouse_key(self._warehouse(record.cells)) in self._codes
        total = self._figure(record.cells) if is_counted else None
        return _Balance(record, identity, identity.codes, is_counted, total)

    def _join_by_product(
        self, balances: Iterable[_Balance], find_product: FindProduct, unread: dict[object, int]
    ) -> None:
        """Adds up rows that identify one product differently, as when only one warehouse's row has the barcode."""
        found = []
        for balance in balances:
            if not (balance.identity and balance.codes):
                continue
            try:
                found.append((find_product(balance.identity), balance))
            except BadRowError:
                # It is rejected for that later. Its figure may belong to any product that one of its codes names.
                if balance.is_counted:
                    unread |= dict.fromkeys(balance.codes, balance.first.line)
                balance.codes = ()
        by_product: dict[int, _Balance] = {}
        by_code: dict[Code, _Balance] = {}
        # Those that say the most about their product come first, so that the others find them.
        for product, balance in sorted(found, key=lambda one: (not one[0], -len(one[1].codes))):
            head = by_product.setdefault(product, balance) if product else by_code.get(balance.codes[0], balance)
            for code in balance.codes:
                by_code.setdefault(code, head)
            if head is not balance:
                self._add(head, balance)
                head.codes += balance.codes
                balance.is_joined = True

    def _add(self, balance: _Balance, part: _Balance) -> None:
        """Adds `part` to `balance`. A faulty row invalidates the sum. Counted warehouses replace uncounted ones."""
        if balance.first.fault or (balance.is_counted and not part.is_counted):
            return
        if part.first.fault or (part.is_counted and not balance.is_counted):
            balance.first, balance.others, balance.is_counted = part.first, {}, True
        if part.total is not None:
            balance.total = (balance.total or 0) + part.total
        for record in (part.first, *part.others.values()):
            if (cells := self._rest_of(record)) != self._rest_of(balance.first):
                balance.others.setdefault(cells, record)

    def _rest_of(self, record: FileRecord) -> tuple[str, ...]:
        """A record's cells in the columns on which a product's rows must agree."""
        return tuple(read(record.cells) for read in self._other_cells)


def _comparable(value: Any, is_number: bool) -> Any:
    """Converts a value to a form for comparison, in which 10 and 10.00 are the same price."""
    if isinstance(value, Offer):
        return value._replace(price=_comparable(value.price, True), prior_price=_comparable(value.prior_price, True))
    return Decimal(value) if is_number and value else value
