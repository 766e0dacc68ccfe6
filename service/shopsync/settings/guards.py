"""Settings for when the gate holds a change to a site."""

from pydantic import Field

from shopsync.settings.sections import Section


class Guard(Section):
    price_factor: float = Field(2, gt=1)
    price_percent: float = Field(10, ge=0, le=100)
    price_count: int = Field(500, ge=1)
    sold_out_percent: float = Field(50, ge=0, le=100)
