"""Updates variations and default options when an option's slug changes, since both store that slug."""

from shopsync.wordpress import php
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.writer.batch import Batch

_DEFAULTS = "_default_attributes"


async def follow_new_slugs(batch: Batch) -> set[int]:
    """Writes the options' new slugs into the posts that use them, except posts that the batch's changes apply to.

    Returns the IDs of those posts and of their products.
    """
    moves: dict[str, dict[str, str]] = {}
    for term in batch.terms.changed:
        if term.is_option and term.stored and term.edits("slug"):
            moves.setdefault(batch.slugify(term.taxonomy), {})[term.stored["slug"]] = term.slug
    if not moves:
        return set()
    named = {post.id for post in batch.all_posts if post.is_named}
    select = (
        "SELECT meta_id, meta_value, ID, post_parent FROM {postmeta} JOIN {posts} ON ID = post_id WHERE meta_key = ?"
    )
    values: dict[int, dict[str, str]] = {}
    posts: set[int] = set()
    for key, slugs in moves.items():
        choosing = await batch.sql.rows_among(f"{select} AND meta_value IN", slugs, VARIATION_KEY_PREFIX + key)
        for meta_id, slug, post_id, product_id in choosing:
            if post_id not in named and slug in slugs:
                values[meta_id] = {"meta_value": slugs[slug]}
                posts |= {post_id, product_id}
    for meta_id, stored, post_id, _ in await batch.sql.rows(select, _DEFAULTS):
        defaults = php.stored_array(stored)
        moved = {key: new for key, slug in defaults.items() if (new := moves.get(key, {}).get(str(slug)))}
        if moved and post_id not in named:
            values[meta_id] = {"meta_value": php.to_stored(defaults | moved)}
            posts.add(post_id)
    await batch.sql.update("postmeta", "meta_id", values)
    return posts - {0}
