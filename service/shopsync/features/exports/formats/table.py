"""What the formats `csv`, `xlsx` and `jsonl` share: a row for each product and variation, with the chosen columns."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from shopsync.features.exports.format import Format, Item, ShopName
from shopsync.features.exports.formats.columns import Column, ColumnPlan
from shopsync.formulas.cells import BadRowError, ExactNumber
from shopsync.settings import Settings
from shopsync.sheets.cells import DIGESTS, CellType, tidy
from shopsync.sheets.fields import Merchandise, images_of
from shopsync.sheets.stamps import SheetLayout, Stamp, Stamper, clue_digests, digest_of_ids
from shopsync.wordpress.records import Product
from shopsync.writer.site_home import comparable

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_FORMULA_TYPES = (CellType.TEXT, CellType.NUMBER)
_CACHED_CELLS = 1024
# A cache would only fill up with these. The last is that of a formula's column.
_SELDOM_REPEATED = ("id", "sku", "gtin", "name", "slug", "permalink", "images", "description", "short_description", "")

Speller = Callable[[str], str]
_Result = TypeVar("_Result")


def is_plain_number(text: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(text))


def with_cache(field: str, function: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Has a function of a field's cells remember its results, if that field's cells often repeat."""
    return function if field in _SELDOM_REPEATED or field.startswith("meta:") else lru_cache(_CACHED_CELLS)(function)


class TableFormat(Format):
    """A format whose items are rows. A subclass says how a cell and a row are spelt."""

    can_be_edited = True

    def __init__(self, settings: Settings, name: str, shop: ShopName) -> None:
        super().__init__(settings, name, shop)
        plan = ColumnPlan(settings, name)
        self.columns, self._admits, self.shows_prices = plan.columns, plan.admits, plan.shows_prices
        self._steps = [(column.read, self._writer(column)) for column in self.columns]
        self._stamped = [column.stamped for column in self.columns]
        self.has_stamps = self.can_be_edited and self.export.editable and any(one.is_editable for one in self.columns)
        self._stamper = Stamper(self._stamped)
        fields = {column.field for column in self._stamped}
        self._shows_stock, self._shows_images = "stock_quantity" in fields, "images" in fields

    @abstractmethod
    def speller(self, column: Column, cell_type: CellType) -> Speller:
        """Makes the function that spells a column's cells. Their texts are tidy, and may be blank."""

    @abstractmethod
    def row(self, cells: Sequence[str], stamp: str) -> bytes:
        """Joins a row's spelt cells. `stamp` is empty if the table has no stamps."""

    def fitted(self, text: str) -> str:
        """Returns as much of a text as a cell can hold."""
        return text

    def stamp_heading(self) -> str:
        return SheetLayout(comparable(self.shop.home), self._stamped).heading if self.has_stamps else ""

    def _writer(self, column: Column) -> Callable[[str], tuple[str, int]]:
        """Makes the function that gives a cell's spelling and digest."""
        if not column.type:
            text_writer, number_writer = (self._writer(column._replace(type=one)) for one in _FORMULA_TYPES)
            return lambda text: number_writer(text) if type(text) is ExactNumber else text_writer(text)
        spell, digest, fitted = self.speller(column, column.type), DIGESTS[column.type], self.fitted
        blank = spell(""), 0

        def write(text: str) -> tuple[str, int]:
            if not text:
                return blank
            text = fitted(tidy(text))
            return spell(text), digest(text)

        return with_cache(column.stamped.field, write)

    def items(self, product: Product, change: int) -> list[Item]:
        items, family = [], list[Merchandise]((product, *product.variations))
        for item in family:
            try:
                if not self._admits or self._admits(product, item):
                    items.append(Item(item.id, self._row_of(product, item, change)))
            except BadRowError as error:
                items.append(Item(item.id, reason=str(error)))
        return items

    def _row_of(self, product: Product, item: Merchandise, change: int) -> bytes:
        cells, digests = zip(*[write(read(product, item)) for read, write in self._steps], strict=True)
        if not self.has_stamps:
            return self.row(cells, "")
        # What the table does not show stays out of the stamp, or the file would change with it.
        images = digest_of_ids([image.id for image in images_of(item)]) if self._shows_images else 0
        clues = clue_digests(item.date_created_gmt, product.sku, product.name)
        stamp = Stamp(item.id, change if self._shows_stock else 0, *clues, images, digests)
        return self.row(cells, self._stamper.write(stamp))
