"""Loads a batch of posts from the database, and builds their records: the form in which shopsync publishes them."""

import time
from collections.abc import Callable
from contextlib import suppress

from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.settings import Collection
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX, chosen_slugs
from shopsync.wordpress.directory import require_definition
from shopsync.wordpress.field_types import type_fields
from shopsync.wordpress.fields import AcfLayout, CustomFields, read_fields, select_fields
from shopsync.wordpress.languages import NO_LANGUAGE, language_of_post, translated_ids
from shopsync.wordpress.loader import MetaKeys
from shopsync.wordpress.offloading import Offloading
from shopsync.wordpress.page import IMAGE_KEYS, PostPage, gallery_ids, term_image_id, thumbnail_id
from shopsync.wordpress.products import PRICE_AND_STOCK_KEYS, PRODUCT_KEYS, build_product, grouped_ids
from shopsync.wordpress.records import FieldTypes, Image, Post, Product
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import Site
from shopsync.wordpress.snapshot import Snapshot


class RecordBuilder:
    """Makes one collection's records from database rows: `load` fetches a page of posts, and `build` converts each."""

    def __init__(self, collection: Collection, site: Site, layouts: dict[str, AcfLayout]) -> None:
        self.collection = collection
        self.site = site
        self._layouts = layouts
        self._fields = select_fields(collection.fields)
        self._has_price_or_stock_fields = any(map(_field_keys(collection).covers, PRICE_AND_STOCK_KEYS))
        self.meta_keys = record_meta_keys(collection, site.offloading)

    async def variations(self, snapshot: Snapshot, posts: list[PostRow], *, whole: bool) -> list[PostRow]:
        """Loads the enabled variations of the public products among `posts`."""
        owners = [post.id for post in posts if post.is_public] if self.collection.holds_products else []
        return await snapshot.variations(owners, whole=whole)

    async def load(self, snapshot: Snapshot, posts: list[PostRow]) -> PostPage:
        """Loads all that these posts' records are made from: meta, variations, terms, images and related posts."""
        variations = await self.variations(snapshot, posts, whole=True)
        own = [*posts, *variations]
        await snapshot.load_details(own, self.meta_keys)
        named = _linked_ids(own) | self._field_images(posts)
        linked = await snapshot.posts(named - {post.id for post in own}, whole=True)
        await snapshot.load_details(linked, self.meta_keys)
        terms = await _load_terms(snapshot, [*own, *linked], variations)
        if images := set(map(term_image_id, terms)) - {0, *(post.id for post in (*own, *linked))}:
            linked += (attachments := await snapshot.posts(images, whole=True))
            await snapshot.load_details(attachments, self.meta_keys)
        if translated := translated_ids(terms) - {post.id for post in (*own, *linked)}:
            # A post's checksum always includes its meta and term links, even where no record shows those.
            linked += (others := await snapshot.posts(translated, whole=False))
            await snapshot.sum_details(others, self.meta_keys)
        if self.collection.holds_products:
            await _refuse_emptied_tables(snapshot, [post for post in posts if post.is_public], terms)
        else:
            linked += await self._ancestors(snapshot, posts, [*own, *linked])
        return PostPage(self.site, time.time(), [*own, *linked], variations, terms)

    async def load_price_and_stock(self, snapshot: Snapshot, ids: list[int]) -> PostPage:
        """Loads only what `price_and_stock` needs for these products, with the checksums of their rows and links."""
        posts = await snapshot.posts(ids, whole=False)
        variations = await snapshot.variations([post.id for post in posts], whole=False, ordered=True)
        await snapshot.load_details([*posts, *variations], MetaKeys(PRICE_AND_STOCK_KEYS))
        terms = await snapshot.linked_terms({link for row in variations for link in row.term_taxonomy_ids})
        return PostPage(self.site, time.time(), [*posts, *variations], variations, terms)

    def can_patch(self, record: Product | Post) -> bool:
        """Whether new price and stock rows alone can bring a record and its checksum up to date.

        A grouped or translated product is also made from other products, whose prices tend to change with its own.
        """
        if not isinstance(record, Product) or self._has_price_or_stock_fields:
            return False
        return record.type != "grouped" and not record.translations

    async def _ancestors(self, snapshot: Snapshot, posts: list[PostRow], loaded: list[PostRow]) -> list[PostRow]:
        """Loads those ancestors of `posts` that are not in `loaded` yet."""
        known, ancestors = {post.id: post for post in loaded}, []
        level, sought = posts, {0}
        while parents := {post.parent for post in level} - sought:
            sought |= parents
            found = await snapshot.posts(parents - known.keys(), whole=False)
            ancestors += found
            level = [*found, *(known[post_id] for post_id in parents & known.keys())]
        await snapshot.sum_details(ancestors, self.meta_keys)
        return ancestors

    def _field_images(self, posts: list[PostRow]) -> set[int]:
        """Returns the IDs of the images that these posts' custom fields name."""
        ids: set[int] = set()
        if not (self._fields and (self._layouts or self.collection.field_types)):
            return ids
        for post in posts:
            with suppress(UnreadableError):  # reported when the record is built
                self._read_fields(post, ids.add)
        return ids

    def _read_fields(self, post: PostRow, image: Callable[[int], Image | None]) -> tuple[CustomFields, FieldTypes]:
        if not self._fields:
            return CustomFields({}, {}, []), {}
        fields = read_fields(post.meta, post.repeated_meta, self._fields, self._layouts)
        return fields, type_fields(fields, self.collection.field_types, image)

    def build(self, post: PostRow, page: PostPage) -> Product | Post:
        """Builds a post's record. Afterwards `page` has the IDs of the posts and terms used, and the expiry time."""
        require_definition(self.collection)
        page.begin_record()
        fields, field_types = self._read_fields(post, page.image)
        terms = {name: page.with_ancestors(page.terms(post)[name]) for name in self.collection.taxonomies}
        language = language_of_post(post, page.terms(post), page.linked_post) if page.has_languages else NO_LANGUAGE
        if self.collection.holds_products:
            product = build_product(post, page)
            product.terms, product.fields, product.field_types = terms, fields.values, field_types
            product.repeated_fields = fields.repeated
            product.language, product.locale, product.translations = language
            return product
        created, created_gmt = self.site.published(post)
        return Post(
            id=post.id,
            title=post.title,
            slug=post.slug,
            content=post.content,
            excerpt=post.excerpt,
            terms=terms,
            image=page.image(thumbnail_id(post)),
            date_created=created,
            date_created_gmt=created_gmt,
            menu_order=post.menu_order,
            parent_id=post.parent,
            ancestor_ids=ancestor_ids(post.id, post.parent, page.parent_of),
            fields=fields.values,
            repeated_fields=fields.repeated,
            field_types=field_types,
            language=language.code,
            locale=language.locale,
            translations=language.translations,
        )


