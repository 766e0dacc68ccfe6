import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, FilePath, IPvAnyNetwork, SecretStr, field_validator, model_validator

from shopsync.errors import NotFoundError
from shopsync.settings.values import DatabaseUrl, Name, RedisUrl, Schedule, Token, WebhookSecret

PRODUCTS = "products"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Shop(Section):
    database_url: DatabaseUrl
    table_prefix: str = Field("wp_", pattern=r"^[A-Za-z0-9_]*$")
    connections: int = Field(4, ge=2, le=16)
    webhook_secret: WebhookSecret = SecretStr("")
    old_webhook_secrets: list[WebhookSecret] = []
    # For sites whose wp-config.php or plugins overrule what the database says.
    home_url: str | None = Field(None, pattern=r"^https?://")
    uploads_url: str | None = Field(None, pattern=r"^https?://")

    @property
    def webhook_secrets(self) -> list[str]:
        secrets = (secret.get_secret_value() for secret in (self.webhook_secret, *self.old_webhook_secrets))
        return [secret for secret in secrets if secret]


class Collection(Section):
    post_type: str = Field(pattern=r"^[a-z0-9_-]{1,20}$")
    taxonomies: list[str] = []
    fields: list[Annotated[str, Field(min_length=1)]] = []

    @field_validator("post_type")
    @classmethod
    def _stands_alone(cls, post_type: str) -> str:
        if post_type == "product_variation":
            raise ValueError("variations are served inside their product")
        return post_type

    @property
    def signature(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:32]

    @property
    def holds_products(self) -> bool:
        return self.post_type == "product"


class Scope(Section):
    collections: list[Name]


class Feed(Section):
    tokens: dict[str, Token] = {}
    # Apart from the token, so that setting a token by variable can't drop its limits.
    scopes: dict[str, Scope] = {}

    @model_validator(mode="after")
    def _tokens_are_unambiguous(self) -> Self:
        if len({name.lower().replace("-", "_") for name in self.tokens}) < len(self.tokens):
            raise ValueError("two token names differ only in case or in - and _: a variable overrides lower_case names")
        if strays := self.scopes.keys() - self.tokens.keys():
            raise ValueError(f"scopes.{min(strays)} limits a token that is not in feed.tokens")
        given = [token.get_secret_value() for token in self.tokens.values() if token.get_secret_value()]
        if len(set(given)) < len(given):
            raise ValueError("two sites have the same token")
        return self


class Http(Section):
    trusted_proxies: list[IPvAnyNetwork] = []
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    max_body_bytes: int = Field(16 * 1024 * 1024, ge=1024)

    @model_validator(mode="after")
    def _key_has_its_certificate(self) -> Self:
        if self.tls_key and not self.tls_certificate:
            raise ValueError("tls_key needs tls_certificate")
        return self


class Sync(Section):
    incremental_schedule: Schedule = "*/15 * * * *"
    reconcile_schedule: Schedule = "20 3 * * *"
    time_zone: ZoneInfo = ZoneInfo("UTC")
    page_size: int = Field(1000, ge=1, le=5000)
    pages_per_step: int = Field(20, ge=1, le=100)
    removal_cap_percent: float = Field(20, ge=0, le=100)
    lease_seconds: float = Field(15, ge=1, le=3600)
    retry_seconds: float = Field(30, gt=0, le=3600)


class Settings(Section):
    store_url: DatabaseUrl | None = None
    data_dir: Path = Path(".shopsync")
    redis_url: RedisUrl | None = None
    admin_token: Token = SecretStr("")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    shop: Shop
    collections: dict[Name, Collection] = Field({}, validate_default=True)
    feed: Feed = Feed()
    http: Http = Http()
    sync: Sync = Sync()

    @field_validator("data_dir", mode="before")
    @classmethod
    def _is_given(cls, folder: object) -> object:
        if folder == "":
            raise ValueError("is empty")
        return folder

    @field_validator("collections", mode="before")
    @classmethod
    def _products_need_no_table(cls, collections: object) -> object:
        if not isinstance(collections, dict) or not isinstance(products := collections.get(PRODUCTS, {}), dict):
            return collections
        if products.get("post_type", "product") != "product":
            raise ValueError(f"{PRODUCTS}.post_type is always 'product'")
        return {PRODUCTS: None} | collections | {PRODUCTS: {"post_type": "product", **products}}

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        for site, scope in self.feed.scopes.items():
            if unknown := set(scope.collections) - self.collections.keys():
                raise ValueError(f"feed.scopes.{site} names an unknown collection, {min(unknown)}")
        if misplaced := self.feed.tokens.keys() & type(self).model_fields.keys() - {"shop", "feed"}:
            raise ValueError(f"{min(misplaced)} stands under [feed.tokens]: move it to the top of the file")
        if self.admin_token.get_secret_value() and self.admin_token in self.feed.tokens.values():
            raise ValueError("admin_token is also a feed token")
        return self

    def collection(self, name: str) -> Collection:
        if name not in self.collections:
            raise NotFoundError(f"there is no collection named {name!r}")
        return self.collections[name]
