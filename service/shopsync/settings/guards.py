"""Settings for the gate, which makes suspicious bulk changes to a site wait for a person's approval."""

from pydantic import Field

from shopsync.settings.sections import Section


class Guard(Section):
    """A `guard` table: how many suspicious changes a site may get in 24 hours before they need approval.

    A price change is suspicious if the price is removed, or falls or rises by `price_factor` or more. With the defaults
    and 2,000 prices, 200 may halve or double, but 201 need approval, being over 10%. With 20,000 prices, 501 need
    approval, being over `price_count`. `runs/gate/limits.py` has the rules for small numbers.
    """

    price_factor: float = Field(2, gt=1)
    price_percent: float = Field(10, ge=0, le=100)
    price_count: int = Field(500, ge=1)
    sold_out_percent: float = Field(50, ge=0, le=100)
