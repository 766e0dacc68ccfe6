"""The form's rows that choose a column for each thing that a product has, and the mapping that they make.

A target is what one row fills: a field, or a code in `match` or `variants`. Whatever of a mapping the form can't show,
such as a table of values, stays as it is for as long as the row's column does.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count, product
from urllib.parse import quote, unquote

from shopsync.core.display import quoted
from shopsync.core.errors import UsageError
from shopsync.features.imports.draft.headings import label_of
from shopsync.features.imports.saved.setups import Table
from shopsync.settings.fields import canonical_field
from shopsync.settings.layouts import with_layout

# These are the values of a row's list, besides "" for none. A column's heading follows `COLUMN`. `FORMULA` is one that
# the owner types, and `WORKED_OUT` is the one that the mapping came with.
COLUMN, TEXT, FORMULA, WORKED_OUT = "column:", "text", "formula", "worked-out"
_FIELD_SECTIONS = ("fields", "on_create")
_NAMED_GROUPS = {"attribute": "Attribute", "meta": "Custom field"}
_PRICES = ("regular_price", "sale_price", "cost")
_OTHER_NUMBERS = ("sku", "gtin", "stock_quantity", "weight")
_SPARE_ROWS = 1
_MOST_NAMED_ROWS = 200
_IN_STOCK_WORDS = {
    **dict.fromkeys(("instock", "in stock", "in_stock", "available", "yes", "y", "true", "1"), "instock"),
    **dict.fromkeys(("outofstock", "out of stock", "out_of_stock", "sold out", "no", "n", "false", "0"), "outofstock"),
    **dict.fromkeys(("onbackorder", "backorder", "preorder"), "onbackorder"),
}


@dataclass(frozen=True)
class Target:
    """One row of the form. `key` starts the names of its controls."""

    group: str
    key: str
    label: str
    # Its key in the settings. It is empty for a spare row, in which an attribute or custom field can be added.
    name: str
    # This is `match` or `variants`, or empty for a field.
    section: str = ""
    hint: str = ""
    # Whether each file updates it, unless the owner chooses otherwise.
    is_updated: bool = False
    # The options that a newly chosen column gets.
    options: Table = field(default_factory=dict)
    # The options, of `split` and `levels`, for which the row has a control.
    separators: tuple[str, ...] = ()

    @property
    def is_named(self) -> bool:
        """Whether the owner types its name, as for an attribute."""
        return self.group in _NAMED_GROUPS


def _field(group: str, name: str, label: str, **more: object) -> Target:
    return Target(group, name, label, name, **more)  # type: ignore[arg-type]


def fixed_targets(cost_key: str) -> list[Target]:
    """Lists the rows that every form has."""
    return [
        Target("codes", "sku", "SKU", "sku", "match"),
        Target("codes", "gtin", "Barcode (EAN, UPC)", "gtin", "match"),
        _field("main", "name", "Name"),
        _field("main", "regular_price", "Regular price", is_updated=True),
        _field("main", "sale_price", "Sale price", is_updated=True, options={"clears": True}),
        Target("main", "cost", "Cost", f"meta:{cost_key}", is_updated=True, options={"number": True}),
        _field("main", "stock_quantity", "Stock quantity", is_updated=True),
        _field("main", "categories", "Categories", separators=("levels", "split")),
        _field("main", "description", "Description"),
        _field("main", "images", "Images", separators=("split",)),
        Target("variations", "group", "Group ID", "group", "variants", "Rows that share it become one product."),
        Target("variations", "parent", "Parent's SKU", "parent", "match", "If the product has a row of its own."),
        _field("more", "short_description", "Short description"),
        _field("more", "brands", "Brand"),
        _field("more", "tags", "Tags", separators=("split",)),
        _field("more", "stock_status", "In stock or not", is_updated=True, options={"table": _IN_STOCK_WORDS}),
        _field("more", "low_stock_amount", "Low stock threshold"),
        _field("more", "sale_from", "Sale starts", is_updated=True, options={"clears": True}),
        _field("more", "sale_to", "Sale ends", is_updated=True, options={"clears": True}),
        *(_field("more", name, name.title()) for name in ("weight", "length", "width", "height")),
        _field("more", "shipping_class", "Shipping class"),
        _field("more", "tax_class", "Tax class"),
        _field("more", "image_alt", "Images' alt text", separators=("split",)),
        _field("more", "upsell_ids", "Upsells' SKUs", separators=("split",)),
        _field("more", "cross_sell_ids", "Cross-sells' SKUs", separators=("split",)),
    ]


def targets_of(base: Table, choices: Mapping[str, str], cost_key: str) -> list[Target]:
    """Lists all rows: the fixed ones, then the attributes and custom fields, each kind followed by a spare row."""
    targets = fixed_targets(cost_key)
    taken = {target.name for target in targets}
    names = [name for section in _FIELD_SECTIONS for name in base.get(section, {}) if name not in taken]
    for group in _NAMED_GROUPS:
        targets += _named_targets(group, [name for name in names if name.startswith(f"{group}:")], choices)
    return targets


def _named_targets(group: str, names: list[str], choices: Mapping[str, str]) -> Iterator[Target]:
    used = [number for number in range(_MOST_NAMED_ROWS) if choices.get(f"{group}{number}")]
    rows = max(len(names), max(used, default=-1) + 1) + _SPARE_ROWS
    for number, name in zip(count(), [*names, *[""] * (rows - len(names))]):
        separators = ("split",) if group == "attribute" else ()
        yield Target(group, f"{group}{number}", _NAMED_GROUPS[group], name, separators=separators)


def as_own_mapping(table: Table) -> Table:
    """Returns settings that name a known layout, with that layout's mapping written out in place of its name."""
    mapping = {
        key: value for key, value in with_layout(table, table["format"]).items() if key not in ("format", "owns")
    }
    row_names = {canonical_field(target.name): target.name for target in fixed_targets("")}
    for section in _FIELD_SECTIONS:
        mapping[section] = {row_names.get(name, name): spec for name, spec in mapping[section].items()}
    return mapping


