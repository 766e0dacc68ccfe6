"""Does the work of `shopsync connect --mirror`: checks a site, and adds it to the settings file as a mirror."""

import secrets
import tomllib
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError
from typer import echo

from shopsync.app.cli import settings_file
from shopsync.app.cli.connect import CREDENTIALS, ask_secret, command_for, completed_credentials, has_value
from shopsync.app.cli.connect_sales import sales_url, set_up_sales
from shopsync.app.cli.doctor import show_results
from shopsync.app.ops.doctor.examination import examine_subject
from shopsync.core.errors import ShopsyncError, UnavailableError, UsageError
from shopsync.features.mirrors.doctor import NUMBERS_STEPS
from shopsync.features.mirrors.settings_watch import read_site_settings
from shopsync.settings import Settings, load_settings
from shopsync.settings.loading import settings_from
from shopsync.settings.sites import MirrorSettings
from shopsync.settings.values import is_same_database
from shopsync.sources.origin import open_source
from shopsync.writer.mirror_site import open_target
from shopsync.writer.site_home import comparable, home_of_mirror, same_site_message

_DATABASE_SCHEMES = ("mysql", "mariadb")
_DATABASE_OPTIONS = ("table_prefix", "uploads_dir")
# The command has an option for each of these settings.
OPTIONS = (*CREDENTIALS, *_DATABASE_OPTIONS, "plugin_secret", "source")


class MirrorDraft:
    """The values that are to be saved for one mirror, and the settings as they would then be."""

    def __init__(self, file: Path, name: str) -> None:
        if not file.exists():
            raise UsageError(f"there is no {file}: connect the shop first, or name its settings with --config")
        self.file, self.name, self.table = file, name, f"mirrors.{name}"
        self.settings = load_settings(file)
        # This is the mirror as the settings had it before, or None if it is new.
        self.former = self.settings.mirrors.get(name)
        self.values: dict[str, Any] = {}

    @property
    def mirror(self) -> MirrorSettings:
        return self.settings.mirrors[self.name]

    def add(self, **values: Any) -> None:
        """Takes those of the values that are new. Raises if the settings would be invalid, or would ignore one."""
        new = {key: value for key, value in values.items() if not (self.former and has_value(self.former, key, value))}
        if not new:
            return
        self.values |= new
        text = settings_file.with_values(self.file, self.table, self.values)
        self.settings = settings_from(tomllib.loads(text), self.file)
        for key, value in new.items():
            if isinstance(value, str) and not has_value(self.mirror, key, value):
                raise UsageError(f"{self.table}.{key} is set by a variable or a secret file: change it there")

    def save(self) -> None:
        if self.values:
            settings_file.save(self.file, self.table, self.values, adds_secrets=True)


def option_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def plan_mirror(
    file: Path, name: str, address: str, options: dict[str, str], collections: list[str] | None = None
) -> MirrorDraft:
    """Returns the mirror at this address, which is a site's or a database's. It prompts for missing credentials."""
    draft = MirrorDraft(file, name)
    key = "database_url" if address.partition(":")[0] in _DATABASE_SCHEMES else "url"
    if key == "url" and (strays := options.keys() & _DATABASE_OPTIONS) and not draft.former:
        raise UsageError(f"{option_name(min(strays))} goes with a database's address, like mysql://user@host/db")
    if draft.former:
        _refuse_another_site(draft, key, address, options)
        draft.add(**options)
    elif key == "url":
        # Only a password can upload images, so that is what is asked for.
        draft.add(url=address.rstrip("/"), **completed_credentials(options, asks_for_key=False))
    else:
        draft.add(database_url=address, **options)
    if key == "database_url" and (url := make_url(address)).password is not None:
        draft.add(database_url=address)
    elif key == "database_url" and not draft.former and (password := ask_secret("Database password", default="")):
        draft.add(database_url=url.set(password=password).render_as_string(hide_password=False))
    if collections:
        draft.add(collections=collections)
    return draft


