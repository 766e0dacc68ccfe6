"""The routes of the pages that explain one thing: a feature, or the prices of a product."""

from typing import Annotated

from fastapi import Path, Request, Response

from shopsync.app.api.context import context
from shopsync.app.dashboard.rendering import page
from shopsync.app.dashboard.routes import page_router
from shopsync.app.ops import charts
from shopsync.app.ops.history import recent_runs
from shopsync.app.ops.names import products_on_the_feed
from shopsync.app.ops.status import report
from shopsync.catalogue.readings import MAX_ID
from shopsync.core.errors import NotFoundError
from shopsync.framework.details import MOST_ROWS, Product, Visit

_LATEST_RUNS = 5
# These are the stages of a `PriceBreakdown`.
_STAGES = {
    "base": "It starts from",
    "currency": "At the exchange rate",
    "tax": "With tax added or taken off",
    "markup": "With the markup",
    "rounding": "Rounded",
    "floor": "At least the lowest margin",
    "advertised": "At least the advertised minimum",
    "price": "The price",
    "auto_accept": "Offers are accepted from",
    "auto_reject": "Offers are refused under",
}

router = page_router()


@router.get("/details/{subject}")
async def details(request: Request, subject: str, secrets: bool = False) -> Response:
    """Shows one card with all its concerns, what its feature adds, and its latest runs."""
    service = context(request).service
    status = await report(service)
    if not (card := next((one for one in status.cards if one.subject == subject), None)):
        raise NotFoundError("the overview has no such card now")
    visit = Visit(status, str(request.base_url).rstrip("/"), secrets)
    sections = []
    # The card refreshes itself more often than the sections, for which a feature may read the whole shop.
    if request.headers.get("x-refresh") != "live":
        owners = (feature for feature in service.features if feature.subject == subject)
        sections = [section for feature in owners for section in await feature.details(visit)]
    cells = (cell for section in sections for row in section.rows[:MOST_ROWS] for cell in row)
    runs = [run for job in card.jobs for run in await recent_runs(service, job, None, 0, _LATEST_RUNS)]
    return page(
        request,
        "details",
        status=status,
        card=card,
        days=await charts.last_day(service.store),
        sections=sections,
        most=MOST_ROWS,
        products=await products_on_the_feed(service, {cell.id for cell in cells if isinstance(cell, Product)}),
        runs=sorted(runs, key=lambda run: -run.id)[:_LATEST_RUNS],
    )


@router.get("/prices/{id}")
async def prices(request: Request, id: Annotated[int, Path(ge=1, le=MAX_ID)]) -> Response:
    """Shows each stage of a product's prices, for everything that has price rules."""
    service = context(request).service
    found = [one for feature in service.features for one in await feature.price_breakdowns([id])]
    products = await products_on_the_feed(service, {id, *(one.id for one in found)})
    return page(request, "prices", id=id, breakdowns=found, products=products, stages=_STAGES)
