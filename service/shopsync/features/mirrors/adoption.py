"""Matches the shop's records with posts that an older sync tool left on the mirror, so that those are reused (adopted).

A post is *unclaimed* if it has none of the meta keys in which shopsync notes a record's ID.
"""

from collections import Counter
from collections.abc import Container, Sequence

from pyroaring import BitMap64

from shopsync.catalogue.readings import MAX_ID
from shopsync.core.packed import PackedMap
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.hidden_names import HiddenNames
from shopsync.features.mirrors.loading import Loader
from shopsync.features.mirrors.post_paths import path_of, posts_with_ancestors
from shopsync.features.mirrors.record_changes import Record
from shopsync.wordpress.records import Post, Product
from shopsync.wordpress.sql import Row
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.polylang import Languages, read_languages
from shopsync.writer.target import Target

_OURS = OWN_PREFIX.replace("_", "!_") + "%!_id"
# Posts are never matched by GTIN, but a GTIN can contradict a match.
_GTIN = "gtin"
_META_KEYS = {"sku": "_sku", _GTIN: "_global_unique_id"}
_UNCLAIMED = (
    "p.post_type = ? AND p.post_status NOT IN ('trash', 'auto-draft') AND NOT EXISTS"
    " (SELECT 1 FROM {postmeta} ours WHERE ours.post_id = p.ID AND ours.meta_key LIKE ? ESCAPE '!')"
)


