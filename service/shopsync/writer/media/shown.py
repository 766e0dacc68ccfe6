"""Finds, in a site's tables, the images that nothing public shows any more.

WordPress lists every attachment in its API, and the web server gives its files to anyone. So such an image is
withdrawn: its attachment becomes private, and its files are removed.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from pyroaring import BitMap64

from shopsync.wordpress.rows import TERM_IMAGE_KEY
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.media.files import FILE_KEY, all_files, main_files
from shopsync.writer.media.other_uses import IS_PUBLIC, shown_by_id, stems_in_texts
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.sql import SiteSql
from shopsync.writer.term import TERM_IMAGE_SUFFIX

WITHDRAWN_STATUS = "private"
# The meta key that lists the attachments that a post's custom fields show. Nothing else on the site tells their IDs
# from other numbers.
FIELD_IMAGES = f"{OWN_PREFIX}field_images"
# The meta key that lists the attachments that the texts of a post and its variations show.
CONTENT_IMAGES = f"{OWN_PREFIX}content_images"
IMAGE_KEYS = ("_thumbnail_id", "_product_image_gallery", FIELD_IMAGES, CONTENT_IMAGES)
_NUMBER = re.compile(r"\d{1,18}")


def images_in(meta: dict[str, str | None]) -> set[int]:
    """Returns the IDs of the attachments that a post's meta shows."""
    return {int(number) for key in IMAGE_KEYS for number in _NUMBER.findall(meta.get(key) or "")}


def gives_up_an_image(post: SitePost) -> bool:
    """Returns whether a post's unsaved changes may leave an image unused.

    They may if they unpublish the post, or change a meta value that held image IDs.
    """
    if post.stored_columns["post_status"] == "publish" and post.status != "publish":
        return True
    loaded = filter(post.footprint.has_key, IMAGE_KEYS)
    return any(post.stored_meta.get(key) and post.changes(key) for key in loaded)


async def unshown_among(sql: SiteSql, ids: BitMap64) -> BitMap64:
    """Returns those of the attachments that are public, though no public post, term or setting shows them."""
    unused = ids & await sql.ids("SELECT ID FROM {posts} WHERE post_type = 'attachment' AND post_status = 'inherit'")
    if unused:
        unused -= await shown_by_meta(sql)
    if unused:
        unused -= await shown_by_id(sql)
    if unused and (stems := await stems_in_texts(sql)):
        files = await main_files(sql, list(unused))
        unused -= BitMap64(id_ for id_, path in files.items() if PurePosixPath(path).stem in stems)
    return unused


async def withdrawn_with_files(sql: SiteSql, ids: BitMap64) -> list[int]:
    """Returns those of the attachments that are withdrawn, but whose files are yet to be removed."""
    query = "SELECT ID FROM {posts} JOIN {postmeta} ON post_id = ID WHERE post_type = 'attachment' AND post_status = ?"
    return list(ids & await sql.ids(f"{query} AND meta_key = ?", WITHDRAWN_STATUS, FILE_KEY))


async def orphans_among(sql: SiteSql, ids: BitMap64) -> BitMap64:
    """Returns those of the attachments that are withdrawn, have no files left, and are named by no post at all."""
    withdrawn = "SELECT ID FROM {posts} WHERE post_type = 'attachment' AND post_status = ?"
    if orphans := ids & await sql.ids(withdrawn, WITHDRAWN_STATUS):
        orphans -= BitMap64(await withdrawn_with_files(sql, orphans))
        await sql.stream(
            lambda rows: orphans.difference_update(BitMap64(_numbers_in(rows))),
            f"SELECT meta_value FROM {{postmeta}} WHERE meta_key IN {slots(IMAGE_KEYS)}",
            *IMAGE_KEYS,
        )
    return orphans


async def files_of_their_own(sql: SiteSql, ids: Collection[int]) -> list[str]:
    """Returns the files of these withdrawn attachments, except those that an attachment still in use also has.

    Two images with the same name and content share their files.
    """
    paths = await main_files(sql, ids)
    query = "SELECT meta_value FROM {postmeta} JOIN {posts} ON ID = post_id WHERE post_status <> ? AND meta_key = ?"
    rows = await sql.rows_among(f"{query} AND meta_value IN", set(paths.values()), WITHDRAWN_STATUS, FILE_KEY)
    shared = {path for (path,) in rows}
    return await all_files(sql, [id_ for id_, path in paths.items() if path not in shared])


async def withdrawn_among(sql: SiteSql, ids: Collection[int]) -> set[int]:
    rows = await sql.rows_among("SELECT ID, post_status FROM {posts} WHERE ID IN", ids)
    return {id_ for id_, status in rows if status == WITHDRAWN_STATUS}


async def shown_by_meta(sql: SiteSql) -> BitMap64:
    """Returns the IDs of the attachments that the meta of a public post or of a term names."""
    shown = BitMap64()

    def note(rows: Sequence[Row]) -> None:
        shown.update(_numbers_in(rows))

    # A variation stays published when its product is withdrawn.
    await sql.stream(
        note,
        "SELECT meta_value FROM {postmeta} JOIN {posts} p ON p.ID = post_id"
        " LEFT JOIN {posts} product ON product.ID = p.post_parent AND p.post_type = ?"
        f" WHERE meta_key IN {slots(IMAGE_KEYS)} AND {IS_PUBLIC} AND COALESCE(product.post_status, ?) = ?",
        *(VARIATION, *IMAGE_KEYS, "publish", "publish"),
    )
    of_terms = "SELECT meta_value FROM {termmeta} WHERE meta_key = ? OR meta_key LIKE ?"
    await sql.stream(note, of_terms, TERM_IMAGE_KEY, f"{OWN_PREFIX}%{TERM_IMAGE_SUFFIX}")
    return shown


async def products_showing(sql: SiteSql, image_ids: BitMap64) -> set[int]:
    """Returns the products that have any of these attachments as an image of their own or of a variation."""
    found = set[int]()

    def note(rows: Sequence[Row]) -> None:
        for product_id, value in rows:
            if any(int(number) in image_ids for number in _NUMBER.findall(value or "")):
                found.add(product_id)

    await sql.stream(
        note,
        "SELECT CASE post_type WHEN ? THEN post_parent ELSE ID END, meta_value FROM {postmeta}"
        " JOIN {posts} ON ID = post_id WHERE meta_key IN (?, ?) AND post_type IN (?, ?)",
        *(VARIATION, "_thumbnail_id", "_product_image_gallery", PRODUCT, VARIATION),
    )
    return found


def _numbers_in(rows: Sequence[Row]) -> list[int]:
    return [int(number) for (value,) in rows for number in _NUMBER.findall(value or "")]
