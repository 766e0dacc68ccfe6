"""Works out the columns of a table, from an export's `columns` setting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError
from shopsync.formulas.cells import VALUE_SEPARATOR, BadRowError, ExactNumber, as_list, as_text
from shopsync.formulas.formula import Formula
from shopsync.formulas.numbers import NumberParser, rounded
from shopsync.formulas.template import Template
from shopsync.settings import Settings
from shopsync.settings.fields import ValueSpec
from shopsync.sheets.cells import CellType, list_cell, members_of
from shopsync.sheets.fields import (
    DEFAULT_FIELDS,
    FIELDS,
    PRICES,
    Merchandise,
    Read,
    SheetField,
    field_name,
    sheet_field,
)
from shopsync.sheets.stamps import StampedColumn, is_stamps_heading
from shopsync.wordpress.records import Product

Evaluate = Callable[[Product, Merchandise], Any]


class Column(NamedTuple):
    """One column of a table. Its `type` is None if a formula fills it, which gives a text or an `ExactNumber`."""

    stamped: StampedColumn
    type: CellType | None
    read: Read
    is_editable: bool = False


class ColumnPlan:
    """An export's columns, and the test that its rows must pass. A slip in their settings raises SettingsError."""

    def __init__(self, settings: Settings, name: str) -> None:
        export = settings.exports[name]
        self._name = name
        self._changes_prices = export.changes_prices
        self._numbers = NumberParser(".", "")
        self._collection, shown = export.collection, settings.collections[export.collection]
        self._allowed = [*(f"meta:{key}" for key in shown.fields), *(f"taxonomy:{one}" for one in shown.taxonomies)]
        self.columns: list[Column] = []
        self._fields_read: set[str] = set()
        specs = export.columns or {field: ValueSpec(column=field) for field in (*DEFAULT_FIELDS, *self._allowed)}
        for heading, spec in specs.items():
            with self._errors_of(f"columns.{heading}"):
                self.columns.append(self._column(heading, spec))
        self.shows_prices = not self._fields_read.isdisjoint((*PRICES, "price"))
        with self._errors_of("where"):
            self.admits = self._formula("where", export.where) if export.where else None

    @contextmanager
    def _errors_of(self, key: str) -> Iterator[None]:
        try:
            yield
        except SettingsError as error:
            raise SettingsError(f"exports.{self._name}.{key}: {error}") from None

    def _column(self, heading: str, spec: ValueSpec) -> Column:
        if is_stamps_heading(heading):
            raise SettingsError("that heading is kept for the stamps")
        if not spec.column or spec.digits is not None:
            return Column(StampedColumn("", heading, is_derived=True), None, self._worked_out(heading, spec))
        name, field = field_name(spec.column), self._field(spec.column)
        is_repeat = any(column.stamped.field == name for column in self.columns)
        is_derived = is_repeat or (self._changes_prices and name in PRICES)
        stamped = StampedColumn(name, "" if heading == name else heading, is_derived)
        return Column(stamped, field.type, field.read, field.is_editable and not is_derived)

    def _field(self, given: str) -> SheetField:
        name = field_name(given)
        if not (field := sheet_field(name)):
            known = ", ".join(sorted(FIELDS))
            raise SettingsError(
                f"{quoted(name)} is not a field; there are meta:KEY, taxonomy:NAME, attribute:NAME, {known}"
            )
        if name.startswith(("meta:", "taxonomy:")) and name not in self._allowed:
            key = "fields" if name.startswith("meta:") else "taxonomies"
            raise SettingsError(
                f"{name} is private: to make it public, list it in collections.{self._collection}.{key}"
            )
        self._fields_read.add(name)
        return field

    def _worked_out(self, heading: str, spec: ValueSpec) -> Read:
        """Makes the reader of a column that a formula, a template, a constant or a rounded field fills."""
        if spec.template:
            evaluate = self._template(spec.template)
        elif spec.value is None:
            evaluate = self._formula(heading, spec.formula or f"{{{spec.column}}}")
        else:
            evaluate = lambda product, item: spec.value  # noqa: E731

        def read(product: Product, item: Merchandise) -> str:
            value = evaluate(product, item)
            if spec.digits is not None and value != "":
                return ExactNumber(f"{rounded(Decimal(self._numbers.plain(as_text(value))), spec.digits):f}")
            text = as_text(int(value) if isinstance(value, bool) else value)
            return list_cell(text.split(VALUE_SEPARATOR)) if VALUE_SEPARATOR in text else text

        return read

    def _template(self, text: str) -> Evaluate:
        template = Template(text)
        readers = [self._field(name).read for name in template.columns]
        if not readers:
            return lambda product, item: text
        return lambda product, item: str(template.fill([read(product, item) for read in readers]))

    def _formula(self, label: str, text: str) -> Evaluate:
        formula = Formula(text)
        fields, evaluate = list(map(self._field, formula.columns)), formula.evaluator(self._numbers)

        def result(product: Product, item: Merchandise) -> Any:
            try:
                return evaluate(_operands(fields, product, item))
            except BadRowError as error:
                raise BadRowError(f"{label}: {error}") from None

        return result


def _operands(fields: Sequence[SheetField], product: Product, item: Merchandise) -> list[str]:
    """Returns the fields' values as a formula takes them: a number is exact, and a list has its members apart."""
    operands = []
    for field in fields:
        text = field.read(product, item)
        if text and field.type is CellType.NUMBER:
            text = ExactNumber(text)
        elif text and field.type in (CellType.SET, CellType.LIST):
            text = as_list(members_of(text))
        operands.append(text)
    return operands
