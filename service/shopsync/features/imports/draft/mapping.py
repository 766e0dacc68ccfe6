"""Suggests a mapping for a file whose layout is not a known one.

Prices and stock go in `fields`, which every file updates. All else goes in `on_create`, so that a first import can't
overwrite the names and texts of products that the shop already has.
"""

import re
from collections import defaultdict

from shopsync.core.display import quoted
from shopsync.features.imports.draft.attributes import attribute_fields
from shopsync.features.imports.draft.columns import (
    MOST,
    Column,
    Meanings,
    Table,
    has_rounded_barcodes,
    likely_code,
    likely_name,
)
from shopsync.features.imports.draft.filters import row_filter
from shopsync.features.imports.draft.headings import says_in_stock
from shopsync.features.imports.draft.lists import categories_of, images_of
from shopsync.features.imports.draft.prices import price_fields

# These meanings are also the names of fields, which take their column as it is.
_PLAIN_FIELDS = ("description", "short_description", "brands", "tags")
# So are these, and another column may have their unit.
_UNITS = {"weight": "weight_unit", "length": "size_unit", "width": "size_unit", "height": "size_unit"}
_PARENT_PATH = re.compile(r"(.+)[./][^./]+")


def nested_path(meanings: Meanings) -> str | None:
    """The path of the variants within an item of XML or JSON: a list whose members have a code and a price or stock."""
    offers = meanings.all("price") + meanings.all("stock")
    for code in meanings.all("sku") + meanings.all("gtin"):
        path = _PARENT_PATH.fullmatch(code.heading)
        if path and code.has_lists and any(column.is_within(path[1]) for column in offers):
            return path[1]
    return None


def suggest_mapping(meanings: Meanings, nested: str | None, cost_key: str, notes: list[str]) -> Table:
    """Returns the keys of an import that map these columns. It adds to `notes` what the user should check."""
    name = _name_column(meanings, nested, notes)
    sku = _sku_column(meanings, nested)
    match = _match(meanings, sku, name, notes)
    table: Table = {"match": match}
    if nested and (group := _item_code(meanings, nested) or name):
        table["variants"] = {"group": group.heading, "complete": True}
    elif (parent := meanings.best("parent")) and sku and parent.mostly(set(sku.values).__contains__):
        match["parent"] = _parent_sku(parent, sku)
    elif parent and name and _groups_variants(parent, name):
        table["variants"] = {"group": parent.heading}
    elif name and name.repeats and _differ_in_attributes(name, meanings.all("attribute")):
        table["variants"] = {"group": name.heading}
        notes.append(f"Rows with the same {quoted(name.heading)} become the variations of one product.")
    if where := row_filter(meanings, notes):
        table["where"] = where
    fields = price_fields(meanings, cost_key, notes) | _stock_field(meanings)
    if not name:
        return table | {"creates": False, "fields": fields}
    return table | {"fields": fields, "on_create": {"name": name.heading} | _details(meanings, name, nested)}


def _name_column(meanings: Meanings, nested: str | None, notes: list[str]) -> Column | None:
    names = [column for column in meanings.all("name") if not column.is_within(nested)]
    if names:
        return next((column for column in names if column.is_filled), names[0])
    # In a price list, the name tends to be headed "Description".
    texts = meanings.all("short_description") + meanings.all("description")
    short_texts = [column for column in texts if column.mostly(lambda text: len(text) <= 150 and "<" not in text)]
    others = [column for column in meanings.unknown() if column.mostly(lambda text: " " in text or text.isalpha())]
    if name := likely_name(short_texts) or likely_name([column for column in others if not column.repeats]):
        notes.append(f"No column is headed as a name, so the name is {quoted(name.heading)}.")
    else:
        notes.append("No column seems to be a name, so this only updates the products that the shop has.")
    return name


def _sku_column(meanings: Meanings, nested: str | None) -> Column | None:
    """The likeliest column of codes, but rather one that differs in each row and is never blank."""
    codes = [column for column in meanings.all("sku") if not nested or column.is_within(nested)]
    return min(codes, key=lambda column: (column.repeats, not column.is_filled), default=None)


