"""Reads the attributes that a file's own cells name, as in `"attribute:{Option name}"` or in `color=Red,size=S`."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import LONGEST_TERM, Notation, local_option, term_name
from shopsync.features.imports.map.layout import AttributeCell, Cells, Header
from shopsync.features.imports.map.values import MAX_MEMBERS, Reader, columns_of, field_reader, text_reader
from shopsync.features.imports.read.records import folded, members_of
from shopsync.formulas.cells import VALUE_SEPARATOR
from shopsync.formulas.template import Template
from shopsync.settings.fields import ATTRIBUTE, ValueSpec, is_named_by_data

_LONGEST_CACHED = 200

# This yields the attributes in a row, each as its label and the cells that its options are read from.
_Labelled = Callable[[Cells], Iterator[tuple[str, tuple[str, ...]]]]


@lru_cache(maxsize=4096)
def _spelling_key(field: str) -> str:
    """WooCommerce keeps a product's attributes by their slugs, so `Weight, kg` and `weight kg` are one."""
    return "-".join(re.findall(r"\w+", field.casefold()))


class NamedAttributes(dict[str, AttributeCell]):
    """The attributes that are found in one row, by their fields' names."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def add(self, field: str, cell: AttributeCell) -> str:
        """Adds an attribute, or its options if the row has it already in any spelling. Returns its field's name."""
        field = self._spellings.setdefault(_spelling_key(field), field)
        if known := self.get(field):
            names = list(dict.fromkeys([*known.names, *cell.names]))
            cell = known._replace(names=names, is_global=known.is_global and cell.is_global)
        self[field] = cell
        return field

    def add_field(self, field: str, value: "AttributeCell | NamedAttributes") -> list[str]:
        """Adds what the reader of one mapped field has found. Returns the names of the attributes' fields."""
        if isinstance(value, NamedAttributes):
            return [self.add(name, cell) for name, cell in value.items()]
        return [self.add(field, value)]


def label_columns(field: str) -> list[str]:
    """Lists the columns that name the attribute in a field or setting such as `attribute:{Name}`."""
    return Template(field.partition(ATTRIBUTE)[2]).columns


def named_attributes_reader(field: str, spec: ValueSpec, header: Header, notation: Notation) -> Reader:
    """Makes the reader of a field whose attributes the data names."""
    assert is_named_by_data(field)
    if separator := spec.pairs:
        read_text = text_reader(spec, header, notation)
        of_one_pair = spec.model_copy(update={"column": field, "template": None, "formula": None, "value": None})

        def pairs(cells: Cells) -> Iterator[tuple[str, tuple[str, ...]]]:
            return ((label, (value,)) for label, value in pairs_in(read_text(cells), separator))

        return _reader(spec, pairs, field_reader(field, of_one_pair, Header([field]), notation, local_option))
    columns = list(dict.fromkeys([*label_columns(field), *columns_of(spec)]))
    positions, own_header = list(map(header.position_of, columns)), Header(columns)
    read_label = text_reader(ValueSpec(template=field.removeprefix(ATTRIBUTE)), own_header, notation)

    def repeats(cells: Cells) -> Iterator[tuple[str, tuple[str, ...]]]:
        own = ["" if position is None else cells[position] for position in positions]
        return ((read_label(one), one) for one in _side_by_side(own, field) if any(one))

    return _reader(spec, repeats, field_reader(field, spec, own_header, notation, local_option))


def _reader(spec: ValueSpec, labelled: _Labelled, read_options: Reader) -> Reader:
    skipped = set(map(folded, spec.skip))

    def attribute(label: str, source: tuple[str, ...]) -> tuple[str, AttributeCell] | None:
        if folded(label) in skipped or not (cell := read_options(source)) or not cell.names:
            return None
        if not label:
            raise BadRowError(f"{quoted(cell.names[0])} is the option of an attribute that has no name")
        if max(map(len, cell.names)) > LONGEST_TERM:  # It can still be the product's own attribute.
            cell = cell._replace(is_global=False)
        return ATTRIBUTE + term_name(label), cell

    known_attribute = lru_cache(maxsize=4096)(attribute)

    def read(cells: Cells) -> NamedAttributes | None:
        found = NamedAttributes()
        for number, (label, source) in enumerate(labelled(cells)):
            if number == MAX_MEMBERS:
                raise BadRowError(f"it has more than {MAX_MEMBERS} attributes")
            is_short = len(label) + sum(map(len, source)) <= _LONGEST_CACHED
            if one := (known_attribute if is_short else attribute)(label, source):
                found.add(*one)
        return found or None

    return read


def _side_by_side(cells: list[str], field: str) -> Iterator[tuple[str, ...]]:
    """Yields the cells' values for each repeat of an element. A cell with one value, or none, gives it to all."""
    lists = [members_of(cell) or [""] for cell in cells]
    count = max(map(len, lists))
    if any(len(values) not in (1, count) for values in lists):
        raise BadRowError(f"{field}: its names and values do not go in pairs")
    return zip(*(values * (count // len(values)) for values in lists), strict=True)


@lru_cache(maxsize=16)
def _pair_pattern(separator: str) -> re.Pattern[str]:
    """Makes the pattern of a name with its `=`, and with its value too if that is in quotes."""
    escaped = re.escape(separator)
    return re.compile(rf'(?:^|{escaped}|{VALUE_SEPARATOR})\s?(\w[\w .()-]{{0,99}})=("(?:[^"]|"")*+")?')


def pairs_in(text: str, separator: str) -> Iterator[tuple[str, str]]:
    """Yields the labels and values in a text such as `eco_collection=No,material=Wool, washed`.

    A value runs to the next separator that a name and `=` follow. A name becomes a label such as `Eco collection`.
    """
    found = list(_pair_pattern(separator).finditer(text))
    if text and not (found and found[0].start() == 0):
        raise BadRowError(f"{quoted(text)} is not a list such as color=Red{separator}size=S")
    ends = [*(pair.start() for pair in found[1:]), len(text)]
    for pair, end in zip(found, ends, strict=False):
        value = text[pair.end(1) + 1 : end].strip().removesuffix(separator)
        if pair[2] and value.endswith('"'):
            value = value[1:-1].replace('"|"', "|").replace('""', '"')
        label = pair[1].replace("_", " ").strip()
        yield label[:1].upper() + label[1:], value
