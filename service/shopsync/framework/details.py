"""What a feature's own page on the dashboard is made of. The page opens from the feature's card."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from shopsync.core.advice import Button, Link
from shopsync.framework.health import Status

# A table shows this many rows, and says so if it has more.
MOST_ROWS = 200
PRICES_NOTE = "To see how a product's price is worked out, find it under “Look up”."


class Product(NamedTuple):
    """A cell that names a product or variation, and links to its look-up."""

    id: int


# A time is shown as "5 min ago".
Cell = str | datetime | Product | Sequence[Button] | None


class Section(NamedTuple):
    """A part of a feature's page, under a heading. It may have any of these, which are shown in this order."""

    title: str
    text: str = ""
    facts: Sequence[tuple[str, Cell]] = ()
    buttons: Sequence[Button] = ()
    links: Sequence[Link] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()


class Visit(NamedTuple):
    """What a feature may need to know to make its page."""

    status: Status
    # The address at which the visitor has reached shopsync, such as "https://hub.example".
    address: str
    # Whether the visitor has followed `SHOW_SECRETS`.
    shows_secrets: bool


SHOW_SECRETS = Link("Show the token", "?secrets=true")
