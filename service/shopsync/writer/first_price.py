"""Publishes a draft that has been waiting for its first price, as soon as it has one."""

from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import Post

# On a draft that is to be published by whichever change first gives it a price.
AWAITS_PRICE = f"{OWN_PREFIX}awaits_price"


def settle_first_price(product: Post) -> None:
    """Call it once the product's and its variations' prices are worked out."""
    if not (product.stored_meta.get(AWAITS_PRICE) and product.meta.get(AWAITS_PRICE)):
        return
    if product.stored_columns["post_status"] != "draft":
        product.put(AWAITS_PRICE, None)  # staff have given it another status
    elif _has_price(product):
        product.columns["post_status"] = "publish"
        product.put(AWAITS_PRICE, None)
    else:
        product.columns["post_status"] = "draft"  # though the change may have asked to publish it


def _has_price(product: Post) -> bool:
    # Where sold-out variations are hidden, their prices are not the product's.
    offered = (part for part in product.variations if part.status == "publish")
    return any(post.lists.get("_price") for post in (product, *offered))