def record_meta_keys(collection: Collection, offloading: Offloading) -> MetaKeys:
    """Returns the meta keys that a collection's records, and their images, are made from."""
    field_keys = _field_keys(collection)
    names, prefixes = [*IMAGE_KEYS, *offloading.meta_keys, *field_keys.names], [*field_keys.prefixes]
    if collection.holds_products:
        names += PRODUCT_KEYS
        prefixes.append(VARIATION_KEY_PREFIX)
    return MetaKeys(names, prefixes)


def _field_keys(collection: Collection) -> MetaKeys:
    """Returns the meta keys of a collection's custom fields, and of ACF's references to their definitions."""
    with_references = [key for name in select_fields(collection.fields) for key in (name, f"_{name}")]
    return MetaKeys(with_references, [f"{key}_" for key in with_references])


async def _refuse_emptied_tables(snapshot: Snapshot, products: list[PostRow], terms: list[TermRow]) -> None:
    """Raises UnavailableError if the shop has products, but its meta table or one of its term tables is empty.

    Half way through a restore, every product would otherwise be published with no price, or no type.
    """
    if not products:
        return
    maybe_empty = [] if any(product.meta for product in products) else ["postmeta"]
    maybe_empty += [] if any(product.term_taxonomy_ids for product in products) else ["term_relationships"]
    maybe_empty += [] if terms else ["term_taxonomy", "terms"]
    for table in maybe_empty:
        if await snapshot.is_empty(table):
            raise UnavailableError(f"the shop has products, but its {table} table is empty: is it being restored?")


def _linked_ids(posts: list[PostRow]) -> set[int]:
    """Returns the IDs of the images and grouped products that these posts name."""
    ids = set()
    for post in posts:
        ids.add(thumbnail_id(post))
        ids.update(gallery_ids(post))
        if "_children" in post.meta:
            ids.update(grouped_ids(post))
    return ids - {0}


async def _load_terms(snapshot: Snapshot, posts: list[PostRow], variations: list[PostRow]) -> list[TermRow]:
    """Loads the terms that the posts are linked to, those that variations name by slug, and all their ancestors."""
    terms = await snapshot.linked_terms({link for post in posts for link in post.term_taxonomy_ids})
    named = set().union(*map(chosen_slugs, variations)) - {(term.taxonomy, term.slug) for term in terms}
    terms += await snapshot.terms_with_slugs({slug for _, slug in named if slug.isascii()})
    sought = {0, *(term.id for term in terms)}
    while parents := {term.parent for term in terms} - sought:
        sought |= parents
        terms += await snapshot.terms(parents)
    return terms
