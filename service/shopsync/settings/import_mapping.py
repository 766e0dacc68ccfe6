"""Settings for the mapping of an import: which product each row is about, and where each field comes from."""

from collections import Counter
from typing import Annotated, Any, Self, get_args

from pydantic import Field, model_validator

from shopsync.settings.fields import (
    IMAGE_ALT,
    DimensionUnit,
    FieldKind,
    FieldName,
    MetaKey,
    Text,
    ValueSpec,
    WeightUnit,
    check_options,
    claim_of,
    kind_of,
)
from shopsync.settings.layouts import MAPPED_LAYOUTS, OWN_SHEET, WOOCOMMERCE, ImportFormat, with_layout
from shopsync.settings.sections import Section
from shopsync.settings.values import OneOrMore
from shopsync.settings.variants import Variants

EVERY_FIELD = "every field"
NEEDS_MATCH = "needs `match`, with the column of the gtin, of the sku or of both, or a `format`"
TERMS_OR_PRODUCTS = "takes either `terms` or a mapping of products"
Language = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,19}$")]


class MatchColumns(Section):
    """An import's `match` table: the columns with a product's GTIN, its SKU, and the code of its parent product."""

    gtin: ValueSpec | None = None
    sku: ValueSpec | None = None
    parent: ValueSpec | None = None


class Promotion(Section):
    """An import's `promotion` table: where a row has its sale price, the sale's dates and badge, and a prior price."""

    price: ValueSpec
    starts: ValueSpec | None = None
    ends: ValueSpec | None = None
    symbol: ValueSpec | None = None
    attribute: Text = "promo"
    symbols: dict[str, Annotated[str, Field(min_length=1, max_length=200)]] = {}
    prior_price: ValueSpec | None = None
    prior_price_key: MetaKey = "_lowest_price_30_days"

    @model_validator(mode="after")
    def _symbols_have_a_column(self) -> Self:
        if bool(self.symbol) != bool(self.symbols):
            raise ValueError("symbol and symbols go together")
        return self


class LanguageFields(Section):
    """The field mappings that apply to only one of an import's languages."""

    fields: dict[FieldName, ValueSpec] = {}
    on_create: dict[FieldName, ValueSpec] = {}


class Warehouses(Section):
    """An import's `warehouses` table, for input with a row of stock for each product in each warehouse."""

    column: Text
    # Only the warehouses with these codes count. By default, all do.
    codes: list[str | int] | None = None
    # This is on by default, since ERPs tend to leave out a balance of 0.
    absent_is_zero: bool = True


class TermTree(Section):
    """An import's `terms` table, for input whose rows are categories or other terms, each with a code and a parent."""

    taxonomy: Annotated[str, Field(pattern=r"^\w[\w-]{0,31}$")] = "product_cat"
    code: ValueSpec
    parent: ValueSpec | None = None
    name: ValueSpec | None = None
    names: dict[Language, ValueSpec] = {}

    @model_validator(mode="after")
    def _has_names(self) -> Self:
        if bool(self.name) == bool(self.names):
            raise ValueError("takes either name or, by language, names")
        return self


