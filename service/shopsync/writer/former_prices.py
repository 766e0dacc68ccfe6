"""Keeps a product's earlier prices, for an import that must know the lowest of the last 30 days (EU Omnibus).

Each earlier price is a note in one meta row. Our WordPress plugin adds notes to that row too.
"""

import re

from shopsync.writer.changes import FORMER_PRICES
from shopsync.writer.posts import SitePost

WINDOW_SECONDS = 30 * 86400
# This many prices are kept even when they seem too old to matter, since the clock may be wrong.
ALWAYS_KEPT = 8
# Each note has the time until which a price was charged, and the price: "1798877445:9.50 1798963845:12".
_NOTE = re.compile(r"(\d{1,12}):(\d+(?:\.\d+)?)")


def former_prices(post: SitePost) -> list[tuple[int, str]]:
    """Returns the stored notes, oldest first: until when each price was charged, in Unix seconds, and the price."""
    return [(int(until), price) for until, price in _NOTE.findall(post.stored_meta.get(FORMER_PRICES) or "")]


def start_noting_prices(post: SitePost) -> None:
    """Starts recording the post's replaced prices, from the next write on.

    The caller must itself record the price that the current write replaces.
    """
    post.meta.setdefault(FORMER_PRICES, "")
    post.is_price_recorded = True


def note_former_price(post: SitePost, now: int) -> None:
    """Notes the price that this write replaces, and drops the notes that can't be the lowest again.

    Say the notes are 9.50 and 12, and a price of 11 is replaced. They become 9.50 and 11: any period that includes the
    12 also includes the later and lower 11.

    Notes are kept only after `start_noting_prices`, so other products cost nothing.
    """
    if FORMER_PRICES not in post.stored_meta or post.is_price_recorded:
        return
    before = post.stored_lists.get("_price", [])[:1]
    if before and before != post.lists.get("_price") and _NOTE.fullmatch(note := f"{now}:{before[0]}"):
        # A price that is no lower than the replaced one, or is too old, can't be the lowest again.
        lower = [(until, price) for until, price in former_prices(post) if float(price) < float(before[0])]
        recent = sum(until > now - WINDOW_SECONDS for until, _ in lower)
        kept = [f"{min(until, now)}:{price}" for until, price in lower[-max(recent, ALWAYS_KEPT) :]]
        post.meta[FORMER_PRICES] = " ".join([*kept, note])