def _refuse_another_site(draft: MirrorDraft, key: str, address: str, options: dict[str, str]) -> None:
    """Raises unless the mirror that has this name already is the one at the address."""
    mirror, is_same = draft.mirror, False
    if key == "url":
        is_same = (mirror.url or "").rstrip("/") == address.rstrip("/")
    elif mirror.database_url:
        with suppress(ValueError, ArgumentError):
            is_same = is_same_database(mirror.database_url, SecretStr(address))
    if not is_same or options.get("table_prefix", mirror.table_prefix) != mirror.table_prefix:
        raise UsageError(f"mirrors.{draft.name} has another address in the settings: give that, or choose a new name")
    if options.get("source", mirror.source) != mirror.source:
        raise UsageError(f"mirrors.{draft.name} has another source, and a new one would copy every record again")


async def connect_mirror(draft: MirrorDraft, public_url: str | None) -> int:
    """Checks the mirror as the doctor does, saves its settings, and has it tell of its sales. Returns the exit code."""
    subject, url = draft.table, None
    # A database is asked for new orders so often that it need not tell of them.
    may_tell = not draft.mirror.database_url and draft.name in draft.settings.sharing_mirrors
    if may_tell:
        url = sales_url(draft.settings, draft.name, public_url)
    results = await examine_subject(draft.settings, subject)
    # Prices that are refused do no harm, and the cause is often for the site's staff to mend.
    if any(one.verdict == "failed" and one.check not in NUMBERS_STEPS for one in results):
        show_results(results)
        raise ShopsyncError(f"{draft.file} is left as it was")
    await _refuse_known_site(draft)
    currency = await _currency_of(draft.settings, draft.name)
    if currency and not draft.former and await _shops_currency(draft.settings, draft.name) not in (None, currency):
        echo("The site has another currency than the shop. It gets an empty `price` table, which converts the prices.")
        draft.add(price={})
        results = await examine_subject(draft.settings, subject)
    show_results(results)
    if currency and url and not draft.mirror.webhook_secret:
        draft.add(webhook_secret=secrets.token_hex(24))
    draft.save()  # This comes first, since webhooks would be of no use if their secret were lost.
    if currency and url:
        await set_up_sales(draft.settings, draft.name, url)
    elif currency and may_tell:
        echo("To hear of its sales sooner, run this again with --public-url: where the site can reach shopsync.")
    elif public_url:
        echo("This mirror needs no webhooks, so --public-url is not used.")
    if not draft.former:
        echo(f"See what it would get: {command_for(draft.file)} push {draft.name} --dry-run")
    if draft.values:
        echo("If shopsync is running, restart it.")
    return int(any(one.verdict == "failed" for one in results))


async def _refuse_known_site(draft: MirrorDraft) -> None:
    """Raises if a new mirror is the shop or another mirror, under an address that the settings can't see through."""
    settings = draft.settings
    if draft.former or not (home := await home_of_mirror(settings, draft.name)):
        return
    async with aclosing(open_source(settings)) as source:
        if comparable(await source.home()) == home:
            raise UsageError(same_site_message(draft.name, "the shop", home))
    for other in settings.mirrors.keys() - {draft.name}:
        with suppress(UnavailableError):  # one that is down is not this one, which has just answered
            if await home_of_mirror(settings, other) == home:
                raise UsageError(same_site_message(draft.name, f"the mirror {other}", home))


async def _currency_of(settings: Settings, name: str) -> str | None:
    """Returns the mirror's currency, or None if it gets no products and so sells nothing of the shop's."""
    async with aclosing(open_target(settings, name)) as target:
        if not settings.product_collections_on(settings.mirrors[name]) or (await target.check()).products_fault:
            return None
        return (await read_site_settings(target)).units.currency


async def _shops_currency(settings: Settings, name: str) -> str | None:
    async with aclosing(open_source(settings)) as source:
        units = await source.units(settings.product_collections_on(settings.mirrors[name])[0])
    return units.currency if units else None
