"""The dashboard's page of what mirrors and marketplaces have sold, and its buttons for the sales that wait."""

import re
from collections.abc import Sequence

from shopsync.core.advice import Button
from shopsync.core.errors import UsageError
from shopsync.features.sales.concerns import Decision
from shopsync.framework.details import MOST_ROWS, Cell, Product, Section
from shopsync.runs.run import as_time
from shopsync.stock.sales import BOOKING, Sale

LISTED_DAYS = 7
_COLUMNS = ("Product", "Units", "Order", "Placed")
_CHOICE = re.compile(r"(?P<verdict>book|booked) (?P<channel>\S+) (?P<ids>[0-9]{1,18}(?:,[0-9]{1,18})*)")


def decision_in(choice: str) -> Decision:
    """Reads a button's choice, such as "book outlet 15,16"."""
    if not (found := _CHOICE.fullmatch(choice)):
        raise UsageError("that is not a decision on sales")
    ids = list(map(int, found["ids"].split(",")))
    return Decision(found["channel"], "book" if found["verdict"] == "book" else "booked", ids)


def waiting_section(channel: str, sales: Sequence[Sale]) -> Section:
    """Lists a channel's sales that the shop's stock does not include yet. A button covers only listed products."""
    ids = list(dict.fromkeys(sale.post_id for sale in sales[:MOST_ROWS]))
    return Section(
        f"Sold on {channel}, and not yet off the shop's stock",
        "If you have lowered the stock yourself, say so, or these units would be taken off twice.",
        buttons=_buttons(channel, ids, "all listed") if len(ids) > 1 else (),
        columns=(*_COLUMNS, ""),
        rows=[[*_cells(sale, sale.waiting), _buttons(channel, [sale.post_id], "it")] for sale in sales],
    )


def recent_section(channel: str, sales: Sequence[Sale]) -> Section:
    """Lists a channel's latest sales, the newest first."""
    rows = [[*_cells(sale, sale.units), _state(sale)] for sale in reversed(sales)]
    title = f"Sold on {channel} in the last {LISTED_DAYS} days"
    return Section(title, "" if rows else "Nothing.", columns=(*_COLUMNS, "The shop's stock"), rows=rows)


def _state(sale: Sale) -> str:
    if sale.waiting:
        return "not yet taken off"
    if not sale.units:
        return "given back"
    return "by hand, or with earlier sales" if sale.base >= sale.units else "taken off"


def _cells(sale: Sale, units: object) -> list[Cell]:
    if not sale.order_id:
        return [Product(sale.post_id), f"{units} sold", "earlier sales", None]
    return [Product(sale.post_id), f"{units} sold", f"order {sale.order_id}", as_time(sale.placed_at)]


def _buttons(channel: str, ids: list[int], what: str) -> list[Button]:
    covered = f"{channel} {','.join(map(str, ids))}"
    sold = f"what {channel} has sold of {'these products' if ids[1:] else 'this product'}"
    return [
        Button(f"Take {what} off", "choose", BOOKING, f"Lower the shop's stock by {sold}?", f"book {covered}"),
        Button(
            f"I have taken {what} off",
            "choose",
            BOOKING,
            f"Does the shop's stock already include {sold}? shopsync will then not take it off.",
            f"booked {covered}",
        ),
    ]
