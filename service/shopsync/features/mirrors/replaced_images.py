"""Keeps the images that public products have given up, on a mirror where not all uses of an image can be seen.

Staff may have put such an image in a theme's option or a custom field. It is kept until its product is withdrawn, since
a hidden record's photos must not stay public. A person's replaced photo must not stay either, so only products count.
"""

from collections.abc import Iterable

from pyroaring import BitMap64
from sqlalchemy import select

from shopsync.store.dialect import put_rows
from shopsync.store.store import Store
from shopsync.store.tables import places
from shopsync.writer.media.shown import IMAGE_KEYS, images_in
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.writer import Writer


class ReplacedImages:
    """One mirror's replaced images. The store has a row for each, with the ID of its product's post."""

    def __init__(self, store: Store, writer: Writer) -> None:
        self._store, self._target, self._media = store, writer.target, writer.media
        self._prefix = f"replaced_image:{writer.name}:"

    async def note(self, posts: Iterable[SitePost]) -> None:
        """Notes the images that these posts' unsaved changes take off a product or variation that stays public."""
        if self._media.sees_all_uses:
            return
        rows = [
            (f"{self._prefix}{image_id}", str(post.head.id))
            for post in posts
            if post.type in (PRODUCT, VARIATION) and post.status == "publish"
            for image_id in _given_up_by(post)
        ]
        if rows:
            async with self._store.write() as connection:
                await put_rows(connection, places, rows, replace=True)

    async def kept(self) -> BitMap64:
        """Returns the IDs of the replaced attachments whose products are still public."""
        if self._media.sees_all_uses:
            return BitMap64()
        rows = await self._store.rows(select(places).where(places.c.name.startswith(self._prefix, autoescape=True)))
        if not rows:
            return BitMap64()
        async with self._target.reading() as sql:
            public = await sql.ids("SELECT ID FROM {posts} WHERE post_type = ? AND post_status = 'publish'", PRODUCT)
        return BitMap64(int(row.name.removeprefix(self._prefix)) for row in rows if int(row.place) in public)

    async def forget(self, image_ids: Iterable[int]) -> None:
        names = [f"{self._prefix}{image_id}" for image_id in image_ids]
        async with self._store.write() as connection:
            await connection.execute(places.delete().where(places.c.name.in_(names)))


def _given_up_by(post: SitePost) -> set[int]:
    changed = [key for key in IMAGE_KEYS if post.footprint.has_key(key) and post.changes(key)]
    return images_in({key: post.stored_meta.get(key) for key in changed}) - images_in(post.meta)
