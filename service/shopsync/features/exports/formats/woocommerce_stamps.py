"""Stamps the rows of the format `woocommerce`, so that the file can be edited and imported into its own shop."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from shopsync.features.exports.formats.delimited import in_quotes
from shopsync.features.exports.formats.table import with_cache
from shopsync.sheets.cells import DIGESTS, CellType, tidy, without_guard
from shopsync.sheets.fields import PRICES, Merchandise, images_of, sheet_field
from shopsync.sheets.stamps import SheetLayout, Stamp, StampedColumn, Stamper, clue_digests, digest_of_ids
from shopsync.sheets.woocommerce import (
    AS_SHEET_CELL,
    FIELDS_BY_HEADING,
    attribute_cells,
    stamped_columns,
    switches_in,
)
from shopsync.wordpress.records import Product

_TYPE_AT = list(FIELDS_BY_HEADING).index("Type")


class WooCommerceStamper:
    """Makes the stamps of one export. It takes each cell as the file spells it, with any quotes."""

    def __init__(self, home: str, meta_keys: Sequence[str], *, changes_prices: bool) -> None:
        self._home = home
        self._listed = [StampedColumn(f"meta:{key}", f"Meta: {key}") for key in meta_keys]
        for heading, field in FIELDS_BY_HEADING.items():
            if changes_prices and field in PRICES:
                self._listed.append(StampedColumn(field, heading, is_derived=True))
        columns = stamped_columns(self._listed)
        self._stamper = Stamper(columns)
        self._digesters = [_digester(column.field) for column in columns]

    def heading(self, attribute_count: int) -> str:
        return SheetLayout(self._home, self._listed, attribute_count).heading

    def stamp(
        self, product: Product, item: Merchandise, change: int, cells: list[str], attributes: list[tuple[str, ...]]
    ) -> str:
        """Returns the stamp that a row has while its links are blank."""
        all_cells = [*cells, *_worked_out(cells[_TYPE_AT], *attributes), "", "", ""]
        digests = [digest(cell) if cell else 0 for digest, cell in zip(self._digesters, all_cells, strict=True)]
        clues = clue_digests(item.date_created_gmt, product.sku, product.name)
        images = digest_of_ids([image.id for image in images_of(item)])
        return self._stamper.write(Stamp(item.id, change, *clues, images, digests))

    def with_links(self, stamp_cell: str, links: Sequence[str]) -> str:
        """Returns a stamp again, with the digests of its row's links. Those are known only once the file is whole."""
        stamp, first = self._stamper.read(stamp_cell), -len(links)
        assert stamp
        digests = [digest(cell) for digest, cell in zip(self._digesters[first:], links, strict=True)]
        return self._stamper.write(stamp._replace(cells=[*stamp.cells[:first], *digests]))


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell


@lru_cache(maxsize=1024)
def _worked_out(type_cell: str, *attributes: tuple[str, ...]) -> list[str]:
    """Returns the cells that a stamp covers and the file has no columns for, spelt like the file's own."""
    cells = switches_in(_unquoted(type_cell)) + attribute_cells([list(map(_unquoted, one)) for one in attributes])
    return list(map(in_quotes, cells))


def _digester(field: str) -> Callable[[str], int]:
    known = sheet_field(field)
    digest, as_sheet_cell = DIGESTS[known.type if known else CellType.TEXT], AS_SHEET_CELL.get(field, str)
    return with_cache(field, lambda cell: digest(without_guard(tidy(as_sheet_cell(_unquoted(cell).strip())))))
