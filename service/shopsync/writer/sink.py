"""Defines a sink: the part of the writer that saves changes on a site, by SQL or through REST.

The planner works the changes out beforehand, on the target: the site's own tables, or a local copy of them.
"""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from shopsync.core.errors import UnavailableError
from shopsync.runs.lease import Lease
from shopsync.store.store import Store
from shopsync.writer.changes import WriteResult
from shopsync.writer.media.library import MediaLibrary
from shopsync.writer.planner import Item, Planner
from shopsync.writer.target import Target

if TYPE_CHECKING:
    from shopsync.writer.writer import Writer

EVERY_TAXONOMY = ("*",)
NoteErasure = Callable[[set[int]], Awaitable[None]]


class StaleTargetError(UnavailableError):
    """The run has matched its items on a copy of the site whose codes were out of date. It must prepare again."""


class Sink(Protocol):
    """A way to store changes on a site: `SqlSink` writes its tables, and `RestSink` calls its API.

    A sink knows neither which site it serves, nor what kind of job asks for the changes.
    """

    # This is set if it is our clock that starts and ends the site's sales, and not the site's own.
    turns_sales: bool

    @property
    def target(self) -> Target:
        """The tables that changes are worked out on: the site's own, or a copy of them."""

    async def prepare(
        self,
        lease: Lease,
        *,
        with_products: bool,
        taxonomies: Collection[str] = EVERY_TAXONOMY,
        with_default_category: bool = False,
        afresh: bool = False,
    ) -> None:
        """If the target is a copy, refreshes what a run will search in it: terms, products and the default category.

        A name in `taxonomies` may end in `*`. With `afresh`, every product is read, and not only those that have
        changed. A run that does not call this gets every taxonomy, and must name its posts by their IDs.
        """

    async def write(self, planner: Planner[Item], items: Sequence[Item]) -> list[WriteResult]:
        """Stores what the items change, and returns a result for each. Nothing is stored in a dry run.

        The sink chooses the size of each batch, and what to do when the site is busy. It gets each batch from
        `planner.draft`, and must call `planner.commit` or `planner.record` before an edit becomes permanent on the
        site, so that the edit can be undone.
        """

    async def erase(self, post_ids: Collection[int], lease: Lease, note: NoteErasure) -> set[int]:
        """Deletes for good those of the posts that are not published, and returns their IDs.

        If WordPress itself does not do the deleting, the sink calls `note` with those IDs before it is permanent.
        """

    def open_library(self, store: Store, writer: "Writer") -> MediaLibrary:
        """Returns the site's media library, for the writer that this sink belongs to."""

    async def warnings(self) -> list[str]:
        """Returns messages on what the site has not kept as it was sent."""

    def is_same_value(self, name: str, stored: object, written: object) -> bool:
        """Whether the column or meta key `name`, which now holds `stored`, still has the value that was `written`."""
