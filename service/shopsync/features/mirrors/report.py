"""Tells a run, and `/status`, what is wrong with a mirror or missing from it."""

from shopsync.core.errors import IncompleteError
from shopsync.features.mirrors.copiers import Copiers
from shopsync.features.mirrors.languages import language_findings
from shopsync.features.mirrors.notes import abandoned_notes, content_notes, unmatched_notes
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.refusals import describe_refusals
from shopsync.features.mirrors.survey import Survey
from shopsync.runs.lease import Lease
from shopsync.store.findings import Finding, Kind, destination_subject, replace_findings
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.upkeep import Upkeep


class Report:
    """The notes and findings with which a push or a reconciliation ends."""

    def __init__(self, parts: MirrorParts, copiers: Copiers, survey: Survey, upkeep: Upkeep) -> None:
        self._parts, self._name, self._target = parts, parts.name, parts.target
        self._copiers, self._survey, self._upkeep = copiers, survey, upkeep

    def is_outdated(self) -> bool:
        """Returns whether even a run that wrote only a few records has something to report."""
        copiers = self._copiers.by_collection
        return any(one.side_effects.has_news or self._copiers.fault(name) for name, one in copiers.items())

    async def make(self, lease: Lease) -> None:
        """Puts the mirror's warnings into the run and `/status`. A manual run fails if any product data is refused."""
        notes, faults = abandoned_notes(await self._survey.abandoned_posts(lease)), []
        if not self._parts.images.are_copied:
            notes.append(f"images are not copied: {self._parts.writer.media.obstacle}")
        for collection, copier in self._copiers.by_collection.items():
            if fault := self._copiers.fault(collection):
                faults.append(fault)
            elif not await self._copiers.site_supports(collection):
                notes.append(f"{collection} is not mirrored: the site has no WooCommerce")
            elif not await self._copiers.is_ready(collection):
                notes.append(f"{collection} waits for its first complete read from the shop")
            elif not lease.only and not await copier.gates.changes.hold():
                notes += unmatched_notes(collection, await copier.memory(lease).adoption.unmatched())
        refusals = self.refusals_in(lease) if lease.is_dry else describe_refusals(await self._parts.revisits.refusals())
        findings = [Finding(Kind.MIRROR, note) for note in notes]
        for copier in self._copiers.by_collection.values():
            copier.side_effects.has_news = False
            findings += (Finding(Kind.MIRROR, note) for note in await content_notes(self._target, copier.collection))
            findings += await language_findings(self._target, copier.collection)
        would_be_held = lease.progress.notes if lease.is_dry else []
        trouble = (one.message for one in self._upkeep.trouble)
        lease.progress.notes = [*would_be_held, *(one.message for one in findings), *refusals, *trouble]
        if not lease.is_dry:
            findings = [one._replace(message=f"{self._name}: {one.message}") for one in findings]
            findings += [Finding(Kind.MIRROR, fault, "problem", "tables") for fault in faults]
            await replace_findings(self._parts.store, destination_subject(self._name), f"mirror:{self._name}", findings)
        # Only a command's run fails, since in a worker the wait before a retry would delay removals.
        if faults and lease.trigger.is_attended:
            raise UnsafeSiteError(faults[0])
        if refusals and lease.trigger.is_attended:
            raise IncompleteError(refusals[0])

    def refusals_in(self, lease: Lease) -> list[str]:
        """Returns a message for each reason why this run has refused prices or measures."""
        copiers = self._copiers.by_collection.values()
        return [line for one in copiers for line in describe_refusals(one.memory(lease).refusals)]
