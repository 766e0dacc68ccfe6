"""Turns a REST request's stock figure into a *move*: "take 3 off" in place of "set it to 7".

An order that is placed while the request is on its way then still counts. But a move must not be made twice. So it is
sent with a change to our own meta, such as a ledger, and our plugin refuses it if that meta has changed meanwhile.
"""

from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.changes import OWN_PREFIX, SALES_LEDGER
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost


def move_stock(post: SitePost, body: Json, *, by_plugin: bool) -> None:
    """Makes the request a move, where that is safe. Without the plugin, only one that books a channel's sales is."""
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
