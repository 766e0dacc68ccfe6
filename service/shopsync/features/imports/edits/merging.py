"""Decides which of a row's edits to write, by comparing each with its exported cell and with the shop's value now.

Say that a price was exported as 10 and edited to 12. If the shop still has 10, it gets 12. If it has 12, nothing is
left to do. If it has 11, both have changed it: the shop's value stays, and the row gets a warning.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from shopsync.core.display import quoted
from shopsync.core.errors import UnreadableError
from shopsync.features.imports.edits.columns import ATTRIBUTES
from shopsync.features.imports.edits.model import CellEdit, RowEdits, not_written
from shopsync.features.imports.edits.readings import CellReadings
from shopsync.features.imports.edits.shop_cells import (
    INHERITED,
    ShopCells,
    has_counted_stock,
    inherits,
    is_exported_post,
)
from shopsync.features.imports.edits.spoiling import how_spoilt, is_same_text
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import IMAGES, Fields
from shopsync.settings.fields import claim_of
from shopsync.sheets.cells import DIGESTS, CellType, digest_of_text, without_guard
from shopsync.sheets.fields import sheet_field
from shopsync.sheets.stamps import Stamp, digest_of_ids
from shopsync.sheets.woocommerce import LINKS_BY_HEADING
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

# This meta key lists a digest of each of the latest stock edits that a post has taken.
STOCK_EDITS = f"{OWN_PREFIX}stock_edits"
STOCK, STOCK_STATUS = "stock_quantity", "stock_status"

_REMEMBERED_STOCK_EDITS = 50


@dataclass
class Merged:
    """The fields to write for one row, and the warnings about its other edits."""

    fields: Fields = field(default_factory=Fields)
    warnings: list[str] = field(default_factory=list)


class _RefusedError(Exception):
    """An edit is not to be written. The message says why."""


class Merger:
    """Compares the rows of one batch with its posts, before any of those is changed."""

    def __init__(self, shop: ShopCells, readings: CellReadings) -> None:
        self._shop = shop
        self._readings = readings

    def merge(self, post: SitePost, values: Fields, edits: RowEdits) -> Merged:
        """Picks from a row's values those that are to be written. Raises BadRowError if an edit is no value."""
        if not edits.stamp:
            return self._unstamped(post, values, edits)
        if not is_exported_post(post, edits.stamp):
            raise BadRowError(f"its product is gone, and another has got its ID, {post.id}")
        merged, refused = Merged(), dict[str, str]()
        for name, value in values.items():
            edit = edits.cells[name]
            try:
                if self._is_to_be_written(post, edit, value, edits.stamp):
                    merged.fields[name] = value
            except _RefusedError as why:
                merged.warnings.append(_not_written(edit, str(why)))
                refused[_group_of(name)] = edit.heading
        for name in [name for name in merged.fields if _group_of(name) in refused]:
            merged.warnings.append(_not_written(edits.cells[name], f"it goes with {refused[_group_of(name)]}"))
            del merged.fields[name]
        _settle_stock(post, merged, edits.stamp, edits)
        return merged

    def _is_to_be_written(self, post: SitePost, edit: CellEdit, value: object, stamp: Stamp) -> bool:
        """Returns False for an edit that needs nothing, and raises _RefusedError for one that must be reported."""
        if edit.field == STOCK and _digest_of_stock_edit(stamp, edit) in _stock_edits_of(post):
            return False  # Whatever has been sold since stays sold, even if the stock is as exported again.
        is_new = self._are_new_images(post, value, stamp) if edit.field == IMAGES else self._is_new_value(post, edit)
        if is_new and edit.fault:
            raise BadRowError(edit.fault)
        return is_new

    def _is_new_value(self, post: SitePost, edit: CellEdit) -> bool:
        known = sheet_field(edit.field)
        assert known
        if post.parent and known.is_of_product:
            if self._says(edit, post.parent) or not edit.text:  # as after a replacement all down its column
                return False
            raise _RefusedError("a variation has that from its product, so edit the product's row")
        if self._says(edit, post):
            return False
        present = self._present(post, edit)
        if DIGESTS[known.type](present) != edit.exported and not self._has_products_value(post, edit):
            raise _RefusedError(f"the shop now has {quoted(present) if present else 'none'}, which the export did not")
        if how := how_spoilt(without_guard(edit.text), present, known.type):
            raise _RefusedError(how)
        return True

    def _has_products_value(self, post: SitePost, edit: CellEdit) -> bool:
        """Whether a variation's cell differs from the exported one only because it has its product's value."""
        if inherits(post, edit.field):  # This same file may have changed the product's.
            return True
        # WooCommerce's format has a blank for a variation's own value too, if that is the same as the product's.
        if post.parent and edit.field in INHERITED and not edit.exported:
            return self._present(post, edit) == self._present(post.parent, edit)
        return False

    def _present(self, post: SitePost, edit: CellEdit) -> str:
        """Returns the cell that an export would give now."""
        with suppress(UnreadableError):
            return self._shop.cell(post, edit.field)
        raise _RefusedError("the value that the shop now has can't be read")

    def _says(self, edit: CellEdit, post: SitePost) -> bool:
        """Whether a cell says what the post has now."""
        known, present = sheet_field(edit.field), self._present(post, edit)
        assert known
        if known.type in (CellType.TEXT, CellType.SET) and is_same_text(edit.text, present):
            return True
        return self._readings.is_as_exported(edit.text, known.type, DIGESTS[known.type](present))

    def _are_new_images(self, post: SitePost, wanted: object, stamp: Stamp) -> bool:
        if wanted in (present := self._shop.images(post)):
            return False
        if stamp.images not in map(digest_of_ids, present):
            raise _RefusedError("the shop now has other images than the export did")
        return True

    def _unstamped(self, post: SitePost, values: Fields, edits: RowEdits) -> Merged:
        """Merges an added row whose product exists, as when a file is imported twice. Nothing tells what was edited.

        Only a product with no image gets the row's, since fetching them may have failed the first time.
        """
        merged, differing = Merged(), []
        for name, value in values.items():
            if name in LINKS_BY_HEADING.values():  # They come this far only if the product has none.
                merged.fields[name] = value
            if not (edit := edits.cells.get(name)):
                continue
            if name == IMAGES and not any(self._shop.images(post)):
                merged.fields[name] = value
            elif not self._has_already(post, edit, value):
                differing.append(edit.heading)
        if differing:
            merged.warnings.append(
                f"it is an added row, but its product is in the shop already, so these cells are not written:"
                f" {', '.join(differing)}. Export the product, and edit that row"
            )
        return merged

    def _has_already(self, post: SitePost, edit: CellEdit, value: object) -> bool:
        with suppress(_RefusedError):
            return value in self._shop.images(post) if edit.field == IMAGES else self._says(edit, post)
        return False


