"""Holds posts in memory, where they can be edited freely. Only what then differs from the site is written."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from shopsync.store.dialect import exact, id_list, one_of
from shopsync.wordpress.languages import POST_GROUPS, TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.loader import MetaKeys, PostLoader
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import Row
from shopsync.writer.footprint import WHOLE_POST, Footprint
from shopsync.writer.sql import ConflictError, SiteSql
from shopsync.writer.terms import SiteTerm, Terms

PRODUCT, VARIATION = "product", "product_variation"
# The rows of these meta keys form a list. For any other key, only the first row counts.
LISTS = ("_price", "_wp_old_slug")
# These taxonomies are left out of a post's terms. The first two link terms, whose IDs can equal a post's, and
# `polylang` keeps the groups of posts.
_IGNORED_TAXONOMIES = (TERM_LANGUAGE, TERM_GROUPS, POST_GROUPS)
_NO_TERMS: frozenset[SiteTerm] = frozenset()


@lru_cache(maxsize=16)
def _type_of(terms: frozenset[SiteTerm]) -> str:
    return min((term.slug for term in terms), default="simple")


class SitePost:
    """A post in memory, both as it is to be and as it is stored.

    Changes edit `columns`, `meta`, `lists` and `terms`. Each has a `stored_` twin with what the site has, and the
    difference between the two is what gets written.
    """

    # This is a variation's product. Any other post has None.
    parent: "SitePost | None" = None
    # This is the post above it in a tree of pages, if the same batch creates that post.
    new_parent: "SitePost | None" = None
    # These meta keys are stored in several rows.
    repeated_keys: Collection[str] = ()
    # These say whether a change has named the post, and which of WooCommerce's rules must run on it.
    is_named = is_repriced = is_restocked = is_retyped = False
    wanted_slug = ""
    # This is the `_price` that a product is to have instead of what its price tag gives. Empty means no price at all.
    price_override: str | None = None
    # The post loses its price because that would be wrong on this site. No gate may delay that.
    is_price_refused = False
    # Sales elsewhere have lowered the post's stock. No gate may keep it on sale.
    is_sold_down = False
    # The caller remembers the price that it replaces, so the writer need not note it.
    is_price_recorded = False
    # The post is taken off the site because its source lacks it, which the gate counts as a removal.
    is_removed = False
    # The post is a variation that goes because its product is no longer variable.
    goes_with_type = False
    # The post is new, and its price is to serve only until the source that owns the price has given one.
    has_placeholder_price = False

    def __init__(
        self, post_id: int, columns: dict[str, Any], created_gmt: str = "", footprint: Footprint = WHOLE_POST
    ) -> None:
        self.id = post_id
        self.created_gmt = created_gmt
        self.is_new = not post_id
        # This says which parts of the post are loaded. A narrow post has only some aspects, until it is widened.
        self.footprint = footprint
        self.is_narrow = footprint.aspects is not None
        self.columns = columns
        # This never goes out of date: a post's type may change, but not to or from a product or variation.
        self.is_merchandise = columns["post_type"] in (PRODUCT, VARIATION)
        # None and no entry both mean no value.
        self.meta: dict[str, str | None] = {}
        self.lists: dict[str, list[str]] = {}
        self.terms: dict[str, frozenset[SiteTerm]] = {}
        self.stored_columns = columns.copy() if post_id else {}
        self.stored_meta: dict[str, str | None] = {}
        self.stored_lists: dict[str, list[str]] = {}
        self.stored_terms: dict[str, frozenset[SiteTerm]] = {}
        # These are the stored meta rows, with the columns of META_ROW. Those of one key are in the order of their IDs.
        self.meta_rows: list[Row] = []
        # This has the new values of each key that has several rows, or is to get several, if they differ from those
        # stored.
        self.new_rows: dict[str, list[str]] = {}
        self.variations: list[SitePost] = []

    @property
    def type(self) -> str:
        return str(self.columns["post_type"])

    @property
    def status(self) -> str:
        return str(self.columns["post_status"])

    @property
    def head(self) -> "SitePost":
        """A variation's product, or else the post itself."""
        return self.parent or self

    @property
    def product_type(self) -> str:
        return _type_of(self.terms.get("product_type", _NO_TERMS))

    @property
    def stored_product_type(self) -> str:
        return _type_of(self.stored_terms.get("product_type", _NO_TERMS))

    @property
    def has_parts(self) -> bool:
        """Whether the product takes its prices from variations or from a group's members."""
        return "variable" in (kind := self.product_type) or kind == "grouped"

    @property
    def stored_price(self) -> str:
        """The first `_price` that the site has for the post, or an empty string."""
        return prices[0] if (prices := self.stored_lists.get("_price")) else ""

    @property
    def differs(self) -> bool:
        """Whether anything about the post has to be written."""
        return (
            self.columns != self.stored_columns
            or self.terms != self.stored_terms
            or self.lists != self.stored_lists
            or bool(self.new_rows)
            or (self.meta != self.stored_meta and bool(self.changed_keys()))
        )

    def put_back(self) -> None:
        """Discards all changes that were made in memory."""
        self.columns, self.meta = self.stored_columns.copy(), self.stored_meta.copy()
        self.lists, self.terms = self.stored_lists.copy(), self.stored_terms.copy()
        self.new_rows, self.new_parent = {}, None
        self.variations = [variation for variation in self.variations if not variation.is_new]
        self.is_named = self.is_repriced = self.is_restocked = self.is_retyped = self.is_removed = False
        self.goes_with_type = False
        self.wanted_slug, self.price_override = "", None

    def rows_of(self, key: str) -> list[Row]:
        """Returns the stored rows of a meta key."""
        return [row for row in self.meta_rows if row[2] == key]

    def stored_values(self, key: str) -> list[str]:
        return [row[3] or "" for row in self.rows_of(key)]

    def put_rows(self, key: str, values: list[str]) -> None:
        """Replaces all of a meta key's rows with these."""
        self.meta[key] = values[0] if values else None
        self.new_rows.pop(key, None)
        if (len(values) > 1 or key in self.repeated_keys) and values != self.stored_values(key):
            self.new_rows[key] = values

    def take_meta(self, loaded: PostRow, rows: Iterable[Row]) -> None:
        """Adds the meta that the loader has read, whose keys the post has not had yet."""
        self.meta_rows += rows
        meta = loaded.meta
        if loaded.repeated_meta:
            self.repeated_keys = {*self.repeated_keys, *loaded.repeated_meta}
        for key in LISTS:
            if key in meta:
                first = meta.pop(key)
                if values := list(filter(None, loaded.repeated_meta.get(key, (first,)))):
                    self.stored_lists[key] = self.lists[key] = values
        self.stored_meta |= meta
        self.meta |= meta

    def changed_keys(self) -> list[str]:
        stored = self.stored_meta
        return [key for key, value in self.meta.items() if value != stored.get(key)]

    def changed_lists(self) -> list[str]:
        """Returns the keys among `LISTS` whose values differ from those stored."""
        lists, stored = self.lists, self.stored_lists
        return [key for key in stored | lists if lists.get(key) != stored.get(key)] if lists != stored else []

    def changed_links(self) -> Iterator[tuple[SiteTerm, bool]]:
        """Yields each term that the post gains (with True) or loses (with False)."""
        if not self.stored_terms:
            yield from ((term, True) for linked in self.terms.values() for term in linked)
        elif self.terms != self.stored_terms:
            for taxonomy in self.terms.keys() | self.stored_terms.keys():
                linked = self.terms_in(taxonomy)
                yield from ((term, term in linked) for term in linked ^ self.stored_terms.get(taxonomy, _NO_TERMS))

    def changes(self, key: str) -> bool:
        """Whether a meta key's value differs from the stored one. An empty value and a missing one count as equal."""
        return (self.meta.get(key) or None) != (self.stored_meta.get(key) or None)

    def changes_column(self, column: str) -> bool:
        return bool(self.columns[column] != self.stored_columns.get(column))

    def put(self, key: str, value: str | None) -> None:
        """Sets a meta key for which WooCommerce treats an empty value and no row alike.

        An empty value deletes a row that has a value, and otherwise changes nothing.
        """
        if value or self.meta.get(key):
            self.meta[key] = value or None

    def put_list(self, key: str, values: list[str]) -> None:
        if values:
            self.lists[key] = values
        else:
            self.lists.pop(key, None)

    def terms_in(self, taxonomy: str) -> frozenset[SiteTerm]:
        return self.terms.get(taxonomy, _NO_TERMS)

    def put_terms(self, taxonomy: str, terms: Collection[SiteTerm]) -> None:
        if terms:
            self.terms[taxonomy] = frozenset(terms)
        else:
            self.terms.pop(taxonomy, None)

    def link(self, term: SiteTerm, is_linked: bool) -> None:
        """Gives the post one term, or takes it away."""
        linked = self.terms_in(term.taxonomy)
        if (term in linked) != is_linked:
            self.put_terms(term.taxonomy, linked ^ {term})


