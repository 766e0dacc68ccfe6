"""Settings for an import that is one of several suppliers."""

from typing import Any

from pydantic import model_validator

from shopsync.settings.sections import Section

# This is the name of the job that drops the offers of suppliers that the settings no longer have.
FORMER_OFFERS = "former-offers"
# A supplier that sends a file each week may be some days late.
USUAL_OFFER_DAYS = 10


class Priority(Section):
    """A supplier's `priority` table. Among the offers that are in stock, only those of the highest priority count."""

    price: int = 0
    stock: int = 0

    @model_validator(mode="before")
    @classmethod
    def _a_number_is_short_for_both(cls, given: Any) -> Any:
        return {"price": given, "stock": given} if isinstance(given, int) else given
