"""Maps a file's columns to product fields, as an import's `match`, `fields` and other settings specify."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cache, partial
from typing import IO, Self

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.map.alt_texts import alt_texts_reader
from shopsync.features.imports.map.balances import Balances
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import IMAGES, PROMOTION, Cells, Fields, FindProduct, Header, Identity, Offer
from shopsync.features.imports.map.named_attributes import NamedAttributes, label_columns, named_attributes_reader
from shopsync.features.imports.map.term_lists import LEVELS, term_paths
from shopsync.features.imports.map.values import Reader, columns_of, field_reader, formula_reader, read_fields
from shopsync.features.imports.read.records import FileRecord
from shopsync.settings.fields import ATTRIBUTE, IMAGE_ALT, FieldKind, TermList, ValueSpec, is_named_by_data, kind_of
from shopsync.settings.import_mapping import MatchColumns, Promotion
from shopsync.settings.imports import Import
from shopsync.settings.layouts import MAPPED_LAYOUTS, MappedLayout, layout_table

_NO_OFFER = Offer()


class ConfiguredLayout:
    """The layout that an import's `match`, `fields` and other settings describe, with the columns that it reads."""

    def __init__(self, settings: Import, match: MatchColumns) -> None:
        self.settings = settings
        self.match = match
        fields = {f"fields.{name}": spec for name, spec in settings.fields.items()}
        specs = {f"on_create.{name}": spec for name, spec in settings.on_create.items()}
        for language, own in settings.languages.items():
            fields |= {f"languages.{language}.fields.{name}": spec for name, spec in own.fields.items()}
            specs |= {f"languages.{language}.on_create.{name}": spec for name, spec in own.on_create.items()}
        if settings.warehouses:
            fields["warehouses"] = ValueSpec(column=settings.warehouses.column)
        specs = fields | specs
        specs |= _values_in("match", match) | _values_in(PROMOTION, settings.promotion or ())
        fields |= {key: spec for key, spec in _values_in("match", match).items() if spec is not match.parent}
        specs |= _values_in("variants", settings.variants or ())
        if settings.where:
            fields["where"] = specs["where"] = ValueSpec(formula=settings.where)
        self.columns = columns_in(specs)
        self.needed = columns_in({key: spec for key, spec in specs.items() if not spec.optional})
        self.expected = columns_in({key: spec for key, spec in fields.items() if not spec.optional})
        if settings.required is not None:
            # A slip in a key that overrides a layout's must not pass for a column that the file may lack.
            optional = _layouts_columns(settings.format) if settings.format in MAPPED_LAYOUTS else self.columns
            self.needed = [*settings.required, *(column for column in self.needed if column not in optional)]
            self.expected = self.needed
            self.columns = list(dict.fromkeys([*self.columns, *self.needed]))
        self.required = self.needed
        # The header is looked for by the columns that have only one heading.
        self.needed = [column for column in self.needed if column not in settings.headings]
        # XML and JSON must give each of these groups of columns as lists of one length.
        self.aligned = [columns_in({name: spec}) for name, spec in settings.all_fields.items() if label_columns(name)]
        if IMAGE_ALT in settings.all_fields:
            self.aligned.append(columns_in({name: settings.all_fields[name] for name in ("images", IMAGE_ALT)}))
        # `shared` lists the columns in which the rows that `warehouses` sums must agree.
        unshared = ("fields.stock_quantity", "warehouses", "where", "match.gtin", "match.sku")
        self.shared = columns_in({key: spec for key, spec in specs.items() if key not in unshared})

        self.trees: dict[TermList, dict[str, str]] = {}

    def with_trees_of(self, file: IO[bytes]) -> Self:
        """Returns a copy that has read the lists of terms that its fields look up in this file."""
        layout, specs = copy(self), self.settings.all_fields.values()
        layout.trees = {spec.tree: term_paths(file, self.settings, spec.tree) for spec in specs if spec.tree}
        return layout

    def fit(self, headings: Sequence[str], notation: Notation) -> "RowMapper":
        # A feed as a table may have a column of the same name for each further image.
        images = self.settings.all_fields.get(IMAGES)
        header = Header(headings, self.settings.headings, columns_of(images) if images else ())
        if lacking := [column for column in self.required if header.position_of(column) is None]:
            raise BadFileError(f"has no column {', '.join(map(quoted, lacking))}")
        return RowMapper(self, header, notation)


@cache
def _layouts_columns(name: MappedLayout) -> list[str]:
    """Lists the columns that a known layout reads."""
    settings = Import.model_validate(layout_table(name))
    assert settings.match
    return ConfiguredLayout(settings, settings.match).columns


def _values_in(table: str, section: Iterable[tuple[str, object]]) -> dict[str, ValueSpec]:
    return {f"{table}.{name}": spec for name, spec in section if isinstance(spec, ValueSpec)}


def columns_in(specs: Mapping[str, ValueSpec]) -> list[str]:
    """Lists the columns that these settings read, each once. An error in a formula names the setting that has it."""
    columns = []
    for key, spec in specs.items():
        try:
            columns += [*label_columns(key), *columns_of(spec)]
        except SettingsError as error:
            raise SettingsError(f"{key}: {error}") from None
    return list(dict.fromkeys(columns))


