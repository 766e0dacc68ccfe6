"""Puts hierarchical posts, such as pages, under their parents.

A source key is the meta row that holds a post's ID at its source.
"""

from collections.abc import Mapping, Sequence

from shopsync.writer.batch import Batch
from shopsync.writer.changes import KEEPS_SLUG, MOVED_UP, TIE, PostChange, SourceKey
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import is_copy

# `post_parent` has this value while the parent, which the same batch creates, has no ID yet.
_NO_ID_YET = -1


async def assign_parents(batch: Batch, targets: Sequence[tuple[SitePost, PostChange]]) -> None:
    """Puts each post under its nearest published ancestor. Under a draft, its address would show the draft's slug.

    Call it when the changes have been applied, so that parents which the same batch creates or unpublishes are taken
    into account.
    """
    with_ancestors = [(post, change.ancestors) for post, change in targets if change.ancestors is not None]
    if not with_ancestors:
        return
    wanted = {source_key for _, ancestors in with_ancestors for source_keys in ancestors for source_key in source_keys}
    in_batch = {change.source_key: post for post, change in targets if change.source_key}
    posts = await _published_posts(batch, wanted, in_batch)
    adopted = [post for post, _ in with_ancestors if post.meta.get(KEEPS_SLUG)]
    await batch.posts.load({post.columns["post_parent"] for post in adopted} - {0})
    for post, ancestors in with_ancestors:
        found = [next((posts[one] for one in source_keys if one in posts), None) for source_keys in ancestors]
        parent = next(filter(None, reversed(found)), None)
        post.put(MOVED_UP, "1" if found and not found[-1] else None)
        if parent and parent.is_new:
            post.new_parent, post.columns["post_parent"] = parent, _NO_ID_YET
        elif parent:
            post.columns["post_parent"] = parent.id
        elif not _was_adopted_under_a_post_of_the_sites(batch, post):
            post.columns["post_parent"] = 0


async def _published_posts(
    batch: Batch, source_keys: set[SourceKey], in_batch: Mapping[SourceKey, SitePost]
) -> dict[SourceKey, SitePost]:
    """Returns the published post for each of these source keys that has one, in the batch or on the site.

    A source key is the meta row that holds a post's ID at the place that it was copied from.
    """
    ids = await batch.post_ids_of(source_keys)
    await batch.posts.load(ids.values())
    posts = {one: in_batch.get(one) or batch.posts.by_id.get(ids.get(one, 0)) for one in source_keys}
    return {
        source_key: post
        for source_key, post in posts.items()
        if post and post.status == "publish" and post.meta.get(source_key.key) == source_key.value
    }


def _was_adopted_under_a_post_of_the_sites(batch: Batch, post: SitePost) -> bool:
    """Whether the post existed before shopsync adopted it, and has a parent that shopsync does not manage.

    Such a post stays where it is, since adoption is meant to keep its address.
    """
    parent = batch.posts.by_id.get(post.columns["post_parent"])
    return bool(post.meta.get(KEEPS_SLUG) and parent and (not parent.meta.get(TIE) or is_copy(parent)))


async def join_new_parents(batch: Batch) -> None:
    """Sets `post_parent` on the posts whose parent the batch has created. Call it when the new posts have their IDs."""
    created = {}
    for post in batch.all_posts:
        if post.new_parent:
            post.columns["post_parent"] = post.new_parent.id
            if post.is_new:
                created[post.id] = {"post_parent": post.new_parent.id}
    await batch.sql.update("posts", "ID", created)
