"""Settings for the files of imports: where they come from, how long they are kept, and how they are read."""

from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, FilePath, SecretStr, field_validator, model_validator

from shopsync.settings.erps import ErpQuery, Headers
from shopsync.settings.fields import Text
from shopsync.settings.sections import Section
from shopsync.settings.values import OneOrMore, Schedule, server_url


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
    # This is copied from the import's key of the same name.
    public_hosts_only: bool = False


class ImageFolders(Section):
    """The `[images]` table: the folder that has a subfolder of images for each SKU, and when to look at it."""

    folder: Path
    schedule: Schedule = "*/15 * * * *"
    settle_seconds: float = Field(10, ge=0, le=600)


class FileKeys(Section):
    """The keys of an import that say where its input comes from, and how that is read into rows."""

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
    # If this is set, neither files nor images are fetched from this machine or a private network.
    public_hosts_only: bool = False

    # In XML, each element with this name is one row. In JSON, each member of the list at this path is.
    item: Text | None = None
    # In XML or JSON, each element at this path within an item is a row of its own, as a product's variants are.
    nested: Text | None = None
    # In a zip, the file to read, or a pattern for its name.
    member: Text | None = None
    # In a workbook, the sheets to read. "*" stands for all that have the columns.
    sheet: OneOrMore[Text] = []
    # If this is false, a table's first row is data, and its columns are named A, B, C and so on.
    has_header: bool = True
    # Files may be in these encodings, besides UTF-8 and UTF-16.
    encoding: OneOrMore[str] = []
    decimal_mark: Literal[".", ","] | None = None
    date_format: Text | None = None
    time_zone: ZoneInfo | None = None

    @model_validator(mode="before")
    @classmethod
    def _source_keeps_to_the_same_hosts(cls, values: Any) -> Any:
        if isinstance(values, dict) and "public_hosts_only" in values and isinstance(values.get("source"), dict):
            return values | {"source": values["source"] | {"public_hosts_only": values["public_hosts_only"]}}
        return values

    @field_validator("encoding")
    @classmethod
    def _are_encodings(cls, names: list[str]) -> list[str]:
        try:
            return [name for name in names if "x".encode(name)]
        except LookupError:
            raise ValueError('takes names such as "utf-8", "windows-1250" and "iso-8859-2"') from None

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if self.query and (self.source or self.item):
            raise ValueError("takes either an ERP's `query` or a file's `source` and `item`")
        return self

    @model_validator(mode="after")
    def _can_upload(self) -> Self:
        if self.upload_to and self.upload_to.scheme.startswith("http"):
            raise ValueError("upload_to takes a folder, or an ftp, ftps or sftp url")
        return self

    @property
    def effective_schedule(self) -> str | None:
        """The cron schedule that the import runs on, or None if it has no source or query to fetch from.

        The default is every five minutes for files, but hourly for an ERP, whose calls are metered.
        """
        return (self.schedule or ("0 * * * *" if self.query else "*/5 * * * *")) if self.query or self.source else None

    @property
    def has_whole_files(self) -> bool:
        return not (self.source and self.source.every_file)

    def resolved_against(self, folder: Path) -> Self:
        """Returns a copy whose relative folders are resolved against `folder`."""
        locations = {"source": self.source, "upload_to": self.upload_to}
        resolved = {
            key: location.model_copy(update={"folder": folder / location.folder.expanduser()})
            for key, location in locations.items()
            if location and location.folder
        }
        return self.model_copy(update=resolved)
