"""Asks the shop for the slugs and SKUs of the records that it hides, which the catalogue does not keep."""

import asyncio
import time
from collections.abc import Sequence

from more_itertools import chunked

from shopsync.sources.source import PostNames, Source

# A shop that is slow, or does not answer, must not hold up a push for longer than this.
_TIMEOUT_SECONDS = 30
_KEPT_SECONDS = 86400
_ASKED_AT_ONCE = 100
_NO_NAMES = PostNames("", "")


class HiddenNames:
    """Remembers the shop's answers for a day, since every scheduled push needs them, and there may be thousands."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_id: dict[int, PostNames] = {}
        self._expires_at = 0.0

    async def of(self, collection: str, ids: Sequence[int]) -> list[PostNames]:
        """Returns these records' names. If it raises TimeoutError, the next call goes on from where this one got to."""
        if time.monotonic() >= self._expires_at:
            self._by_id, self._expires_at = {}, time.monotonic() + _KEPT_SECONDS
        known = self._by_id
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            for some in chunked([id_ for id_ in ids if id_ not in known], _ASKED_AT_ONCE):
                known |= dict.fromkeys(some, _NO_NAMES) | await self._source.names(collection, some)
        return [known[id_] for id_ in ids]
