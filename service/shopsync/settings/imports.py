"""Settings for imports: where files come from, how they are read, and what they may change.

An import owns the fields that it keeps up to date, on each product that no other import with those fields had first.
"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from shopsync.settings.erps import ErpQuery, Headers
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
from shopsync.settings.guards import Guard
from shopsync.settings.layouts import MAPPED_LAYOUTS, WOOCOMMERCE, LayoutName, with_layout
from shopsync.settings.pricing import PriceRules, Pricing
from shopsync.settings.sections import Section
from shopsync.settings.suppliers import USUAL_OFFER_DAYS, Priority
from shopsync.settings.values import OneOrMore, Schedule, server_url
from shopsync.settings.variants import Variants

EVERY_FIELD = "every field"
Language = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,19}$")]


class Conventions(Section):
    """The `[conventions]` table: the meta keys and the archive category that all imports share.

    These names are settings because a sync tool that the shop used before may already have chosen them.
    """

    gtin_key: MetaKey | Literal["_global_unique_id"] = "_global_unique_id"
    archive_category: Annotated[str, Field(min_length=1, max_length=200)] = "Archive"
    saved_categories_key: MetaKey | None = None
    pim_flag: MetaKey | None = None
    language_key: MetaKey | None = None


class FileLocation(Section):
    """A location of import files: either a local folder, or a URL with its credentials."""

    folder: Path | None = None
    url: SecretStr | None = None
    password: SecretStr | None = None
    key_file: FilePath | None = None
    host_key: str | None = None

    @model_validator(mode="after")
    def _has_one_location(self) -> Self:
        if bool(self.folder) == bool(self.url):
            raise ValueError("takes either folder or url")
        return self

    @field_validator("url")
    @classmethod
    def _can_be_reached(cls, secret: SecretStr) -> SecretStr:
        url = server_url(text := secret.get_secret_value(), "https", "http", "ftp", "ftps", "sftp")
        if url and text.isprintable() and not url.password and (url.username or url.scheme != "sftp"):
            return secret
        raise ValueError("must be https://…, or ftp, ftps or sftp://user@host/folder, with any password in `password`")

    @property
    def parts(self) -> SplitResult:
        return urlsplit(self.url.get_secret_value() if self.url else "")

    @property
    def scheme(self) -> str:
        return self.parts.scheme


class FileSource(FileLocation):
    """An import's `source` table: where its files arrive, which of them to take, and when one is complete."""

    pattern: Text = "*"
    headers: Headers = {}
    settle_seconds: float = Field(10, ge=0, le=600)
    ready_suffix: Text | None = None
    # If this is set, each new file is taken and not just the newest. It suits files that hold only what has changed.
    every_file: bool = False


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


class ImageFolders(Section):
    """The `[images]` table: the folder that has a subfolder of images for each SKU, and when to look at it."""

    folder: Path
    schedule: Schedule = "*/15 * * * *"
    settle_seconds: float = Field(10, ge=0, le=600)


