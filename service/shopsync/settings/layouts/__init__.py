"""The known layouts, such as Shopify's product CSV. Each is a TOML file here, with the same keys as an import."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any, Final, Literal, get_args

from shopsync.settings.fields import IMAGE_ALT, canonical_field, claim_of

# WooCommerce's export has columns that no mapping can describe, such as numbered attributes, so it is read by code.
WOOCOMMERCE: Final = "woocommerce"
# This is the format of a sheet that shopsync has exported, whose stamps say what its columns are.
OWN_SHEET: Final = "shopsync"
MappedLayout = Literal["shopify", "magento", "google", "yml"]
LayoutName = Literal["woocommerce", MappedLayout]
ImportFormat = Literal[LayoutName, "shopsync"]
MAPPED_LAYOUTS: tuple[MappedLayout, ...] = get_args(MappedLayout)

Table = dict[str, Any]
_ORIGINS = frozenset(("column", "template", "formula", "value"))
_FIELD_TABLES = ("fields", "on_create")
_NAME_LISTS = ("owns", "clears", "without")


def layout_text(name: LayoutName) -> str:
    """Returns a layout as TOML that can be pasted into the settings."""
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")


@cache
def layout_table(name: LayoutName) -> Table:
    table: Table = tomllib.loads(layout_text(name))["imports"][name]
    return table


def with_layout(given: Table, name: MappedLayout) -> Table:
    """Fills in an import's table from a layout. What the import itself says wins, key by key."""
    layout = layout_table(name)
    table: Table = _merged(layout, given)
    has_tables = all(isinstance(given.get(key, {}), dict) for key in _FIELD_TABLES)
    if not has_tables or not all(isinstance(given.get(key) or [], list) for key in _NAME_LISTS):
        return table  # The import's own checks say what is wrong.
    fields, on_create = (_by_canonical_name(layout.get(key, {})) for key in _FIELD_TABLES)
    for field in _canonical(given.get("without") or ()):
        if not (fields.pop(field, None) or on_create.pop(field, None)):
            raise ValueError(f"without names {field}, which the layout {name} does not have")
        if field == "images":
            fields.pop(IMAGE_ALT, None)
            table["variants"] = {key: value for key, value in dict(table["variants"]).items() if key != "image"}
    if given.get("promotion"):
        fields = {field: spec for field, spec in fields.items() if claim_of(field) != "sale_price"}
    if given.get("owns") is not None:
        claims = set(map(claim_of, _canonical(given["owns"])))
        every = fields | on_create
        fields = {field: spec for field, spec in every.items() if claim_of(field) in claims}
        on_create = {field: spec for field, spec in every.items() if field not in fields}
    for key, target in zip(_FIELD_TABLES, (fields, on_create), strict=True):
        for field, spec in _by_canonical_name(given.get(key, {})).items():
            # A field that only has an option changed stays where it is.
            is_option = isinstance(spec, dict) and not _ORIGINS & spec.keys()
            home = next((some for some in (fields, on_create) if field in some), target)
            (home if is_option else target)[field] = _merged(home.pop(field, None), spec)
    for field in fields.keys() & _canonical(given.get("clears") or ()):
        fields[field] = _merged(fields[field], {"clears": True})
    return table | {"fields": fields, "on_create": on_create}


def _canonical(names: Iterable[object]) -> list[str]:
    return [canonical_field(str(name)) for name in names]


def _by_canonical_name(fields: Table) -> Table:
    return {canonical_field(field): spec for field, spec in fields.items()}


def _merged(known: Any, given: Any) -> Any:
    """Lays one value over another. Tables are merged, but a value that names its own origin stands alone."""
    if not isinstance(given, dict) or _ORIGINS & given.keys():
        return given
    if isinstance(known, str):
        known = {"template" if "{" in known else "column": known}
    if not isinstance(known, dict):
        return given
    return known | {key: _merged(known.get(key), value) for key, value in given.items()}
