"""Settings for an import that is one of several suppliers."""

from typing import Any, Self

from pydantic import Field, model_validator

from shopsync.settings.sections import Section

# This is the name of the job that drops the offers of suppliers that the settings no longer have.
FORMER_OFFERS = "former-offers"
# The job that makes an import's prices follow new rules and rates is named by this and the import's name.
REFRESH_PREFIX = "prices:"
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


class SupplierKeys(Section):
    """The keys of an import that make its price and stock one offer among several."""

    supplier: bool = False
    priority: Priority = Field(default_factory=Priority)
    # Its offers fall out if no file comes for so long. With 0 they never do.
    max_offer_days: float = Field(USUAL_OFFER_DAYS, ge=0, le=3650)
    own_skus: bool | None = None

    @model_validator(mode="after")
    def _keys_are_a_suppliers(self) -> Self:
        if not self.supplier and (keys := {"priority", "max_offer_days", "own_skus"} & self.model_fields_set):
            raise ValueError(f"{min(keys)} needs supplier = true")
        return self
