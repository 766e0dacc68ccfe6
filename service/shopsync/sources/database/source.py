"""Reads records straight from the shop's database, with nothing but SELECT.

A record is a public post as shopsync publishes it. A `Reading` is the result of reading one ID: a record, or the reason
why there is none. A record's dependencies are the other posts and terms that it was built from.
"""

from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

from shopsync.catalogue.readings import MAX_ID, KnownRecord, PublicRecord, Reading, ReadingState
from shopsync.core.errors import RejectedValueError, UnavailableError
from shopsync.core.precedence import take_a_break
from shopsync.settings import Collection, Shop
from shopsync.settings.directory import DEFINITION_KEY, DEFINITION_TYPE
from shopsync.settings.values import charset_of
from shopsync.sources.database.library import DatabaseLibrary
from shopsync.sources.database.patching import Patch, WrittenKeys, patch_base
from shopsync.sources.dependencies import NO_DEPENDENCIES, Dependencies
from shopsync.sources.references import ReferenceFinder
from shopsync.sources.source import (
    PostNames,
    absent_reading,
    checksum,
    directory_findings,
    public_reading,
    unreadable_reading,
    webhook_finding,
)
from shopsync.store.charsets import CharsetError, refuse_double_encoding
from shopsync.store.findings import Finding, Kind
from shopsync.store.shop_pool import ShopPool
from shopsync.wordpress.builder import RecordBuilder
from shopsync.wordpress.content.survey import texts_of
from shopsync.wordpress.directory import with_definition
from shopsync.wordpress.fields import select_fields
from shopsync.wordpress.language_addresses import LANGUAGE_ADDRESS_OPTIONS, LanguageAddresses
from shopsync.wordpress.loader import MetaKeys
from shopsync.wordpress.offloading import OFFLOADING_OPTIONS, Offloading
from shopsync.wordpress.records import FORMAT_VERSION, Post, Product
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import Site
from shopsync.wordpress.snapshot import Snapshot
from shopsync.wordpress.sql import SiteReader
from shopsync.wordpress.units import Units

_RECORDS_BETWEEN_YIELDS = 10
# Only one post in this many is measured, since measuring every text would cost a scan as much as reading it does.
_SAMPLE_EVERY = 50
_BYTES_PER_POST = 2500
# The checksum of a value over the server's packet limit is NULL, which can't be added.
_RECORD_FAULTS = (RejectedValueError, TypeError)
_UNSENDABLE = "the shop's database can't send one of its values"
# This many garbled records in one page show that the charset setting is wrong for the whole shop, and the read fails.
_GARBLED_LIMIT = 10


# This is a record, what it was made from, and when the clock alone will change it.
_Built = tuple[Product | Post, Dependencies, float | None]


class _Checksums:
    """Works out records' checksums. Each is the sum of the checksums of all the rows that the record is made from."""

    def __init__(self, site: int, posts: Iterable[PostRow], variations: Iterable[PostRow], terms: list[TermRow]):
        self._site = site
        self._posts = Counter({post.id: post.checksum for post in posts})
        self._variations = Counter[int]()
        for variation in variations:
            self._variations[variation.parent] += variation.checksum
        self._terms = Counter({term.id: term.checksum for term in terms})
        self._links = {term.term_taxonomy_id for term in terms}
        # These are the results of searches by slug and for uploads. Their IDs are added in, so a post that joins or
        # leaves the results changes the checksum.
        self.ids_by_slug: Mapping[str, list[int]] = {}
        self.uploads_by_post: Mapping[int, list[int]] = {}

    def add(self, library: DatabaseLibrary) -> None:
        """Adds the checksums of the posts and terms that `library` loaded because records' texts refer to them.

        A row that was read twice keeps its earlier checksum, so that an edit in between is noticed.
        """
        self._posts = Counter({post.id: post.checksum for post in library.posts.values()} | dict(self._posts))
        self._terms = Counter({term.id: term.checksum for term in library.term_rows} | dict(self._terms))
        self.ids_by_slug, self.uploads_by_post = library.ids_by_slug, library.uploads_by_post

    def found_by_search(self, dependencies: Dependencies) -> list[int]:
        """Returns the IDs of the posts that a record links to by slug, and of the attachments in its galleries."""
        ids = [id_ for slug in dependencies.slugs for id_ in self.ids_by_slug.get(slug, ())]
        return ids + [id_ for post_id in dependencies.galleries for id_ in self.uploads_by_post.get(post_id, ())]

    def of(self, post_id: int, dependencies: Dependencies) -> int:
        return (
            self._site
            + self._posts[post_id]
            + self._variations.get(post_id, 0)
            + sum(map(self._posts.__getitem__, dependencies.posts))
            + sum(map(self._terms.__getitem__, dependencies.terms))
            + len(dependencies.loose_links & self._links)
            + (sum(self.found_by_search(dependencies)) if dependencies.slugs or dependencies.galleries else 0)
        )

    def reading(self, record: Product | Post, made_from: Dependencies, expires_at: float | None) -> Reading:
        return public_reading(record, self.of(record.id, made_from), made_from.pack(), expires_at)


