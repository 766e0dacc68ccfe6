"""Replaces the separate limits on bulk changes with one gate, which holds harmful changes back for approval.

The changes that await approval carry over, and so do the last day's counts against the limits.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from alembic import op
from more_itertools import chunked
from sqlalchemy import JSON, BigInteger, Column, Double, MetaData, String, Table, Text, inspect, select
from sqlalchemy.exc import OperationalError

from shopsync.store.dialect import LongBytes, SerialId
from shopsync.store.migrations.steps import add_index, add_table

revision = "0009"
down_revision = "0008"

_FIRST_STAND_IN = 2**62
_OLD_TABLES = ("holds", "suspects", "removals")


def upgrade() -> None:
    add_table("gates", Column("name", String(160), primary_key=True))
    add_table(
        "gate_holds",
        Column("gate", String(160), primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("found_by", JSON, nullable=False),
        Column("items", JSON, nullable=False),
        Column("reason", Text, nullable=False),
    )
    add_table(
        "gate_suspects",
        Column("gate", String(160), primary_key=True),
        Column("harm", String(16), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("item", BigInteger, nullable=False),
        Column("value", String(64)),
        Column("state", String(16), nullable=False),
        Column("size", BigInteger),
        Column("noted_at", Double, nullable=False),
        Column("differences", LongBytes),
    )
    add_index("gate_suspects", "suspects_by_item", "gate", "item")
    add_index("gate_suspects", "suspects_by_state", "gate", "state", "harm")
    add_table(
        "approved_differences",
        Column("id", SerialId, primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("differences", LongBytes, nullable=False),
    )
    add_index("approved_differences", "approved_by_run", "run_id", "id")
    add_table(
        "past_prices",
        Column("target", String(32), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("past", LongBytes, nullable=False),
    )
    add_table(
        "import_outlines",
        Column("import_name", String(64), primary_key=True),
        Column("outline", LongBytes, nullable=False),
    )
    present = [name for name in _OLD_TABLES if inspect(op.get_bind()).has_table(name)]
    if len(present) == len(_OLD_TABLES):  # else a start that was killed has carried them over already
        _carry_over()
    for name in present:
        # A store's user need not have DROP. The table then stays, unused.
        with suppress(OperationalError):
            op.drop_table(name)


def _carry_over() -> None:
    connection, tables = op.get_bind(), MetaData()
    tables.reflect(connection, only=["holds", "removals", "runs", "places", "gate_holds", "gate_suspects"])
    old_holds, removals, runs, places, holds, suspects = (
        tables.tables[name] for name in ("holds", "removals", "runs", "places", "gate_holds", "gate_suspects")
    )
    # MariaDB's JSON is reflected as text.
    lists = Table("holds", MetaData(), Column("subject", String), Column("found_by", JSON), Column("ids", JSON))
    holds = Table(
        "gate_holds",
        MetaData(),
        *(Column(one.name, JSON if one.name in ("found_by", "items") else one.type) for one in holds.c),
    )
    new_holds: dict[str, dict[str, Any]] = {}
    rows: dict[tuple[str, str, int], tuple[str, int, float]] = {}
    for old in connection.execute(select(old_holds).order_by(old_holds.c.run_id)).all():
        found_by, ids = connection.execute(
            select(lists.c.found_by, lists.c.ids).where(lists.c.subject == old.subject)
        ).one()
        job = connection.scalar(select(runs.c.job).where(runs.c.id == old.run_id))
        gate, harm = ("rates", "price") if job == "rates" else _gate_and_harm(old.subject)
        if harm == "doubted":
            ids = []
        hold = new_holds.setdefault(gate, {"gate": gate, "found_by": [], "items": [], "reason": ""})
        hold["run_id"], hold["found_by"] = old.run_id, hold["found_by"] + found_by
        hold["items"] = sorted({*hold["items"], *ids})
        hold["reason"] = "; ".join(filter(None, (hold["reason"], old.reason)))
        rows |= {(gate, harm, id_): ("held", old.baseline, time.time()) for id_ in ids}
        if gate.startswith("import:"):  # the item that stands for all of its file
            rows[gate, "doubted", 0] = "held", 0, time.time()
    # Only counts were kept of what had passed, so numbers stand in for its IDs.
    numbers = count(_FIRST_STAND_IN)
    for old in connection.execute(select(removals)).all():
        gate, harm = _gate_and_harm(old.subject)
        for _ in range(old.removed):
            rows[gate, harm, next(numbers)] = "passed", old.baseline, old.removed_at
    for table, new_rows in ((holds, iter(new_holds.values())), (suspects, _suspect_rows(rows))):
        connection.execute(table.delete())
        for some in chunked(new_rows, 1000):
            connection.execute(table.insert(), some)
    # A mapping whose overwriting is held has been reviewed.
    is_held = places.c.name.startswith("overwrite:") & places.c.place.startswith('{"accepted":"","held":')
    for name, place in connection.execute(select(places).where(is_held)).all():
        reviewed = place.replace('"accepted":"","held"', '"accepted"')
        if f"mirror:{name.removeprefix('overwrite:')}" in new_holds:
            connection.execute(places.update().where(places.c.name == name).values(place=reviewed))


def _suspect_rows(rows: dict[tuple[str, str, int], tuple[str, int, float]]) -> Iterator[dict[str, Any]]:
    """Yields the rows for `gate_suspects`. They have no value, so an approval covers any change to the same ID."""
    for (gate, harm, id_), (state, size, noted_at) in rows.items():
        yield {"gate": gate, "harm": harm, "id": id_, "item": id_, "state": state, "size": size, "noted_at": noted_at}


def _gate_and_harm(subject: str) -> tuple[str, str]:
    harms = {"prices": "price", "jumps": "price", "drops": "price", "stock": "sell-out", "new": "doubted"}
    match subject.split(":"):
        case ["absent", mirror, collection]:
            return f"mirror:{mirror}:{collection}:absent", "removal"
        case ["overwrite", mirror, collection]:
            return f"mirror:{mirror}:{collection}", "overwrite"
        case ["images", _]:
            return subject, "removal"
        case [collection]:
            return f"feed:{collection}", "removal"
    gate, _, kind = subject.rpartition(":")
    return gate, harms.get(kind, "removal")
