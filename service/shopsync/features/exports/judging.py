"""Takes an export's changes through its gate, which holds a great loss of items and a collapse of prices.

An item that the gate holds stays in the file as it was. One that the shop no longer shows is never held.
"""

from collections.abc import Mapping
from contextlib import suppress

from pyroaring import BitMap64
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.exports.blocks import Summary
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm, Size, site_limits
from shopsync.runs.gate.prices import Price, PriceMove
from shopsync.runs.gate.screening import Proposal, Screening
from shopsync.runs.run import Difference
from shopsync.settings import Settings
from shopsync.store.store import Store

_PRICE_FIELDS = ("regular_price", "sale_price", "price")


def export_gate(settings: Settings, store: Store, name: str) -> Gate:
    limits = site_limits(settings.exports[name].guard, settings.sync.removal_cap_percent)
    loss = limits.by_harm[Harm.REMOVAL]._replace(what="items would be left out", guards_small_targets=True)
    by_harm = {Harm.PRICE: limits.by_harm[Harm.PRICE], Harm.REMOVAL: loss}
    return Gate(store, f"export:{name}", f"the export {name}", limits._replace(by_harm=by_harm))


async def held_items(
    screening: Screening, before: Mapping[int, Summary], after: Mapping[int, Summary], names: Mapping[int, str]
) -> set[int]:
    """Proposes the changes of some blocks, and returns the items that must stay as they were.

    `names` has the items that the shop shows.
    """
    proposals = list(filter(None, (_proposal(id_, before.get(id_), after.get(id_)) for id_ in names)))
    looked_at = {one.id for one in proposals} | {one.id for one in before.values() if one.is_held}
    if not looked_at:
        return set()
    clearance = await screening.propose(
        proposals, looked_at, lambda id_: _describe(names[id_], before[id_], after.get(id_))
    )
    await screening.note_written(clearance, [one for one in proposals if one.id not in clearance.waiting])
    return set(clearance.waiting)


async def judge(screening: Screening, items: int) -> bool:
    """Has the gate judge the waiting changes to a file with this many items. Returns whether any have passed."""
    released = BitMap64()

    async def note_release(_: AsyncConnection, ids: BitMap64) -> None:
        released.update(ids)

    await screening.judge({Harm.PRICE: Size(items), Harm.REMOVAL: Size(items)}, on_release=note_release)
    return bool(released)


def _proposal(id_: int, old: Summary | None, new: Summary | None) -> Proposal | None:
    was_in, is_in = bool(old and old.size), bool(new and new.size)
    move = None
    if old and new and old.prices != new.prices and (was_in or is_in):
        move = PriceMove(_price(old), _price(new))
    if was_in and not is_in:
        return Proposal(id_, id_, {Harm.REMOVAL: ""}, move)
    if is_in and not was_in:
        return Proposal(id_, id_, price=move, mends=(Harm.REMOVAL,))
    return Proposal(id_, id_, price=move) if move else None


def _price(summary: Summary) -> Price:
    regular, sale, current = summary.prices
    regular = regular or current
    override = None if _amount(current) in (_amount(regular), _amount(sale or regular)) else _amount(current)
    return Price(_amount(regular), _amount(sale) if sale else None, override)


def _amount(price: str) -> float:
    with suppress(ValueError):
        return float(price)
    return 0


def _describe(name: str, old: Summary, new: Summary | None) -> list[Difference]:
    differences = []
    if new:
        changes = zip(_PRICE_FIELDS, old.prices, new.prices, strict=True)
        differences += [Difference("item", old.id, name, *change) for change in changes if change[1] != change[2]]
    if old.size and not (new and new.size):
        reason = new.reason if new else "it is out of the export's scope"
        differences.append(Difference("item", old.id, name, "in the file", "yes", f"no: {reason}"))
    return differences
