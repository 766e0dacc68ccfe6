"""What an import tells the gate about a whole file: how many products it answers for, and why it doubts the file."""

from dataclasses import dataclass, field

from pyroaring import BitMap64

from shopsync.gate.limits import HANDFUL, Harm, Limits, Size, cap, site_limits
from shopsync.gate.screening import Screening
from shopsync.settings import Settings

_LEAST_OF_A_SHORT_LIST = 5


def import_limits(settings: Settings, name: str) -> Limits:
    percent = settings.sync.removal_cap_percent
    archiving = cap("would be archived", percent, earlier_verb="were")
    return site_limits(settings.imports[name].guard, percent, {Harm.REMOVAL: archiving})


@dataclass
class FileShape:
    """How a file's rows stand to the products that its import has written before."""

    # Products and variations: all that the shop has, those of this import, and those that it last had in stock.
    in_shop: int = 0
    managed: int = 0
    last_in_stock: int = 0
    managed_ids: BitMap64 = field(default_factory=BitMap64)
    # Of this import's products, how many the file lacks.
    absent: int = 0
    new_rows: int = 0
    # Rows that are about no product that we can name, and how many the last accepted file had.
    nameless_lines: list[int] = field(default_factory=list)
    nameless_before: int = 0
    # Why it seems to have been cut short, if it does.
    cut: str = ""


class Doubts:
    """The reasons to hold a file that no single change shows."""

    def __init__(self, settings: Settings, name: str, shape: FileShape) -> None:
        self._import = settings.imports[name]
        self._shape = shape
        self._archives_missing = "missing" in self._import.archive

    def sizes(self, screening: Screening) -> dict[Harm, Size]:
        shape, in_file = self._shape, {harm: len(screening.exposed[harm]) for harm in Harm}
        return {
            Harm.PRICE: Size(shape.in_shop, in_file[Harm.PRICE]),
            Harm.SELL_OUT: Size(max(shape.last_in_stock, in_file[Harm.SELL_OUT]), in_file[Harm.SELL_OUT]),
            Harm.HIDING: Size(shape.in_shop, in_file[Harm.HIDING]),
            Harm.REMOVAL: Size(shape.managed),
        }

    @property
    def about_every_row(self) -> str:
        """Stock that is summed over rows may lack a part in any product, once a file is cut."""
        return self._shape.cut if self._import.warehouses else ""

    def objections(self, screening: Screening) -> dict[Harm, str]:
        if reason := self.about_every_row:
            return dict.fromkeys(Harm, reason)
        found = {Harm.REMOVAL: self._about_archiving(), Harm.DOUBTED: self._about_the_shop()}
        found[Harm.PRICE] = self._about_a_short_list(screening)
        return {harm: reason for harm, reason in found.items() if reason}

    def holds_new_rows(self, held: set[Harm]) -> bool:
        """New products have no earlier price to be judged by, and may be twins of old ones that seem to be gone."""
        replaces_most = Harm.REMOVAL in held and self._archives_missing and 2 * self._shape.absent > self._shape.managed
        return Harm.PRICE in held or Harm.DOUBTED in held or replaces_most

    def _about_a_short_list(self, screening: Screening) -> str:
        """A handful of prices are no corrections if they are most of what the import has been giving."""
        ours = self._shape.managed_ids
        count = len(screening.found[Harm.PRICE] & ours)
        is_most = count * 100 > len(ours) * max(self._import.guard.price_percent, 50)
        if is_most and _LEAST_OF_A_SHORT_LIST <= count <= HANDFUL:
            return screening.gate.limits.by_harm[Harm.PRICE].reason(count, 0, len(ours))
        return ""

    def _about_archiving(self) -> str:
        shape = self._shape
        if not (self._archives_missing and shape.absent):
            return ""
        if len(shape.nameless_lines) > shape.nameless_before:
            lines = ", ".join(map(str, shape.nameless_lines[:5]))
            return f"{shape.absent} products seem to be missing, but may be in rows that can't be read: line {lines}"
        return f"{shape.absent} of {shape.managed} would be archived, but {shape.cut}" if shape.cut else ""

    def _about_the_shop(self) -> str:
        shape, source = self._shape, self._import.source
        if not source or source.every_file or self._archives_missing:
            return ""
        if shape.absent > HANDFUL and 2 * shape.absent > shape.managed and 2 * shape.new_rows > shape.absent:
            lacks = f"it lacks {shape.absent} of {shape.managed} products, and has {shape.new_rows} new"
            return f"it may be another shop's file: {lacks}"
        return ""
