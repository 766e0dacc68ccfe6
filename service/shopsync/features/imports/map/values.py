"""Reads one product field from a row.

The text comes from a column, template or formula. It is translated by the field's `table` setting, if there is one, and
then converted to the field's type.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, BadRowError, listed
from shopsync.features.imports.map.kinds import Notation, converter
from shopsync.features.imports.map.layout import AttributeCell, Cells, Fields, Header
from shopsync.features.imports.read.records import UNCALCULATED, WHY_UNCALCULATED, members_of
from shopsync.formulas.cells import VALUE_SEPARATOR, as_text
from shopsync.formulas.formula import Formula
from shopsync.formulas.patterns import TooSlowError
from shopsync.formulas.template import Template
from shopsync.settings.fields import SHIPPING_CLASS, FieldKind, ValueSpec, kind_of

MAX_MEMBERS = 500
_LONGEST_CACHED = 1000
_LONGEST_CACHED_NUMBER = 40
_SPREADSHEET_ERROR = re.compile(r"#(N/A|N/D!?|(DIV/0|VALUE|REF|NUM|NULL|ARG|ADR)!|NAME\?)")
# This matches a whole number with zero decimals, as in a VAT rate of 23,00, or WooCommerce's '-1. Three zeros could be
# thousands.
_NO_CENTS = re.compile(r"^'?(-?\d+)(?:[.,]00?)?$")
_LISTS = (FieldKind.TERMS, FieldKind.ATTRIBUTE, FieldKind.IMAGES, FieldKind.ALT_TEXTS, FieldKind.LINKS)
_NUMBERS = (FieldKind.PRICE, FieldKind.QUANTITY, FieldKind.MEASURE, FieldKind.START, FieldKind.END)
_CLEARED: dict[FieldKind, Any] = {
    FieldKind.SWITCH: False,
    **dict.fromkeys((FieldKind.COUNT, FieldKind.QUANTITY, FieldKind.START, FieldKind.END), 0),
}
_SPLIT_AT_COMMAS = ("taxonomy:product_tag", "images", "upsell_ids", "cross_sell_ids", "grouped_products")

# A function that reads one field from a row's cells. It returns None to leave the field alone.
Reader = Callable[[Cells], Any]


def read_fields(readers: Mapping[str, Reader], cells: Cells) -> Fields:
    """Reads each field from a row's cells. A field whose reader returns None, as for a blank cell, is left out."""
    return {field: value for field, read in readers.items() if (value := read(cells)) is not None}


def columns_of(spec: ValueSpec) -> list[str]:
    if spec.formula:
        return Formula(spec.formula).columns
    return [spec.column] if spec.column else Template(spec.template or "").columns


def cell_reader(header: Header, column: str) -> Callable[[Cells], str]:
    """Makes the reader of one column's text, stripped. A column that the file lacks is always blank."""
    if not (positions := header.positions_of(column)):
        return lambda cells: ""
    if len(positions) > 1:
        return lambda cells: VALUE_SEPARATOR.join(cells[position].strip() for position in positions)
    position = positions[0]

    def read(cells: Cells) -> str:
        cell = cells[position]
        if cell is UNCALCULATED:
            raise BadRowError(WHY_UNCALCULATED)
        # Stripping would make plain text of an exact number.
        return cell if len(stripped := cell.strip()) == len(cell) else stripped

    return read


def formula_reader(text: str, header: Header, notation: Notation) -> Reader:
    formula = Formula(text)
    evaluate = formula.evaluator(notation.numbers, [cell_reader(header, column) for column in formula.columns])

    def work_out(cells: Cells) -> Any:
        try:
            return evaluate(cells)
        except TooSlowError as error:
            raise BadFileError(f"can't be read in time: {error}") from None

    return work_out


def text_reader(spec: ValueSpec, header: Header, notation: Notation) -> Callable[[Cells], str]:
    """Makes the reader of a field's raw text: from its column, formula, template or constant."""
    if spec.column:
        return cell_reader(header, spec.column)
    if spec.formula:
        evaluate = formula_reader(spec.formula, header, notation)
        return lambda cells: as_text(evaluate(cells))
    readers = [cell_reader(header, column) for column in columns_of(spec)]
    if not readers:
        constant = as_text(spec.template if spec.value is None else spec.value)
        return lambda cells: constant
    fill = Template(spec.template or "").fill
    return lambda cells: fill([read(cells) for read in readers])


