"""Maps rows by the layout of WooCommerce's own product export."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.barcodes import plausible_gtins
from shopsync.features.imports.map.export_headings import ExportHeadings
from shopsync.features.imports.map.kinds import Notation, clean, converter, line_of_text, term_name, web_address
from shopsync.features.imports.map.layout import AttributeCell, Cells, Fields, FindProduct, Header, Identity
from shopsync.features.imports.map.values import Reader, cell_reader, field_reader, formula_reader, read_fields
from shopsync.features.imports.read.records import FileRecord, folded
from shopsync.formulas.cells import ExactNumber
from shopsync.formulas.formula import Formula
from shopsync.formulas.units import in_unit, unit_in
from shopsync.settings.fields import (
    CHOICES,
    LOW_STOCK,
    SHIPPING_CLASS,
    FieldKind,
    ValueSpec,
    claim_of,
    is_plain_meta_key,
    kind_of,
)
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.imports import Import
from shopsync.sheets.woocommerce import BACKORDERS, GTIN, STATUSES, STOCK_STATUSES, with_line_breaks

_COLUMNS = {
    "sku": ValueSpec(column="SKU"),
    "gtin": ValueSpec(column=GTIN),
    "name": ValueSpec(column="Name"),
    "status": ValueSpec(column="Published", table=dict(STATUSES)),
    "featured": ValueSpec(column="Is featured?"),
    "catalog_visibility": ValueSpec(column="Visibility in catalog"),
    "sale_from": ValueSpec(column="Date sale price starts"),
    "sale_to": ValueSpec(column="Date sale price ends"),
    "tax_status": ValueSpec(column="Tax status"),
    "tax_class": ValueSpec(column="Tax class"),
    "stock_status": ValueSpec(column="In stock?", table=dict(STOCK_STATUSES)),
    "stock_quantity": ValueSpec(column="Stock", table={"parent": ""}, otherwise="keep"),
    LOW_STOCK: ValueSpec(column="Low stock amount", number=True),
    "backorders": ValueSpec(column="Backorders allowed?", table=dict(BACKORDERS)),
    "sold_individually": ValueSpec(column="Sold individually?"),
    "reviews_allowed": ValueSpec(column="Allow customer reviews?"),
    "purchase_note": ValueSpec(column="Purchase note"),
    "sale_price": ValueSpec(column="Sale price"),
    "regular_price": ValueSpec(column="Regular price"),
    "meta:_cogs_total_value": ValueSpec(column="Cost of goods", number=True),
    "taxonomy:product_cat": ValueSpec(column="Categories", split=","),
    "taxonomy:product_tag": ValueSpec(column="Tags"),
    "taxonomy:product_brand": ValueSpec(column="Brands", split=","),
    SHIPPING_CLASS: ValueSpec(column="Shipping class", split=","),
    "images": ValueSpec(column="Images"),
    "download_limit": ValueSpec(column="Download limit"),
    "download_expiry": ValueSpec(column="Download expiry days"),
    "grouped_products": ValueSpec(column="Grouped products"),
    "upsell_ids": ValueSpec(column="Upsells"),
    "cross_sell_ids": ValueSpec(column="Cross-sells"),
    "external_url": ValueSpec(column="External URL"),
    "button_text": ValueSpec(column="Button text"),
    "menu_order": ValueSpec(column="Position"),
}
_DESCRIPTIONS = {"short_description": "Short description", "description": "Description"}
_MEASURE = re.compile(r"(weight|length|width|height) \((.*)\)")
_NUMBERED = re.compile(r"(attribute|download) (\d+) name")
_META = re.compile(r"\s*meta:\s*(.*\S)\s*", re.IGNORECASE)
# The export puts an apostrophe before what a spreadsheet would run as a formula.
_DEFUSED = re.compile(r"'[-=+@\t\n]")
_WITH_A_POINT = re.compile(r"-?[0-9]+\.[0-9]{1,8}")
_EXPORTED_MIDNIGHT = re.compile(r".* 0?0:00(:00)?")
# This is added to a field's name when the row has that name already. No label ends in it.
_REPEAT_SUFFIX = " "
_NOT_FOR_VARIATIONS = ("type", "name", "featured", "catalog_visibility", "reviews_allowed", "short_description")


def _description(text: str) -> str:
    return clean(with_line_breaks(text))


def _with_decimal_point(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """Has a conversion take any dot for a decimal point. The export writes only prices with the shop's decimal mark."""
    return lambda text: convert(ExactNumber(text) if _WITH_A_POINT.fullmatch(text) else text)


