"""Reads the feed of another shopsync, the upstream. Each ID gives a reading: its record, or why there is none."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec

from shopsync.catalogue.feed import FILLED_HEADER, MAX_LIMIT, LostHistoryError
from shopsync.catalogue.readings import ERASED, Id, Reading, ReadingState
from shopsync.core.errors import UnavailableError, UnreadableError
from shopsync.core.tasks import all_of
from shopsync.network.outbound import HttpClient, Reply, TransientError
from shopsync.settings import Collection, Upstream
from shopsync.sources.source import PostNames, absent_reading, unreadable_reading, within_limit
from shopsync.store.findings import Finding
from shopsync.wordpress.narrowing import narrow
from shopsync.wordpress.units import Units

Body = TypeVar("Body")

_REMOVED = "the upstream removed it"
_SPARE_CONNECTIONS = 4
# Among this many of the feed's first entries, one is likely to be a record and not a removal.
_SAMPLE_SIZE = 50


class _Item(msgspec.Struct):
    """One entry of the upstream's feed: a record, or its removal."""

    id: Id
    deleted: bool
    data: msgspec.Raw = msgspec.Raw()
    erased: bool = False


class _Page(msgspec.Struct):
    """One page of the upstream's feed, as it is sent."""

    items: list[_Item]
    next_cursor: str
    has_more: bool


class _Part(msgspec.Struct):
    """A record or a variation, of which only the ID is decoded."""

    id: Id


class _Outline(_Part):
    """The IDs of a record and its variations. The rest of the record is passed on as JSON."""

    variations: list[_Part] = []


class _Problem(msgspec.Struct):
    """The body of an error response from the upstream."""

    code: str


class _RefusedError(UnavailableError):
    """The upstream answered with one of shopsync's own errors, whose code is in `error_code`."""

    def __init__(self, status: int, code: str) -> None:
        advice = {401: ": check upstream.token", **dict.fromkeys((403, 404), ": check upstream.collections")}
        super().__init__(f"the upstream answered {status} {code[:40]}{advice.get(status, '')}")
        self.error_code = code


class UpstreamPage(NamedTuple):
    """One page of the upstream's feed, converted into readings."""

    readings: list[Reading]
    next_cursor: str
    has_more: bool
    # This says that the upstream has read all of its own source. Until then, what its feed lacks may still come.
    is_filled: bool


class UpstreamSource:
    """The `Source` that reads another shopsync's feed."""

    def __init__(self, upstream: Upstream, collections: Mapping[str, Collection]) -> None:
        self._url = upstream.url.rstrip("/")
        self._token = upstream.token
        self._collections = collections
        # Each collection's long poll keeps one busy.
        self._http = HttpClient("the upstream", self._url, len(collections) + _SPARE_CONNECTIONS)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def page(self, collection: str, cursor: str, wait: float = 0) -> UpstreamPage:
        """Fetches the page after `cursor`, waiting up to `wait` seconds for a change.

        It raises LostHistoryError if the upstream no longer knows the cursor.
        """
        try:
            page, headers = await self._get(collection, _Page, cursor=cursor, limit=MAX_LIMIT, wait=wait)
        except _RefusedError as error:
            if error.error_code in ("cursor_gone", "bad_cursor"):
                raise LostHistoryError("the upstream no longer knows our cursor") from None
            raise
        if page.has_more and page.next_cursor == cursor:
            raise UnavailableError("the upstream's cursor does not move: is a cache in the way?")
        readings = [self._reading(collection, item) for item in page.items]
        return UpstreamPage(readings, page.next_cursor, page.has_more, headers.get(FILLED_HEADER) != "false")

    async def read(self, collection: str, ids: Sequence[int]) -> list[Reading]:
        if len(ids) > _SPARE_CONNECTIONS and not (first := await self.page(collection, "")).has_more:
            # The whole feed fits on one page, as when a hub came back empty, so one request answers for all the IDs.
            whole = {reading.id: reading for reading in first.readings}
            return [whole.get(record_id) or absent_reading(record_id) for record_id in ids]
        return await all_of(*(self._one(collection, record_id) for record_id in ids))

    async def collection(self, name: str) -> Collection:
        return self._collections[name]

    async def addresses(self) -> list[str]:
        return []

    async def home(self) -> str:
        return ""

    async def units(self, collection: str) -> Units | None:
        page, _ = await self._get(collection, _Page, limit=_SAMPLE_SIZE)
        for item in page.items:
            if not item.deleted:
                record = msgspec.json.decode(item.data)
                return Units(*map(record.get, Units._fields))
        return None

    async def names(self, collection: str, ids: Sequence[int]) -> dict[int, PostNames]:
        return {}

    async def is_empty(self, collection: str) -> bool:
        return not (await self._get(collection, _Page, limit=1))[0].items

    async def locate(self, ids: set[int]) -> dict[int, tuple[str, int]]:
        return {}

    async def diagnose(self, collection: str) -> list[Finding]:
        return []

    async def _one(self, collection: str, record_id: int) -> Reading:
        try:
            item, _ = await self._get(f"{collection}/{record_id}", _Item)
        except _RefusedError as error:
            if error.error_code == "removed":
                return Reading(record_id, ReadingState.HIDDEN, _REMOVED)
            if error.error_code == "no_record":
                return absent_reading(record_id)
            raise
        if item.id != record_id:
            raise UnavailableError("the upstream answered for another ID than was asked for")
        return self._reading(collection, item)

    def _reading(self, collection: str, item: _Item) -> Reading:
        """Converts a feed entry into a reading, cut down to the fields and taxonomies that our own settings allow."""
        if item.deleted:
            return Reading(item.id, ReadingState.HIDDEN, ERASED if item.erased else _REMOVED)
        try:
            data = within_limit(narrow(bytes(item.data), self._collections[collection], only_if_set=True))
            outline = msgspec.json.decode(data, type=_Outline)
        except msgspec.DecodeError:
            return unreadable_reading(item.id, UnreadableError("the upstream sent data that is not a record"))
        except Exception as error:
            return unreadable_reading(item.id, error)
        return Reading(item.id, ReadingState.PUBLIC, data=data, part_ids=[part.id for part in outline.variations])

    async def _get(self, path: str, kind: type[Body], **query: Any) -> tuple[Body, httpx.Headers]:
        headers = {"Authorization": f"Bearer {self._token.get_secret_value()}"}
        prepare = partial(self._http.build_request, "GET", f"{self._url}/feed/{path}", params=query, headers=headers)
        return await self._http.send(prepare, partial(_body, kind), extra_seconds=query.get("wait", 0))


def _body(kind: type[Body], reply: Reply) -> tuple[Body, httpx.Headers]:
    """Decodes a 200 response's body as `kind`, and returns it with the headers. Any other response raises."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        if reply.status == 200:
            return msgspec.json.decode(reply.body, type=kind), reply.headers
        raise _RefusedError(reply.status, msgspec.json.decode(reply.body, type=_Problem).code)
    raise TransientError(f"the upstream answered {reply.status} with something that is not a shopsync feed")
