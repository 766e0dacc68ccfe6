"""The `Feature` class, the only interface through which the worker, status, dashboard and doctor use a feature.

A held run is one whose changes wait for a person's approval. The store is shopsync's own database.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from sqlalchemy import ColumnElement

from shopsync.core.errors import NotFoundError
from shopsync.framework.details import Section, Visit
from shopsync.framework.doctor.check import Check
from shopsync.framework.health import SetAside
from shopsync.framework.pruning import Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.runs.gate.gate import Gate
from shopsync.runs.job import Job
from shopsync.runs.run import Run, Trigger
from shopsync.settings import Settings
from shopsync.store.findings import SERVICE
from shopsync.store.tables import runs

if TYPE_CHECKING:
    from shopsync.framework.parts import Parts
    from shopsync.pricing.breakdowns import PriceBreakdown

Wanted = TypeVar("Wanted", bound="Feature")
RESYNC_QUESTION = "Do everything again, whatever is in step already? It can take a while."


class RunRequest(NamedTuple):
    """A request to queue a run: the job's name, and the checkpoint that the run should start from."""

    job: str
    checkpoint: Any = None


class Wording(NamedTuple):
    """The words that the dashboard uses for a feature's runs and buttons."""

    # What approving a held run does, and what rejecting it does.
    approval: str = "Approving lets the next run do this."
    rejection: str = (
        "It covers only what this run holds."
        " If you reject it, these changes are not made, and a later run that finds the same holds them again."
    )
    # The question that the button "Force resync" asks. With none, there is no such button.
    resync: str = ""
    # The label of the button that retries what is set aside.
    retry: str = "Retry"
    # This replaces the usual heading of a run's list of differences.
    differences_title: str = ""
    # Whether a held run's page lists the records by name, and not the differences.
    lists_held_records: bool = False


WRITES_TO_THE_SHOP = Wording("Approving writes this to the shop, in a run that can be undone.")


