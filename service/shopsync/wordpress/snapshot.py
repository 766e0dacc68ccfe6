"""Runs the queries that read a shop's posts, terms and options for publishing, all within one transaction."""

from collections.abc import Collection, Iterable
from operator import itemgetter

from more_itertools import map_reduce

from shopsync.store.dialect import exact, id_list, one_of
from shopsync.wordpress.fields import AcfLayout, layout_type
from shopsync.wordpress.loader import POST_FIELDS, TERM_FIELDS, MetaKeys, PostLoader
from shopsync.wordpress.offloaded_files import OffloadedFiles
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import OPTIONS, GlobalAttribute
from shopsync.wordpress.sql import Row, SiteReader, slots

_VALUES_PER_QUERY = 10_000
_HIGHEST_ID = 2**63 - 1


class Snapshot:
    """Queries a site's tables on one connection, so that all results show the same state of the database.

    Posts and terms come with their checksums. Only a public post or an attachment gets its meta and term links.
    """

    def __init__(self, sql: SiteReader) -> None:
        self._sql = sql
        self._loader = PostLoader(sql)
        self.offloaded_files = OffloadedFiles(sql)

    async def options(self, names: Iterable[str] = OPTIONS) -> dict[str, str]:
        return await self._sql.options(names)

    async def global_attributes(self) -> dict[str, GlobalAttribute]:
        """Returns WooCommerce's global attributes by taxonomy, such as `pa_colour`."""
        rows = await self._sql.rows(
            "SELECT attribute_name, attribute_id, attribute_label, attribute_orderby, attribute_type, attribute_public"
            " FROM {woocommerce_attribute_taxonomies} WHERE attribute_name <> ''"
        )
        return {
            f"pa_{name}": GlobalAttribute(id_, label or name, order_by, kind, bool(is_public))
            for name, id_, label, order_by, kind, is_public in rows
        }

    async def acf_layouts(self) -> dict[str, AcfLayout]:
        """Returns ACF's field definitions by field key. Fields that are defined in PHP or JSON files are missing."""
        fields = await self._sql.rows(
            "SELECT ID, post_parent, post_name, post_excerpt, post_content FROM {posts}"
            " WHERE post_type = 'acf-field' AND post_status = 'publish' ORDER BY menu_order, ID"
        )
        named = ((parent, name) for _, parent, _, name, _ in fields if name)
        names_under = map_reduce(named, itemgetter(0), itemgetter(1))
        return {
            key: AcfLayout(kind, tuple(names_under.get(id_, ())))
            for id_, _, key, _, definition in fields
            if (kind := layout_type(definition))
        }

    async def first_meta(self, post_type: str, key: str) -> str:
        """Returns a meta value of the oldest published post of a type, or "" if there is none."""
        rows = await self._sql.rows(
            "SELECT meta_value FROM {posts} LEFT JOIN {postmeta} ON post_id = ID AND meta_key = ?"
            " WHERE post_type = ? AND post_status = 'publish' ORDER BY ID, meta_id LIMIT 1",
            key,
            post_type,
        )
        return (rows[0][0] if rows else None) or ""

    async def count(self, post_type: str) -> int:
        return int((await self._sql.rows("SELECT COUNT(*) FROM {posts} WHERE post_type = ?", post_type))[0][0])

    async def is_empty(self, table: str) -> bool:
        return not await self._sql.rows(f"SELECT 1 FROM {self._sql[table]} LIMIT 1")

    async def has_taxonomy(self, name: str) -> bool:
        is_exactly = f"{exact(self._sql.connection, 'taxonomy')} = ?"
        return bool(await self._sql.rows(f"SELECT 1 FROM {{term_taxonomy}} WHERE {is_exactly} LIMIT 1", name))

    async def has_meta_key(self, name: str) -> bool:
        is_exactly = f"meta_key = ? AND {exact(self._sql.connection, 'meta_key')} = ?"
        return bool(await self._sql.rows(f"SELECT 1 FROM {{postmeta}} WHERE {is_exactly} LIMIT 1", name, name))

    async def webhook_states(self) -> dict[str, str]:
        """Returns the status of the webhooks that deliver to a shopsync, by topic. It is "active" if any of them is."""
        is_ours = "INSTR(delivery_url, '/status-change') > 0"
        sql = f"SELECT topic, status FROM {{wc_webhooks}} WHERE {is_ours} ORDER BY status = 'active'"
        return dict(await self._sql.rows(sql))

    async def ids_after(
        self, post_type: str, after: int, limit: int, *, through: int = _HIGHEST_ID, skip: int = 0
    ) -> list[int]:
        """Returns the next IDs of this type above `after` and no higher than `through`, skipping the first `skip`."""
        sql = "SELECT ID FROM {posts} WHERE post_type = ? AND ID > ? AND ID <= ? ORDER BY ID LIMIT ? OFFSET ?"
        return [row[0] for row in await self._sql.rows(sql, post_type, after, through, limit, skip)]

    async def mean_length(self, ids: Collection[int]) -> int:
        """Returns the mean length of these posts' content and excerpt together."""
        sql = "SELECT AVG(LENGTH(post_content) + LENGTH(post_excerpt)) FROM {posts} WHERE ID IN"
        return int((await self._sql.rows(f"{sql} {id_list(ids)}"))[0][0] or 0)

    async def variation_counts(self, first_product: int, last_product: int) -> dict[int, int]:
        """Returns the number of variations of each product in a range of IDs, including both ends."""
        rows = await self._sql.rows(
            "SELECT post_parent, COUNT(*) FROM {posts}"
            " WHERE post_type = 'product_variation' AND post_parent BETWEEN ? AND ? GROUP BY post_parent",
            first_product,
            last_product,
        )
        return dict(rows)

    async def ids_by_slug(self, slugs: Collection[str]) -> dict[str, list[int]]:
        """Returns the IDs of the posts with each slug, of any type and status. The slugs must be in lower case."""
        query = "SELECT post_name, ID FROM {posts} WHERE post_name IN"
        rows = await self._sql.rows_among(query, filter(None, slugs), at_once=_VALUES_PER_QUERY)
        return map_reduce(sorted(rows), lambda row: row[0].lower(), itemgetter(1))

    async def slugs_and_skus(self, ids: Collection[int]) -> list[Row]:
        """Returns the ID, the slug and the SKU, or None, of each of these posts, whatever its status."""
        sku = "SELECT MIN(meta_value) FROM {postmeta} WHERE post_id = ID AND meta_key = '_sku'"
        return await self._sql.rows_among(f"SELECT ID, post_name, ({sku}) FROM {{posts}} WHERE ID IN", ids)

    async def uploads_by_post(self, post_ids: Collection[int]) -> dict[int, list[int]]:
        """Returns the IDs of the attachments uploaded to each post, in the order that a gallery shows them."""
        if not post_ids:
            return {}
        sql = f"SELECT post_parent, menu_order, ID FROM {{posts}} WHERE post_parent {one_of(post_ids)}"
        rows = await self._sql.rows(f"{sql} AND {exact(self._sql.connection, 'post_type')} = 'attachment'")
        return map_reduce(sorted(rows), itemgetter(0), itemgetter(2))

    async def attachments_with_files(self, paths: Collection[str]) -> set[int]:
        """Returns the IDs of the attachments whose files have these paths in the uploads folder.

        No index serves this query, so the server reads a row for each attachment of the site.
        """
        is_wanted = f"meta_key = '_wp_attached_file' AND {exact(self._sql.connection, 'meta_value')} IN"
        query = f"SELECT post_id FROM {{postmeta}} WHERE {is_wanted}"
        return {row[0] for row in await self._sql.rows_among(query, paths, at_once=_VALUES_PER_QUERY)}

    async def posts(self, ids: Collection[int], *, whole: bool) -> list[PostRow]:
        """Loads posts without their meta. Unless `whole`, each has only the fields of `PostRow` up to its checksum."""
        return await self._loader.posts(ids, POST_FIELDS if whole else ["checksum"])

    async def variations(self, product_ids: Collection[int], *, whole: bool, ordered: bool = False) -> list[PostRow]:
        """Loads the enabled variations of these products. `whole` is as in `posts`, and `ordered` adds `menu_order`."""
        some_fields = ["checksum", "menu_order"] if ordered else ["checksum"]
        found = await self._loader.variations(product_ids, POST_FIELDS if whole else some_fields)
        return [variation for variation in found if variation.is_public]

    async def load_details(self, posts: Iterable[PostRow], keys: MetaKeys) -> None:
        """Loads the meta and term links of each public post or attachment, and adds them to its checksum."""
        if shown := {post.id: post for post in posts if post.is_shown}:
            await self._loader.add_meta(shown, keys, with_checksums=True)
            await self._loader.add_links(shown, with_checksums=True)
            await self.offloaded_files.add_to(shown.values())

    async def sum_details(self, posts: Iterable[PostRow], keys: MetaKeys) -> None:
        """Updates the posts' checksums as `load_details` would, without fetching the rows."""
        if shown := {post.id: post for post in posts if post.is_shown}:
            await self._loader.add_checksums(shown, keys)
            await self.offloaded_files.add_to(shown.values())

    async def terms(self, term_ids: Collection[int]) -> list[TermRow]:
        return await self._terms(f"t.term_id IN {id_list(term_ids)}") if term_ids else []

    async def linked_terms(self, ids: Collection[int]) -> list[TermRow]:
        """Loads terms by `term_taxonomy_id`, which is what a post's term links hold."""
        return await self._terms(f"tt.term_taxonomy_id IN {id_list(ids)}") if ids else []

    async def terms_with_slugs(self, slugs: Collection[str]) -> list[TermRow]:
        return await self._terms(f"t.slug IN {slots(slugs)}", *slugs) if slugs else []

    async def _terms(self, condition: str, *values: str) -> list[TermRow]:
        terms = await self._loader.terms(f"{condition} ORDER BY t.name, t.term_id", *values, fields=TERM_FIELDS)
        for rank, term in enumerate(terms):
            term.rank = rank
        return terms
