"""Loads posts into memory, where changes and rules edit them freely. What then differs from the site is written."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from shopsync.store.dialect import exact, id_list, one_of
from shopsync.wordpress.languages import POST_GROUPS, TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.changes import TIE
from shopsync.writer.sql import SiteSql
from shopsync.writer.terms import SiteTerm, Terms

PRODUCT, VARIATION = "product", "product_variation"
# The rows of these meta keys form a list. For any other key, only the first row counts.
LISTS = ("_price", "_wp_old_slug")
META_ROW = "post_id, meta_id, meta_key, meta_value"
_COLUMNS = (
    *("post_type", "post_status", "post_title", "post_name", "post_excerpt", "post_parent", "menu_order"),
    *("comment_status", "post_mime_type"),
)
_DATES = ("post_date", "post_date_gmt")
# These taxonomies are left out of a post's terms. The first two link terms, whose IDs can equal a post's, and
# `polylang` keeps the groups of posts.
_IGNORED_TAXONOMIES = (TERM_LANGUAGE, TERM_GROUPS, POST_GROUPS)
_NO_TERMS: frozenset[SiteTerm] = frozenset()
_POST_ID, _KEY_AND_VALUE = itemgetter(0), itemgetter(2, 3)


@lru_cache(maxsize=16)
def _type_of(terms: frozenset[SiteTerm]) -> str:
    return min((term.slug for term in terms), default="simple")


class SitePost:
    """A post in memory, both as it is to be and as it is stored.

    Changes edit `columns`, `meta`, `lists` and `terms`. Each has a `stored_` twin with what the site has, and the
    difference between the two is what gets written.
    """

    def __init__(self, post_id: int, columns: dict[str, Any], created_gmt: str = "") -> None:
        self.id = post_id
        self.created_gmt = created_gmt
        self.is_new = not post_id
        self.columns = columns
        # This never goes out of date: a post's type may change, but not to or from a product or variation.
        self.is_merchandise = columns["post_type"] in (PRODUCT, VARIATION)
        # None and no entry both mean no value.
        self.meta: dict[str, str | None] = {}
        self.lists: dict[str, list[str]] = {}
        self.terms: dict[str, frozenset[SiteTerm]] = {}
        self.stored_columns = {} if self.is_new else columns.copy()
        self.stored_meta: dict[str, str | None] = {}
        self.stored_lists: dict[str, list[str]] = {}
        self.stored_terms: dict[str, frozenset[SiteTerm]] = {}
        # These are the stored meta rows, with the columns of META_ROW, in the order of their IDs.
        self.meta_rows: list[Row] = []
        # These meta keys are stored in several rows.
        self.repeated_keys: Collection[str] = ()
        # This has the new values of each key that has several rows, or is to get several, if they differ from those
        # stored.
        self.new_rows: dict[str, list[str]] = {}
        # This is a variation's product. Any other post has None.
        self.parent: SitePost | None = None
        # This is the post above it in a tree of pages, if the same batch creates that post.
        self.new_parent: SitePost | None = None
        self.variations: list[SitePost] = []
        # These say whether a change has named the post, and which of WooCommerce's rules must run on it.
        self.is_named = self.is_repriced = self.is_restocked = self.is_retyped = False
        self.wanted_slug = ""
        # This is the `_price` that a product is to have instead of what its price tag gives. Empty means no price at
        # all.
        self.price_override: str | None = None
        # The post loses its price because that would be wrong on this site. No gate may delay that.
        self.is_price_refused = False
        # The caller remembers the price that it replaces, so the writer need not note it.
        self.is_price_recorded = False
        # The post is taken off the site because its source lacks it, which the gate counts as a removal.
        self.is_removed = False
        # The post is a variation that goes because its product is no longer variable.
        self.goes_with_type = False
        # The post is new, and its price is to serve only until the source that owns the price has given one.
        self.has_placeholder_price = False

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
        """Forgets all that was changed in memory."""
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
        """Gives the key exactly these rows, however many it has."""
        self.meta[key] = values[0] if values else None
        self.new_rows.pop(key, None)
        if (len(values) > 1 or key in self.repeated_keys) and values != self.stored_values(key):
            self.new_rows[key] = values

    def take_meta(self, rows: list[Row]) -> None:
        """Fills in the post's meta from its stored rows."""
        self.meta_rows = rows
        self.stored_meta = stored = dict(map(_KEY_AND_VALUE, rows))
        if len(stored) < len(rows):
            stored.update(map(_KEY_AND_VALUE, reversed(rows)))
            self.repeated_keys = {key for key, count in Counter(row[2] for row in rows).items() if count > 1}
        for key in LISTS:
            if key in stored:
                del stored[key]
                if values := [row[3] for row in rows if row[2] == key and row[3]]:
                    self.stored_lists[key] = values
        self.meta, self.lists = stored.copy(), self.stored_lists.copy()

    def changed_keys(self) -> list[str]:
        stored = self.stored_meta.get
        return [key for key, value in self.meta.items() if value != stored(key)]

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


