"""Settings for the sites that shopsync writes to: the shop, and mirrors (sites kept as copies of the shop's posts)."""

from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from shopsync.settings.fields import DimensionUnit, WeightUnit
from shopsync.settings.guards import Guard
from shopsync.settings.pricing import ChannelRules, Currency
from shopsync.settings.sections import Collection, RestSite, Scope, Section, Shop, WriteOptions
from shopsync.settings.staff_fields import names_on_mirror
from shopsync.settings.values import (
    DatabaseUrl,
    Name,
    OneOrMore,
    PostType,
    TablePrefix,
    WebhookSecret,
    WebUrl,
    short_digest,
    tables_address,
)

PRODUCT_TAXONOMIES = ("product_cat", "product_tag", "product_brand")
Taxonomy = Annotated[str, Field(max_length=32)]


class WritableSite(WriteOptions):
    """The settings for writing to one WordPress site, whether the site is a mirror or the shop."""

    # This is None if the site is reached through its REST API.
    database_url: DatabaseUrl | None = None
    table_prefix: TablePrefix = "wp_"
    # This is where the site answers. With a database, it is needed only if that is not the address in its options.
    url: WebUrl | None = None

    @staticmethod
    def of_shop(shop: Shop) -> "ShopAsSite":
        """Returns the settings for writing to the shop itself, through `write_database_url` if it has one."""
        options = {name: getattr(shop, name) for name in WriteOptions.model_fields}
        options |= {"database_url": shop.write_database_url or shop.database_url, "url": shop.home_url}
        return ShopAsSite.model_construct(shop=shop, table_prefix=shop.table_prefix, **options)

    @property
    def address(self) -> str:
        """What identifies the site, without credentials: its database and table prefix, or its URL."""
        return tables_address(self.database_url, self.table_prefix) if self.database_url else str(self.url).rstrip("/")


class ShopAsSite(WritableSite):
    """The settings for writing to the shop itself. Connections made with them count towards `shop.connections`."""

    shop: Shop


class CollectionMapping(Section):
    """A mirror's `mapping.COLLECTION` table: how that collection's records become posts on the mirror."""

    post_type: PostType | None = None
    # These three map a name on the source to its name on the mirror. An empty name leaves the thing out.
    taxonomies: dict[str, Taxonomy] = {}
    terms: dict[str, dict[str, Annotated[str, Field(max_length=200)]]] = {}
    fields: dict[str, str] = {}
    adopt_by: OneOrMore[str] = []
    # The numbers in these blocks, shortcodes and page builders' fields are not the shop's IDs, and stay as they are.
    keep_ids_in: OneOrMore[str] = []
    # This says which custom fields, or subfields as in "tiers.price", are amounts in the shop's currency.
    money_fields: dict[str, bool] = {}
    # These fields are written when a post is made, and from then on belong to the mirror's staff.
    staff_fields: OneOrMore[str] = []

    @property
    def staff_fields_on_mirror(self) -> list[str]:
        """The `staff_fields`, with taxonomies and custom fields under the mirror's names, as in "meta:town"."""
        return names_on_mirror(self.staff_fields, self.taxonomies, self.fields)

    @model_validator(mode="after")
    def _can_be_carried_out(self) -> Self:
        names = [name for name in self.fields.values() if name]
        if len(set(names)) < len(names):
            raise ValueError("fields gives two fields one name")
        if any(taxonomy.startswith("pa_") and "" in names.values() for taxonomy, names in self.terms.items()):
            raise ValueError("an attribute's option can be renamed, but not left out")
        return self

    def unknown_name(self, collection: Collection) -> str | None:
        """Returns a taxonomy or field that this mapping names but the collection lacks, or None.

        Such a name is an error: a misspelt exclusion would publish what it was meant to leave out.
        """
        taxonomies = {*collection.taxonomies, *(PRODUCT_TAXONOMIES if collection.holds_products else ())}
        strays = {name for name in self.terms if not (collection.holds_products and name.startswith("pa_"))}
        strays = (strays | self.taxonomies.keys()) - taxonomies
        return min(strays | self.fields.keys() - {path.partition(".")[0] for path in collection.fields}, default=None)

    @field_validator("adopt_by")
    @classmethod
    def _are_known(cls, ways: list[str]) -> list[str]:
        if not all(way in ("sku", "slug") or (way.startswith("meta:") and way != "meta:") for way in ways):
            raise ValueError('takes "sku", "slug" and "meta:KEY"')
        return ways


