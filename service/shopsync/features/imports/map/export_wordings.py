"""Looks up what a heading of WooCommerce's product export is in English.

A wording is a heading as some language has it. In a wording, `%d` stands for a number, and `%s` for a unit or meta key.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from shopsync.core.display import quoted
from shopsync.core.errors import SettingsError
from shopsync.features.imports.read.records import folded
from shopsync.settings.layouts import WOOCOMMERCE, layout_table

# These are wordings by their English heading.
Table = Mapping[str, Sequence[str]]

# An import lists under this key the headings that it is not to read.
IGNORED = "ignored"
_UNITS = ("kg", "g", "lbs", "oz", "m", "cm", "mm", "in", "yd")
_NUMBER = re.compile("[0-9]+")
_WITH_UNIT = re.compile(r"([^(（]+)[(（](.*)[)）]\s*")
_WITH_KEY = re.compile(r"([^:：]+)[:：](.*)")


def known_table() -> Table:
    """The wordings of WooCommerce's language packs. Its headings are in the order in which the export has them."""
    table: Table = layout_table(WOOCOMMERCE)["headings"]
    return table


def _compared(wording: str) -> str:
    """A wording without what changes when it is typed again: its case, spaces and kind of apostrophe."""
    return folded(wording).replace(" ", "").replace("’", "'")


def checked_table(own: Table) -> Table:
    """Spells the keys of an import's own `headings` as the export does. Raises SettingsError for any that it lacks."""
    spellings = {_compared(english): english for english in (*known_table(), IGNORED)}
    table = {}
    for key, wordings in own.items():
        if not (english := spellings.get(_compared(key))):
            example = 'such as "Regular price" or "Attribute %d name"'
            raise SettingsError(f"headings: {quoted(key)} is not a heading of WooCommerce's export, {example}")
        for sign in ("%d", "%s"):
            if sign in english and not all(sign in wording for wording in wordings):
                raise SettingsError(f"headings: each wording of {quoted(english)} needs its {sign}")
        table[english] = wordings
    return table


class Wordings:
    """An index of some tables of wordings. Where two tables have the same wording, the later one counts."""

    def __init__(self, *tables: Table) -> None:
        self._headings: dict[str, list[str]] = {}
        self._units: dict[str, str] = {}
        for table in tables:
            headings = defaultdict[str, list[str]](list)
            for english, wordings in table.items():
                for wording in dict.fromkeys(map(_compared, wordings)):
                    if english in _UNITS:
                        self._units[wording] = english
                    else:
                        headings[wording].append(english)
            self._headings |= headings

    def meanings(self, heading: str) -> list[str]:
        """Lists the English headings that a heading may be. A few translations give two columns one wording."""
        if found := self._english_for(heading):
            return found
        if (parts := _WITH_KEY.fullmatch(heading)) and (found := self._english_for(f"{parts[1]}:%s")):
            return [english.replace("%s", parts[2].strip()) for english in found]
        if (parts := _WITH_UNIT.fullmatch(heading)) and (found := self._english_for(f"{parts[1]}(%s)")):
            return [english.replace("%s", self.unit_in(heading)) for english in found]
        if number := _NUMBER.search(heading):
            found = self._english_for(heading.replace(number[0], "%d", 1))
            return [english.replace("%d", number[0]) for english in found]
        return []

    def unit_in(self, heading: str) -> str:
        """The unit in a heading's brackets, in English if it is known. It is blank if there are no brackets."""
        unit = parts[2].strip() if (parts := _WITH_UNIT.fullmatch(heading)) else ""
        return self._units.get(_compared(unit), unit)

    def _english_for(self, wording: str) -> list[str]:
        return self._headings.get(_compared(wording), [])
