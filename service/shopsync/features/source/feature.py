"""Plugs the reading of the source (the shop, or another shopsync) into the application. `sources/` does the work."""

from collections.abc import Iterable
from types import MappingProxyType

from sqlalchemy import ColumnElement, func, select

from shopsync.catalogue.catalogue import OutdatedSettingsError
from shopsync.catalogue.readings import ReadingState
from shopsync.core.advice import Advice
from shopsync.core.wording import duration
from shopsync.framework.details import Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import RESYNC_QUESTION, Feature, RunRequest, Wording
from shopsync.framework.health import CollectionStatus, LastRun, SetAside
from shopsync.framework.moves import CONFIRM_MOVE
from shopsync.framework.parts import Parts
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.deaths import SET_ASIDE
from shopsync.runs.run import Counts, Run, as_time
from shopsync.settings import Settings
from shopsync.sources.origin import INCREMENTAL, RECONCILE
from shopsync.sources.removals import WEBHOOK
from shopsync.store.dialect import AnyRow
from shopsync.store.findings import SOURCE, Kind
from shopsync.store.tables import collections, records, runs

_HINT_PATIENCE_SECONDS = 120
_MOVE_CHECK_SECONDS = 1
_IS_UNREADABLE = records.c.state == ReadingState.UNREADABLE.value


class SourceFeature(Feature):
    """Owns the jobs that scan the source for changes, and lets a person approve the mass removals that they hold."""

    subject, title = SOURCE, "Shop"
    other_run_titles = MappingProxyType({WEBHOOK: "Acting on the shop's notices"})
    approval_needs_job = False
    wording = Wording(
        "Approving takes these off the feed and every destination, until the shop has them again.",
        resync=RESYNC_QUESTION,
        lists_held_records=True,
    )

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        shop, origin = parts.settings.shop, parts.origin
        self.caption = "Source: " + (("database" if shop.database_url else "REST API") if shop else "another shopsync")
        self.jobs, self.loops = origin.jobs, origin.long_polls
        self.gates = [gate for one in origin.gates.values() for gate in (one.removals, one.hiding.gate)]

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.source.doctor import database, rest, upstream

        return [*database.checks(settings), *rest.checks(settings), *upstream.checks(settings)]

    async def approve(self, run: Run) -> None:
        await self.parts.origin.removals.approve(run)

    def looks_again(self, job: str) -> ColumnElement[bool]:
        return runs.c.job.in_([INCREMENTAL, RECONCILE])

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        return RunRequest(RECONCILE)

    async def retry(self, job: str) -> RunRequest:
        if job == INCREMENTAL:
            await self.parts.hints.hasten()
            for name in self.parts.settings.collections:
                unreadable = select(records.c.id).where(records.c.collection == name, _IS_UNREADABLE)
                if rows := await self.parts.store.rows(unreadable):
                    await self.parts.hints.add(name, [row.id for row in rows], is_own=True)
        return RunRequest(job)

    async def set_aside(self, limit: int) -> list[SetAside]:
        query = select(records).where(records.c.collection.in_(self.parts.settings.collections), _IS_UNREADABLE)
        rows = await self.parts.store.rows(query.limit(limit))
        return [SetAside(INCREMENTAL, f"{row.collection} {row.id}", row.id, row.reason) for row in rows]

    async def inspect(self, sheet: StatusSheet) -> None:
        parts, found, card = self.parts, sheet.status.collections, sheet.card
        if ids := await parts.hints.set_aside():
            listed = ", ".join(map(str, ids[:10]))
            message = f"the webhook for {listed} is {SET_ASIDE}"
            sheet.problem(Kind.DEADLY, message, "hints", advice=Advice.to_retry(INCREMENTAL))
        if parts.moves.has_destinations and (refusal := await parts.moves.refusal(_MOVE_CHECK_SECONDS)):
            sheet.problem(Kind.MOVED, refusal, advice=CONFIRM_MOVE)
        for row in await parts.store.rows(select(collections)):
            if row.name in parts.settings.collections:
                found[row.name] = await self._inspect_collection(sheet, row)
        card.facts += [f"{one.size:,} {name}" for name, one in found.items()]
        if waiting := sum(one.waiting_hints for one in found.values()):
            card.facts.append(f"{waiting:,} webhooks waiting")
        lags = [one.lag_seconds for one in found.values() if one.lag_seconds is not None]
        card.lag_name, card.lag_seconds = "Since the last scan", max(lags, default=None)

    async def details(self, visit: Visit) -> list[Section]:
        return [
            Section(
                name.capitalize(),
                facts=[
                    ("Public", f"{one.size:,}"),
                    ("Unreadable, and set aside", f"{one.unreadable:,}"),
                    ("Last notice of a change", one.last_webhook_at or "none yet"),
                    ("Notices not acted on yet", f"{one.waiting_hints:,}"),
                ],
            )
            for name, one in visit.status.collections.items()
        ]

    async def _inspect_collection(self, sheet: StatusSheet, row: AnyRow) -> CollectionStatus:
        name = row.name
        if sheet.is_late(self.job, row.verified_at or row.created_at):
            since = f"for {duration(sheet.now - row.verified_at)}" if row.verified_at else "yet"
            sheet.problem(Kind.LAG, f"{name}: not compared with its source {since}", name)
        elif not row.verified_at:
            source = "shop" if self.parts.settings.shop else "upstream"
            sheet.warning(Kind.LAG, f"{name}: the {source} has not been read in full yet", name)
        try:
            self.parts.catalogue.check_settings(name, row.allow_list)
        except OutdatedSettingsError as error:
            sheet.problem(Kind.SETTINGS, str(error), name)

        hints = await self.parts.hints.backlog_of(name)
        if hints.size and (waited := sheet.now - hints.first_at) > _HINT_PATIENCE_SECONDS:
            sheet.problem(Kind.HINTS, f"{name}: a webhook has waited {duration(waited)}", name)

        return CollectionStatus(
            size=row.size,
            lag_seconds=round(sheet.now - row.verified_at, 1) if row.verified_at else None,
            last_runs={
                job.name: LastRun(run.id, run.state, run.finished_at, run.progress.counts.get(name, Counts()))
                for job in self.jobs
                if (run := sheet.status.jobs[job.name].last_run)
            },
            held_runs=sheet.held_runs(self.parts.origin.gates[name].removals),
            last_webhook_at=as_time(max(filter(None, (hints.last_webhook_at, row.last_hint_at)), default=None)),
            waiting_hints=hints.size,
            unreadable=await self._warn_of_unreadable(sheet, name),
        )

    async def _warn_of_unreadable(self, sheet: StatusSheet, name: str) -> int:
        """Warn of the collection's unreadable records, once for each reason, and return how many there are."""
        query = select(records.c.reason, func.count(), func.min(records.c.id)).group_by(records.c.reason)
        found = await self.parts.store.rows(query.where(records.c.collection == name, _IS_UNREADABLE))
        for reason, count, first_id in found:
            others = f" and {count - 1} more" if count > 1 else ""
            sheet.warning(Kind.SET_ASIDE, f"{name}: skipping {first_id}{others}: {reason}")
        return sum(count for _, count, _ in found)
