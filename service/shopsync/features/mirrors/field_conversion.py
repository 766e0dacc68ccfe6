"""Gives a portion's products the custom fields that they are to have on a mirror of another currency or tax basis."""

from collections.abc import Callable
from typing import Any, NamedTuple

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.money_fields import MoneyFields
from shopsync.pricing.pipeline import NoPriceError
from shopsync.settings.staff_fields import META
from shopsync.wordpress.records import Product

# WooCommerce Subscriptions charges by these custom fields, if a collection lists them. They follow the prices.
SUBSCRIPTION_PRICE, SIGN_UP_FEE = "_subscription_price", "_subscription_sign_up_fee"


class ConvertedFields(NamedTuple):
    """A product's custom fields as the mirror is to have them."""

    fields: dict[str, Any]
    # This says why a field is left out, if one is.
    fault: str


class FieldConversion:
    """Converts one collection's fields that hold money, and leaves out those that can't be converted."""

    def __init__(self, collection: MirroredCollection, table: str) -> None:
        """`table` is the name of the mirror's section of the settings, for messages."""
        self._mapping = collection.mapping
        self._money = MoneyFields(collection.mapping.money_fields)
        self._table, self._setting = table, f"{table}.mapping.{collection.name}.money_fields"

    def names_in(self, product: Product) -> list[str]:
        """Returns the names of a product's mirrored fields that may hold money."""
        names = []
        for name, value in product.fields.items():
            own_name = self._mapping.fields.get(name, name)
            follows_prices = own_name == name and name in (SUBSCRIPTION_PRICE, SIGN_UP_FEE)
            if own_name and not follows_prices and self._money.may_hold_money(name, value):
                names.append(name)
        return names

    def fields_of(self, product: Product, convert: Callable[[str], str] | None) -> ConvertedFields:
        """Returns a product's fields for the mirror.

        `convert` gives the mirror's amount for the shop's. It is None if the mirror has no price rules.
        """
        fields, fault = dict(product.fields), ""
        for name in self.names_in(product):
            try:
                fields[name] = self._converted(name, fields[name], convert)
            except NoPriceError as error:
                del fields[name]
                if META + name not in self._mapping.staff_fields:
                    fault = f"the field {name} is left out: {error}"
        return ConvertedFields(fields, fault)

    def _converted(self, name: str, value: Any, convert: Callable[[str], str] | None) -> Any:
        if path := self._money.doubtful_path(name, value):
            raise NoPriceError(
                "it looks like money, and the mirror has another currency or tax basis."
                f' In {self._setting}, set "{path}" to true to convert it, or to false to copy it'
            )
        if not convert:
            raise NoPriceError(f"it is money, which is converted only if {self._table}.price is set")
        return self._money.converted(name, value, convert)
