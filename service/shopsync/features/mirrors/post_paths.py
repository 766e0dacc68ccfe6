"""Reads the ancestors of posts on the mirror, and works out paths such as "boots/care"."""

from collections.abc import Collection, Mapping

from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.loader import PostLoader
from shopsync.wordpress.rows import PostRow
from shopsync.writer.target import Target


async def posts_with_ancestors(target: Target, post_ids: Collection[int]) -> dict[int, PostRow]:
    """Returns these posts and their ancestors, by ID. Only the columns needed for paths and visibility are loaded."""
    posts: dict[int, PostRow] = {}
    wanted, sought = set(post_ids), {0}
    async with target.reading() as sql:
        while wanted := wanted - sought:
            sought |= wanted
            found = await PostLoader(sql).posts(wanted, ["slug"])
            posts |= {post.id: post for post in found}
            wanted = {post.parent for post in found}
    return posts


def path_of(post: PostRow, posts: Mapping[int, PostRow]) -> str:
    """Returns a post's path: its ancestors' slugs and then its own, such as "boots/care"."""
    above = ancestor_ids(post.id, post.parent, lambda id_: posts[id_].parent if id_ in posts else None)
    return "/".join([*(posts[id_].slug for id_ in above if id_ in posts and posts[id_].slug), post.slug])
