"""The catalogue, hints and runs."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, String, Text, inspect

from shopsync.store.dialect import TABLE_OPTIONS, LongBytes, SerialId

revision = "0001"
down_revision = None


def _table(name: str, *columns: Column[Any], **options: Any) -> None:
    # MariaDB commits each statement, so a start that was killed here has made some of the tables.
    op.create_table(name, *columns, if_not_exists=True, **options, **TABLE_OPTIONS)


def _index(table: str, name: str, *columns: str) -> None:
    if not inspect(op.get_bind()).has_index(table, name):
        op.create_index(name, table, list(columns))


def upgrade() -> None:
    _table(
        "collections",
        Column("name", String(64), primary_key=True),
        Column("last_change", BigInteger, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("history", BigInteger, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("verified_at", Double),
        Column("allow_list", String(32)),
        Column("last_hint_at", Double),
    )
    _table(
        "histories",
        Column("collection", String(64), primary_key=True),
        Column("first_change", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
    )
    _table(
        "entries",
        Column("collection", String(64), primary_key=True),
        Column("change_number", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
        Column("changed_at", Double, nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("is_removal", Boolean, nullable=False),
        Column("item", LongBytes, nullable=False),
    )
    _table(
        "records",
        Column("collection", String(64), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
        Column("state", String(16), nullable=False),
        Column("reason", String(255)),
        Column("fingerprint", String(32)),
        Column("change_number", BigInteger),
        Column("checksum", BigInteger),
        Column("depends_on", LongBytes),
        Column("expires_at", Double),
        Column("read_at", Double, nullable=False),
        Column("read_by", String(32), nullable=False),
    )
    _index("records", "records_by_state", "collection", "state")
    _index("records", "records_by_expiry", "collection", "expires_at")
    _table(
        "checks",
        Column("collection", String(64), primary_key=True),
        Column("first_id", BigInteger, primary_key=True, autoincrement=False),
        Column("last_id", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
    )
    _table(
        "parts",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("record_id", BigInteger, nullable=False),
    )
    _table(
        "hints",
        Column("id", SerialId, primary_key=True),
        Column("collection", String(64), nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("received_at", Double, nullable=False),
        Column("due_at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    _index("hints", "hints_by_due", "due_at")
    _table(
        "findings",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("is_problem", Boolean, nullable=False),
        Column("message", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
    )
    _table(
        "jobs",
        Column("name", String(64), primary_key=True),
        Column("signature", String(32), nullable=False),
        Column("due_at", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("fence", BigInteger, nullable=False),
    )
    _table(
        "runs",
        Column("id", SerialId, primary_key=True),
        Column("job", String(64), nullable=False),
        Column("state", String(16), nullable=False),
        Column("started_by", String(16), nullable=False),
        Column("place", JSON),
        Column("progress", JSON, nullable=False),
        Column("message", Text),
        Column("fence", BigInteger),
        Column("lease_until", Double),
        Column("created_at", Double, nullable=False),
        Column("started_at", Double),
        Column("finished_at", Double),
        sqlite_autoincrement=True,
    )
    _index("runs", "runs_by_job", "job", "state")
    _table(
        "holds",
        Column("subject", String(128), primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("found_by", JSON, nullable=False),
        Column("ids", JSON, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("reason", Text, nullable=False),
    )
    _table(
        "removals",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("removed", BigInteger, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("removed_at", Double, nullable=False),
    )
    _index("removals", "removals_by_subject", "subject", "removed_at")
    _table(
        "workers",
        Column("name", String(128), primary_key=True),
        Column("seen_at", Double, nullable=False),
    )
    _table(
        "places",
        Column("name", String(191), primary_key=True),
        Column("place", Text, nullable=False),
    )
    _table(
        "deliveries",
        Column("destination", String(64), primary_key=True),
        Column("collection", String(64), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("change_number", BigInteger, nullable=False),
    )
