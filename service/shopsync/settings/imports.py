"""Settings for imports: each import as a whole, and the conventions that they all share.

An import owns the fields that it keeps up to date, on each product that no other import with those fields had first.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from shopsync.settings.fields import MetaKey
from shopsync.settings.guards import Guard
from shopsync.settings.import_files import FileKeys
from shopsync.settings.import_mapping import NEEDS_MATCH, TERMS_OR_PRODUCTS, MappingKeys
from shopsync.settings.pricing import MarginRules, Pricing
from shopsync.settings.sections import Section
from shopsync.settings.suppliers import SupplierKeys
from shopsync.settings.values import Host


class Conventions(Section):
    """The `[conventions]` table: the meta keys and the archive category that all imports share.

    These names are settings because a sync tool that the shop used before may already have chosen them.
    """

    gtin_key: MetaKey | Literal["_global_unique_id"] = "_global_unique_id"
    archive_category: Annotated[str, Field(min_length=1, max_length=200)] = "Archive"
    saved_categories_key: MetaKey | None = None
    pim_flag: MetaKey | None = None
    language_key: MetaKey | None = None


class Import(SupplierKeys, MappingKeys, FileKeys):
    """An `[imports.NAME]` table: where one import's input comes from, how it is read, and what it may change.

    The keys here are the rules for writing its rows into the shop. The base classes have the others.
    """

    creates: bool = True
    create_as: Literal["publish", "draft", "pending", "private"] | None = None
    min_price: float | None = Field(None, ge=0)
    unbooked_statuses: list[Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,20}$")]] = ["processing", "on-hold"]
    unbooked_days: float = Field(14, gt=0, le=3650)
    archive: list[Literal["missing", "empty"]] = []
    guard: Guard = Field(default_factory=Guard)
    # Its images may come from these hosts, besides those that the shop allows for every import.
    image_hosts: list[Host] = []

    # These rules make the price from the row's cost, source price or regular price.
    price: MarginRules | None = None

    @model_validator(mode="before")
    @classmethod
    def _suppliers_archive_by_default(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("supplier")):
            return given
        is_partial = isinstance(source := given.get("source"), dict) and source.get("every_file")
        return given if is_partial else {"archive": ["missing"], **given}

    @model_validator(mode="after")
    def _offers_can_be_made(self) -> Self:
        if (self.supplier or self.price) and self.terms:
            raise ValueError("supplier and price are for products, not `terms`")
        if (self.supplier or self.price) and self.promotion:
            raise ValueError("promotion can't go with supplier or price: map sale_price")
        return self

    @model_validator(mode="after")
    def _rules_have_a_mapping(self) -> Self:
        if self.terms and self.archive:
            raise ValueError(TERMS_OR_PRODUCTS)
        if self.query and not (self.match or self.terms):
            raise ValueError(NEEDS_MATCH)
        if self.match and self.creates and not all("name" in names for names in self._names_by_language):
            raise ValueError("can't create a product without a name: map one, or set creates = false")
        return self

    @model_validator(mode="after")
    def _rules_have_their_fields(self) -> Self:
        if "empty" in self.archive and not {"stock_quantity", "regular_price"} <= self.fields.keys():
            raise ValueError('archive = ["empty"] needs the fields stock_quantity and regular_price')
        if "unbooked_statuses" in self.model_fields_set and self.unbooked_statuses and not self._can_oversell:
            raise ValueError("unbooked_statuses needs the field stock_quantity")
        if {"pending", "wc-pending"}.intersection(self.unbooked_statuses):
            raise ValueError("unbooked_statuses can't have pending: WooCommerce takes those off once they are paid")
        if "missing" in self.archive and self.source and self.source.every_file:
            raise ValueError('archive = ["missing"] needs whole files, and every_file is for partial ones')
        return self

    @property
    def lists_everything(self) -> bool:
        """Whether each file should list every product, so that a missing one is archived or has its stock zeroed."""
        zeroes_absent = self.warehouses and self.warehouses.absent_is_zero
        return bool("missing" in self.archive or zeroes_absent or self.supplier) and self.has_whole_files

    @property
    def has_own_skus(self) -> bool:
        """Whether a supplier numbers its articles in its own way. By default, any that has GTINs does."""
        return bool(not self.match or self.match.gtin) if self.own_skus is None else self.own_skus

    @property
    def in_shop_currency(self) -> bool:
        """Whether the file's source prices and costs are in the shop's currency, whatever the source currency is."""
        return bool(self.price and self.price.in_shop_currency)

    def amounts_currency(self, pricing: Pricing) -> str | None:
        """Returns the currency of the file's source prices and costs. None means the shop's."""
        return None if self.in_shop_currency else pricing.source_currency

    def price_base_key(self, pricing: Pricing) -> str:
        """Returns the meta key that the `price` rules start from. Unless they name a base, a cost alone is that."""
        assert self.price
        has_price = not self.match or {"regular_price", f"meta:{pricing.source_key}"} & self.fields.keys()
        by_cost = self.price.base == "cost" or not (has_price or "base" in self.price.model_fields_set)
        return pricing.cost_key if by_cost else pricing.source_key

    @property
    def _can_oversell(self) -> bool:
        """Whether the import sets the stock of existing products, and so could put units that were sold back in stock.

        Stock in `on_create` counts only with languages, since a new product has sales only if it is a translation of an
        existing one. Any supplier's row writes the sum of all their stock.
        """
        if self.supplier:
            return True
        if not (self.match or self.terms):
            return self.owns is None or "stock_quantity" in self.claims
        return "stock_quantity" in (self.all_fields if self.languages else self.fields)

    @property
    def may_take_own_export(self) -> bool:
        """Whether it is possible that the import sets stock from this shop's own WooCommerce export.

        `same_shop = false` rules that out.
        """
        return self._can_oversell and not (self.match or self.supplier) and self.same_shop is not False

    @property
    def reads_orders(self) -> bool:
        """Whether the import must read the shop's orders, to subtract recent sales from the imported stock figures."""
        return self.may_take_own_export or (self._can_oversell and bool(self.unbooked_statuses))
