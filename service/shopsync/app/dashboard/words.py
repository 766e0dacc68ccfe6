"""Puts shopsync's own names into words for a shop's owner, by the titles that the features give their jobs."""

import re

from markupsafe import Markup

from shopsync.app.dashboard.differences import LABELS
from shopsync.framework.feature import Features
from shopsync.runs.run import Trigger, dry_run_name
from shopsync.sources.hinted import PATCH

_CAUSES: dict[str, str] = {
    Trigger.SCHEDULE: "on schedule",
    Trigger.RETRY: "after a failure",
    Trigger.CHANGE: "after a change",
    Trigger.COMMAND: "on the server",
    Trigger.DASHBOARD: "on the dashboard",
    Trigger.API: "by another program",
    Trigger.APPROVAL: "by an approval",
    Trigger.UPSTREAM: "by the shopsync that this one follows",
    Trigger.GATE: "to check a large change",
    Trigger.CLEARING: "after the queue was cleared",
    Trigger.BINLOG: "after a change in the shop's database",
    Trigger.RECONCILE: "after a check of the whole shop",
    Trigger.WEBHOOK: "after a notice from the shop",
    PATCH: "after shopsync had changed it",
}
# These are the pieces of a message: text in quotes, which is from a file and stays as it is; a run; and any word.
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|\brun (?P<run>[0-9]{1,18})\b|(?P<word>\w[\w-]*(?::[\w-]+)*)|.', re.DOTALL)


def cause(started_by: str) -> str:
    """Says what started a run or a read, such as "on schedule"."""
    return _CAUSES.get(started_by, f"by {started_by}")


class Words:
    """Words jobs and messages for the features that are set up now."""

    def __init__(self, features: Features) -> None:
        self._titles = {job: title for feature in features for job, title in feature.run_titles.items()}

    def title(self, job: str) -> str:
        """Says what a job does: "push:blog" is "Sending to blog"."""
        if (real := job.removesuffix(dry_run_name(""))) != job:
            return f"{self.title(real)} (dry run)"
        return self._titles.get(job) or f"{job.rpartition(':')[2]} (no longer set up)"

    def plain(self, message: str) -> Markup:
        """Returns a message with titles for jobs' names, labels for fields' keys, and a link for each "run 12"."""
        return Markup().join(map(self._plain_piece, _PIECE.finditer(message)))

    def _plain_piece(self, piece: re.Match[str]) -> str:
        if piece["run"]:
            return Markup('<a href="/admin/runs/{0}">run {0}</a>').format(piece["run"])
        # A name such as "images" is also a common word, and so means the job only at the start of a message.
        if piece["word"] in self._titles and (":" in piece[0] or piece.start() == 0):
            return f"“{self._titles[piece[0]]}”"
        return LABELS.get(piece[0], piece[0])
