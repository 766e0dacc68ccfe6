"""Defines the concerns that `/status` lists, and saves findings: the concerns that a run or a loop comes across."""

import time
from enum import StrEnum, auto
from typing import Literal, NamedTuple

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.store.store import Store
from shopsync.store.tables import findings

_KEPT_SECONDS = 24 * 3600
# The subjects of the concerns about shopsync itself, and about its source.
SERVICE, SOURCE = "service", "source"
Level = Literal["problem", "alert", "warning"]


def destination_subject(name: str) -> str:
    return f"destination:{name}"


class Kind(StrEnum):
    """The kinds of concern that shopsync has. A feature may use these, or a `StrEnum` of its own."""

    # Any job can have these.
    HELD = auto()
    FAILED = auto()
    PAUSED = auto()
    SLOW = auto()
    LAG = auto()
    # Items were left out so that the rest could go on.
    SET_ASIDE = auto()
    # Something is set aside because it keeps killing the process.
    DEADLY = auto()
    # Something else keeps overwriting what a job writes.
    OVERWRITTEN = auto()
    # These are about shopsync itself.
    STORE = auto()
    REDIS = auto()
    WORKERS = auto()
    STATUS = auto()
    # These are about the source.
    MOVED = auto()
    SETTINGS = auto()
    HINTS = auto()
    # A mirror refuses prices or measures.
    NUMBERS = auto()
    # A marketplace's listings can't be checked.
    CHECK = auto()
    # No new file has come for an import.
    SILENCE = auto()
    # An ERP has had all of today's calls.
    QUOTA = auto()
    # The exchange rates are too old.
    STALE = auto()


class Concern(Struct):
    """A problem, alert or warning in the status, with what it is about. Only a problem makes the status unhealthy."""

    # `service`, `source`, `destination:NAME`, `import:NAME`, `images`, `reprice` or `rates`.
    subject: str
    # The subject and kind identify a concern: they stay the same for as long as its cause does.
    kind: str
    # An alert is a warning that people are told of, as they are of a problem.
    level: Level
    message: str
    run_id: int | None = None

    @classmethod
    def of(
        cls, subject: str, kind: StrEnum, level: Level, message: str, detail: str = "", run_id: int | None = None
    ) -> "Concern":
        """Make a concern. `detail` tells it from the subject's others of that kind, as in "failed:reprice"."""
        return cls(subject, f"{kind}:{detail}" if detail else kind.value, level, message, run_id)

    @property
    def general_kind(self) -> str:
        """The kind without its detail."""
        return self.kind.partition(":")[0]

    @property
    def is_prominent(self) -> bool:
        """Whether the dashboard lists it at the top, and not on its subject's card."""
        return self.level != "warning" or self.general_kind == Kind.PAUSED


class Finding(NamedTuple):
    """A problem or a warning that `/status` shows until it is replaced, or for a day at most."""

    message: str
    # A problem makes the service unhealthy; anything else is a warning.
    is_problem: bool = False


async def replace_findings(store: Store, subject: str, found: list[Finding]) -> None:
    """Saves the findings about a subject in place of its earlier ones. An empty list clears them."""
    rows = [{"subject": subject, "seen_at": time.time(), **finding._asdict()} for finding in found]
    async with store.write() as connection:
        await connection.execute(findings.delete().where(findings.c.subject == subject))
        if rows:
            await connection.execute(findings.insert(), rows)


async def recent_findings(connection: AsyncConnection) -> dict[Finding, str]:
    """Returns the findings of the last 24 hours, each with its subject."""
    query = select(findings).where(findings.c.seen_at > time.time() - _KEPT_SECONDS).order_by(findings.c.id)
    return {Finding(row.message, row.is_problem): row.subject for row in await connection.execute(query)}
