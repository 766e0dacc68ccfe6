"""Keeps the sales that a marketplace has shown and that shopsync does not book, until a person says that they have.

A lower stock in the shop does not settle one, since the shop may have sold those units itself.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.core.advice import Button
from shopsync.framework.details import MOST_ROWS, Product, Section
from shopsync.runs.due_work import Work, WorkQueue
from shopsync.runs.run import as_time
from shopsync.settings.values import short_digest
from shopsync.stock.sales import Sale
from shopsync.store.store import Store
from shopsync.store.tables import due_work

if TYPE_CHECKING:
    from shopsync.features.marketplaces.listing import ListingState


class UnbookedSales:
    """One marketplace's sales that wait for a person. Each is a `Sale` whose `line` is the ID of its task."""

    def __init__(self, store: Store, name: str) -> None:
        self._name = name
        self._queue = WorkQueue(store, f"unbooked-sales:{short_digest(name)}")

    async def record(self, connection: AsyncConnection, states: Iterable["ListingState"]) -> None:
        """Takes the `unbooked` units out of these listings, in the transaction that stores their counts."""
        if sold := [state for state in states if state.unbooked]:
            tasks = (Work(details=[one.ref, one.product_id, one.post_id, one.unbooked]) for one in sold)
            await self._queue.add(connection, tasks)
            for state in sold:
                state.unbooked = 0

    async def waiting(self) -> list[Sale]:
        """Returns the sales, oldest first."""
        sales = []
        for task in await self._queue.find(order=due_work.c.id):
            ref, product_id, post_id, units = task.details
            sales.append(Sale(self._name, str(task.id), ref, product_id, post_id, units, task.added_at))
        return sales

    async def settle(self, sales: Iterable[Sale]) -> None:
        await self._queue.finish(Work(id=int(sale.line)) for sale in sales)

    async def clear(self) -> None:
        await self._queue.clear()


def choice_of(sales: Sequence[Sale]) -> str:
    """Returns the text that names just these sales to `MarketplaceFeature.acknowledge`."""
    return ",".join(sale.line for sale in sales)


def unbooked_section(subject: str, sales: Sequence[Sale]) -> Section:
    """Lists the sales on the dashboard's page of the marketplace with this subject."""

    def button(what: str, covered: Sequence[Sale]) -> Button:
        question = "Does the shop's stock already include this? shopsync does not take it off."
        return Button(f"I have taken {what} off", "acknowledge", subject, question, choice_of(covered))

    return Section(
        "Sold here, and not known to be off the shop's stock",
        "Lower the shop's stock by these units, unless you have already. Then say so here.",
        buttons=[button("all listed", sales[:MOST_ROWS])] if len(sales) > 1 else (),
        columns=("Product", "Units", "Listing", "Seen", ""),
        rows=[
            [Product(one.post_id), f"{one.units} sold", one.order_id, as_time(one.placed_at), [button("it", [one])]]
            for one in sales
        ],
    )