def spec_in(table: Table, target: Target) -> Table:
    """Returns how a mapping fills a target, as a whole table and not in short, or {} if it does not."""
    for section in _sections(target):
        given = table.get(section, {}).get(target.name)
        if isinstance(given, str):
            return {"template" if "{" in given else "column": given}
        if given is not None:
            return dict(given) if isinstance(given, dict) else {"value": given}
    return {}


def _sections(target: Target) -> tuple[str, ...]:
    return (target.section,) if target.section else _FIELD_SECTIONS


def column_choice(heading: str) -> str:
    """Returns the value by which a list offers a column. It is quoted, since a browser would alter a line break."""
    return COLUMN + quote(heading, safe="")


def chosen_column(choice: str) -> str | None:
    return unquote(choice.removeprefix(COLUMN)) if choice.startswith(COLUMN) else None


def price_warnings(choices: Mapping[str, str], cost_key: str) -> list[str]:
    """Returns a warning for each price that is taken from the column of another number, such as the stock."""
    labels = {target.key: target.label for target in fixed_targets(cost_key)}
    return [
        f"“{labels[price]}” is taken from {quoted(column)}, as “{labels[other]}” is. Is that the right column?"
        for price, other in product(_PRICES, _OTHER_NUMBERS)
        if (column := chosen_column(choices.get(price, ""))) and choices[price] == choices.get(other)
    ]


def _origin_of(spec: Table) -> tuple[str, str]:
    """Returns what a row's list and its text box show for a spec."""
    if "column" in spec:
        return column_choice(spec["column"]), ""
    if "formula" in spec:
        return WORKED_OUT, spec["formula"]
    return (TEXT, str(spec.get("template", spec.get("value")))) if spec else ("", "")


def column_choices(base: Table, cost_key: str) -> dict[str, str]:
    """Returns the choices that show a mapping."""
    choices = {}
    for target in targets_of(base, {}, cost_key):
        spec, key = spec_in(base, target), target.key
        is_updated = target.name in base.get("fields", {}) if spec else target.is_updated
        choices[key], choices[f"{key}.text"] = _origin_of(spec)
        choices[f"{key}.updated"] = "on" if is_updated else ""
        choices[f"{key}.name"] = target.name.partition(":")[2] if target.is_named else ""
        choices |= {f"{key}.{option}": spec.get(option, "") for option in target.separators}
    return choices


def with_columns(base: Table, choices: Mapping[str, str], cost_key: str) -> Table:
    """Returns the settings with the mapping that was chosen. Raises UsageError for a choice that makes no sense."""
    table, targets = deepcopy(base), targets_of(base, choices, cost_key)
    for target in targets:
        for section in _sections(target):
            table.get(section, {}).pop(target.name, None)
    for target in targets:
        if spec := _chosen_spec(target, spec_in(base, target), choices):
            name = _chosen_name(target, spec, choices)
            if target.is_named and any(name in table.get(section, {}) for section in _FIELD_SECTIONS):
                raise UsageError(f"{target.label} {name.partition(':')[2]} is there twice.")
            section = target.section or ("fields" if choices.get(f"{target.key}.updated") else "on_create")
            table.setdefault(section, {})[name] = _in_short(spec)
    if not table.get("variants", {}).keys() & {"group", "members"}:
        table.pop("variants", None)
    if not table.get("match", {}).keys() & {"sku", "gtin"}:
        raise UsageError("Choose the column with the SKU or the barcode, by which products are recognised.")
    return {key: value for key, value in table.items() if value != {}}


def _chosen_spec(target: Target, given: Table, choices: Mapping[str, str]) -> Table:
    choice, text = choices.get(target.key, ""), choices.get(f"{target.key}.text", "")
    given_choice, given_text = _origin_of(given)
    if choice == given_choice and (choice != TEXT or text == given_text):
        spec = dict(given)
    elif (column := chosen_column(choice)) is not None:
        spec = {"column": column} | target.options
    elif choice in (TEXT, FORMULA) and text.strip():
        spec = {"template" if choice == TEXT else "formula": text.strip()} | target.options
    else:
        return {}
    for option in target.separators if spec else ():
        spec.pop(option, None)
        if separator := choices.get(f"{target.key}.{option}"):
            spec[option] = separator.strip() or separator
    return spec


def _chosen_name(target: Target, spec: Table, choices: Mapping[str, str]) -> str:
    """Returns the target's key in the settings. An attribute or custom field with no name takes its column's."""
    if not target.is_named:
        return target.name
    if not (name := choices.get(f"{target.key}.name", "").strip() or label_of(spec.get("column", ""))):
        raise UsageError(f"Give each {target.label.lower()} a name.")
    return f"{target.group}:{name}"


def _in_short(spec: Table) -> Table | str:
    """Returns a spec as a person would write it in the settings file."""
    if spec.keys() == {"column"} and "{" not in spec["column"]:
        return str(spec["column"])
    if spec.keys() == {"template"} and "{" in spec["template"]:
        return str(spec["template"])
    return spec
