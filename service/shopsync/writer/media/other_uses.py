"""Finds, in a site's tables, the images that its settings, page builders and ACF's fields show.

The plugin's `shown_images` does the same for a site that is reached through REST. A bare number counts only where it is
known to be an image's ID, since a false match would keep a hidden record's image public.
"""

import re
from collections.abc import Sequence

from pyroaring import BitMap64

from shopsync.wordpress import php
from shopsync.wordpress.field_types import ids_in
from shopsync.wordpress.sql import Row
from shopsync.writer.sql import SiteSql

IS_PUBLIC = "p.post_status IN ('publish', 'future')"
# The name of one of our files in any size, up to the end of the digest in it. JSON may escape the slashes.
_FILE_STEM = re.compile(r"/shopsync\\?/[0-9a-f]{2}\\?/([\w-]+-[0-9a-f]{12})\b")
_PUBLIC_META = f"{{postmeta}} m JOIN {{posts}} p ON p.ID = m.post_id AND {IS_PUBLIC}"
_IMAGE_OPTIONS = ("site_logo", "site_icon", "woocommerce_placeholder_image")
_TEXTS = (
    f"SELECT post_content FROM {{posts}} p WHERE {IS_PUBLIC} AND post_content LIKE ?",
    f"SELECT meta_value FROM {_PUBLIC_META} WHERE meta_value LIKE ?",
    "SELECT option_value FROM {options} WHERE INSTR(option_name, '_transient_') = 0 AND option_value LIKE ?",
)


async def stems_in_texts(sql: SiteSql) -> set[str]:
    """Returns the names, less size and extension, of our image files in options and in public posts' texts and meta."""
    stems: set[str] = set()

    def note(rows: Sequence[Row]) -> None:
        stems.update(stem for (text,) in rows for stem in _FILE_STEM.findall(text))

    for query in _TEXTS:
        await sql.stream(note, query, "%/shopsync%")
    return stems


async def shown_by_id(sql: SiteSql) -> BitMap64:
    """Returns the attachments that are the site's logo, icon or placeholder, or in a public post's ACF image field."""
    options = await sql.options((*_IMAGE_OPTIONS, "stylesheet"))
    theme = await sql.options((f"theme_mods_{options.pop('stylesheet', '')}",))
    values = [*options.values(), *(php.stored_array(stored).get("custom_logo") for stored in theme.values())]
    fields = await sql.rows("SELECT post_name, post_content FROM {posts} WHERE post_type = 'acf-field'")
    keys = [key for key, stored in fields if php.stored_array(stored).get("type") in ("image", "gallery")]
    # ACF notes a field's key in a second row, whose meta key is the field's with an underscore before it.
    query = (
        f"SELECT own.meta_value FROM {_PUBLIC_META}"
        " JOIN {postmeta} own ON own.post_id = p.ID AND own.meta_key = SUBSTR(m.meta_key, 2) WHERE m.meta_value IN"
    )
    for (stored,) in await sql.rows_among(query, keys):
        values.append(list(php.stored_array(stored).values()) or stored)
    return BitMap64(ids_in(values))