class DatabaseSource:
    """A `Source` of records that reads the shop's database. It can also tell by checksums which have not changed."""

    def __init__(self, shop: Shop, collections: Mapping[str, Collection]) -> None:
        assert shop.database_url
        self._collections = collections
        self._pool = ShopPool.of(shop)
        self._prefix = shop.table_prefix
        self._charset = charset_of(shop.database_url)
        overrides = {"home": shop.home_url, "upload_url_path": shop.uploads_url}
        self._overrides = {name: value for name, value in overrides.items() if value}

    async def aclose(self) -> None:
        await self._pool.aclose()

    @asynccontextmanager
    async def _snapshot(self) -> AsyncIterator[Snapshot]:
        async with self._pool.reading() as connection:
            await refuse_double_encoding(connection, self._prefix, "the shop's database")
            yield Snapshot(SiteReader(connection, self._prefix))

    async def collection(self, name: str) -> Collection:
        collection = self._collections[name]
        if not collection.directory:
            return collection
        async with self._snapshot() as snapshot:
            return await _defined(snapshot, collection)

    async def diagnose(self, collection: str) -> list[Finding]:
        """Reports inactive webhooks, and names in the settings that match nothing in the shop, such as typos."""
        wanted = await self.collection(collection)
        if wanted.directory:
            return directory_findings(wanted)
        if wanted.post_type == DEFINITION_TYPE:  # no person typed its names, and the directory reports its absence
            return []
        async with self._snapshot() as snapshot:
            lacks = [] if await snapshot.ids_after(wanted.post_type, 0, 1) else [f"post of type {wanted.post_type}"]
            lacks += [f"term of {kind}" for kind in wanted.taxonomies if not await snapshot.has_taxonomy(kind)]
            lacks += [f"field {key}" for key in select_fields(wanted.fields) if not await snapshot.has_meta_key(key)]
        advice = "check the name in the settings"
        found = [Finding(Kind.SOURCE, f"the shop has no {what}", advice=advice) for what in lacks]
        return found + (await self._webhook_findings() if wanted.holds_products else [])

    async def _webhook_findings(self) -> list[Finding]:
        states: dict[str, str] = {}
        with suppress(UnavailableError):  # the table may be missing, or closed to us
            async with self._snapshot() as snapshot:
                states = await snapshot.webhook_states()
        repair = "make it active in WooCommerce, Settings, Advanced, Webhooks"
        return [webhook_finding(topic, state, repair) for topic, state in states.items() if state != "active"]

    async def addresses(self) -> list[str]:
        async with self._snapshot() as snapshot:
            options, offloading = await self._options(snapshot)
            images = await snapshot.posts(await snapshot.offloaded_files.samples(offloading.meta_keys), whole=False)
            await snapshot.load_details(images, MetaKeys(offloading.meta_keys))
        site = Site(options, {})
        return [site.home, site.uploads_url, *filter(None, map(offloading.address, images))]

    async def _options(self, snapshot: Snapshot) -> tuple[dict[str, str], Offloading]:
        """Returns the site's options and cloud storage settings. URLs in shopsync's settings override the options."""
        options = await snapshot.options()
        of_plugins = await snapshot.options(OFFLOADING_OPTIONS)
        offloading = Offloading.read(options | of_plugins, self._overrides.get("upload_url_path"))
        if offloading.by_s3_uploads and (uploads_url := await snapshot.offloaded_files.s3_uploads_url()):
            options["upload_url_path"] = uploads_url
        return options | self._overrides, offloading

    async def option(self, name: str) -> str | None:
        async with self._snapshot() as snapshot:
            return (await snapshot.options([name])).get(name)

    async def home(self) -> str:
        async with self._snapshot() as snapshot:
            return Site(await snapshot.options(), {}).home

    async def units(self, collection: str) -> Units | None:
        async with self._snapshot() as snapshot:
            return Units.from_options(await snapshot.options())

    async def count(self, name: str) -> int:
        async with self._snapshot() as snapshot:
            return await snapshot.count(self._collections[name].post_type)

    async def list_after(self, name: str, after: int, limit: int, through: int = MAX_ID) -> dict[int, int]:
        """Returns the next IDs after `after`, public or not, each with a weight that says how costly it is to read.

        A post weighs 1, plus 1 for each 2,500 bytes of the mean length of a sample of these posts, plus 1 for each
        variation. With a mean of 6,000 bytes, a product with 4 variations weighs 1 + 2 + 4 = 7.
        """
        collection = self._collections[name]
        async with self._snapshot() as snapshot:
            ids = await snapshot.ids_after(collection.post_type, after, limit, through=through)
            counts = await snapshot.variation_counts(ids[0], ids[-1]) if ids and collection.holds_products else {}
            weight = 1 + await snapshot.mean_length(ids[::_SAMPLE_EVERY]) // _BYTES_PER_POST
        return {post_id: weight + counts.get(post_id, 0) for post_id in ids}

    async def range_ends(self, name: str, size: int) -> list[int]:
        """Splits a collection into ranges of `size` posts, and returns the highest ID of each range but the last."""
        ends = [0]
        async with self._snapshot() as snapshot:
            while next_start := await snapshot.ids_after(self._collections[name].post_type, ends[-1], 1, skip=size):
                ends.append(next_start[0] - 1)
        return ends[1:]

    async def names(self, collection: str, ids: Sequence[int]) -> dict[int, PostNames]:
        async with self._snapshot() as snapshot:
            return {id_: PostNames(slug, sku or "") for id_, slug, sku in await snapshot.slugs_and_skus(ids)}

    async def is_empty(self, collection: str) -> bool:
        return not await self.list_after(collection, 0, 1)

    async def locate(self, ids: set[int]) -> dict[int, tuple[str, int]]:
        """Returns, for each ID that exists, the post type and ID of its record. A variation's record is its product."""
        async with self._snapshot() as snapshot:
            posts = await snapshot.posts(ids, whole=False)
        return {
            post.id: ("product", post.parent) if post.type == "product_variation" else (post.type, post.id)
            for post in posts
        }

    async def unchanged(self, collection: str, records: Sequence[KnownRecord]) -> set[int]:
        """Returns the IDs of the records whose checksum in the shop's database is unchanged since their last read."""
        try:
            return await self._compare(self._collections[collection], records) if records else set()
        except _RECORD_FAULTS:  # reading them finds the one at fault
            return set()

    async def _compare(self, collection: Collection, records: Sequence[KnownRecord]) -> set[int]:
        depends_on = {r.id: Dependencies.unpack(r.depends_on) for r in records}
        async with self._snapshot() as snapshot:
            linked = set().union(*(dependencies.posts for dependencies in depends_on.values()))
            found = await snapshot.posts(depends_on.keys() | linked, whole=False)
            posts = [post for post in found if post.id in depends_on and post.type == collection.post_type]
            if not posts:
                return set()
            builder, site_checksum = await self._builder(snapshot, collection)
            variations = await builder.variations(snapshot, posts, whole=False)
            await snapshot.sum_details(found + variations, builder.meta_keys)
            terms = await snapshot.terms(set().union(*(dependencies.terms for dependencies in depends_on.values())))
            terms += await snapshot.linked_terms(set().union(*(needed.loose_links for needed in depends_on.values())))
            by_slug = await snapshot.ids_by_slug(set().union(*(needed.slugs for needed in depends_on.values())))
            uploads = await snapshot.uploads_by_post(set().union(*(needed.galleries for needed in depends_on.values())))
        # A variation that is also a linked post was loaded twice, and its last copy has the details.
        checksums = _Checksums(site_checksum, found + variations, variations, terms)
        checksums.ids_by_slug, checksums.uploads_by_post = by_slug, uploads
        return {record.id for record in records if record.checksum == checksums.of(record.id, depends_on[record.id])}

    async def read(self, collection: str, ids: Sequence[int]) -> list[Reading]:
        """Returns a reading for each ID. If a bad value fails the batch, it is halved until the bad record is found."""
        try:
            return await self._read(self._collections[collection], ids)
        except _RECORD_FAULTS as error:
            reason = str(error) if isinstance(error, CharsetError) else _UNSENDABLE
        if len(ids) > 1:
            half = len(ids) // 2
            readings = await self.read(collection, ids[:half]) + await self.read(collection, ids[half:])
            if reason != _UNSENDABLE and sum(one.reason == reason for one in readings) >= _GARBLED_LIMIT:
                raise UnavailableError(reason)
            return readings
        async with self._snapshot() as snapshot:
            for post in await snapshot.posts(ids, whole=False):
                if not post.is_public:
                    return [Reading(post.id, ReadingState.HIDDEN, post.why_hidden)]
        return [Reading(ids[0], ReadingState.UNREADABLE, reason)]

    async def _read(self, collection: Collection, ids: Sequence[int]) -> list[Reading]:
        readings = {post_id: absent_reading(post_id) for post_id in ids}
        async with self._snapshot() as snapshot:
            posts = [post for post in await snapshot.posts(ids, whole=True) if post.type == collection.post_type]
            if not posts:
                return list(readings.values())
            builder, site_checksum = await self._builder(snapshot, collection)
            page = await builder.load(snapshot, posts)
        variations = (variation for post in posts for variation in page.variations(post))
        checksums = _Checksums(site_checksum, page.posts.values(), variations, page.term_rows)
        referring: list[_Built] = []
        for index, post in enumerate(posts):
            if index % _RECORDS_BETWEEN_YIELDS == 0:
                await take_a_break()  # so that requests are answered, and the next page's queries go out
            if not post.is_public:
                hidden_sum = checksums.of(post.id, NO_DEPENDENCIES)
                readings[post.id] = Reading(post.id, ReadingState.HIDDEN, post.why_hidden, checksum=hidden_sum)
                continue
            try:
                record = builder.build(post, page)
            except Exception as error:
                readings[post.id] = unreadable_reading(post.id, error)
                continue
            made_from = Dependencies(page.used_posts, page.used_terms, page.loose_links)
            if builder.can_patch(record):
                made_from.patch_base = patch_base(post, page, site_checksum)
            built = record, made_from, page.expires_at
            if texts_of(record):
                referring.append(built)
            else:
                readings[post.id] = checksums.reading(*built)
        if referring:
            readings |= await self._with_references(referring, builder, checksums)
        return list(readings.values())

    async def patch(self, collection: str, records: Sequence[PublicRecord], written_keys: WrittenKeys) -> list[Reading]:
        """Reads only these products' price and stock, and returns their stored records with those put in.

        Leaves out each product that needs a whole read, as when the record shows one of its `written_keys`.
        """
        try:
            async with self._snapshot() as snapshot:
                builder, site_checksum = await self._builder(snapshot, self._collections[collection])
                shown = {keys for keys in set(written_keys.values()) if any(map(builder.meta_keys.covers, keys))}
                patches = [Patch(record) for record in records if written_keys[record.id] not in shown]
                patches = [patch for patch in patches if patch.is_possible]
                page = await builder.load_price_and_stock(snapshot, [patch.id for patch in patches])
        except _RECORD_FAULTS:  # reading them finds the one at fault
            return []
        return [reading for patch in patches if (reading := patch.apply(page, site_checksum))]

    async def _with_references(
        self, built: list[_Built], builder: RecordBuilder, checksums: _Checksums
    ) -> dict[int, Reading]:
        """Looks up what these records' texts refer to, adds that to their dependencies, and returns their readings."""
        record_types = {one.post_type for one in self._collections.values()}
        async with self._snapshot() as snapshot:
            library = DatabaseLibrary(snapshot, builder.site, builder.meta_keys, record_types)
            finder = ReferenceFinder(library, builder.collection.taxonomies)
            sought = await finder.complete([one[0] for one in built])
        checksums.add(library)
        readings = {}
        for record, made_from, expires_at in built:
            looked_up = sought[record.id]
            made_from.slugs, made_from.galleries = looked_up.slugs, looked_up.galleries
            made_from.posts.update(
                looked_up.patterns, looked_up.galleries, looked_up.images, checksums.found_by_search(made_from)
            )
            made_from.posts |= library.parents_of(looked_up.images)
            made_from.terms |= looked_up.terms
            if looked_up.error:
                readings[record.id] = unreadable_reading(record.id, looked_up.error)
            else:
                readings[record.id] = checksums.reading(record, made_from, expires_at)
        return readings

    async def _builder(self, snapshot: Snapshot, collection: Collection) -> tuple[RecordBuilder, int]:
        """Returns a builder for a collection, and the checksum of the settings that all of its records depend on."""
        collection = await _defined(snapshot, collection)
        options, offloading = await self._options(snapshot)
        attributes = await snapshot.global_attributes() if collection.holds_products else {}
        layouts = await snapshot.acf_layouts() if collection.fields else {}
        addresses = LanguageAddresses.read(await snapshot.options(LANGUAGE_ADDRESS_OPTIONS))
        site_settings = options, attributes, offloading, addresses
        shared = checksum([FORMAT_VERSION, self._charset, dict(collection), *site_settings, layouts])
        return RecordBuilder(collection, Site(*site_settings), layouts), shared


async def _defined(snapshot: Snapshot, collection: Collection) -> Collection:
    """Returns a directory's collection with the shop's definition filled in, and any other collection as it is."""
    if not collection.directory:
        return collection
    return with_definition(collection, await snapshot.first_meta(DEFINITION_TYPE, DEFINITION_KEY))
