"""Orders an attribute's new options among its existing ones, as far as the products' lists imply an order.

The options that the site has keep their order. With M and L there, the list "S, M, L, XL" puts S before M and XL after
L. A new option whose position no list implies comes last. If the attribute has no order numbers yet, such an option is
sorted by name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from shopsync.wordpress.attributes import CUSTOM_ORDER
from shopsync.writer.attributes import options_of
from shopsync.writer.batch import Batch
from shopsync.writer.changes import AttributeChange
from shopsync.writer.term import ORDER, SiteTerm

# Order numbers are this far apart, so that a later option fits in without a write to the others.
_GAP = 100


class _Lists:
    """What the products' lists of options tell about the order of one attribute's new options."""

    def __init__(self) -> None:
        self.new: dict[SiteTerm, None] = {}
        # These map each option to its neighbours in any list. The inner dicts serve as ordered sets.
        self.before: defaultdict[SiteTerm, dict[SiteTerm, None]] = defaultdict(dict)
        self.after: defaultdict[SiteTerm, dict[SiteTerm, None]] = defaultdict(dict)

    def add(self, options: list[SiteTerm]) -> None:
        self.new |= dict.fromkeys(term for term in options if not term.stored)
        for first, second in pairwise(dict.fromkeys(options)):
            self.after[first][second] = self.before[second][first] = None

    def _new_in_order(self) -> Iterator[SiteTerm]:
        """Yields the new options, each after those that some list puts before it.

        Unlike graphlib's sort, this tolerates lists that contradict each other.
        """
        seen = set()
        for start in self.new:
            path = [] if start in seen else [(start, iter(self.before[start]))]
            seen.add(start)
            while path:
                earlier = next((term for term in path[-1][1] if term in self.new and term not in seen), None)
                if earlier:
                    seen.add(earlier)
                    path.append((earlier, iter(self.before[earlier])))
                else:
                    yield path.pop()[0]

    def number(self, highest: int) -> bool:
        """Gives each new option its order number. Returns whether there was room for all of them.

        `highest` is the attribute's highest number so far. With M at 100 and L at 200, S before M gets 0, one option
        between them gets 150, and XL after L gets 300.
        """
        ordered, has_room = list(self._new_in_order()), True
        # This has, for each new option, the number that it must stay below, and how many new options, itself included,
        # must fit in below that number.
        limits: dict[SiteTerm, tuple[int, int]] = {}
        for term in reversed(ordered):
            term.order, following = None, self.after[term]
            has_room &= all(one.order is not None for one in following if one.stored)
            ahead = [(one.order, 0) for one in following if one.stored and one.order is not None]
            ahead += [limits[one] for one in following if one in limits]
            if ahead:
                limits[term] = min(limit for limit, _ in ahead), 1 + max(between for _, between in ahead)
        for term in ordered:
            lowest = max((one.order for one in self.before[term] if one.order is not None), default=None)
            limit, count = limits.get(term, (None, 0))
            if limit is not None and lowest is None:
                term.order = limit - _GAP * count
            elif limit is not None and lowest is not None and lowest <= limit:
                has_room &= limit - lowest > count
                term.order = lowest + (limit - lowest) // (count + 1)
            elif self.before[term] or self.after[term] or highest:
                term.order = highest = max(highest, lowest or 0) + _GAP
            else:
                term.order = 0
        return has_room


async def order_new_options(batch: Batch, attributes: Iterable[AttributeChange]) -> None:
    """Gives new options their order numbers. Call it once their terms have been resolved.

    If there is no room between the old numbers, an attribute with a custom order is renumbered as a whole.
    """
    by_taxonomy = defaultdict[str, _Lists](_Lists)
    for attribute in attributes:
        options = options_of(batch, attribute, attribute.sequence)
        if not all(term.stored for term in options):
            by_taxonomy[attribute.taxonomy].add(options)
    for taxonomy, lists in by_taxonomy.items():
        has_room = lists.number(await _highest_number(batch, taxonomy))
        if not has_room and batch.site.attributes[taxonomy].order_by == CUSTOM_ORDER:
            present = await batch.terms.load_in_order(taxonomy)
            gap = max(_GAP, len(lists.new) + 1)
            for position, term in enumerate(present, 1):
                term.order = position * gap
            lists.number(len(present) * gap)


async def _highest_number(batch: Batch, taxonomy: str) -> int:
    ((highest,),) = await batch.sql.rows(
        "SELECT MAX(meta_value + 0) FROM {termmeta} JOIN {term_taxonomy} USING (term_id)"
        " WHERE taxonomy = ? AND meta_key = ?",
        taxonomy,
        ORDER,
    )
    return max(int(highest or 0), 0)