class Assumptions(Section):
    """A mirror's `assume` table: the currency, tax basis and units of products whose source does not state them."""

    currency: Currency | None = None
    prices_include_tax: bool | None = None
    weight_unit: WeightUnit | None = None
    dimension_unit: DimensionUnit | None = None


class MirrorSettings(Scope, WritableSite, RestSite):
    """A `[mirrors.NAME]` table: a WordPress site that is kept as a copy of some or all of the catalogue.

    It is written through its database if `database_url` is given, and otherwise through its REST API.
    """

    # This name keeps apart the records of several shops on one site.
    source: Annotated[Name, Field(max_length=32)] | None = None
    mapping: dict[Name, CollectionMapping] = {}
    # These collections are no longer mirrored, and their posts are to stay published as they are.
    keep_posts_of: OneOrMore[Name] = []
    guard: Guard = Field(default_factory=Guard)
    # With rules, even empty ones, prices are converted to the mirror's currency and tax basis, and not copied.
    price: ChannelRules | None = None
    assume: Assumptions = Field(default_factory=Assumptions)
    # This maps a tax class of the shop to the slug of the mirror's, where the two differ.
    tax_classes: dict[str, Annotated[str, Field(min_length=1, max_length=200)]] = {}
    # A shared stock is the shop's, on which the mirror's sales are booked. A separate one is left to its staff.
    stock: Literal["shared", "separate"] = "shared"
    stock_buffer: int = Field(0, ge=0, le=10**9)
    # This is how often the mirror's orders are looked at. The default depends on how the mirror is reached.
    sales_poll_seconds: float | None = Field(None, ge=0.5, le=3600)
    # This signs the mirror's WooCommerce webhooks for orders.
    webhook_secret: WebhookSecret = SecretStr("")

    @model_validator(mode="after")
    def _buffers_only_a_shared_stock(self) -> Self:
        if self.stock_buffer and self.stock == "separate":
            raise ValueError('takes no stock_buffer with stock = "separate", which leaves the stock alone')
        return self

    @model_validator(mode="after")
    def _has_a_way_in(self) -> Self:
        if not (self.database_url or self.url):
            raise ValueError("takes database_url, or url with its credentials")
        if not (self.database_url or self.has_key or self.has_password):
            raise ValueError("url needs consumer_key and consumer_secret, or username and application_password")
        return self

    @field_validator("price")
    @classmethod
    def _has_no_offers(cls, rules: ChannelRules | None) -> ChannelRules | None:
        if rules and rules.offers:
            raise ValueError("takes no offers, which only a marketplace has")
        return rules

    @property
    def webhook_secrets(self) -> list[str]:
        """The secrets with which the mirror may sign what it tells of its orders."""
        return list(filter(None, (one.get_secret_value() for one in (self.webhook_secret, self.plugin_secret))))

    def tax_class_for(self, slug: str) -> str:
        """Returns the mirror's slug for one of the shop's tax classes. The standard class's slug is empty."""
        renamed = self.tax_classes.get(slug or "standard", slug)
        return "" if renamed == "standard" else renamed

    def mapping_of(self, collection: str) -> CollectionMapping:
        return self.mapping.get(collection) or CollectionMapping()

    @property
    def number_settings(self) -> str:
        """The settings that say what the shop's numbers mean on this mirror, as a text to compare."""
        rules = f" {self.price.model_dump_json()}" if self.price else ""
        stock = f" {self.stock} {self.stock_buffer}" if self.stock == "separate" or self.stock_buffer else ""
        return f"{self.assume.model_dump_json()} {sorted(self.tax_classes.items())}{rules}{stock}"

    def signature(self, collection: str) -> str:
        """Returns a digest of the settings that decide how the collection's records become posts."""
        mapping = self.mapping_of(collection).model_dump_json(exclude_defaults=True)
        takes_images = self.has_uploads if self.database_url else self.has_password
        return short_digest(f"{self.address} {self.source} {takes_images} {mapping}")
