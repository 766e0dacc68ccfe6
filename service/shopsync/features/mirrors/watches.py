"""Has a record written to the mirror again when its parent, or a post that it links to, appears, goes or moves.

A *watch* is the saved note that asks for this. It has a checksum of the other post's ID, type and path.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from zlib import crc32

from shopsync.features.mirrors.post_paths import path_of, posts_with_ancestors
from shopsync.features.mirrors.revisits import Revisit, Revisits
from shopsync.wordpress.rows import PostRow
from shopsync.writer.posts import VARIATION
from shopsync.writer.target import Target


class MirrorPost(NamedTuple):
    """A published post on the mirror, with the values from which a link to it is built."""

    id: int
    type: str
    # The post's slug. For a page, its ancestors' slugs come first.
    path: str


def _checksum(post: MirrorPost | None) -> int:
    return crc32(f"{post.id} {post.type} {post.path}".encode()) + 1 if post else 0


def watch(record_id: int, awaited_id: int, post: MirrorPost | None) -> Revisit:
    """Returns a watch that has `record_id` written again once the published post of `awaited_id` is not `post`."""
    return Revisit(record_id, awaited_id, post_id=_checksum(post))


class Watches:
    """Looks up the mirror's posts that records link to, and marks the watches on changed posts as due."""

    def __init__(self, target: Target, revisits: Revisits, source_meta_keys: Sequence[str]) -> None:
        self._target = target
        self._revisits = revisits
        self._source_meta_keys = source_meta_keys

    async def published(self, source_ids: Collection[int]) -> dict[int, MirrorPost]:
        """Returns the mirror's published posts for these IDs of the shop's, by those IDs. They may be of any type."""
        if not source_ids:
            return {}
        sources: dict[int, int] = {}
        for key in self._source_meta_keys:
            posts_by_source_id = await self._target.post_ids_by_source(key)
            sources |= {post_id: id_ for id_ in source_ids if (post_id := posts_by_source_id.get(str(id_)))}
        posts = await posts_with_ancestors(self._target, sources)
        return {source_id: post for post_id, source_id in sources.items() if (post := published_post(post_id, posts))}

    async def wake(self, source_ids: Collection[int]) -> None:
        """Marks as due each watch on these records whose checksum no longer matches the post. It is safe to repeat."""
        if watches := await self._revisits.watches_on(source_ids):
            posts = await self.published({source_id for source_id, _ in watches})
            await self._revisits.wake([(id_, noted) for id_, noted in watches if noted != _checksum(posts.get(id_))])


def published_post(post_id: int, posts: dict[int, PostRow]) -> MirrorPost | None:
    """Returns the post with this ID if visitors can see it. `posts` must have its ancestors too."""
    post = posts.get(post_id)
    if not post or post.status != "publish":
        return None
    # A variation stays published when its product is withdrawn.
    if post.type == VARIATION and post.parent in posts and posts[post.parent].status != "publish":
        return None
    return MirrorPost(post.id, post.type, path_of(post, posts) if post.type == "page" else post.slug)
