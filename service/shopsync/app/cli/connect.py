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
from shopsync.settings.sections import RestSite
from shopsync.sources.rest.webhooks import IN_PLACE, PATH, TOPICS, other_addresses, repair_webhooks, why_undeliverable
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


async def connect_new(file: Path, settings: dict[str, Any]) -> int:
    """Checks the credentials, writes a new settings file, and sets up the shop's webhooks. Returns the exit code."""
    shop = validate_settings(settings, "connect").required_shop
    async with aclosing(ShopApi(shop)) as api:
        await _check_credentials(api)
        # The file is written first, since webhooks would be of no use if their secret were lost.
        settings_file.create(file, settings)
        echo(f"Wrote {file}, with fresh tokens. Start with: {command_for(file)} serve")
        outcomes = await _set_up_product_webhooks(api, shop, file)
    if IN_PLACE in outcomes.values():
        echo(
            "Warning: the webhooks were there already, and now have this file's secret, which an earlier shopsync at"
            " that address will refuse. To keep that one, run this again in its folder, and go on there."
        )
    return 0


async def connect_again(file: Path, shop: Shop, public_url: str | None, credentials: dict[str, str]) -> int:
    """Checks the credentials, repairs the shop's webhooks, and saves what is new. Returns the exit code.

    `shop` is what the settings have. The credentials and `public_url` take the place of its own.
    """
    address = {"webhook_url": delivery_url_for(public_url)} if public_url else {}
    given = credentials | address
    tried = shop.model_copy(update={name: SecretStr(value) for name, value in credentials.items()} | address)
    # With a key beside it, a password is not used for products, and so would not be checked.
    without_key = tried.model_copy(update={"consumer_key": SecretStr("")})
    if "username" in given and "consumer_key" in given:
        async with aclosing(ShopApi(without_key)) as api:
            await _count_products(api)
    elif "username" in given:
        tried = without_key
    async with aclosing(ShopApi(tried)) as api:
        await _check_credentials(api)
        await _set_up_product_webhooks(api, tried, file)
    # The settings have the variables' values already, so those are never written to the file.
    if new := {name: value for name, value in given.items() if not has_value(shop, name, value)}:
        _save(file, new)
    return 0


async def _check_credentials(api: ShopApi) -> None:
    echo(f"The shop accepts the credentials, and lists {await _count_products(api)} products.")


async def _count_products(api: ShopApi) -> int:
    return (await api.list(PRODUCTS, per_page=1, _fields="id", context="edit")).total


async def _set_up_product_webhooks(api: ShopApi, shop: Shop, file: Path) -> dict[str, str]:
    """Creates or repairs the shop's webhooks, if they have an address. Returns what was done, by topic."""
    if not shop.webhook_url:
        echo("To make or repair webhooks, run this again with --public-url: where the shop can reach shopsync.")
        return {}
    if not shop.webhook_secret.get_secret_value():
        raise UsageError(f"{file} has no shop.webhook_secret to give the webhooks")
    return await set_up_webhooks(api, shop.webhook_url, PATH, shop.webhook_secret.get_secret_value(), TOPICS)


def _save(file: Path, values: dict[str, str]) -> None:
    """Saves values under `[shop]`, and says what to do about any that the file can't have."""
    with suppress(ShopsyncError):  # under Compose and systemd, the file is read-only
        settings_file.save(file, "shop", values, adds_secrets=any(name in CREDENTIALS for name in values))
    shop = load_settings(file).required_shop
    for name, value in values.items():
        if not has_value(shop, name, value):
            shown = "" if name in CREDENTIALS else f' to "{value}"'
            echo(f"Set shop.{name}{shown} yourself: {file} is read-only, or something overrides it.")
    echo("If shopsync is running, restart it.")


def has_value(site: RestSite, name: str, value: object) -> bool:
    """Returns whether one of a site's settings, which may be a secret, has this value."""
    present = getattr(site, name)
    return str(present.get_secret_value() if isinstance(present, SecretStr) else present) == str(value)


async def set_up_webhooks(
    api: ShopApi, delivery_url: str, path: str, secret: str, topics: Iterable[str]
) -> dict[str, str]:
    """Creates or repairs a site's webhooks. It prints and returns what was done. `path` is how `delivery_url` ends."""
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
    return done


def delivery_url_for(public_url: str, path: str = PATH) -> str:
    """Returns the address of one of shopsync's routes. `public_url` may be that of the shop's webhooks."""
    return public_url.rstrip("/").removesuffix(PATH) + path


def connected_shop(file: Path, url: str) -> Shop:
    """Returns the shop's settings from an existing file. Raises if they are another shop's."""
    shop = load_settings(file).shop
    if not shop or (shop.url or "").rstrip("/") != url.rstrip("/"):
        raise UsageError(f"{file} exists, and is not for this shop: name a new file with --config")
    return shop
