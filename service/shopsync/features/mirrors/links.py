"""Replaces the shop's IDs and addresses in records' parents and content with those of the mirror's own objects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from shopsync.core.errors import UnreadableError
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.content import ContentRewriter, Counterparts, MirrorImage, linked_posts
from shopsync.features.mirrors.field_texts import field_texts, layout_keys, rewritten
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.post_paths import posts_with_ancestors
from shopsync.features.mirrors.record_changes import Record
from shopsync.features.mirrors.revisits import NEW_TERMS, Revisit
from shopsync.features.mirrors.terms import TermNames
from shopsync.features.mirrors.watches import MirrorPost, published_post, watch
from shopsync.wordpress import php
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.content.rules import ReferenceKind
from shopsync.wordpress.content.survey import ContentSurvey, texts_of
from shopsync.wordpress.loader import PostLoader
from shopsync.wordpress.records import NamedTerm, Post, References
from shopsync.wordpress.rows import TermRow
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.wordpress.snapshot import Snapshot
from shopsync.wordpress.sql import slots
from shopsync.wordpress.term_archives import ARCHIVE_OPTIONS, QUERY_NAMES, archive_bases
from shopsync.writer.changes import OWN_PREFIX, PostChange, SourceKey
from shopsync.writer.media.shown import CONTENT_IMAGES
from shopsync.writer.sql import SiteSql
from shopsync.writer.term import folded

# The meta key that lists the references in a post's content that have no counterpart on the mirror.
CONTENT_REPORT = f"{OWN_PREFIX}content_report"
_NO_REFERENCES = References()
_PAGE_OPTIONS = tuple(f"woocommerce_{page}_page_id" for page in ("shop", "cart", "checkout", "myaccount"))


@dataclass
class FoundLinks:
    """The mirror's own posts, images and terms that were looked up for one batch of records."""

    # This is None if none of the records' texts refers to anything.
    own: Counterparts | None = None
    # The IDs of the records whose texts may refer to something.
    referring: set[int] = field(default_factory=set)
    watches: list[Revisit] = field(default_factory=list)
    # Why a record's content can't be read, by its ID.
    unreadable: dict[int, str] = field(default_factory=dict)


