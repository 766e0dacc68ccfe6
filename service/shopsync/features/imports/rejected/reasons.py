"""Finds which of a run's rejections belong to which row of its file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC
from typing import NamedTuple

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.known import layout_of
from shopsync.features.imports.map.layout import Columns, sku_code
from shopsync.features.imports.read.items import ItemColumns, ItemReader, Node, Syntax
from shopsync.features.imports.report import line_and_prefix
from shopsync.formulas.numbers import NumberParser
from shopsync.runs.run import Remark
from shopsync.settings.imports import Import


class _Suspect(NamedTuple):
    """A row that starts on a line with a rejection. It has its product's codes, or why those can't be read."""

    item_number: int
    line: int
    codes: tuple[str, ...] = ()
    fault: str = ""


class Rejections:
    """A run's reasons for rejecting rows."""

    def __init__(self, remarks: Iterable[Remark], settings: Import, layout: Columns) -> None:
        self._by_line = defaultdict[int | None, list[Remark]](list)
        for remark in remarks:
            self._by_line[remark.line].append(remark)
        self._settings = settings
        self._columns = ItemColumns(layout.columns, settings.nested)

    def of_line(self, line: int, tabs: dict[int, str]) -> str:
        """Returns why a table's row was rejected, or "" if it was not. `tabs` names a workbook's sheets."""
        line, prefix = line_and_prefix(line, tabs)
        reasons = (remark.reason for remark in self._by_line.get(line, ()))
        return _joined(reason.removeprefix(prefix) for reason in reasons if reason.startswith(prefix))

    def by_item(self, items: Iterable[tuple[int, Node | BadRowError]], syntax: Syntax) -> dict[int, str]:
        """Returns why items of XML or JSON were rejected, by their number in the file, from 0.

        Many items may stand on one line. Those are told apart by their SKU or GTIN, or else by their fault.
        """
        suspects = list(self._suspects(items, syntax))
        rows_on = Counter(suspect.line for suspect in suspects)
        faults = {suspect.fault for suspect in suspects}
        by_code = defaultdict[tuple[int | None, str], set[str]](set)
        for line, remarks in self._by_line.items():
            for remark in remarks:
                own_fault = remark.reason if remark.reason in faults else ""
                by_code[line, sku_code(remark.gtin or remark.sku) or own_fault].add(remark.reason)
        found = defaultdict[int, list[str]](list)
        for number, line, codes, fault in suspects:
            if rows_on[line] == 1:
                found[number] += (remark.reason for remark in self._by_line[line])
            else:
                for code in codes or [fault]:
                    found[number] += sorted(by_code.get((line, code), ()))
        return {number: _joined(reasons) for number, reasons in found.items() if reasons}

    def _suspects(self, items: Iterable[tuple[int, Node | BadRowError]], syntax: Syntax) -> Iterable[_Suspect]:
        reader, paths = ItemReader(syntax, self._columns), self._columns.paths
        mapper = None
        if self._settings.match:
            # Only codes are read, for which the shop's currency and time zone make no difference.
            notation = Notation(NumberParser(self._settings.decimal_mark, ""), UTC, None, 2)
            mapper = layout_of(self._settings).fit(paths, notation)

        def suspect(number: int, line: int, cells: Sequence[str]) -> _Suspect:
            try:
                identity = mapper and mapper.identify(cells)
            except BadRowError as error:
                return _Suspect(number, line, fault=str(error))
            # A term's code is simply one of its cells.
            codes = [*identity.gtins, identity.sku] if identity else cells
            return _Suspect(number, line, tuple(sku_code(code) for code in codes if code))

        for number, (line, item) in enumerate(items):
            try:
                if isinstance(item, BadRowError):
                    raise item
                for own_line, cells in reader.rows(item):
                    if (own_line or line) in self._by_line:
                        yield suspect(number, own_line or line, [cells.get(cell, "") for cell in range(len(paths))])
            except BadRowError as error:
                if line in self._by_line:
                    yield _Suspect(number, line, fault=str(error))


def _joined(reasons: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(reasons))
