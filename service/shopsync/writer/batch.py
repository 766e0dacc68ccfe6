"""One transaction's view of a site: its options, and the posts and terms that are being changed.

A source key is the meta row that holds a post's ID at its source.
"""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime

from shopsync.wordpress import php
from shopsync.wordpress.site import OPTIONS, GlobalAttribute, Site
from shopsync.wordpress.slugs import attribute_name, slugify
from shopsync.wordpress.snapshot import Snapshot
from shopsync.writer.changes import SourceKey
from shopsync.writer.polylang import Translations
from shopsync.writer.posts import LoadedPosts, SitePost
from shopsync.writer.schema import Schema
from shopsync.writer.source_keys import SourceKeyIndex
from shopsync.writer.sql import SiteSql
from shopsync.writer.terms import SiteTerm, Terms

_OPTIONS = (*OPTIONS, "WPLANG", "default_product_cat", "woocommerce_version", "woocommerce_notify_no_stock_amount")


class Batch:
    """Everything that one transaction has loaded from a site and changed in memory."""

    def __init__(
        self, sql: SiteSql, schema: Schema, index: SourceKeyIndex, options: dict[str, str], site: Site
    ) -> None:
        self.sql = sql
        self.schema = schema
        # This is set if the batch is only tried out. Through REST, `sql.is_dry` is set for a real write too.
        self.is_dry = sql.is_dry
        self.source_key_index = index
        self.options = options
        self.site = site
        # These hold the time at which the batch began, in Unix seconds and as a date.
        self.seconds = int(time.time())
        self.now = datetime.fromtimestamp(self.seconds, UTC)
        self._locale = options.get("WPLANG", "")
        self.terms = Terms(sql, self._locale)
        self.posts = LoadedPosts(sql, self.terms)
        self.translations = Translations(sql, self.terms)
        self.new_posts: list[SitePost] = []
        # This maps each retired post to the post that takes over its source key.
        self.successors: dict[SitePost, SitePost] = {}
        # This has the earlier settings of each global attribute that the batch edits, or None for one that it adds.
        self.former_attributes: dict[str, GlobalAttribute | None] = {}
        # If this is set, a dry run's journal gets the values of new posts too.
        self.details_new_posts = False
        # A plan notes here the fields that it has compared to decide what to change. A sink whose copy of those may be
        # inexact then reads them, and has the batch planned again.
        self.compared: defaultdict[SitePost, set[str]] = defaultdict(set)
        # A plan notes here the products whose orders have changed since it last looked. A sink that reads the stock
        # and the orders at different moments then reads those again, and has the batch planned again.
        self.newly_ordered: set[int] = set()
        self.default_category: SiteTerm | None = None
        # These are the meta keys of the source keys in use: of the changes, and of the variations within them.
        self.source_meta_keys: set[str] = set()
        self.variation_source_meta_keys: set[str] = set()
        # This has why each refused post can't be written; a variation's refusal is kept under its product. Any refusal
        # rolls the batch back, to be tried again without that post.
        self.refusals: dict[SitePost, str] = {}

    @classmethod
    async def begin(cls, sql: SiteSql, schema: Schema, index: SourceKeyIndex) -> "Batch":
        """Starts a batch by reading the site's options and global attributes."""
        options = await sql.options(_OPTIONS)
        attributes = {} if schema.products_fault else await Snapshot(sql).global_attributes()
        return cls(sql, schema, index, options, Site(options, attributes))

    def close(self) -> None:
        """Breaks the reference cycles between products and variations, since the garbage collector runs too seldom."""
        for post in self.all_posts:
            post.variations.clear()

    @property
    def all_posts(self) -> list[SitePost]:
        return [*self.posts.by_id.values(), *self.new_posts]

    @property
    def wide_posts(self) -> list[SitePost]:
        """The posts that are not narrow. Only these can have a new identity, attributes or content."""
        return [post for post in self.all_posts if not post.is_narrow]

    @property
    def named_products(self) -> list[SitePost]:
        """The products that the batch's changes apply to, directly or through one of their variations."""
        return [
            head for head in dict.fromkeys(post.head for post in self.all_posts if post.is_named) if head.is_merchandise
        ]

    def put_back(self, heads: set[SitePost]) -> None:
        """Excludes these posts and their variations from the write."""
        self.new_posts = [post for post in self.new_posts if post.head not in heads]
        self.translations.put_back(heads)
        for post in self.posts.by_id.values():
            if post.head in heads:
                post.put_back()

    async def post_ids_of(self, source_keys: Collection[SourceKey], *, afresh: bool = False) -> dict[SourceKey, int]:
        """Returns the post ID for each of these source keys that is in the index. `afresh` reads the index again."""
        meta_keys = {one.key for one in source_keys}
        indexes = {key: await self.source_key_index.of(self.sql, key, afresh=afresh) for key in meta_keys}
        return {one: post_id for one in source_keys if (post_id := indexes[one.key].get(one.value))}

    async def load_default_category(self) -> None:
        if not self.default_category and (term_id := php.intval(self.options.get("default_product_cat"))):
            self.default_category = (await self.terms.with_ids([term_id])).get(term_id)

    def slugify(self, title: str) -> str:
        return slugify(title, self._locale)

    def attribute_name(self, label: str) -> str:
        return attribute_name(label, self._locale)

    def refuse(self, post: SitePost, reason: str) -> None:
        """Records why a post can't be written, which excludes its product and all variations.

        The first reason is kept.
        """
        self.refusals.setdefault(post.head, reason)

    def local_and_gmt(self, moment: datetime) -> tuple[str, str]:
        """Formats a moment for WordPress's date columns: in the site's time zone, and in GMT."""
        local, gmt = self.site.local_and_gmt(moment)
        return str(local).replace("T", " "), str(gmt).replace("T", " ")
