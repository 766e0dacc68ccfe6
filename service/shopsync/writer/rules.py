"""Works out what WooCommerce would compute on saving: `_price`, stock status, and a parent's values from its parts.

A product's parts are its variations, or the members of a grouped product. A price tag is a post's regular price, sale
price and sale dates. A narrow post is one of which only some aspects are loaded: see `aspects`.
"""

from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import NamedTuple

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from shopsync.wordpress.price_tag import PriceTag, amount
from shopsync.wordpress.products import YES
from shopsync.writer.aspects import ATTRIBUTES, EVERY_ASPECT, IDENTITY, PRICE, STOCK, widen_what_goes_further
from shopsync.writer.attributes import name_variation, needs_new_title, put_global_attribute
from shopsync.writer.batch import Batch
from shopsync.writer.changes import BADGE
from shopsync.writer.first_price import AWAITS_PRICE, settle_first_price
from shopsync.writer.footprint import Aspect
from shopsync.writer.former_prices import note_former_price
from shopsync.writer.mirrored_stock import UNSELLABLE, StockCount, stock_of, withhold_stock
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.retyping import settle_type

_BEST_FIRST = ("instock", "onbackorder")


class Rule(NamedTuple):
    """One thing that WooCommerce works out when it saves a product. `RULES` lists them all, in their order."""

    # This picks the products that the rule must run on. It may read only what even a narrow post has.
    applies: Callable[[Batch, SitePost], object]
    # The rule reads or writes these aspects. A narrow product that lacks one of them is widened first.
    uses: frozenset[Aspect]
    settle: Callable[[Batch, SitePost], None]
    # This loads whatever else the rule needs for its products.
    prepare: Callable[[Batch, list[SitePost]], Awaitable[None]] | None = None


async def apply_rules(batch: Batch) -> None:
    """Applies WooCommerce's rules to each product that a change names, and to its variations.

    A product with an unreadable value is refused.
    """
    await widen_what_goes_further(batch)
    if not (products := batch.named_products):
        return
    await batch.terms.load_flags()
    for applies, uses, settle, prepare in RULES:
        chosen = [product for product in products if applies(batch, product)]
        if not all(map(batch.posts.footprint.has, uses)):
            await batch.posts.widen(chosen)
        if prepare and chosen:
            await prepare(batch, chosen)
        for product in chosen:
            try:
                settle(batch, product)
            except UnreadableError as error:
                batch.refuse(product, str(error))


def _parts(product: SitePost) -> list[SitePost]:
    return [part for part in product.variations if part.status != "trash"] if product.variations else []


def _is_variable(product: SitePost) -> bool:
    return "variable" in product.product_type and product.type == PRODUCT


def _is_restocked(batch: Batch, product: SitePost) -> bool:
    return product.is_restocked or (bool(product.variations) and any(one.is_restocked for one in product.variations))


def _needs_prices(batch: Batch, product: SitePost) -> bool:
    if product.is_repriced or any(part.is_repriced for part in product.variations):
        return True
    return batch.site.hides_sold_out and _is_restocked(batch, product)


def _changes_stock_status(batch: Batch, product: SitePost) -> bool:
    if not product.is_narrow:
        return False
    for post in (product, *product.variations):
        if post.meta.get("_stock_status") != post.stored_meta.get("_stock_status") or post.terms != post.stored_terms:
            return True
    return False


def _settle_stocks(batch: Batch, product: SitePost) -> None:
    """Works out the stock status of a product and its variations."""
    parts = _parts(product)
    for post in (*parts, product):
        if post.is_restocked:
            _settle_stock(batch, post)
    if _is_variable(product):
        _share_stock(batch, product, parts)


def _settle_prices(batch: Batch, product: SitePost) -> None:
    """Works out the `_price` of a product and its variations, unless it is a grouped product."""
    parts = _parts(product)
    for part in parts:
        if part.is_repriced:
            _settle_price(batch, part)
    if _is_variable(product):
        _take_prices(product, _offered_prices(batch, parts))
    elif product.is_repriced and product.product_type != "grouped":
        _settle_price(batch, product)


async def _load_members(batch: Batch, groups: list[SitePost]) -> None:
    await batch.posts.load([id_ for group in groups for id_ in php.stored_ids(group.meta.get("_children"))])


def _settle_group(batch: Batch, group: SitePost) -> None:
    """Gives a grouped product the lowest and the highest price of its members."""
    members = filter(None, map(batch.posts.by_id.get, php.stored_ids(group.meta.get("_children"))))
    prices = sorted((price for member in members for price in member.lists.get("_price", [])[:1]), key=amount)
    _take_prices(group, [prices[0], prices[-1]] if prices else [])


def _name_variations(batch: Batch, product: SitePost) -> None:
    is_renamed = product.changes_column("post_title") or product.changes("_product_attributes")
    for part in _parts(product):
        if is_renamed or (part.is_named and needs_new_title(part)):
            name_variation(batch, part, product)


async def _load_badges(batch: Batch, products: list[SitePost]) -> None:
    await batch.terms.load([php.intval(product.meta[BADGE]) for product in products])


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
    is_known_figure = not post.changes("_stock") or stock == (StockCount.of(post.meta) or StockCount()).unsold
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


RULES = (
    Rule(lambda _, product: product.is_retyped, EVERY_ASPECT, lambda _, product: settle_type(product)),
    Rule(
        lambda _, product: product.is_repriced and product.meta.get(BADGE),
        frozenset((PRICE, ATTRIBUTES)),
        _settle_badge,
        _load_badges,
    ),
    Rule(_is_restocked, frozenset((STOCK,)), _settle_stocks),
    # The attributes' lookup table and the terms' counts follow a new stock status. The sink works those out.
    Rule(_changes_stock_status, EVERY_ASPECT, lambda _, product: None),
    Rule(_needs_prices, frozenset((PRICE,)), _settle_prices),
    # Groups come after the other products, as they may take their prices from some in the same batch.
    Rule(
        lambda _, product: product.is_repriced and product.product_type == "grouped",
        frozenset((PRICE,)),
        _settle_group,
        _load_members,
    ),
    # No title depends on price or stock.
    Rule(
        lambda _, product: product.variations and not product.is_narrow,
        frozenset((IDENTITY, ATTRIBUTES)),
        _name_variations,
    ),
    Rule(lambda _, product: product.meta.get(AWAITS_PRICE), EVERY_ASPECT, lambda _, one: settle_first_price(one)),
)
