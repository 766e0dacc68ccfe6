"""Queries where plugins such as WP Offload Media have put a shop's files in cloud storage."""

import zlib
from collections.abc import Iterable

from sqlalchemy.exc import DBAPIError

from shopsync.store.dialect import one_of
from shopsync.store.site_dialect import is_denied, is_missing_table
from shopsync.wordpress import php
from shopsync.wordpress.offloading import OFFLOAD_MEDIA_TABLE, STATELESS_TABLE
from shopsync.wordpress.rows import PostRow
from shopsync.wordpress.sql import Row, SiteReader

# Each plugin's table is described by the column with the attachment's ID, the condition that selects attachments' rows,
# and the columns that an address is made from. The last are named as in the same plugin's older meta.
_TABLES = {
    OFFLOAD_MEDIA_TABLE: (
        "source_id",
        "source_type = 'media-library'",
        {"provider": "provider", "region": "region", "bucket": "bucket", "key": "path"}
        | {"acl": "CASE WHEN is_private THEN 'private' ELSE '' END"},
    ),
    STATELESS_TABLE: ("post_id", "post_id IS NOT NULL", {"fileLink": "file_link"}),
}
# This SQL cuts the member "bucket", with its length, out of a PHP-serialised value.
_AFTER_BUCKET = "SUBSTR(meta_value, INSTR(meta_value, '\"bucket\";') + 9, 100)"
_BUCKET = f"SUBSTR({_AFTER_BUCKET}, 1, INSTR({_AFTER_BUCKET}, ';'))"


class OffloadedFiles:
    """Reads the offloading plugins' tables on one connection. Most shops lack them, which is not an error."""

    def __init__(self, sql: SiteReader) -> None:
        self._sql = sql
        self._tables = dict(_TABLES)

    async def add_to(self, posts: Iterable[PostRow]) -> None:
        """Adds each attachment's row from a plugin's table to the attachment's `meta[table]` and `checksum`."""
        if not (attachments := {post.id: post for post in posts if post.type == "attachment"}):
            return
        for table, (id_column, _, columns) in list(self._tables.items()):
            selected = ", ".join([id_column, *columns.values()])
            rows = await self._rows_of(table, selected, f"AND {id_column} {one_of(attachments)} ORDER BY id DESC")
            for post_id, *values in rows:
                stored = php.to_stored(dict(zip(columns, values, strict=True)))
                attachments[post_id].meta[table] = stored
                attachments[post_id].checksum += zlib.crc32(str(zlib.crc32(stored.encode())).encode())

    async def samples(self, meta_keys: Iterable[str]) -> set[int]:
        """Returns the IDs of the first and the last attachment in each bucket, to learn the images' hosts from."""
        rows: list[Row] = []
        for table, (id_column, _, _) in list(self._tables.items()):
            rows += await self._rows_of(table, f"MIN({id_column}), MAX({id_column})", "GROUP BY bucket")
        query = "SELECT MIN(post_id), MAX(post_id) FROM {postmeta} WHERE meta_key = ?"
        for key in meta_keys:
            rows += await self._sql.rows(f"{query} GROUP BY {_BUCKET}", key)
        return {post_id for row in rows for post_id in row}

    async def s3_uploads_url(self) -> str | None:
        """Returns the address of the uploads folder under the plugin S3 Uploads, or None if no upload shows it.

        The plugin is set up in wp-config.php, which we can't read. But a file uploaded with the plugin has the address
        in its `guid`.
        """
        rows = await self._sql.rows(
            "SELECT guid FROM {posts} WHERE post_type = 'attachment' AND INSTR(guid, '/uploads/') > 0"
            " AND INSTR(guid, '/wp-content/uploads/') = 0 ORDER BY ID DESC LIMIT 1"
        )
        return "".join(rows[0][0].rpartition("/uploads/")[:2]) if rows else None

    async def _rows_of(self, table: str, selected: str, clauses: str) -> list[Row]:
        """Selects from a plugin's table. A missing or forbidden table gives no rows, and is not queried again."""
        query = f"SELECT {selected} FROM {self._sql[table]} WHERE {_TABLES[table][1]} {clauses}"
        try:
            return await self._sql.rows(query)
        except DBAPIError as error:
            if not (is_missing_table(error) or is_denied(error)):
                raise
        del self._tables[table]
        return []
