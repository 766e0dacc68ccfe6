"""Plugs a subscriber's job, status and commands into the application."""

from collections.abc import Iterable, Iterator
from functools import partial

from shopsync.catalogue.push import Push
from shopsync.framework.destination import RESYNC, DestinationFeature
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import RESYNC_QUESTION, RunRequest, Wording
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.lease import Lease
from shopsync.settings import Settings


class SubscriberFeature(DestinationFeature):
    """One `[subscribers.NAME]`: a remote site that is told which records have changed."""

    caption = "Subscriber"
    wording = Wording(resync=RESYNC_QUESTION)

    def __init__(self, parts: Parts, name: str) -> None:
        from shopsync.features.subscribers.subscriber import SubscriberDestination

        super().__init__(parts, name)
        settings, own = parts.settings, parts.settings.subscribers[name]
        destination = SubscriberDestination(name, own)
        self._push = push = Push(settings, parts.store, name, own, destination, settings.sync.pages_per_step)
        self.jobs = [parts.moves.guard(self.push_job(push, push.step, push.has_work))]

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        return settings.subscribers

    @classmethod
    def checks(cls, settings: Settings) -> Iterator[Check]:
        from shopsync.framework.doctor.reach import check_reach

        for name, subscriber in settings.subscribers.items():
            table, url = f"subscribers.{name}", subscriber.url.get_secret_value()
            remark = "no notice was sent, so its secret is untried"
            yield Check(table, partial(check_reach, key=f"{table}.url", url=url, remark=remark))

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        return await self._push.dry_run(lease, force=force)

    async def describe(self, collection: str, record_id: int, change_number: int) -> str:
        return await self._push.describe(collection, record_id, change_number)

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        await self.parts.runs.cancel_active(job)
        return RunRequest(job, RESYNC)

    async def inspect(self, sheet: StatusSheet) -> None:
        self.report_backlog(sheet, await self._push.backlog())

    async def aclose(self) -> None:
        await self._push.destination.aclose()
