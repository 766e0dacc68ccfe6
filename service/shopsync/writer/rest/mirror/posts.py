"""Reads a mirror's posts other than products through WordPress's API, and finds those that have changed."""

from collections.abc import Collection

from msgspec import Struct

from shopsync.wordpress.rest.api import Json, ShopApi, gmt
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.writer.rest import listing
from shopsync.writer.rest.mirror.rows import POST_FIELDS

_EVERY_STATUS = {"status": "any,trash"}


class Survey(Struct):
    """What a look at one post type has found."""

    # These posts are new, changed or gone.
    outdated: set[int]
    # This is when the look began, by the site's clock.
    began_at: float


class PostRoute:
    """The route of one post type."""

    def __init__(self, api: ShopApi, route: str) -> None:
        self._api = api
        self.route = route

    async def read(self, ids: Collection[int]) -> list[Json]:
        return list((await by_ids(self._api, self.route, ids, POST_FIELDS, **_EVERY_STATUS)).values())

    async def survey(self, known: dict[int, str], since: float | None) -> Survey:
        """Compares the site with the `known` posts, which are given as modified times by ID.

        It asks only for what was modified since that moment, unless the number of posts or the newest shows more. A new
        post's modified time is its date, which may be old. With `since` None, every post counts as outdated.
        """
        newest = await self._api.list(self.route, per_page=1, orderby="id", order="desc", _fields="id", **_EVERY_STATUS)
        has_the_same_ids = newest.total == len(known) and all(one["id"] in known for one in newest.body)
        query = {"modified_after": f"{gmt(since)}Z"} if since and has_the_same_ids else {}
        listed = await listing.everything(self._api, self.route, ("id", "modified_gmt"), **_EVERY_STATUS | query)
        times = {one["id"]: one["modified_gmt"] for one in listed}
        outdated = {post_id for post_id, time in times.items() if since is None or known.get(post_id) != time}
        return Survey(outdated if query else outdated | (known.keys() - times.keys()), newest.served_at)
