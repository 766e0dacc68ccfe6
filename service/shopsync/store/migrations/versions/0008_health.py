"""Adds counts of how often each kind of work has killed a process, and tables for worker faults and disk checks."""

from sqlalchemy import JSON, Column, Double, Integer, String, Text

from shopsync.store.dialect import LongBytes
from shopsync.store.migrations.steps import add_column, add_table

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    add_column("jobs", Column("deaths", JSON))
    add_column("hints", Column("attempts", Integer))
    add_table(
        "worker_faults",
        Column("worker", String(128), primary_key=True),
        Column("kind", String(128), primary_key=True),
        Column("message", Text, nullable=False),
    )
    add_table(
        "deaths",
        Column("piece", String(128), primary_key=True),
        Column("description", Text, nullable=False),
        Column("times", Integer, nullable=False),
        Column("retry_at", Double, nullable=False),
    )
    add_table(
        "room_trial",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("filler", LongBytes, nullable=False),
    )
