"""The object through which a feature writes its part of the status.

A concern is one message in the status: a problem, an alert or a warning. A card is a feature's box on the dashboard.
"""

import time
from collections.abc import Mapping
from enum import StrEnum

from shopsync.core.advice import Advice
from shopsync.framework.health import Card, HeldRun, Status
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.holds import Hold
from shopsync.runs.job import Job
from shopsync.settings import Settings
from shopsync.store.findings import Concern, Level

_MISSED_RUNS_ALLOWED = 2
_LISTED_IDS = 100


class StatusSheet:
    """Collects one feature's concerns. The feature may also fill in the attributes `card` and `status` directly.

    A concern is identified by its `kind` and `detail`, which must stay the same while its cause lasts, even if its
    message changes. People are notified once when a problem or alert begins, and once when it ends.
    """

    def __init__(self, settings: Settings, status: Status, holds: Mapping[str, Hold], subject: str, card: Card) -> None:
        self.status = status
        self.card = card
        self.now = time.time()
        # The setting `alerts.max_lag_minutes`, in seconds. It is 0 if that is not set.
        self.max_lag = (settings.alerts.max_lag_minutes or 0) * 60
        self._holds = holds
        self._subject = subject

    def problem(
        self, kind: StrEnum, message: str, detail: str = "", run_id: int | None = None, advice: Advice | None = None
    ) -> None:
        """Add a concern that makes the status unhealthy, and that people are notified of."""
        self._note("problem", kind, message, detail, run_id, advice)

    def alert(
        self, kind: StrEnum, message: str, detail: str = "", run_id: int | None = None, advice: Advice | None = None
    ) -> None:
        """Add a concern that people are notified of, though the status stays healthy."""
        self._note("alert", kind, message, detail, run_id, advice)

    def warning(self, kind: StrEnum, message: str, detail: str = "", advice: Advice | None = None) -> None:
        """Add a concern that is listed in the status, but notifies no one and leaves the status healthy."""
        self._note("warning", kind, message, detail, None, advice)

    def _note(
        self, level: Level, kind: StrEnum, message: str, detail: str, run_id: int | None, advice: Advice | None
    ) -> None:
        self.status.note(Concern.of(self._subject, kind, level, message, detail, run_id, advice))

    def held_runs(self, *gates: Gate) -> list[HeldRun]:
        """Return the runs whose changes these gates (checks on bulk changes) are keeping back for approval."""
        holds = filter(None, (self._holds.get(gate.name) for gate in gates))
        return [HeldRun(hold.run_id, hold.reason, len(hold.items), hold.ids[:_LISTED_IDS]) for hold in holds]

    def is_late(self, job: Job, done_at: float) -> bool:
        """Say whether a job that last did its work at `done_at` is overdue.

        It is overdue after `max_lag_minutes` if that is set, and otherwise once its third scheduled time has passed. An
        hourly job that was done at 10:00 may miss 11:00 and 12:00, and is late after 13:00.
        """
        late_at = done_at
        for _ in range(_MISSED_RUNS_ALLOWED + 1):
            late_at = job.next_due(late_at)
        return self.now > (done_at + self.max_lag if self.max_lag else late_at)
