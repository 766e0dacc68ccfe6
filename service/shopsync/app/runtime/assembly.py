"""Builds a process's features from the settings file and the saved imports, and closes them once they are replaced."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from shopsync.core.logs import log_failure
from shopsync.framework.parts import Parts

_REST_SECONDS, _POLL_SECONDS = 5, 0.05


class Assembly:
    """The features and jobs that were built from one state of the settings.

    A process builds a new assembly whenever a saved import changes. Work that is under way, such as a request, may go
    on with the old one, which is closed when its last user has finished.
    """

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        parts.features.build(parts)
        self.jobs = {job.name: job for feature in parts.features for job in feature.jobs}
        self.is_replaced = asyncio.Event()
        self._users = 0
        # The IDs of the runs that a worker has between two saves of their progress.
        self.busy_runs: set[int] = set()

    @property
    def versions(self) -> Mapping[str, str]:
        """The version of each saved import that this was built from, by name."""
        return {name: saved.version for name, saved in self.parts.saved_imports.items()}

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator["Assembly"]:
        """Keep the features' connections open during the block."""
        self._users += 1
        try:
            yield self
        finally:
            self._users -= 1
            await self._close_if_unused()

    async def until_replaced_and_at_rest(self) -> None:
        """Wait until this assembly is replaced, and then a few seconds at most for its runs to save their progress."""
        await self.is_replaced.wait()
        deadline = time.monotonic() + _REST_SECONDS
        while self.busy_runs and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)

    async def retire(self) -> None:
        """Tell the users that this assembly is replaced, and close it as soon as it has none."""
        self.is_replaced.set()
        await self._close_if_unused()

    async def _close_if_unused(self) -> None:
        if self._users or not self.is_replaced.is_set():
            return
        try:
            await self.parts.aclose()
        except Exception as error:  # the last user's own work has gone well
            log_failure("features.not_closed", error)