class LoadedPosts:
    """The posts that a batch has loaded. A product comes with its variations, and a variation with its product."""

    def __init__(self, sql: SiteSql, terms: Terms) -> None:
        self._sql = sql
        self._loader = PostLoader(sql)
        self._terms = terms
        # If this is set, the stock rows are locked before they are read.
        self.locks_stock = False
        self.by_id: dict[int, SitePost] = {}
        self.asked_for: set[int] = set()
        # Posts are loaded with the first footprint, and widened to the second.
        self.footprint = self._wide = WHOLE_POST

    def limit(self, footprint: Footprint, wide: Footprint) -> None:
        """Limits what later loads read. Plans call it through `declare`."""
        self.footprint, self._wide = footprint, wide

    async def load(self, ids: Collection[int]) -> None:
        if not (wanted := set(ids) - self.by_id.keys()):
            return
        self.asked_for |= wanted
        footprint = self.footprint
        rows = {row.id: row for row in await self._loader.posts(wanted, footprint.fields)}
        parents = {row.parent for row in rows.values() if row.type == VARIATION} - rows.keys() - self.by_id.keys()
        rows |= {row.id: row for row in await self._loader.posts(parents, footprint.fields)}
        products = [row.id for row in rows.values() if row.type == PRODUCT]
        variations = sorted(await self._loader.variations(products, footprint.fields), key=attrgetter("id"))
        rows |= {row.id: row for row in variations}
        if not rows:
            return
        posts = {id_: SitePost(id_, _columns(row, footprint), row.date_gmt, footprint) for id_, row in rows.items()}
        for row in variations:
            posts[row.id].parent = posts[row.parent]
            posts[row.parent].variations.append(posts[row.id])
        if self.locks_stock:
            await self._lock_stock(rows)
        await self._add_meta(rows, posts, footprint.keys)
        taxonomies = footprint.taxonomies
        await self._loader.add_links(rows, await self._terms.links_in(taxonomies) if taxonomies else None)
        await self._add_terms(rows, posts, _IGNORED_TAXONOMIES)
        self.by_id |= posts

    async def load_wide(self, ids: Collection[int]) -> None:
        """Loads every aspect of these posts, whichever the plan has declared."""
        await self.load(ids)
        await self.widen(filter(None, map(self.by_id.get, ids)))

    async def widen(self, posts: Iterable[SitePost]) -> None:
        """Loads the remaining aspects of those of these posts that are narrow, with their products and variations.

        What has been changed in memory stays changed.
        """
        heads = {post.head for post in posts if post.is_narrow}
        if not (family := {post.id: post for head in heads for post in (head, *head.variations) if post.is_narrow}):
            return
        narrow, wide = self.footprint, self._wide
        assert narrow.keys
        assert narrow.taxonomies
        assert wide.keys
        rows = {row.id: row for row in await self._loader.posts(family, wide.fields)}
        if len(rows) < len(family):  # Someone has deleted one meanwhile.
            raise ConflictError
        for post_id, post in family.items():
            post.footprint, post.is_narrow = wide, False
            post.stored_columns = _columns(rows[post_id], wide) | post.stored_columns
            post.columns = post.stored_columns | post.columns
        await self._add_meta(rows, family, wide.keys._replace(names={*wide.keys.names} - {*narrow.keys.names}))
        await self._loader.add_links(rows)
        await self._add_terms(rows, family, (*_IGNORED_TAXONOMIES, *narrow.taxonomies))

    async def _add_meta(
        self, rows: Mapping[int, PostRow], posts: Mapping[int, SitePost], keys: MetaKeys | None
    ) -> None:
        for post_id, meta_rows in groupby(await self._loader.add_meta(rows, keys), itemgetter(0)):
            posts[post_id].take_meta(rows[post_id], meta_rows)

    async def _lock_stock(self, post_ids: Collection[int]) -> None:
        """Locks the posts' stock rows by their own IDs, since a search by post would lock their other meta too."""
        is_stock = f"post_id {one_of(post_ids)} AND {exact(self._sql.connection, 'meta_key')} = '_stock'"
        if stock := [row[0] for row in await self._sql.rows(f"SELECT meta_id FROM {{postmeta}} WHERE {is_stock}")]:
            await self._sql.locked_rows(f"SELECT 1 FROM {{postmeta}} WHERE meta_id IN {id_list(stock)}")

    async def _add_terms(
        self, rows: Mapping[int, PostRow], posts: Mapping[int, SitePost], left_out: Collection[str]
    ) -> None:
        """Gives the posts the terms that their rows link to, apart from those of the taxonomies in `left_out`."""
        known = await self._terms.load({link for row in rows.values() for link in row.term_taxonomy_ids})

        @cache  # Many posts have the same terms.
        def by_taxonomy(*links: int) -> dict[str, frozenset[SiteTerm]]:
            found: dict[str, frozenset[SiteTerm]] = {}
            for link in links:
                if (term := known.get(link)) and term.taxonomy not in left_out:
                    found[term.taxonomy] = found.get(term.taxonomy, _NO_TERMS) | {term}
            return found

        for post_id, row in rows.items():
            if row.term_taxonomy_ids:
                post, terms = posts[post_id], by_taxonomy(*row.term_taxonomy_ids)
                post.stored_terms |= terms
                post.terms |= terms


def _columns(row: PostRow, footprint: Footprint) -> dict[str, Any]:
    """Returns those of a post's columns that the footprint has, under their names in the table."""
    columns = {
        "post_type": row.type,
        "post_status": row.status,
        "post_title": row.title,
        "post_name": row.slug,
        "post_parent": row.parent,
    }
    if footprint.aspects is None:
        columns |= {
            "post_excerpt": row.excerpt,
            "menu_order": row.menu_order,
            "comment_status": row.comment_status,
            "post_mime_type": row.mime_type,
            "post_date": row.date,
            "post_date_gmt": row.date_gmt,
        }
        if "content" in footprint.fields:
            columns["post_content"] = row.content
    return columns
