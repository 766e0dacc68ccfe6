"""The formats that an export can have. Each is imported only when it is used."""

from pkgutil import resolve_name

from shopsync.features.exports.format import Format, ShopName
from shopsync.settings import Settings

FORMATS = {
    "google": "shopsync.features.exports.formats.google:GoogleFeed",
    "meta": "shopsync.features.exports.formats.meta:MetaFeed",
    "woocommerce": "shopsync.features.exports.formats.woocommerce:WooCommerceFormat",
    "csv": "shopsync.features.exports.formats.delimited:CsvFormat",
    "xlsx": "shopsync.features.exports.formats.workbook:WorkbookFormat",
    "jsonl": "shopsync.features.exports.formats.json_lines:JsonLinesFormat",
}


def open_format(settings: Settings, name: str, shop: ShopName) -> Format:
    """Returns the format of the export with this name."""
    kind: type[Format] = resolve_name(FORMATS[settings.exports[name].format])
    return kind(settings, name, shop)
