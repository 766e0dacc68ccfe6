"""The writer's journal and chores, and what mirrors wait for."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, String, Text

from shopsync.store.dialect import LongBytes, SerialId
from shopsync.store.migrations.steps import add_index, add_table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    add_table(
        "journal",
        Column("id", SerialId, primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("site", String(64), nullable=False),
        Column("site_address", String(32), nullable=False),
        Column("is_written", Boolean, nullable=False),
        Column("noted_at", Double, nullable=False),
        Column("revisions", LongBytes, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("journal", "journal_by_run", "run_id", "id")
    add_index("journal", "journal_by_age", "noted_at")
    add_table(
        "chores",
        Column("id", SerialId, primary_key=True),
        Column("site", String(64), nullable=False),
        Column("kind", String(16), nullable=False),
        Column("due_at", Double, nullable=False),
        Column("work", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("chores", "chores_by_due", "site", "due_at")
    add_table(
        "revisits",
        Column("id", SerialId, primary_key=True),
        Column("destination", String(64), nullable=False),
        Column("collection", String(64), nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("awaited_id", BigInteger),
        Column("due_at", Double),
        Column("reason", Text),
        Column("post_id", BigInteger),
        sqlite_autoincrement=True,
    )
    add_index("revisits", "revisits_by_record", "destination", "collection", "record_id")
    add_index("revisits", "revisits_by_awaited", "destination", "awaited_id")
    add_index("revisits", "revisits_by_due", "destination", "due_at")
    add_table(
        "downloads",
        Column("destination", String(64), primary_key=True),
        Column("image_id", BigInteger, primary_key=True, autoincrement=False),
        Column("url", Text, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("reason", Text),
    )
    add_index("downloads", "downloads_by_due", "destination", "due_at")
