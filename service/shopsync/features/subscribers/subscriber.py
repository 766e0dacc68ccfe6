"""Tells a remote site which IDs have changed, by Standard Webhooks. The site then reads them from the feed."""

import hashlib
from collections.abc import Sequence

import httpx
import msgspec

from shopsync.catalogue.push import RecordChange
from shopsync.core.errors import UnavailableError
from shopsync.network.outbound import HttpClient, Reply, signed_headers
from shopsync.runs.lease import Lease
from shopsync.settings import Subscriber


class SubscriberDestination:
    """Notifies one subscriber, by posting the IDs of each page of changes as one signed message."""

    page_size = 1000
    knows_its_records = False

    def __init__(self, name: str, settings: Subscriber) -> None:
        self._url, self._secret = settings.url, settings.secret
        self._http = HttpClient(f"the subscriber {name}", self._url.get_secret_value(), connections=1)

    async def aclose(self) -> None:
        await self._http.aclose()

    def signature(self, collection: str) -> str:
        return ""

    async def is_ready(self, collection: str) -> bool:
        return True

    async def deliver(
        self, collection: str, changes: Sequence[RecordChange], stamp: str, lease: Lease, *, is_resend: bool
    ) -> None:
        if not lease.is_dry:
            await self._notify(collection, changes, stamp)
        counts, removals = lease.progress.of(collection), sum(change.is_removal for change in changes)
        counts.removed += removals
        counts.changed += len(changes) - removals

    async def _notify(self, collection: str, changes: Sequence[RecordChange], stamp: str) -> None:
        body = msgspec.json.encode({"collection": collection, "ids": [change.id for change in changes]})
        # The ID is the same for a retry and for nothing else, since a receiver may drop an ID that it has seen.
        message_id = "msg_" + hashlib.sha256(msgspec.json.encode([stamp, collection, changes])).hexdigest()[:32]

        def prepare() -> httpx.Request:
            headers = signed_headers(self._secret.get_secret_value(), message_id, body)
            return self._http.build_request("POST", self._url.get_secret_value(), content=body, headers=headers)

        await self._http.send(prepare, self._accept)

    def _accept(self, reply: Reply) -> None:
        if reply.status >= 300:
            advice = ": check its secret and its clock" if reply.status == 401 else ""
            raise UnavailableError(f"{self._http.what} answered {reply.status}{advice}")
