"""Makes the other changes that follow when a product is given another type."""

from shopsync.wordpress.price_tag import SALE_DATE_KEYS
from shopsync.writer.posts import SitePost


def settle_type(product: SitePost) -> None:
    """Removes what a product's new type can't have: variations, sale dates or counted stock.

    Call it before the product's prices and stock are worked out.
    """
    if "variable" not in product.product_type:
        _trash_variations(product)
    if product.is_new or product.product_type == product.stored_product_type:
        return
    # WooCommerce's API clears these too. Doing it here puts them into the journal, for undo.
    if product.has_parts:
        for key in SALE_DATE_KEYS:
            product.put(key, None)
    if product.product_type == "grouped" and product.meta.get("_manage_stock") and not product.changes("_manage_stock"):
        product.meta["_manage_stock"] = "no"


def _trash_variations(product: SitePost) -> None:
    """Moves a product's variations to the trash, whereas WooCommerce would delete them permanently.

    The trash frees their SKUs just as well, and undo can bring them back.
    """
    for variation in product.variations:
        if variation.status != "trash":
            variation.columns["post_status"] = "trash"
            variation.is_named = variation.goes_with_type = True
