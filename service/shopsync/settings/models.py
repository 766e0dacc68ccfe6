"""Defines `Settings`, which holds all of `shopsync.toml`, and the checks that involve more than one of its tables."""

from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, GetPydanticSchema, SecretStr, field_validator, model_validator
from pydantic_core.core_schema import no_info_plain_validator_function

from shopsync.core.errors import NotFoundError, UsageError
from shopsync.settings.alerts import Alerts
from shopsync.settings.directory import DEFINITIONS, with_definitions
from shopsync.settings.erps import Erp
from shopsync.settings.exports import Export, check_exports
from shopsync.settings.import_files import ImageFolders
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.imports import Conventions, Import
from shopsync.settings.marketplaces import Marketplace
from shopsync.settings.pricing import ChannelRules, Pricing, Rates, Repricing
from shopsync.settings.sections import Collection, FeedSettings, Http, Scope, Section, Shop, Subscriber, Sync, Upstream
from shopsync.settings.sites import PRODUCT_TAXONOMIES, MirrorSettings
from shopsync.settings.staff_fields import fault_in
from shopsync.settings.values import (
    SAFE_TOKEN_LENGTH,
    DatabaseUrl,
    Name,
    RedisUrl,
    Token,
    charset_of,
    is_same_database,
    is_secure_url,
    short_digest,
)

PRODUCTS = "products"
_WOOCOMMERCES_TAXONOMIES = {*PRODUCT_TAXONOMIES, "product_shipping_class"}
_RESERVED_TYPES = ("attachment", "product_variation", "revision")
# pydantic builds the checks of a table with this mark only if the settings have such a table. It saves start-up time.
_IF_GIVEN = GetPydanticSchema(lambda table, _: no_info_plain_validator_function(table.model_validate))
_ShortName = Annotated[Name, Field(max_length=44)]
_SubscriberName = Annotated[Name, Field(max_length=48)]


