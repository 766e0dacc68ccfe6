"""The basic tables of `shopsync.toml`, such as `[shop]`, `[feed]` and `[sync]`, each with its own checks.

A record is a public post, such as a product, and a collection is the records of one post type. Other sites get records
by fetching shopsync's feed, by webhook (a subscriber), or by having shopsync write to their database (a mirror).
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, FilePath, IPvAnyNetwork, SecretStr, field_validator, model_validator

from shopsync.settings.directory import is_directory
from shopsync.settings.values import (
    DatabaseUrl,
    Host,
    Name,
    PostType,
    Schedule,
    SecretWebUrl,
    TablePrefix,
    Token,
    WebhookSecret,
    WebUrl,
    charset_of,
    is_same_database,
    server_url,
    short_digest,
    tables_address,
)


class Section(BaseModel):
    """The base of every table in the settings. It is immutable, refuses unknown keys, and quotes no value in errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class Sftp(Section):
    """An `uploads_sftp` table: a site's uploads folder, reached by SFTP."""

    url: str
    password: SecretStr | None = None
    key_file: FilePath | None = None
    # This is a line of known_hosts without the host: "ssh-ed25519 AAAA…". By default, ~/.ssh/known_hosts decides.
    host_key: str | None = None

    @field_validator("url")
    @classmethod
    def _names_a_folder(cls, text: str) -> str:
        if not (url := server_url(text, "sftp")) or not (url.username and url.path) or url.password:
            raise ValueError("must be sftp://user@host/folder, with any password in `password`")
        return text


class Ftp(Section):
    """An `uploads_ftp` table: a site's uploads folder, reached by FTP or FTPS."""

    url: str
    password: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _names_a_user(cls, text: str) -> str:
        if not (url := server_url(text, "ftp", "ftps")) or not url.username or url.password:
            raise ValueError("must be ftps://user@host/folder or ftp://…, with the password in `password`")
        return text


class WriteOptions(Section):
    """The settings for writing to a site, such as where images go. Both `[shop]` and each mirror have them."""

    plugin_secret: WebhookSecret = SecretStr("")
    # If set, this overrules what shopsync infers from the site itself.
    has_object_cache: bool | None = None
    author_id: int = Field(1, ge=0)

    uploads_dir: Path | None = None
    uploads_sftp: Sftp | None = None
    uploads_ftp: Ftp | None = None
    image_hosts: list[Host] | None = None
    max_image_bytes: int = Field(32 * 2**20, ge=1024, le=2**28)

    @model_validator(mode="after")
    def _has_one_uploads_folder(self) -> Self:
        if sum(map(bool, (self.uploads_dir, self.uploads_sftp, self.uploads_ftp))) > 1:
            raise ValueError("takes only one of uploads_dir, uploads_sftp and uploads_ftp")
        return self

    @property
    def has_uploads(self) -> bool:
        return bool(self.uploads_dir or self.uploads_sftp or self.uploads_ftp)

    def resolved_against(self, folder: Path) -> Self:
        """Returns a copy whose `uploads_dir`, if relative, is resolved against `folder`."""
        update = {"uploads_dir": folder / self.uploads_dir.expanduser()} if self.uploads_dir else {}
        return self.model_copy(update=update)


class _Source(Section):
    """What `[shop]` and `[upstream]` have in common: the secrets that incoming webhooks are signed with."""

    webhook_secret: WebhookSecret = SecretStr("")
    old_webhook_secrets: list[WebhookSecret] = []

    @property
    def webhook_secrets(self) -> list[str]:
        secrets = (secret.get_secret_value() for secret in (self.webhook_secret, *self.old_webhook_secrets))
        return [secret for secret in secrets if secret]


class RestSite(Section):
    """The settings for reaching a WooCommerce site through its REST API."""

    connections: int = Field(4, ge=2, le=16)
    url: WebUrl | None = None
    consumer_key: Token = SecretStr("")
    consumer_secret: Token = SecretStr("")
    username: SecretStr = SecretStr("")
    application_password: Token = SecretStr("")

    @property
    def has_key(self) -> bool:
        return bool(self.consumer_key and self.consumer_secret)

    @property
    def has_password(self) -> bool:
        return bool(self.username and self.application_password)


class Shop(_Source, WriteOptions, RestSite):
    """The `[shop]` table: how to reach the WooCommerce shop, through either its database or its REST API."""

    database_url: DatabaseUrl | None = None
    # This names the same database with another user, so that the user who reads needs no right to write.
    write_database_url: DatabaseUrl | None = None
    table_prefix: TablePrefix = "wp_"
    # These two are for sites whose wp-config.php or plugins overrule what the database says.
    home_url: WebUrl | None = None
    uploads_url: WebUrl | None = None
    # Whether to follow the database's binary log for hints.
    binlog: bool = False

    webhook_url: WebUrl | None = None
    look_back_seconds: float = Field(600, ge=0, le=7 * 86400)

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.database_url) == bool(self.url):
            raise ValueError("takes either database_url or url")
        writes_to = self.write_database_url
        if writes_to and not (self.database_url and is_same_database(self.database_url, writes_to)):
            raise ValueError("write_database_url must name the same database as database_url")
        if writes_to and self.database_url and charset_of(writes_to) != charset_of(self.database_url):
            raise ValueError("write_database_url must have the same charset as database_url")
        if self.url and not (self.has_key or self.has_password):
            raise ValueError("url needs consumer_key and consumer_secret, or username and application_password")
        return self

    @model_validator(mode="after")
    def _can_follow_the_log(self) -> Self:
        if self.binlog and (not self.database_url or self.database_url.get_secret_value().startswith("sqlite")):
            raise ValueError("binlog needs the database_url of a MariaDB or MySQL server")
        if self.binlog and self.connections < 3:
            raise ValueError("binlog keeps one connection to itself, so connections must be at least 3")
        return self

    @property
    def address(self) -> str:
        """What identifies the shop, without credentials: its database and table prefix, or its URL."""
        return tables_address(self.database_url, self.table_prefix) if self.database_url else str(self.url)


