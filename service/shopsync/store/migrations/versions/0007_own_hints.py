"""Tells shopsync's own hints from the shop's."""

from sqlalchemy import Boolean, Column

from shopsync.store.migrations.steps import add_column

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_column("hints", Column("is_own", Boolean))