class LinkFinder:
    """Looks up, for one collection, the mirror's own posts, images and terms that its records point at."""

    def __init__(self, parts: MirrorParts, collection: MirroredCollection) -> None:
        self._target, self._watches, self._record_keys = parts.target, parts.watches, parts.record_keys
        self._term_keys = [collection.keys.other(kind) for kind in ("term", "term_match", "term_renamed")]
        self._media = parts.writer.media
        self._term_names = TermNames(collection)
        self._mapping = collection.mapping

    async def find(self, records: Sequence[Record], own_ids: Mapping[int, int]) -> FoundLinks:
        """Looks up what these records refer to on the mirror.

        The result's `watches` have a record written again when something that it refers to appears, goes or moves.
        `own_ids` has the mirror's attachment IDs, by the shop's, for the images that are copied already.
        """
        found = FoundLinks()
        wanted = {record.id: ids for record in records if (ids := _posts_named_by(record, found))}
        posts = await self._watches.published({id_ for ids in wanted.values() for id_ in ids})
        for record_id, ids in wanted.items():
            found.watches += (watch(record_id, id_, posts.get(id_)) for id_ in ids)
        if not found.referring:
            return found
        references = {record.id: record.references for record in records if record.references}
        images = {one.id: own_ids[one.id] for some in references.values() for one in some.images if one.id in own_ids}
        schema = await self._target.check()
        async with self._target.reading() as sql:
            options = await sql.options((*OPTIONS, *ARCHIVE_OPTIONS, *_PAGE_OPTIONS))
            found.own = own = Counterparts(Site(options, {}), posts=posts)
            own.terms = await self._own_terms(sql, [term for some in references.values() for term in some.terms])
            linked = {term_id for some in references.values() for term_id in some.term_addresses.values()}
            own_terms = {term_id: own_id for (_, term_id), own_id in own.terms.items() if term_id in linked}
            own.archives = await _own_archives(sql, own_terms, own.site, archive_bases(options))
            if not schema.products_fault and any(some.attributes for some in references.values()):
                attributes = await Snapshot(sql).global_attributes()
                own.attributes = {taxonomy: attribute.id for taxonomy, attribute in attributes.items()}
        files = await self._media.files_of(images.values())
        own.images = {id_: MirrorImage(own_id, *files[own_id]) for id_, own_id in images.items() if own_id in files}
        own.woocommerce_pages = await self._woocommerce_pages(options)
        for record_id, some in references.items():
            lacks_terms = any((term.taxonomy, term.id) not in own.terms for term in some.terms)
            if lacks_terms or not own.attributes.keys() >= set(some.attributes.values()):
                found.watches.append(Revisit(record_id, NEW_TERMS))
        return found

    async def _woocommerce_pages(self, options: Mapping[str, str]) -> dict[str, MirrorPost]:
        ids = {php.intval(options.get(name)) for name in _PAGE_OPTIONS}
        tree = await posts_with_ancestors(self._target, ids)
        return {page.path: page for page_id in ids if (page := published_post(page_id, tree))}

    async def _own_terms(self, sql: SiteSql, terms: list[NamedTerm]) -> dict[tuple[str, int], int]:
        """Returns the mirror's term IDs, by taxonomy and the shop's ID.

        Each shop term gets the mirror's term whose meta has its ID. Failing that, it gets the term with its slug or, if
        the settings rename it, the term with the new name.
        """
        own, keys = {}, self._term_keys
        query = f"SELECT term_id, meta_value FROM {{termmeta}} WHERE meta_key IN {slots(keys)} AND term_id IN"
        for taxonomy in {term.taxonomy for term in terms}:
            rows = await PostLoader(sql).terms("tt.taxonomy = ?", self._mapping.taxonomies.get(taxonomy, taxonomy))
            keyed = await sql.rows_among(query, (row.id for row in rows), *keys)
            by_source_id = {source_id: term_id for term_id, source_id in keyed}
            claimed = {term_id for term_id, _ in keyed}
            by_slug = {row.slug: row.id for row in rows if row.id not in claimed}
            by_name = {folded(row.name): row.id for row in rows}
            for term in terms:
                if term.taxonomy == taxonomy:
                    new_name = self._term_names.renamed(taxonomy, term)
                    by_slug_or_name = by_slug.get(term.slug) if new_name is None else by_name.get(folded(new_name))
                    if term_id := by_source_id.get(str(term.id), by_slug_or_name):
                        own[taxonomy, term.id] = term_id
        return own

    def rewriter(self, record: Record, found: FoundLinks) -> ContentRewriter | None:
        """Returns what rewrites a record's texts, or None if they refer to nothing."""
        if not found.own or record.id not in found.referring:
            return None
        return ContentRewriter(record.id, record.references or _NO_REFERENCES, found.own, self._mapping.keep_ids_in)

    def with_own_fields(self, record: Record, content: ContentRewriter | None) -> Record:
        """Returns the record with the texts in its custom fields rewritten, and without a page builder's layout."""
        if not (content and record.fields):
            return record
        fields = {key: value for key, value in record.fields.items() if self._mapping.fields.get(key, key)}
        for key in layout_keys(record, self._mapping.keep_ids_in):
            if fields.pop(key, None):
                content.note_taken_out(f"the layout in {key}")
        return replace(record, fields=rewritten(fields, content.rewrite))

    def apply(self, record: Record, change: PostChange, found: FoundLinks, content: ContentRewriter | None) -> None:
        """Puts a record's ancestors into its change, and rewrites the change's texts with what `find` has found."""
        if isinstance(record, Post):
            change.ancestors = [[SourceKey(key, str(id_)) for key in self._record_keys] for id_ in record.ancestor_ids]
        if not (found.own and content):
            return
        references = record.references or _NO_REFERENCES
        for values in (change.values, *(variation.values for variation in change.variations)):
            values["description"] = content.rewrite(values["description"])
        change.values["short_description"] = content.rewrite(change.values["short_description"])
        images = [found.own.images[image.id].id for image in references.images if image.id in found.own.images]
        change.meta |= {CONTENT_IMAGES: ",".join(map(str, images)) or None, CONTENT_REPORT: content.report() or None}


def _posts_named_by(record: Record, found: FoundLinks) -> set[int]:
    """Returns the shop's IDs of the posts that a record points at, as its ancestors or in its texts.

    It also notes in `found` whether the texts may refer to anything, or can't be read.
    """
    ids = set(record.ancestor_ids) if isinstance(record, Post) else set()
    texts = [*texts_of(record), *field_texts(record)]
    if texts or layout_keys(record, ()):
        references = record.references or _NO_REFERENCES
        try:
            survey = ContentSurvey(record.id, texts, references.patterns, references.galleries)
        except UnreadableError as error:
            found.unreadable[record.id] = str(error)
            return set()
        found.referring.add(record.id)
        ids |= survey.ids(ReferenceKind.POST) | linked_posts(survey.addresses, references)
    return ids


async def _own_archives(sql: SiteSql, terms: Mapping[int, int], site: Site, bases: Mapping[str, str]) -> dict[int, str]:
    """Returns the addresses of terms' archives by the shop's IDs. `terms` has the mirror's IDs by the shop's."""
    rows: dict[int, TermRow] = {}
    wanted, sought = set(terms.values()), {0}
    while wanted := wanted - sought:
        sought |= wanted
        rows |= {row.id: row for row in await PostLoader(sql).terms_among("t.term_id", wanted)}
        wanted = {row.parent for row in rows.values()}
    archives = {}
    for source_id, own_id in terms.items():
        taxonomy, slug = rows[own_id].taxonomy, rows[own_id].slug
        if taxonomy not in bases:  # the mapping has put it into a taxonomy of the site's own
            archives[source_id] = f"{site.home}/?taxonomy={taxonomy}&term={slug}"
        elif not site.permalink_structure:
            archives[source_id] = f"{site.home}/?{QUERY_NAMES[taxonomy]}={slug}"
        else:
            above = ancestor_ids(own_id, rows[own_id].parent, lambda id_: rows[id_].parent if id_ in rows else None)
            steps = [bases[taxonomy], *(rows[id_].slug for id_ in above if id_ in rows), slug]
            archives[source_id] = site.url_of("/".join(steps))
    return archives
