"""Suggests an import's attributes: those that have a column each, and those that the file's own cells name."""

import re
from collections import defaultdict

from shopsync.features.imports.draft.columns import Column, Meanings, Table
from shopsync.features.imports.draft.headings import guesses_for, label_of
from shopsync.formulas.cells import VALUE_SEPARATOR

# This matches a heading such as `Option1 name` or `PARAM/PARAM_NAME`, whose values are in a column with the same start.
_NAMES = re.compile(r"(.*(?:option|attribute|property|param).*)name", re.IGNORECASE)
# This matches `attrs/a[@name='Colour']` in XML, and `specs[name='Colour'].value` in JSON.
_NAMED_MEMBER = re.compile(r"(?P<list>[^\[]+)\[(?P<key>@?\w+)='[^']*'\](?P<value>(?:[./]\w+)?)")
_LISTS_OF_ATTRIBUTES = re.compile(r"attr|param|propert|spec|feature|characteristic", re.IGNORECASE)
# Shopify gives this option to a product that has no variants.
_WITHOUT_DEFAULT_TITLE = {"table": {"Default Title": ""}, "otherwise": "keep"}


def attribute_fields(meanings: Meanings, nested: str | None) -> Table:
    fields: Table = {}
    for column in meanings.all("attribute"):
        # An item's list of all its variants' colours says nothing of one variant.
        if not (nested and column.has_lists and not column.is_within(nested)):
            label = label_of(column.heading)
            fields.setdefault(f"attribute:{label[:1].upper()}{label[1:]}", column.heading)
    fields |= _names_beside_values(meanings) | _named_members(meanings)
    if nested:
        fields |= _numbered_options(meanings, nested)
    if nested and not fields:
        fields = _variants_title(meanings, nested)
    return fields


def _names_beside_values(meanings: Meanings) -> Table:
    by_heading = {column.heading.lower(): column for column in meanings.columns}
    fields: Table = {}
    for column in meanings.columns:
        if not (found := _NAMES.fullmatch(column.heading.lower())):
            continue
        starts = found[1], re.sub(r"[^./]*$", "", found[1]) or found[1]
        headings = [start + ending for start in starts for ending in ("value", "val")]
        if values := next((by_heading[heading] for heading in headings if heading in by_heading), None):
            labels = dict.fromkeys(label for cell in column.values for label in cell.split(VALUE_SEPARATOR))
            skipped = list(filter(_is_about_money, labels))
            spec = {"column": values.heading, "skip": skipped} if skipped else values.heading
            fields[f"attribute:{column.in_braces}"] = spec
    return fields


def _named_members(meanings: Meanings) -> Table:
    """Maps each list of named values as a whole. Members with a meaning of their own, such as a cost, are skipped."""
    lists = defaultdict[tuple[str, str], list[Column]](list)
    for column in meanings.columns:
        if (found := _NAMED_MEMBER.fullmatch(column.heading)) and _LISTS_OF_ATTRIBUTES.search(found["list"]):
            step = "/" if found["key"].startswith("@") else "."
            lists[found["list"] + step + found["key"], found["list"] + found["value"]].append(column)
    fields: Table = {}
    unknown = {column.heading for column in meanings.unknown()}
    for (names, values), columns in lists.items():
        labels = {label_of(column.heading): column.heading in unknown for column in columns}
        skipped = [label for label, is_unknown in labels.items() if not is_unknown or _is_about_money(label)]
        if len(skipped) < len(labels):
            # A list may have thousands of names, and each global attribute slows the shop a little.
            fields[f"attribute:{{{names}}}"] = {"column": values, "local": True} | (
                {"skip": skipped} if skipped else {}
            )
    return fields


def _is_about_money(label: str) -> bool:
    """Whether a name, such as `Net purchase price`, may be that of a figure which shoppers should not see."""
    return any(guess.meaning == "cost" or guess.meaning.endswith("price") for guess in guesses_for(label))


def _variants_title(meanings: Meanings, nested: str) -> Table:
    """Has shoppers choose by a nested variant's own name."""
    for column in meanings.columns:
        guesses = guesses_for(column.heading.removeprefix(nested))
        if column.is_within(nested) and any(guess.meaning == "name" for guess in guesses):
            return {"attribute:Variant": {"column": column.heading, "local": True}}
    return {}


def _numbered_options(meanings: Meanings, nested: str) -> Table:
    """Maps `option1` to `option3` of Shopify's JSON, whose names are in the item's list `options`."""
    if not any(column.heading.startswith(("options[name=", "options.name")) for column in meanings.columns):
        return {}
    headings = {column.heading for column in meanings.columns}
    return {
        f"attribute:{{options.{number - 1}.name}}": {"column": heading} | _WITHOUT_DEFAULT_TITLE
        for number in (1, 2, 3)
        if (heading := f"{nested}.option{number}") in headings
    }