def _item_code(meanings: Meanings, nested: str) -> Column | None:
    codes = meanings.all("sku") + meanings.all("parent")
    return next((column for column in codes if column.is_filled and not column.is_within(nested)), None)


def _match(meanings: Meanings, sku: Column | None, name: Column | None, notes: list[str]) -> Table:
    gtin = next((column for column in meanings.all("gtin") if not column.repeats), None)
    match: Table = {key: column.heading for key, column in (("gtin", gtin), ("sku", sku)) if column}
    if sku and gtin and has_rounded_barcodes(gtin):
        notes.append(f"A spreadsheet has rounded some barcodes in {quoted(gtin.heading)}. Those are left out.")
        match["gtin"] = {"formula": f"'' if 'E+' in {gtin.in_braces} else {gtin.in_braces}"}
    if sku or (gtin and gtin.is_filled):
        return match
    if code := likely_code([column for column in meanings.unknown() if column is not name]):
        notes.append(f"No column is headed as a SKU, so products are known by {quoted(code.heading)}.")
        return match | {"sku": code.heading}
    stand_in = name or meanings.columns[0]
    notes.append(
        f"No column seems to be a SKU or barcode, so products are known by {quoted(stand_in.heading)}."
        " If that changes in a later file, the row makes a new product."
    )
    # One name may stand for several sizes.
    parts = [column.in_braces for column in (stand_in, *meanings.all("attribute"))]
    text = f"join(' ', {', '.join(parts)})" if len(parts) > 1 else parts[0]
    return match | {"sku": {"formula": f"left({text}, 100)"}}


def _parent_sku(parent: Column, sku: Column) -> str | Table:
    """Some files give a parent its own SKU in the parent's column."""
    if any(own and own == given for own, given in zip(sku.cells, parent.cells, strict=True)):
        return {"formula": f"'' if {parent.in_braces} == {sku.in_braces} else {parent.in_braces}"}
    return parent.heading


def _groups_variants(group: Column, name: Column) -> bool:
    """Whether rows that share a value seem to be one product's variants: their names begin with the same word."""
    first_words = defaultdict[str, list[str]](list)
    for value, text in zip(group.cells, name.cells, strict=True):
        if value:
            first_words[value].append(text.partition(" ")[0])
    shared = [set(words) - {""} for words in first_words.values() if len(words) > 1]
    return 2 * sum(len(words) <= 1 for words in shared) > len(shared)


def _differ_in_attributes(name: Column, attributes: list[Column]) -> bool:
    """Whether attributes, such as a size, tell apart the rows that share a name."""
    rows = [cells for cells in zip(name.cells, *(column.cells for column in attributes), strict=True) if cells[0]]
    return len(set(rows)) >= MOST * len(rows)


def _stock_field(meanings: Meanings) -> Table:
    if stock := meanings.best("stock"):
        # Suppliers write "10+" or ">10" for a stock that is at least that.
        is_rough = any(value.startswith(">") or value.endswith("+") for value in stock.values)
        return {"stock_quantity": {"formula": f"trim({stock.in_braces}, '>+ ')"} if is_rough else stock.heading}
    column = meanings.best("availability")
    if column and (words := sorted({value.lower() for value in column.values if says_in_stock(value)})):
        return {"stock_status": {"formula": f"'instock' if lower({column.in_braces}) in {words} else 'outofstock'"}}
    return {}


def _details(meanings: Meanings, name: Column, nested: str | None) -> Table:
    """Maps what a new product gets besides its name, price and stock."""
    details: Table = {}
    for field in (*_PLAIN_FIELDS, *_UNITS):
        if column := next((one for one in meanings.all(field) if one is not name), None):
            details[field] = column.heading
            if field in _UNITS and (unit := meanings.best(_UNITS[field])):
                details[field] = {"formula": f"{column.in_braces} and join(' ', {column.in_braces}, {unit.in_braces})"}
    details |= {"categories": categories_of(meanings), "images": images_of(meanings)}
    return {field: spec for field, spec in details.items() if spec} | attribute_fields(meanings, nested)
