"""Adds `import_receipts`, by which an import skips the rows that would change nothing."""

from sqlalchemy import Column, Integer, String

from shopsync.store.dialect import LongBytes
from shopsync.store.migrations.steps import add_table

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    add_table(
        "import_receipts",
        Column("import_name", String(64), primary_key=True),
        Column("part", Integer, primary_key=True, autoincrement=False),
        Column("data", LongBytes, nullable=False),
    )