def field_reader(
    field: str,
    spec: ValueSpec,
    header: Header,
    notation: Notation,
    convert: Callable[[str], Any] | None = None,
    *,
    keeps_repeats: bool = False,
    keeps_blanks: bool = False,
) -> Reader:
    """Makes the reader of a field's value: it reads the text, looks it up in any `table`, and converts it.

    `convert` replaces the usual conversion for the field's type. With `keeps_repeats`, a list keeps its duplicates.
    With `keeps_blanks`, it keeps those and its blank members, so that each member has the position that the file gives.
    """
    kind, read_text = kind_of(field), text_reader(spec, header, notation)
    convert = convert or converter(field, spec, notation)
    look_up = _table_lookup(spec)
    default = "" if spec.default is None else as_text(spec.default)
    label = spec.column or field
    separator = spec.split or ("," if field in _SPLIT_AT_COMMAS else VALUE_SEPARATOR)
    # A backslash keeps a separator in a name, as in WooCommerce's export.
    splitter = re.compile(rf"{VALUE_SEPARATOR}|(?<!\\){re.escape(separator)}")
    address_splitter = _address_splitter(separator)

    def one(text: str) -> Any:
        if VALUE_SEPARATOR in text and kind is not FieldKind.BARCODE:
            if len(texts := set(text.split(VALUE_SEPARATOR))) > 1:
                raise BadRowError("the item has several, which differ")
            text = texts.pop()
        if text := (look_up(text) if look_up and text else text) or default:
            return convert(text)
        return _CLEARED.get(kind, "") if spec.clears else None

    def read_list(text: str) -> Any:
        has_addresses = kind is FieldKind.IMAGES and "://" in text
        members = (address_splitter if has_addresses else splitter).split(text, maxsplit=MAX_MEMBERS)
        members = [member.strip().replace(f"\\{separator}", separator) for member in members]
        if len(members) > MAX_MEMBERS:
            raise BadRowError(f"it has more than {MAX_MEMBERS} values")
        members = [look_up(member) if look_up and member else member for member in members]
        if spec.base_url is not None:
            members = [member and _whole_address(member, spec.base_url, notation) for member in members]
        if keeps_blanks:
            return [convert(member or default) if member or default else "" for member in members]
        members = list(filter(None, members if kind is FieldKind.IMAGES or keeps_repeats else dict.fromkeys(members)))
        found = [convert(member) for member in members or filter(None, [default])]
        if len(found) > 1 and field == SHIPPING_CLASS:
            raise BadRowError("a product can have only one shipping class")
        if not (found or spec.clears):
            return None
        return AttributeCell(found, not spec.local, spec.visible) if kind is FieldKind.ATTRIBUTE else found

    read_known_list = lru_cache(maxsize=2048)(read_list)

    def many(text: str) -> Any:
        return read_known_list(text) if len(text) <= _LONGEST_CACHED else read_list(text)

    read_known_number = notation.numbers.cached(one)

    def number(text: str) -> Any:
        return read_known_number(text) if len(text) <= _LONGEST_CACHED_NUMBER else one(text)

    interpret = many if kind in _LISTS else number if kind in _NUMBERS else one
    ignores_blanks = not (default or spec.clears)

    def read(cells: Cells) -> Any:
        try:
            text = read_text(cells)
            if keeps_blanks:
                text = VALUE_SEPARATOR.join(members_of(text))
            if text[:1] == "#" and _SPREADSHEET_ERROR.fullmatch(text):
                raise BadRowError(f"its cell shows the spreadsheet's error {text}")
            return None if not text and ignores_blanks else interpret(text)
        except BadRowError as error:
            raise BadRowError(f"{label}: {error}") from None

    return read


def _whole_address(address: str, base_url: str, notation: Notation) -> str:
    """Puts `base_url` before an image's path. With a blank one the image is left out."""
    if "://" in address:
        return address
    if address.startswith("//"):
        return f"https:{address}"
    if not base_url:
        notation.note("images that have only a path are left out: set base_url on the field images")
    return base_url and f"{base_url.rstrip('/')}/{address.lstrip('/')}"


def _address_splitter(separator: str) -> re.Pattern[str]:
    """Makes the pattern that splits a list of web addresses.

    An address may contain the separator, as in `w_800,h_600`. So the pattern matches a separator only before a space,
    the next address, or the end of the text.
    """
    escaped = re.escape(separator)
    next_member = rf"\s|{VALUE_SEPARATOR}|$|[a-z]{{0,10}}:?//|www\."
    return re.compile(rf"{VALUE_SEPARATOR}|(?<!\\){escaped}(?=(?:{escaped}){{0,50}}(?:{next_member}))", re.IGNORECASE)


def _table_lookup(spec: ValueSpec) -> Callable[[str], str] | None:
    """Makes the function that replaces a text by its entry in the field's `table`, or None if there is no table."""
    if spec.table is None:
        return None
    table = {key.strip().casefold(): as_text(value) for key, value in spec.table.items()}
    known = listed(list(spec.table)) or "nothing"

    def look_up(text: str) -> str:
        if (found := table.get(text.casefold(), table.get(_NO_CENTS.sub(r"\1", text)))) is not None:
            return found
        if spec.otherwise == "reject":
            raise BadRowError(f"{quoted(text)} is not in its table, which has {known}")
        return text if spec.otherwise == "keep" else ""

    return look_up