def _not_written(edit: CellEdit, why: str) -> str:
    return not_written(edit.heading, edit.text, why)


def _group_of(name: str) -> str:
    """Returns a name that is the same for fields that make sense only together, such as a sale's price and dates."""
    return name if name == ATTRIBUTES else claim_of(name)


def _digest_of_stock_edit(stamp: Stamp, edit: CellEdit) -> str:
    figure = DIGESTS[CellType.NUMBER](edit.text.replace(",", "."))
    return f"{digest_of_text(f'{stamp.change} {edit.exported} {figure}'):x}"


def _stock_edits_of(post: SitePost) -> list[str]:
    return (post.meta.get(STOCK_EDITS) or "").split()


def _will_be_counted(post: SitePost, fields: Fields) -> bool:
    """Whether a post's stock is counted once it has these fields."""
    if STOCK in fields:
        return bool(fields[STOCK] != "")
    return bool(fields.get("manage_stock", has_counted_stock(post) or has_counted_stock(post.head)))


def _settle_stock(post: SitePost, merged: Merged, stamp: Stamp, edits: RowEdits) -> None:
    """Has the post remember an edit of its stock, and drops a stock status that WooCommerce would overrule."""
    fields = merged.fields
    if STOCK_STATUS in fields and (post.has_parts or _will_be_counted(post, fields)):
        del fields[STOCK_STATUS]
        if STOCK not in fields:
            merged.warnings.append(
                _not_written(edits.cells[STOCK_STATUS], "it follows from the quantity, or from the variations")
            )
    if STOCK in fields:
        remembered = [*_stock_edits_of(post), _digest_of_stock_edit(stamp, edits.cells[STOCK])]
        fields[f"meta:{STOCK_EDITS}"] = " ".join(remembered[-_REMEMBERED_STOCK_EDITS:])
        if fields[STOCK] == "":
            del fields[STOCK]
            fields["manage_stock"] = False
