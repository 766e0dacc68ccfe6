"""Migration steps that are safe to repeat. MariaDB commits each statement, so a kill leaves a migration half done."""

from typing import Any

from alembic import op
from sqlalchemy import Column, inspect

from shopsync.store.dialect import TABLE_OPTIONS


def add_table(name: str, *columns: Column[Any], **options: Any) -> None:
    op.create_table(name, *columns, if_not_exists=True, **options, **TABLE_OPTIONS)


def add_index(table: str, name: str, *columns: str) -> None:
    if not inspect(op.get_bind()).has_index(table, name):
        op.create_index(name, table, list(columns))


def add_column(table: str, column: Column[Any]) -> None:
    if column.name not in {one["name"] for one in inspect(op.get_bind()).get_columns(table)}:
        op.add_column(table, column)