class Import(Section):
    """An `[imports.NAME]` table: where one import's input comes from, how it is read, and what it may change."""

    source: FileSource | None = None
    query: ErpQuery | None = None
    schedule: Schedule | None = None
    # A new file is expected within this time. The default is worked out from when earlier files came, and 0 means no
    # limit.
    max_silence_hours: float | None = Field(None, ge=0, le=100_000)
    keep_files: int = Field(50, ge=1, le=100_000)
    keep_days: float = Field(30, gt=0, le=3650)
    upload_to: FileLocation | None = None
    max_bytes: int = Field(2**30, ge=1024, le=2**34)

    # In XML, each element with this name is one row. In JSON, each member of the list at this path is.
    item: Text | None = None
    # In XML or JSON, each element at this path within an item is a row of its own, as a product's variants are.
    nested: Text | None = None
    # In a zip, the file to read, or a pattern for its name.
    member: Text | None = None
    # In a workbook, the sheets to read. "*" stands for all that have the columns.
    sheet: OneOrMore[Text] = []
    # Files may be in these encodings, besides UTF-8 and UTF-16.
    encoding: OneOrMore[str] = []
    decimal_mark: Literal[".", ","] | None = None
    date_format: Text | None = None
    time_zone: ZoneInfo | None = None

    # This names a known layout, which gives whatever the import does not say itself, less the fields in `without`.
    format: LayoutName | None = None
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
    creates: bool = True
    create_as: Literal["publish", "draft", "pending", "private"] | None = None
    min_price: float | None = Field(None, ge=0)
    unbooked_statuses: list[Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,20}$")]] = ["processing", "on-hold"]
    unbooked_days: float = Field(14, gt=0, le=3650)
    archive: list[Literal["missing", "empty"]] = []
    guard: Guard = Field(default_factory=Guard)

    # These rules make the price from the row's cost, source price or regular price.
    price: PriceRules | None = None
    # A supplier's price and stock are one offer among several. They fall out if no file comes for so long; 0 is never.
    supplier: bool = False
    priority: Priority = Field(default_factory=Priority)
    max_offer_days: float = Field(USUAL_OFFER_DAYS, ge=0, le=3650)
    own_skus: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _suppliers_archive_by_default(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("supplier")):
            return given
        is_partial = isinstance(source := given.get("source"), dict) and source.get("every_file")
        return given if is_partial else {"archive": ["missing"], **given}

    @model_validator(mode="after")
    def _offers_can_be_made(self) -> Self:
        if not self.supplier and (keys := {"priority", "max_offer_days", "own_skus"} & self.model_fields_set):
            raise ValueError(f"{min(keys)} needs supplier = true")
        if (self.supplier or self.price) and self.terms:
            raise ValueError("supplier and price are for products, not `terms`")
        if (self.supplier or self.price) and self.promotion:
            raise ValueError("promotion can't go with supplier or price: map sale_price")
        return self

    @model_validator(mode="before")
    @classmethod
    def _layout_fills_the_rest(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("format") in MAPPED_LAYOUTS:
            return with_layout(given, given["format"])
        return given

    @field_validator("encoding")
    @classmethod
    def _are_encodings(cls, names: list[str]) -> list[str]:
        try:
            return [name for name in names if "x".encode(name)]
        except LookupError:
            raise ValueError('takes names such as "utf-8", "windows-1250" and "iso-8859-2"') from None

    @model_validator(mode="after")
    def _mapping_is_whole(self) -> Self:
        if self.terms and (self.match or self.all_fields or self.promotion or self.archive):
            raise ValueError("takes either `terms` or a mapping of products")
        if self.query and (self.source or self.item):
            raise ValueError("takes either an ERP's `query` or a file's `source` and `item`")
        if not (self.match or self.terms) and (self.all_fields or self.promotion or self.variants or self.query):
            raise ValueError("needs `match`, with the column of the gtin, of the sku or of both, or a `format`")
        if (self.format == WOOCOMMERCE and self.match) or (self.format and self.terms):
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
        for own in self.languages.values() or [LanguageFields()]:
            names = Counter([*self.fields, *self.on_create, *own.fields, *own.on_create])
            if self.match and self.creates and "name" not in names:
                raise ValueError("can't create a product without a name: map one, or set creates = false")
            if twice := [name for name, times in names.items() if times > 1]:
                raise ValueError(f"{twice[0]} is mapped twice, among fields, on_create and languages")
        if clash := self.claims_of_promotion & set(map(claim_of, self.fields)):
            raise ValueError(f"{min(clash)} is set by both fields and promotion")
        return self

    @model_validator(mode="after")
    def _rules_have_their_fields(self) -> Self:
        if "empty" in self.archive and not {"stock_quantity", "regular_price"} <= self.fields.keys():
            raise ValueError('archive = ["empty"] needs the fields stock_quantity and regular_price')
        if "unbooked_statuses" in self.model_fields_set and self.unbooked_statuses and not self._can_oversell:
            raise ValueError("unbooked_statuses needs the field stock_quantity")
        if {"pending", "wc-pending"}.intersection(self.unbooked_statuses):
            raise ValueError("unbooked_statuses can't have pending: WooCommerce takes those off once they are paid")
        if self.warehouses and "stock_quantity" not in self.fields:
            raise ValueError("warehouses needs the field stock_quantity")
        for name, spec in self.all_fields.items():
            units = get_args(WeightUnit if name == "weight" else DimensionUnit)
            if spec.unit and not (kind_of(name) is FieldKind.MEASURE and spec.unit in units):
                raise ValueError(f"{spec.unit} is not a unit of {name}")
            check_options(name, spec)
        if not all(name.startswith("taxonomy:") for name in self.coded_fields):
            raise ValueError("by_code is for categories and other terms")
        if "missing" in self.archive and self.source and self.source.every_file:
            raise ValueError('archive = ["missing"] needs whole files, and every_file is for partial ones')
        if self.upload_to and self.upload_to.scheme.startswith("http"):
            raise ValueError("upload_to takes a folder, or an ftp, ftps or sftp url")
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
    def replaced_fields(self) -> set[str]:
        """The fields whose terms in the file are to be a product's only ones."""
        return {*self.replaces, *(name for name, spec in self.all_fields.items() if spec.replaces)}

    @property
    def recognises_layout(self) -> bool:
        """Whether each file's layout is told from the file. Until then, it may need all that any layout does."""
        return not (self.match or self.terms or self.format)

    def in_layout(self, name: LayoutName) -> Self:
        """Returns this import as it would be with `format = name`."""
        return self.model_validate({key: getattr(self, key) for key in self.model_fields_set} | {"format": name})

    @property
    def effective_schedule(self) -> str | None:
        """The cron schedule that the import runs on, or None if it has no source or query to fetch from.

        The default is every five minutes for files, but hourly for an ERP, whose calls are metered.
        """
        return (self.schedule or ("0 * * * *" if self.query else "*/5 * * * *")) if self.query or self.source else None

    @property
    def lists_everything(self) -> bool:
        """Whether each file should list every product, so that a missing one is archived or has its stock zeroed."""
        zeroes_absent = self.warehouses and self.warehouses.absent_is_zero
        return bool("missing" in self.archive or zeroes_absent or self.supplier) and self.has_whole_files

    @property
    def has_whole_files(self) -> bool:
        return not (self.source and self.source.every_file)

    @property
    def has_own_skus(self) -> bool:
        """Whether a supplier numbers its articles in its own way. By default, any that has GTINs does."""
        return bool(not self.match or self.match.gtin) if self.own_skus is None else self.own_skus

    def price_base_key(self, pricing: Pricing) -> str:
        """Returns the meta key that the `price` rules start from. Unless they name a base, a cost alone is that."""
        assert self.price
        has_price = not self.match or {"regular_price", f"meta:{pricing.source_key}"} & self.fields.keys()
        by_cost = self.price.base == "cost" or not (has_price or "base" in self.price.model_fields_set)
        return pricing.cost_key if by_cost else pricing.source_key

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

    @property
    def claims_of_promotion(self) -> set[str]:
        if not (promotion := self.promotion):
            return set()
        badge = [claim_of(f"attribute:{promotion.attribute}")] if promotion.symbol else []
        return {"sale_price", f"meta:{promotion.prior_price_key}", *badge}

    def resolved_against(self, folder: Path) -> Self:
        """Returns a copy whose relative folders are resolved against `folder`."""
        locations = {"source": self.source, "upload_to": self.upload_to}
        resolved = {
            key: location.model_copy(update={"folder": folder / location.folder.expanduser()})
            for key, location in locations.items()
            if location and location.folder
        }
        return self.model_copy(update=resolved)
