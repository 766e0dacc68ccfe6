"""Does the work of `shopsync connect`: checks a shop's API key, writes a settings file, and sets up the webhooks."""

import secrets
import shlex
import sys
from collections.abc import Iterable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

import typer
from pydantic import SecretStr
from typer import echo

from shopsync.app.cli import settings_file
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.settings import Shop, load_settings
from shopsync.settings.loading import DEFAULT_FILE, validate_settings
from shopsync.sources.rest.webhooks import PATH, TOPICS, other_addresses, repair_webhooks, why_undeliverable
from shopsync.wordpress.rest.api import RefusedError, ShopApi
from shopsync.wordpress.rest.products import PRODUCTS

# These are the questions for each kind of credentials, by the setting that they are for.
_KEY = {"consumer_key": "Consumer key", "consumer_secret": "Consumer secret"}
_SIGN_IN = {"username": "Username", "application_password": "Application password"}
CREDENTIALS = (*_KEY, *_SIGN_IN)


def ask_secret(question: str, default: str | None = None) -> str:
    """Prompts for a secret, which is better typed than left in a shell's history."""
    return str(typer.prompt(question, default, hide_input=sys.stdin.isatty(), show_default=False))


def completed_credentials(given: dict[str, str], *, asks_for_key: bool) -> dict[str, str]:
    """Prompts for the other half of a key or a sign-in that is partly given or, if neither is, for a whole one."""
    begun = [questions for questions in (_KEY, _SIGN_IN) if given.keys() & questions]
    whole = given.copy()
    for questions in begun or [_KEY if asks_for_key else _SIGN_IN]:
        for name, question in questions.items():
            if name not in given:
                whole[name] = typer.prompt(question) if name == "username" else ask_secret(question)
    return whole


def command_for(file: Path) -> str:
    """Returns how a command for this settings file begins."""
    return "shopsync" if file == DEFAULT_FILE else f"shopsync --config {shlex.quote(str(file))}"


def plan_settings(url: str, public_url: str | None, credentials: dict[str, str]) -> dict[str, Any]:
    """Returns the contents of a new settings file, with fresh tokens. It prompts for missing credentials."""
    shop = {"url": url, **completed_credentials(credentials, asks_for_key=True)}
    shop["webhook_secret"] = secrets.token_hex(24)
    if public_url:
        shop["webhook_url"] = delivery_url_for(public_url)
    return {"admin_token": secrets.token_hex(24), "shop": shop, "feed": {"tokens": {"site": secrets.token_hex(24)}}}


async def connect(
    file: Path,
    url: str,
    public_url: str | None,
    new_settings: dict[str, Any] | None,
    credentials: dict[str, str],
) -> int:
    """Checks the credentials, writes `new_settings` to `file`, and creates or repairs the shop's webhooks.

    `new_settings` is None if the file exists already, and then only its `webhook_url` may change. Returns the exit
    code.
    """
    shop = (
        validate_settings(new_settings, "connect").required_shop
        if new_settings
        else _connected_shop(file, url, credentials)
    )
    delivery_url = delivery_url_for(public_url) if public_url else shop.webhook_url
    async with aclosing(ShopApi(shop)) as api:
        listed = await api.list(PRODUCTS, per_page=1, _fields="id", context="edit")
        echo(f"The shop accepts the credentials, and lists {listed.total} products.")
        if new_settings:
            # The file is written first, since webhooks would be of no use if their secret were lost.
            settings_file.create(file, new_settings)
            echo(f"Wrote {file}, with fresh tokens. Start with: {command_for(file)} serve")
        if not delivery_url:
            echo("To make or repair webhooks, run this again with --public-url: where the shop can reach shopsync.")
            return 0
        if not shop.webhook_secret.get_secret_value():
            raise UsageError(f"{file} has no shop.webhook_secret to give the webhooks")
        await set_up_webhooks(api, delivery_url, PATH, shop.webhook_secret.get_secret_value(), TOPICS)
    if delivery_url != shop.webhook_url:
        _save_webhook_url(file, delivery_url)
    return 0


def _save_webhook_url(file: Path, delivery_url: str) -> None:
    """Saves where the webhooks go, so that the status watches those. It says what to do if the file can't have that."""
    with suppress(ShopsyncError):  # under Compose and systemd, the file is read-only
        settings_file.save(file, "shop", {"webhook_url": delivery_url}, adds_secrets=False)
    if load_settings(file).required_shop.webhook_url != delivery_url:
        echo(f'Set shop.webhook_url to "{delivery_url}" yourself: {file} is read-only, or something overrides it.')
    echo("If shopsync is running, restart it.")


async def set_up_webhooks(api: ShopApi, delivery_url: str, path: str, secret: str, topics: Iterable[str]) -> None:
    """Creates or repairs a site's webhooks, and says what was done. `path` is how `delivery_url` ends."""
    try:
        done = await repair_webhooks(api, delivery_url, secret, topics)
    except RefusedError as error:
        raise ShopsyncError(f"webhooks need a key with Read/Write permission: {error}") from None
    for topic, outcome in done.items():
        echo(f"Webhook {topic}: {outcome}")
    for address in sorted(await other_addresses(api, delivery_url, path)):
        echo(f"Webhooks to {address} were left as they are: delete them if nothing is there any more.")
    if reason := why_undeliverable(delivery_url, api.url):
        echo(f"Warning: {reason}. Run this again with another --public-url, or changes will arrive late.")


def delivery_url_for(public_url: str, path: str = PATH) -> str:
    """Returns the address of one of shopsync's routes. `public_url` may be that of the shop's webhooks."""
    return public_url.rstrip("/").removesuffix(PATH) + path


def _connected_shop(file: Path, url: str, credentials: dict[str, str]) -> Shop:
    """Returns the shop's settings from an existing file, overridden by any credentials given to the command.

    The given credentials are not saved, so the file can keep a read-only API key.
    """
    shop = load_settings(file).shop
    if not shop or (shop.url or "").rstrip("/") != url.rstrip("/"):
        raise UsageError(f"{file} exists, and is not for this shop: name a new file with --config")
    given = {name: SecretStr(value) for name, value in credentials.items()}
    if "username" in given and "consumer_key" not in given:
        given["consumer_key"] = SecretStr("")
    return shop.model_copy(update=given)
