"""Divides the fields of one group's rows between a product and its variations."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from shopsync.features.imports.map.layout import IMAGES, PROMOTION, AttributeCell, Fields
from shopsync.features.imports.map.variants.fields import RowFields
from shopsync.features.imports.map.variants.options import options_of, shared_name
from shopsync.settings.fields import ATTRIBUTE, IMAGE_ALT, LOW_STOCK, SHIPPING_CLASS, FieldKind, kind_of
from shopsync.settings.variants import Variants

_KINDS_OF_VARIANTS = (FieldKind.PRICE, FieldKind.QUANTITY, FieldKind.START, FieldKind.END, FieldKind.BARCODE)
_OF_VARIANTS = {PROMOTION, "sku", "manage_stock", "stock_status", "backorders", "virtual", "downloadable"}
_OF_VARIANTS |= {LOW_STOCK, "download_limit", "download_expiry"}
_OF_BOTH = ("tax_class", SHIPPING_CLASS)


@lru_cache(maxsize=1024)
def is_of_variants(name: str) -> bool:
    """Whether each variation has this field for itself, as it has a price."""
    return name in _OF_VARIANTS or kind_of(name) in _KINDS_OF_VARIANTS


@lru_cache(maxsize=1024)
def _is_of_both(name: str) -> bool:
    """Whether each variation has this field, and their product too if they agree in it."""
    return not is_of_variants(name) and (name in _OF_BOTH or kind_of(name) in (FieldKind.MEASURE, FieldKind.META))


def variant_fields(row: RowFields) -> Fields:
    """Returns the fields that a row gives to a variation, whatever its product."""
    fields = {name: value for name, value in row.values.items() if is_of_variants(name) or _is_of_both(name)}
    if row.image is not None:
        fields[IMAGES] = row.image
    if status := row.values.get("status"):
        fields["status"] = status
    return fields


def simple_product(rows: Sequence[RowFields], variant: RowFields) -> Fields:
    """Returns the fields of a product with no variations, from its variant's row and all the rows of its group."""
    fields: Fields = variant.values | variant.attributes
    if len(rows) > 1:
        shared = {name: value for name, value in _joined(rows).items() if not is_of_variants(name)}
        fields = shared | fields | {name: shared[name] for name in (IMAGES, IMAGE_ALT) if name in shared}
    if variant.image:
        fields[IMAGES] = _union([fields.get(IMAGES, ()), variant.image])
    return fields


class Family:
    """The fields of one variable product, and of each of its variations."""

    def __init__(
        self, settings: Variants, rows: Sequence[RowFields], variants: Sequence[RowFields], own_row: RowFields | None
    ) -> None:
        """`own_row` is the product's. If it has none, `rows` give it its fields, the first before the others."""
        self._variants, self._own_row = variants, own_row
        self._is_sold_out = bool(settings.members and own_row and own_row.values.get("stock_status") == "outofstock")
        self._options = options_of(variants, settings)
        product: Fields = own_row.values | own_row.attributes if own_row else self._made_product(rows)
        self.product = {name: value for name, value in product.items() if not is_of_variants(name)}
        galleries = [*(row.values.get(IMAGES, ()) for row in rows), *(row.image or () for row in variants)]
        if images := _union([product[IMAGES]] if own_row and product.get(IMAGES) else galleries):
            self.product[IMAGES] = images
        for name, cells in self._options.items():
            self.product[name] = cells[0]._replace(names=_union(cell.names for cell in cells))
        self.product["type"] = "variable"

    def _made_product(self, rows: Sequence[RowFields]) -> Fields:
        product = _joined(rows)
        for name in list(filter(_is_of_both, product)):
            if any(row.values.get(name, product[name]) != product[name] for row in self._variants):
                del product[name]
        if len(names := self._given("name")) > 1:
            product["name"] = shared_name(names, (name.removeprefix(ATTRIBUTE) for name in self._options))
        if "publish" in self._given("status"):
            product["status"] = "publish"
        return product

    def _given(self, name: str) -> list[Any]:
        """Lists the different values that the variants have in a field."""
        return list(dict.fromkeys(row.values[name] for row in self._variants if row.values.get(name)))

    def variation(self, position: int) -> Fields:
        row, product = self._variants[position], self.product
        fields = variant_fields(row)
        for name, cell in row.attributes.items():
            # An attribute that the variants now share may have told them apart in an earlier file.
            if name not in self._options and len(cell.names) == 1:
                fields[name] = cell._replace(only_describes=True)
        for name, cells in self._options.items():
            fields[name] = cells[position]
        if (description := row.values.get("description")) and description != product.get("description"):
            fields["description"] = description
        if "status" in fields and fields["status"] == product.get("status") and not self._own_row:
            fields["status"] = "publish"  # so the variations of a draft are on sale once staff publish it
        return sold_out(fields) if self._is_sold_out else fields


def sold_out(fields: Fields) -> Fields:
    """Returns a variant's fields with none of it to be had."""
    quantity = {"stock_quantity": 0} if "stock_quantity" in fields else {}
    return fields | quantity | {"stock_status": "outofstock", "backorders": "no"}


def _joined(rows: Iterable[RowFields]) -> Fields:
    """Joins rows' fields: the first value that is not blank wins, but images, terms and options add up."""
    joined: Fields = {}
    for row in rows:
        for name, value in (row.values | row.attributes).items():
            if (known := joined.get(name)) in (None, "", []):
                joined[name] = value
            elif value == known:
                continue
            elif isinstance(known, AttributeCell):
                is_global = known.is_global and value.is_global
                joined[name] = known._replace(names=_union([known.names, value.names]), is_global=is_global)
            elif isinstance(known, list) and name not in _OF_BOTH:
                joined[name] = known + [member for member in value if member not in known]
    return joined


def _union(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(member for members in lists for member in members))
