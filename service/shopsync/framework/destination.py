"""The base class of the features that send the catalogue somewhere: subscribers, mirrors and marketplaces."""

from shopsync.catalogue.push import Backlog, Push
from shopsync.core.advice import Link
from shopsync.core.wording import duration, noun
from shopsync.framework.feature import NamedFeature
from shopsync.framework.health import DestinationStatus
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.job import HasWork, Job, Step
from shopsync.runs.lease import Lease
from shopsync.store.findings import SALES, Kind, destination_subject

_FIRST_RETRY_SECONDS = 5
_PATIENCE_SECONDS = 15 * 60
# A push that starts with this checkpoint sends everything again.
RESYNC = "resync"


class DestinationFeature(NamedFeature):
    """A feature that sends the catalogue's changes to one destination. `shopsync push` runs its job `push:NAME`."""

    noun = "destination"
    # Whether what it sends depends on the exchange rates, so that `shopsync push` renews those first.
    uses_rates = False

    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.subject = destination_subject(name)

    async def dry_run(self, lease: Lease, *, force: bool) -> bool:
        """Report what a push would send, which with `force` is everything. This is the dry run's only step."""
        raise NotImplementedError

    async def describe(self, collection: str, record_id: int, change_number: int) -> str | None:
        """Describe the state of the destination's copy of a record, or return None if it does not take such records."""
        raise NotImplementedError

    def push_job(self, push: Push, step: Step, has_work: HasWork) -> Job:
        """Make the job that runs a `Push` whenever it has work, and on the incremental scan's schedule."""

        async def begin_and_step(lease: Lease) -> bool:
            if lease.checkpoint == RESYNC:
                await push.begin_resync(lease.run_id)
                await lease.save(None)
            return await step(lease)

        sync = self.parts.settings.sync
        retry_seconds = min(sync.retry_seconds, _FIRST_RETRY_SECONDS)
        return Job(
            push.job_name,
            begin_and_step,
            sync.incremental_schedule,
            sync.time_zone,
            retry_seconds,
            has_work=has_work,
            title=f"Sending to {self.name}",
            takes_requests=True,
        )

    def report_backlog(self, sheet: StatusSheet, backlog: Backlog, seconds_between_calls: float = 0) -> None:
        """Add the unsent changes to the status, with a problem if the oldest has waited too long.

        The wait allowed is `alerts.max_lag_minutes`, or else 15 minutes, plus `seconds_between_calls` for a rate limit.
        """
        waiting, lag_seconds = backlog.waiting, backlog.lag_seconds
        if lag_seconds > (sheet.max_lag or _PATIENCE_SECONDS) + seconds_between_calls:
            sheet.problem(Kind.LAG, f"{self.name}: a change has waited {duration(lag_seconds)} to be sent")
        held_runs = sheet.held_runs(*self.gates)
        sheet.status.destinations[self.name] = DestinationStatus(waiting, lag_seconds, held_runs)
        if waiting or not held_runs:
            sheet.card.facts.append(f"{waiting:,} {noun(waiting, 'changes')} waiting" if waiting else "nothing waiting")
        if held_runs:
            sheet.card.facts.append("changes are held for your approval")
        if self.name in self.parts.settings.selling_channels:
            sheet.card.links.append(Link.to_details("Its sales", SALES))
        sheet.card.lag_name, sheet.card.lag_seconds = "Longest wait", lag_seconds
