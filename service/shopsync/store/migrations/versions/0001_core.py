"""The catalogue, hints and runs."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, String, Text

from shopsync.store.dialect import LongBytes, SerialId
from shopsync.store.migrations.steps import add_index, add_table

revision = "0001"
down_revision = None


def upgrade() -> None:
    add_table(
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
    add_table(
        "histories",
        Column("collection", String(64), primary_key=True),
        Column("first_change", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
    )
    add_table(
        "entries",
        Column("collection", String(64), primary_key=True),
        Column("change_number", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
        Column("changed_at", Double, nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("is_removal", Boolean, nullable=False),
        Column("item", LongBytes, nullable=False),
    )
    add_table(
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
    add_index("records", "records_by_state", "collection", "state")
    add_index("records", "records_by_expiry", "collection", "expires_at")
    add_table(
        "checks",
        Column("collection", String(64), primary_key=True),
        Column("first_id", BigInteger, primary_key=True, autoincrement=False),
        Column("last_id", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
    )
    add_table(
        "parts",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("record_id", BigInteger, nullable=False),
    )
    add_table(
        "hints",
        Column("id", SerialId, primary_key=True),
        Column("collection", String(64), nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("received_at", Double, nullable=False),
        Column("due_at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("hints", "hints_by_due", "due_at")
    add_table(
        "findings",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("is_problem", Boolean, nullable=False),
        Column("message", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
    )
    add_table(
        "jobs",
        Column("name", String(64), primary_key=True),
        Column("signature", String(32), nullable=False),
        Column("due_at", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("fence", BigInteger, nullable=False),
    )
    add_table(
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
    add_index("runs", "runs_by_job", "job", "state")
    add_table(
        "holds",
        Column("subject", String(128), primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("found_by", JSON, nullable=False),
        Column("ids", JSON, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("reason", Text, nullable=False),
    )
    add_table(
        "removals",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("removed", BigInteger, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("removed_at", Double, nullable=False),
    )
    add_index("removals", "removals_by_subject", "subject", "removed_at")
    add_table(
        "workers",
        Column("name", String(128), primary_key=True),
        Column("seen_at", Double, nullable=False),
    )
    add_table(
        "places",
        Column("name", String(191), primary_key=True),
        Column("place", Text, nullable=False),
    )
    add_table(
        "deliveries",
        Column("destination", String(64), primary_key=True),
        Column("collection", String(64), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("change_number", BigInteger, nullable=False),
    )
