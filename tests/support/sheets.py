"""Makes exports of made-up records, and edits exported sheets as people do."""

import csv
import io
import tomllib

import openpyxl

from shopsync.features.exports.format import ShopName, Totals
from shopsync.features.exports.formats import open_format
from tests.support.exports import export, served_file, settings_with
from tests.support.grocery import Grocer

# A new cell for nearly every field that can be edited, as an export writes it.
EDITS = {
    "sku": "0042-A",
    "gtin": "'0012345678905",
    "name": "Salt & pepper",
    "slug": "salt",
    "description": "<p>One</p>\n\n<p>Two</p>",
    "short_description": "Brief",
    "catalog_visibility": "search",
    "regular_price": "200",
    "sale_price": "150.50",
    "sale_from": "2026-03-01 18:30:00",
    "sale_to": "2036-03-31",
    "tax_status": "none",
    "tax_class": "reduced-rate",
    "stock_quantity": "7",
    "backorders": "notify",
    "virtual": "yes",
    "downloadable": "yes",
    "featured": "yes",
    "sold_individually": "yes",
    "reviews_allowed": "no",
    "weight": "1.25",
    "length": "3",
    "width": "4",
    "height": "5",
    "shipping_class": "bulky",
    "categories": "New > Deep\\, cold",
    "tags": "fresh",
    "brands": "Acme",
    "attributes": "Size: M, S | Material: Tin",
    "images": "https://shop.example/wp-content/uploads/2027/01/back.png",
    "menu_order": "3",
    "meta:origin": "PL",
}


def file_of(products, options, more_settings=""):
    """The bytes of an export with these options in TOML, and the reasons for the items that it leaves out."""
    settings = settings_with(tomllib.loads(more_settings), **tomllib.loads(options))
    format_ = open_format(settings, "feed", ShopName(home="https://a.test"))
    items = [item for one in products for item in format_.items(one, 1)]
    totals = Totals(sum(bool(item.data) for item in items), max(item.width for item in items))
    pieces, file = [format_.head(totals.width), *(item.data for item in items), format_.tail()], io.BytesIO()
    if format_.is_packed:
        format_.pack(iter(pieces), file, totals)
    return file.getvalue() or b"".join(pieces), {item.id: item.reason for item in items if item.reason}


class Sheet:
    """An exported CSV file or workbook, as a list of rows by heading."""

    def __init__(self, content, delimiter=","):
        if content.startswith(b"PK"):
            self.headings, *rows = map(list, openpyxl.load_workbook(io.BytesIO(content)).active.values)
        else:
            self.headings, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter)
        self.rows = [dict(zip(self.headings, row, strict=True)) for row in rows]
        self.stamp = self.headings[-1]

    def __getitem__(self, id_):
        return next(row for row in self.rows if str(row.get("id") or row.get("ID")) == str(id_))

    def __setitem__(self, id_, row):
        self[id_].update(row)

    def add(self, row=(), **cells):
        self.rows.append(dict(row) | cells)

    def csv(self, **dialect):
        writer = csv.DictWriter(text := io.StringIO(), self.headings, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(self.rows)
        return text.getvalue()

    def xlsx(self):
        workbook = openpyxl.Workbook()
        for row in (self.headings, *([row.get(heading) for heading in self.headings] for row in self.rows)):
            workbook.active.append(row)
        workbook.save(file := io.BytesIO())
        return file.getvalue()


class Office(Grocer):
    """A hub with the export `sheet`, and the import `edits`, which has no settings."""

    def __init__(self, hub, **options):
        self.hub, self.shop, self.service = hub, hub.shop, hub.current
        self.options, self.imports = {"format": "csv"} | options, {"edits": {}}
        hub.settings |= {"exports": {"sheet": self.options}, "imports": self.imports, "collections": {}}

    async def exported(self):
        await export(self.hub, "sheet")
        return await served_file(self.hub, "sheet")

    async def sheet(self):
        return Sheet(await self.exported())

    async def take(self, sheet, **options):
        return await self.run("edits", sheet.csv() if isinstance(sheet, Sheet) else sheet, **options)


def warnings(run):
    return [remark.reason for remark in run.progress.imported.remarks if remark.outcome == "warning"]


def products_in(shop):
    """The checksums of all the shop's tables but that of options, in which a write takes its lock."""
    return [checksum for checksum in shop.checksums() if "options" not in checksum[0]]
