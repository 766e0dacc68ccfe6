"""Loads posts, their meta and their terms from a site's tables, for all code that reads posts by SQL.

Each method runs one statement for all the posts that it is given, so a caller takes only the steps that it needs:

    products = await loader.posts(ids, ["title"])
    variations = await loader.variations(ids)
    await loader.add_meta(products + variations, MetaKeys(["_sku", "_price"]))

A row's checksum comes from the statement that reads the row, so the two can't disagree. shopsync's own database keeps
sums of these checksums, so changing a checksum's columns, or their order, causes every record to be read again.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import starmap
from typing import Any, NamedTuple

from more_itertools import chunked, rstrip

from shopsync.store.dialect import exact, id_list, one_of
from shopsync.wordpress.languages import TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.products import PRICE_AND_STOCK_KEYS
from shopsync.wordpress.rows import TAXONOMIES_WITH_IMAGES, TERM_IMAGE_KEY, PostRow, TermRow
from shopsync.wordpress.sql import VALUES_A_STATEMENT, Row, SiteReader, slots


def _checksum(columns: str) -> str:
    # CRC32 is applied twice because it is linear: in a sum of single CRCs, edits to two rows can cancel out.
    return f"CRC32(CRC32(CONCAT_WS(':', {columns})))"


def _term_meta(key: str) -> str:
    """Returns a subquery for the value that the term `t` has under a meta key."""
    # In hex, keys compare byte by byte on every database, and the query planner stays on the index of term IDs.
    return (
        f"(SELECT meta_value FROM {{termmeta}} m WHERE m.term_id = t.term_id AND HEX(meta_key) = HEX('{key}')"
        " ORDER BY meta_id LIMIT 1)"
    )


def _of_linked(taxonomy: str, column: str) -> str:
    """Returns a subquery for `column` of the Polylang term (a language or translation group) linked to the term `t`."""
    return (
        f"(SELECT MIN({column}) FROM {{term_relationships}} link"
        " JOIN {term_taxonomy} linked ON linked.term_taxonomy_id = link.term_taxonomy_id"
        " JOIN {terms} named ON named.term_id = linked.term_id"
        f" WHERE link.object_id = t.term_id AND linked.taxonomy = '{taxonomy}')"
    )


# Every post is loaded with these columns. A password itself is never fetched.
_POST_HEAD = "ID, post_type, post_status, LENGTH(post_password) > 0, post_parent"
# These are the fields of `PostRow` that a caller may ask for, in the order of that class, each with its SQL.
POST_FIELDS = {
    "checksum": _checksum(
        f"{_POST_HEAD}, post_title, post_name, post_content, post_excerpt, CAST(post_date AS CHAR),"
        " CAST(post_date_gmt AS CHAR), menu_order, comment_status, post_mime_type, guid"
    ),
    "title": "post_title",
    "slug": "post_name",
    "date_gmt": "CAST(post_date_gmt AS CHAR)",
    "excerpt": "post_excerpt",
    "date": "CAST(post_date AS CHAR)",
    "menu_order": "menu_order",
    "comment_status": "comment_status",
    "mime_type": "post_mime_type",
    "content": "post_content",
    "guid": "guid",
}
META_ROW = "post_id, meta_id, meta_key, meta_value"
_META_CHECKSUM = _checksum("meta_id, post_id, meta_key, meta_value")
_LINK_CHECKSUM = _checksum("object_id, term_taxonomy_id")

# Every term is loaded with these columns, and a caller may ask for the fields of `TermRow` that follow.
_TERM_HEAD = "t.term_id, tt.term_taxonomy_id, tt.taxonomy, tt.parent, t.name, t.slug"
TERM_FIELDS = {
    "menu_order": _term_meta("order"),
    "text": "tt.description",
    "description": "CASE WHEN tt.taxonomy = 'post_translations' THEN tt.description"
    " WHEN tt.taxonomy = 'language' AND SUBSTR(tt.description, 1, 2) = 'a:' THEN tt.description END",
    "language": _of_linked(TERM_LANGUAGE, "slug"),
    "translations": _of_linked(TERM_GROUPS, "description"),
    "image_id": f"CASE WHEN tt.taxonomy IN {TAXONOMIES_WITH_IMAGES} THEN {_term_meta(TERM_IMAGE_KEY)} END",
}
TERM_FIELDS["checksum"] = _checksum(", ".join([_TERM_HEAD, *TERM_FIELDS.values()]))


class MetaKeys(NamedTuple):
    """The meta keys to load: exact names, and prefixes that match any ending."""

    names: Collection[str]
    prefixes: Collection[str] = ()

    def covers(self, key: str) -> bool:
        return key in self.names or key.startswith(tuple(self.prefixes))


class PostLoader:
    """Loads posts and terms on one connection. It remembers nothing, and locks nothing."""

    def __init__(self, sql: SiteReader) -> None:
        self._sql = sql

    async def posts(self, ids: Collection[int], fields: Collection[str] = ()) -> list[PostRow]:
        """Loads those of the posts that exist, with the named `POST_FIELDS`."""
        return await self._posts(f"ID {one_of(ids)}", fields) if ids else []

    async def variations(self, product_ids: Collection[int], fields: Collection[str] = ()) -> list[PostRow]:
        """Loads these products' variations, whatever their status, with the named `POST_FIELDS`."""
        is_variation = f"{exact(self._sql.connection, 'post_type')} = 'product_variation'"
        return await self._posts(f"post_parent {one_of(product_ids)} AND {is_variation}", fields) if product_ids else []

    async def _posts(self, condition: str, fields: Collection[str]) -> list[PostRow]:
        columns = _columns(_POST_HEAD, POST_FIELDS, fields)
        return list(starmap(PostRow, await self._sql.rows(f"SELECT {columns} FROM {{posts}} WHERE {condition}")))

    async def add_meta(
        self, posts: Mapping[int, PostRow], keys: MetaKeys | None, *, with_checksums: bool = False
    ) -> list[Row]:
        """Loads the meta with these keys into each post's `meta`. If `keys` is None, it loads all meta.

        It also returns the meta rows, sorted by post ID and meta ID. Each begins with the columns of `META_ROW`.
        """
        columns = f"{META_ROW}, {_META_CHECKSUM}" if with_checksums else META_ROW
        theirs, values = self._meta_of(posts, keys)
        rows = await self._sql.rows(f"SELECT {columns} {theirs}", *values)
        rows.sort()  # This costs less here than in the shop.
        for row in rows:
            post, key = posts[row[0]], row[2]
            if key in post.meta:  # Of rows with one key, WordPress uses the first.
                post.repeated_meta.setdefault(key, [post.meta[key]]).append(row[3])
            else:
                post.meta[key] = row[3]
            if with_checksums:
                post.checksum += row[4]
                if key in PRICE_AND_STOCK_KEYS:
                    post.price_and_stock_checksum += row[4]
                else:
                    post.other_meta_checksum += row[4]
        return rows

    async def add_links(
        self, posts: Mapping[int, PostRow], among: Iterable[int] | None = None, *, with_checksums: bool = False
    ) -> None:
        """Gives the posts their `term_taxonomy_ids`: all of them, or those that are in `among`."""
        columns = "object_id, term_taxonomy_id" + (f", {_LINK_CHECKSUM}" if with_checksums else "")
        # The `+ 0` keeps the query planner on the index of post IDs.
        wanted = "" if among is None else f" AND term_taxonomy_id + 0 IN {id_list(among)}"
        for row in await self._sql.rows(f"SELECT {columns} {_links_of(posts)}{wanted}"):
            posts[row[0]].term_taxonomy_ids.append(row[1])
            if with_checksums:
                posts[row[0]].checksum += row[2]

    async def add_checksums(self, posts: Mapping[int, PostRow], keys: MetaKeys) -> None:
        """Updates the posts' checksums as `add_meta` and `add_links` would, without fetching the rows."""
        theirs, values = self._meta_of(posts, keys)
        for post_id, checksum in await self._sql.rows(
            f"SELECT post_id, SUM({_META_CHECKSUM}) {theirs} GROUP BY post_id"
            f" UNION ALL SELECT object_id, SUM({_LINK_CHECKSUM}) {_links_of(posts)} GROUP BY object_id",
            *values,
        ):
            posts[post_id].checksum += int(checksum)

    def _meta_of(self, post_ids: Collection[int], keys: MetaKeys | None) -> tuple[str, list[str]]:
        """Returns the FROM and WHERE clauses for these posts' meta, and the values to bind."""
        theirs = f"FROM {{postmeta}} WHERE post_id {one_of(post_ids)}"
        if keys is None:
            return theirs, []
        wanted, values = key_condition(self._sql, keys)
        return f"{theirs} AND {wanted}", values

    async def terms(self, condition: str, *values: Any, fields: Collection[str] = ()) -> list[TermRow]:
        """Loads the terms that meet an SQL condition, with the named `TERM_FIELDS`.

        In the condition, `t` is the table of terms and `tt` that of their taxonomies. An ORDER BY may follow it.
        """
        columns = _columns(_TERM_HEAD, TERM_FIELDS, fields)
        query = f"SELECT {columns} FROM {{terms}} t JOIN {{term_taxonomy}} tt ON tt.term_id = t.term_id"
        return list(starmap(TermRow, await self._sql.rows(f"{query} WHERE {condition}", *values)))

    async def terms_among(self, column: str, wanted: Iterable[Any], fields: Collection[str] = ()) -> list[TermRow]:
        """Loads the terms that have one of the wanted values in a column, such as `t.slug`. Long lists go in chunks."""
        found = []
        for some in chunked(wanted, VALUES_A_STATEMENT):
            found += await self.terms(f"{column} IN {slots(some)}", *some, fields=fields)
        return found


def key_condition(sql: SiteReader, keys: MetaKeys, *, is_exact: bool = True) -> tuple[str, list[str]]:
    """Returns the SQL condition that a meta row has one of these keys, and the values to bind.

    Unless it is exact, it ignores case, and the server may use its index of keys.
    """
    key = exact(sql.connection, "meta_key") if is_exact else "meta_key"
    patterns = [re.sub("[!%_]", r"!\g<0>", prefix) + "%" for prefix in keys.prefixes]
    wanted = f"{key} IN {slots(keys.names)}" + f" OR {key} LIKE ? ESCAPE '!'" * len(patterns)
    return f"({wanted})", [*keys.names, *patterns]


def _links_of(post_ids: Collection[int]) -> str:
    return f"FROM {{term_relationships}} WHERE object_id {one_of(post_ids)}"


def _columns(head: str, known: Mapping[str, str], wanted: Collection[str]) -> str:
    """Returns the SELECT list for the wanted fields, in the positional order of `PostRow` or `TermRow`.

    An unwanted field is selected as 0 if a wanted one follows it, and is otherwise left out.
    """
    needed = rstrip(known, lambda field: field not in wanted)
    return ", ".join([head, *(known[field] if field in wanted else "0" for field in needed)])
