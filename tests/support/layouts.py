"""Maps made-up files without a shop, and reads back the products that imports have made in one."""

import csv
import io
from datetime import UTC

from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.known import import_for
from shopsync.features.imports.map.layout import AttributeCell
from shopsync.features.imports.map.preview import mapped_rows
from shopsync.formulas.numbers import NumberParser
from shopsync.settings.imports import Import
from tests.support.files import as_file

# A shop that keeps only this post is empty.
NO_POST = -1


def sheet(*rows, delimiter=","):
    """A CSV of rows that each have only some of the columns."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text := io.StringIO(), columns, delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def shopify_row(handle, size="", price="10.00", sku="", **cells):
    option = {"Option1 Name": "Size" if size else "Title", "Option1 Value": size or "Default Title"}
    return {"Handle": handle, "Title": handle.title(), **option, "Variant SKU": sku, "Variant Price": price, **cells}


def mapped(content, currency="USD", **settings):
    """Each row's fields or fault, by its SKU or else its line. An attribute is its options, and `parent` is added."""
    one = import_for(file := as_file(content), Import(**settings))
    notation = Notation(NumberParser(one.decimal_mark, currency), UTC, one.date_format, 2)
    found = {}
    for row in mapped_rows(file, one, notation):
        fields = {name: _plain(value) for name, value in row.fields.items()}
        fields |= {"parent": row.identity.parent, "gtins": row.identity.gtins}
        key = row.identity.sku or row.line
        found[row.line if key in found else key] = row.fault or {name: one for name, one in fields.items() if one != ()}
    return found


def _plain(value):
    if isinstance(value, AttributeCell):
        return () if value.only_describes else value.names
    return value


def picked(rows, *names):
    """These fields of each row, or its fault."""
    return {key: row if isinstance(row, str) else tuple(map(row.get, names)) for key, row in rows.items()}


def families(grocer):
    """What is on sale: each public product's price by its SKU, or for a variable one, its variations' prices."""
    shop, found = grocer.shop, {}
    for post_id in sorted(shop.public_ids()):
        found[shop.meta(post_id, "_sku")] = shop.meta(post_id, "_price")
        if shop.terms(post_id, "product_type") == {"variable"}:
            query = f"SELECT ID FROM wp_posts WHERE post_parent = {post_id} AND post_status = 'publish'"
            variations = [row[0] for row in shop.sql(query)]
            found[shop.meta(post_id, "_sku")] = {shop.meta(one, "_sku"): shop.meta(one, "_price") for one in variations}
    return found
