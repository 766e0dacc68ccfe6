"""Builds the subscribers and mirrors that the settings name, and their jobs."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from shopsync.app.runtime.moves import MoveGuard
from shopsync.catalogue.push import Push
from shopsync.runs.job import Job
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.sources.source import Source
from shopsync.store.store import Store

if TYPE_CHECKING:
    from shopsync.features.mirrors.mirror import MirrorDestination

_FIRST_PUSH_RETRY_SECONDS = 5


class Destinations:
    """The subscribers and mirrors, each with the push that sends it changes.

    Each kind's code is imported only when used, so that other commands start quickly.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        source: Source,
        moves: MoveGuard,
        scan_source: Callable[[], Coroutine[Any, Any, None]],
    ) -> None:
        self._settings = settings
        self._moves = moves
        self._scan_source = scan_source
        self.pushes: dict[str, Push] = {}
        self.mirrors: dict[str, MirrorDestination] = {}
        self.jobs: list[Job] = []
        if settings.subscribers:
            self._add_subscribers(store)
        if settings.mirrors:
            self._add_mirrors(store, source)

    async def aclose(self) -> None:
        for push in self.pushes.values():
            await push.destination.aclose()

    def dry_run_step(self, name: str, *, force: bool) -> Callable[[Lease], Awaitable[bool]]:
        """Return the step for a dry run of the push to this destination."""
        mirror = self.mirrors.get(name)
        return partial(mirror.dry_run_push if mirror else self.pushes[name].dry_run, force=force)

    async def forget(self, name: str, *, takes_over: bool) -> None:
        """Forget what a destination has been sent, so that its next push sends everything again.

        With `takes_over`, a mirror's site that another shop has been writing to becomes this shop's.
        """
        mirror = self.mirrors.get(name)
        if mirror and takes_over:
            await self._moves.take_over(name)
        await (mirror.forget(takes_over=takes_over) if mirror else self.pushes[name].forget())

    def _add_subscribers(self, store: Store) -> None:
        from shopsync.features.subscribers.subscriber import SubscriberDestination

        for name, subscriber in self._settings.subscribers.items():
            destination = SubscriberDestination(name, subscriber)
            push = Push(self._settings, store, name, subscriber, destination, self._settings.sync.pages_per_step)
            self._add_push(push, push.step, push.has_work)

    def _add_mirrors(self, store: Store, source: Source) -> None:
        from shopsync.features.mirrors.mirror import MirrorDestination

        sync = self._settings.sync
        for name in self._settings.mirrors:
            mirror = self.mirrors[name] = MirrorDestination(self._settings, store, name, source, self._scan_source)
            self._add_push(mirror.push, mirror.push_step, mirror.has_work)
            step = self._moves.guard_step(mirror.reconcile_step, name)
            self.jobs.append(
                Job(mirror.reconcile_job, step, sync.reconcile_schedule, sync.time_zone, sync.retry_seconds)
            )

    def _add_push(
        self, push: Push, step: Callable[[Lease], Awaitable[bool]], has_work: Callable[[], Awaitable[bool]]
    ) -> None:
        sync = self._settings.sync
        self.pushes[push.name] = push
        step = self._moves.guard_step(step, push.name if push.name in self.mirrors else None)
        retry_seconds = min(sync.retry_seconds, _FIRST_PUSH_RETRY_SECONDS)
        self.jobs.append(
            Job(push.job_name, step, sync.incremental_schedule, sync.time_zone, retry_seconds, has_work=has_work)
        )
