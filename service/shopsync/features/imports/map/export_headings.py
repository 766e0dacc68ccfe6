"""Puts the header of WooCommerce's product export into English, and accounts for each heading that it does not know."""

import re
from collections import Counter
from collections.abc import Sequence

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError, listed
from shopsync.features.imports.map.export_wordings import IGNORED, Table, Wordings, checked_table, known_table
from shopsync.features.imports.read.headers import WordedColumn

GTIN = "GTIN, UPC, EAN, or ISBN"
_NEEDED = ("Type", "SKU", "Name")
# Every export of all columns starts with the same ones, in the same order, up to this.
_LAST_IN_ORDER = "Position"
# An older WooCommerce lacks these two.
_NEWER = (GTIN, "Low stock amount")
# These are never told by their place alone, in case someone has put a column of their own there.
_NEVER_GUESSED = ("Regular price", "Sale price", "Stock", *_NEWER)
# A heading with one of these signs may be an attribute's, a download's or a meta key's.
_MAY_BE_ONE_OF_MANY = re.compile("[0-9:：]")
_UNIT = re.compile(r"(?<=\w) \(.*\)$")
_MOST_LISTED = 12


class ExportHeadings:
    """The headings that one import knows: WooCommerce's in many languages, and any of its own."""

    def __init__(self, own: Table) -> None:
        own, known = checked_table(own), known_table()
        english = {column: [column] for column in known}
        english["Visibility in catalog"].append("Visibility in catalogue")  # outside the United States
        self._only_english = Wordings(english)
        self._english_and_own = Wordings(english, own)
        self._every_language = Wordings(known, english, own)
        # An export's header is found by these columns.
        self.needed: list[str] = [WordedColumn.of(name, [*known[name], *own.get(name, ())]) for name in _NEEDED]

    def recognise(self, headings: Sequence[str]) -> bool:
        """Whether these are the headings of an export. A supplier's own file may have a type, a SKU and a name too."""
        meanings = [self._every_language.meanings(heading) for heading in headings]
        if not all([name] in meanings for name in _NEEDED):
            return False
        if ["Regular price"] not in meanings:  # Then any unknown column may be the price.
            return all(meanings)
        return not self._is_translated(headings) or 2 * sum(map(bool, meanings)) > len(headings)

    def in_english(self, headings: Sequence[str]) -> tuple[list[str], list[str]]:
        """Returns the English heading of each column, or a blank for one that is not read, and notes for the run.

        Raises BadFileError if a translated file has an unknown heading that may be one of WooCommerce's columns.
        """
        is_translated = self._is_translated(headings)
        wordings = self._every_language if is_translated else self._english_and_own
        english, notes = _chosen([wordings.meanings(heading) for heading in headings]), []
        if is_translated:
            for position, column in _by_order(headings, english, wordings).items():
                english[position] = column
                notes.append(f"the heading {quoted(headings[position])} is taken for {quoted(column)}, by its place")
            _refuse_possible_columns(headings, english)
        unknown = [heading for heading, column in zip(headings, english, strict=True) if heading.strip() and not column]
        if unknown:
            notes.append(f"these columns are not WooCommerce's, and are not read: {listed(unknown, _MOST_LISTED)}")
        return ["" if column == IGNORED else column for column in english], notes

    def _is_translated(self, headings: Sequence[str]) -> bool:
        """Whether a file is in another language. An English one may well have a foreign column that staff added."""
        english = [column for heading in headings for column in self._only_english.meanings(heading)]
        known = sum(bool(self._every_language.meanings(heading)) for heading in headings)
        return not set(_NEEDED).issubset(english) or 2 * len(english) < known


def _chosen(meanings: Sequence[list[str]]) -> list[str]:
    """Picks each column's English heading. Columns with one wording for two things have those in the export's order."""
    certain = {some[0] for some in meanings if len(some) == 1}
    seen = Counter[tuple[str, ...]]()
    english = []
    for some in meanings:
        if len(some) > 1:
            free = [column for column in some if column not in certain]
            # An attribute always has its name, whereas a list of linked products could be either.
            is_clear = len(free) == meanings.count(some) or some[0].startswith("Attribute")
            earlier = seen[tuple(some)]
            seen[tuple(some)] += 1
            some = free[earlier:] if is_clear else []
        english.append(some[0] if some else "")
    return english


def _in_order() -> list[str]:
    columns = list(known_table())
    return columns[: columns.index(_LAST_IN_ORDER) + 1]


def _without_unit(column: str) -> str:
    return _UNIT.sub(" (%s)", column)


def _by_order(headings: Sequence[str], english: Sequence[str], wordings: Wordings) -> dict[int, str]:
    """Tells unknown headings by their positions, if the file has just the columns of a whole export in their order."""
    for lacking in ((), _NEWER[:1], _NEWER):
        expected = [column for column in _in_order() if column not in lacking]
        pairs = zip(english, expected, strict=False)
        if len(english) < len(expected) or any(_without_unit(one) not in ("", IGNORED, other) for one, other in pairs):
            continue
        found = {}
        for position, column in enumerate(expected):
            is_sure = headings[position].startswith("GTIN") if column == GTIN else column not in _NEVER_GUESSED
            if is_sure and headings[position].strip() and not english[position] and column not in english:
                found[position] = column.replace("%s", wordings.unit_in(headings[position]))
        return found
    return {}


def _refuse_possible_columns(headings: Sequence[str], english: Sequence[str]) -> None:
    """Raises BadFileError for unknown headings, unless they can only be a plugin's or someone's own."""
    present = set(map(_without_unit, english))
    lacking = [column for column in _in_order() if column not in present]
    end = english.index(_LAST_IN_ORDER) if _LAST_IN_ORDER in english else len(english)
    is_whole = set(lacking).issubset(_NEWER)
    doubtful = []
    for position, heading in enumerate(headings):
        may_be_a_lacking_one = not is_whole or (bool(lacking) and position < end)
        if heading.strip() and not english[position] and (may_be_a_lacking_one or _MAY_BE_ONE_OF_MANY.search(heading)):
            doubtful.append(heading)
    if doubtful:
        lacks = f", and lacks {listed(lacking, _MOST_LISTED)}" if lacking else ""
        raise BadFileError(
            f"has the unknown headings {listed(doubtful, _MOST_LISTED)}{lacks}. Say which column each is in the"
            " import's `headings`,"
            f' as in headings."Attribute %d name" = ["…"], or list it in headings.{IGNORED}'
        )
