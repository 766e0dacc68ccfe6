"""Works out the checksum of a product with its variations: from posts in memory, and inside the shop's database.

The two must agree, so each part is written here in Python and in SQL, side by side. Where they do not, as for a meta
key that has several rows, the product only seems to have changed, and its rows are not skipped.
"""

from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from zlib import crc32

from more_itertools import chunked
from pyroaring import BitMap64
from sqlalchemy import make_url

from shopsync.core.packed import PackedMap
from shopsync.settings import Settings
from shopsync.store.dialect import exact, id_list, is_sqlite, one_of
from shopsync.wordpress.loader import POST_FIELDS, key_condition
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.footprint import Footprint
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.schema import ATTRIBUTE_LOOKUP_COLUMNS, LOOKUP_COLUMNS
from shopsync.writer.sql import SiteSql

# No row of a file depends on the other fields of a post, such as its date.
_FIELDS = ("title", "slug", "excerpt", "menu_order", "comment_status", "content")
_POSTS_A_STATEMENT = 10_000
# To find meta rows post by post costs the server this many times as much as to read through them all.
_COST_BY_POST = 3


def has_checksums(settings: Settings) -> bool:
    """Whether the shop is written by a database server. Through REST, only shopsync's copy could be checksummed."""
    url = settings.required_shop.database_url
    return url is not None and not is_sqlite(make_url(url.get_secret_value()))


@cache
def _columns(fields: tuple[str, ...]) -> list[str]:
    """Lists the columns that a checksum covers, of a post that is loaded with these fields."""
    return ["post_type", "post_status", *(POST_FIELDS[name] for name in _FIELDS if name in fields)]


def checksum_in_memory(posts: Iterable[SitePost]) -> int:
    """Returns the sum for these posts as the writer has left them. It leaves out the lookup tables."""
    parts = []
    for post in posts:
        id_ = f"{post.id}:"
        parts.append(id_ + ":".join([str(post.columns[name]) for name in _columns(post.footprint.fields)]))
        parts += [f"{id_}{key}:{value}" for key, value in post.meta.items() if value is not None]
        parts += [f"{id_}{key}:{value}" for key, values in post.lists.items() for value in values]
        parts += [f"{id_}{term.link}" for terms in post.terms.values() for term in terms]
    # CRC32 is applied twice because it is linear: in a sum of single CRCs, edits to two rows can cancel out.
    return sum([crc32(b"%d" % crc32(part.encode())) for part in parts])


class StoredChecksums:
    """Has the shop's database work out the checksums of some products, over the parts that are in one footprint."""

    def __init__(self, sql: SiteSql, footprint: Footprint, product_ids: BitMap64) -> None:
        self._sql = sql
        self._footprint = footprint
        self._product_ids = product_ids
        self._variations, self._product_of = BitMap64(), PackedMap[int, int](int)
        self._sums = array("q", [0]) * len(product_ids)

    async def whole(self, posts_in_shop: int) -> "array[int]":
        """Returns each product's sum of `checksum_in_memory` and `of_lookups`, in the order of their IDs."""
        links = (
            f"SELECT SUM({self._crc('object_id', 'term_taxonomy_id')}) FROM {{term_relationships}}"
            f" WHERE object_id = ID{await self._is_wanted_link()}"
        )
        post = self._crc("ID", *_columns(self._footprint.fields))
        await self._add_posts(f"{post} + COALESCE(({links}), 0) + {self._lookups()}")
        post_ids = self._product_ids | self._variations
        if len(post_ids) * _COST_BY_POST < posts_in_shop:
            for some in chunked(post_ids, _POSTS_A_STATEMENT):
                await self._add_meta(f"post_id {one_of(some)}")
        else:
            await self._add_meta()
        return self._sums

    async def of_lookups(self) -> "array[int]":
        """Returns the checksum of each product's rows in WooCommerce's lookup tables, in the order of their IDs."""
        await self._add_posts(self._lookups())
        return self._sums

    def _crc(self, *columns: str) -> str:
        text = f"CONCAT_WS(':', {', '.join(columns)})"
        return f"CRC32(CRC32({exact(self._sql.connection, text)}))"

    def _lookups(self) -> str:
        row = self._crc("ID", *(f"lookup.`{name}`" for name in LOOKUP_COLUMNS))
        if self._footprint.aspects is not None:
            return row
        attributes = f"SELECT SUM({self._crc(*ATTRIBUTE_LOOKUP_COLUMNS)}) FROM {{wc_product_attributes_lookup}}"
        return f"{row} + COALESCE(({attributes} WHERE product_or_parent_id = ID), 0)"

    async def _is_wanted_link(self) -> str:
        if (taxonomies := self._footprint.taxonomies) is None:
            return ""
        query = f"SELECT term_taxonomy_id FROM {{term_taxonomy}} WHERE taxonomy IN {slots(taxonomies)}"
        # The `+ 0` keeps the query planner on the index of post IDs.
        return f" AND term_taxonomy_id + 0 IN {id_list(await self._sql.ids(query, *taxonomies))}"

    async def _add_posts(self, checksum: str) -> None:
        """Adds up an SQL expression over each product and its variations, and notes which those are."""
        tables = "{posts} LEFT JOIN {wc_product_meta_lookup} lookup ON product_id = ID"
        posts = f"CAST({checksum} AS SIGNED) FROM {tables}"
        kind = exact(self._sql.connection, "post_type")
        for some in chunked(self._product_ids, _POSTS_A_STATEMENT):
            among = one_of(some)
            sums = dict(await self._sql.rows(f"SELECT ID, {posts} WHERE ID {among} AND {kind} = '{PRODUCT}'"))
            variations = f"SELECT ID, post_parent, {posts} WHERE post_parent {among} AND {kind} = '{VARIATION}'"
            for post_id, product_id, value in await self._sql.rows(variations):
                sums[product_id] = sums.get(product_id, 0) + value
                self._variations.add(post_id)
                self._product_of.add(post_id, product_id)
            first = self._product_ids.rank(some[0]) - 1
            self._sums[first : first + len(some)] = array("q", [sums.get(product_id, 0) for product_id in some])

    async def _add_meta(self, scope: str = "") -> None:
        """Adds the meta rows of the posts that meet an SQL condition. With none, the server goes by the meta keys."""
        keys, key = self._footprint.keys, exact(self._sql.connection, "meta_key")
        assert keys
        is_wanted, values = key_condition(self._sql, keys)
        if not scope:
            scope, values = key_condition(self._sql, keys, is_exact=False)[0], values * 2
        checksum = self._crc("post_id", "meta_key", "meta_value")
        # The writer takes an empty `_price` for none. The `+ 0` keeps the query planner off the index of post IDs.
        await self._sql.stream(
            self._take_meta,
            f"SELECT post_id + 0, CAST(SUM({checksum}) AS SIGNED) FROM {{postmeta}}"
            f" WHERE {scope} AND {is_wanted} AND meta_value IS NOT NULL"
            f" AND (LENGTH(meta_value) > 0 OR {key} <> '_price') GROUP BY 1 ORDER BY NULL",
            *values,
        )

    def _take_meta(self, rows: Sequence[Row]) -> None:
        products = self._product_ids
        for post_id, value in rows:
            if post_id in products:
                self._sums[products.rank(post_id) - 1] += value
            elif post_id in self._variations:
                self._sums[products.rank(self._product_of[post_id]) - 1] += value
