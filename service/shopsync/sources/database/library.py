"""Looks up, in the shop's database, the images, posts, terms and patterns that a post's content refers to.

A route is the part of a URL that names a post or term by slug, such as "boots/care" or "?product=boots".
"""

import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import quote, unquote

from more_itertools import map_reduce
from msgspec.structs import replace

from shopsync.wordpress import rewrite_rules
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.content.addresses import slug_in, stored_files
from shopsync.wordpress.loader import MetaKeys
from shopsync.wordpress.page import PostPage
from shopsync.wordpress.records import Image, NamedTerm
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.snapshot import Snapshot
from shopsync.wordpress.term_archives import ARCHIVE_OPTIONS, QUERY_NAMES, archive_bases

# Polylang may put a language, such as `el/` or `en-gb/`, before a path.
_LANGUAGE = "(?:[a-z]{2}(?:-[a-z]{2})?/)?"
_PLACEHOLDER = re.compile("%([a-z_]{3,})%")
# With plain permalinks, these names stand for post types in a query. Any other type goes by its own name.
_QUERY_NAMES = {"page": "pagename", "post": "name"}
_PLACEHOLDER_PATTERNS = {"category": ".+", "product_cat": ".+"}


class DatabaseLibrary:
    """Looks up what content refers to, such as images and terms, in the shop's database. It is a `ContentLibrary`.

    It keeps every post and term that it loads, since their checksums become part of the records' checksums.
    """

    def __init__(self, snapshot: Snapshot, site: Site, meta_keys: MetaKeys, record_types: Collection[str]) -> None:
        self._snapshot = snapshot
        self._site = site
        self._meta_keys = meta_keys
        self._record_types = record_types
        self.posts: dict[int, PostRow] = {}
        self.term_rows: list[TermRow] = []
        self.ids_by_slug: dict[str, list[int]] = {}
        self.uploads_by_post: dict[int, list[int]] = {}

    async def home(self) -> str:
        return self._site.home

    async def uploads_url(self) -> str:
        return self._site.uploads_url

    async def _load(self, ids: Iterable[int]) -> list[PostRow]:
        """Returns those of the posts that exist, with their meta and term links. None is loaded twice."""
        wanted = set(ids)
        found = await self._snapshot.posts(wanted - self.posts.keys(), whole=True)
        await self._snapshot.load_details(found, self._meta_keys)
        self.posts |= {post.id: post for post in found}
        return [self.posts[post_id] for post_id in sorted(wanted & self.posts.keys())]

    async def patterns(self, ids: set[int]) -> dict[int, str]:
        return {post.id: post.content for post in await self._load(ids) if post.type == "wp_block" and post.is_public}

    async def galleries(self, post_ids: set[int]) -> dict[int, list[int]]:
        self.uploads_by_post |= (uploads := await self._snapshot.uploads_by_post(post_ids))
        public = [post.id for post in await self._load(post_ids) if post.is_public]
        images = await self.images({id_ for post_id in public for id_ in uploads.get(post_id, ())})
        return {post_id: [id_ for id_ in uploads.get(post_id, ()) if id_ in images] for post_id in public}

    async def images(self, ids: set[int]) -> dict[int, Image]:
        # A private attachment has the status "private", and one in the trash "trash".
        shown = [post for post in await self._load(ids) if post.status == "inherit" and not post.has_password]
        page = PostPage(self._site, 0, shown, [], [])
        public = {0, *(post.id for post in await self._load(self.parents_of(ids)) if self._is_a_record(post))}
        return {
            post.id: image if post.parent in public else replace(image, name="")
            for post in shown
            if (image := page.image(post.id))
        }

    def parents_of(self, ids: Iterable[int]) -> set[int]:
        """Returns the IDs of these posts' parents. A post that has not been loaded is skipped."""
        return {parent for post_id in ids if (parent := self._parent_of(post_id))}

    def _is_a_record(self, post: PostRow) -> bool:
        return post.is_public and post.type in self._record_types

    async def images_with_files(self, paths: set[str]) -> list[Image]:
        ids = await self._snapshot.attachments_with_files({file for path in paths for file in stored_files(path)})
        return list((await self.images(ids)).values())

    async def terms(self, wanted: set[tuple[str, int]]) -> list[NamedTerm]:
        self.term_rows += (rows := await self._snapshot.terms({term_id for _, term_id in wanted}))
        return [_named(row) for row in rows if (row.taxonomy, row.id) in wanted]

    async def terms_at(self, routes: set[str]) -> dict[str, NamedTerm]:
        bases = archive_bases(await self._snapshot.options([*OPTIONS, *ARCHIVE_OPTIONS]))
        namesakes = await self._snapshot.terms_with_slugs(set(map(slug_in, routes)))
        self.term_rows += (rows := [row for row in namesakes if row.taxonomy in bases])
        by_slug = map_reduce(rows, lambda row: row.slug.lower())
        return {
            route: _named(row)
            for route in routes
            for row in by_slug.get(slug_in(route), ())
            if _is_archive_of(route, row, bases[row.taxonomy])
        }

    async def attributes(self) -> dict[int, str]:
        if "product" not in self._record_types and not await self._snapshot.ids_after("product", 0, 1):
            return {}  # the site may lack WooCommerce's tables
        return {attribute.id: taxonomy for taxonomy, attribute in (await self._snapshot.global_attributes()).items()}

    async def records_at(self, routes: set[str]) -> dict[str, int]:
        self.ids_by_slug = await self._snapshot.ids_by_slug(set(map(slug_in, routes)))
        namesakes = await self._load(id_ for ids in self.ids_by_slug.values() for id_ in ids)
        public = {post.id: post for post in namesakes if self._is_a_record(post)}
        level, sought = list(public.values()), {0}
        while parents := {post.parent for post in level} - sought:
            sought |= parents
            level = await self._load(parents)
        bases = {}
        if {post.type for post in public.values()} - {"product", "page", "post"}:
            stored = (await self._snapshot.options([rewrite_rules.OPTION])).get(rewrite_rules.OPTION)
            bases = {name: rule.base for name, rule in rewrite_rules.type_rules(stored).items()}
        return {
            route: post_id
            for route in routes
            for post_id in self.ids_by_slug.get(slug_in(route), ())
            if post_id in public and self._leads_to(route, public[post_id], bases)
        }

    def _leads_to(self, route: str, post: PostRow, bases: Mapping[str, str]) -> bool:
        """Whether a route that ends in a post's slug is really that post's address.

        A term's archive, or a post of another type, may end in the same slug. `bases` has the path that precedes the
        slug for each custom post type.
        """
        above = (self.posts.get(id_) for id_ in ancestor_ids(post.id, post.parent, self._parent_of))
        path = "/".join([*(one.slug for one in above if one and one.slug and one.type == post.type), post.slug]).lower()
        if route.startswith("?"):
            return route == f"?{_QUERY_NAMES.get(post.type, post.type)}={path}"
        structure = {
            "page": "%postname%",
            "post": self._site.permalink_structure.strip("/").removeprefix("index.php/"),
            "product": f"{self._site.product_base}/%postname%",
        }.get(post.type, f"{bases.get(post.type, post.type)}/%postname%")
        before, has_slug, after = structure.partition("%postname%")
        # A category in the path may have parents. Any other placeholder stands for one segment.
        steps = _PLACEHOLDER.split(before)
        start = "".join(
            _PLACEHOLDER_PATTERNS.get(step, "[^/]+") if at % 2 else _literal(step) for at, step in enumerate(steps)
        )
        return bool(has_slug and re.fullmatch(_LANGUAGE + start + re.escape(path + after), route))

    def _parent_of(self, post_id: int) -> int | None:
        return self.posts[post_id].parent if post_id in self.posts else None


def _named(row: TermRow) -> NamedTerm:
    return NamedTerm(id=row.id, taxonomy=row.taxonomy, name=row.name, slug=row.slug)


def _is_archive_of(route: str, term: TermRow, base: str) -> bool:
    """Whether a route that ends in a term's slug is that term's archive. As in WordPress, parent slugs are ignored."""
    if route.startswith("?"):
        return route.startswith(f"?{QUERY_NAMES[term.taxonomy]}=")
    return bool(re.match(f"{_LANGUAGE}{_literal(base)}/", route))


def _literal(path: str) -> str:
    """Returns a regular expression that matches this part of a path, as `Address.route` would spell it."""
    return re.escape(quote(unquote(path)).lower())
