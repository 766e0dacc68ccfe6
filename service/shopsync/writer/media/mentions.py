"""Finds, in a site's tables, the attachments that nothing uses at all, so that they may be deleted."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from more_itertools import chunked

from shopsync.settings.fields import RESERVED_KEYS, is_plain_meta_key
from shopsync.store.dialect import id_list
from shopsync.store.site_dialect import describe_tables
from shopsync.writer.media.files import main_files
from shopsync.writer.sql import SiteSql

_NUMBER = re.compile(r"\d{1,18}")
# This finds an ID alone or in a list, a shortcode, a block, JSON or a serialised value. A false match only keeps a
# file.
_ID = re.compile(r"""(?:^|["'=\[]|, ?|i:|": ?|wp-image-)(\d{1,18})(?=$|["',;\]} ])""")
_COUNTERS = ("_edit_last", "_wc_review_count", "_wc_average_rating", "_low_stock_amount", "_product_version")
# A number under one of these meta keys is no attachment's ID.
NUMERIC_KEYS = tuple(sorted({*RESERVED_KEYS, *_COUNTERS} - {"_thumbnail_id", "_product_image_gallery"}))
SEARCHED_AT_ONCE = 50


async def unmentioned_among(sql: SiteSql, ids: Collection[int]) -> set[int]:
    """Returns those of the attachments that no post or term shows, and no text or setting mentions."""
    unused = set(ids) - await picked(sql)
    for some in chunked((await main_files(sql, unused)).items(), SEARCHED_AT_ONCE):
        unused -= await _mentioned(sql, dict(some))
    return unused


async def picked(sql: SiteSql) -> set[int]:
    """Returns the attachments that are a post's or a term's image, or in a product's gallery."""
    shown = "SELECT meta_value FROM {postmeta} WHERE meta_key IN ('_thumbnail_id', '_product_image_gallery')"
    listed = await sql.rows(shown) + await sql.rows("SELECT meta_value FROM {termmeta} WHERE meta_key = 'thumbnail_id'")
    return {int(number) for (value,) in listed for number in _NUMBER.findall(value or "")}


async def _tables_of_people(sql: SiteSql) -> Collection[str]:
    """Returns the meta tables of users and comments, where plugins keep avatars and reviewers' photos.

    The sites of a multisite network share their users, so the network's `usermeta` table is included.
    """
    network = re.sub(r"\d+_$", "", sql.prefix)
    names = {f"{sql.prefix}commentmeta", f"{sql.prefix}usermeta", f"{network}usermeta"}
    return await describe_tables(sql.connection, names)


async def _mentioned(sql: SiteSql, files: dict[int, str]) -> set[int]:
    """Returns the attachments whose file name or ID is in any text, custom field or option. This scans whole tables."""
    stems = {post_id: PurePosixPath(file).stem for post_id, file in files.items()}
    patterns = [f"%{stem}%" for stem in stems.values()] + [f"%{post_id}%" for post_id in files]
    found: list[tuple[str, str]] = []
    for table, key, text, others in (
        ("posts", "''", "post_content", "post_type NOT IN ('attachment', 'revision')"),
        ("posts", "''", "post_excerpt", "post_type NOT IN ('attachment', 'revision')"),
        ("term_taxonomy", "''", "description", "1 = 1"),
        ("termmeta", "''", "meta_value", "meta_key NOT LIKE ? AND meta_key <> 'order'"),
        ("options", "''", "option_value", "SUBSTR(option_name, 1, 11) <> '_transient_'"),
        ("postmeta", "meta_key", "meta_value", f"post_id NOT IN {id_list(files)}"),
    ):
        like = " OR ".join([f"{text} LIKE ?"] * len(patterns))
        counts = ["product_count%"] if table == "termmeta" else []
        found += await sql.rows(
            f"SELECT {key}, {text} FROM {{{table}}} WHERE {others} AND ({like})", *counts, *patterns
        )
    for table in await _tables_of_people(sql):
        like = " OR ".join(["meta_value LIKE ?"] * len(patterns))
        found += await sql.rows(f"SELECT '', meta_value FROM `{table}` WHERE {like}", *patterns)
    texts = [text for key, text in found if not key or (is_plain_meta_key(key) and key not in _COUNTERS)]
    numbers = {int(number) for text in texts for number in _ID.findall(text)}
    return {id_ for id_, stem in stems.items() if id_ in numbers or any(stem in text for _, text in found)}
