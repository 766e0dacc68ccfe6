"""Adds `export_blocks`, which holds the files of exports."""

from sqlalchemy import BigInteger, Column, Double, Integer, String

from shopsync.store.dialect import LongBytes
from shopsync.store.migrations.steps import add_table

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    add_table(
        "export_blocks",
        Column("export_name", String(64), primary_key=True),
        Column("number", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, primary_key=True, autoincrement=False),
        Column("replaced_in", BigInteger),
        Column("replaced_at", Double),
        Column("included", Integer, nullable=False),
        Column("left_out", Integer, nullable=False),
        Column("remarks", Integer, nullable=False),
        Column("held", Integer, nullable=False),
        Column("width", Integer, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("checksum", BigInteger, nullable=False),
        Column("summaries", LongBytes, nullable=False),
        Column("data", LongBytes, nullable=False),
    )
