"""Checks each mirror's site: its database or API, tables, owner, currency and units, caches and uploads folder."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from sqlalchemy import make_url

from shopsync.core.errors import UnavailableError
from shopsync.features.mirrors.price_doctor import check_prices
from shopsync.features.mirrors.refusals import describe_refusals, knows_prices, refusal_of, with_assumptions
from shopsync.features.mirrors.registry import RegisteredTypes
from shopsync.features.mirrors.rest_doctor import check_api
from shopsync.features.mirrors.revisits import Revisits
from shopsync.features.mirrors.settings_watch import SettingsWatch, read_site_settings
from shopsync.framework.doctor import media, rest_site, uploads
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.database import WRITING, Database
from shopsync.framework.doctor.site_caches import check_caches, target_without_cache_check
from shopsync.framework.doctor.site_tables import SCHEMA_FIX, check_prefix, check_writing
from shopsync.framework.doctor.site_text import check_text
from shopsync.framework.doctor.stores import ready_store
from shopsync.settings import Settings
from shopsync.sources.origin import open_source
from shopsync.writer.ownership import Ownership
from shopsync.writer.posts import PRODUCT
from shopsync.writer.rest.mirror.shadow import MirrorShadow
from shopsync.writer.target import Target

# These steps judge prices and measures. If only they fail, the mirror is still written.
NUMBERS_STEPS = ("numbers", "prices")
_NUMBERS_FIX = "do as it says, and run `shopsync push`"


def checks(settings: Settings) -> Iterator[Check]:
    for name, mirror in settings.mirrors.items():
        table = f"mirrors.{name}"
        if not mirror.database_url:
            yield Check(table, partial(_check_through_rest, settings, name), rest_site.SECONDS)
            yield from media.checks(table, f"the mirror {name}", mirror, mirror)
            continue
        yield Check(table, partial(_check, settings, name))
        yield Check(table, partial(check_caches, table, "url", f"the mirror {name}", mirror))
        yield from uploads.checks(table, mirror)


async def _check(settings: Settings, name: str, sheet: ResultSheet) -> None:
    mirror, table = settings.mirrors[name], f"mirrors.{name}"
    takes_products = any(settings.post_type_on(mirror, one) == PRODUCT for one in settings.collections_in(mirror))
    with sheet.step("connection", f"correct ssl_ca in {table}.database_url", is_vital=True):
        target = target_without_cache_check(f"the mirror {name}", mirror)
    async with aclosing(target):
        assert mirror.database_url
        url = make_url(mirror.database_url.get_secret_value())
        database = Database.of_site(f"{table}.database_url", url, target.reading)
        await database.check_connection(sheet, "connection", ", ".join(WRITING))
        await database.check_clock(sheet)
        has_woocommerce = (await check_prefix(sheet, database, table, mirror.table_prefix)).get(mirror.table_prefix)
        await check_text(sheet, database, mirror.table_prefix)
        await check_writing(sheet, database, mirror.table_prefix, products=takes_products and bool(has_woocommerce))
        with sheet.step("tables", SCHEMA_FIX, is_vital=True):
            schema = await target.check()
            if not (takes_products and schema.products_fault):
                sheet.ok("they can be written safely")
            elif schema.has_woocommerce:
                sheet.fail(schema.products_fault, SCHEMA_FIX)
            else:
                # Unless they are asked for by name, a mirror passes over products that it can't take.
                say = sheet.fail if mirror.collections else sheet.warn
                say(schema.products_fault, f"install WooCommerce there, or list the others in {table}.collections")
        await _check_owner_and_numbers(sheet, settings, name, target)
        await _check_showcase(sheet, settings, name, target)


async def _check_through_rest(settings: Settings, name: str, sheet: ResultSheet) -> None:
    async with aclosing(MirrorShadow(f"the mirror {name}", settings, name)) as shadow:
        await check_api(sheet, settings, name, shadow)
        await _check_owner_and_numbers(sheet, settings, name, shadow)
        await _check_showcase(sheet, settings, name, shadow)


async def _check_showcase(sheet: ResultSheet, settings: Settings, name: str, target: Target) -> None:
    """Add a step that checks the role of the directory's plugin, if the mirror takes a directory."""
    mirror = settings.mirrors[name]
    directories = [one for one in settings.collections_in(mirror) if settings.collections[one].directory]
    if not directories:
        return
    fix = "activate the plugin shopsync-directory there, and choose Showcase under Settings, Directory"
    with sheet.step("directory"):
        if not (registered := await RegisteredTypes(target).ask_plugin()):
            install = f"install that plugin there, and set mirrors.{name}.plugin_secret"
            sheet.warn("its role is unknown, since the plugin shopsync was not reached", install)
        elif registered.directory_role == "showcase":
            sheet.ok("the site has the showcase's role")
        elif registered.directory_role:
            sheet.fail("the site has the shop's role, so it shows no profiles", fix)
        else:
            # The site's own code may show the profiles.
            say = sheet.warn if settings.post_type_on(mirror, directories[0]) in registered.post_types else sheet.fail
            say("the directory's plugin is not active there, or has no role", fix)


async def _check_owner_and_numbers(sheet: ResultSheet, settings: Settings, name: str, target: Target) -> None:
    with sheet.step("source", f"set mirrors.{name}.source, or run `shopsync push {name} --force`"):
        await Ownership(settings, name, target).claim(is_dry=True)
        sheet.ok("no other source has claimed it")
    if settings.product_collections_on(settings.mirrors[name]) and not (await target.check()).products_fault:
        await _check_numbers(sheet, settings, name, target)


async def _check_numbers(sheet: ResultSheet, settings: Settings, name: str, target: Target) -> None:
    """Add a step that compares the mirror's currency, tax basis and units with the shop's."""
    mirror = settings.mirrors[name]
    collections = settings.product_collections_on(mirror)
    with sheet.step("numbers"):
        try:
            async with aclosing(open_source(settings)) as source:
                units = await source.units(collections[0])
        except UnavailableError:  # the source's own checks report that
            return
        if units is None:
            return
        site = await read_site_settings(target)
        copies_prices = not (mirror.price or "prices" in mirror.mapping_of(collections[0]).staff_fields)
        known = with_assumptions(units, mirror.assume)
        if refusal := refusal_of(known, site, [""], f"mirrors.{name}", copies_prices=copies_prices):
            sheet.fail(refusal.cause, _NUMBERS_FIX)
        elif standing := await _standing_refusals(settings, name, collections, target):
            for line in standing:
                sheet.fail(line, _NUMBERS_FIX)
        else:
            same = "it has the shop's currency and tax basis, and " if copies_prices else ""
            sheet.ok(f"{same}measures can be converted to its units")
        if mirror.price and knows_prices(known):
            await check_prices(sheet, settings, name, target, units)


async def _standing_refusals(settings: Settings, name: str, collections: list[str], target: Target) -> list[str]:
    """Describe why the mirror has refused some products' prices or measures, such as for an unknown tax class.

    The list is empty if shopsync's database is not set up, or if the settings have changed since those refusals.
    """
    async with ready_store(settings) as store:
        if not store or await SettingsWatch(store, name, settings.mirrors[name], target).has_changed():
            return []
        return describe_refusals(await Revisits(store, name, collections).refusals())
