"""A supplier of clothes, whose files have shipping classes, low stock, alt texts and default options."""

from tests.support.grocery import table

IMPORT = {
    "match": {"sku": "SKU", "parent": "Parent"},
    "fields": {
        "name": "SKU",
        "regular_price": "Price",
        "stock_quantity": "Stock",
        "low_stock_amount": {"column": "Low", "clears": True},
        "shipping_class": {"column": "Shipping", "clears": True},
        "categories": {"column": "Category", "replaces": True},
        "tags": "Tag",
        "images": "{Photo},{Back},{Side}",
        "image_alt": {"column": "Alt", "split": "|", "clears": True},
        "attribute:Size": "Size",
        "attribute:Fit": {"column": "Fit", "local": True},
        "default_attribute:size": {"column": "Usual size", "clears": True},
        "default_attribute:Fit": "Usual fit",
    },
}
_COLUMNS = ("SKU", "Parent", "Price", "Stock", "Low", "Shipping", "Category", "Tag", "Photo", "Back", "Side", "Alt")
_COLUMNS += ("Size", "Fit", "Usual size", "Usual fit")


def first_rows(host):
    """By SKU. The shirt's options come only with its variations, and the scarf's stock is not counted."""
    shirt = {
        "Shipping": "Over > 2 kg",
        "Category": "Shirts",
        "Tag": "new",
        "Usual size": "żółw",
        "Usual fit": "cut & slim",
    }
    shirt |= {"Photo": f"{host}/front.png", "Side": f"{host}/side.png", "Alt": 'Front, "red" & <blue>|Back|Side'}
    variation = {"Parent": "SHIRT", "Price": "20", "Stock": "9"}
    small = {"Size": "S", "Fit": "Loose", "Low": "3 pcs", "Shipping": "Letter"}
    return {
        "SHIRT": shirt,
        "SHIRT-S": variation | small | {"Photo": f"{host}/small.png", "Alt": "Small"},
        "SHIRT-L": variation | {"Size": "Żółw", "Fit": "Cut & slim", "Usual size": "S"},
        "CAP": {"Price": "5", "Stock": "7", "Low": "0", "Photo": f"{host}/front.png", "Alt": "Shared"},
        "SCARF": {"Price": "5", "Low": "2", "Usual size": "S"},
    }


def second_rows(host):
    rows = first_rows(host)
    rows["SHIRT"] |= {"Usual size": "", "Usual fit": "Loose", "Alt": "Front"}
    rows["SHIRT-S"] |= {"Low": "", "Shipping": ""}
    rows["SHIRT-L"] |= {"Low": "1", "Shipping": "over-2-kg"}
    rows["CAP"] |= {"Low": "4,0", "Shipping": "letter"}
    return rows


def as_file(rows):
    return table(_COLUMNS, *([sku, *(row.get(column, "") for column in _COLUMNS[1:])] for sku, row in rows.items()))
