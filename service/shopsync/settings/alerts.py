"""Settings for alerts, and for the heartbeat: a regular request that shows an outside monitor that shopsync runs."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from shopsync.settings.sections import Section
from shopsync.settings.values import OneOrMore, SecretWebUrl, WebUrl, server_url

Address = Annotated[str, Field(pattern=r"^[^\s@<>,;]+@[^\s@<>,;]+$")]


class Email(Section):
    """The `[alerts.email]` table: the SMTP server that sends alerts, and who gets them."""

    url: str
    username: str | None = None
    password: SecretStr | None = None
    sender: Address
    to: Annotated[OneOrMore[Address], Field(min_length=1, max_length=50)]

    @field_validator("url")
    @classmethod
    def _names_a_server(cls, url: str) -> str:
        if not (parts := server_url(url, "smtp", "smtps")) or "@" in parts.netloc:
            raise ValueError("must be smtp://host:port or smtps://host:port, with any username and password apart")
        return url

    @property
    def server(self) -> tuple[str, int, bool]:
        """The SMTP server's host and port, and whether TLS starts as soon as the connection does."""
        parts = urlsplit(self.url)
        return parts.hostname or "", parts.port or (465 if parts.scheme == "smtps" else 587), parts.scheme == "smtps"


class Alerts(Section):
    """The `[alerts]` table: where alerts and heartbeats go, and how soon a problem is reported."""

    # This names the shop in alerts and on the dashboard.
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$")] = "shopsync"
    dashboard_url: WebUrl | None = None
    webhook_url: SecretWebUrl | None = None
    email: Email | None = None
    heartbeat_url: SecretWebUrl | None = None
    max_lag_minutes: float | None = Field(None, gt=0, le=1_000_000)
    check_seconds: float = Field(30, ge=0.1, le=600)
    settle_seconds: float = Field(60, ge=0, le=86_400)
