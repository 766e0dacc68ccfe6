"""Decides which alerts to send: one when a problem begins, and one when it ends.

Each is sent through every messenger in the settings. A messenger is a chat's webhook or email.
"""

import time

from more_itertools import chunked
from msgspec import Struct, field
from msgspec.structs import replace

from shopsync.app.ops.messengers import LINES_A_MESSAGE, Messenger, messengers
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log, log_failure
from shopsync.framework.health import Status
from shopsync.settings.alerts import Alerts
from shopsync.store.findings import SERVICE, Kind


class TrackedProblem(Struct):
    """A problem or alert from the status, which is tracked until people have been notified that it ended."""

    message: str
    began_at: float
    ended_at: float | None = None
    # The messengers that have reported the problem, but not yet its end.
    told: set[str] = field(default_factory=set)
    # The messengers that should have reported the problem, but failed.
    missed: set[str] = field(default_factory=set)


class TrackedProblems(Struct):
    """All tracked problems, each keyed by its subject and kind."""

    by_key: dict[str, TrackedProblem] = field(default_factory=dict)

    def update(self, status: Status) -> None:
        """Start tracking the problems and alerts that are new in the status, and mark those that left it as ended."""
        now = time.time()
        seen = {f"{one.subject} {one.kind}": one.message for one in status.concerns if one.level != "warning"}
        for problem in self.by_key.values():  # in case the clock has gone back
            problem.began_at = min(problem.began_at, now)
            problem.ended_at = problem.ended_at and min(problem.ended_at, now)
        for key, message in seen.items():
            problem = self.by_key.setdefault(key, TrackedProblem(message, now))
            problem.message, problem.ended_at = message, None
        # With the store down the status is incomplete, so a problem that it lacks may not have ended.
        if status.store == "ok":
            for key in self.by_key.keys() - seen.keys():
                problem = self.by_key[key]
                problem.ended_at = problem.ended_at or now

    async def tell_of_store_recovery(self, settings: Alerts) -> None:
        """Send a "resolved" alert for an outage of shopsync's database, if this process was tracking such an outage.

        This is needed when only this process lost its connection. The process that now sends alerts never saw the
        outage.
        """
        if problem := self.by_key.get(f"{SERVICE} {Kind.STORE}"):
            await TrackedProblems({"": replace(problem, ended_at=1)}).tell(settings)

    async def tell(self, settings: Alerts) -> list[str]:
        """Send an alert for each problem that began or ended at least `settle_seconds` ago and is not yet reported.

        Returns a message for each messenger that failed. What was not sent is tried again at the next call.
        """
        settled, failures, found = time.time() - settings.settle_seconds, [], messengers(settings)
        begun = [one for one in self.by_key.values() if not one.ended_at and one.began_at <= settled]
        ended = [one for one in self.by_key.values() if one.ended_at and one.ended_at <= settled]
        for name, send in found.items():
            try:
                await _send(name, send, "needs attention", [one for one in begun if name not in one.told])
                await _send(name, send, "came and went", [one for one in ended if name in one.missed])
                await _send(name, send, "resolved", [one for one in ended if name in one.told])
            except UnavailableError as error:
                for one in begun:
                    one.missed |= {name} - one.told
                log_failure("alert.failed", error, by=name)
                failures.append(f"alerts can't be sent: {error}")
        self.by_key = {
            key: one
            for key, one in self.by_key.items()
            if not (one.ended_at and one.ended_at <= settled) or (one.told | one.missed) & found.keys()
        }
        return failures


async def _send(name: str, send: Messenger, headline: str, problems: list[TrackedProblem]) -> None:
    """Send problems through one messenger, a few in each message, and note on each problem that it was sent."""
    for some in chunked(problems, LINES_A_MESSAGE):
        await send(headline, [one.message for one in some])
        log.info("alert.sent", by=name, headline=headline, count=len(some))
        for one in some:
            one.missed.discard(name)
            if one.ended_at:
                one.told.discard(name)
            else:
                one.told.add(name)
