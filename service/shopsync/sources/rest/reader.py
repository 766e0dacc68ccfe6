"""The base class for reading products and other posts through the REST API.

A collection is the records of one post type. A reply is the API's JSON object for one post. A reading is the result for
one ID: its record, or the reason why there is none. The light fields are the few that are cheap to list, such as
status, price and stock.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar, NamedTuple

from more_itertools import chunked

from shopsync.catalogue.readings import Reading, ReadingState
from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.core.tasks import all_of
from shopsync.network.outbound import InternalServerError
from shopsync.settings import Collection
from shopsync.sources.dependencies import Dependencies
from shopsync.sources.references import ContentLibrary, LookedUp, ReferenceFinder
from shopsync.sources.rest.lookups import RestLookups
from shopsync.sources.source import absent_reading, checksum, public_reading, unreadable_reading
from shopsync.wordpress.field_types import type_fields
from shopsync.wordpress.fields import CustomFields
from shopsync.wordpress.records import FieldTypes, Image, Post, Product, Term
from shopsync.wordpress.rest.api import Answer, Json, RefusedError, ShopApi
from shopsync.wordpress.rest.by_id import NotShownError, by_ids
from shopsync.wordpress.rest.paging import PAGE_SIZE, ListedPage, page_query
from shopsync.wordpress.rows import why_hidden

_RECORD_FAULTS = (InternalServerError, NotShownError)
# If more records than this fail in one batch or step, it is the shop that is broken, and the read fails.
_MAX_FAULTS = 10

Ask = Callable[[Json], Awaitable[Answer]]


class DraftRecord(NamedTuple):
    """A record whose `references`, which explain the IDs and addresses in its texts, are not yet looked up."""

    record: Product | Post
    light_checksum: int
    expires_at: float | None = None


class RestReader(ABC):
    """Reads one collection through REST. It caches terms, so make a new reader for each batch or step of a run.

    The sweep job compares a checksum of each record's light fields, to find the records that must be read in full.
    """

    password_field: ClassVar[str]
    # This is the API's error code for an ID that does not exist.
    no_such_id: ClassVar[str]

    def __init__(self, api: ShopApi, collection: Collection, library: ContentLibrary) -> None:
        self.api = api
        self.collection = collection
        self.lookups = RestLookups(api)
        self._library = library
        self._faults = 0
        # This is set once a page lacks a member, because the shop crashes even when asked only for its ID.
        self.has_left_out = False
        # This is when the shop first answered a listing, by its own clock.
        self.first_served_at: float | None = None

    @abstractmethod
    async def listing(self) -> tuple[str, Json]:
        """Returns the collection's route, and the query that lists posts of every status."""

    @abstractmethod
    async def fields(self, *, light: bool) -> Sequence[str]:
        """Returns the names of the fields to ask for: all that a record needs, or only the light ones."""

    @abstractmethod
    def modified_after(self, moment: float) -> Json:
        """Returns the query that lists the records modified after a moment. It may list some older ones too."""

    @abstractmethod
    async def public_readings(self, replies: list[Json], served_at: float) -> list[Reading]:
        """Converts the replies for public posts into readings, fetching the terms, images and other data they need."""

    @abstractmethod
    async def light_checksums(self, replies: list[Json]) -> list[int]:
        """Returns the checksum of each public post's light fields. `public_readings` gives the same checksums."""

    @abstractmethod
    def custom_fields(self, reply: Json) -> CustomFields: ...

    async def finish(self, drafts: list[DraftRecord]) -> list[Reading]:
        """Fills in each draft's `references`, and returns the serialised records as readings."""
        finder = ReferenceFinder(self._library, self.collection.taxonomies)
        sought, readings = await finder.complete([draft.record for draft in drafts]), []
        for record, light_checksum, expires_at in drafts:
            looked_up = sought.get(record.id) or LookedUp()
            if looked_up.error:
                readings.append(unreadable_reading(record.id, looked_up.error))
                continue
            patterns = {id_: checksum(finder.patterns.get(id_)) for id_ in looked_up.patterns}
            depends_on = Dependencies(set(), set(), set(), patterns=patterns).pack() if patterns else None
            readings.append(public_reading(record, light_checksum, depends_on, expires_at))
        return readings

    async def with_edited_patterns(self, dependencies: Mapping[int, bytes]) -> list[int]:
        """Returns the IDs of the records that show a synced pattern which has changed since they were read.

        `dependencies` has each record's stored dependencies. Editing a pattern changes no record's modified time.
        """
        noted = {record_id: Dependencies.unpack(packed).patterns for record_id, packed in dependencies.items()}
        ids = {pattern_id for patterns in noted.values() for pattern_id in patterns}
        texts = await self._library.patterns(ids) if ids else {}
        current = {pattern_id: checksum(texts.get(pattern_id)) for pattern_id in ids}
        return sorted(record_id for record_id, patterns in noted.items() if not patterns.items() <= current.items())

    def typed_fields(self, reply: Json, image: Callable[[int], Image | None]) -> tuple[CustomFields, FieldTypes]:
        """Returns a reply's allowed custom fields, and their types."""
        fields = self.custom_fields(reply) if self.collection.fields else CustomFields({}, {}, [])
        return fields, type_fields(fields, self.collection.field_types, image)

    def field_images(self, replies: list[Json]) -> set[int]:
        """Returns the IDs of the images that these replies' custom fields name."""
        ids: set[int] = set()
        if not self.collection.field_types:
            return ids
        for reply in replies:
            with suppress(UnreadableError):  # reported when the record is built
                self.typed_fields(reply, ids.add)
        return ids

    def is_of_this_kind(self, reply: Json) -> bool:
        """Whether a reply to a request by ID belongs in this collection. The products route also gives variations."""
        return True

    def is_modified_since(self, reply: Json, moment: float) -> bool:
        """Whether a record that `modified_after` has listed was really modified since that moment."""
        return True

    async def page(self, offset: int, since: float | None) -> ListedPage[Reading | None]:
        """Reads the page of records at `offset`. With `since`, only records modified after that time are listed.

        An ID is paired with None if the API listed it, though it has not been modified since then.
        """
        query = self.modified_after(since) if since else {}
        try:
            answer = await self._list(offset, await self.fields(light=False), query)
            replies, total = answer.body, answer.total
            wanted = [reply for reply in replies if not since or self.is_modified_since(reply, since)]
            readings = await self._readings(wanted, answer.served_at)
        except _RECORD_FAULTS:
            replies, total = await self.around_crashes(partial(self._list, 0, ["id"]), query, offset)
            readings = await self._read_some([reply["id"] for reply in replies])
        return ListedPage([(reply["id"], readings.get(reply["id"])) for reply in replies], total)

    async def light_page(self, offset: int) -> ListedPage[int | None]:
        """Fetches a page of IDs, each with its light fields' checksum, or with None if the shop fails to give those."""
        sums: dict[int, int] = {}
        try:
            answer = await self._list(offset, await self.fields(light=True), {})
            shown = [reply for reply in answer.body if not self._why_hidden(reply)]
            sums |= zip((reply["id"] for reply in shown), await self.light_checksums(shown), strict=True)
            sums |= {reply["id"]: checksum(reason) for reply in answer.body if (reason := self._why_hidden(reply))}
        except _RECORD_FAULTS:
            replies, total = await self.around_crashes(partial(self._list, 0, ["id"]), {}, offset)
            return ListedPage([(reply["id"], None) for reply in replies], total)
        return ListedPage([(reply["id"], sums.get(reply["id"])) for reply in answer.body], answer.total)

    async def around_crashes(self, ask: Ask, query: Json, offset: int, size: int = PAGE_SIZE) -> tuple[list[Json], int]:
        """Fetches a page and the listing's total, skipping any post that makes the shop answer 500.

        A request that fails with 500 is split in halves until that post is found.
        """
        if answer := await _unless_it_crashes(ask, query | {"offset": offset, "per_page": size}):
            return answer.body, answer.total
        if size == 1:
            self._count_fault(InternalServerError("the shop answered 500"))
            self.has_left_out = True
            return [], 0
        half = size // 2
        first, first_total = await self.around_crashes(ask, query, offset, half)
        rest, rest_total = await self.around_crashes(ask, query, offset + half, size - half)
        return first + rest, max(first_total, rest_total)

    def _count_fault(self, error: Exception) -> None:
        self._faults += 1
        if self._faults > _MAX_FAULTS:
            raise error

    async def is_empty(self) -> bool:
        route, every_status = await self.listing()
        return not (await self.api.list(route, per_page=1, _fields="id", context="edit", **every_status)).total

    async def listed(self, ids: set[int]) -> set[int]:
        """Returns those of the IDs that are posts of the collection's type, whatever their status."""
        route, every_status = await self.listing()
        return set(await by_ids(self.api, route, ids, ["id"], **every_status))

    async def read(self, ids: Sequence[int]) -> list[Reading]:
        readings: dict[int, Reading] = {}
        for some in chunked(ids, PAGE_SIZE):
            readings |= await self._read_some(some)
        return list(readings.values())

    async def _read_some(self, ids: list[int]) -> dict[int, Reading]:
        """Reads up to a page of IDs. If that fails, the list is halved to isolate the record at fault."""
        try:
            return await self._read_listed(ids, await self.fields(light=False)) if ids else {}
        except _RECORD_FAULTS as error:
            if len(ids) > 1:
                return await self._read_some(ids[: len(ids) // 2]) | await self._read_some(ids[len(ids) // 2 :])
            self._count_fault(error)
            ask = partial(self._list, 0, ["id", "status", self.password_field])
            if (answer := await _unless_it_crashes(ask, {"include": ids})) and any(map(self._why_hidden, answer.body)):
                return await self._readings(answer.body, answer.served_at)
            return {ids[0]: Reading(ids[0], ReadingState.UNREADABLE, str(error)[:255])}

    async def _read_listed(self, ids: list[int], fields: Sequence[str]) -> dict[int, Reading]:
        """Requests all the IDs in one listing, then makes a separate request for each ID that the listing lacks."""
        route, _ = await self.listing()
        answer = await self._list(0, fields, {"include": ids})
        # A listing leaves out some statuses, and whatever a plugin filters: only a 404 makes a record absent.
        unlisted = sorted(set(ids) - {reply["id"] for reply in answer.body})
        found = await all_of(*(self._one(route, record_id, fields) for record_id in unlisted))
        replies = [*answer.body, *(one for one in found if not isinstance(one, Reading))]
        not_shown = {one.id: one for one in found if isinstance(one, Reading)}
        return not_shown | await self._readings(replies, answer.served_at)

    async def terms_of(self, replies: dict[int, Json]) -> dict[int, dict[str, list[Term]]]:
        """Returns the terms of wp/v2 posts in the collection's taxonomies, by post ID and then by taxonomy."""
        terms: dict[int, dict[str, list[Term]]] = {post_id: {} for post_id in replies}
        for taxonomy in self.collection.taxonomies:
            route, key = await self.lookups.route_of("taxonomies", taxonomy)
            await self.lookups.load_terms(route, (id_ for reply in replies.values() for id_ in reply.get(key, ())))
            for post_id, reply in replies.items():
                terms[post_id][taxonomy] = self.lookups.terms(route, reply.get(key, ()))
        return terms

    async def term_fields(self) -> list[str]:
        """Returns the names of the fields in which a wp/v2 post lists its terms of the collection's taxonomies."""
        if len(self.collection.taxonomies) > 1:
            await self.lookups.describe_all_taxonomies()
        return [(await self.lookups.route_of("taxonomies", name))[1] for name in self.collection.taxonomies]

    async def _list(self, offset: int, fields: Sequence[str], query: Json) -> Answer:
        route, every_status = await self.listing()
        query = page_query(offset) | every_status | query
        answer = await self.api.list(route, context="edit", _fields=fields, **query)
        self.first_served_at = min(answer.served_at, self.first_served_at or answer.served_at)
        return answer

    async def _one(self, route: str, record_id: int, fields: Sequence[str]) -> Json | Reading:
        """Asks for one record by its ID. Returns the reply, or a reading if the record is absent or refused."""
        try:
            reply: Json = (await self.api.get(f"{route}/{record_id}", context="edit", _fields=fields)).body
        except RefusedError as error:
            if error.error_code == self.no_such_id:
                return absent_reading(record_id)
            if error.status in (401, 403):  # which says nothing of whether it is public
                return Reading(record_id, ReadingState.UNREADABLE, f"the shop refuses to show it ({error.error_code})")
            raise
        if reply.get("id") != record_id:
            raise UnavailableError("the shop answered for another ID than was asked for: is a cache in the way?")
        return reply if self.is_of_this_kind(reply) else absent_reading(record_id)

    async def _readings(self, replies: list[Json], served_at: float) -> dict[int, Reading]:
        readings = [
            Reading(reply["id"], ReadingState.HIDDEN, reason, checksum=checksum(reason))
            for reply in replies
            if (reason := self._why_hidden(reply))
        ]
        if shown := [reply for reply in replies if not self._why_hidden(reply)]:
            readings += await self.public_readings(shown, served_at)
        return {reading.id: reading for reading in readings}

    def _why_hidden(self, reply: Json) -> str | None:
        if not isinstance(reply.get("status"), str) or self.password_field not in reply:
            raise UnavailableError(
                f"the shop does not send status and {self.password_field}, so nothing is known to be public"
            )
        return why_hidden(reply["status"], bool(reply[self.password_field]))


async def _unless_it_crashes(ask: Ask, query: Json) -> Answer | None:
    """Returns the answer to a query, or None on a 500. Raises if a query that matches no post also gets a 500."""
    try:
        return await ask(query)
    except InternalServerError:
        # If a query that matches no post fails too, no record is to blame.
        await ask({"include": [0]})
        return None
