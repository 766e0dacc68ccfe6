"""The form in which a supplier's offer is shown."""

from typing import Literal

from msgspec import Struct


class OfferReport(Struct):
    """One supplier's offer for a product or variation, with the amounts as its file gave them."""

    id: int
    sku: str
    supplier: str
    state: Literal["current", "dropped", "stale"]
    cost: str | None
    price: str | None
    sale_price: str | None
    stock_quantity: int | float | None
    stock_status: str | None
    # Whether it is the winner, and whether its units are in the sum.
    gives_price: bool
    gives_stock: bool

    @property
    def summary(self) -> str:
        """The offer in words, such as "cost 8.00, stock 5: gives the price and stock"."""
        if self.state != "current":
            return "has gone stale" if self.state == "stale" else "no longer offered"
        stock = self.stock_status if self.stock_quantity is None else self.stock_quantity
        facts = {"cost": self.cost, "price": self.price, "sale price": self.sale_price, "stock": stock}
        gives = [what for what, does in (("the price", self.gives_price), ("stock", self.gives_stock)) if does]
        said = ", ".join(f"{label} {value}" for label, value in facts.items() if value is not None)
        return f"{said}: gives {' and '.join(gives)}" if gives else said
