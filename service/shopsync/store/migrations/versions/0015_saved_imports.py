"""Adds `saved_imports` and `import_setups`, for the imports that are set up on the dashboard."""

from sqlalchemy import Column, Double, String

from shopsync.store.dialect import LongBytes
from shopsync.store.migrations.steps import add_table

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    add_table(
        "saved_imports",
        Column("name", String(64), primary_key=True),
        Column("version", String(32), nullable=False),
        Column("settings", LongBytes, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    add_table(
        "import_setups",
        Column("id", String(32), primary_key=True),
        Column("state", LongBytes, nullable=False),
        Column("changed_at", Double, nullable=False),
    )
