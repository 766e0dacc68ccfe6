"""Lists the files that belong to the attachments that shopsync has made."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from shopsync.wordpress import php
from shopsync.writer.sql import SiteSql

FILE_KEY, SIZES_KEY = "_wp_attached_file", "_wp_attachment_metadata"
# Where WordPress's image editor lists the files from before an edit.
BACKUPS_KEY = "_wp_attachment_backup_sizes"
# The paths that shopsync gives its files. No other file has such a path.
_OUR_FILE = re.compile(r"shopsync/[0-9a-f]{2}/[\w-]+\.[a-z]+")
_META = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND post_id IN"


async def main_files(sql: SiteSql, ids: Collection[int]) -> dict[int, str]:
    """Each attachment's full-size file, as a path within the uploads folder."""
    return {post_id: path for post_id, path in await sql.rows_among(_META, ids, FILE_KEY) if path}


async def all_files(sql: SiteSql, ids: Collection[int]) -> list[str]:
    """Lists the attachments' files in every size. Files outside shopsync's own folder are left out."""
    paths = await main_files(sql, ids)
    files = list(paths.values())
    for key in (SIZES_KEY, BACKUPS_KEY):
        for post_id, stored in await sql.rows_among(_META, paths, key):
            sizes = php.stored_array(stored)
            if key == SIZES_KEY:
                sizes = php.as_array(sizes.get("sizes"))
            folder = PurePosixPath(paths[post_id]).parent
            files += [f"{folder}/{php.as_array(size).get('file')}" for size in sizes.values()]
    return [file for file in dict.fromkeys(files) if _OUR_FILE.fullmatch(file)]