class Adoption:
    """Finds, for a record that has no post yet, an unclaimed post to take over.

    The setting `adopt_by` has the ways to match, which are tried in order: "sku", "slug" or "meta:KEY" (a meta key that
    holds the shop's ID). The unclaimed posts are read only once, so make a new `Adoption` for each run.
    """

    def __init__(self, target: Target, loader: Loader, collection: MirroredCollection) -> None:
        self._loader = loader
        self._target = target
        self._collection, self._post_type = collection.name, collection.post_type
        self._ways = collection.mapping.adopt_by
        self._candidates: dict[str, PackedMap[str, int]] = {}
        self._posts_with_value: dict[str, BitMap64] = {}
        self._claims = PackedMap[int, int](int)
        self._namesakes: PackedMap[tuple[str, str], int] | None = None
        self._languages: Languages | None = None
        self._posts_by_language: dict[str, BitMap64] = {}

    async def match(
        self, records: Sequence[Record], posts_by_source_id: Container[str]
    ) -> tuple[dict[int, int], dict[int, str]]:
        """Returns two dicts by record ID: the post that each record matches, and why a match is ambiguous.

        A record with an ambiguous match must not be written. A record that matches no post is in neither dict.
        """
        matched, ambiguous = {}, {}
        if not records:
            return {}, {}
        for way in self._ways:
            candidates = await self._load(way)
            for record in records:
                if record.id not in matched and record.id not in ambiguous:
                    posts = sorted(set(candidates.all(_value_of(record, way).casefold())))
                    if posts and record.language and not way.startswith("meta:"):
                        posts = await self._in_language_of(record, posts)
                    rivals = await self._other_records_with_value(record, way) if posts else []
                    if way == "slug" and isinstance(record, Post) and (rivals or len(posts) > 1):
                        posts, rivals = await self._told_apart_by_parents(record, posts, rivals)
                    if len(posts) > 1:
                        ambiguous[record.id] = f"it matches posts {', '.join(map(str, posts[:10]))} by {way}"
                    elif posts and (other := self._contradicting_way(record, posts[0], way)):
                        ambiguous[record.id] = f"it matches post {posts[0]} by {way}, but not by {other}"
                    elif posts and (conflict := await self._gtin_conflict(record, posts[0], way)):
                        ambiguous[record.id] = f"it matches post {posts[0]} by {way}, but {conflict}"
                    elif posts and self._has_rival(record, posts[0], rivals, posts_by_source_id):
                        ambiguous[record.id] = f"it and another record both match post {posts[0]}"
                    elif posts:
                        matched[record.id] = posts[0]
        records_per_post = Counter(matched.values())
        for record_id, post_id in list(matched.items()):
            if records_per_post[post_id] > 1 or self._claims.setdefault(post_id, record_id) != record_id:
                ambiguous[record_id] = f"it and another record both match post {matched.pop(record_id)}"
        return matched, ambiguous

    async def _in_language_of(self, record: Record, posts: list[int]) -> list[int]:
        """Returns those of the posts that are in the record's language, or else those that have no language.

        Translations may share a SKU or slug, so the language has to decide between them.
        """
        if not self._languages:
            async with self._target.reading() as sql:
                self._languages = await read_languages(sql)
                for code, link in self._languages.links.items():
                    query = "SELECT object_id FROM {term_relationships} WHERE term_taxonomy_id = ?"
                    self._posts_by_language[code] = await sql.ids(query, link)
        for language in (self._languages.matching(record.language, record.locale), ""):
            if fitting := [post_id for post_id in posts if self._language_of(post_id) == language]:
                return fitting
        return []

    def _language_of(self, post_id: int) -> str:
        return next((code for code, posts in self._posts_by_language.items() if post_id in posts), "")

    async def _other_records_with_value(self, record: Record, way: str) -> list[int]:
        """Returns the IDs of the other records, in the whole collection, that have this record's SKU or slug."""
        if way.startswith("meta:"):
            return []
        return [other for other in await self._records_with_value(way, _value_of(record, way)) if other != record.id]

    async def _records_with_value(self, way: str, value: str) -> list[int]:
        if self._namesakes is None:
            self._namesakes = await self._loader.namesakes()
        return list(self._namesakes.all((way, value.casefold())))

    async def _told_apart_by_parents(
        self, record: Post, posts: list[int], rivals: list[int]
    ) -> tuple[list[int], list[int]]:
        """Returns the posts and the other records (`rivals`) that may still match a page once full paths are compared.

        All of them have the page's slug, but pages under different parents may share one, as "boots/care" and
        "hats/care" do.
        """
        tree = await posts_with_ancestors(self._target, posts)
        post_paths = {post_id: path_of(tree[post_id], tree).casefold() for post_id in posts if post_id in tree}
        paths = {id_: path.casefold() for id_, path in (await self._loader.paths([record.id, *rivals])).items()}
        own_path = paths.get(record.id)
        if at_own_path := [post_id for post_id, path in post_paths.items() if path == own_path]:
            return at_own_path, [rival for rival in rivals if paths.get(rival) == own_path]
        return [post_id for post_id, path in post_paths.items() if path not in paths.values()], rivals

    def _has_rival(self, record: Record, post_id: int, rivals: list[int], posts_by_source_id: Container[str]) -> bool:
        """Returns whether one of `rivals`, the records with the same SKU or slug, could adopt the post too.

        A record that has a post already can't. Nor can a translation of this record, if the post has a language.
        """
        translations = record.translations.values() if self._language_of(post_id) else ()
        return any(other not in translations and str(other) not in posts_by_source_id for other in rivals)

    def _contradicting_way(self, record: Record, post_id: int, way: str) -> str | None:
        """Returns an entry of `adopt_by`, before `way`, for which the record's and the post's values did not match.

        For example, it returns "sku" if the slugs match but the SKUs differ.
        """
        earlier = self._ways[: self._ways.index(way)]
        return next((one for one in earlier if _value_of(record, one) and post_id in self._posts_with_value[one]), None)

    async def _gtin_conflict(self, record: Record, post_id: int, way: str) -> str | None:
        """Returns a message if the GTINs show that the post is another product, as when a SKU was reused."""
        if not (gtin := _value_of(record, _GTIN)):
            return None
        posts_with_gtin = (await self._load(_GTIN)).all(gtin)
        if post_id in posts_with_gtin:
            return None
        if posts_with_gtin:
            return f"its GTIN is that of post {min(posts_with_gtin)}"
        if post_id not in self._posts_with_value[_GTIN]:
            return None
        # If the shop's ID and the SKU agree, it is the barcode that has changed.
        if way.startswith("meta:") and post_id in (await self._load("sku")).all(_value_of(record, "sku").casefold()):
            return None
        return "that post has another GTIN"

    async def unmatched(self) -> list[int]:
        """Returns the IDs of the published, unclaimed posts that no record has matched."""
        if not self._ways:
            return []
        async with self._target.reading() as sql:
            query = f"SELECT p.ID FROM {{posts}} p WHERE p.post_status = 'publish' AND {_UNCLAIMED}"
            found = await sql.ids(query, self._post_type, _OURS)
        return [post_id for post_id in found if post_id not in self._claims]

    async def leftovers(self) -> dict[int, int]:
        """Returns the published posts whose `adopt_by` meta has a hidden record's ID, as record IDs by post ID."""
        named = await self._named_records()
        hidden = await self._loader.hidden(set(named.values()))
        return {post_id: record_id for post_id, record_id in sorted(named.items()) if record_id in hidden}

    async def orphans(self, hidden_names: HiddenNames) -> set[int]:
        """Returns the unmatched posts that seem to be copies of what the shop has deleted or hides.

        Either their `adopt_by` meta has an ID that the shop lacks, or they have a hidden record's SKU or slug.
        """
        named = await self._named_records()
        unknown = await self._loader.unknown(set(named.values()))
        orphans = {post_id for post_id, record_id in named.items() if record_id in unknown}
        ways = [way for way in self._ways if not way.startswith("meta:")]
        if ways and (others := BitMap64(await self.unmatched()) - BitMap64(named)):
            hidden = await hidden_names.of(self._collection, await self._loader.all_hidden())
            for way in ways:
                candidates = await self._load(way)
                for names in hidden:
                    value = names.sku.strip() if way == "sku" else names.slug.removesuffix("__trashed")
                    posts = [post_id for post_id in candidates.all(value.casefold()) if post_id in others]
                    if posts and not await self._records_with_value(way, value):
                        orphans.update(posts)
                # A later way does not count for a post that has a value for this one.
                others -= self._posts_with_value[way]
        return orphans

    async def _named_records(self) -> dict[int, int]:
        """Returns the record ID that each unmatched post has in its `adopt_by` meta, by the post's ID."""
        ways = [way for way in self._ways if way.startswith("meta:")]
        unmatched = BitMap64(await self.unmatched() if ways else ())
        named: dict[int, int] = {}
        if unmatched:
            for way in reversed(ways):
                for value, post_id in (await self._load(way)).pairs():
                    if post_id in unmatched and value.isdecimal() and len(value) < len(str(MAX_ID)):
                        named[post_id] = int(value)
        return named

    async def _load(self, way: str) -> PackedMap[str, int]:
        """Returns the unclaimed posts' IDs by their SKU, slug, GTIN or meta value, as `way` says. It is cached."""
        if way in self._candidates:
            return self._candidates[way]
        found, with_value = PackedMap[str, int](int), BitMap64()

        def note(rows: Sequence[Row]) -> None:
            for value, post_id in rows:
                if text := _digits_of(value or "") if way == _GTIN else (value or "").strip().casefold():
                    found.add(text, post_id)
                    with_value.add(post_id)

        async with self._target.reading() as sql:
            if way == "slug":
                query = f"SELECT p.post_name, p.ID FROM {{posts}} p WHERE {_UNCLAIMED}"
                await sql.stream(note, query, self._post_type, _OURS)
            else:
                query = "SELECT m.meta_value, p.ID FROM {postmeta} m JOIN {posts} p ON p.ID = m.post_id"
                key = _META_KEYS.get(way, way.removeprefix("meta:"))
                await sql.stream(note, f"{query} WHERE m.meta_key = ? AND {_UNCLAIMED}", key, self._post_type, _OURS)
        self._candidates[way], self._posts_with_value[way] = found, with_value
        return found


def _digits_of(gtin: str) -> str:
    return gtin.strip().replace("-", "").lstrip("0")


def _value_of(record: Record, way: str) -> str:
    """Returns the record's value for `way`, an entry of `adopt_by` such as "sku". For "meta:KEY", that is its ID."""
    if way == _GTIN:
        return _digits_of(record.global_unique_id) if isinstance(record, Product) else ""
    if way == "sku":
        return record.sku.strip() if isinstance(record, Product) else ""
    return record.slug if way == "slug" else str(record.id)
