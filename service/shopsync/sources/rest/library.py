"""Looks up, through the REST API, the images, posts, terms and patterns that a post's content refers to."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from more_itertools import chunked

from shopsync.settings import Shop
from shopsync.sources.rest.lookups import RestLookups
from shopsync.wordpress.content.addresses import Address, slug_in, stored_files
from shopsync.wordpress.records import Image, NamedTerm
from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE
from shopsync.wordpress.rest.products import ATTRIBUTES, TERM_LIST_ROUTES
from shopsync.wordpress.slugs import slugify
from shopsync.wordpress.term_archives import QUERY_NAMES

_MEDIA = "wp/v2/media"
_MEDIA_FIELDS = ("id", "source_url", "title", "alt_text", "mime_type", "post")
_WORDPRESS_TERM_ROUTES = {"category": "wp/v2/categories", "post_tag": "wp/v2/tags"}
# This keeps a request's address within the length that web servers take.
_SLUGS_PER_REQUEST = 20


class RestLibrary:
    """Looks up what content refers to, such as images and terms, through the shop's REST API.

    It is a `ContentLibrary`. What the shop refuses to show counts as not public. Without an application password it
    sees only what a visitor sees of the wp/v2 API, and that excludes synced patterns.
    """

    def __init__(self, api: ShopApi, shop: Shop, record_types: Collection[str]) -> None:
        self._api = api
        self._shop = shop
        self._lookups = RestLookups(api)
        self._record_types = record_types
        self._context = "edit" if shop.has_password else "view"
        self._home = shop.home_url

    async def home(self) -> str:
        if not self._home:
            with suppress(RefusedError):  # some security plugins close the API's index
                self._home = (await self._api.get("", _fields="home")).body.get("home")
        self._home = (self._home or self._shop.url or "").rstrip("/")
        return self._home

    async def uploads_url(self) -> str:
        return self._shop.uploads_url or f"{await self.home()}/wp-content/uploads"

    async def _list(self, route: str, fields: Sequence[str], **query: Any) -> list[Json]:
        """Fetches all pages of a listing. Unless `query` asks for a status, WordPress lists only what is published."""
        members: list[Json] = []
        with suppress(RefusedError):
            offset, total = 0, 1
            while offset < total:
                answer = await self._api.list(route, _fields=fields, per_page=PAGE_SIZE, offset=offset, **query)
                members += answer.body
                offset, total = offset + PAGE_SIZE, answer.total
        return members

    async def _by_ids(self, route: str, ids: Iterable[int], fields: Sequence[str], **query: Any) -> list[Json]:
        pages = chunked(sorted(ids), PAGE_SIZE)
        return [member for some in pages for member in await self._list(route, fields, include=some, **query)]

    async def _by_slugs(self, route: str, slugs: Iterable[str], fields: Sequence[str], **query: Any) -> list[Json]:
        pages = chunked(sorted(filter(None, slugs)), _SLUGS_PER_REQUEST)
        return [member for some in pages for member in await self._list(route, fields, slug=some, **query)]

    async def patterns(self, ids: set[int]) -> dict[int, str]:
        if not self._shop.has_password:
            return {}
        found = await self._by_ids("wp/v2/blocks", ids, ("id", "status", "password", "content"), context="edit")
        return {one["id"]: one["content"]["raw"] for one in found if one["status"] == "publish" and not one["password"]}

    async def galleries(self, post_ids: set[int]) -> dict[int, list[int]]:
        """Returns the IDs of each public post's uploaded images, ascending. The API does not give the gallery order."""
        galleries: dict[int, list[int]] = {post_id: [] for post_id in await self._public_among(post_ids)}
        for some in chunked(sorted(galleries), PAGE_SIZE):
            query = {"parent": some, "media_type": "image", "orderby": "id", "order": "asc"}
            for image in await self._list(_MEDIA, ("id", "post"), **query):
                galleries[image["post"]].append(image["id"])
        return galleries

    async def _public_among(self, post_ids: set[int]) -> set[int]:
        """Returns the IDs of those posts that are published, have no password, and are products or of a synced type."""
        fields, public = ("id", "content.protected"), set[int]()
        for route in await self._routes():
            found = await self._by_ids(route, post_ids - public, fields)
            public.update(post["id"] for post in found if not post.get("content", {}).get("protected"))
        return public

    async def images(self, ids: set[int]) -> dict[int, Image]:
        found = await self._by_ids(_MEDIA, ids, _MEDIA_FIELDS, context=self._context)
        return {image.id: image for image in await self._images_among(found)}

    async def _images_among(self, media: list[Json]) -> list[Image]:
        """Converts the attachments that are images. An image's name is left empty if its parent post is not public."""
        images = [one for one in media if one["mime_type"].startswith("image/")]
        parents = {one["post"] for one in images if one.get("post")}
        hidden = parents - await self._public_among(parents) if parents else set()
        return [
            Image(
                id=one["id"],
                src=one["source_url"],
                name="" if one.get("post") in hidden else _title(one["title"]),
                alt=one["alt_text"],
            )
            for one in images
        ]

    async def images_with_files(self, paths: set[str]) -> list[Image]:
        """Finds images by the paths of their files.

        An attachment's slug is usually its file's name, so one request by slugs finds most. Each other image takes a
        search.
        """
        stems = {path: PurePosixPath(min(stored_files(path), key=len)).stem for path in paths}
        slugs = set(map(slugify, stems.values()))
        media = await self._by_slugs(_MEDIA, slugs, _MEDIA_FIELDS, context=self._context)
        found = {Address.of(one["source_url"]).files()[0] for one in media}
        for stem in {stem for path, stem in stems.items() if found.isdisjoint(Address.of(f"/{path}").files())}:
            if stem:
                media += await self._list(_MEDIA, _MEDIA_FIELDS, search=stem, context=self._context)
        return await self._images_among(media)

    async def records_at(self, routes: set[str]) -> dict[str, int]:
        home, found = Address.of(await self.home()), dict[str | None, int]()
        fields = ("id", "link", "slug", "type", "content.protected")
        for route in await self._routes():
            for post in await self._by_slugs(route, set(map(slug_in, routes)), fields):
                if not post.get("content", {}).get("protected"):
                    found[Address.of(post["link"]).route(home)] = found[f"?{post['type']}={post['slug']}"] = post["id"]
        return {route: found[route] for route in routes if route in found}

    async def _routes(self) -> list[str]:
        """Returns the routes, in WordPress's own API, of products and of the collections' other post types."""
        others = sorted(set(self._record_types) - {"product"})
        return ["wp/v2/product", *[(await self._lookups.route_of("types", name))[0] for name in others]]

    async def terms(self, wanted: set[tuple[str, int]]) -> list[NamedTerm]:
        terms = []
        for taxonomy in {taxonomy for taxonomy, _ in wanted}:
            if route := await self._term_route(taxonomy):
                found = await self._by_ids(route, (id_ for of, id_ in wanted if of == taxonomy), ("id", "name", "slug"))
                terms += [_named(one, taxonomy) for one in found]
        return terms

    async def terms_at(self, routes: set[str]) -> dict[str, NamedTerm]:
        """Finds terms by the paths of their archive pages. It uses wp/v2, since wc/v3 does not give a term's URL."""
        home, found = Address.of(await self.home()), dict[str | None, NamedTerm]()
        for taxonomy, query_name in QUERY_NAMES.items():
            listing = _WORDPRESS_TERM_ROUTES.get(taxonomy, f"wp/v2/{taxonomy}")
            for term in await self._by_slugs(listing, set(map(slug_in, routes)), ("id", "name", "slug", "link")):
                named = _named(term, taxonomy)
                found[Address.of(term["link"]).route(home)] = found[f"?{query_name}={named.slug}"] = named
        return {route: found[route] for route in routes if route in found}

    async def _term_route(self, taxonomy: str) -> str | None:
        if taxonomy in TERM_LIST_ROUTES:
            return TERM_LIST_ROUTES[taxonomy]
        if taxonomy.startswith("pa_"):
            ids = {name: attribute_id for attribute_id, name in (await self.attributes()).items()}
            return f"{ATTRIBUTES}/{ids[taxonomy]}/terms" if taxonomy in ids else None
        with suppress(RefusedError):
            return (await self._lookups.route_of("taxonomies", taxonomy))[0]
        return None

    async def attributes(self) -> dict[int, str]:
        with suppress(RefusedError):
            return {attribute["id"]: attribute["slug"] for attribute in await self._api.unpaged(ATTRIBUTES)}
        return {}


def _named(term: Json, taxonomy: str) -> NamedTerm:
    return NamedTerm(id=term["id"], taxonomy=taxonomy, name=term["name"], slug=term["slug"])


def _title(title: Json) -> str:
    return str(title["raw"] if "raw" in title else title["rendered"])
