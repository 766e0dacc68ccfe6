"""Tells from a file's headings whether it is a sheet that shopsync has exported."""

from collections.abc import Sequence
from typing import IO

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.samples import sample_file
from shopsync.settings import Settings
from shopsync.settings.imports import Import
from shopsync.settings.layouts import OWN_SHEET
from shopsync.sheets.fields import DEFAULT_FIELDS
from shopsync.sheets.stamps import HEADING_START, SheetLayout, is_stamps_heading
from shopsync.writer.site_home import comparable

# A file with no stamps is taken for an export if this share of its headings are that export's.
_SHARE_OF_HEADINGS = 0.8


def stamps_heading_in(file: IO[bytes], settings: Settings, name: str) -> str | None:
    """Returns the heading of a file's stamps, if it has them and its import has no mapping. It blocks.

    Raises BadFileError for an export that has lost them, which might pass for WooCommerce's and be written whole.
    """
    one = settings.imports[name]
    if one.match or one.terms:
        return None
    try:
        headings = sample_file(file, one, rows=0).columns
    except BadFileError:
        if one.format == OWN_SHEET:
            raise
        return None  # The reader of the file's own layout says what is wrong.
    if found := next(filter(is_stamps_heading, headings), None):
        if one.supplier or one.price:
            raise BadFileError("is an edited export, and no offer: take it by an import with no `supplier` or `price`")
        return found
    if one.format == OWN_SHEET or (one.recognises_layout and _is_an_export(headings, settings)):
        raise BadFileError(
            f"lacks the column of stamps, {quoted(HEADING_START)}, which tells what was edited in an export:"
            " export the products again, and keep that column"
        )
    return None


def _is_an_export(headings: Sequence[str], settings: Settings) -> bool:
    """Whether nearly all of these headings are those of one of the sheets that the settings export."""
    sheets = (export for export in settings.exports.values() if export.format in ("csv", "xlsx"))
    shared = (len(set(headings).intersection(export.columns or DEFAULT_FIELDS)) for export in sheets)
    return max(shared, default=0) >= max(_SHARE_OF_HEADINGS * len(headings), 2)


def checked_layout(heading: str, settings: Import, home: str) -> SheetLayout:
    """Reads the heading of the stamps. Raises BadFileError if it is damaged, or names another shop than `home`."""
    if not (layout := SheetLayout.from_heading(heading)):
        raise BadFileError("is an export, but the heading of its stamps is damaged: copy that cell from the original")
    if layout.home and (own := comparable(home)) not in ("", layout.home) and not settings.same_shop:
        raise BadFileError(
            f"was exported from {quoted(layout.home)}, and this shop is {quoted(own)}."
            " If it is the same shop at a new address, set same_shop = true"
        )
    return layout
