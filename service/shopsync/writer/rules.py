"""Works out what WooCommerce would compute on saving: `_price`, stock status, and a parent's values from its parts.

A product's parts are its variations, or the members of a grouped product. A price tag is a post's regular price, sale
price and sale dates.
"""

from decimal import Decimal

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from shopsync.wordpress.price_tag import PriceTag, amount
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.attributes import name_variation, needs_new_title, put_global_attribute
from shopsync.writer.batch import Batch
from shopsync.writer.changes import BADGE, UNSOLD_STOCK
from shopsync.writer.first_price import settle_first_price
from shopsync.writer.former_prices import note_former_price
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.retyping import settle_type
from shopsync.writer.values import UNSELLABLE, stock_of, withhold_stock

_BEST_FIRST = ("instock", "onbackorder")


async def apply_rules(batch: Batch) -> None:
    """Applies WooCommerce's rules to each product that a change names.

    A product with an unreadable value is refused.
    """
    products = batch.named_products
    groups = {
        product: php.stored_ids(product.meta.get("_children"))
        for product in products
        if product.is_repriced and product.product_type == "grouped"
    }
    await batch.posts.load([id_ for ids in groups.values() for id_ in ids])
    if products:
        await batch.terms.load_flags()
        await batch.terms.load([php.intval(badge) for product in products if (badge := product.meta.get(BADGE))])
    # Grouped products come last, as they may take their prices from others in this batch.
    for product in sorted(products, key=groups.__contains__):
        members = [batch.posts.by_id[id_] for id_ in groups.get(product, ()) if id_ in batch.posts.by_id]
        try:
            _settle(batch, product, members)
        except UnreadableError as error:
            batch.refuse(product, str(error))


def _settle(batch: Batch, product: SitePost, members: list[SitePost]) -> None:
    """Computes what WooCommerce would when saving a product and its variations, such as `_price` and stock status.

    `members` are the products in a grouped product.
    """
    kind = product.product_type
    if product.is_retyped:
        settle_type(product)
    if product.is_repriced and product.meta.get(BADGE):
        _settle_badge(batch, product)
    parts = [part for part in product.variations if part.status != "trash"]
    is_renamed = product.changes_column("post_title") or product.changes("_product_attributes")
    for part in parts:
        if part.is_repriced:
            _settle_price(batch, part)
        if part.is_restocked:
            _settle_stock(batch, part)
        if is_renamed or (part.is_named and needs_new_title(part)):
            name_variation(batch, part, product)
    if product.is_restocked:
        _settle_stock(batch, product)

    if "variable" in kind and product.type == PRODUCT:
        is_restocked = product.is_restocked or any(part.is_restocked for part in product.variations)
        if is_restocked:
            _share_stock(batch, product, parts)
        if (
            product.is_repriced
            or any(part.is_repriced for part in product.variations)
            or (is_restocked and batch.site.hides_sold_out)
        ):
            _take_prices(product, _offered_prices(batch, parts))
    elif product.is_repriced and kind == "grouped":
        prices = sorted((price for member in members for price in member.lists.get("_price", [])[:1]), key=amount)
        _take_prices(product, [prices[0], prices[-1]] if prices else [])
    elif product.is_repriced:
        _settle_price(batch, product)
    settle_first_price(product)


def _settle_badge(batch: Batch, product: SitePost) -> None:
    """Gives a product its badge, an attribute term such as "weekly deal", for as long as its sale runs."""
    is_due = PriceTag.read(product.meta, batch.site).is_within_dates(batch.seconds)
    if term := batch.terms.by_link.get(php.intval(product.meta[BADGE])):
        put_global_attribute(batch, product, term.taxonomy, [term] if is_due else [])


def _settle_price(batch: Batch, post: SitePost) -> None:
    """Sets `_price` from the post's price tag.

    When the regular or sale price changes, a sale price that is not below the regular price is dropped.
    """
    tag = PriceTag.read(post.meta, batch.site)
    if tag.sale and not tag.is_reduction and (post.changes("_regular_price") or post.changes("_sale_price")):
        post.put("_sale_price", None)
    # WooCommerce works a variation's price out whenever it loads one, so nothing can override that.
    price = tag.price_at(batch.seconds) if post.price_override is None or post.parent else post.price_override
    post.put_list("_price", [price] if price else [])
    note_former_price(post, batch.seconds)


def _offered_prices(batch: Batch, parts: list[SitePost]) -> list[str]:
    """Returns the distinct prices of the variations that shoppers are offered, lowest first."""
    sold_out = batch.terms.flag("outofstock") if batch.site.hides_sold_out else None
    offered = (
        part for part in parts if part.status == "publish" and sold_out not in part.terms_in("product_visibility")
    )
    prices: dict[Decimal, str] = {amount(price): price for part in offered for price in part.lists.get("_price", ())}
    return [prices[value] for value in sorted(prices)]


def _take_prices(product: SitePost, prices: list[str]) -> None:
    """Gives a variable or grouped product its parts' prices as `_price`, and clears its own prices."""
    product.put("_regular_price", None)
    product.put("_sale_price", None)
    product.put_list("_price", prices)


def _settle_stock(batch: Batch, post: SitePost) -> None:
    """Sets the stock status from the quantity if stock is counted. Otherwise it clears the fields for counting."""
    status = post.meta.get("_stock_status") or "instock"
    if post.type == PRODUCT and post.product_type == "external":
        post.meta["_manage_stock"], status = "no", "instock"
    elif post.meta.get(UNSELLABLE):
        withhold_stock(post)
    if post.meta.get("_manage_stock") in YES:
        if _has_enough_stock(batch, post):
            status = "instock"
        else:
            status = "onbackorder" if post.meta.get("_backorders") in ("yes", "notify") else "outofstock"
    else:
        post.put("_stock", None)
        post.put("_low_stock_amount", None)
        if post.meta.get("_backorders"):
            post.meta["_backorders"] = "no"
    _set_status(batch, post, status)


def _has_enough_stock(batch: Batch, post: SitePost) -> bool:
    """Whether a counted stock is above the site's out-of-stock threshold.

    WooCommerce counts only whole units here, so to it a stock of 0.5 is sold out. A plugin may sell such a remnant all
    the same. So such a product stays in stock if this site, or the shop that it mirrors, already shows this same
    quantity as in stock.
    """
    stock, threshold = stock_of(post) or 0, abs(php.intval(batch.options.get("woocommerce_notify_no_stock_amount")))
    if int(stock) > threshold:
        return True
    is_known_figure = not post.changes("_stock") or stock == read_quantity(post.meta.get(UNSOLD_STOCK))
    return stock > threshold and is_known_figure and post.meta.get("_stock_status") == "instock"


def _share_stock(batch: Batch, product: SitePost, parts: list[SitePost]) -> None:
    """Passes the stock status between a variable product and its variations.

    A product that counts stock gives its status to the variations that do not. Any other product takes the best status
    among its variations.
    """
    if product.meta.get("_manage_stock") in YES:
        for part in parts:
            if part.meta.get("_manage_stock") not in YES:
                _set_status(batch, part, product.meta.get("_stock_status") or "instock")
    else:
        statuses = {part.meta.get("_stock_status") or "instock" for part in parts}
        _set_status(batch, product, next((status for status in _BEST_FIRST if status in statuses), "outofstock"))


def _set_status(batch: Batch, post: SitePost, status: str) -> None:
    post.meta["_stock_status"] = status
    post.link(batch.terms.flag("outofstock"), status == "outofstock")
