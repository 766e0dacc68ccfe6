"""Reads XML as a sheet, an item at a time."""

from collections.abc import Sequence
from typing import TextIO

from shopsync.features.imports.read.items import ItemColumns, item_records
from shopsync.features.imports.read.records import Sheet
from shopsync.features.imports.read.xml_items import xml_items, xml_side_items
from shopsync.features.imports.read.xml_paths import XmlSyntax, looks_outside


def read_xml(stream: TextIO, item: str, columns: ItemColumns, expected: Sequence[str], beside: str = "") -> Sheet:
    """Opens XML as a sheet, with a row for each `item` element and a column for each path.

    With `beside`, the rows are a side list of a file whose products have that name.
    """
    if beside:
        elements = xml_side_items(stream, item, beside)
    else:
        elements = xml_items(stream, item, keeps_context=any(map(looks_outside, columns.paths)))
    unseen = set(expected)
    records = item_records(((one.sourceline, one) for one in elements), XmlSyntax(), columns, unseen)
    return Sheet(list(columns.paths), records, unseen=unseen, item=item)