class WooCommerceLayout:
    """The layout of an import that has no `match`: WooCommerce's export, whose columns are known."""

    def __init__(self, settings: Import) -> None:
        self.settings = settings
        self._headings = ExportHeadings(settings.headings)
        self.columns = self.needed = self._headings.needed
        self.expected: list[str] = []

    def fit(self, header: Sequence[str], notation: Notation) -> "_Mapper":
        english, notes = self._headings.in_english(header)
        notation.notes[:] = notes
        where = None
        if formula := self.settings.where:
            # It may name a column as the file does, or in English.
            named = set(map(folded, Formula(formula).columns))
            headings = [own if folded(own) in named else other for own, other in zip(header, english, strict=True)]
            where = formula_reader(formula, Header(headings), notation)
        return _Mapper(self.settings, english, notation, where)


class _Mapper:
    """Reads the rows of one WooCommerce export."""

    def __init__(self, settings: Import, headings: Sequence[str], notation: Notation, where: Reader | None) -> None:
        self._header = header = Header(headings)
        self._notation = notation
        self._cleared = set(settings.clears) - {"sku", "gtin", "name"}
        self._claims = settings.claims
        self._where = where
        self._type, self._id = cell_reader(header, "Type"), cell_reader(header, "ID")
        self._gtins = self._reader("gtin", _COLUMNS["gtin"], plausible_gtins)
        self._parent = self._reader("sku", ValueSpec(column="Parent"))
        self._readers = {field: self._reader(field, spec) for field, spec in _COLUMNS.items()}
        self._readers["sale_to"] = self._reader("sale_to", _COLUMNS["sale_to"], self._sale_end)
        for field, column in _DESCRIPTIONS.items():
            self._readers[field] = self._reader(field, ValueSpec(column=column), _description)
        self._attributes: list[Callable[[Cells], AttributeCell | None]] = []
        self._downloads: list[list[Callable[[Cells], str]]] = []
        for heading in headings:
            self._add_column(heading)
        self._last: tuple[Cells, Cells] = ((), ())

    def _reader(self, field: str, spec: ValueSpec, convert: Callable[[str], Any] | None = None) -> Reader:
        if field in self._cleared and self._header.position_of(spec.column or "") is not None:
            spec = spec.model_copy(update={"clears": True})
        if not convert and (spec.is_number or kind_of(field) in (FieldKind.MEASURE, FieldKind.QUANTITY)):
            convert = _with_decimal_point(converter(field, spec, self._notation))
        # Two terms may have one name.
        names_terms = field.startswith(("attribute:", "taxonomy:"))
        return field_reader(field, spec, self._header, self._notation, convert, keeps_repeats=names_terms)

    def _sale_end(self, text: str) -> int | None:
        """Parses a sale's end. The export gives the exact second, so here midnight does not include the whole day."""
        return self._notation.sale_time(text, is_end=not _EXPORTED_MIDNIGHT.fullmatch(text))

    def _measure_reader(self, field: str, spec: ValueSpec, unit: str) -> Reader:
        """Makes the reader of a weight or length. If the heading's unit is unknown, the reader rejects every value."""
        shops_unit = self._notation.unit_of(field)
        if unit == folded(shops_unit) or unit_in(spec.column, field):
            return self._reader(field, spec)
        return self._reader(field, spec, lambda text: in_unit(text, unit, shops_unit))

    def _add_column(self, heading: str) -> None:
        """Adds a reader for a column whose heading varies: a weight, length, meta key, attribute or download."""
        if measure := _MEASURE.fullmatch(folded(heading)):
            self._readers[measure[1]] = self._measure_reader(measure[1], ValueSpec(column=heading), measure[2])
        elif (meta := _META.fullmatch(heading)) and is_plain_meta_key(meta[1]):
            self._readers[f"meta:{meta[1]}"] = self._reader(f"meta:{meta[1]}", ValueSpec(column=heading))
        elif (numbered := _NUMBERED.fullmatch(folded(heading))) and numbered[1] == "attribute":
            self._attributes.append(self._attribute_reader(numbered[2]))
        elif numbered:
            parts = ("ID", "name", "URL")
            self._downloads.append([cell_reader(self._header, f"Download {numbered[2]} {part}") for part in parts])

    def _attribute_reader(self, number: str) -> Callable[[Cells], AttributeCell | None]:
        label, default = (cell_reader(self._header, f"Attribute {number} {part}") for part in ("name", "default"))
        terms, texts = (
            self._reader(
                "attribute:any", ValueSpec(column=f"Attribute {number} value(s)", split=",", clears=True, local=local)
            )
            for local in (False, True)
        )
        is_global, visible = (
            self._reader("featured", ValueSpec(column=f"Attribute {number} {part}", default=True))
            for part in ("global", "visible")
        )

        def read(cells: Cells) -> AttributeCell | None:
            if not (name := label(cells)):
                return None
            chosen = default(cells) and term_name(default(cells))
            options: AttributeCell = terms(cells) if is_global(cells) else texts(cells)
            return options._replace(visible=visible(cells), default=chosen, label=term_name(name))

        return read

    def _unescaped(self, cells: Cells) -> Cells:
        """Removes the apostrophes that the export puts before cells that look like formulas."""
        if cells is not self._last[0]:
            self._last = cells, [cell[1:] if cell[:1] == "'" and _DEFUSED.match(cell) else cell for cell in cells]
        return self._last[1]

    def admits(self, cells: Cells) -> bool:
        return not self._where or bool(self._where(self._unescaped(cells)))

    def identify(self, cells: Cells) -> Identity:
        cells = self._unescaped(cells)
        file_id = self._id(cells).removesuffix(".0")
        if file_id and not (file_id.isdecimal() and len(file_id) < 19):
            raise BadRowError(f"ID: {quoted(file_id)} is not a number")
        is_variation = "variation" in self._kinds(cells)
        if is_variation and not self._parent(cells):
            raise BadRowError("it is a variation with no Parent")
        parent, sku, name = self._parent(cells) if is_variation else "", self._readers["sku"], self._readers["name"]
        return Identity(self._gtins(cells) or [], sku(cells) or "", parent, int(file_id or 0), name(cells) or "")

    def merged(self, records: Iterable[FileRecord], find_product: FindProduct) -> Iterable[FileRecord]:
        return records

    def owned(self, cells: Cells, language: str) -> Fields:
        return {field: value for field, value in self._fields(self._unescaped(cells)).items() if self._owns(field)}

    def at_creation(self, cells: Cells, language: str) -> Fields:
        # A blank tax class is the standard one, where a new variation would take its parent's.
        fields = {"tax_class": ""} if self._header.position_of("Tax class") is not None else {}
        return fields if EVERY_FIELD in self._claims else fields | self._fields(self._unescaped(cells))

    def _owns(self, field: str) -> bool:
        return EVERY_FIELD in self._claims or claim_of(field.rstrip(_REPEAT_SUFFIX)) in self._claims

    def _kinds(self, cells: Cells) -> set[str]:
        """The words in the row's Type cell, such as `simple` and `virtual`."""
        return {kind.strip() for kind in self._type(cells).casefold().split(",")} - {""}

    def _fields(self, cells: Cells) -> Fields:
        fields = read_fields(self._readers, cells)
        if kinds := self._kinds(cells):
            fields |= {"virtual": "virtual" in kinds, "downloadable": "downloadable" in kinds}
            for kind in kinds - {"virtual", "downloadable", "variation"}:
                if kind not in CHOICES["type"]:
                    raise BadRowError(f"Type: {quoted(kind)} is not one of WooCommerce's own")
                fields["type"] = kind
        for option in filter(None, (read(cells) for read in self._attributes)):
            field = f"attribute:{option.label}"
            while field in fields:  # two attributes may have one label
                field += _REPEAT_SUFFIX
            fields[field] = option
        if files := [[clean(read(cells)) for read in download] for download in self._downloads if download[2](cells)]:
            fields["meta:_downloadable_files"] = {
                key or str(position): {
                    "id": key or str(position),
                    "name": line_of_text(name),
                    "file": web_address(url),
                    "enabled": True,
                }
                for position, (key, name, url) in enumerate(files, 1)
            }
        if "variation" in kinds:
            # The export gives a draft's status for its variations, whatever their own is.
            unwanted = (*_NOT_FOR_VARIATIONS, "status") if fields.get("status") == "draft" else _NOT_FOR_VARIATIONS
            return {field: value for field, value in fields.items() if field not in unwanted}
        return fields
