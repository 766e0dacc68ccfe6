"""Reads the ancestors of posts on the mirror, and works out paths such as "boots/care"."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.writer.target import Target

_POSTS = "SELECT ID, post_parent, post_type, post_status, post_name FROM {posts} WHERE ID IN"


class TreePost(NamedTuple):
    """A post on the mirror, with only the columns that its path and visibility depend on."""

    id: int
    parent: int
    type: str
    status: str
    slug: str


async def posts_with_ancestors(target: Target, post_ids: Collection[int]) -> dict[int, TreePost]:
    posts: dict[int, TreePost] = {}
    wanted, sought = set(post_ids), {0}
    async with target.reading() as sql:
        while wanted := wanted - sought:
            sought |= wanted
            found = [TreePost(*row) for row in await sql.rows_among(_POSTS, wanted)]
            posts |= {post.id: post for post in found}
            wanted = {post.parent for post in found}
    return posts


def path_of(post: TreePost, posts: Mapping[int, TreePost]) -> str:
    """Returns a post's path: its ancestors' slugs and then its own, such as "boots/care"."""
    above = ancestor_ids(post.id, post.parent, lambda id_: posts[id_].parent if id_ in posts else None)
    return "/".join([*(posts[id_].slug for id_ in above if id_ in posts and posts[id_].slug), post.slug])
