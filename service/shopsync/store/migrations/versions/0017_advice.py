"""Adds `findings.advice`, which says what a person can do about a finding."""

from sqlalchemy import JSON, Column

from shopsync.store.migrations.steps import add_column

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    add_column("findings", Column("advice", JSON))
