"""Sums up a pass's derivations, and keeps their changes until the brakes have judged them all."""

from collections.abc import Iterator
from contextlib import ExitStack

from pyroaring import BitMap64

from shopsync.destinations.marketplaces.derivation import DROP, ENDING, NO_LISTING, Derivation, Suspect, Trouble
from shopsync.destinations.marketplaces.listing import Standing
from shopsync.runs.run import MAX_LISTED_SKIPS, Progress
from shopsync.runs.spool import Spool
from shopsync.settings import PRODUCTS

_AT_ONCE = 5000


class _Troubles:
    def __init__(self) -> None:
        self.count = 0
        self.first: list[Trouble] = []

    def add(self, trouble: Trouble) -> None:
        self.count += 1
        if self.count <= MAX_LISTED_SKIPS:
            self.first.append(trouble)


class Survey(ExitStack):
    def __init__(self, *, is_whole: bool) -> None:
        super().__init__()
        self.changes = self.enter_context(Spool(Standing))
        self._suspects = {kind: self.enter_context(Spool(Suspect)) for kind in (ENDING, DROP)}
        self.looked_at = None if is_whole else set[int]()
        self.linked = self.on_sale = self.for_sale = self._strays = 0
        self._stuck, self._unlisted = _Troubles(), _Troubles()

    def add(self, derivation: Derivation) -> None:
        self.changes.add(derivation.harmless_changes())
        for kind, spool in self._suspects.items():
            spool.add(derivation.suspects(kind))
        if self.looked_at is not None:
            self.looked_at |= derivation.looked_at
        self.linked += derivation.linked
        self.on_sale += derivation.on_sale
        self.for_sale += derivation.for_sale
        self._strays += len(derivation.strays)
        for trouble in derivation.troubles:
            (self._unlisted if trouble.reason.startswith(NO_LISTING) else self._stuck).add(trouble)

    def values(self, kind: int) -> Iterator[dict[int, str]]:
        """For a brake to judge."""
        return ({one.post_id: one.value for one in page} for page in self._suspects[kind].pages(_AT_ONCE))

    def standings(self, kind: int, post_ids: BitMap64) -> Iterator[list[Standing]]:
        for page in self._suspects[kind].pages(_AT_ONCE):
            yield [derived for one in page if one.post_id in post_ids for _, derived in one.listings]

    def settle(self, kind: int, held: BitMap64) -> None:
        """Adds to the changes what the brake has left of these."""
        for page in self._suspects[kind].pages(_AT_ONCE):
            self.changes.add([change for one in page for change in one.changes(kind if one.post_id in held else 0)])

    def report(self, progress: Progress) -> list[str]:
        """Gives warnings."""
        stuck, unlisted, counts = self._stuck, self._unlisted, progress.of(PRODUCTS)
        progress.skips = []
        for trouble in (*stuck.first, *unlisted.first):
            progress.skip(PRODUCTS, trouble.id or 0, trouble.reason)
        counts.checked, counts.skipped = self.linked, stuck.count + unlisted.count
        return [
            *(f"listings that need a look: {stuck.count}, such as {one.id}: {one.reason}" for one in stuck.first[:1]),
            *(f"products with no listing: {unlisted.count}, such as {one.id}" for one in unlisted.first[:1]),
            *([f"listings with no product, which are left alone: {self._strays}"] if self._strays else []),
        ]
