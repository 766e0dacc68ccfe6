"""Decides how far one run may rely on the shadow, shopsync's local copy of the site.

The shadow may lack a change that left a post's modified time as it was. So it is enough to show that a post needs
nothing, but whatever is to be judged by the gate or sent comes from a read that this run has made.
"""

import time
from collections.abc import Collection

from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.refreshing import ShadowRefresher
from shopsync.writer.rest.shadow import FIXED_TERMS, Shadow
from shopsync.writer.sink import EVERY_TAXONOMY, StaleTargetError

# A batch is read again at most this often for new orders. On a shop that never rests, it must still be written.
_MOST_REREADS = 5


class UnreadError(Exception):
    """A batch needs what the run has yet to read from the site: the posts with these IDs, or else the terms."""

    def __init__(self, ids: Collection[int] = ()) -> None:
        self.ids = ids


class Reliance:
    """What one run has read from the site itself, and what it takes from the shadow."""

    def __init__(self, shadow: Shadow, refresher: ShadowRefresher) -> None:
        self._shadow = shadow
        self._refresher = refresher
        # The reads that began after this moment count as the run's own.
        self._began = shadow.now()
        # This is the same moment by the monotonic clock.
        self.since = time.monotonic()
        self._has_products = self._has_listed = self._has_all_terms = False
        self._recoded = self._rereads_left = 0

    def trust_listing(self) -> None:
        """Notes that everything has been listed since the run began, so that the run need not read it again."""
        self._has_listed = self._has_all_terms = True

    def start_over(self) -> None:
        """Has the run read posts again when it next needs them, unless it has listed everything."""
        if not self._has_listed:
            self._began, self.since = self._shadow.now(), time.monotonic()

    async def refresh_products(self, *, afresh: bool) -> None:
        """Brings all the shadow's products up to date, so that the run may search them."""
        self._has_listed = await self._refresher.refresh(afresh=afresh)
        self._has_all_terms |= self._has_listed
        self._has_products, self._recoded = True, self._shadow.recoded

    async def read_terms(self, taxonomies: Collection[str]) -> None:
        if taxonomies and not self._has_all_terms:
            await self._shadow.check()
            await self._shadow.read_terms(taxonomies)
            self._has_all_terms = taxonomies == EVERY_TAXONOMY

    async def rule_out_twins(self) -> None:
        """Lists every product before the run creates its first, since any might have been given the new one's code."""
        if self._has_products and not self._has_listed:
            await self._refresher.refresh(afresh=True)
            self._check_codes()
            self._has_listed = True

    async def read_to_send(self, product_ids: Collection[int]) -> None:
        """Reads the products of a batch that is about to be sent, whose stock must now agree with the orders."""
        await self._shadow.read_products(product_ids)
        self._rereads_left = _MOST_REREADS

    def check(self, batch: Batch) -> None:
        """Raises UnreadError if a worked-out batch rests on something that the run must read first."""
        self._check_codes()
        changed = [post for post in batch.all_posts if post.differs]
        self._check_orders(batch.newly_ordered & {post.head.id for post in changed})
        if not self._has_all_terms and (batch.terms.changed or any(map(_changes_terms, changed))):
            raise UnreadError
        needed = batch.posts.asked_for
        if self._has_products:
            needed = (needed - batch.posts.by_id.keys()) | (needed & self._shadow.state.sent.keys())
        needed = needed | {post.head.id for post in changed if not post.head.is_new}
        if unread := self._shadow.unread_since(self._began, needed):
            raise UnreadError(unread)

    async def read(self, unread: UnreadError) -> None:
        if unread.ids:
            await self._shadow.read_posts(unread.ids)
        else:
            await self.read_terms(EVERY_TAXONOMY)
            self._began = self._shadow.now()  # A product's options are found by name, among the terms known then.

    def _check_orders(self, newly_ordered: set[int]) -> None:
        """Raises for products that have an order which their stock, read a moment before it, may not include."""
        if newly_ordered and self._rereads_left:
            self._rereads_left -= 1
            raise UnreadError(newly_ordered)
        self._rereads_left = 0

    def _check_codes(self) -> None:
        """Raises if a code such as a SKU has turned out to be other than when the run searched the shadow."""
        if self._has_products and not self._has_listed and self._shadow.recoded > self._recoded:
            self._shadow.state.listed_at = 0
            raise StaleTargetError(f"a product's SKU or GTIN was changed on {self._shadow.what} without a save")


def _changes_terms(post: SitePost) -> bool:
    """Whether a post's change needs the site's terms or attributes. Its type and flags are the same on every site."""
    if post.is_new or any(term.taxonomy not in FIXED_TERMS for term, _ in post.changed_links()):
        return True
    return any(key.startswith(VARIATION_KEY_PREFIX) or key == "_default_attributes" for key in post.changed_keys())
