"""Takes an export's changes through its gate, which holds a great loss of items and a collapse of prices.

An item that the gate holds stays in the file as it was. One that the shop no longer shows is never held.
One that comes back is judged by its last price in the file, and stays out while it is held.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from pyroaring import BitMap64
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.features.exports.blocks import Summary
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm, Size, site_limits
from shopsync.runs.gate.prices import Price, PriceHistory, PriceMove, save_history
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


class ItemJudge:
    """Proposes one run's changes of items to the gate, and has them judged."""

    def __init__(self, screening: Screening) -> None:
        self._screening = screening
        # The items that are coming back into the file.
        self._returning = BitMap64()

    async def held_items(
        self, before: Mapping[int, Summary], after: Mapping[int, Summary], names: Mapping[int, str]
    ) -> set[int]:
        """Proposes the changes of some blocks, and returns the items that must stay as they were, in the file or out.

        `names` has the items that the shop shows.
        """
        were_in, are_in = ({one.id: one for one in some.values() if one.size} for some in (before, after))
        last_prices = await self._last_prices(are_in.keys() - were_in.keys())
        self._returning.update(last_prices)
        proposals = []
        for id_ in names:
            if id_ in were_in:
                proposals += _proposals_for_present(were_in[id_], after.get(id_))
            elif id_ in are_in:
                move = PriceMove(last_prices[id_], _price(are_in[id_])) if id_ in last_prices else None
                proposals.append(Proposal(id_, id_, price=move, mends=(Harm.REMOVAL,)))
        looked_at = {one.id for one in proposals} | {one.id for one in before.values() if one.is_held}
        if not looked_at:
            return set()

        def describe(id_: int) -> list[Difference]:
            if id_ in last_prices:
                return _describe_return(names[id_], last_prices[id_], after[id_])
            return _describe_change(names[id_], before[id_], after.get(id_))

        clearance = await self._screening.propose(proposals, looked_at, describe)
        await self._screening.note_written(clearance, [one for one in proposals if one.id not in clearance.waiting])
        return set(clearance.waiting)

    async def release_if_few(self, items: int) -> bool:
        """Has the gate judge the waiting changes to a file with this many items. Returns whether any have passed."""
        released = BitMap64()

        async def note_release(_: AsyncConnection, ids: BitMap64) -> None:
            released.update(ids)

        sizes = {Harm.PRICE: Size(items + len(self._returning)), Harm.REMOVAL: Size(items)}
        await self._screening.judge(sizes, on_release=note_release)
        return bool(released)

    async def _last_prices(self, ids: Collection[int]) -> dict[int, Price]:
        """Returns the last price in the file of those of these items that have been in it."""
        if not ids:
            return {}
        gate = self._screening.gate
        history = PriceHistory(gate.target, gate.limits)
        async with gate.store.read() as connection:
            await history.load(connection, ids)
        return history.last_written()


async def remember_prices(connection: AsyncConnection, gate: Gate, leaving: Iterable[Summary]) -> None:
    """Notes the prices of items that leave the file, so that they are judged by those if they come back."""
    prices = {one.id: _price(one) for one in leaving}
    if moves := {id_: PriceMove(price, price) for id_, price in prices.items() if price.regular}:
        history = PriceHistory(gate.target, gate.limits)
        await history.load(connection, moves)
        await save_history(connection, history.rows_after(moves, approved=()))


def _proposals_for_present(old: Summary, new: Summary | None) -> list[Proposal]:
    """Returns the proposal for an item that is in the file, or none if it stays there at the same prices."""
    move = PriceMove(_price(old), _price(new)) if new and old.prices != new.prices else None
    if not (new and new.size):
        return [Proposal(old.id, old.id, {Harm.REMOVAL: ""}, move)]
    return [Proposal(old.id, old.id, price=move)] if move else []


def _price(summary: Summary) -> Price:
    regular, sale, current = summary.prices
    regular = regular or current
    override = None if _amount(current) in (_amount(regular), _amount(sale or regular)) else _amount(current)
    return Price(_amount(regular), _amount(sale) if sale else None, override)


def _amount(price: str) -> float:
    with suppress(ValueError):
        return float(price)
    return 0


def _describe_change(name: str, old: Summary, new: Summary | None) -> list[Difference]:
    differences = []
    if new:
        changes = zip(_PRICE_FIELDS, old.prices, new.prices, strict=True)
        differences += [Difference("item", old.id, name, *change) for change in changes if change[1] != change[2]]
    if not (new and new.size):
        reason = new.reason if new else "it is out of the export's scope"
        differences.append(Difference("item", old.id, name, "in the file", "yes", f"no: {reason}"))
    return differences


def _describe_return(name: str, last: Price, new: Summary) -> list[Difference]:
    differences = [Difference("item", new.id, name, "in the file", "no", "yes")]
    for field, old_amount, new_amount in zip(_PRICE_FIELDS, last, _price(new), strict=True):
        if old_amount != new_amount:
            before, after = ("" if one is None else f"{one:.2f}" for one in (old_amount, new_amount))
            differences.append(Difference("item", new.id, name, field, before, after))
    return differences