class PostLoader:
    """Loads posts with their meta and terms. A product comes with its variations, and a variation with its product."""

    def __init__(self, sql: SiteSql, terms: Terms, *, locks_stock: bool) -> None:
        self._sql = sql
        self._terms = terms
        self._locks_stock = locks_stock
        self.by_id: dict[int, SitePost] = {}
        self.asked_for: set[int] = set()
        # These are the meta keys to load. None means all.
        self.meta_keys: set[str] | None = None
        self.with_content = True

    async def load(self, ids: Collection[int]) -> None:
        if not (wanted := set(ids) - self.by_id.keys()):
            return
        self.asked_for |= wanted
        found = await self._select(f"ID {one_of(wanted)}")
        parents = {post.columns["post_parent"] for post in found.values() if post.type == VARIATION}
        if parents := parents - found.keys() - self.by_id.keys():
            found |= await self._select(f"ID IN {id_list(parents)}")
        if products := [post.id for post in found.values() if post.type == PRODUCT]:
            is_variation = f"{exact(self._sql.connection, 'post_type')} = '{VARIATION}'"
            variations = await self._select(f"post_parent {one_of(products)} AND {is_variation}")
            for _, variation in sorted(variations.items()):
                variation.parent = found[variation.columns["post_parent"]]
                variation.parent.variations.append(variation)
            found |= variations
        if found:
            await self._load_meta(found)
            await self._load_terms(found)
        self.by_id |= found

    async def _select(self, condition: str) -> dict[int, SitePost]:
        columns = (*_COLUMNS, "post_content") if self.with_content else _COLUMNS
        selected = ", ".join([*columns, *(f"CAST({date} AS CHAR)" for date in _DATES), "ID"])
        rows = await self._sql.rows(f"SELECT {selected} FROM {{posts}} WHERE {condition}")
        names = (*columns, *_DATES)
        return {row[-1]: SitePost(row[-1], dict(zip(names, row, strict=False)), row[-2]) for row in rows}

    async def _load_meta(self, posts: dict[int, SitePost]) -> None:
        sql, key = self._sql, exact(self._sql.connection, "meta_key")
        theirs = f"FROM {{postmeta}} WHERE post_id {one_of(posts)}"
        if self._locks_stock and (stock := await sql.rows(f"SELECT meta_id {theirs} AND {key} = '_stock'")):
            await sql.locked_rows(f"SELECT 1 FROM {{postmeta}} WHERE meta_id IN {id_list(row[0] for row in stock)}")
        keys = sorted({*self.meta_keys, TIE}) if self.meta_keys else []
        wanted = f" AND ({key} IN {slots(keys)} OR SUBSTR({key}, 1, 10) = 'attribute_')" if keys else ""
        rows = await sql.rows(f"SELECT {META_ROW} {theirs}{wanted}", *keys)
        for post_id, own in groupby(sorted(rows), _POST_ID):
            posts[post_id].take_meta(list(own))

    async def _load_terms(self, posts: dict[int, SitePost]) -> None:
        links = await self._sql.rows(
            f"SELECT object_id, term_taxonomy_id FROM {{term_relationships}} WHERE object_id {one_of(posts)}"
        )
        known = await self._terms.load({link for _, link in links})
        # Most posts have only one term in a taxonomy, so they can share one set for it.
        alone = {link: frozenset([term]) for link, term in known.items() if term.taxonomy not in _IGNORED_TAXONOMIES}
        for post_id, link in links:
            if link in alone:
                stored, taxonomy = posts[post_id].stored_terms, known[link].taxonomy
                stored[taxonomy] = stored[taxonomy] | alone[link] if taxonomy in stored else alone[link]
        for post in posts.values():
            post.terms = post.stored_terms.copy()