class Feature:
    """One thing that shopsync does, such as one mirror, one import or the repricing.

    A subclass overrides only what it needs. The class methods act for all features of that class, and are called even
    if the settings configure no such feature. Every command imports the subclass's module, so that module must do its
    slow imports inside methods.
    """

    # What the feature's concerns are about in `/status`, such as "import:pos". Its card has this as its ID.
    subject: str = SERVICE
    # The heading of its card on the dashboard, and the words beside that. With no title, it shares the service's card.
    title = ""
    caption = ""
    wording = Wording()
    # The first job is the main one, whose figures and buttons the card shows.
    jobs: Sequence[Job] = ()
    gates: Sequence[Gate] = ()
    # Work outside any run, by name. Every worker calls each function again and again: at once if it has returned True,
    # and otherwise after half a second.
    loops: Mapping[str, Callable[[], Awaitable[bool]]] = MappingProxyType({})
    # The meta keys that its main job reads from the shop although records may lack them, such as that of costs.
    shop_keys: Collection[str] = ()
    # By job name, the titles of held runs that are made outside any job, as for what a webhook found.
    other_run_titles: Mapping[str, str] = MappingProxyType({})
    # Whether approving takes another run, and so is refused while the job is paused.
    approval_needs_job = True
    # Whether a failed run is a problem in the status.
    reports_failures = True
    # Whether its runs do the shop's recounts and cache purges as they go, so that the upkeep job can wait for them.
    does_upkeep = False

    def __init__(self, parts: "Parts") -> None:
        self.parts = parts

    @classmethod
    def build(cls, parts: "Parts") -> Iterable[Self]:
        """Make the features of this class that the settings ask for: by default, exactly one."""
        return [cls(parts)]

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        """Return the checks for `shopsync doctor`. They get only the settings, as the service may fail to start."""
        return ()

    @classmethod
    async def prune(cls, parts: "Parts", pruning: Pruning) -> None:
        """Delete old data from the store, including the data of features that were removed from the settings."""

    @property
    def job(self) -> Job:
        """The main job."""
        return self.jobs[0]

    @property
    def run_titles(self) -> dict[str, str]:
        """Every job name that the feature's runs can have, with what the dashboard calls it."""
        return {job.name: job.title or job.name for job in self.jobs} | dict(self.other_run_titles)

    async def approve(self, run: Run) -> RunRequest | None:
        """Approve a run's held changes, or raise if it has none. Return the run to queue next, if any."""
        if run.state.is_active or not any([await gate.approve(run.id) for gate in self.gates]):
            raise run.nothing_held_error()
        return RunRequest(run.job)

    def looks_again(self, job: str) -> ColumnElement[bool] | None:
        """Return an SQL condition that matches the runs which would find this job's held changes again.

        After a person rejects held changes, the status shows an alert until such a run has finished. If this returns
        None, no such alert is shown.
        """
        return (runs.c.job == job) & runs.c.started_by.not_in([one.value for one in Trigger if one.is_partial])

    async def resync(self, job: str, *, takes_over: bool) -> RunRequest:
        """Return the request for a run that does all of a job's work again.

        Only that run may set the work going, so that cancelling it calls the resync off. With `takes_over`, a mirror
        may claim another shop's site.
        """
        return RunRequest(job)

    async def retry(self, job: str) -> RunRequest:
        """Prepare a job to retry at once the items that it has set aside after failures."""
        return RunRequest(job)

    async def set_aside(self, limit: int) -> list[SetAside]:
        """Return the items, such as rows or images, that the feature's jobs had to skip: up to `limit` of each kind."""
        return []

    async def inspect(self, sheet: StatusSheet) -> None:
        """Add the feature's own problems and facts to the status. The caller adds held, failed and paused jobs."""

    async def details(self, visit: Visit) -> list[Section]:
        """Return what the feature's page shows besides its card, its concerns and its latest runs."""
        return []

    async def choose(self, choice: str) -> RunRequest:
        """Return the run that carries out a `Button.choice` from the feature's page."""
        raise NotFoundError("there is no such choice")

    async def acknowledge(self, choice: str) -> str:
        """End a problem that a person says they have dealt with, and return what to tell them. It takes no run."""
        raise NotFoundError("there is nothing to acknowledge")

    async def price_breakdowns(self, ids: list[int]) -> list["PriceBreakdown"]:
        """Explain the prices that the feature would give to these products or variations, for `shopsync price`."""
        return []

    def on_catalogue_change(self, collection: str) -> None:
        """React to a change of the collection's records, as by waking a job."""

    async def on_saved(self, ids: Collection[int]) -> None:
        """React to posts that a webhook or the binary log has named, or that another feature has written to the shop.

        The posts' records on the feed may be unchanged, as when only a cost has changed.
        """

    async def on_clock_set_back(self, was_ahead: bool) -> None:
        """Redo work that relied on the time, after the clock was set back. `was_ahead` means that it was fast."""

    async def aclose(self) -> None:
        """Close the feature's connections."""


class NamedFeature(Feature):
    """A feature of which the settings can have several, each under a name, as in `[imports.NAME]`."""

    # What messages call one of them.
    noun = ""

    def __init__(self, parts: "Parts", name: str) -> None:
        super().__init__(parts)
        self.name = self.title = name

    @classmethod
    def names(cls, settings: Settings) -> Iterable[str]:
        """Return the name of each feature of this class in the settings."""
        raise NotImplementedError

    @classmethod
    def build(cls, parts: "Parts") -> Iterable[Self]:
        return [cls(parts, name) for name in cls.names(parts.settings)]


Named = TypeVar("Named", bound=NamedFeature)


class Features:
    """The features of one process, and the ways to find one among them."""

    def __init__(self, classes: Sequence[type[Feature]]) -> None:
        self.classes = classes
        self._built: list[Feature] = []

    def build(self, parts: "Parts") -> None:
        """Make the features that the settings ask for, class by class."""
        for one in self.classes:
            self._built += one.build(parts)

    def __iter__(self) -> Iterator[Feature]:
        return iter(self._built)

    def of(self, wanted: type[Wanted]) -> list[Wanted]:
        return [one for one in self if isinstance(one, wanted)]

    def named(self, wanted: type[Named], name: str) -> Named:
        """Return the feature of this class with this name, or raise an error that lists the known names."""
        by_name = {one.name: one for one in self.of(wanted)}
        if name not in by_name:
            known = ", ".join(by_name) or "none in the settings"
            raise NotFoundError(f"there is no {wanted.noun} named {name!r}; there are {known}")
        return by_name[name]

    def owner(self, job: str) -> Feature | None:
        """Return the feature whose runs have this job name, or None for a dry run or an unconfigured job."""
        return next((one for one in self if job in one.run_titles), None)
