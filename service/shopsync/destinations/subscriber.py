"""A remote site that is told which IDs changed, by Standard Webhooks, and then reads them from the feed."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime

import httpx
import msgspec
from standardwebhooks import Webhook

from shopsync.destinations.push import Change
from shopsync.errors import UnavailableError
from shopsync.outbound import HttpClient, Reply
from shopsync.settings import Subscriber
from shopsync.settings.values import standard_webhooks_key


def signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(standard_webhooks_key(secret)).sign(message_id, now, body),
    }


class SubscriberDestination:
    def __init__(self, name: str, settings: Subscriber) -> None:
        self._settings = settings
        self._http = HttpClient(f"the subscriber {name}", settings.url.get_secret_value(), connections=1)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def deliver(self, collection: str, changes: Sequence[Change], mark: str) -> None:
        body = msgspec.json.encode({"collection": collection, "ids": [change.id for change in changes]})
        # The same for a retry and for nothing else, since a receiver may drop an ID that it has seen.
        message_id = "msg_" + hashlib.sha256(msgspec.json.encode([mark, collection, changes])).hexdigest()[:32]

        def prepare() -> httpx.Request:
            headers = signed_headers(self._settings.secret.get_secret_value(), message_id, body)
            return self._http.build_request(
                "POST", self._settings.url.get_secret_value(), content=body, headers=headers
            )

        await self._http.send(prepare, self._accept)

    def _accept(self, reply: Reply) -> None:
        if reply.status >= 300:
            advice = ": check its secret and its clock" if reply.status == 401 else ""
            raise UnavailableError(f"{self._http.what} answered {reply.status}{advice}")
