"""Reads the stock of some products and their variations, from a site that need not be writable."""

from collections.abc import Collection, Mapping

from shopsync.stock.book import OrderBook, OrderLine, WebOrder
from shopsync.wordpress.loader import MetaKeys, PostLoader
from shopsync.wordpress.products import YES
from shopsync.wordpress.quantities import Quantity, read_quantity
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import SiteReader
from shopsync.writer.posts import PRODUCT, VARIATION
from shopsync.writer.values import STOCK_KEYS

_FIELDS = ("title", "slug", "date_gmt")


async def read_products(sql: SiteReader, ids: Collection[int], keys: MetaKeys) -> dict[int, PostRow]:
    """Returns these products and all their variations by ID, with their stock and the meta that `keys` names."""
    loader = PostLoader(sql)
    products = {row.id: row for row in await loader.posts(ids, _FIELDS) if row.type == PRODUCT}
    posts = products | {row.id: row for row in await loader.variations(products, _FIELDS)}
    if posts:
        await loader.add_meta(posts, keys._replace(names=[*keys.names, *STOCK_KEYS]))
    return posts


def counted_stock(post: PostRow) -> Quantity | None:
    """Returns a post's own stock, or None if it counts none."""
    return read_quantity(post.meta.get("_stock")) or 0 if post.meta.get("_manage_stock") in YES else None


def product_id_of(post: PostRow) -> int:
    return post.parent if post.type == VARIATION else post.id


def stock_holder(posts: Mapping[int, PostRow], post_id: int) -> PostRow | None:
    """Returns the post whose stock a sale of this one draws on: itself, or the product of a variation that has none."""
    post = posts.get(post_id)
    return posts[product_id_of(post)] if post and counted_stock(post) is None else post


def order_lines_of(
    orders: OrderBook | None, posts: dict[int, PostRow], holder: PostRow
) -> list[tuple[WebOrder, OrderLine]]:
    """Returns the order lines that draw on a post's stock, each with its order."""
    own_stock = {post.id for post in posts.values() if post.parent == holder.id and counted_stock(post) is not None}
    return list(orders.lines_of(holder.id, own_stock)) if orders else []
