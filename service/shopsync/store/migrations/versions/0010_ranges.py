"""Adds `runs.range_readers`, so that several workers can each read a range of IDs in one scan."""

from sqlalchemy import JSON, Column

from shopsync.store.migrations.steps import add_column

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    add_column("runs", Column("range_readers", JSON))
