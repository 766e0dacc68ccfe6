"""Adds columns for what used to be parsed from messages: a finding's kind and level, and a held run's outcome.

Each queued announcement of written products also gains a field for the job's name, which is left empty.
"""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, String, column, inspect, select, table

from shopsync.store.migrations.steps import add_column

revision = "0012"
down_revision = "0011"

_WRITTEN_AS = "approved, and written as run "


def upgrade() -> None:
    add_column("findings", Column("topic", String(128)))
    add_column("findings", Column("kind", String(191)))
    add_column("findings", Column("level", String(8)))
    if any(one["name"] == "is_problem" for one in inspect(op.get_bind()).get_columns("findings")):
        _type_findings()
        with op.batch_alter_table("findings") as findings:  # an older SQLite can't drop a column by itself
            findings.drop_column("is_problem")
    add_column("runs", Column("rejected_gates", JSON))
    add_column("runs", Column("written_by", BigInteger))
    runs = table("runs", *map(column, ("id", "state", "message", "place", "rejected_gates", "written_by")))
    is_rejected = runs.c.state == "cancelled", runs.c.message.startswith("rejected: "), runs.c.rejected_gates.is_(None)
    op.execute(runs.update().where(*is_rejected).values(rejected_gates=runs.c.place))
    approved = select(runs.c.id, runs.c.message).where(runs.c.message.startswith(_WRITTEN_AS))
    for run_id, message in op.get_bind().execute(approved).all():
        op.execute(runs.update().where(runs.c.id == run_id).values(written_by=int(message.removeprefix(_WRITTEN_AS))))
    work = table("due_work", column("id"), column("queue"), column("kind"), column("details", JSON))
    announcements = select(work).where(work.c.queue.startswith("follow-ups:"), work.c.kind == "announce")
    for old in op.get_bind().execute(announcements).all():
        if isinstance(old.details, list):
            op.execute(work.update().where(work.c.id == old.id).values(details={"job": "", "ids": old.details}))


def _type_findings() -> None:
    """Fills in each old finding's topic, subject, kind and level. Its `subject` column had what is now the topic."""
    findings = table("findings", *map(column, ("id", "topic", "subject", "kind", "level", "is_problem", "message")))
    for old in op.get_bind().execute(select(findings).where(findings.c.topic.is_(None))).all():
        kind, name = (*old.subject.split(":"), "")[:2]
        subject = {"import": f"import:{name}", "reprice": "reprice"}.get(kind, "service")
        if kind in ("push", "mirror") or (kind == "purge" and name != "the shop"):
            subject = f"destination:{name}"
        elif kind in ("source", "follow", "webhook"):
            subject = "source"
        level = "problem" if old.is_problem else "warning"
        if kind == "source" and " webhook is " in old.message:
            kind, level = f"webhook:{old.message.split()[2]}", "problem" if old.is_problem else "alert"
        values = {"topic": old.subject, "subject": subject, "kind": kind, "level": level}
        op.execute(findings.update().where(findings.c.id == old.id).values(values))
