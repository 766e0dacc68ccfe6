"""Writes records from the catalogue to the mirror, and notes which of them must be written again later.

The *catalogue* is shopsync's copy of the shop's public posts, a *record* is one of them, and a *collection* is all of
one post type. A *portion* is a batch of records that are written together.
"""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from pyroaring import BitMap64

from shopsync.catalogue.scope import ScopeFilter
from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.core.logs import log
from shopsync.features.mirrors.adoption import Adoption
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.conversion import Conversion
from shopsync.features.mirrors.digests import Digests
from shopsync.features.mirrors.field_meta import acf_keys
from shopsync.features.mirrors.gated_writer import GatedWriter, OvertakenError
from shopsync.features.mirrors.links import LinkFinder
from shopsync.features.mirrors.loading import Loader, Portion
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.record_changes import (
    MirrorChangeBuilder,
    embedded_images,
    images_of,
    narrow_changes,
    related_ids,
)
from shopsync.features.mirrors.revisits import NEW_TERMS, Revisit
from shopsync.features.mirrors.work import PortionWork, WriteMode
from shopsync.runs.gate.holds import is_stand_in, stand_in_id
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.store.saved_state import SavedState
from shopsync.wordpress import php
from shopsync.wordpress.records import Image, Product
from shopsync.wordpress.units import PriceBasis, Units
from shopsync.writer.changes import (
    KEEPS_SLUG,
    WITHDRAWN,
    Fate,
    PostChange,
    StockMode,
    WriteResult,
    former_key,
    withdrawal,
)
from shopsync.writer.source_keys import duplicates_among

_RETRY_SECONDS = {Fate.BUSY: 2, Fate.REFUSED: 900}


@dataclass
class RunMemory:
    """The caches and counts that one run keeps for one collection."""

    adoption: Adoption
    # The records that the run has written and that wait for something, such as an image. Each is counted only once.
    awaiting: BitMap64 = field(default_factory=BitMap64)
    # The source's currency and units, once the source has been asked for them.
    source_units: Units | None = None
    # How many products have had numbers refused, by the cause.
    refusals: Counter[str] = field(default_factory=Counter)