class Upstream(_Source):
    """The `[upstream]` table: another shopsync, whose feed this one follows instead of reading a shop."""

    url: WebUrl
    token: Token = Field(min_length=1)
    # These collections are followed. The default is `products` and each one that has a `[collections.NAME]` table.
    collections: list[Name] | None = Field(None, min_length=1)
    wait_seconds: float = Field(30, ge=0, le=60)

    @property
    def address(self) -> str:
        return self.url


class Collection(Section):
    """A `[collections.NAME]` table: the post type of its records, and the taxonomies and fields that they show."""

    post_type: PostType = ""
    taxonomies: list[str] = []
    fields: list[Annotated[str, Field(min_length=1)]] = []
    # This gives the types of fields whose definitions are not in the database.
    field_types: dict[str, Literal["image", "related", "repeater", "flexible_content", "group"]] = {}
    # If this is set, the plugin shopsync-directory on the shop says which taxonomies and fields the records show.
    directory: bool = False
    # If this is set, a record that is deleted for good on the shop is deleted on mirrors too, and not only unpublished.
    erase: bool = False

    @model_validator(mode="before")
    @classmethod
    def _a_directory_needs_no_more(cls, given: Any) -> Any:
        if not is_directory(given):
            return given
        if listed := given.keys() & {"taxonomies", "fields", "field_types"}:
            raise ValueError(f"takes no {min(listed)} with directory = true, since the shop's plugin defines them")
        return {"post_type": "practitioner", "erase": True} | given

    @model_validator(mode="after")
    def _products_are_kept(self) -> Self:
        if self.holds_products and (self.erase or self.directory):
            raise ValueError("erase and directory are not for products, which a mirror's orders refer to")
        return self

    @field_validator("post_type")
    @classmethod
    def _stands_alone(cls, post_type: str) -> str:
        if post_type == "product_variation":
            raise ValueError("variations are served inside their product")
        return post_type

    @property
    def signature(self) -> str:
        """A digest of this collection's settings, which changes when they do."""
        return short_digest(self.model_dump_json(exclude_unset=True))

    @property
    def holds_products(self) -> bool:
        return self.post_type == "product"

    @property
    def lacks_definition(self) -> bool:
        """Whether this is a directory whose taxonomies and fields have not been filled in from the shop."""
        return self.directory and "fields" not in self.model_fields_set


class Rules(Section):
    """An `include` or `exclude` table. It matches each record that has any of the listed IDs or terms.

    A term is given by ID, slug or name, and includes its descendants.
    """

    ids: list[int] = []
    categories: list[int | str] = []
    tags: list[int | str] = []
    brands: list[int | str] = []
    terms: dict[str, list[int | str]] = {}

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.ids or self.categories or self.tags or self.brands or any(self.terms.values())):
            raise ValueError("names no ids, categories, tags, brands or terms")
        return self


class Scope(Section):
    """The part of the catalogue that a feed token, subscriber or mirror gets. By default, that is all of it."""

    collections: list[Name] | None = None
    # These two hold rules for each collection, by its name.
    include: dict[Name, Rules] = {}
    exclude: dict[Name, Rules] = {}


class Subscriber(Scope):
    """A `[subscribers.NAME]` table: a URL that is sent signed webhooks about the changes in its scope."""

    url: SecretWebUrl
    secret: WebhookSecret = Field(min_length=1)


class FeedSettings(Section):
    """The `[feed]` table: the token of each site that may read the feed, and what each token is limited to."""

    tokens: dict[str, Token] = {}
    # Scopes are kept apart from tokens, so that setting a token by variable can't drop its limits.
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
    """The `[http]` table: the server's TLS certificate, the proxies that it trusts, and the size limit of webhooks."""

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
    """The `[sync]` table: schedules and page sizes for syncing, the limit on bulk removals, and other job limits."""

    incremental_schedule: Schedule = "*/15 * * * *"
    sweep_schedule: Schedule = "7 * * * *"
    reconcile_schedule: Schedule = "20 3 * * *"
    time_zone: ZoneInfo = ZoneInfo("UTC")
    page_size: int = Field(1000, ge=1, le=5000)
    pages_per_step: int = Field(20, ge=1, le=100)
    removal_cap_percent: float = Field(20, ge=0, le=100)
    lease_seconds: float = Field(15, ge=1, le=3600)
    retry_seconds: float = Field(30, gt=0, le=3600)
    undo_days: float = Field(30, gt=0, le=3650)
    undo_megabytes: float = Field(2048, gt=0, le=10**7)
    history_days: float = Field(90, gt=0, le=3650)
