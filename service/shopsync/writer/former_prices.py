"""The prices that a product has had, for an import that must know the lowest (EU Omnibus). The plugin adds to them."""

import re
from datetime import datetime

from shopsync.writer.changes import FORMER_PRICES
from shopsync.writer.posts import Post

WINDOW_SECONDS = 30 * 86400
# So many prices are kept even when they seem too old to matter, since the clock may be wrong.
ALWAYS_KEPT = 8
# Until when it was charged, and the price: "1798877445:9.50 1798963845:12".
_NOTE = re.compile(r"(\d{1,12}):(\d+(?:\.\d+)?)")


def former_prices(post: Post) -> list[tuple[int, str]]:
    return [(int(until), price) for until, price in _NOTE.findall(post.stored_meta.get(FORMER_PRICES) or "")]


def ask_for_notes(post: Post) -> None:
    """From the next write on: the caller keeps its own record of the price that this one replaces."""
    post.meta.setdefault(FORMER_PRICES, "")
    post.is_price_recorded = True


def note_former_price(post: Post, moment: datetime) -> None:
    """Only where notes have been asked for, so that other products cost nothing."""
    if FORMER_PRICES not in post.stored_meta or post.is_price_recorded:
        return
    before, now = post.stored_lists.get("_price", [])[:1], int(moment.timestamp())
    if before and before != post.lists.get("_price") and _NOTE.fullmatch(note := f"{now}:{before[0]}"):
        # One that is no lower than this one, or too old, can't be the lowest again. The oldest come first.
        lower = [(until, price) for until, price in former_prices(post) if float(price) < float(before[0])]
        recent = sum(until > now - WINDOW_SECONDS for until, _ in lower)
        kept = [f"{min(until, now)}:{price}" for until, price in lower[-max(recent, ALWAYS_KEPT) :]]
        post.meta[FORMER_PRICES] = " ".join([*kept, note])