class Settings(Section):
    """All of shopsync's settings. Its fields are the top-level keys and tables of `shopsync.toml`."""

    store_url: DatabaseUrl | None = None
    data_dir: Path = Path(".shopsync")
    redis_url: RedisUrl | None = None
    admin_token: Token = SecretStr("")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    allow_plain_http: bool = False
    allow_private_addresses: bool = False
    shop: Shop | None = None
    upstream: Annotated[Upstream, _IF_GIVEN] | None = None
    subscribers: dict[_SubscriberName, Annotated[Subscriber, _IF_GIVEN]] = Field(default_factory=dict)
    mirrors: dict[_ShortName, Annotated[MirrorSettings, _IF_GIVEN]] = Field(default_factory=dict)
    imports: dict[_ShortName, Annotated[Import, _IF_GIVEN]] = Field(default_factory=dict)
    erps: dict[Name, Annotated[Erp, _IF_GIVEN]] = Field(default_factory=dict)
    images: Annotated[ImageFolders, _IF_GIVEN] | None = None
    conventions: Conventions = Conventions()
    pricing: Pricing = Pricing()
    rates: Rates = Rates()
    repricing: Annotated[Repricing, _IF_GIVEN] | None = None
    marketplaces: dict[_ShortName, Annotated[Marketplace, _IF_GIVEN]] = Field(default_factory=dict)
    exports: dict[_ShortName, Annotated[Export, _IF_GIVEN]] = Field(default_factory=dict)
    collections: dict[Name, Collection] = Field(default_factory=dict)
    alerts: Alerts = Alerts()
    feed: FeedSettings = FeedSettings()
    http: Http = Http()
    sync: Sync = Sync()

    @field_validator("store_url")
    @classmethod
    def _has_no_charset(cls, url: SecretStr | None) -> SecretStr | None:
        if url and charset_of(url):
            raise ValueError("takes no charset, since the store is always utf8mb4")
        return url

    @field_validator("data_dir", mode="before")
    @classmethod
    def _is_given(cls, folder: object) -> object:
        if folder == "":
            raise ValueError("is empty")
        return folder

    @model_validator(mode="before")
    @classmethod
    def _some_collections_need_no_table(cls, values: Any) -> Any:
        """Fills in the collections that work without a `[collections.NAME]` table.

        Normally it adds `products`. If `upstream.collections` is set, the collections are exactly those listed there.
        A directory brings the collection of its definition.
        """
        tables, upstream = values.get("collections", {}), values.get("upstream")
        if not isinstance(tables, dict) or not isinstance(products := tables.get(PRODUCTS, {}), dict):
            return values
        if products.get("post_type", "product") != "product":
            raise ValueError(f"collections.{PRODUCTS}.post_type is always 'product'")
        tables = {PRODUCTS: None} | tables | {PRODUCTS: {"post_type": "product", **products}}
        if isinstance(upstream, dict) and isinstance(followed := upstream.get("collections"), list):
            tables = {name: tables.get(name, {}) for name in map(str, followed)}
        return values | {"collections": with_definitions(tables)}

    @model_validator(mode="after")
    def _source_can_read_the_collections(self) -> Self:
        if self.shop and self.upstream:
            raise ValueError("[shop] and [upstream] exclude each other: keep one")
        if not self.shop and not self.upstream:
            raise ValueError("either [shop] or [upstream] is required")
        if not self.shop:
            return self
        for name, collection in self.collections.items():
            if not collection.post_type:
                raise ValueError(f"collections.{name}.post_type: required")
            uses_wordpress_api = collection.taxonomies or not collection.holds_products
            if self.shop.url and uses_wordpress_api and not self.shop.has_password:
                raise ValueError(
                    f"collections.{name} needs shop.username and shop.application_password: a key is for wc/v3"
                )
        return self

    @model_validator(mode="after")
    def _secrets_travel_privately(self) -> Self:
        """Refuses plain http:// addresses of other machines, unless `allow_plain_http` is set."""
        urls = {"shop.url" if self.shop else "upstream.url": self.source.url}
        urls |= {f"subscribers.{name}.url": site.url.get_secret_value() for name, site in self.subscribers.items()}
        urls |= {f"erps.{name}.url": erp.url for name, erp in self.erps.items()}
        urls |= {f"marketplaces.{name}.url": channel.url for name, channel in self.marketplaces.items()}
        urls |= {f"mirrors.{name}.url": site.url for name, site in self.mirrors.items() if not site.database_url}
        urls["rates.url"] = self.rates.url
        secret_urls = {"webhook_url": self.alerts.webhook_url, "heartbeat_url": self.alerts.heartbeat_url}
        urls |= {f"alerts.{key}": url.get_secret_value() for key, url in secret_urls.items() if url}
        for name, one in self.imports.items():
            if one.source and one.source.scheme == "http":
                urls[f"imports.{name}.source.url"] = one.source.parts.geturl()
        for key, url in urls.items():
            if url and not is_secure_url(url) and not self.allow_plain_http:
                raise ValueError(f"{key} must be https://, unless it is on loopback or allow_plain_http is set")
        return self

    @model_validator(mode="after")
    def _scopes_fit_the_collections(self) -> Self:
        for key, scope in self.scopes.items():
            if unknown := {*(scope.collections or ()), *scope.include, *scope.exclude} - self.collections.keys():
                raise ValueError(f"{key} names an unknown collection, {min(unknown)}")
            # A rule that can never match is refused, since as an exclusion it would silently let records through.
            for name, rules in (*scope.include.items(), *scope.exclude.items()):
                collection = self.collections[name]
                lists_taxonomies = "taxonomies" in collection.model_fields_set or (
                    self.shop and not collection.directory
                )
                if lists_taxonomies and (strays := rules.terms.keys() - set(collection.taxonomies)):
                    raise ValueError(
                        f"{key} has a rule on {min(strays)}, which is not in collections.{name}.taxonomies"
                    )
                if self.shop and not collection.holds_products and (rules.categories or rules.tags or rules.brands):
                    raise ValueError(f"{key}: categories, tags and brands are for products; use terms for {name}")
        return self

    @model_validator(mode="after")
    def _mirrors_stand_apart(self) -> Self:
        """Refuses a mirror that is named like a subscriber, or is the same site as the shop or another mirror."""
        if twins := self.mirrors.keys() & self.subscribers.keys():
            raise ValueError(f"a mirror and a subscriber are both named {min(twins)}")
        for name, mirror in self.mirrors.items():
            rivals = {f"mirrors.{key}": site for key, site in self.mirrors.items() if key < name}
            for key, site in {"shop": self.shop, **rivals}.items():
                url = site.database_url if site and site.table_prefix == mirror.table_prefix else None
                if url and mirror.database_url and is_same_database(url, mirror.database_url):
                    raise ValueError(f"mirrors.{name} has the same database and table_prefix as {key}")
                urls = {(one.url or "").rstrip("/") for one in (site, mirror) if one}
                if site and len(urls) == 1 and not (site.database_url and mirror.database_url):
                    raise ValueError(f"mirrors.{name} has the same url as {key}")
        return self

    @model_validator(mode="after")
    def _mappings_fit_the_collections(self) -> Self:
        for name, mirror in self.mirrors.items():
            mirrored = self.collections_in(mirror)
            if strays := mirror.mapping.keys() - set(mirrored):
                raise ValueError(f"mirrors.{name}.mapping.{min(strays)} is not a collection of this mirror")
            kinds: dict[tuple[str, str], str] = {}
            for collection in mirrored:
                key, source = f"mirrors.{name}.mapping.{collection}", self.collections[collection]
                post_type = self.post_type_on(mirror, collection)
                if not post_type:
                    raise ValueError(f"{key}.post_type: required, since the upstream does not tell it")
                changes_kind = source.post_type and source.holds_products != (post_type == "product")
                if post_type in _RESERVED_TYPES or changes_kind:
                    raise ValueError(f"{key}.post_type: {source.post_type or collection} can't become {post_type}")
                if self.shop and (stray := mirror.mapping_of(collection).unknown_name(source)):
                    if source.directory:
                        raise ValueError(f"{key} can't rename {stray}: change it in the directory's definition")
                    raise ValueError(f"{key} names {stray}, which is not a taxonomy or field of the collection")
                if "sku" in mirror.mapping_of(collection).adopt_by and post_type != "product":
                    raise ValueError(f"{key}.adopt_by: only products have a SKU")
                if (twin := kinds.setdefault((source.post_type or collection, post_type), collection)) != collection:
                    raise ValueError(
                        f"{twin} and {collection} are the same posts: name one in mirrors.{name}.collections"
                    )
        return self

    @model_validator(mode="after")
    def _staff_fields_exist(self) -> Self:
        """Refuses an unknown name in `staff_fields`, since a misspelt one would have the staff's work overwritten."""
        for name, mirror in self.mirrors.items():
            for collection, mapping in mirror.mapping.items():
                source, is_product = self.collections[collection], self.post_type_on(mirror, collection) == "product"
                is_listed = bool(self.shop) and not source.directory
                if fault := fault_in(mapping.staff_fields, source, holds_products=is_product, is_listed=is_listed):
                    raise ValueError(f"mirrors.{name}.mapping.{collection}.staff_fields {fault}")
        return self

    @model_validator(mode="after")
    def _imports_fit_together(self) -> Self:
        if (self.imports or self.images) and not self.shop:
            raise ValueError("imports and images need [shop]")
        for (name, one), (rival, other) in combinations(self.imports.items(), 2):
            if one.terms and one.claims == other.claims:
                raise ValueError(f"imports.{name} and imports.{rival} both own {min(one.claims)}")
            orders = [(set(each.unbooked_statuses), each.unbooked_days) for each in (one, other)]
            if one.supplier and other.supplier and orders[0] != orders[1]:
                raise ValueError(
                    f"imports.{name} and imports.{rival} need the same unbooked_statuses and unbooked_days,"
                    " since orders are taken off the sum of the suppliers' stock"
                )
        kept_keys = {f"meta:{self.conventions.gtin_key}", f"meta:{self.conventions.saved_categories_key}"}
        for name, one in self.imports.items():
            if one.query and one.query.erp not in self.erps:
                raise ValueError(f"imports.{name}.query.erp names {one.query.erp}, which is not in [erps]")
            if self.images and {"images", EVERY_FIELD} & {claim.partition(" (")[0] for claim in one.claims}:
                raise ValueError(f"imports.{name} and [images] both own images")
            if fields := kept_keys & one.all_fields.keys():
                raise ValueError(f"imports.{name} maps {min(fields)}, which [conventions] has a use for")
        return self

    @model_validator(mode="after")
    def _margins_have_a_base(self) -> Self:
        for name in self.imports_with_margins:
            one = self.imports[name]
            source, base = f"meta:{self.pricing.source_key}", f"meta:{one.price_base_key(self.pricing)}"
            bases = ["regular_price", source] if base == source else [base]
            if one.match and len(one.fields.keys() & bases) != 1:
                raise ValueError(f"imports.{name}.price needs {' or else '.join(bases)} among its fields")
        return self

    @model_validator(mode="after")
    def _images_and_taxonomies_are_within_reach(self) -> Self:
        shop = self.shop
        if shop and self.images and shop.database_url and not shop.has_uploads:
            raise ValueError("[images] needs shop.uploads_dir, uploads_sftp or uploads_ftp")
        if shop and self.images and shop.url and not shop.has_password:
            raise ValueError("[images] needs shop.username and application_password: WooCommerce's keys can't upload")
        if not (shop and shop.url) or shop.has_password:
            return self
        for name, one in self.imports.items():
            if others := one.taxonomies - _WOOCOMMERCES_TAXONOMIES:
                needs = "shop.username and application_password"
                raise ValueError(f"imports.{name} needs {needs}: WooCommerce's keys don't open {min(others)}")
        return self

    @model_validator(mode="after")
    def _prices_can_be_made(self) -> Self:
        if not self.makes_prices:
            return self
        if not self.shop and (self.repricing or self.marketplaces):
            raise ValueError("repricing and marketplaces need [shop]")
        for name, rules in self.priced_mirrors.items():
            if rules.uses_cost and not self.shop:
                raise ValueError(f"mirrors.{name}.price needs [shop] for its costs, which are not on a feed")
            if not self.product_collections_on(self.mirrors[name]):
                raise ValueError(f"mirrors.{name}.price is of no use, since the mirror gets no products")
        if twins := self.marketplaces.keys() & {*self.mirrors, *self.subscribers}:
            raise ValueError(f"a marketplace and another destination are both named {min(twins)}")
        for name, collection in self.collections.items():
            if collection.holds_products and (keys := self.pricing.private_keys.intersection(collection.fields)):
                raise ValueError(f"collections.{name}.fields would put {min(keys)} on the feed, and costs are private")
        if self.rates.fixed and (lacking := self.foreign_currencies - self.rates.fixed.keys()):
            raise ValueError(f"rates.fixed lacks {min(lacking)}")
        return self

    @model_validator(mode="after")
    def _exports_can_be_made(self) -> Self:
        check_exports(self)
        return self

    @model_validator(mode="after")
    def _tokens_are_what_they_seem(self) -> Self:
        """Refuses an admin token that is also a feed token, and a top-level key misplaced under [feed.tokens]."""
        if misplaced := self.feed.tokens.keys() & type(self).model_fields.keys() - {"shop", "feed", "upstream"}:
            raise ValueError(f"{min(misplaced)} stands under [feed.tokens]: move it to the top of the file")
        if self.admin_token.get_secret_value() and self.admin_token in self.feed.tokens.values():
            raise ValueError("admin_token is also a feed token")
        return self

    @property
    def short_tokens(self) -> list[str]:
        """The settings keys of the tokens that are short enough to be guessed, such as "feed.tokens.blog"."""
        tokens = {"admin_token": self.admin_token} | {f"feed.tokens.{site}": t for site, t in self.feed.tokens.items()}
        return [key for key, token in tokens.items() if 0 < len(token) < SAFE_TOKEN_LENGTH]

    @property
    def source(self) -> Shop | Upstream:
        """The settings of the records' source: `[upstream]` (another shopsync) if it is set, otherwise `[shop]`."""
        return self.upstream or self.required_shop

    @property
    def required_shop(self) -> Shop:
        if not self.shop:
            raise UsageError("this needs [shop] in the settings")
        return self.shop

    @cached_property
    def record_inputs(self) -> str:
        """A digest of the settings that records depend on. When it changes, the records must be read again.

        The source's address is added separately, since pydantic masks a database URL as a secret.
        """
        return short_digest(f"{self.source.address} {self.digest_of('collections', 'shop', 'upstream')}")

    def digest_of(self, *tables: str) -> str:
        """Returns a digest of what is set in these top-level tables. Secrets are masked, so they do not affect it."""
        return short_digest(self.model_dump_json(include=set(tables), exclude_unset=True))

    @property
    def writes_to_shop(self) -> bool:
        return bool(self.imports or self.images or self.repricing)

    @property
    def sharing_mirrors(self) -> list[str]:
        """The names of the mirrors that get products, and share the shop's stock."""
        mirrors = self.mirrors.items()
        return [name for name, one in mirrors if one.stock == "shared" and self.product_collections_on(one)]

    @property
    def imports_translations(self) -> bool:
        """Whether an import makes a product for each of several languages."""
        return any(len(one.languages) > 1 and not one.terms for one in self.imports.values())

    @property
    def selling_channels(self) -> list[str]:
        """The names of the mirrors and marketplaces whose sales are booked on the shop."""
        return [*self.sharing_mirrors, *(name for name, one in self.marketplaces.items() if one.book_sales)]

    @property
    def priced_mirrors(self) -> dict[str, ChannelRules]:
        """The price rules of each mirror that has some, by its name."""
        return {name: mirror.price for name, mirror in self.mirrors.items() if mirror.price}

    @property
    def priced_exports(self) -> list[Export]:
        """The exports that have price rules or a currency of their own."""
        return [one for one in self.exports.values() if one.price or one.currency]

    @property
    def suppliers(self) -> list[str]:
        return [name for name, one in self.imports.items() if one.supplier]

    @property
    def imports_with_margins(self) -> list[str]:
        return [name for name, one in self.imports.items() if one.price]

    @property
    def makes_prices(self) -> bool:
        """Whether anything has price rules."""
        for_channels = self.marketplaces or self.priced_mirrors or self.priced_exports
        return bool(self.repricing or self.imports_with_margins or for_channels)

    @property
    def foreign_currencies(self) -> set[str]:
        """The currencies set in `pricing.source_currency`, marketplaces and exports. One may be the shop's own."""
        named = [self.pricing.source_currency, *(channel.currency for channel in self.marketplaces.values())]
        named += [one.currency for one in self.exports.values()]
        return set(filter(None, named))

    @property
    def scopes(self) -> dict[str, Scope]:
        """The choice of records for each feed token, subscriber, mirror and export, by a key like "mirrors.blog"."""
        tokens: dict[str, Scope] = {f"feed.scopes.{site}": scope for site, scope in self.feed.scopes.items()}
        subscribers = {f"subscribers.{name}": site for name, site in self.subscribers.items()}
        exports = {f"exports.{name}": one for name, one in self.exports.items()}
        return tokens | subscribers | exports | {f"mirrors.{name}": site for name, site in self.mirrors.items()}

    def taxonomies_on(self, mirror: MirrorSettings, collection: str) -> list[str]:
        """Returns the mirror's names for the taxonomies that the collection lists, and for those that it renames."""
        renamed = mirror.mapping_of(collection).taxonomies
        unchanged = (name for name in self.collections[collection].taxonomies if name not in renamed)
        return list(filter(None, (*unchanged, *renamed.values())))

    def post_type_on(self, mirror: MirrorSettings, collection: str) -> str:
        """Returns the post type that the collection's records have on the mirror, or "" if that is unknown."""
        return mirror.mapping_of(collection).post_type or self.collections[collection].post_type

    def product_collections_on(self, mirror: MirrorSettings) -> list[str]:
        """Returns the names of the collections whose records become products on the mirror."""
        return [name for name in self.collections_in(mirror) if self.post_type_on(mirror, name) == "product"]

    @property
    def token_scopes(self) -> dict[str, Scope]:
        """The feed tokens' scopes. A token with none of its own has the rules of the subscriber of its name."""
        inherited = {name: Scope(include=one.include, exclude=one.exclude) for name, one in self.subscribers.items()}
        return inherited | self.feed.scopes

    def collections_in(self, scope: Scope) -> list[str]:
        """Returns the names of the collections that a scope covers. A directory's definition goes with it."""
        named = set(self.collections if scope.collections is None else scope.collections)
        if any(self.collections[name].directory for name in named):
            named.add(DEFINITIONS)
        return [name for name in self.collections if name in named]

    def collection(self, name: str) -> Collection:
        """Returns the settings of the collection with this name, or raises NotFoundError."""
        if name not in self.collections:
            raise NotFoundError(f"there is no collection named {name!r}")
        return self.collections[name]
