"""What an import tells the gate about a whole file: how many products it manages, and why the file may be wrong.

The gate counts changes by harm, such as a price collapse or archiving, and holds them for approval if they exceed a
limit. An objection makes the gate hold a harm's changes even within the limit.
"""

from dataclasses import dataclass, field

from pyroaring import BitMap64

from shopsync.features.imports.read.records import line_name
from shopsync.runs.gate.limits import HANDFUL, Harm, Limits, Size, cap, site_limits
from shopsync.runs.gate.screening import Screening
from shopsync.settings import Settings

_LEAST_OF_A_SHORT_LIST = 5


def import_limits(settings: Settings, name: str) -> Limits:
    """Returns the gate's limits for one import: its `guard` settings, and `removal_cap_percent` for archiving."""
    percent = settings.sync.removal_cap_percent
    archiving = cap("would be archived", percent, earlier_verb="were")
    return site_limits(settings.imports[name].guard, percent, {Harm.REMOVAL: archiving})


@dataclass
class FileShape:
    """Counts that compare a file's rows with the products that its import has written before."""

    # These count products and variations: all in the shop, this import's, and those that it last had in stock.
    in_shop: int = 0
    managed: int = 0
    last_in_stock: int = 0
    managed_ids: BitMap64 = field(default_factory=BitMap64)
    # The file lacks this many of the import's products.
    absent: int = 0
    new_rows: int = 0
    # These are the lines of rows that name no product, and how many such rows the last accepted file had.
    unidentified_lines: list[int] = field(default_factory=list)
    unidentified_before: int = 0
    # This says why the file seems to be cut short. It is empty if the file seems whole.
    cut: str = ""
    # This is any other reason to hold the whole file.
    doubt: str = ""


class FileDoubts:
    """Finds reasons to hold a file that show only in the file as a whole, and not in any one change."""

    def __init__(self, settings: Settings, name: str, shape: FileShape) -> None:
        self._import = settings.imports[name]
        self._shape = shape
        self._archives_missing = "missing" in self._import.archive

    def sizes(self, screening: Screening) -> dict[Harm, Size]:
        """Returns, for each harm, the totals that the gate measures the number of harmful changes against."""
        shape, in_file = self._shape, {harm: len(screening.exposed[harm]) for harm in Harm}
        return {
            Harm.PRICE: Size(shape.in_shop, in_file[Harm.PRICE]),
            Harm.SELL_OUT: Size(max(shape.last_in_stock, in_file[Harm.SELL_OUT]), in_file[Harm.SELL_OUT]),
            Harm.HIDING: Size(shape.in_shop, in_file[Harm.HIDING]),
            Harm.REMOVAL: Size(shape.managed),
        }

    @property
    def reason_to_hold_all(self) -> str:
        """The reason to hold every row of the file, or "" if there is none.

        Where stock is summed over warehouses' rows, a file that is cut short may lack part of any product's stock.
        """
        return self._shape.cut if self._import.warehouses else self._shape.doubt

    @property
    def reason_to_keep_offers(self) -> str:
        """The reason to hold the dropping of a supplier's offers, even of those that another can replace, or "".

        The file lacks ten or more, and it seems cut short, has new rows that can't be read, or lacks over half.
        """
        shape = self._shape
        if not self._import.supplier or not self._import.has_whole_files or shape.absent <= HANDFUL:
            return ""
        dropped = f"{shape.absent} of {shape.managed} offers would be dropped"
        if len(shape.unidentified_lines) > shape.unidentified_before:
            return f"{dropped}, but may be in rows that can't be read, such as {line_name(shape.unidentified_lines[0])}"
        if shape.cut:
            return f"{dropped}, but {shape.cut}"
        return dropped if 2 * shape.absent > shape.managed else ""

    def objections(self, screening: Screening) -> dict[Harm, str]:
        """Returns the harms that the gate is to hold even within their limits, each with its reason."""
        if reason := self.reason_to_hold_all:
            return dict.fromkeys(Harm, reason)
        found = {Harm.REMOVAL: self.reason_to_keep_offers or self._about_archiving()}
        found[Harm.DOUBTED] = self._about_the_shop()
        found[Harm.PRICE] = self._about_a_short_list(screening)
        return {harm: reason for harm, reason in found.items() if reason}

    def holds_new_rows(self, held: set[Harm]) -> bool:
        """Tells whether the file's new products must wait for approval too, given the harms that are held.

        New products have no earlier price to be judged by, and may be duplicates of old ones that seem to be gone.
        """
        replaces_most = Harm.REMOVAL in held and self._archives_missing and 2 * self._shape.absent > self._shape.managed
        return Harm.PRICE in held or Harm.DOUBTED in held or replaces_most

    def _about_a_short_list(self, screening: Screening) -> str:
        """Objects to five to nine suspicious price changes, if they affect most of the import's products.

        The gate lets fewer than ten pass as corrections. But if 6 of an import's 8 prices collapse, the file is more
        likely to be wrong.
        """
        ours = self._shape.managed_ids
        count = len(screening.found[Harm.PRICE] & ours)
        is_most = count * 100 > len(ours) * max(self._import.guard.price_percent, 50)
        if is_most and _LEAST_OF_A_SHORT_LIST <= count <= HANDFUL:
            return screening.reason_for_prices(count, len(ours))
        return ""

    def _about_archiving(self) -> str:
        """Objects to archiving missing products if the file seems cut, or has more unreadable rows than before."""
        shape = self._shape
        if not (self._archives_missing and shape.absent):
            return ""
        if len(shape.unidentified_lines) > shape.unidentified_before:
            lines = ", ".join(map(line_name, shape.unidentified_lines[:5]))
            return f"{shape.absent} products seem to be missing, but may be in rows that can't be read: {lines}"
        return f"{shape.absent} of {shape.managed} would be archived, but {shape.cut}" if shape.cut else ""

    def _about_the_shop(self) -> str:
        """Objects to a file that may be another shop's: it lacks most of the import's products, and has many new ones.

        For example, it lacks 60 of the import's 100 products, and has more than 30 new ones.
        """
        shape, source = self._shape, self._import.source
        if not source or source.every_file or self._archives_missing:
            return ""
        if shape.absent > HANDFUL and 2 * shape.absent > shape.managed and 2 * shape.new_rows > shape.absent:
            lacks = f"it lacks {shape.absent} of {shape.managed} products, and has {shape.new_rows} new"
            return f"it may be another shop's file: {lacks}"
        return ""
