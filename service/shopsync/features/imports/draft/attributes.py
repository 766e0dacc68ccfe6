"""Suggests an import's attributes: those that have a column each, and those that the file's own cells name."""

import re
from collections import defaultdict

from shopsync.features.imports.draft.columns import Column, Meanings, Table
from shopsync.features.imports.draft.headings import guesses_for, label_of
from shopsync.formulas.cells import VALUE_SEPARATOR

# This matches a heading in lower case, such as `option1 name` or `param/param_name`.
_NAMES = re.compile(r"(?=.*(?:option|attribute|property|param))(?P<start>(?P<path>.*[./])?.*)name")
# This matches `attrs/a[@name='Colour']` in XML, and `specs[name='Colour'].value` in JSON.
_NAMED_MEMBER = re.compile(r"(?P<list>[^\[]+)\[(?P<key>@?\w+)='[^']*'\](?P<value>(?:[./]\w+)?)")
_OF_ATTRIBUTES = re.compile(r"attr|param|propert|spec|feature|characteristic", re.IGNORECASE)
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
        fields |= _numbered_options(meanings, nested) or _variants_title(meanings, nested)
    return fields


def _names_beside_values(meanings: Meanings) -> Table:
    """Maps each pair of columns of which one has an attribute's name, and the other its value."""
    fields: Table = {}
    for names in meanings.columns:
        if values := _values_of(names, meanings):
            labels = dict.fromkeys(label for cell in names.values for label in cell.split(VALUE_SEPARATOR))
            skipped = list(filter(_is_about_money, labels))
            spec = {"column": values.heading, "skip": skipped} if skipped else values.heading
            fields[f"attribute:{names.in_braces}"] = spec
    return fields


def _values_of(names: Column, meanings: Meanings) -> Column | None:
    """Finds `Option1 value` for `Option1 name`, and `PARAM/VAL` for `PARAM/PARAM_NAME`."""
    if not (found := _NAMES.fullmatch(names.heading.lower())):
        return None
    starts = filter(None, [found["start"], found["path"]])
    headings = [start + ending for start in starts for ending in ("value", "val")]
    return next((column for column in meanings.columns if column.heading.lower() in headings), None)


def _named_members(meanings: Meanings) -> Table:
    """Maps each list of named values as a whole. Members with a meaning of their own, such as a cost, are skipped."""
    lists = defaultdict[tuple[str, str], list[str]](list)
    for column in meanings.columns:
        if (found := _NAMED_MEMBER.fullmatch(column.heading)) and _OF_ATTRIBUTES.search(found["list"]):
            step = "/" if found["key"].startswith("@") else "."
            names, values = found["list"] + step + found["key"], found["list"] + found["value"]
            lists[names, values].append(label_of(column.heading))
    unknown = {label_of(column.heading) for column in meanings.unknown()}
    fields: Table = {}
    for (names, values), labels in lists.items():
        # A list may have thousands of names, and each global attribute slows the shop a little.
        spec: Table = {"column": values, "local": True}
        if skipped := [label for label in labels if label not in unknown or _is_about_money(label)]:
            spec["skip"] = skipped
        if skipped != labels:
            fields[f"attribute:{{{names}}}"] = spec
    return fields


def _is_about_money(label: str) -> bool:
    """Whether a name, such as `Net purchase price`, may be that of a figure which shoppers should not see."""
    return any(guess.meaning == "cost" or guess.meaning.endswith("price") for guess in guesses_for(label))


def _variants_title(meanings: Meanings, nested: str) -> Table:
    """Has shoppers choose by a nested variant's own name, if it has no attributes."""
    own = [column for column in meanings.columns if column.is_within(nested)]
    if attribute_fields(Meanings(own), None):
        return {}
    for column in own:
        if any(guess.meaning == "name" for guess in guesses_for(column.heading.removeprefix(nested))):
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
