"""Replaces five tables of queued tasks with one, `due_work`. All their rows carry over."""

from contextlib import suppress
from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Integer,
    String,
    Text,
    case,
    column,
    func,
    inspect,
    literal,
    select,
    table,
)
from sqlalchemy.exc import OperationalError

from shopsync.store.dialect import SerialId
from shopsync.store.migrations.steps import add_index, add_table

revision = "0011"
down_revision = "0010"

_DEFAULTS: dict[str, Any] = {"kind": literal(""), "due_at": 0, "item": 0, "attempts": 0, "added_at": 0}
# For each old table, this has the new columns as expressions of its own.
_MOVES: dict[str, dict[str, Any]] = {
    "hints": {
        "queue": literal("hints"),
        "kind": column("collection"),
        "details": case((column("is_own") == 1, "true")),
        "due_at": column("due_at"),
        "item": column("record_id"),
        "attempts": func.coalesce(column("attempts"), 0),
        "added_at": column("received_at"),
    },
    "chores": {
        "queue": case((column("kind") == "late call", "late-calls:"), else_="follow-ups:").concat(column("site")),
        "kind": column("kind"),
        "details": column("work"),
        "due_at": column("due_at"),
    },
    "downloads": {
        "queue": literal("downloads:").concat(column("destination")),
        "details": func.json_quote(column("url")),
        "due_at": column("due_at"),
        "item": column("image_id"),
        "attempts": column("failures"),
        "reason": column("reason"),
    },
    "saved_products": {"queue": literal("saved-products"), "item": column("post_id")},
    "deaths": {
        "queue": literal("risky-pieces"),
        "kind": column("piece"),
        "details": func.json_quote(column("description")),
        "due_at": column("retry_at"),
        "attempts": column("times"),
    },
}


def upgrade() -> None:
    add_table(
        "due_work",
        Column("id", SerialId, primary_key=True),
        Column("queue", String(80), nullable=False),
        Column("kind", String(128), nullable=False),
        Column("details", JSON),
        Column("due_at", Double, nullable=False),
        Column("item", BigInteger, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("reason", Text),
        Column("added_at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("due_work", "work_by_due", "queue", "due_at")
    add_index("due_work", "work_by_item", "queue", "item")
    for name in filter(inspect(op.get_bind()).has_table, _MOVES):
        values, old = _DEFAULTS | _MOVES[name], table(name)
        key = inspect(op.get_bind()).get_pk_constraint(name)["constrained_columns"]
        rows = select(*values.values()).select_from(old).order_by(*map(column, key))
        # The copy and the deletion commit together, so a start that was killed has moved all of the rows or none.
        op.execute(table("due_work", *map(column, values)).insert().from_select(list(values), rows))
        op.execute(old.delete())
        # A store's user need not have DROP. The table then stays, empty.
        with suppress(OperationalError):
            op.drop_table(name)
