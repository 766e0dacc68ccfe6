"""Defines the concerns that `/status` lists: its problems, alerts and warnings.

A finding is a concern that a job or a background loop has come across, and saved in shopsync's database.
"""

import time
from enum import StrEnum, auto
from typing import Literal, NamedTuple

from msgspec import Struct, convert, to_builtins
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.advice import Advice, with_advice
from shopsync.store.store import Store
from shopsync.store.tables import findings

_KEPT_SECONDS = 24 * 3600
_LONGEST_DETAIL = 128
# The subjects of the concerns about shopsync itself, about its source, and about what other sites have sold.
SERVICE, SOURCE, SALES = "service", "source", "sales"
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
    ALERTS = auto()
    # These are about the source.
    MOVED = auto()
    SETTINGS = auto()
    HINTS = auto()
    WEBHOOK = auto()
    # The upstream's feed can't be followed.
    FOLLOW = auto()
    # The settings name something that the source does not have.
    SOURCE = auto()
    # A mirror refuses prices or measures.
    NUMBERS = auto()
    # A marketplace's listings can't be checked.
    CHECK = auto()
    # A marketplace has sold what a person must take off the shop's stock.
    SOLD = auto()
    # Listings are on sale in a marketplace account that the settings no longer have.
    ABANDONED = auto()
    # No new file has come for an import.
    SILENCE = auto()
    # An ERP has had all of today's calls.
    QUOTA = auto()
    # The exchange rates are too old.
    STALE = auto()
    # A site's caches can't be purged.
    PURGE = auto()
    # These are the other remarks of a mirror, a marketplace, an import and the repricing.
    MIRROR = auto()
    PUSH = auto()
    IMPORT = auto()
    REPRICE = auto()


class Concern(Struct):
    """A problem, alert or warning in the status, with what it is about. Only a problem makes the status unhealthy."""

    # `service`, `source`, `destination:NAME`, `import:NAME`, `export:NAME`, `images`, `reprice` or `rates`.
    subject: str
    # The subject and kind identify a concern: they stay the same for as long as its cause does.
    kind: str
    # An alert is a warning that is sent to people, as a problem is.
    level: Level
    message: str
    run_id: int | None = None
    # What to do about it. The message ends with its command.
    advice: Advice | None = None

    @classmethod
    def of(
        cls,
        subject: str,
        kind: StrEnum,
        level: Level,
        message: str,
        detail: str = "",
        run_id: int | None = None,
        advice: Advice | None = None,
    ) -> "Concern":
        """Makes a problem, alert or warning about `subject`, such as the source or one import.

        `detail` tells apart several of one kind about the same subject, as in "failed:reprice".
        """
        return cls(
            subject, f"{kind}:{detail}" if detail else kind.value, level, with_advice(message, advice), run_id, advice
        )

    @property
    def general_kind(self) -> str:
        """The kind without its detail."""
        return self.kind.partition(":")[0]

    @property
    def is_prominent(self) -> bool:
        """Whether the dashboard shows this message at the top of the page. Problems, alerts and pauses go there.

        Any other warning goes on the card of what it is about, such as one import.
        """
        return self.level != "warning" or self.general_kind == Kind.PAUSED


class Finding(NamedTuple):
    """A concern that a run or a loop has come across. `/status` shows it until it is replaced, or for a day at most."""

    kind: StrEnum
    message: str
    level: Level = "warning"
    # This tells the finding apart from the subject's other problems or alerts of that kind.
    detail: str = ""
    # What to do about it. The status adds this to the message, and the doctor gives it as the fix.
    advice: Advice | str = ""


async def replace_findings(store: Store, subject: str, topic: str, found: list[Finding]) -> None:
    """Saves problems, alerts and warnings for `/status` to show, in place of all those saved under `topic`.

    `subject` is what they are about, such as `import:NAME`. An empty list only deletes.
    """
    async with store.write() as connection:
        await replace_findings_in(connection, subject, topic, found)


async def replace_findings_in(connection: AsyncConnection, subject: str, topic: str, found: list[Finding]) -> None:
    """Does what `replace_findings` does, in the caller's transaction."""
    rows = []
    for one in found:
        message = with_advice(one.message, one.advice)
        advice = to_builtins(one.advice) if isinstance(one.advice, Advice) else None
        kind = Concern.of(subject, one.kind, one.level, message, one.detail[:_LONGEST_DETAIL]).kind
        rows.append({"kind": kind, "level": one.level, "message": message, "advice": advice})
    await connection.execute(findings.delete().where(findings.c.topic == topic))
    if rows:
        await connection.execute(findings.insert().values(subject=subject, topic=topic, seen_at=time.time()), rows)


async def recent_findings(connection: AsyncConnection) -> list[Concern]:
    """Returns the findings of the last 24 hours. Those with the same message count as one."""
    query = select(findings).where(findings.c.seen_at > time.time() - _KEPT_SECONDS).order_by(findings.c.id)
    by_message = {row.message: row for row in await connection.execute(query)}
    return [
        Concern(row.subject, row.kind, row.level, row.message, advice=convert(row.advice, Advice | None))
        for row in by_message.values()
    ]