class Copier:
    """Copies one collection to a mirror: it loads records, looks up what they point at, and writes their changes."""

    def __init__(self, parts: MirrorParts, collection: MirroredCollection) -> None:
        self.collection = collection
        self._parts = parts
        self._writer, self._images, self._revisits = parts.writer, parts.images, parts.revisits
        scope = ScopeFilter(parts.mirror, collection.name)
        self._loader = Loader(parts.store, collection.name, scope, holds_products=collection.holds_products)
        self._links = LinkFinder(parts, collection)
        self._builder = MirrorChangeBuilder(collection)
        self._digests = Digests(parts.mirror, collection.name)
        self._gated_writer = GatedWriter(parts, collection)
        self.gates, self.side_effects = self._gated_writer.gates, self._gated_writer.side_effects
        self._priced_in = SavedState(parts.store, f"mirror_prices:{parts.name}", PriceBasis())
        self._memories: WeakKeyDictionary[Lease, RunMemory] = WeakKeyDictionary()

    def memory(self, lease: Lease) -> RunMemory:
        """Returns what this run has learnt about the collection so far."""
        if lease not in self._memories:
            self._memories[lease] = RunMemory(Adoption(self._parts.target, self._loader, self.collection))
        return self._memories[lease]

    async def posts_by_source_id(self) -> Mapping[str, int]:
        """Returns the IDs of the collection's posts on the mirror, by their records' IDs as text."""
        return await self._parts.target.post_ids_by_source(self.collection.source_meta_key)

    async def group_ids(self) -> list[int]:
        """Returns the IDs of the records whose posts are grouped products with members."""
        query = (
            "SELECT source_id.meta_value FROM {postmeta} members JOIN {postmeta} source_id USING (post_id)"
            " WHERE members.meta_key = '_children' AND members.meta_value <> 'a:0:{{}}' AND source_id.meta_key = ?"
        )
        async with self._parts.target.reading() as sql:
            return sorted({php.intval(id_) for (id_,) in await sql.rows(query, self.collection.source_meta_key)})

    async def withdraw_leftovers(self, lease: Lease, write_mode: WriteMode) -> None:
        """Unpublishes the posts that an older sync tool made for records that are now hidden.

        If such a record becomes public again, it can still take over its old post.
        """
        posts = await self.memory(lease).adoption.leftovers()
        posts_by_source_id = await self.posts_by_source_id() if posts else {}
        # A post that is newer than the record's own post is a copy of it that staff have made.
        posts = {post: id_ for post, id_ in posts.items() if post <= posts_by_source_id.get(str(id_), post)}
        changes = {
            stand_in_id(post_id): PostChange(id=post_id, values={"status": "draft"}, meta={WITHDRAWN: "1"})
            for post_id in posts
        }
        waiting = await self.gates.changes.items(Harm.OVERWRITE, *WAITING)
        no_longer_left = [item for item in waiting if is_stand_in(item) and item not in changes]
        await self.gates.screening(lease).forget(no_longer_left)
        results = await self._gated_writer.apply(changes, changes, lease, write_mode, None)
        if not write_mode.is_review:
            for record_id, result in zip(posts.values(), results.values(), strict=True):
                lease.progress.of(self.collection.name).removed += result.fate is Fate.CHANGED
                if result.reason:
                    lease.progress.skip(self.collection.name, record_id, result.reason)

    async def disown_duplicates(self, lease: Lease) -> None:
        """Removes our meta keys from the copies that staff have made of our posts, so that a record has one post."""
        key, ways = self.collection.source_meta_key, self.collection.mapping.adopt_by
        async with self._parts.target.reading() as sql:
            duplicates = await duplicates_among(sql, key)
        older_keys = (way.removeprefix("meta:") for way in ways if way.startswith("meta:"))
        without_our_keys = dict.fromkeys((key, KEEPS_SLUG, WITHDRAWN, *older_keys)) | {former_key(key): "copy"}
        await self._writer.write([PostChange(id=post_id, meta=without_our_keys) for post_id in duplicates], lease, None)

    async def copy_narrowly(
        self, ids: Sequence[int], lease: Lease, between: Callable[[], Awaitable[object]] | None
    ) -> Container[int]:
        """Writes the prices and stock of those records in which nothing else has changed, and returns their IDs."""
        if not (ids and self.collection.holds_products and (await self._parts.target.check()).allows_narrow):
            return ()
        posts_by_source_id = await self.posts_by_source_id()
        known = [id_ for id_ in ids if str(id_) in posts_by_source_id]
        return await self.copy(known, lease, WriteMode(is_narrow=True), between)

    async def copy(
        self,
        ids: Sequence[int],
        lease: Lease,
        write_mode: WriteMode,
        between: Callable[[], Awaitable[object]] | None = None,
    ) -> dict[int, WriteResult]:
        """Writes these records to the mirror, a portion at a time, and returns the results by record ID.

        If the catalogue lacks a record, or the mirror's settings exclude it, its post is unpublished. `between` is
        called between two portions.
        """
        results: dict[int, WriteResult] = {}
        portions = iter(await self._loader.divide(ids, is_narrow=write_mode.is_narrow))

        async def load_next() -> Portion | None:
            if not (some := next(portions, None)):
                return None
            portion = await self._loader.load(some)
            await self.collection.follow_renames(self._parts.store)
            return portion

        async def prepare(coming: PortionWork | None) -> Portion | None:
            if coming and write_mode.is_narrow:
                self._build_narrow_changes(coming)
            elif coming:
                self._build_changes(coming, write_mode)
            return await load_next()

        # While the database writes one portion, the changes of the next are built and the one after is loaded.
        work, loaded = None, await load_next()
        while work or loaded:
            coming = await self._look_up(loaded, lease, write_mode) if loaded else None
            if work:
                writing = self._write_portion(work, lease, write_mode)
                loaded = await self._writer.meanwhile(writing, partial(prepare, coming))
                results |= work.results
                if coming and between:
                    await between()
            else:
                loaded = await prepare(coming)
            work = coming
        await self.side_effects.revisit_retired(results, lease)
        await self.side_effects.revisit_freed_slugs(lease)
        return results

    async def _write_portion(self, work: PortionWork, lease: Lease, write_mode: WriteMode) -> None:
        """Writes a portion's changes, and notes and counts the results.

        During the daily reconciliation, if a record has changed since it was loaded, the whole portion is loaded and
        written again.
        """
        try:
            if write_mode.is_narrow:
                await self._gated_writer.write_narrowly(work, lease)
            else:
                await self._gated_writer.write(work, lease, write_mode)
        except OvertakenError:
            work.results = await self.copy(list(work.portion.change_numbers), lease, write_mode)
            return
        if not (write_mode.is_review or lease.is_dry):
            await self._note(work, lease, write_mode)
            if self._parts.shared_stock and work.stock:
                await self._parts.shared_stock.note_written(work.stock, work.results)
        if not write_mode.is_review:
            self._count(work, lease)

    async def _look_up(self, portion: Portion, lease: Lease, write_mode: WriteMode) -> PortionWork:
        """Finds on the mirror all that a portion's changes need: images, linked posts, ACF keys and posts to adopt."""
        source_units, priced_in = await self._source_units(portion, lease), await self._priced_in.load()
        conversion = Conversion(self._parts, self.collection, portion.public, source_units, priced_in)
        await conversion.read_price_inputs()
        work = PortionWork(portion, conversion, batches_with_terms=self.side_effects.batches_with_terms)
        if self._parts.shared_stock and self.collection.holds_products:
            work.stock = await self._parts.shared_stock.look_up(portion)
        if write_mode.is_narrow:
            work.standing_revisits = await self._revisits.of_records(self.collection.name, portion.change_numbers)
            return work
        ambiguous = await self._find_posts_to_adopt(work, lease) if self.collection.mapping.adopt_by else {}
        await self._find_own_ids(work, lease, write_mode)
        work.links = await self._links.find(portion.public, work.own_ids)
        refused = portion.unreadable | work.links.unreadable | ambiguous
        await self._gated_writer.unsellable.look_up_types(portion.public)
        if any(record.fields for record in portion.public):
            async with self._parts.target.reading() as sql:
                work.acf_keys = await acf_keys(sql)
        work.results = {id_: WriteResult(Fate.REFUSED, reason=reason) for id_, reason in refused.items()}
        return work

    async def _find_posts_to_adopt(self, work: PortionWork, lease: Lease) -> dict[int, str]:
        """Puts the posts that records take over into `work`. Returns why any match is ambiguous, by record ID."""
        posts_by_source_id = await self.posts_by_source_id()
        newcomers = [record for record in work.portion.public if str(record.id) not in posts_by_source_id]
        work.adopted, ambiguous = await self.memory(lease).adoption.match(newcomers, posts_by_source_id)
        work.adopted |= await self._revisits.held_posts(self.collection.name, work.portion.gone)
        return ambiguous

    async def _source_units(self, portion: Portion, lease: Lease) -> Units | None:
        """Returns the shop's currency and units, for records that carry none. They are fetched at most once a run."""
        memory = self.memory(lease)
        if not memory.source_units and any(isinstance(one, Product) and one.currency is None for one in portion.public):
            memory.source_units = Units()
            with suppress(UnavailableError):  # removals and stock must go out all the same
                memory.source_units = await self._parts.source.units(self.collection.name) or Units()
        return memory.source_units

    async def _find_own_ids(self, work: PortionWork, lease: Lease, write_mode: WriteMode) -> None:
        """Puts the mirror's IDs of the portion's images and related records into `work`, and notes those it lacks.

        It also updates the images' names and alt texts, unless `write_mode` is a review, which writes nothing.
        """
        public, ids = work.portion.public, work.own_ids
        images = await self._images_to_copy(work)
        related = {record.id: related_ids(record) for record in public}
        named_last = sorted((image for some in images.values() for image in some), key=lambda image: bool(image.name))
        wanted = {image.id: image for image in named_last}
        captioned = {} if write_mode.is_review else wanted
        found = await self._images.write_captions(captioned.values(), lease)
        for image_id, result in zip(captioned, found, strict=True):
            if result.reason:
                lease.progress.skip("images", image_id, f"its name or alt text: {result.reason}")
        ids |= await self._images.attached({image.id: image.src for image in wanted.values()})
        work.missing_images = {image.id: image.src for image in wanted.values() if image.id not in ids}
        if others := {id_ for some in related.values() for id_ in some}:
            for key in self._parts.record_keys:
                posts_by_source_id = await self._parts.target.post_ids_by_source(key)
                ids |= {id_: posts_by_source_id[str(id_)] for id_ in others if str(id_) in posts_by_source_id}
        if not (work.missing_images or others):
            return
        for record in public:
            awaited = {*related[record.id], *(image.id for image in images[record.id])}.difference(ids)
            work.waits += (Revisit(record.id, awaited_id) for awaited_id in awaited)

    async def _images_to_copy(self, work: PortionWork) -> dict[int, list[Image]]:
        """Returns the images that each of the portion's records needs on the mirror, by the record's ID."""
        public = work.portion.public
        if not self._images.are_copied:
            return {record.id: [] for record in public}
        done = await self._gated_writer.staff.done_with_images(self._parts.target, public, work.adopted)
        own = {record.id: embedded_images(record) if record.id in done else images_of(record) for record in public}
        return {record.id: own[record.id] + self._builder.term_images(record) for record in public}

    def _build_changes(self, work: PortionWork, write_mode: WriteMode) -> None:
        """Makes the writer's change for each record of the portion. A record that can't be converted is refused."""
        mode = self._stock_mode(write_mode)
        changes = {id_: withdrawal(self.collection.source_key(id_)) for id_ in sorted(work.portion.gone)}
        for record in work.portion.public:
            if record.id not in work.results:
                try:
                    content = self._links.rewriter(record, work.links)
                    own = self._links.with_own_fields(work.conversion.with_own_fields(record), content)
                    changes[record.id] = self._builder.change(own, work.own_ids, work.acf_keys, mode)
                    self._links.apply(record, changes[record.id], work.links, content)
                except UnreadableError as error:
                    work.results[record.id] = WriteResult(Fate.REFUSED, reason=str(error))
                except ValueError:
                    reason = "it has a date or address that is not valid"
                    work.results[record.id] = WriteResult(Fate.REFUSED, reason=reason)
        for record_id in work.adopted.keys() & changes.keys():
            changes[record_id].id = work.adopted[record_id]
        if work.stock:
            work.stock.add_to_whole(changes.values())
        work.changes = changes
        work.digests = self._digests.of(work.portion.public, [*work.waits, *work.links.watches])

    def _build_narrow_changes(self, work: PortionWork) -> None:
        work.digests = self._digests.of(work.portion.public, work.standing_revisits)
        for record in work.portion.public:
            if isinstance(record, Product) and record.id in work.digests:
                with suppress(ValueError):  # The whole write then refuses it, with the reason.
                    work.narrow_changes[record.id] = narrow_changes(record, self._stock_mode(WriteMode()))
        if work.stock:
            for record_id, family in work.narrow_changes.items():
                work.stock.add_to(record_id, family)

    def _stock_mode(self, write_mode: WriteMode) -> StockMode:
        if self._parts.mirror.stock == "separate":
            return StockMode.KEEP
        return StockMode.REPAIR if write_mode.is_repair else StockMode.FOLLOW

    async def _note(self, work: PortionWork, lease: Lease, write_mode: WriteMode) -> None:
        """Saves what the portion's records still wait for, such as images, and queues the records that awaited them."""
        if self._parts.prices and work.conversion.prices:
            await self._parts.prices.note_written(work.results, work.conversion.prices.version)
        if work.conversion.priced_in != work.conversion.was_priced_in:
            await self._priced_in.move(work.conversion.was_priced_in, work.conversion.priced_in)
        written = {id_ for id_, result in work.results.items() if result.fate in (Fate.CREATED, Fate.CHANGED)}
        await self.gates.note_out_of_scope(written & work.portion.out_of_scope, written - work.portion.gone)
        at_the_gate = {id_: result.post_id for id_, result in work.results.items() if result.fate is Fate.WAITING}
        work.waits = [wait for wait in work.waits if wait.record_id not in at_the_gate]
        # A record that was not written is tried again in any case.
        unwritten = {*at_the_gate, *(id_ for id_, result in work.results.items() if result.reason)}
        watches = [watch for watch in work.links.watches if watch.record_id not in unwritten]
        set_aside = [
            Revisit(id_, None, time.time() + _RETRY_SECONDS[result.fate], result.reason)
            for id_, result in work.results.items()
            if result.reason
        ]
        set_aside += (Revisit(id_, reason=one.cause) for id_, one in work.conversion.refusals.items() if one)
        if not (set_aside or at_the_gate or work.waits or watches or await self._revisits.exist()):
            return
        # What was awaited may have been written since it was looked up.
        posts_by_source_id = await self.posts_by_source_id() if work.waits else {}
        arrived = [id_ for wait in work.waits if (id_ := wait.awaited_id) and str(id_) in posts_by_source_id]
        arrived += (attached := await self._images.attached(work.missing_images))
        arrived += (id_ for id_, result in work.results.items() if result.post_id)
        if work.batches_with_terms != self.side_effects.batches_with_terms:
            arrived.append(NEW_TERMS)
        async with self._parts.store.write() as connection:
            if at_the_gate:
                work.waits += await self.gates.waits(connection, at_the_gate)
            await lease.check(connection)
            if not write_mode.is_narrow:
                revisits = [*set_aside, *work.waits, *watches]
                await self._revisits.replace(connection, self.collection.name, work.results, revisits)
            await self._revisits.announce(connection, arrived)
            still_missing = {id_: url for id_, url in work.missing_images.items() if id_ not in attached}
            await self._images.request(connection, still_missing)
        products = (record for record in work.portion.public if isinstance(record, Product))
        variations = (one.id for product in products for one in product.variations)
        # The records just watched are included, since they may have been written after they were looked up.
        watched = (one.awaited_id for one in watches if one.awaited_id)
        await self._parts.watches.wake({*work.results, *variations, *watched})

    def _count(self, work: PortionWork, lease: Lease) -> None:
        """Adds a portion's results to the run's counts, and logs them."""
        collection, memory = self.collection.name, self.memory(lease)
        counts, written = lease.progress.of(collection), {}
        for record_id in work.portion.change_numbers:
            if not (result := work.results.get(record_id)):
                continue  # A narrow write has passed it over.
            if refusal := work.conversion.refusals.get(record_id):
                memory.refusals[refusal.cause] += 1
            if result.reason:
                lease.progress.skip(collection, record_id, result.reason)
                log.warning("record.skipped", collection=collection, ids=[record_id], reason=result.reason)
            elif result.fate in (Fate.CREATED, Fate.CHANGED):
                written[record_id] = result.post_id
                if record_id in work.portion.gone:
                    counts.removed += 1
                elif result.fate is Fate.CREATED:
                    counts.created += 1
                elif record_id not in memory.awaiting:
                    counts.changed += 1
        memory.awaiting.update(one.record_id for one in (*work.waits, *work.links.watches) if one.record_id in written)
        if written and not lease.is_dry:
            log.info("record.mirrored", collection=collection, ids=list(written), post_ids=list(written.values()))
