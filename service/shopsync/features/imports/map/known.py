"""Tells from a file which known layout it has, and gives an import the layout that reads its files."""

from contextlib import suppress
from typing import IO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.configured import ConfiguredLayout
from shopsync.features.imports.map.export_headings import ExportHeadings
from shopsync.features.imports.map.layout import Header, Layout
from shopsync.features.imports.map.woocommerce import WooCommerceLayout
from shopsync.features.imports.read.records import folded
from shopsync.features.imports.read.samples import FileSample, sample_file
from shopsync.settings.imports import Import
from shopsync.settings.layouts import MAPPED_LAYOUTS, OWN_SHEET, WOOCOMMERCE, MappedLayout, layout_table
from shopsync.sheets.stamps import SheetLayout, is_stamps_heading


def layout_of(settings: Import) -> Layout:
    """Returns the layout of an import of products. Raises SettingsError for a slip in a formula."""
    return ConfiguredLayout(settings, settings.match) if settings.match else WooCommerceLayout(settings)


def recognised(sample: FileSample, settings: Import) -> Import | None:
    """Returns an import that has no mapping as it would be with the `format` of a file, if that is a known one."""
    if heading := next(filter(is_stamps_heading, sample.columns), None):
        stamps = SheetLayout.from_heading(heading)
        return settings.in_layout(WOOCOMMERCE if stamps and stamps.is_woocommerces else OWN_SHEET)
    if ExportHeadings(settings.headings).recognise(sample.columns):
        return settings.in_layout(WOOCOMMERCE)
    return next((settings.in_layout(name) for name in MAPPED_LAYOUTS if _fits(sample, name)), None)


def import_for(file: IO[bytes], settings: Import) -> Import:
    """Returns the import that reads this file: the given one, with the file's layout if it has none. It blocks.

    A file of no known layout is left to the reader of WooCommerce's export, which says what it lacks.
    """
    if not settings.recognises_layout:
        return settings
    with suppress(BadFileError):
        if found := recognised(sample_file(file, settings, rows=0), settings):
            return found
    return settings.in_layout(WOOCOMMERCE)


def _fits(sample: FileSample, name: MappedLayout) -> bool:
    """Whether a file has a layout's required columns, and its element for a row if it names one."""
    layout, columns = layout_table(name), sample.columns
    if "item" in layout and layout["item"] != (sample.item or "").rpartition("/")[2]:
        return False
    if sample.format == "xml":
        columns = [column.rpartition(":")[2] for column in columns]
    header = Header(list(dict.fromkeys(map(folded, columns))), layout.get("headings"))
    return all(header.position_of(column) is not None for column in layout["required"])