class MappingKeys(Section):
    """The keys of an import that turn its rows into the fields of products, or into terms."""

    # This names a known layout, which gives whatever the import does not say itself, less the fields in `without`.
    format: ImportFormat | None = None
    without: list[FieldName] = []
    # If this is set, a file must have only these columns.
    required: list[Text] | None = None
    headings: dict[Text, OneOrMore[Text]] = {}

    where: Text | None = None
    match: MatchColumns | None = None
    fields: dict[FieldName, ValueSpec] = {}
    on_create: dict[FieldName, ValueSpec] = {}
    variants: Variants | None = None
    promotion: Promotion | None = None
    # Products in the other languages are translations of those in the first.
    languages: dict[Language, LanguageFields] = {}
    warehouses: Warehouses | None = None
    # With this set, the rows are terms and not products.
    terms: TermTree | None = None
    # These are for a known layout, and the last only for WooCommerce's own export.
    owns: list[FieldName] | None = None
    clears: list[FieldName] = []
    replaces: list[FieldName] = []
    same_shop: bool | None = None

    # If this is set, the file's texts may hold scripts, shortcodes and blocks.
    trusted_html: bool = False

    @model_validator(mode="before")
    @classmethod
    def _layout_fills_the_rest(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("format") in MAPPED_LAYOUTS:
            return with_layout(given, given["format"])
        return given

    @model_validator(mode="after")
    def _mapping_is_whole(self) -> Self:
        if self.terms and (self.match or self.all_fields or self.promotion):
            raise ValueError(TERMS_OR_PRODUCTS)
        if not (self.match or self.terms) and (self.all_fields or self.promotion or self.variants):
            raise ValueError(NEEDS_MATCH)
        if (self.format in (WOOCOMMERCE, OWN_SHEET) and self.match) or (self.format and self.terms):
            raise ValueError(f'format = "{self.format}" takes no {"terms" if self.terms else "match"}')
        if self.without and self.format not in MAPPED_LAYOUTS:
            raise ValueError(f"without needs a format: {', '.join(MAPPED_LAYOUTS)}")
        if self.variants and (self.warehouses or not self.match or self.match.parent):
            raise ValueError("variants is for products, and takes neither match.parent nor warehouses")
        if self.variants and self.variants.image and "images" not in self.all_fields:
            raise ValueError("variants.image needs the field images")
        if self.match and not (self.match.gtin or self.match.sku):
            raise ValueError("match needs gtin or sku")
        if self.match and not self.format and (self.owns is not None or self.clears or self.same_shop is not None):
            raise ValueError("owns, clears and same_shop are for known layouts; a mapping owns its `fields`")
        return self

    @model_validator(mode="after")
    def _fields_are_mapped_once(self) -> Self:
        for names in self._names_by_language:
            if twice := [name for name, times in Counter(names).items() if times > 1]:
                raise ValueError(f"{twice[0]} is mapped twice, among fields, on_create and languages")
        if clash := self.claims_of_promotion & set(map(claim_of, self.fields)):
            raise ValueError(f"{min(clash)} is set by both fields and promotion")
        return self

    @model_validator(mode="after")
    def _options_suit_their_fields(self) -> Self:
        if self.warehouses and "stock_quantity" not in self.fields:
            raise ValueError("warehouses needs the field stock_quantity")
        for name, spec in self.all_fields.items():
            units = get_args(WeightUnit if name == "weight" else DimensionUnit)
            if spec.unit and not (kind_of(name) is FieldKind.MEASURE and spec.unit in units):
                raise ValueError(f"{spec.unit} is not a unit of {name}")
            check_options(name, spec)
        if not all(name.startswith("taxonomy:") for name in self.coded_fields):
            raise ValueError("by_code is for categories and other terms")
        return self

    @model_validator(mode="after")
    def _lists_can_be_written(self) -> Self:
        if self.match and not self.format and self.replaces:
            raise ValueError("replaces is for known layouts; in a mapping, give the field `replaces = true`")
        if any(kind_of(name) is not FieldKind.TERMS for name in self.replaced_fields):
            raise ValueError("replaces is for categories, tags, brands and other terms")
        if IMAGE_ALT in self.all_fields and "images" not in self.all_fields:
            raise ValueError("image_alt needs the field images")
        if any(IMAGE_ALT in own.fields | own.on_create for own in self.languages.values()):
            raise ValueError("image_alt can't differ by language, since translations share their images")
        return self

    @property
    def _names_by_language(self) -> list[list[str]]:
        """The names of the mapped fields: a list for each language, or a single list if there are no languages."""
        languages = self.languages.values() or [LanguageFields()]
        return [[*self.fields, *self.on_create, *own.fields, *own.on_create] for own in languages]

    @property
    def replaced_fields(self) -> set[str]:
        """The fields whose terms in the file are to be a product's only ones."""
        return {*self.replaces, *(name for name, spec in self.all_fields.items() if spec.replaces)}

    @property
    def recognises_layout(self) -> bool:
        """Whether each file's layout is told from the file. Until then, it may need all that any layout does."""
        return not (self.match or self.terms or self.format)

    def in_layout(self, name: ImportFormat) -> Self:
        """Returns this import as it would be with `format = name`."""
        return self.model_validate({key: getattr(self, key) for key in self.model_fields_set} | {"format": name})

    @property
    def language_names(self) -> list[str]:
        return list(self.terms.names if self.terms else self.languages)

    @property
    def all_fields(self) -> dict[str, ValueSpec]:
        """Every mapped field, from `fields`, `on_create` and each language. Where languages differ, the last wins."""
        parts = (part for one in (self, *self.languages.values()) for part in (one.fields, one.on_create))  # type: ignore[attr-defined]
        return {name: spec for part in parts for name, spec in part.items()}

    @property
    def taxonomies(self) -> set[str]:
        """The taxonomies that the mapped fields name, or whose terms the rows are. Attributes are not among them."""
        named = {name.removeprefix("taxonomy:") for name in self.all_fields if name.startswith("taxonomy:")}
        return named | ({self.terms.taxonomy} if self.terms else set())

    @property
    def coded_fields(self) -> list[str]:
        """The fields with `by_code` set. Their cells give each term's code, from an import of terms, not its name."""
        return [name for name, spec in self.all_fields.items() if spec.by_code]

    @property
    def claims(self) -> set[str]:
        """The names of the fields, or the taxonomy, that this import owns. See `claim_of`.

        A field that is owned in only one language is followed by that language, as in "name (en)".
        """
        if self.terms:
            return {f"the terms of {self.terms.taxonomy}"}
        if not self.match:
            return {EVERY_FIELD} if self.owns is None else set(map(claim_of, self.owns))
        by_language = {f"{claim_of(name)} ({key})" for key, own in self.languages.items() for name in own.fields}
        return set(map(claim_of, self.fields)) | by_language | self.claims_of_promotion

    @property
    def claims_of_promotion(self) -> set[str]:
        if not (promotion := self.promotion):
            return set()
        badge = [claim_of(f"attribute:{promotion.attribute}")] if promotion.symbol else []
        return {"sale_price", f"meta:{promotion.prior_price_key}", *badge}
