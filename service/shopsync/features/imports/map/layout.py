"""The types that all layouts share. A layout says which product a row is about, and gives its fields' values.

A product's codes are its GTINs, SKU and ID.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.read.records import FileRecord, folded

Cells = Sequence[str]
# A row's values, by the field names that the settings use. An absent field is unchanged, and an empty one is cleared.
Fields = dict[str, Any]
# A code is a GTIN as a number, or a SKU in lower case.
Code = int | str

PROMOTION = "promotion"
IMAGES = "images"


def sku_code(sku: str) -> str:
    return sku.strip().casefold()


class Identity(NamedTuple):
    """The codes by which a row names its product."""

    gtins: list[str]
    sku: str
    # For a variation: its parent's SKU, or `id:` and its parent's ID in the file.
    parent: str = ""
    # Only WooCommerce's export gives these two.
    file_id: int = 0
    name: str = ""
    # For a product of an import with `variants`: the ID of the group that it stands for, or a blank.
    group: str | None = None

    @property
    def codes(self) -> tuple[Code, ...]:
        """The row's first GTIN and its SKU, leaving out whichever the row lacks."""
        return (*map(int, self.gtins[:1]), *([sku_code(self.sku)] if self.sku else []))


# This gives the ID of a row's product in the shop, or 0. It raises BadRowError if the codes can't be matched.
FindProduct = Callable[[Identity], int]


class AttributeCell(NamedTuple):
    """What a row says about one attribute: the names of its options, and how the product shows it."""

    names: list[str]
    is_global: bool
    visible: bool
    default: str = ""
    # The attribute's label, where the field's name may not give it, as when two attributes of one row share a label.
    label: str = ""
    # A variation takes such an attribute only if its product already varies by it.
    only_describes: bool = False


class Offer(NamedTuple):
    """The promotion that a row gives. One with neither price nor badge ends the sale."""

    price: str = ""
    starts: int | None = None
    ends: int | None = None
    badge: str = ""
    prior_price: str = ""


class Mapper(Protocol):
    """Reads the rows of one file, using a layout and the file's header. A bad row raises BadRowError."""

    def admits(self, cells: Cells) -> bool:
        """Whether the row passes the import's `where` filter."""

    def identify(self, cells: Cells) -> Identity: ...

    def owned(self, cells: Cells, language: str) -> Fields:
        """Reads the fields that the import keeps up to date on every run."""

    def at_creation(self, cells: Cells, language: str) -> Fields:
        """Reads the fields that are written only when the row creates its product."""

    def merged(self, records: Iterable[FileRecord], find_product: FindProduct) -> Iterable[FileRecord]:
        """Merges the records into one for each product, where the file has one for each warehouse."""


class Columns(Protocol):
    """The names of the columns that a layout reads, which are needed to open a file."""

    columns: list[str]
    # The columns that a table's header must have.
    needed: list[str]
    # The paths that some row of an XML or JSON file must have.
    expected: list[str]


class Layout(Columns, Protocol):
    """A way of mapping columns to fields: by an import's settings, or as WooCommerce's export does."""

    def fit(self, header: Sequence[str], notation: Notation) -> Mapper:
        """Makes the mapper for a file with this header and notation."""


class Header:
    """A file's headings, in which columns are looked up by name."""

    def __init__(
        self,
        headings: Sequence[str],
        other_headings: Mapping[str, Sequence[str]] | None = None,
        repeatable: Iterable[str] = (),
    ) -> None:
        """`other_headings` has those that a column may have in place of its name, the likeliest first.

        A file may have each of the `repeatable` columns several times.
        """
        self._headings = list(headings)
        self._folded = list(map(folded, headings))
        self._others = {folded(column): others for column, others in (other_headings or {}).items()}
        self._repeatable = set(repeatable)

    def position_of(self, column: str) -> int | None:
        return next(iter(self.positions_of(column)), None)

    def positions_of_all(self, columns: Iterable[str]) -> set[int]:
        return {position for column in columns for position in self.positions_of(column)}

    def positions_of(self, column: str) -> list[int]:
        """A column's positions, if any. An exact match wins over one that ignores case and spacing."""
        for heading in (column, *self._others.get(folded(column), ())):
            for headings, name in ((self._headings, heading), (self._folded, folded(heading))):
                positions = [position for position, one in enumerate(headings) if one == name]
                if len(positions) > 1 and column not in self._repeatable:
                    raise BadFileError(f"has two columns named {quoted(heading)}")
                if positions:
                    return positions
        return []
