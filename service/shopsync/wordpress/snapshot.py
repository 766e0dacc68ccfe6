"""Reads a site's posts, terms and options with SQL, all within one transaction.

Each row's checksum comes from the statement that reads the row, so the two can't disagree. CRC32 is applied
twice because it is linear: in a sum of single CRCs, edits to two rows can cancel out.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from more_itertools import chunked
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.dialect import exact, id_list, one_of, plain_rows
from shopsync.wordpress.fields import AcfLayout, layout_type
from shopsync.wordpress.languages import TERM_GROUPS, TERM_LANGUAGE
from shopsync.wordpress.offloaded_files import OffloadedFiles
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import OPTIONS, GlobalAttribute


def _checksum(columns: str) -> str:
    return f"CRC32(CRC32(CONCAT_WS(':', {columns})))"


_POST_HEAD = "ID, post_type, post_status, LENGTH(post_password) > 0, post_parent"
_POST_BODY = (
    "post_title, post_name, post_content, post_excerpt, CAST(post_date AS CHAR), CAST(post_date_gmt AS CHAR),"
    " menu_order, comment_status, post_mime_type, guid"
)
_POST_CHECKSUM = _checksum(f"{_POST_HEAD}, {_POST_BODY}")
_META_CHECKSUM = _checksum("meta_id, post_id, meta_key, meta_value")
_LINK_CHECKSUM = _checksum("object_id, term_taxonomy_id")
# This selects a description only if it is Polylang's data: a language's locale, or a translation group's members.
_OF_POLYLANG = (
    "CASE WHEN tt.taxonomy = 'post_translations' THEN tt.description"
    " WHEN tt.taxonomy = 'language' AND SUBSTR(tt.description, 1, 2) = 'a:' THEN tt.description END"
)
_VALUES_PER_QUERY = 10_000
_POST_ID, _KEY_AND_VALUE, _ROW_CHECKSUM = itemgetter(0), itemgetter(2, 3), itemgetter(4)


class MetaKeys(NamedTuple):
    """The meta keys to load and checksum: exact names, and prefixes that match any ending."""

    names: tuple[str, ...]
    prefixes: tuple[str, ...]


class Snapshot:
    """The read-only queries of a site's tables, on one connection and so in one consistent view."""

    def __init__(self, connection: AsyncConnection, table_prefix: str) -> None:
        self._connection = connection
        self._prefix = table_prefix
        self.offloaded_files = OffloadedFiles(connection, table_prefix)

    async def _rows(self, sql: str, **values: Any) -> Sequence[tuple[Any, ...]]:
        return await plain_rows(self._connection, sql, values)

    def _table(self, name: str) -> str:
        return f"`{self._prefix}{name}`"

    async def options(self, names: Iterable[str] = OPTIONS) -> dict[str, str]:
        slots, values = _slots("name", names)
        sql = f"SELECT option_name, option_value FROM {self._table('options')} WHERE option_name IN {slots}"
        return dict(await self._rows(sql, **values))

    async def global_attributes(self) -> dict[str, GlobalAttribute]:
        """Returns WooCommerce's global attributes by taxonomy, such as `pa_colour`."""
        rows = await self._rows(
            "SELECT attribute_name, attribute_id, attribute_label, attribute_orderby, attribute_type, attribute_public"
            f" FROM {self._table('woocommerce_attribute_taxonomies')} WHERE attribute_name <> ''"
        )
        return {
            f"pa_{name}": GlobalAttribute(id_, label or name, order_by, kind, bool(is_public))
            for name, id_, label, order_by, kind, is_public in rows
        }

    async def acf_layouts(self) -> dict[str, AcfLayout]:
        """Returns ACF's field definitions by field key. Fields that are defined in PHP or JSON files are missing."""
        fields = await self._rows(
            f"SELECT ID, post_parent, post_name, post_excerpt, post_content FROM {self._table('posts')}"
            " WHERE post_type = 'acf-field' AND post_status = 'publish' ORDER BY menu_order, ID"
        )
        names_under: dict[int, list[str]] = {}
        for _, parent, _, name, _ in fields:
            if name:
                names_under.setdefault(parent, []).append(name)
        return {
            key: AcfLayout(kind, tuple(names_under.get(id_, ())))
            for id_, _, key, _, definition in fields
            if (kind := layout_type(definition))
        }

    async def count(self, post_type: str) -> int:
        rows = await self._rows(f"SELECT COUNT(*) FROM {self._table('posts')} WHERE post_type = :type", type=post_type)
        return int(rows[0][0])

    async def is_empty(self, table: str) -> bool:
        return not await self._rows(f"SELECT 1 FROM {self._table(table)} LIMIT 1")

    async def has_taxonomy(self, name: str) -> bool:
        sql = (
            f"SELECT 1 FROM {self._table('term_taxonomy')} WHERE {exact(self._connection, 'taxonomy')} = :name LIMIT 1"
        )
        return bool(await self._rows(sql, name=name))

    async def has_meta_key(self, name: str) -> bool:
        is_exactly = f"meta_key = :name AND {exact(self._connection, 'meta_key')} = :name"
        return bool(await self._rows(f"SELECT 1 FROM {self._table('postmeta')} WHERE {is_exactly} LIMIT 1", name=name))

    async def webhook_states(self) -> dict[str, str]:
        """Returns, by topic, the status of the webhooks that deliver to a shopsync. Of several, an active one wins."""
        is_ours = "INSTR(delivery_url, '/status-change') > 0"
        sql = f"SELECT topic, status FROM {self._table('wc_webhooks')} WHERE {is_ours} ORDER BY status = 'active'"
        return dict(await self._rows(sql))

    async def ids_after(self, post_type: str, after: int, limit: int) -> list[int]:
        sql = f"SELECT ID FROM {self._table('posts')} WHERE post_type = :type AND ID > :after ORDER BY ID LIMIT :limit"
        return [row[0] for row in await self._rows(sql, type=post_type, after=after, limit=limit)]

    async def mean_length(self, ids: Collection[int]) -> int:
        """Returns the mean length of these posts' content and excerpt together."""
        sql = f"SELECT AVG(LENGTH(post_content) + LENGTH(post_excerpt)) FROM {self._table('posts')} WHERE ID IN"
        return int((await self._rows(f"{sql} {id_list(ids)}"))[0][0] or 0)

    async def variation_counts(self, first_product: int, last_product: int) -> dict[int, int]:
        """Returns the number of variations of each product in a range of IDs, including both ends."""
        rows = await self._rows(
            f"SELECT post_parent, COUNT(*) FROM {self._table('posts')}"
            " WHERE post_type = 'product_variation' AND post_parent BETWEEN :first AND :last GROUP BY post_parent",
            first=first_product,
            last=last_product,
        )
        return {row[0]: row[1] for row in rows}

    async def ids_by_slug(self, slugs: Collection[str]) -> dict[str, list[int]]:
        """Returns the IDs of the posts with each slug, of any type and status. The slugs must be in lower case."""
        found: dict[str, list[int]] = {}
        for some in chunked(filter(None, slugs), _VALUES_PER_QUERY):
            slots, values = _slots("slug", some)
            sql = f"SELECT post_name, ID FROM {self._table('posts')} WHERE post_name IN {slots}"
            for slug, post_id in sorted(await self._rows(sql, **values)):
                found.setdefault(slug.lower(), []).append(post_id)
        return found

    async def uploads_by_post(self, post_ids: Collection[int]) -> dict[int, list[int]]:
        """Returns the IDs of the attachments uploaded to each post, in the order that a gallery shows them."""
        found: dict[int, list[int]] = {}
        if post_ids:
            sql = f"SELECT post_parent, menu_order, ID FROM {self._table('posts')} WHERE post_parent {one_of(post_ids)}"
            is_attachment = f"{exact(self._connection, 'post_type')} = 'attachment'"
            for parent, _, post_id in sorted(await self._rows(f"{sql} AND {is_attachment}")):
                found.setdefault(parent, []).append(post_id)
        return found

    async def attachments_with_files(self, paths: Collection[str]) -> set[int]:
        """Returns the IDs of the attachments whose files have these paths in the uploads folder.

        No index serves this query, so the server reads a row for each attachment of the site.
        """
        found: set[int] = set()
        for some in chunked(paths, _VALUES_PER_QUERY):
            slots, values = _slots("path", some)
            is_wanted = f"meta_key = '_wp_attached_file' AND {exact(self._connection, 'meta_value')} IN {slots}"
            rows = await self._rows(f"SELECT post_id FROM {self._table('postmeta')} WHERE {is_wanted}", **values)
            found.update(row[0] for row in rows)
        return found

    async def posts(self, ids: Collection[int], *, whole: bool) -> list[PostRow]:
        """Loads posts without their meta. Unless `whole`, each has only the fields of `PostRow` up to its checksum."""
        return await self._posts(f"ID {one_of(ids)}", whole) if ids else []

    async def variations(self, product_ids: Collection[int], *, whole: bool) -> list[PostRow]:
        """Loads the enabled variations of these products. `whole` is as for `posts`."""
        if not product_ids:
            return []
        is_variation = f"{exact(self._connection, 'post_type')} = 'product_variation'"
        found = await self._posts(f"post_parent {one_of(product_ids)} AND {is_variation}", whole)
        return [variation for variation in found if variation.is_public]

    async def _posts(self, condition: str, whole: bool) -> list[PostRow]:
        columns = f"{_POST_HEAD}, {_POST_CHECKSUM}" + (f", {_POST_BODY}" if whole else "")
        rows = await self._rows(f"SELECT {columns} FROM {self._table('posts')} WHERE {condition}")
        return [PostRow(*row) for row in rows]

    async def load_details(self, posts: Iterable[PostRow], keys: MetaKeys) -> None:
        """Loads the meta and term links of each public post or attachment, and adds them to its checksum."""
        if not (by_id := {post.id: post for post in posts if post.is_shown}):
            return
        meta, links, values = self._details(by_id, keys)
        rows = await self._rows(f"SELECT post_id, meta_id, meta_key, meta_value, {_META_CHECKSUM} {meta}", **values)
        # Of rows with one key, WordPress uses the first. Sorting costs less here than in the shop.
        for post_id, group in groupby(sorted(rows, reverse=True), _POST_ID):
            post, own = by_id[post_id], list(group)
            post.meta.update(map(_KEY_AND_VALUE, own))
            if len(post.meta) < len(own):
                post.meta_rows = list(map(_KEY_AND_VALUE, own))
            post.checksum += sum(map(_ROW_CHECKSUM, own))
        for post_id, term, checksum in await self._rows(
            f"SELECT object_id, term_taxonomy_id, {_LINK_CHECKSUM} {links}"
        ):
            post = by_id[post_id]
            post.term_taxonomy_ids.append(term)
            post.checksum += checksum
        await self.offloaded_files.add_to(by_id.values())

    async def sum_details(self, posts: Iterable[PostRow], keys: MetaKeys) -> None:
        """Adds to the posts' checksums what `load_details` would, but has the server sum the rows and not send them."""
        if not (by_id := {post.id: post for post in posts if post.is_shown}):
            return
        meta, links, values = self._details(by_id, keys)
        for post_id, checksum in await self._rows(
            f"SELECT post_id, SUM({_META_CHECKSUM}) {meta} GROUP BY post_id"
            f" UNION ALL SELECT object_id, SUM({_LINK_CHECKSUM}) {links} GROUP BY object_id",
            **values,
        ):
            by_id[post_id].checksum += int(checksum)
        await self.offloaded_files.add_to(by_id.values())

    def _details(self, post_ids: Collection[int], keys: MetaKeys) -> tuple[str, str, dict[str, str]]:
        """Returns the FROM and WHERE clauses for these posts' meta, those for their links, and the values to bind."""
        key = exact(self._connection, "meta_key")
        slots, values = _slots("key", keys.names)
        wanted = [f"{key} IN {slots}"]
        for index, prefix in enumerate(keys.prefixes):
            wanted.append(f"{key} LIKE :prefix{index} ESCAPE '!'")
            values[f"prefix{index}"] = re.sub("[!%_]", r"!\g<0>", prefix) + "%"
        these = one_of(post_ids)
        return (
            f"FROM {self._table('postmeta')} WHERE post_id {these} AND ({' OR '.join(wanted)})",
            f"FROM {self._table('term_relationships')} WHERE object_id {these}",
            values,
        )

    async def terms(self, term_ids: Collection[int]) -> list[TermRow]:
        return await self._terms(f"t.term_id IN {id_list(term_ids)}") if term_ids else []

    async def linked_terms(self, ids: Collection[int]) -> list[TermRow]:
        """Loads terms by `term_taxonomy_id`, which is what a post's term links hold."""
        return await self._terms(f"tt.term_taxonomy_id IN {id_list(ids)}") if ids else []

    async def terms_with_slugs(self, slugs: Collection[str]) -> list[TermRow]:
        slots, values = _slots("slug", slugs)
        return await self._terms(f"t.slug IN {slots}", **values) if slugs else []

    async def _terms(self, condition: str, **values: str) -> list[TermRow]:
        menu_order = (
            f"(SELECT meta_value FROM {self._table('termmeta')} m WHERE m.term_id = t.term_id"
            f" AND {exact(self._connection, 'meta_key')} = 'order' ORDER BY meta_id LIMIT 1)"
        )
        columns = (
            f"t.term_id, tt.term_taxonomy_id, tt.taxonomy, tt.parent, t.name, t.slug, {menu_order},"
            f" tt.description, {_OF_POLYLANG}"
        )
        columns += f", {self._of_linked(TERM_LANGUAGE, 'slug')}, {self._of_linked(TERM_GROUPS, 'description')}"
        rows = await self._rows(
            f"SELECT {columns}, {_checksum(columns)} FROM {self._table('terms')} t"
            f" JOIN {self._table('term_taxonomy')} tt ON tt.term_id = t.term_id"
            f" WHERE {condition} ORDER BY t.name, t.term_id",
            **values,
        )
        return [TermRow(rank, *row) for rank, row in enumerate(rows)]

    def _of_linked(self, taxonomy: str, column: str) -> str:
        """Returns a subquery for a column of the language or group that Polylang has linked to the term `t`."""
        return (
            f"(SELECT MIN({column}) FROM {self._table('term_relationships')} link"
            f" JOIN {self._table('term_taxonomy')} linked ON linked.term_taxonomy_id = link.term_taxonomy_id"
            f" JOIN {self._table('terms')} named ON named.term_id = linked.term_id"
            f" WHERE link.object_id = t.term_id AND linked.taxonomy = '{taxonomy}')"
        )


def _slots(name: str, values: Iterable[str]) -> tuple[str, dict[str, str]]:
    """Returns a list of named placeholders for SQL's IN, such as `(:slug0, :slug1)`, and the values to bind."""
    bound = {f"{name}{index}": value for index, value in enumerate(values)}
    return f"({', '.join(f':{slot}' for slot in bound)})", bound
