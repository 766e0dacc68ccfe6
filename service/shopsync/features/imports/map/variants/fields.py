"""Reads the fields of one row of a group, which its product and its variation then share out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.configured import RowMapper
from shopsync.features.imports.map.layout import IMAGES, PROMOTION, AttributeCell, Cells, Fields, Header
from shopsync.features.imports.map.named_attributes import NamedAttributes, label_columns
from shopsync.features.imports.map.values import Reader, columns_of, field_reader
from shopsync.features.imports.read.records import members_of
from shopsync.settings.fields import ATTRIBUTE, IMAGE_ALT, ValueSpec
from shopsync.settings.import_mapping import LanguageFields
from shopsync.settings.imports import Import
from shopsync.settings.variants import Variants

# This stands among the fields for a variation's own image.
_OWN_IMAGE = "variants.image"


@dataclass(slots=True)
class RowFields:
    """What one row of a group says, in one language."""

    values: Fields
    attributes: NamedAttributes
    # These name the fields that are only for a new product, and the attributes that `variants.options` lists.
    at_creation: frozenset[str]
    options: set[str]
    # This says why a field can't be read, by the field's name.
    faults: dict[str, str]
    # This is the variation's own image, in a list, or None if the row has none.
    image: list[str] | None
    # This is the SKU or GTIN that the file gives the row.
    code: str = ""


@dataclass(slots=True)
class _Field:
    """One field's reader, with what it last read. Most of a layout's fields are the same from one row to the next."""

    name: str
    read: Reader
    # This picks the cells that the field depends on.
    cells_of: Callable[[Cells], Any]
    last_cells: Any = None
    value: Any = None


def _columns_behind(name: str, specs: Mapping[str, ValueSpec], one: Import) -> list[str]:
    """Lists all the columns that a field's value depends on."""
    if name == PROMOTION:
        sources = [spec for _, spec in one.promotion or () if isinstance(spec, ValueSpec)]
    elif name == IMAGE_ALT:
        sources = [specs[name], one.all_fields[IMAGES]]
    else:
        sources = [specs[name]]
    return [*label_columns(name), *(column for spec in sources for column in columns_of(spec))]


def _picker(header: Header, columns: Iterable[str]) -> Callable[[Cells], Any]:
    positions = header.positions_of_all(columns)
    return itemgetter(*positions) if positions else itemgetter(slice(0))


def _with_members(pick: Callable[[Cells], Any]) -> Callable[[Cells], Any]:
    """Has a picker give each cell's members, since two lists with one text may have their blanks in other places."""

    def pick_members(cells: Cells) -> Any:
        picked = pick(cells)
        return members_of(picked) if isinstance(picked, str) else list(map(members_of, picked))

    return pick_members


class FieldsReader:
    """Reads rows' fields in one language."""

    def __init__(self, mapper: RowMapper, one: Import, settings: Variants, language: str) -> None:
        own = one.languages.get(language, LanguageFields())
        specs: dict[str, ValueSpec] = one.fields | one.on_create | own.fields | own.on_create
        owned, at_creation = mapper.readers(language)
        readers = owned | at_creation
        if settings.image:
            specs[_OWN_IMAGE] = settings.image
            readers[_OWN_IMAGE] = field_reader(IMAGES, settings.image, mapper.header, mapper.notation)
        self._has_own_image = bool(settings.image)
        self._at_creation = frozenset(at_creation)
        self._options = set(map(str.casefold, settings.options))
        self._attributes = [name for name in readers if name.startswith(ATTRIBUTE)]
        self._fields = []
        for name, read in readers.items():
            pick = _picker(mapper.header, _columns_behind(name, specs, one))
            reads_lists = name == IMAGE_ALT or label_columns(name)
            self._fields.append(_Field(name, read, _with_members(pick) if reads_lists else pick))

    def read(self, cells: Cells, listed_options: Mapping[str, str]) -> RowFields:
        """Reads each field that can be read, since one variant's bad price must not keep its name from the product."""
        values, faults = {}, {}
        for one in self._fields:
            if (own_cells := one.cells_of(cells)) != one.last_cells:
                try:
                    one.value, one.last_cells = one.read(cells), own_cells
                except BadRowError as error:
                    faults[one.name] = str(error)
                    continue
            if one.value is not None:
                values[one.name] = one.value
        images = values.pop(_OWN_IMAGE, None) if self._has_own_image else values.get(IMAGES)
        fields = RowFields(values, NamedAttributes(), self._at_creation, set(), faults, images and images[:1])
        self._sort_out_attributes(fields, listed_options)
        return fields

    def _sort_out_attributes(self, fields: RowFields, listed_options: Mapping[str, str]) -> None:
        """Moves the attributes out of a row's values, after the options that its product's row lists for it."""
        for label, option in listed_options.items():
            fields.options.add(fields.attributes.add(ATTRIBUTE + label, AttributeCell([option], True, True)))
        for name in self._attributes:
            if name not in fields.values:
                continue
            added = fields.attributes.add_field(name, fields.values.pop(name))
            if name in self._at_creation:
                fields.at_creation = fields.at_creation.union(added)
            is_listed = name.casefold() in self._options
            fields.options.update(one for one in added if is_listed or one.casefold() in self._options)
