"""Asks a site's API which images its public posts and terms show, beyond those posts that the shadow has.

The shadow is shopsync's local copy of the site.
"""

import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress

from more_itertools import chunked
from pyroaring import BitMap64

from shopsync.wordpress.rest.api import Json, NoRouteError, RefusedError, ShopApi
from shopsync.wordpress.rest.products import PRODUCTS, TERM_LIST_ROUTES
from shopsync.wordpress.sql import Row
from shopsync.writer.media.other_uses import IS_PUBLIC
from shopsync.writer.media.shown import shown_by_meta
from shopsync.writer.posts import PRODUCT
from shopsync.writer.rest import listing
from shopsync.writer.rest.shadow import Shadow

# This finds the name of an image's file, less its extension and what WordPress adds for a size.
_FILE_STEM = re.compile(r"/([\w-]+?)(?:-scaled|-rotated|-\d+x\d+)*\.(?:jpe?g|png|gif|webp|avif)\b")
_SHOWN_ROUTE = "wc-shopsync/v1/shown-images"
_ASKED_AT_ONCE = 100
_TEMPLATE_ROUTES = ("wp/v2/templates", "wp/v2/template-parts")
# WordPress's other types whose names begin with wp_ hold no content, or have routes of another form.
_CORE_TYPES_WITH_CONTENT = ("wp_block", "wp_navigation")


class Unshown:
    """The attachments that nothing has been found to show so far."""

    def __init__(self, urls: dict[int, str]) -> None:
        self.ids = BitMap64(urls)
        self._by_stem = {stem: attachment_id for attachment_id, url in urls.items() for stem in _FILE_STEM.findall(url)}

    def drop_ids(self, ids: Iterable[int]) -> None:
        self.ids -= BitMap64(ids)

    def drop_those_in(self, text: str) -> None:
        self.drop_ids(filter(None, map(self._by_stem.get, _FILE_STEM.findall(text))))


async def drop_shown_in_shadow(shadow: Shadow, unshown: Unshown) -> None:
    def note(rows: Sequence[Row]) -> None:
        for (text,) in rows:
            unshown.drop_those_in(text)

    async with shadow.reading() as sql:
        unshown.drop_ids(await shown_by_meta(sql))
        if unshown.ids:
            await sql.stream(note, f"SELECT post_content FROM {{posts}} p WHERE {IS_PUBLIC} AND post_content <> ''")


async def drop_shown_elsewhere(shadow: Shadow, unshown: Unshown) -> None:
    """Drops what the site's other posts, templates, widgets, logo, icon, categories and brands show."""
    api = shadow.api
    for name, described in (await api.get("wp/v2/types")).body.items():
        if name not in shadow.whole_types and _has_content(name, described):
            async for post in _public_posts(api, f"wp/v2/{described['rest_base']}"):
                unshown.drop_ids([max(post.get("featured_media") or 0, 0)])
                unshown.drop_those_in(_content_of(post))
    if PRODUCT not in shadow.whole_types:  # WordPress's API has no galleries.
        for product in await listing.everything(api, PRODUCTS, ("id", "images"), status="publish"):
            unshown.drop_ids(image["id"] for image in product["images"])
    for route in _TEMPLATE_ROUTES:
        with suppress(RefusedError):  # Only a user who may edit the theme sees them.
            for template in await api.unpaged(route, context="edit", _fields="content.raw"):
                unshown.drop_those_in(_content_of(template))
    with suppress(RefusedError):
        for widget in await api.unpaged("wp/v2/widgets", _fields="rendered"):
            unshown.drop_those_in(widget.get("rendered") or "")
    with suppress(RefusedError):  # Only an administrator sees these.
        settings = (await api.get("wp/v2/settings", _fields="site_logo,site_icon")).body
        unshown.drop_ids(settings[key] for key in ("site_logo", "site_icon") if settings.get(key))
    for taxonomy in shadow.term_routes.keys() & {"product_cat", "product_brand"}:
        terms = await listing.everything(api, TERM_LIST_ROUTES[taxonomy], ("id", "image"))
        unshown.drop_ids(term["image"]["id"] for term in terms if term.get("image"))


async def drop_shown_by_settings(api: ShopApi, unshown: Unshown) -> None:
    """Drops what the site's options, page builders and ACF's fields show. Only our plugin can tell that."""
    with suppress(NoRouteError):
        for ids in chunked(list(unshown.ids), _ASKED_AT_ONCE):
            unshown.drop_ids(await api.unpaged(_SHOWN_ROUTE, ids=ids))


def _has_content(post_type: str, described: Json) -> bool:
    if post_type in ("attachment", "nav_menu_item") or described.get("rest_namespace", "wp/v2") != "wp/v2":
        return False
    return post_type in _CORE_TYPES_WITH_CONTENT or not post_type.startswith("wp_")


async def _public_posts(api: ShopApi, route: str) -> AsyncIterator[Json]:
    """Yields a type's published and scheduled posts or, if the user may not edit those, what a visitor sees."""
    for text, query in (("raw", {"status": "publish,future"}), ("rendered", {"context": "view"})):
        with suppress(RefusedError):
            async for page in listing.pages(api, route, ("id", "featured_media", f"content.{text}"), **query):
                for post in page:
                    yield post
            return


def _content_of(post: Json) -> str:
    content = post.get("content") if isinstance(post, dict) else None
    return str(content.get("raw") or content.get("rendered") or "") if isinstance(content, dict) else ""
