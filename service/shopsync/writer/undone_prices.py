"""Marks the prices of a repricing that was undone, so that the next pass does not write them again.

The mark is meta of the post, and so is committed together with the price that is put back.
"""

import time

from msgspec import Struct

from shopsync.core.advice import Advice, Button
from shopsync.settings.pricing import REPRICE
from shopsync.store.findings import Finding, Kind, replace_findings
from shopsync.store.store import Store
from shopsync.writer.changes import OWN_PREFIX, REPRICED_FROM
from shopsync.writer.conventions import as_meta
from shopsync.writer.posts import SitePost

# This meta key holds an `UndonePrice`.
PRICE_UNDONE = f"{OWN_PREFIX}price_undone"


class UndonePrice(Struct):
    """Says when a post's price was put back, and which source prices the undone one came from."""

    undone_at: float = 0
    # This is the value that `REPRICED_FROM` had.
    sources: str = ""


def mark_if_undone(post: SitePost) -> bool:
    """Marks a post whose price is being put back, and returns whether it is."""
    if not (post.changes("_regular_price") or post.changes("_sale_price")):
        return False
    post.meta[PRICE_UNDONE] = as_meta(UndonePrice(time.time(), post.stored_meta.get(REPRICED_FROM) or ""))
    return True


async def report_undone_prices(store: Store, *, are_any: bool) -> None:
    """Starts, renews or ends the alert which says that some prices stay undone."""
    message = f"{REPRICE}: prices that an undo put back stay so, until the rules or their source prices change"
    button = Button("Reprice them", "resync", REPRICE, "Write the prices that were undone again?")
    advice = Advice(f"resync {REPRICE}", "writes them again", button)
    alerts = [Finding(Kind.REPRICE, message, "alert", "undone", advice)] if are_any else []
    await replace_findings(store, REPRICE, f"{REPRICE}:undone", alerts)
