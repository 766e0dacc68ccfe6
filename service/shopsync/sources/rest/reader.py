"""What reading products and reading other posts have in common."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, ClassVar

import msgspec

from shopsync.catalogue.readings import Reading, State
from shopsync.errors import UnavailableError
from shopsync.settings import Collection
from shopsync.sources.rest.api import Answer, Json, RefusedError, ShopApi
from shopsync.sources.rest.lookups import Lookups
from shopsync.sources.rest.paging import PAGE_SIZE, Listed
from shopsync.sources.source import absent
from shopsync.tasks import all_of
from shopsync.wordpress.records import Term
from shopsync.wordpress.rows import why_hidden


class Reader(ABC):
    """Reads one collection. It remembers terms, so it serves one batch or one step of a run."""

    password_field: ClassVar[str]
    no_such_id: ClassVar[str]

    def __init__(self, api: ShopApi, collection: Collection) -> None:
        self.api = api
        self.collection = collection
        self.lookups = Lookups(api)
        # By the shop's clock, when it answered first.
        self.first_served_at: float | None = None

    @abstractmethod
    async def listing(self) -> tuple[str, Json]:
        """The route, and the query that lists every status."""

    @abstractmethod
    async def fields(self, *, light: bool) -> Sequence[str]: ...

    @abstractmethod
    def modified_after(self, moment: float) -> Json: ...

    @abstractmethod
    async def public_readings(self, replies: list[Json], served_at: float) -> list[Reading]: ...

    @abstractmethod
    async def light_checksums(self, replies: list[Json]) -> list[int]:
        """Of public records: equal to a reading's checksum while the light fields are."""

    def is_of_this_kind(self, reply: Json) -> bool:
        return True

    def is_modified_since(self, reply: Json, moment: float) -> bool:
        return True

    async def page(self, offset: int, since: float | None) -> Listed[Reading | None]:
        """None stands for a record that was listed, but has not been modified since."""
        answer = await self._list(offset, await self.fields(light=False), self.modified_after(since) if since else {})
        wanted = [reply for reply in answer.body if not since or self.is_modified_since(reply, since)]
        readings = await self._readings(wanted, answer.served_at)
        return Listed([(reply["id"], readings.get(reply["id"])) for reply in answer.body], answer.total)

    async def light_page(self, offset: int) -> Listed[int]:
        answer = await self._list(offset, await self.fields(light=True), {})
        shown = [reply for reply in answer.body if not self._why_hidden(reply)]
        sums = dict(zip((reply["id"] for reply in shown), await self.light_checksums(shown), strict=True))
        members = [(r["id"], sums.get(r["id"]) or checksum(self._why_hidden(r))) for r in answer.body]
        return Listed(members, answer.total)

    async def is_empty(self) -> bool:
        route, every_status = await self.listing()
        return not (await self.api.list(route, per_page=1, _fields="id", context="edit", **every_status)).total

    async def read(self, ids: Sequence[int]) -> list[Reading]:
        (route, _), fields = await self.listing(), await self.fields(light=False)
        readings: dict[int, Reading] = {}
        for start in range(0, len(ids), PAGE_SIZE):
            some = list(ids[start : start + PAGE_SIZE])
            answer = await self._list(0, fields, {"include": some})
            # A listing leaves out some statuses, and whatever a plugin filters: only a 404 makes a record absent.
            unlisted = sorted(set(some) - {reply["id"] for reply in answer.body})
            found = await all_of(*(self._one(route, record_id, fields) for record_id in unlisted))
            readings |= {one.id: one for one in found if isinstance(one, Reading)}
            replies = [*answer.body, *(one for one in found if not isinstance(one, Reading))]
            readings |= await self._readings(replies, answer.served_at)
        return list(readings.values())

    async def terms_of(self, replies: dict[int, Json]) -> dict[int, dict[str, list[Term]]]:
        """Of wp/v2 posts, for the collection's taxonomies."""
        terms: dict[int, dict[str, list[Term]]] = {post_id: {} for post_id in replies}
        for taxonomy in self.collection.taxonomies:
            route, key = await self.lookups.route_of("taxonomies", taxonomy)
            await self.lookups.load_terms(route, (id_ for reply in replies.values() for id_ in reply.get(key, ())))
            for post_id, reply in replies.items():
                terms[post_id][taxonomy] = self.lookups.terms(route, reply.get(key, ()))
        return terms

    async def term_fields(self) -> list[str]:
        return [(await self.lookups.route_of("taxonomies", name))[1] for name in self.collection.taxonomies]

    async def _list(self, offset: int, fields: Sequence[str], query: Json) -> Answer:
        route, every_status = await self.listing()
        answer = await self.api.list(
            route, **by_id_from(offset), context="edit", _fields=fields, **every_status, **query
        )
        self.first_served_at = min(answer.served_at, self.first_served_at or answer.served_at)
        return answer

    async def _one(self, route: str, record_id: int, fields: Sequence[str]) -> Json | Reading:
        try:
            reply: Json = (await self.api.get(f"{route}/{record_id}", context="edit", _fields=fields)).body
        except RefusedError as error:
            if error.error_code == self.no_such_id:
                return absent(record_id)
            if error.status in (401, 403):  # which says nothing of whether it is public
                return Reading(record_id, State.UNREADABLE, f"the shop refuses to show it ({error.error_code})")
            raise
        if reply.get("id") != record_id:
            raise UnavailableError("the shop answered for another ID than was asked for: is a cache in the way?")
        return reply if self.is_of_this_kind(reply) else absent(record_id)

    async def _readings(self, replies: list[Json], served_at: float) -> dict[int, Reading]:
        readings = [
            Reading(reply["id"], State.HIDDEN, reason, checksum=checksum(reason))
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


def by_id_from(offset: int) -> Json:
    """The one order that no edit changes, and that has no ties and no clock in it."""
    return {"orderby": "id", "order": "asc", "per_page": PAGE_SIZE, "offset": offset}


def checksum(values: Any) -> int:
    return int.from_bytes(hashlib.sha256(msgspec.json.encode(values)).digest()[:7])


def gmt(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()[:19]
