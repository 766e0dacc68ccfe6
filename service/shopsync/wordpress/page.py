"""Holds a batch of posts in memory, with all that is needed to build their records, one record at a time.

A record is a post in the form that shopsync publishes. It expires when time alone changes it, as when a sale starts.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from operator import attrgetter
from typing import Any

from shopsync.wordpress import php
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.languages import language_of_term
from shopsync.wordpress.records import Ancestor, Image, OptionTerm, Term
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import Site

IMAGE_KEYS = ("_thumbnail_id", "_wp_attached_file", "_wp_attachment_image_alt")
_BY_NAME = attrgetter("rank")


class PostPage:
    """A batch of loaded posts, with their variations, terms, images and other related posts.

    Each look-up notes the post or term in `used_posts` or `used_terms`. Their checksums are added to that of the record
    being built, so that a change to any of them is noticed.
    """

    def __init__(
        self, site: Site, now: float, posts: Iterable[PostRow], variations: Iterable[PostRow], terms: list[TermRow]
    ) -> None:
        self.site = site
        self.now = now
        self.posts = {post.id: post for post in posts}
        self._variations: dict[int, list[PostRow]] = defaultdict(list)
        for variation in sorted(variations, key=lambda post: (post.menu_order, post.id)):
            self._variations[variation.parent].append(variation)
        self.term_rows = terms
        self.has_languages = any(term.description is not None for term in terms)
        # The list is reversed so that a term that was loaded twice keeps its rank among the linked terms.
        self._terms_by_link = {term.term_taxonomy_id: term for term in reversed(terms)}
        self._terms_by_id = {(term.taxonomy, term.id): term for term in terms}
        self._terms_by_slug = {(term.taxonomy, term.slug): term for term in terms}
        self._served_terms: dict[int, tuple[Term, list[int], set[int]]] = {}
        self._served_options: dict[int, OptionTerm] = {}
        self._served_images: dict[int, Image | None] = {}
        self.begin_record()

    def begin_record(self) -> None:
        """Resets the list of used posts and terms, and the expiry time, before the next record is built."""
        self.used_posts: set[int] = set()
        self.used_terms: set[int] = set()
        # These are the record's links to terms that do not exist, as happens while a dump is being loaded.
        self.loose_links: set[int] = set()
        self.expires_at: float | None = None

    def expire_at_next(self, moments: Iterable[int]) -> None:
        """Makes the current record expire, and so be read again, at the first of these moments still to come."""
        for moment in moments:
            if moment > self.now and (self.expires_at is None or moment < self.expires_at):
                self.expires_at = moment

    def linked_post(self, post_id: int) -> PostRow | None:
        """Returns a loaded post, or None. Either way, it notes that the current record depends on this ID."""
        self.used_posts.add(post_id)
        return self.posts.get(post_id)

    def parent_of(self, post_id: int) -> int | None:
        post = self.linked_post(post_id)
        return post.parent if post else None

    def variations(self, product: PostRow) -> list[PostRow]:
        return self._variations.get(product.id, [])

    def image(self, attachment_id: int) -> Image | None:
        """Returns an image as records show it, or None if the ID is not that of an image."""
        if not attachment_id:
            return None
        post = self.linked_post(attachment_id)
        if attachment_id not in self._served_images:
            self._served_images[attachment_id] = None
            if post and post.type == "attachment" and post.mime_type.startswith("image/"):
                alt = post.meta.get("_wp_attachment_image_alt") or ""
                image = Image(id=post.id, src=self.site.attachment_url(post), name=post.title, alt=alt)
                self._served_images[attachment_id] = image
        return self._served_images[attachment_id]

    def terms(self, post: PostRow) -> defaultdict[str, list[TermRow]]:
        """Returns a post's terms by taxonomy, each list in order of name."""
        attached = list(filter(None, map(self._terms_by_link.get, post.term_taxonomy_ids)))
        if len(attached) < len(post.term_taxonomy_ids):
            self.loose_links.update(link for link in post.term_taxonomy_ids if link not in self._terms_by_link)
        attached.sort(key=_BY_NAME)
        by_taxonomy = defaultdict(list)
        for term in attached:
            by_taxonomy[term.taxonomy].append(term)
            self.used_terms.add(term.id)
        return by_taxonomy

    def term_by_slug(self, taxonomy: str, slug: str) -> TermRow | None:
        if term := self._terms_by_slug.get((taxonomy, slug)):
            self.used_terms.add(term.id)
        return term

    def option(self, row: TermRow) -> OptionTerm:
        """Converts a term into an option of a global attribute."""
        if row.term_taxonomy_id not in self._served_options:
            self._served_options[row.term_taxonomy_id] = OptionTerm(**term_values(row))
        return self._served_options[row.term_taxonomy_id]

    def with_ancestors(self, terms: list[TermRow]) -> list[Term]:
        """Converts terms into the form that records show, each with its ancestors."""
        served = []
        for row in terms:
            if row.term_taxonomy_id not in self._served_terms:
                ids = ancestor_ids(row.id, row.parent, partial(self._parent_of_term, row.taxonomy))
                above = list(filter(None, (self._terms_by_id.get((row.taxonomy, id_)) for id_ in ids)))
                ancestors = [Ancestor(**term_values(one), image=self.image(term_image_id(one))) for one in above]
                term = Term(**term_values(row), image=self.image(term_image_id(row)), ancestors=ancestors)
                self._served_terms[row.term_taxonomy_id] = term, ids, set(map(term_image_id, (row, *above))) - {0}
            term, parent_ids, image_ids = self._served_terms[row.term_taxonomy_id]
            self.used_terms.update(parent_ids)
            self.used_posts.update(image_ids)
            served.append(term)
        return served

    def _parent_of_term(self, taxonomy: str, term_id: int) -> int | None:
        term = self._terms_by_id.get((taxonomy, term_id))
        return term.parent if term else None


def term_values(term: TermRow) -> dict[str, Any]:
    """Returns the values that a record shows for any term, whether a category, an ancestor or an attribute's option."""
    language, translations = language_of_term(term)
    values = {"id": term.id, "name": term.name, "slug": term.slug, "language": language, "translations": translations}
    menu_order = None if term.menu_order is None else php.intval(term.menu_order)
    return values | {"menu_order": menu_order, "description": term.text}


def term_image_id(term: TermRow) -> int:
    return max(0, php.intval(term.image_id)) if term.image_id else 0


def thumbnail_id(post: PostRow) -> int:
    return max(0, php.intval(stored)) if (stored := post.meta.get("_thumbnail_id")) else 0


def gallery_ids(post: PostRow) -> list[int]:
    if not (stored := post.meta.get("_product_image_gallery")):
        return []
    return [image_id for image_id in dict.fromkeys(abs(php.intval(part)) for part in stored.split(",")) if image_id]
