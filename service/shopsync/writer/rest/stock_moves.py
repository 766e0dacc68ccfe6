"""Has a request move a post's stock rather than set it, so that an order which comes before it arrives still counts.

A move must not be made twice. So it goes with our own meta that changes, such as a ledger, and our plugin refuses it
unless that meta is still as it was read.
"""

from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.changes import OWN_PREFIX, SALES_LEDGER
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost


def move_stock(post: SitePost, body: Json, *, by_plugin: bool) -> None:
    """Turns the request's stock figure into a move, where that is safe. Without the plugin only a booking is moved."""
    is_booking = bool(post.meta.get(SALES_LEDGER)) and post.changes(SALES_LEDGER)
    follows = {key: post.stored_meta.get(key) or "" for key in post.changed_keys() if key.startswith(OWN_PREFIX)}
    if not (is_booking or (by_plugin and follows and "stock_quantity" in body and _can_be_moved(post))):
        return
    before = read_quantity(post.stored_meta.get("_stock")) or 0
    after = before if body.pop("stock_quantity", None) is None else read_quantity(post.meta["_stock"]) or 0
    if by_plugin:
        move = {"from": plain_quantity(str(before)), "to": plain_quantity(str(after)), "follows": follows}
        body.setdefault(PLUGIN_FIELD, {})["move_stock"] = move
    elif after != before:
        body["inventory_delta"] = plain_quantity(str(after - before))


def _can_be_moved(post: SitePost) -> bool:
    """Whether a post's stock is counted before and after, and is its alone.

    A plugin may pass each move on to a product's translations, which get a request of their own too.
    """
    metas = (post.stored_meta, post.meta)
    is_counted = all(
        meta.get("_manage_stock") == "yes" and read_quantity(meta.get("_stock")) is not None for meta in metas
    )
    return is_counted and not language_of(post)
