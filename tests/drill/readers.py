"""A plain client of the feed, as docs/feed.md describes one."""

import asyncio

import httpx

from tests.drill.tables import POST_TYPES
from tests.support.client import Follower


class Reader:
    """It keeps its cursors from the drill's start to its end."""

    def __init__(self, name, client):
        self.name = name
        self._client = client
        self._followers = [Follower(client, collection, limit=40) for collection in POST_TYPES]
        self.unseen_items, self.refusals = [], []

    @property
    def records(self):
        return {record_id: data for follower in self._followers for record_id, data in follower.records.items()}

    async def keep_following(self):
        await asyncio.gather(*map(self._follow, self._followers))

    async def _follow(self, follower):
        while True:
            try:
                self.unseen_items += (await follower.page(wait=2))["items"]
            except httpx.HTTPStatusError as error:
                if error.response.status_code != 503:
                    self.refusals.append(f"{self.name} was answered {error.response.text}")
                await asyncio.sleep(0.2)
            except httpx.TransportError:
                await asyncio.sleep(0.2)

    async def list_afresh(self):
        """Every item, as a new client gets them, with the name of its collection."""
        listings = {collection: await Follower(self._client, collection).poll() for collection in POST_TYPES}
        return [item | {"collection": collection} for collection, items in listings.items() for item in items]
