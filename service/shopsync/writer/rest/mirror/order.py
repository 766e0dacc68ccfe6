"""Puts a batch's requests in order, so that hiding comes first, and a post gives up what another is about to take.

WooCommerce carries out a batch's creations before its updates, and refuses a SKU or GTIN that is still in use.
"""

from shopsync.wordpress.rest.api import Json
from shopsync.writer.posts import SitePost

_CODES = {"_sku": "sku", "_global_unique_id": "global_unique_id"}
_NO_POST = 2**31 - 1


def in_rounds(bodies: dict[SitePost, Json]) -> list[dict[SitePost, Json]]:
    """Divides the requests into rounds, which must be sent one after the other. Most batches have just one."""
    leaving = {post: body for post, body in bodies.items() if _is_hidden(post)}
    staying = {post: body for post, body in bodies.items() if post not in leaving}
    wanted_slugs = {post.columns["post_name"] for post in staying if post.changes_column("post_name")}
    making_room = {
        post: body
        for post, body in staying.items()
        if post.changes_column("post_name") and post.stored_columns.get("post_name") in wanted_slugs
    }
    groups = {
        post: body for post, body in staying.items() if post not in making_room and _only_renews_prices(post, body)
    }
    rest = {post: body for post, body in staying.items() if post not in making_room and post not in groups}
    # WooCommerce works out a group's stored prices only when its list of members changes. So the list first gains an ID
    # that no post has, and the group's own request then takes that out.
    padded = {post: {"grouped_products": [*body["grouped_products"], _NO_POST]} for post, body in groups.items()}
    return [one for one in (leaving, _codes_to_free(staying), making_room, rest, padded, groups) if one]


def _only_renews_prices(post: SitePost, body: Json) -> bool:
    return "grouped_products" in body and not post.changes("_children")


def _is_hidden(post: SitePost) -> bool:
    return not post.is_new and post.status in ("draft", "trash")


def _codes_to_free(bodies: dict[SitePost, Json]) -> dict[SitePost, Json]:
    """Returns requests that clear the codes which pass from one post to another, as when two products swap SKUs."""
    freeing: dict[SitePost, Json] = {}
    for key, field in _CODES.items():
        recoded = [post for post in bodies if post.changes(key)]
        wanted = {code.casefold() for post in recoded if (code := post.meta.get(key))}
        for post in recoded:
            if (post.stored_meta.get(key) or "").casefold() in wanted:
                freeing.setdefault(post, {})[field] = ""
    return freeing
