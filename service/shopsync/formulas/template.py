"""Fills templates, such as `{Brand} {Title}`, with a row's cells."""

import re
from collections.abc import Sequence

from shopsync.formulas.cells import joined

COLUMN = re.compile(r"\{([^{}]+)\}")


class Template:
    """A text with the names of columns in braces."""

    def __init__(self, text: str) -> None:
        self._parts = COLUMN.split(text)
        self.columns = [name.strip() for name in self._parts[1::2]]

    def fill(self, cells: Sequence[str]) -> str:
        """Gives the text for a row's cells, which are in the order of `columns`. It is blank if they all are."""
        if not any(cells):
            return ""
        parts = self._parts.copy()
        parts[1::2] = cells
        text = joined(parts if parts[0] else parts[1:])
        return type(text)(text.strip())  # an exact amount stays one
