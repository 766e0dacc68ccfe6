"""Puts shopsync's own names and messages into words for a shop's owner, who has the dashboard and no terminal."""

import re

from markupsafe import Markup, escape

from shopsync.runs.run import dry_run_name

_JOBS = {
    "incremental": "Reading the shop's latest changes",
    "reconcile": "Checking the whole shop",
    "upkeep": "Refreshing a site's caches and counts",
    "retention": "Clearing out old history",
    "rates": "Fetching exchange rates",
    "booking": "Taking sales off the shop's stock",
    "images": "Taking images from folders",
    "preview": "Dry run of a file",
    "former-offers": "Dropping the offers of former suppliers",
    "undo": "An undo",
}
_NAMED_JOBS = {
    "push": "Sending to {}",
    "import": "Importing {}",
    "export": "Exporting {}",
    "upload": "Uploading {}",
    "prices": "Updating the prices of {}",
    "offers": "Dropping stale offers of {}",
}
_CAUSES = {
    "schedule": "on schedule",
    "retry": "after a failure",
    "change": "after a change",
    "command": "on the server",
    "dashboard": "on the dashboard",
    "api": "by another program",
    "approval": "by an approval",
    "upstream": "by the shopsync that this one follows",
    "gate": "to check a large change",
    "clearing": "after the queue was cleared",
    "binlog": "after a change in the shop's database",
    "reconcile": "after a check of the whole shop",
    "webhook": "after a notice from the shop",
}
# What does a command's work on the dashboard.
_CONTROLS = {
    "resume": "“Resume” on the overview",
    "resync": "“Force resync” on the overview",
    "status": "the overview",
    "set-aside": "the page “Set aside”",
    "record": "the page “Look up”",
    "files": "its upload page",
}
_HAS_A_CONTROL = re.compile(rf"`shopsync ({'|'.join(_CONTROLS)})\b[^`]*`")
_OPTIONAL_COMMAND = re.compile(r", or by `shopsync [^`]*`")
# This is a clause with a command in it, from the punctuation before it to the end of its sentence.
_COMMAND_CLAUSE = re.compile(r"(?:[:;.,] |^)(?:(?![:;.,] )[^`]){0,80}`shopsync [^`]*`(?:(?!\. )[^;])*")
_RUN = re.compile(r"\brun ([0-9]{1,18})\b")


def job_title(job: str) -> str:
    """Says what a job does: "push:blog" is "Sending to blog"."""
    if (real := job.removesuffix(dry_run_name(""))) != job:
        return f"{job_title(real)} (dry run)"
    kind, _, name = job.partition(":")
    return _NAMED_JOBS[kind].format(name) if name and kind in _NAMED_JOBS else _JOBS.get(job, job)


def cause(started_by: str) -> str:
    """Says what started a run or a read, such as "on schedule"."""
    return _CAUSES.get(started_by, f"by {started_by}")


def without_commands(message: str) -> str:
    """Rewords advice to run a command: it names the page or button that does the same, or else whom to ask."""
    if "`shopsync " not in message:
        return message
    message = _HAS_A_CONTROL.sub(lambda found: _CONTROLS[found[1]], _OPTIONAL_COMMAND.sub("", message))
    rest = _COMMAND_CLAUSE.sub("", message)
    return message if rest == message else f"{rest.rstrip('.')}. Ask whoever runs shopsync to see to it.".lstrip(". ")


def with_run_links(message: str) -> Markup:
    """Makes a link of each "run 12" in a message."""
    return Markup(_RUN.sub(r'<a href="/admin/runs/\1">run \1</a>', str(escape(without_commands(message)))))