def _is_amount(field: str, spec: ValueSpec) -> bool:
    kind = kind_of(field)
    return kind in (FieldKind.PRICE, FieldKind.MEASURE) or (kind is FieldKind.META and spec.is_number)


def _nothing(cells: Cells) -> None:
    return None


class RowMapper:
    """Reads the rows of one file by a `ConfiguredLayout`."""

    def __init__(self, layout: ConfiguredLayout, header: Header, notation: Notation) -> None:
        settings, match = layout.settings, layout.match
        self.header, self.notation = header, notation
        self._names_attributes = any(map(is_named_by_data, settings.all_fields))

        def reader(field: str, spec: ValueSpec | None, convert: Callable[[str], object] | None = None) -> Reader:
            if spec and field == IMAGE_ALT:
                return alt_texts_reader(spec, settings.all_fields["images"], header, notation)
            if spec and is_named_by_data(field):
                return named_attributes_reader(field, spec, header, notation)
            if spec and spec.tree:
                spec = spec.model_copy(update={"table": layout.trees[spec.tree], "levels": LEVELS})
            return field_reader(field, spec, header, notation, convert) if spec else _nothing

        def agreed(field: str, read: Reader, *, is_number: bool = False) -> Reader:
            return self._balances.agreed(field, read, is_number=is_number) if self._balances else read

        def readers(specs: Mapping[str, ValueSpec]) -> dict[str, Reader]:
            return {
                field: agreed(field, reader(field, spec), is_number=_is_amount(field, spec))
                for field, spec in specs.items()
            }

        self._balances = None
        if settings.warehouses:
            figure = reader("meta:stock", settings.fields["stock_quantity"], notation.numbers.decimal)
            self._balances = Balances(settings.warehouses, header, figure, layout.shared)
        self._where = formula_reader(settings.where, header, notation) if settings.where else None
        self._gtins = reader("gtin", match.gtin, plausible_gtins)
        self._sku, self._parent = reader("sku", match.sku), agreed("parent", reader("sku", match.parent))
        owned, at_creation = readers(settings.fields), readers(settings.on_create)
        if settings.promotion:
            owned[PROMOTION] = agreed(PROMOTION, _offer_reader(settings.promotion, reader))
        if self._balances:
            owned["stock_quantity"] = self._balances.total
        # The fields' readers are kept by language. A language that is not listed gets the shared ones.
        self._owned = defaultdict[str, dict[str, Reader]](owned.copy)
        self._at_creation = defaultdict[str, dict[str, Reader]](at_creation.copy)
        for language, own in settings.languages.items():
            self._owned[language] |= readers(own.fields)
            self._at_creation[language] |= readers(own.on_create)

    def merged(self, records: Iterable[FileRecord], find_product: FindProduct) -> Iterable[FileRecord]:
        return self._balances.summed(records, self, find_product) if self._balances else records

    def admits(self, cells: Cells) -> bool:
        try:
            return not self._where or bool(self._where(cells))
        except BadRowError as error:
            raise BadRowError(f"where: {error}") from None

    def sku(self, cells: Cells) -> str:
        return self._sku(cells) or ""

    def identify(self, cells: Cells) -> Identity:
        return Identity(self._gtins(cells) or [], self._sku(cells) or "", self._parent(cells) or "")

    def owned(self, cells: Cells, language: str) -> Fields:
        return self._read(self._owned[language], cells)

    def at_creation(self, cells: Cells, language: str) -> Fields:
        return self._read(self._at_creation[language], cells)

    def readers(self, language: str) -> tuple[dict[str, Reader], dict[str, Reader]]:
        """Returns the readers by field: of the owned fields, and of those that are only for a new product."""
        return self._owned[language], self._at_creation[language]

    def _read(self, readers: Mapping[str, Reader], cells: Cells) -> Fields:
        fields = read_fields(readers, cells)
        if not self._names_attributes:
            return fields
        attributes = NamedAttributes()
        for name in [name for name in fields if name.startswith(ATTRIBUTE)]:
            attributes.add_field(name, fields.pop(name))
        return fields | attributes


def _offer_reader(promotion: Promotion, reader: Callable[..., Reader]) -> Reader:
    """Makes the reader of a row's promotion: its price, dates, badge and prior price."""
    badges = {symbol.strip().casefold(): slug for symbol, slug in promotion.symbols.items()}
    badge = reader("sku", promotion.symbol, lambda symbol: badges.get(symbol.casefold()))
    price, prior_price = map(partial(reader, "sale_price"), (promotion.price, promotion.prior_price))
    starts, ends = reader("sale_from", promotion.starts), reader("sale_to", promotion.ends)

    def read(cells: Cells) -> Offer:
        # A till writes a price of 0 where it has none.
        reduced, slug = _unless_zero(price(cells)), badge(cells) or ""
        if not (reduced or slug):
            return _NO_OFFER
        offer = Offer(reduced, starts(cells), ends(cells), slug, _unless_zero(prior_price(cells)))
        if offer.starts and offer.ends and offer.starts > offer.ends:
            raise BadRowError("its promotion ends before it starts")
        return offer

    return read


def _unless_zero(price: str | None) -> str:
    return price if price and float(price) else ""
