"""Suggests how to read the categories and the images, which files spread over columns and separate in many ways."""

import re
from collections import defaultdict

from shopsync.features.imports.draft.columns import Column, Meanings, Table
from shopsync.features.imports.draft.headings import words_of
from shopsync.formulas.cells import VALUE_SEPARATOR

_SEPARATORS = ("|", ";", "/", "\\", "::")
_BETWEEN_ADDRESSES = re.compile(r"([|;] *|[^, ][ \n])https?://")


def categories_of(meanings: Meanings) -> str | Table | None:
    if not (best := meanings.best("categories")):
        return None
    # `Category 1` and `Category 2` have the same words.
    levels = [column for column in meanings.all("categories") if words_of(column.heading) == words_of(best.heading)]
    levels += meanings.all("subcategory")
    if len(levels) > 1 and not best.has_lists and not any(">" in value for value in best.values):
        return " > ".join(column.in_braces for column in levels)
    spec: Table = {}
    for separator in _SEPARATORS:
        is_path = ">" not in "".join(best.values) and "levels" not in spec and _parts_levels(best, separator)
        if is_path:
            spec["levels"] = separator
        elif separator in "|;" and any(separator in re.sub(r"&#?\w+;", "", value) for value in best.values):
            spec.setdefault("split", separator)
    return {"column": best.heading, **spec} if spec else best.heading


def _parts_levels(column: Column, separator: str) -> bool:
    """Whether a separator parts the levels of a path: half the values have it, and a top level is never a lower one."""
    paths = [path.split(separator) for value in column.values for path in value.split(VALUE_SEPARATOR)]
    depths = defaultdict[str, set[bool]](set)
    for path in paths:
        for depth, name in enumerate(path):
            depths[name.strip()].add(depth == 0)
    is_common = 2 * sum(len(path) > 1 for path in paths) >= len(paths)
    return separator != ";" and is_common and all(len(seen) == 1 for seen in depths.values())


def images_of(meanings: Meanings) -> str | Table | None:
    columns = meanings.all("images")
    columns = [column for column in columns if "thumb" not in column.heading.lower()] or columns
    if not columns:
        return None
    text = columns[0].heading if len(columns) == 1 else ", ".join(column.in_braces for column in columns)
    values = [value for column in columns for value in column.values]
    is_plain = all(value.lower().startswith("http") and not _BETWEEN_ADDRESSES.search(value) for value in values)
    if is_plain:
        return text
    # Such as a list in brackets, or addresses between bars.
    joined = f"join(' ', {', '.join(column.in_braces for column in columns)})" if columns[1:] else columns[0].in_braces
    return {"formula": rf"""extract_all({joined}, 'https?://[^\s|;"\x27\]]+')"""}
