"""The `[exports.NAME]` table: a file of the catalogue's products, such as a feed for Google or a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from shopsync.settings.export_columns import TableKeys
from shopsync.settings.guards import Guard
from shopsync.settings.pricing import ChannelRules, Currency
from shopsync.settings.sections import Ftp, Scope, Section, Sftp
from shopsync.settings.values import SAFE_TOKEN_LENGTH, Schedule, Token, short_digest

if TYPE_CHECKING:
    from shopsync.settings.models import Settings

FormatName = Literal["google", "meta", "woocommerce", "csv", "xlsx", "jsonl"]
Tax = Literal["as_shown", "as_stored", "included", "excluded"]
# A product attribute can supply these fields of a shopping feed.
Trait = Literal["brand", "mpn", "color", "size", "material", "pattern", "gender", "age_group", "condition"]
# The channels take only these words for these traits.
TRAIT_WORDS = {
    "gender": ("female", "male", "unisex"),
    "age_group": ("adult", "kids", "toddler", "infant", "newborn"),
    "condition": ("new", "refurbished", "used"),
}
ALL_LANGUAGES = "all"
# The formats whose files are shown to shoppers, as advertisements.
_SHOPPING_FEEDS = ("google", "meta")
_Text = Annotated[str, Field(min_length=1)]


class Upload(Section):
    """An export's `upload` table: the folder that gets a copy of the file, and when."""

    folder: Path | None = None
    sftp: Sftp | None = None
    ftp: Ftp | None = None
    # The default is the export's name, with its format's extension.
    file_name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,199}$")] | None = None
    schedule: Schedule = "0 * * * *"
    # A changed file is uploaded without waiting for the schedule, once the last upload is this old.
    pause_minutes: Annotated[float, Field(ge=0)] = 5
    # This is for a server that allows no temporary name. A reader there may then find half a file.
    in_place: bool = False

    @model_validator(mode="after")
    def _has_one_folder(self) -> Self:
        if sum(map(bool, (self.folder, self.sftp, self.ftp))) != 1:
            raise ValueError("takes one of folder, sftp and ftp")
        if self.in_place and self.folder:
            raise ValueError("in_place is for sftp and ftp")
        return self


class ShoppingFeedOptions(Section):
    """The keys of an export that only `google` and `meta` take."""

    # What the channel knows an item by: its post ID or its SKU, after the prefix.
    item_id: Literal["id", "sku"] = "id"
    item_id_prefix: Annotated[str, Field(pattern=r"^[\w-]{0,30}$")] = ""
    # The name of the attribute that holds each trait, if it is not one of the usual names.
    attributes: dict[Trait, _Text] = {}
    # The values for items that have none.
    defaults: dict[Trait | Literal["google_product_category"], _Text] = {}
    # In how many days an item on backorder is sent. Google wants a date, and WooCommerce has none.
    backorder_days: int | None = Field(None, ge=1, le=360)

    @field_validator("defaults")
    @classmethod
    def _are_known_words(cls, defaults: dict[str, str]) -> dict[str, str]:
        for trait, words in TRAIT_WORDS.items():
            if defaults.get(trait, words[0]) not in words:
                raise ValueError(f"{trait} must be one of {', '.join(words)}")
        return defaults


class Export(Scope, ShoppingFeedOptions, TableKeys):
    """An `[exports.NAME]` table: which products the file has, in what format and at what prices, and who gets it."""

    format: FormatName
    # With no token, the file is not served at /exports/NAME.
    token: Token = SecretStr("")
    # One of Polylang's languages, or ALL_LANGUAGES. By default a shopping feed has the shop's default one, a sheet all.
    language: _Text | None = None
    price: ChannelRules | None = None
    currency: Currency | None = None
    tax: Tax | None = None
    guard: Guard = Field(default_factory=Guard)
    upload: Upload | None = None

    @field_validator("token")
    @classmethod
    def _is_hard_to_guess(cls, token: SecretStr) -> SecretStr:
        if 0 < len(token) < SAFE_TOKEN_LENGTH:
            raise ValueError(f"must have {SAFE_TOKEN_LENGTH} characters or more, as from `openssl rand -hex 16`")
        return token

    @model_validator(mode="after")
    def _keys_are_of_use(self) -> Self:
        if not self.is_shopping_feed and (strays := self.model_fields_set & ShoppingFeedOptions.model_fields.keys()):
            raise ValueError(f"{min(strays)} is only for the formats google and meta")
        if self.price and self.price.offers:
            raise ValueError("price takes no offers, which only a marketplace has")
        if "sold_out_percent" in self.guard.model_fields_set:
            raise ValueError("guard takes no sold_out_percent, since an export never holds back that an item sold out")
        if self.collections is not None and len(self.collections) != 1:
            raise ValueError("collections must name one collection of products")
        if strays := {*self.include, *self.exclude} - {self.collection}:
            raise ValueError(
                f"has rules for {min(strays)}; write include.{self.collection} or exclude.{self.collection}"
            )
        return self

    @property
    def collection(self) -> str:
        """The name of the collection that has the export's products."""
        return self.collections[0] if self.collections else "products"

    @property
    def is_shopping_feed(self) -> bool:
        return self.format in _SHOPPING_FEEDS

    @property
    def tax_basis(self) -> Tax:
        """`tax`, or else the format's own: a shopping feed has the storefront's prices, and a sheet the stored ones."""
        return self.tax or ("as_shown" if self.is_shopping_feed else "as_stored")

    @property
    def changes_prices(self) -> bool:
        """Whether the file's prices may differ from those that the shop has stored."""
        return bool(self.is_shopping_feed or self.price or self.currency or self.tax_basis != "as_stored")

    @property
    def signature(self) -> str:
        """A digest of the settings that shape the file."""
        return short_digest(self.model_dump_json(exclude={"token", "upload"}, exclude_unset=True))

    def resolved_against(self, folder: Path) -> Self:
        """Returns a copy whose `upload.folder`, if relative, is resolved against `folder`."""
        if not (self.upload and self.upload.folder):
            return self
        upload = self.upload.model_copy(update={"folder": folder / self.upload.folder.expanduser()})
        return self.model_copy(update={"upload": upload})


def check_exports(settings: "Settings") -> None:
    """Raises ValueError if an export does not fit the other tables of the settings."""
    taken_tokens = [settings.admin_token, *settings.feed.tokens.values()]
    for name, export in settings.exports.items():
        collection = settings.collections.get(export.collection)
        if not collection or (collection.post_type and not collection.holds_products):
            raise ValueError(f"exports.{name}: {export.collection} is not a collection of products")
        if export.token and export.token in taken_tokens:
            raise ValueError(f"exports.{name}.token also opens something else: give each export a token of its own")
        taken_tokens.append(export.token)
        if not settings.shop and export.price and export.price.uses_cost:
            raise ValueError(f"exports.{name}.price needs [shop] for its costs, which are not on a feed")
        if not settings.shop and export.currency and not settings.rates.fixed:
            raise ValueError(f"exports.{name}.currency needs [shop], or else rates.fixed")
