"""Records, for undo, the variations that WooCommerce is about to delete because their product changes its type.

The shadow is shopsync's local copy of the shop. A revision is the record of one post's changes, which undo reverts.
"""

from collections.abc import Collection

from shopsync.writer.deleted_variations import revision_of_deletion
from shopsync.writer.journal import Revision
from shopsync.writer.posts import LoadedPosts, SitePost
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.variations import read_own_values
from shopsync.writer.terms import Terms


def goes_with_its_type(post: SitePost) -> bool:
    """Whether the post is a variation that the shop will delete, because its product stops being variable."""
    product = post.parent
    return bool(product and product.stored_product_type == "variable" and "variable" not in product.product_type)


async def revisions_of_deletions(shadow: Shadow, variations: Collection[SitePost]) -> dict[SitePost, Revision]:
    """Reads all the values of these variations, and returns for each a revision from which undo can recreate it."""
    if not variations:
        return {}
    ids = [variation.id for variation in variations]
    await read_own_values(shadow, ids)
    async with shadow.reading() as sql:
        whole = LoadedPosts(sql, Terms(sql, ""))
        await whole.load(ids)
    return {variation: revision_of_deletion(whole.by_id[variation.id]) for variation in variations}
